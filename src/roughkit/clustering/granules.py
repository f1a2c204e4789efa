"""The result of correlation clustering: granules, representatives and approximations."""

from collections.abc import Iterable, Set
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from roughkit._engine import PartialPartition, Partition
from roughkit.approximation.axioms import AXIOMS, DEFINABLE_SETS
from roughkit.approximation.pair import Approximation
from roughkit.approximation.space import Space, partition_of
from roughkit.approximation.universe import Objects, Universe
from roughkit.arrays import Codes, Floats, Integers, Mask
from roughkit.clustering.graph import Graph
from roughkit.clustering.optimizer import counts_within_clusters
from roughkit.clustering.rows import RowTolerance
from roughkit.clustering.tolerance import PartialTolerance
from roughkit.compiler import kernel
from roughkit.data.aligned import align
from roughkit.errors import InputError, listing
from roughkit.execution import map_slices, threads
from roughkit.io.read import new_rows
from roughkit.relations.attribute import SLACK
from roughkit.summary import Summary, Tabular, TextTable, check_tabulated, counted, plain
from roughkit.text import in_braces


@dataclass(frozen=True)
class Granule:
    """A similarity-based granule: a cluster of two or more objects.

    Attributes:
        label: The number of the cluster in `Granules.labels`.
        members: The objects, in the order of the universe.
        representatives: The members that stand for the granule, by falling rank. Every other member
            is similar to one of them.
        intension: The attribute values of the primary representative, or None if the objects are
            not rows of a table.

    Examples:
        >>> import roughkit as rk
        >>> points = rk.Table({"x": [0, 1, 2, 3, 4, 9, 10, 20]})
        >>> granules = rk.cluster(points, similar=0.05, different=0.2)
        >>> granules.granules[0]
        Granule(label=0, members=[0, 1, 2, 3, 4], representatives=[1, 3], intension={'x': 1})
    """

    label: int
    members: list[Any]
    representatives: list[Any]
    intension: dict[str, Any] | None

    @property
    def primary(self) -> Any:
        """The primary representative, which is the member of the highest rank."""
        return self.representatives[0]


@dataclass(frozen=True, repr=False)
class TwoPairs(Approximation):
    """A set approximated by the classical pair of operators, and through representatives.

    `Granules.compare_pairs` returns it. The fields of `Approximation` describe the classical pair.

    Attributes:
        lower: The union of the granules inside the set.
        upper: The union of the granules that meet the set.
        boundary: The objects in `upper` but not in `lower`.
        negative: The objects outside `upper`.
        accuracy: |X ∩ lower| / |X ∪ upper| for the set X, or None if X is empty.
        definable: Whether `lower` and `upper` both equal the set.
        representatives: The `Approximation` through representatives.
        lower_difference: The number of objects in exactly one of the two lower approximations.
        upper_difference: The number of objects in exactly one of the two upper approximations.

    Examples:
        >>> import roughkit as rk
        >>> points = rk.Table({"x": [0, 1, 2, 3, 4, 9, 10, 20]})
        >>> granules = rk.cluster(points, similar=0.05, different=0.2)
        >>> pairs = granules.compare_pairs({1, 3})
        >>> sorted(pairs.lower), sorted(pairs.representatives.lower), pairs.lower_difference
        ([], [0, 1, 2, 3, 4], 5)
    """

    representatives: Approximation
    lower_difference: int
    upper_difference: int

    def _grid(self) -> TextTable:
        return Tabular._grid(self)

    def summary(self) -> Summary:
        """Summarize both approximations for display.

        Returns:
            The size of each region, and the accuracy, under both pairs.
        """
        pairs = self, self.representatives
        rows = [
            [name, *(f"{len(getattr(it, name)):,}" for it in pairs)]
            for name in ("lower", "upper", "boundary", "negative")
        ]
        if self.accuracy is not None:
            rows.append(["accuracy", *(f"{it.accuracy:.4g}" for it in pairs)])
        return Summary(
            f"The lower approximations differ in {counted(self.lower_difference, 'object')}, "
            f"and the upper in {self.upper_difference:,}",
            [TextTable(["region", "classical", "through representatives"], rows)],
        )


_SHOWN = 12


