"""The search for a smaller subset that meets the goal, where a score can fall as a set grows."""

import itertools
import math
from collections.abc import Sequence

from roughkit.execution import report
from roughkit.greedy import State


class SubsetSearch:
    """Tries subsets within a budget, and none twice."""

    def __init__(self, start: State, budget: int) -> None:
        self._start, self._budget, self._failed = start, budget, set[tuple[int, ...]]()
        self.is_complete = True
        """Whether the last search has tried every subset."""

    def within(self, attributes: Sequence[int]) -> list[int] | None:
        """A subset that meets the goal and lacks two or more of the attributes, if one is found.

        The sizes with the fewest subsets come first: the smallest and the largest.
        """
        count = len(attributes)
        for size in sorted(range(count - 1), key=lambda it: math.comb(count, it)):
            for subset in itertools.combinations(sorted(attributes), size):
                if subset in self._failed:
                    continue
                if len(self._failed) >= self._budget:
                    self.is_complete = False
                    return None
                report("Trying subsets", len(self._failed), self._budget)
                if self._start.add(subset).reached:
                    return [a for a in attributes if a in subset]
                self._failed.add(subset)
        return None
