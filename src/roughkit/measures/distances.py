"""The three layers of knowledge distance: between granules, spaces and boundaries."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from roughkit._engine import Partition
from roughkit.approximation.space import Space
from roughkit.approximation.universe import Levels, Objects, is_crisp, sides
from roughkit.arrays import Array, Floats, Integers, Mask, without_rounding
from roughkit.errors import InputError
from roughkit.execution import threads
from roughkit.machine import check_memory
from roughkit.summary import Summary, Tabular, TextTable, WithArrays

Regions = tuple[Mask, Mask]


def _degrees(space: Space, concept: Any) -> Floats:
    return np.ones(len(space)) if concept is None else space.membership(concept)


def inclusion_degree(first: Iterable[Any], second: Iterable[Any]) -> float:
    """Compute the degree D(A / B) = |A ∩ B| / |B| to which a set B is included in a set A.

    An object y is in the variable containment neighborhood Vj(x) when D(Nj(x) / Nj(y)) ≥ β.

    Args:
        first: The set A.
        second: The set B.

    Returns:
        The degree, from 0 to 1. It is 1 if B is empty.

    See Also:
        `Relation.neighborhoods`: The neighborhoods that this degree defines.

    References:
        "Improved rough approximations based on variable J-containment neighborhoods",
            Definition 13.

    Examples:
        >>> import roughkit as rk
        >>> space = rk.Relation.from_pairs([(1, 1), (2, 1), (2, 2)]).neighborhoods()
        >>> rk.inclusion_degree(space[1], space[2]), rk.inclusion_degree(space[2], space[1])
        (0.5, 1.0)
    """
    if any(getattr(it, "dtype", None) == bool for it in (first, second)):  # noqa: E721
        raise InputError("give each set by its objects, not as a mask")
    included = set(second)
    return len(included.intersection(first)) / len(included) if included else 1.0


def granule_distance(
    space: Space, first: Objects, second: Objects, concept: Any = None, *, relative: bool = False
) -> float:
    """Compute the knowledge distance between two granules, or any two sets of objects.

    The neighborhood granule distance (NGD) between A and B is |A Δ B| / n, where Δ is the symmetric
    difference. With a concept μ it is the fuzzy distance (FNGD) μ(A Δ B) / n, where μ(S) sums the
    degrees over S. The formula is reconstructed from the prose and theorems of Yang et al.

    Args:
        space: The space that supplies the universe. Its granules are not used.
        first: The set A.
        second: The set B.
        concept: A set of objects, a degree from 0 to 1 for each object, or, if `space` comes from a
            table, a class label. By default every object has degree 1.
        relative: Divide by |A ∪ B| instead of n. Two empty sets are at distance 0.

    Returns:
        The distance, from 0 to 1.

    Raises:
        InputError: If a set or the concept is not valid for the universe.

    Notes:
        It takes O(n) time and memory.

    See Also:
        `space_distance`: Average this distance over the objects of two spaces.
        `density_peaks`: Cluster granules by this distance.

    References:
        J. Yang, T. Luo, F. Zhao, S. Li and W. Zhou, "Fuzzy knowledge distance with three-layer
            perspectives in neighborhood system", Mathematical Problems in Engineering, 2021.

    Examples:
        >>> import roughkit as rk
        >>> space = rk.Space.from_partition(range(5))
        >>> rk.granule_distance(space, {0, 1, 2}, {1, 2, 3})
        0.4
        >>> rk.granule_distance(space, {0, 1, 2}, {1, 2, 3}, relative=True)
        0.5
    """
    one, other = space.objects.mask(first), space.objects.mask(second)
    masses = _degrees(space, concept) * space.objects.weights
    whole = space.objects.total(one | other) if relative else len(space)
    return float(masses[one ^ other].sum()) / (whole or 1)


def space_distance(space: Space, other: Space, concept: Any = None) -> float:
    """Compute the knowledge distance between two spaces.

    It is the mean granule distance between each object's granules in the spaces P and Q:
    Σ μ(g_P(x) Δ g_Q(x)) / n², where Δ is the symmetric difference and μ(S) sums the concept's
    degrees over S. Yang et al. call it FNGSD, or NGSD when all degrees are 1. The formula is
    reconstructed from the prose and theorems of Yang et al.

    Args:
        space: The space P.
        other: The space Q, on the same objects in the same order.
        concept: A set of objects, a degree from 0 to 1 for each object, or, if `space` comes from a
            table, a class label. By default every object has degree 1.

    Returns:
        The distance, from 0 to 1.

    Raises:
        InputError: If the universes differ in their objects or order, or the concept is not valid.

    Notes:
        It takes three passes over granules and O(n) further memory. For two partitions the time is
        about linear in n; otherwise it can be quadratic.

    See Also:
        `boundary_distance`: Compare only the boundary regions of a concept.
        `flows`: Break the distance between two partitions down by blocks.
        `attribute_distances`: This distance between all single attributes.

    References:
        J. Yang, T. Luo, F. Zhao, S. Li and W. Zhou, "Fuzzy knowledge distance with three-layer
            perspectives in neighborhood system", Mathematical Problems in Engineering, 2021.

    Examples:
        >>> import roughkit as rk
        >>> fine, coarse = map(rk.Space.from_partition, ([1, 2, 3, 4], [1, 1, 2, 2]))
        >>> rk.space_distance(fine, coarse)
        0.25
    """
    with threads():
        both = space.meet(other)
        masses = _degrees(space, concept) * (weights := both.objects.weights)
        return distance_by_masses(weights, *(it.weigh(masses) for it in (space, other, both)))


def distance_by_masses(weights: Floats, first: Array, second: Array, shared: Array) -> float:
    """The space distance, from each granule's sum of degrees in two spaces and in their meet."""
    apart = first + second
    return float((without_rounding(apart - 2 * shared, apart) * weights).sum()) / len(apart) ** 2