class Granules(Space):
    """The approximation space of the similarity-based granules that `cluster` found.

    The space is partial, because a singleton belongs to no granule. The lower approximation of a
    set is the union of the granules inside it, and the upper is the union of those that meet it.
    With `representatives=True`, `lower`, `upper` and `approximate` take instead the granules with
    all their representatives in the set, and those with at least one. That lower approximation need
    not lie inside the set.

    A member with s similar and t dissimilar fellow members has the rank (s² − t²) / (s + t + 1).
    Members are visited by falling rank, and each becomes a representative unless it is similar to
    an earlier one. This rule is reconstructed from the prose of the paper below.

    Attributes:
        cost: The number of similar pairs that are split plus that of dissimilar pairs that are
            joined.
        labels: The cluster of each object, numbered from 0 in the order of first members. A
            singleton has a label of its own.
        granule_labels: The labels of the clusters that are granules, in rising order.
        ranks: The rank of each object in its cluster.

    References:
        "Similarity based granules".

    Examples:
        >>> import roughkit as rk
        >>> points = rk.Table({"x": [0, 1, 2, 3, 4, 9, 10, 20]})
        >>> granules = rk.cluster(points, similar=0.05, different=0.2)
        >>> sorted(granules.lower({1, 3, 5, 6, 7})), sorted(granules.upper({0, 7}))
        ([5, 6], [0, 1, 2, 3, 4])
        >>> sorted(granules.lower({1, 3}, representatives=True))
        [0, 1, 2, 3, 4]
    """

    laws, is_partial = (*AXIOMS, DEFINABLE_SETS), True

    def __init__(
        self,
        objects: Universe,
        labels: Integers,
        representatives: Integers,
        *,
        cost: int | None = None,
        ranks: Floats | None = None,
        rows: RowTolerance | None = None,
    ) -> None:
        self.labels, self.cost, self.ranks, self._rows = labels, cost, ranks, rows
        self._sizes = np.bincount(labels)
        self._covered = self._sizes[labels] > 1
        super().__init__(objects, PartialPartition(labels, self._covered), "of granules")
        self._representatives = representatives[np.argsort(labels[representatives], kind="stable")]
        self._bounds = np.flatnonzero(
            np.diff(self.labels[self._representatives], prepend=-1, append=-1)
        )
        self.granule_labels = self.labels[self._representatives[self._bounds[:-1]]]

    @staticmethod
    def from_partition(
        labels: Any, universe: Iterable[Any] | None = None, representatives: Any = None
    ) -> Granules:
        """Build the granules of a partition of your own. Its blocks of one object are singletons.

        Args:
            labels: A block label for each object, or the blocks, as in `Space.from_partition`.
            universe: The objects, in order, as in `Space.from_partition`.
            representatives: The objects that represent their granules, at least one for each. The
                first of a granule is its primary one. By default, each has just its first member.

        Returns:
            The granules. Without a tolerance relation, they have no `cost` and no `ranks`.

        Raises:
            InputError: If the partition is not valid, a granule has no representative, or a
                singleton is named as one.

        Examples:
            >>> import roughkit as rk
            >>> granules = rk.Granules.from_partition([{"a", "b"}, {"c", "d"}], "abcde", ["a", "c"])
            >>> sorted(granules.lower({"a"}, representatives=True)), granules.singletons
            (['a', 'b'], ['e'])
        """
        objects, blocks = partition_of(labels, universe)
        firsts, numbers = blocks.numbered()
        is_granule = np.bincount(numbers) > 1
        if representatives is None:
            return Granules(objects, numbers, firsts[is_granule])
        chosen = objects.positions(dict.fromkeys(representatives))
        chosen = np.sort(chosen) if isinstance(representatives, Set) else chosen
        is_represented = np.bincount(numbers[chosen], minlength=len(firsts)) > 0
        for x in objects.labels(firsts[is_granule & ~is_represented]):
            raise InputError(f"the granule of {x!r} has no representative")
        for x in objects.labels(firsts[is_represented & ~is_granule]):
            raise InputError(f"{x!r} is a singleton, so it has no granule to represent")
        return Granules(objects, numbers, chosen)

    @property
    def similar(self) -> float | None:
        """The distance up to which rows are similar, or None if the source was not a table."""
        return self._rows and self._rows.similar  # type: ignore[return-value]

    @property
    def different(self) -> float | None:
        """The distance beyond which rows are dissimilar, or None if the source was not a table."""
        return self._rows and self._rows.different  # type: ignore[return-value]

    @property
    def singletons(self) -> list[Any]:
        """The objects that are in no granule."""
        return self.objects.labels(~self._covered)

    @cached_property
    def is_representative(self) -> Mask:
        """For each object, whether it is a representative of its granule."""
        flags = np.zeros(len(self), bool)
        flags[self._representatives] = True
        return flags

    @cached_property
    def granules(self) -> list[Granule]:
        """A `Granule` for each of `granule_labels`, in that order."""
        return self._granules(np.arange(len(self.granule_labels)))

    def _granules(self, which: Integers) -> list[Granule]:
        members = self.objects.labels(np.argsort(self.labels, kind="stable"))
        starts = np.concatenate(([0], np.cumsum(self._sizes))).tolist()
        chosen, bounds = self.objects.labels(self._representatives), self._bounds.tolist()
        intensions: list[Any] = [None] * len(which)
        if self._rows:
            primaries = self._representatives[self._bounds[which]]
            columns = self._rows.gower.columns
            cells = zip(*(column.cells(primaries) for column in columns), strict=True)
            intensions = [dict(zip(self._rows.table.attributes, row, strict=True)) for row in cells]
        return [
            Granule(
                label,
                members[starts[label] : starts[label + 1]],
                chosen[bounds[k] : bounds[k + 1]],
                values,
            )
            for k, label, values in zip(
                which.tolist(), self.granule_labels[which].tolist(), intensions, strict=True
            )
        ]

    def lower_mask(self, concept: Mask, *, representatives: bool = False, **others: Any) -> Mask:
        """Compute the lower approximation of a set that is given as a Boolean array.

        Args:
            concept: For each object, whether it is in the set.
            representatives: Whether to require only a granule's representatives to be in the set,
                instead of all its members.
            **others: The options of other spaces, such as `type` and `precision`. All are refused.

        Returns:
            For each object, whether it is in the lower approximation.

        Raises:
            InputError: Another option is given.
        """
        _refuse(others)
        return super().lower_mask(
            concept | ~self.is_representative if representatives else concept, type=2
        )

    def upper_mask(self, concept: Mask, *, representatives: bool = False, **others: Any) -> Mask:
        """Compute the upper approximation of a set that is given as a Boolean array.

        Args:
            concept: For each object, whether it is in the set.
            representatives: Whether to require a representative of a granule to be in the set,
                instead of any member.
            **others: The options of other spaces, such as `type` and `precision`. All are refused.

        Returns:
            For each object, whether it is in the upper approximation.

        Raises:
            InputError: Another option is given.
        """
        _refuse(others)
        return ~super().lower_mask(
            ~(concept & self.is_representative if representatives else concept), type=3
        )

    def compare_pairs(self, objects: Objects) -> TwoPairs:
        """Approximate a set both by the classical pair and through representatives.

        Args:
            objects: The set, as labels of objects or as a flag for each object.

        Returns:
            The `TwoPairs`, with both approximations and the sizes of their differences.

        Raises:
            InputError: An object is not in the universe.

        Notes:
            Time and memory are O(n) for n objects.

        Examples:
            >>> import roughkit as rk
            >>> points = rk.Table({"x": [0, 1, 2, 3, 4, 9, 10, 20]})
            >>> granules = rk.cluster(points, similar=0.05, different=0.2)
            >>> pairs = granules.compare_pairs({0, 5})
            >>> sorted(pairs.upper), sorted(pairs.representatives.upper)
            ([0, 1, 2, 3, 4, 5, 6], [5, 6])
        """
        concept = self.objects.mask(objects)
        whole, quick = self.approximate(concept), self.approximate(concept, representatives=True)
        return TwoPairs(
            **vars(whole),
            representatives=quick,
            lower_difference=len(whole.lower ^ quick.lower),
            upper_difference=len(whole.upper ^ quick.upper),
        )

    def approximate_many(self, masks: Any, *, representatives: bool = True) -> tuple[Mask, Mask]:
        """Find which granules are in the lower and upper approximations of many sets at once.

        Args:
            masks: A Boolean array with a row per set and a column per object.
            representatives: Whether to approximate through representatives, which is the default
                here. Otherwise the classical pair is used.

        Returns:
            Two Boolean arrays, for the lower and the upper approximations. Each has a row per set
            and a column for each of `granule_labels`.

        Raises:
            InputError: `masks` is not a Boolean array of that shape.

        Notes:
            The time per set is linear in the number of representatives, or for the classical pair
            in the number of objects.

        Examples:
            >>> import roughkit as rk
            >>> points = rk.Table({"x": [0, 1, 2, 3, 4, 9, 10, 20]})
            >>> granules = rk.cluster(points, similar=0.05, different=0.2)
            >>> lower, upper = granules.approximate_many([[x in (1, 5) for x in range(8)]])
            >>> lower.tolist(), upper.tolist()
            ([[False, True]], [[True, True]])
        """
        masks = np.asarray(masks)
        if masks.dtype != bool or masks.ndim != 2 or masks.shape[1] != len(self):
            raise InputError(f"the masks must be a Boolean array with {len(self):,} columns")
        asked, bounds = self._representatives, self._bounds
        if not representatives:
            asked = np.argsort(self.labels, kind="stable")
            asked = asked[self._covered[asked]]
            bounds = np.cumsum([0, *self._sizes[self.granule_labels]])
        lower, upper = np.empty((2, len(masks), len(bounds) - 1), bool)
        with threads():
            map_slices(
                lambda it: _ask(masks[it], asked, bounds, lower[it], upper[it]),
                len(masks),
                len(asked),
            )
        return lower, upper

    def assign(self, data: Any) -> list[int | None]:
        """Assign new rows to the existing granules.

        A row gains the number of a granule's members that are similar to it, minus the number that
        are dissimilar. It goes to the granule of the highest gain, if that is positive. Ties go to
        the lower label. Members count by their weight. The granules do not change.

        Args:
            data: The new rows: a file's path, a `Table`, a frame, an array or a dictionary of
                columns. They are read through the clustered table's `Schema`. Attributes are found
                by name, and other columns are ignored.

        Returns:
            The label of each row's granule, or None where no gain is positive.

        Raises:
            InputError: The granules do not come from a table, or an attribute is absent from
                `data`.

        Notes:
            Each new row takes O(n·m) time, for n clustered rows and m attributes.

        Examples:
            >>> import roughkit as rk
            >>> points = rk.Table({"x": [0, 1, 2, 3, 4, 9, 10, 20]})
            >>> granules = rk.cluster(points, similar=0.05, different=0.2)
            >>> granules.assign({"x": [2.5, 15]})
            [0, None]
        """
        if self._rows is None:
            raise InputError("these granules come from no table, so they cannot place new rows")
        rows, schema = self._rows, self._rows.table.schema
        queries = rows.gower.scaled(
            align(schema, rows.gower.columns, new_rows(data, schema)).matrix()
        )

        def place(part: slice) -> list[int | None]:
            distances, labels = rows.gower.distances(queries[:, part]), []
            far = np.isfinite(distances) & (distances > rows.different * SLACK)
            for signs in ((distances <= rows.similar * SLACK) * 1.0 - far) * self._covered:
                gains = np.bincount(self.labels, signs * self.objects.weights)
                labels.append(int(gains.argmax()) if gains.max() > 0 else None)
            return labels

        with threads():
            parts = map_slices(
                place, queries.shape[1], rows.gower.points.size, longest=1 + (1 << 20) // len(self)
            )
        return [label for part in parts for label in part]

    def _records(self) -> list[Any]:
        return self.granules

    def _grid(self) -> TextTable:
        check_tabulated(len(self))
        rows = [
            [str(it.label), in_braces(it.members), in_braces(it.representatives)]
            for it in self.granules
        ]
        return TextTable(["granule", "members", "representatives"], rows)

    def to_dict(self) -> dict[str, Any]:
        """Convert the clustering to plain values.

        Returns:
            A dictionary of the cost, the two thresholds, the objects, their labels, the singletons
            and the granules.
        """
        granules = [vars(it) | {"intension": plain(it.intension)} for it in self.granules]
        return {
            "cost": self.cost,
            "similar": self.similar,
            "different": self.different,
            "objects": self.universe,
            "labels": self.labels.tolist(),
            "singletons": self.singletons,
            "granules": granules,
        }

    def summary(self) -> Summary:
        """Summarize the clustering for display.

        Returns:
            The 12 largest granules with their representatives, the cost, and any thresholds.
        """
        count = len(self.granule_labels)
        largest = self._granules(
            np.argsort(-self._sizes[self.granule_labels], kind="stable")[:_SHOWN]
        )
        rows = [
            [str(it.label), f"{len(it.members):,}", listing(it.representatives, 3)]
            + (
                [listing((f"{k} {_spell(v)}" for k, v in it.intension.items()), 4)]
                if it.intension
                else []
            )
            for it in largest
        ]
        header = ["granule", "size", "representatives", "the first of them"][: 3 + bool(self._rows)]
        parts: list[TextTable | str] = [TextTable(header, rows)]
        if count > _SHOWN:
            parts.append(f"{count - _SHOWN:,} smaller granules hidden; `to_dict()` lists them all.")
        if self.cost is not None:
            parts.append(
                f"Cost {self.cost:,}: the similar pairs split, plus the dissimilar pairs joined."
            )
        if self._rows:
            parts.append(
                f"Rows are similar up to a distance of {self.similar:g}, "
                f"and dissimilar beyond {self.different:g}."
            )
        alone = counted(int((~self._covered).sum()), "singleton")
        return Summary(
            f"{counted(count, 'granule')} and {alone} among {counted(len(self), 'object')}", parts
        )


