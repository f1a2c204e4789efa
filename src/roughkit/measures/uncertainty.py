"""How coarse a space is, and how uncertain a concept is in it."""

import math
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from roughkit.arrays import Floats
from roughkit.errors import InputError
from roughkit.execution import threads
from roughkit.measures.distances import boundary_distance, regions, space_distance
from roughkit.spaces.concepts import Levels, sides
from roughkit.spaces.granulate import TableSpace
from roughkit.spaces.space import Space
from roughkit.summary import Grid, Summarized, Summary, plain


@dataclass(frozen=True, kw_only=True)
class ConceptMeasures:
    """The measures that need a concept. The two distances also need a space to compare with."""

    roughness: float | None = None
    """1 - |lower| / |upper|."""
    entropy_roughness: float | None = None
    """Roughness times rough entropy."""
    fuzziness: float | None = None
    """The mean of 4 m (1 - m), where m is the concept's mean over a granule."""
    fuzzy_granularity: float | None = None
    """The space distance to the finest space."""
    information: float | None = None
    """The space distance to the coarsest space."""
    consistency: float | None = None
    """The mean of 1 - |difference in degree| over the pairs that granules join."""
    space_distance: float | None = None
    boundary_distance: float | None = None


@dataclass(frozen=True, repr=False, kw_only=True)
class Uncertainty(ConceptMeasures, Summarized):
    """The measures of a space, and those of one concept or of each class."""

    entropy: float
    """The neighborhood entropy, in bits: higher for finer granules."""
    rough_entropy: float
    """log2 n less the entropy."""
    granularity: float
    """The mean share of the universe in a granule."""
    classes: dict[Any, ConceptMeasures] | None = None

    def to_dict(self) -> dict[str, Any]:
        """The measures that were taken."""
        entries = _taken(super().to_dict())
        if self.classes:
            entries["classes"] = {str(k): _taken(plain(it)) for k, it in self.classes.items()}
        return entries

    def summary(self) -> Summary:
        """The space's measures, then a line per measure of the concept or the classes."""
        columns = self.classes or {"concept": self}
        rows = [
            [field.name.replace("_", " "), *(f"{value:.4g}" for value in values)]
            for field in fields(ConceptMeasures)
            if None not in (values := [getattr(it, field.name) for it in columns.values()])
        ]
        grid = Grid(["measure", *map(str, columns)], rows)
        if len(columns) > len(rows):
            header, *lines = zip(grid.header, *grid.rows, strict=True)
            grid = Grid(["class", *header[1:]], lines)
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
    """The entropy and granularity of a space, and the uncertainty of a concept in it.

    Args:
        space: Any space without an empty granule.
        concept: A set of objects, a degree from 0 to 1 per object, or a class of the table. For the
            space of a table with classes, the default is each class in turn.
        against: Another space, for the space and boundary distances.
        levels: Degrees up to the first count as outside the concept, and from the second as inside.

    >>> import roughkit as rk
    >>> rk.uncertainty(rk.Space.from_partition([1, 1, 2, 2, 3]), {0, 1, 3}).roughness
    0.5
    """
    with threads():
        size, sizes = len(space), space.sizes
        if not sizes.all():
            label = space.objects.labels(sizes == 0)[0]
            raise InputError(
                f"the granule of {label!r} is empty, and the measures divide by its size"
            )
        rough_entropy = float(np.log2(sizes).mean())
        overall: dict[str, Any] = {}
        if concept is not None:
            overall = _measure(space, space.membership(concept), against, levels, rough_entropy)
        elif against is not None:
            overall["space_distance"] = space_distance(space, against)
        table = space.table if isinstance(space, TableSpace) else None
        if concept is None and table and table.target and not table.column(table.target).numeric:
            overall["classes"] = {
                label: ConceptMeasures(
                    **_measure(space, rows.astype(float), against, levels, rough_entropy)
                )
                for label, rows in table.classes().items()
            }
    return Uncertainty(
        entropy=max(0.0, math.log2(size) - rough_entropy),
        rough_entropy=rough_entropy,
        granularity=int(sizes.sum()) / size**2,
        **overall,
    )


def _measure(
    space: Space, degrees: Floats, against: Space | None, levels: Levels, rough_entropy: float
) -> dict[str, float]:
    size, sizes, masses = len(space), space.sizes, space.weigh(degrees)
    means, is_own = np.clip(masses / sizes, 0, 1), space.storage.diagonal()
    if np.isin(degrees, (0, 1)).all():
        differences = float(np.where(degrees, sizes - masses, masses).sum())
        lower, upper = masses == sizes, masses > 0
        sides(degrees, levels)
    else:
        differences = space.storage.differences(degrees)
        lower, upper = regions(space, degrees, levels)
    roughness = 1 - int(lower.sum()) / int(upper.sum()) if upper.any() else 0.0
    pairs = int(sizes.sum() - is_own.sum())
    measures = {
        "roughness": roughness,
        "entropy_roughness": roughness * rough_entropy,
        "fuzziness": 4 * float(np.mean(means * (1 - means))),
        "fuzzy_granularity": max(0.0, np.sum(masses + np.where(is_own, -degrees, degrees)))
        / size**2,
        "information": max(0.0, np.sum(degrees.sum() - masses)) / size**2,
        "consistency": 1 - differences / pairs if pairs else 1.0,
    }
    if against is not None:
        measures["space_distance"] = space_distance(space, against, degrees)
        measures["boundary_distance"] = boundary_distance(space, against, degrees, levels=levels)
    return {name: float(value) for name, value in measures.items()}
