"""Multigranulation rough sets: approximations by several spaces at once."""

from collections.abc import Iterable, Iterator, Mapping
from functools import reduce
from typing import Any

import numpy as np

from roughkit._engine import SetFamily, minimal_hitting_sets
from roughkit.approximation.granulate import TableSpace
from roughkit.approximation.pair import ApproximationPair
from roughkit.approximation.space import Space
from roughkit.approximation.universe import Objects, Universe
from roughkit.arrays import Mask
from roughkit.errors import InputError, check_choice, refuse_options
from roughkit.summary import Summary, counted


class Multigranulation(ApproximationPair):
    """Several spaces on one universe, which approximate a set together.

    The optimistic lower approximation is the union of the spaces' lower approximations of type 1:
    some granule of the object lies inside the set. The pessimistic one is their intersection: every
    granule does. The upper approximations are the duals. It has `lower`, `upper`, `approximate` and
    `dependency`, as a `Space` does.

    Args:
        spaces: The spaces, as a sequence, or as a dictionary by the names that `reducts` gives.
        strategy: 'optimistic' or 'pessimistic'.

    Raises:
        InputError: If there is no space, or the universes differ in their objects or order.

    Notes:
        An approximation takes one pass over the granules of each space.

    See Also:
        `Space.meet`: One space whose granules are the intersections, which is finer than either.

    References:
        Y. Qian, J. Liang, Y. Yao and C. Dang, "MGRS: A multi-granulation rough set", Information
            Sciences 180, 2010.

    Examples:
        >>> import roughkit as rk
        >>> golf = rk.examples.golf()
        >>> spaces = {name: rk.granulate(golf, name) for name in ("outlook", "wind")}
        >>> either = rk.Multigranulation(spaces, "optimistic")
        >>> sorted(either.lower(golf.concept("yes"))), list(either.reducts())
        ([2, 6, 11, 12], [['outlook']])
    """

    def __init__(
        self, spaces: Iterable[Space] | Mapping[Any, Space], strategy: str = "optimistic"
    ) -> None:
        check_choice("strategy", strategy, ("optimistic", "pessimistic"))
        self.spaces = dict(spaces if isinstance(spaces, Mapping) else enumerate(spaces))
        if not self.spaces or not all(isinstance(it, Space) for it in self.spaces.values()):
            raise InputError("give a list of one or more crisp spaces, such as `granulate` makes")
        if any(it.is_partial for it in self.spaces.values()):
            raise InputError("similarity-based granules have no approximation of type 1 to combine")
        self.objects = reduce(Universe.common, (it.objects for it in self.spaces.values()))
        self.strategy, self._combine = strategy, np.any if strategy == "optimistic" else np.all

    def lower_mask(self, concept: Mask, *, type: int = 1, precision: float = 1) -> Mask:
        """Compute the lower approximation on Boolean arrays.

        Args:
            concept: A NumPy array with one Boolean for each object.
            type: The type of approximation, which must be 1.
            precision: The share of a granule that must lie in the set.

        Returns:
            One Boolean for each object, true in the lower approximation.

        Raises:
            InputError: If `type` is not 1, or `precision` is out of range.
        """
        refuse_options("must be 1 for several granulations", type=type != 1)
        each = [it.lower_mask(concept, precision=precision) for it in self.spaces.values()]
        return self._combine(each, axis=0)

    def positive_mask(self, classes: Iterable[Objects] | None = None, precision: float = 1) -> Mask:
        """Find the positive region of a classification.

        Args:
            classes: Sets of objects that partition the universe; by default, the classes of the
                table from which all the spaces come.
            precision: The share of a granule that must lie in the object's class.

        Returns:
            One Boolean for each object, true in the positive region.

        Raises:
            InputError: If the classes do not partition the universe, or the spaces have none or
                different ones.
        """
        return self._combine(self._positives(classes, precision), axis=0)

    def _positives(self, classes: Iterable[Objects] | None, precision: float) -> Mask:
        spaces = self.spaces.values()
        if (
            classes is None
            and len({it.table.target for it in spaces if isinstance(it, TableSpace)}) > 1
        ):
            raise InputError("the spaces have different decisions; pass the classes")
        masks = None if classes is None else list(map(self.objects.mask, classes))
        return np.array([it.positive_mask(masks, precision) for it in spaces])

    def reducts(
        self, classes: Iterable[Objects] | None = None, *, precision: float = 1
    ) -> Iterator[list[Any]]:
        """Iterate over the minimal sets of granulations that give the same positive region as all.

        Args:
            classes: As for `dependency`.
            precision: As for `dependency`.

        Returns:
            An iterator over lists of the spaces' names or positions. There can be exponentially
            many; `next` gives the first at once.

        Raises:
            InputError: As for `positive_mask`.
        """
        # Optimistically some space must accept a positive object; pessimistically some space must
        # reject each of the others.
        deciding = self._positives(classes, precision).T ^ (self.strategy == "pessimistic")
        family = SetFamily.of(np.unique(deciding[deciding.any(axis=1)], axis=0))
        names = list(self.spaces)
        return ([names[k] for k in it] for batch in minimal_hitting_sets(family) for it in batch)

    def to_dict(self) -> dict[str, Any]:
        """Convert the granulations to plain data.

        Returns:
            The `strategy`, and the `spaces` by name.
        """
        spaces = {str(name): it.to_dict() for name, it in self.spaces.items()}
        return {"strategy": self.strategy, "spaces": spaces}

    def summary(self) -> Summary:
        """Describe the granulations for display.

        Returns:
            One line with the strategy and the numbers of spaces and objects.
        """
        sizes = f"{counted(len(self.spaces), 'space')} on {counted(len(self), 'object')}"
        return Summary(f"{self.strategy.capitalize()} multigranulation of {sizes}")