def granules_of(tolerance: PartialTolerance, found: Codes, rows: RowTolerance | None) -> Granules:
    """The granules of the clusters `found` among the nodes, with their cost and representatives."""
    graph = tolerance.graph
    nodes = np.arange(len(found)) if tolerance.nodes is None else tolerance.nodes
    _, labels = Partition(found[nodes].astype(np.int64)).numbered()
    similar, dissimilar = counts_within_clusters(graph, tolerance.geometry, found)[:, nodes]
    pairs = int(graph.weights.sum()) if rows else int(np.count_nonzero(graph.weights > 0))
    cost = (pairs - int(similar.sum()) + int(dissimilar.sum())) // 2
    similar += np.bincount(nodes)[nodes] - 1
    ranks = (similar**2 - dissimilar**2) / (similar + dissimilar + 1)
    order = np.lexsort((-ranks, labels))
    order = order[np.bincount(labels)[labels[order]] > 1]
    taken = np.zeros(len(order), bool)
    _walk(graph, found, nodes[order], np.zeros(len(found), bool), taken)
    return Granules(tolerance.objects, labels, order[taken], cost=cost, ranks=ranks, rows=rows)


def _spell(value: Any) -> str:
    return "?" if value is None else f"{value:.6g}" if isinstance(value, float) else str(value)


