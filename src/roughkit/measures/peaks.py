"""Density-peak clustering of objects by the distances between their granules."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from roughkit._engine import SetFamily, granule_distances
from roughkit.approximation.granulate import granulate
from roughkit.approximation.space import Space
from roughkit.approximation.universe import with_concept
from roughkit.arrays import Array, Floats, Integers
from roughkit.data.names import Names
from roughkit.data.table import Table
from roughkit.errors import InputError, check_choice, check_count, refuse_options
from roughkit.execution import map_slices, threads
from roughkit.machine import check_memory
from roughkit.relations.gower import Gower
from roughkit.relations.model import Model
from roughkit.summary import Summary, Tabular, TextTable, counted

TIE = 1e-9
_DISTANCES_AT_ONCE = 1 << 17  # so that a block of distances stays in the CPU cache
_FLAGS_AT_ONCE = 1 << 22
_MOST_CLUSTERS = 50
_GRANULE_SHARE = 0.1
_CUTOFF_SHARE = 0.7

Distances = Callable[[slice], Floats]
"""A function from a slice of the granules to their distances from every granule."""


@dataclass(frozen=True, repr=False)
class Peaks(Tabular):
    """The result of `density_peaks`: a tree over the objects, and its clusters.

    `density`, `separation`, `parent` and `labels` have one entry for each of `objects`.

    Attributes:
        objects: The objects, in order.
        density: The local density of each object's granule.
        separation: The granule distance to the parent; for the densest object, its largest distance
            to any other. Plotted against `density`, it makes the decision graph.
        parent: The nearest denser object, or None for the densest.
        keys: The objects whose granules are the cluster centers, or key granules. The densest comes
            first, and the rest follow by falling density × separation.
        labels: Each object's cluster, as the index of its center in `keys`.
        cutoff: The cut-off distance that was used.
        within: If a concept was given, one result for each cluster, from clustering its members
            again by the fuzzy granule distance. Otherwise None.

    Examples:
        >>> import roughkit as rk
        >>> peaks = rk.density_peaks(rk.Space.from_partition([1, 1, 1, 2, 2]), clusters=2)
        >>> peaks.keys, peaks.parent, peaks.labels
        ([0, 3], [None, 0, 0, 0, 3], [0, 0, 0, 1, 1])
    """

    objects: list[Any]
    density: list[float]
    separation: list[float]
    parent: list[Any]
    keys: list[Any]
    labels: list[int]
    cutoff: float
    within: list[Peaks] | None = None

    def _records(self) -> list[Any]:
        names = "object", "density", "separation", "parent", "cluster"
        rows = zip(
            self.objects, self.density, self.separation, self.parent, self.labels, strict=True
        )
        return [dict(zip(names, it, strict=True)) for it in rows]

    def summary(self) -> Summary:
        """Describe the clusters for display.

        Returns:
            A table of the clusters, with their sizes and key granules.
        """
        places, sizes = {x: i for i, x in enumerate(self.objects)}, np.bincount(self.labels)
        rows = [
            [
                str(k),
                str(key),
                f"{sizes[k]:,}",
                f"{self.density[places[key]]:.4g}",
                f"{self.separation[places[key]]:.4g}",
            ]
            + ([", ".join(map(str, self.within[k].keys))] if self.within else [])
            for k, key in enumerate(self.keys)
        ]
        header = ["cluster", "key", "objects", "density", "separation", "keys for the concept"]
        title = (
            f"{counted(len(self.keys), 'cluster')} among {counted(len(self.objects), 'granule')}"
        )
        return Summary(
            f"{title} (cut-off {self.cutoff:.4g})", [TextTable(header[: len(rows[0])], rows)]
        )


def density_peaks(
    source: Table | Space,
    attributes: Names = None,
    model: Model | None = None,
    *,
    clusters: int | None = None,
    cutoff: float | None = None,
    kernel: str = "gaussian",
    concept: Any = None,
    membership: str | None = None,
    jobs: int | None = None,
) -> Peaks:
    """Cluster objects around the density peaks of their granules.

    Let D be the granule distance between two objects' granules, and c the cut-off. The density of
    an object is Σ exp(−(D/c)²) over the other objects. Its parent is the nearest denser object, and
    its separation is the distance to that parent. The objects with the highest density × separation
    are the cluster centers, and every other object joins its parent's cluster. Ties, within a
    relative 10⁻⁹, go to the earlier object.

    This is Rodriguez and Laio's method, applied to granules as reconstructed from the prose of Yang
    et al. The default granules, cut-off and number of clusters are this project's own.

    Args:
        source: A space or a table. A table's decision does not affect the granules, so no cuts are
            learnt.
        attributes: The attributes of the table to use. By default, all are used.
        model: The model that makes the table's granules. The method needs granules that overlap, so
            by default a row's granule holds its k nearest rows, with ties, by the root-mean-square
            form of Gower's distance. Here k is min(n / 10, 4√n), rounded, and at least 2.
        clusters: The number of clusters. By default it is chosen at the largest drop in the sorted
            density × separation, and is at most 50.
        cutoff: The cut-off c. The default is 0.7 times the median of the non-zero distances from an
            evenly spaced sample of the granules.
        kernel: 'gaussian' for the density above, or 'count' for the number of other objects with
            D < c.
        concept: A set of objects, a degree from 0 to 1 for each object, or a class label of the
            table. If it is given, each cluster is clustered again by the fuzzy granule distance.
        membership: The name of a column that holds the degrees, instead of `concept`. That column
            is then not an attribute.
        jobs: The number of threads. The default is one for each core.

    Returns:
        The densities, the tree of parents, the cluster centers and each object's cluster.

    Raises:
        InputError: If `kernel` is unknown; `cutoff`, `clusters` or `jobs` is out of range;
            `attributes`, `model` or `membership` is given with a space; an attribute is unknown;
            the concept is not valid or is given in both ways; or the granules would not fit in
            memory.

    Notes:
        It holds a few matrices of n² bits, but never all distances. Time is quadratic in n for
        small granules. For large ones it is cubic, with a small constant, because granules are
        compared as bit sets.

    See Also:
        `granule_distance`: The distance between two granules.
        `cluster`: Correlation clustering of rows by similarity.

    References:
        A. Rodriguez and A. Laio, "Clustering by fast search and find of density peaks", Science
            344, 2014.
        J. Yang, T. Luo, F. Zhao, S. Li and W. Zhou, "Fuzzy knowledge distance with three-layer
            perspectives in neighborhood system", Mathematical Problems in Engineering, 2021.

    Examples:
        >>> import roughkit as rk
        >>> near = rk.Relation.from_predicate(lambda x, y: abs(x - y) <= 1, [1, 2, 3, 7, 8, 9])
        >>> peaks = rk.density_peaks(near.neighborhoods(), clusters=2)
        >>> peaks.keys, peaks.labels
        ([2, 8], [0, 0, 0, 1, 1, 1])
    """
    check_choice("kernel", kernel, ("gaussian", "count"))
    if cutoff is not None and not 0 < cutoff < np.inf:
        raise InputError(f"the cut-off is {cutoff}; it must be above 0")
    if clusters is not None:
        check_count("clusters", clusters, len(source))
    if not isinstance(source, Table):
        why = "is for a table; a space has its granules already"
        refuse_options(why, attributes=attributes, model=model, membership=membership)
    size = len(source)
    check_memory(size * size / 2, f"density peaks of {size:,} granules", "use fewer rows")
    with threads(jobs):
        if isinstance(source, Table):
            table, degrees = with_concept(source, concept, membership)
            objects, weights = table.objects.tolist(), table.relative_weights
            sets = _granules(table.subset(decided=False), attributes, model)
        else:
            degrees = None if concept is None else source.membership(concept)
            objects, sets = source.universe, source.granulation.family()
            weights = source.objects.weights if source.objects.is_weighted else None
        peaks = _peaks(objects, weights, granule_distances(sets, weights), clusters, cutoff, kernel)
        if degrees is None:
            return peaks
        within = []
        for label in range(len(peaks.keys)):
            members = np.flatnonzero(np.equal(peaks.labels, label))
            own = None if weights is None else weights[members]
            distances = granule_distances(
                sets[members], degrees if weights is None else degrees * weights
            )
            labels = [objects[x] for x in members]
            within.append(_peaks(labels, own, distances, None, cutoff, kernel))
    return replace(peaks, within=within)


def _granules(table: Table, attributes: Names, model: Model | None) -> SetFamily:
    """The granules under the model; without one, each row's nearest rows by Gower's distance."""
    if model is not None:
        model.check_plain("density peaks")
        return granulate(table, attributes, model).granulation.family()
    gower = Gower(table.keeping(attributes).attribute_columns(), len(table), squared=True)
    members = max(2, round(min(_GRANULE_SHARE * len(table), 4 * len(table) ** 0.5)))
    nearest, step = (
        gower.nearest(gower.points, members).astype(bool),
        1 + _FLAGS_AT_ONCE // len(table),
    )
    parts = (nearest[at : at + step].toarray() for at in range(0, len(table), step))
    return SetFamily.joined(list(map(SetFamily.of, parts)))


def _peaks(
    objects: list[Any],
    weights: Floats | None,
    distances: Distances,
    clusters: int | None,
    cutoff: float | None,
    kernel: str,
) -> Peaks:
    """Cluster by density peaks, computing the distances a block of rows at a time."""
    size = len(objects)

    def over_blocks(function: Callable[[slice], Array], stage: str) -> Array:
        longest = max(16, _DISTANCES_AT_ONCE // size)
        return np.concatenate(
            map_slices(function, size, 20 * size + size * size / 2000, longest=longest, stage=stage)
        )

    if cutoff is None:
        sample = distances(slice(0, size, max(1, size // 50)))
        cutoff = _CUTOFF_SHARE * float(np.median(sample[sample > 0])) if sample.any() else 1.0

    def densities(part: slice) -> Floats:
        terms = distances(part)
        if kernel == "gaussian":
            terms *= terms
            np.exp(np.multiply(terms, -1 / cutoff / cutoff, out=terms), out=terms)
        else:
            terms = (terms < cutoff * (1 - TIE)).astype(float)
        terms[np.arange(len(terms)), np.arange(size)[part]] = 0
        return terms.sum(axis=1) if weights is None else (terms * weights).sum(axis=1)

    density = over_blocks(densities, "Measuring density")
    order = _falling(density)
    ranks = np.argsort(order)

    def parents(part: slice) -> Floats:
        own = distances(part)
        denser = np.where(ranks < ranks[part, None], own, np.inf)
        least = denser.min(axis=1)
        nearest = (denser <= least[:, None] * (1 + TIE)).argmax(axis=1)
        return np.stack([nearest, np.where(np.isinf(least), own.max(axis=1), least)], axis=1)

    nearest, separation = over_blocks(parents, "Finding parents").T
    parent = nearest.astype(np.int64)
    strengths = density * separation
    strongest = _falling(strengths)
    strongest = np.concatenate((order[:1], strongest[strongest != order[0]]))
    keys = strongest[: clusters or _count_clusters(strengths[strongest])]
    labels = np.full(size, -1)
    labels[keys] = np.arange(len(keys))
    for x in order[labels[order] < 0].tolist():
        labels[x] = labels[parent[x]]
    return Peaks(
        objects=objects,
        density=density.tolist(),
        separation=separation.tolist(),
        parent=[None if x == order[0] else objects[y] for x, y in enumerate(parent.tolist())],
        keys=[objects[x] for x in keys],
        labels=labels.tolist(),
        cutoff=cutoff,
    )


def _falling(values: Floats) -> Integers:
    """Positions by falling value; of values within rounding of each other, the lower first."""
    order = np.argsort(-values, kind="stable")
    falling = values[order]
    groups = np.concatenate(([0], np.cumsum(falling[1:] < falling[:-1] * (1 - TIE))))
    return order[np.lexsort((order, groups))]


def _count_clusters(strengths: Floats) -> int:
    """The number of centers before the largest drop in the sorted density × separation."""
    top = strengths[: min(_MOST_CLUSTERS, len(strengths) // 2) + 1]
    if len(top) < 2 or not top[0]:
        return 1
    return int(np.argmax(top[:-1] - top[1:])) + 1
