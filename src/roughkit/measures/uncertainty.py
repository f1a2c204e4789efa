"""How coarse a space is, and how uncertain a concept is in it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import partial
from typing import Any

import numpy as np

from roughkit._engine import sums_by_class
from roughkit.approximation.granulate import TableSpace
from roughkit.approximation.space import Space
from roughkit.approximation.universe import Levels, Universe, is_crisp
from roughkit.arrays import Array, Floats, without_rounding
from roughkit.errors import InputError, refuse_options
from roughkit.execution import threads
from roughkit.measures.distances import distance_by_masses, distance_by_regions, regions
from roughkit.summary import Summary, Tabular, TextTable, plain


@dataclass(frozen=True, kw_only=True)
class ConceptMeasures:
    """The uncertainty measures of one concept in a space.

    `Uncertainty.classes` holds one for each class. Below, μ(x) is the degree of object x in the
    concept, and g(x) is its granule. A measure that was not taken is None.

    Attributes:
        roughness: 1 − |lower| / |upper|, or 0 if the upper approximation is empty.
        entropy_roughness: The roughness times the rough entropy of the space.
        fuzziness: The mean of 4·m(x)·(1 − m(x)), where m(x) is the mean of μ over g(x).
        fuzzy_granularity: The space distance, weighted by the concept, to the finest space, whose
            granules are single objects.
        information: The space distance, weighted by the concept, to the coarsest space, in which
            every granule is the universe.
        consistency: The mean of 1 − |μ(x) − μ(y)| over the pairs with y in g(x) and y ≠ x, or 1 if
            there are none.
        space_distance: The space distance, weighted by the concept, to the space given as
            `against`.
        boundary_distance: The boundary distance to the space given as `against`.

    Examples:
        >>> import roughkit as rk
        >>> measures = rk.uncertainty(rk.granulate(rk.examples.golf(), "outlook")).classes["yes"]
        >>> round(measures.roughness, 3), round(measures.fuzziness, 3)
        (0.714, 0.686)
    """

    roughness: float | None = None
    entropy_roughness: float | None = None
    fuzziness: float | None = None
    fuzzy_granularity: float | None = None
    information: float | None = None
    consistency: float | None = None
    space_distance: float | None = None
    boundary_distance: float | None = None


@dataclass(frozen=True, repr=False, kw_only=True)
class Uncertainty(ConceptMeasures, Tabular):
    """The measures of a space, and those of one concept or of each class.

    `uncertainty` returns it. Below, g(x) is the granule of object x, and μ(x) is its degree in the
    concept. The measures from `roughness` to `consistency` are None if no concept was given.

    Attributes:
        entropy: The neighborhood entropy −(1/n) Σ log₂(|g(x)| / n), in bits. Finer granules raise
            it.
        rough_entropy: (1/n) Σ log₂ |g(x)|, which is log₂ n minus the entropy.
        granularity: Σ |g(x)| / n², the mean share of the universe in a granule.
        classes: The measures of each class, by label, if the space is that of a table with a
            nominal decision and no concept was given. Otherwise None.
        roughness: 1 − |lower| / |upper|, or 0 if the upper approximation is empty.
        entropy_roughness: The roughness times the rough entropy of the space.
        fuzziness: The mean of 4·m(x)·(1 − m(x)), where m(x) is the mean of μ over g(x).
        fuzzy_granularity: The space distance, weighted by the concept, to the finest space, whose
            granules are single objects.
        information: The space distance, weighted by the concept, to the coarsest space, in which
            every granule is the universe.
        consistency: The mean of 1 − |μ(x) − μ(y)| over the pairs with y in g(x) and y ≠ x, or 1 if
            there are none.
        space_distance: The space distance to the space given as `against`, weighted by the concept
            if there is one. None without `against`.
        boundary_distance: The boundary distance to that space. None without `against` or without a
            concept.

    Examples:
        >>> import roughkit as rk
        >>> result = rk.uncertainty(rk.Space.from_partition([1, 1, 2, 2]))
        >>> result.entropy, result.rough_entropy, result.granularity, result.roughness
        (1.0, 1.0, 0.5, None)
    """

    entropy: float
    rough_entropy: float
    granularity: float
    classes: dict[Any, ConceptMeasures] | None = None

    def to_dict(self) -> dict[str, Any]:
        """Convert the result to plain data.

        Returns:
            The measures by name, without those that are None.
        """
        entries = _taken(super().to_dict())
        if self.classes:
            entries["classes"] = {str(k): _taken(plain(it)) for k, it in self.classes.items()}
        return entries

    def _records(self) -> list[Any]:
        names = [it.name for it in fields(ConceptMeasures)]
        return [
            {"class": label} | {name: getattr(it, name) for name in names}
            for label, it in (self.classes or {None: self}).items()
        ]

    def summary(self) -> Summary:
        """Describe the measures for display.

        Returns:
            The measures of the space, and a table of those of the concept or the classes.
        """
        columns = self.classes or {"concept": self}
        rows = [
            [field.name.replace("_", " "), *(f"{value:.4g}" for value in values)]
            for field in fields(ConceptMeasures)
            if None not in (values := [getattr(it, field.name) for it in columns.values()])
        ]
        grid = TextTable(["measure", *map(str, columns)], rows)
        if len(columns) > len(rows):
            header, *lines = zip(grid.header, *grid.rows, strict=True)
            grid = TextTable(["class", *header[1:]], lines)
        overall = (
            []
            if not self.classes or self.space_distance is None
            else [f"Space distance with no concept: {self.space_distance:.4g}."]
        )
        title = (
            f"Entropy {self.entropy:.4g} bits, rough entropy {self.rough_entropy:.4g}, "
            f"granularity {self.granularity:.4g}"
        )
        return Summary(title, [grid, *overall])


def _taken(entries: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in entries.items() if value is not None}


def uncertainty(
    space: Space, concept: Any = None, *, against: Space | None = None, levels: Levels = (0, 1)
) -> Uncertainty:
    """Measure the entropy and granularity of a space, and the uncertainty of a concept in it.

    The measures of the space depend only on the sizes of its granules. Those of a concept say how
    well the granules fit it; `Uncertainty` gives every formula. They are reconstructed from the
    prose and theorems of Yang et al., except for the consistency and the levels, which are this
    project's own.

    Args:
        space: Any space without an empty granule.
        concept: A set of objects, a degree from 0 to 1 for each object, or, if `space` comes from a
            table, a class label. For the space of a table with a nominal decision, the default is
            each class in turn.
        against: A second space on the same objects, for the space and boundary distances.
        levels: A pair (low, high). Degrees up to low count as outside the concept, and degrees from
            high up count as inside. They affect the two measures of roughness and the boundary
            distance.

    Returns:
        The measures.

    Raises:
        InputError: If a granule is empty, the concept is not valid, the universes differ in their
            objects or order, or the levels are changed without a concept or do not satisfy
            0 ≤ low < high ≤ 1.

    Notes:
        It takes a few passes over the granules for each concept. Time is about linear in n for
        equivalence classes, and at most quadratic for other per-attribute models.

    See Also:
        `Space.approximate`: Find the regions and the accuracy of a crisp set.
        `space_distance`: Compute only the distance between two spaces.
        `significance`: Measure what each attribute contributes.

    References:
        J. Yang, T. Luo, F. Zhao, S. Li and W. Zhou, "Fuzzy knowledge distance with three-layer
            perspectives in neighborhood system", Mathematical Problems in Engineering, 2021.

    Examples:
        >>> import roughkit as rk
        >>> result = rk.uncertainty(rk.Space.from_partition([1, 1, 2, 2, 3]), {0, 1, 3})
        >>> round(result.entropy, 4), result.roughness, result.consistency
        (1.5219, 0.5, 0.5)
    """
    refuse_options(
        "need a concept with degrees", levels=concept is None and tuple(levels) != (0, 1)
    )
    with threads():
        others = () if against is None else (against, space.meet(against))
        objects = others[1].objects if others else space.objects
        size, weights = len(space), objects.weights
        sizes = space.weigh(weights) if objects.is_weighted else space.sizes
        if not sizes.all():
            label = space.objects.labels(sizes == 0)[0]
            raise InputError(
                f"the granule of {label!r} is empty, and the measures divide by its size"
            )
        rough_entropy = max(0.0, float((np.log2(sizes) * weights).mean()))
        measure = partial(_measure, space, objects, sizes, others, levels, rough_entropy)
        overall: dict[str, Any] = {}
        if concept is not None:
            overall = measure(space.membership(concept))
        elif others:
            theirs, shared = (it.weigh(weights) for it in others)
            overall["space_distance"] = distance_by_masses(weights, sizes, theirs, shared)
        if concept is None and isinstance(space, TableSpace) and space.table.has_classes:
            overall["classes"] = _by_class(space, weights, sizes, others, rough_entropy)
    return Uncertainty(
        entropy=max(0.0, math.log2(size) - rough_entropy),
        rough_entropy=rough_entropy,
        granularity=float((sizes * weights).sum()) / size**2,
        **overall,
    )


def _by_class(
    space: TableSpace, weights: Floats, sizes: Array, others: Sequence[Space], rough_entropy: float
) -> dict[Any, ConceptMeasures]:
    """What `_measure` gives for each class, from sums that take no pass per class."""
    decision, size = space.table.required_decision(), len(space)
    classes = decision.codes - 1

    def total(terms: Array) -> Floats:
        return np.bincount(classes, weights * terms)

    sums = sums_by_class(space.granulation, classes, weights)
    roughness = without_rounding(1 - total(~sums.is_boundary) / sums.reached, np.ones(1))
    pairs = without_rounding(sizes - weights, sizes) @ weights
    differences = without_rounding(total(sizes - 2 * sums.own) + sums.masses, sums.masses)
    measures = {
        "roughness": roughness,
        "entropy_roughness": roughness * rough_entropy,
        "fuzziness": 4 * np.maximum(sums.spreads, 0) / size,
        "fuzzy_granularity": without_rounding(sums.masses - total(weights), sums.masses) / size**2,
        "information": without_rounding(total(np.full(size, size)) - sums.masses, sums.masses)
        / size**2,
        "consistency": 1 - differences / (pairs or np.inf),
    }
    if others:
        theirs, shared = (sums_by_class(it.granulation, classes, weights) for it in others)
        apart = sums.masses + theirs.masses
        measures["space_distance"] = without_rounding(apart - 2 * shared.masses, apart) / size**2
        measures["boundary_distance"] = total(theirs.is_boundary != sums.is_boundary) / size
    lines = zip(decision.labels(), *(it.tolist() for it in measures.values()), strict=True)
    return {
        label: ConceptMeasures(**dict(zip(measures, own, strict=True))) for label, *own in lines
    }


def _measure(
    space: Space,
    objects: Universe,
    sizes: Array,
    others: Sequence[Space],
    levels: Levels,
    rough_entropy: float,
    degrees: Floats,
) -> dict[str, float]:
    """The measures of one concept, given the weight of each granule in `sizes`.

    `others` is empty, or a second space and the meet of both.
    """
    weights, size = objects.weights, len(space)
    own = degrees * weights
    masses, is_own = space.weigh(own), space.granulation.diagonal()
    means = np.clip(masses / sizes, 0, 1)
    lower, upper = regions(space, degrees, levels, None if objects.is_weighted else masses)
    if is_crisp(degrees):
        differences = float(np.where(degrees, sizes - masses, masses) @ weights)
    else:
        differences = space.granulation.differences(degrees, weights)
    roughness = 1 - objects.total(lower) / objects.total(upper) if upper.any() else 0.0
    pairs = without_rounding(sizes - is_own * weights, sizes) @ weights
    measures = {
        "roughness": roughness,
        "entropy_roughness": roughness * rough_entropy,
        "fuzziness": 4 * np.mean(means * (1 - means) * weights),
        "fuzzy_granularity": max(0.0, (masses + np.where(is_own, -own, own)) @ weights) / size**2,
        "information": max(0.0, float((own.sum() - masses) @ weights)) / size**2,
        "consistency": 1 - differences / pairs if pairs else 1.0,
    }
    if others:
        theirs, shared = (it.weigh(own) for it in others)
        measures["space_distance"] = distance_by_masses(weights, masses, theirs, shared)
        their_regions = regions(others[0], degrees, levels, None if objects.is_weighted else theirs)
        measures["boundary_distance"] = distance_by_regions((lower, upper), their_regions, own)
    return {name: float(value) for name, value in measures.items()}
