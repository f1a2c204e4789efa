"""The search state that leads: attributes that tell more about the decision than chance would.

Resolving the most conflicts gives short reducts, but on its own it prefers noise with many values
to a telling column with two. So the search takes the telling columns first.
"""

from collections.abc import Sequence

import numpy as np

from roughkit.arrays import Array, Integers
from roughkit.caching import cached_property
from roughkit.spaces.granulation import Granulation


class Informative:
    """Reached when no attribute raises the entropy score by clearly more than noise does."""

    settled = False

    def __init__(self, granules: Granulation, left: Integers) -> None:
        self._granules, self._left = granules, left

    def add(self, attributes: Sequence[int]) -> "Informative":
        """The state with these attributes too."""
        left = self._left[(self._left[:, None] != attributes).all(axis=1)]
        return Informative(self._granules.add(attributes), left)

    @cached_property
    def _surplus(self) -> Array:
        """Each attribute's gain in nats, less twice what as many new granules gain by chance."""
        now, fitted = self._granules.scores, self._granules.fitted
        trial, _ = self._granules.trial(self._left)
        rows = fitted.rows.weights[self._granules.uncertain].sum()
        classes = max(2, 2 ** (-now.entropy.item() / rows))
        copies = len(fitted.table) / len(fitted.rows.weights)  # they are no further evidence
        gain = (trial.entropy - now.entropy) * np.log(2) / copies
        return gain - (classes - 1) * (trial.granules - now.granules)

    @property
    def reached(self) -> bool:
        """Whether even the best of so many attributes could be luck."""
        if not len(self._granules.uncertain):
            return True
        return bool(self._surplus.max() <= 1 + np.log(len(self._left)))

    def gains(self, candidates: Integers) -> Array:
        """What each attribute gains beyond chance."""
        return self._surplus

    def pair_gains(self, candidates: Integers, gains: Array) -> None:
        """Pairs are left to the search that follows."""