def regions(space: Space, degrees: Floats, levels: Levels, masses: Floats | None = None) -> Regions:
    """Masks of the lower and upper approximations of a concept, cut at the `levels`.

    `masses` is `space.weigh(degrees)`, if the caller already has it. Weights play no part.
    """
    inside, not_outside = sides(degrees, levels)
    if is_crisp(degrees):
        masses = space.weigh(degrees) if masses is None else masses
        return masses == space.sizes, masses > 0
    return space.lower_mask(inside), space.upper_mask(not_outside)


def distance_by_regions(first: Regions, second: Regions, masses: Floats) -> float:
    """The boundary distance, from two approximations of a concept, and its weighted degrees."""
    one, other = (upper & ~lower for lower, upper in (first, second))
    return float(masses[one ^ other].sum()) / len(masses)


def boundary_distance(
    space: Space, other: Space, concept: Any, *, levels: Levels = (0, 1)
) -> float:
    """Compute the knowledge distance between a concept's boundary regions in two spaces.

    The distance (FNBRD) is μ(BND_P Δ BND_Q) / n, where Δ is the symmetric difference and μ(S) sums
    the concept's degrees over S. An object is in the boundary region BND unless its whole granule
    counts as inside the concept, or its whole granule counts as outside. The formula is
    reconstructed from the prose and theorems of Yang et al. The levels are this project's own
    addition.

    Args:
        space: The space P.
        other: The space Q, on the same objects in the same order.
        concept: A set of objects, a degree from 0 to 1 for each object, or, if `space` comes from a
            table, a class label.
        levels: A pair (low, high). Degrees up to low count as outside the concept, and degrees from
            high up count as inside.

    Returns:
        The distance, from 0 to 1.

    Raises:
        InputError: If the universes differ in their objects or order, the concept is not valid, or
            the levels do not satisfy 0 ≤ low < high ≤ 1.

    Notes:
        It takes two passes over the granules of each space, and O(n) further memory.

    See Also:
        `space_distance`: Compare all granules of two spaces.
        `Space.approximate`: Find the boundary region of a crisp set.

    References:
        J. Yang, T. Luo, F. Zhao, S. Li and W. Zhou, "Fuzzy knowledge distance with three-layer
            perspectives in neighborhood system", Mathematical Problems in Engineering, 2021.

    Examples:
        >>> import roughkit as rk
        >>> fine, coarse = map(rk.Space.from_partition, ([1, 2, 3, 4], [1, 1, 2, 2]))
        >>> rk.boundary_distance(fine, coarse, {0, 1, 2})
        0.25
    """
    weights, degrees = space.objects.common(other.objects).weights, space.membership(concept)
    first, second = (regions(it, degrees, levels) for it in (space, other))
    return distance_by_regions(first, second, degrees * weights)