def _refuse(options: dict[str, Any]) -> None:
    if options:
        raise InputError(
            f"granules take no {listing(options)}: they have the classical pair, "
            "and the pair through representatives"
        )


@kernel
def _walk(graph: Graph, labels: Codes, nodes: Integers, is_represented: Mask, taken: Mask) -> None:
    """Choose representatives: set `taken[i]` unless object i is similar to an earlier one taken.

    `nodes` holds the node of each object, by falling rank within a granule, and `labels` the
    cluster of each node. Only objects of one cluster are compared. `is_represented` is scratch
    space with a flag per node. It and `taken` must start as all False.
    """
    for i, node in enumerate(nodes):
        if not is_represented[node]:
            taken[i] = is_represented[node] = True
            for edge in range(graph.starts[node], graph.starts[node + 1]):
                other = graph.targets[edge]
                is_represented[other] |= graph.weights[edge] > 0 and labels[other] == labels[node]


@kernel
def _ask(masks: Mask, asked: Integers, bounds: Integers, lower: Mask, upper: Mask) -> None:
    """Flag in `lower[i, k]` and `upper[i, k]` whether set i holds all, or any, of k's objects.

    `masks` is sets by objects. The objects of granule k that are looked up are
    asked[bounds[k]:bounds[k + 1]], and there must be at least one.
    """
    for i in range(len(masks)):
        for k in range(len(bounds) - 1):
            inside = 0
            for at in range(bounds[k], bounds[k + 1]):
                inside += masks[i, np.uint64(asked[at])]
            lower[i, k], upper[i, k] = inside == bounds[k + 1] - bounds[k], inside > 0