@dataclass(frozen=True, repr=False, eq=False)
class Flows(WithArrays, Tabular):
    """The contingency table of two partitions, and each cell's part of their space distance.

    `flows` returns it. Each block is named by its first object.

    Attributes:
        rows: The first object of each block of the first partition.
        columns: The first object of each block of the second partition.
        counts: The number of objects that each two blocks share, as a matrix.
        distances: What each two blocks contribute to the space distance, as a matrix.

    Examples:
        >>> import roughkit as rk
        >>> first, second = map(rk.Space.from_partition, ([1, 1, 1, 2], [1, 1, 2, 2]))
        >>> result = rk.flows(first, second)
        >>> result.rows, result.columns, result.counts.tolist()
        ([0, 3], [0, 2], [[2, 1], [0, 1]])
    """

    rows: list[Any]
    columns: list[Any]
    counts: Integers
    distances: Floats

    def _records(self) -> list[Any]:
        return [
            {
                "from": self.rows[i],
                "to": self.columns[j],
                "objects": self.counts[i, j],
                "distance": self.distances[i, j],
            }
            for i, j in np.argwhere(self.counts)
        ]

    def summary(self) -> Summary:
        """Describe the flows for display.

        Returns:
            A table of the pairs of blocks that share objects.
        """
        rows = [
            [
                str(self.rows[i]),
                str(self.columns[j]),
                f"{self.counts[i, j]:,}",
                f"{self.distances[i, j]:.4g}",
            ]
            for i, j in np.argwhere(self.counts)
        ]
        return Summary(
            f"Flows between {len(self.rows):,} and {len(self.columns):,} blocks, "
            f"at a space distance of {self.distances.sum():.4g}",
            [TextTable(["from the block of", "to the block of", "objects", "distance"], rows)],
        )


def flows(space: Space, other: Space, concept: Any = None) -> Flows:
    """Break the space distance between two partitions down by pairs of blocks.

    Blocks P_i and Q_j contribute |P_i ∩ Q_j| · μ(P_i Δ Q_j) / n², where Δ is the symmetric
    difference and μ(S) sums the concept's degrees over S. The contributions add up to the space
    distance. The formula is reconstructed from the prose and theorems of Yang et al.

    Args:
        space: A space whose granules form the partition P.
        other: A space whose granules form the partition Q, on the same objects in the same order.
        concept: A set of objects, a degree from 0 to 1 for each object, or, if `space` comes from a
            table, a class label. By default every object has degree 1.

    Returns:
        The number of shared objects and the contribution for each pair of blocks.

    Raises:
        InputError: If a space is not a partition, the universes differ in their objects or order,
            the concept is not valid, or the matrices would not fit in memory.

    Notes:
        With p and q blocks, it takes O(n + p·q) time and memory. A space that is not already held
        as a partition first takes a few passes over its granules to check that it is one.

    See Also:
        `space_distance`: The total alone, for any two spaces and without the matrices.
        `Space.from_partition`: Build a partition from labels.

    References:
        J. Yang, T. Luo, F. Zhao, S. Li and W. Zhou, "Fuzzy knowledge distance with three-layer
            perspectives in neighborhood system", Mathematical Problems in Engineering, 2021.

    Examples:
        >>> import roughkit as rk
        >>> first, second = map(rk.Space.from_partition, ([1, 1, 1, 2], [1, 1, 2, 2]))
        >>> rk.flows(first, second).distances.tolist()
        [[0.125, 0.1875], [0.0, 0.0625]]
        >>> rk.space_distance(first, second)
        0.375
    """
    weights, degrees = space.objects.common(other.objects).weights, _degrees(space, concept)
    (rows, left), (columns, right) = _blocks(space), _blocks(other)
    shape = len(rows), len(columns)
    check_memory(48.0 * shape[0] * shape[1], "the matrix of flows", "space_distance needs none")
    sums: list[Array] = [
        np.bincount(left * shape[1] + right, summed, shape[0] * shape[1]).reshape(shape)
        for summed in (None, weights, degrees * weights)
    ]
    counts, sizes, masses = sums
    apart = masses.sum(axis=1)[:, None] + masses.sum(axis=0)
    distances = sizes * without_rounding(apart - 2 * masses, apart) / len(space) ** 2
    return Flows(space.objects.labels(rows), space.objects.labels(columns), counts, distances)


def _blocks(space: Space) -> tuple[Integers, Integers]:
    """The first position of each block, in order, and each position's block."""
    partition = space.granulation.as_partition()
    if partition is None:
        with threads():
            partition = Partition(space.granulation.first_members())
        if Space(space.objects, partition, "") != space:
            raise InputError(f"flows need partitions, but the granules of {space.name} are not one")
    return partition.numbered()
