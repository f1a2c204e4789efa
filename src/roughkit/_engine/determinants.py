"""The minimal sets of attributes that determine a decision, where every relation is equality."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from roughkit._engine.bits import SetFamily
from roughkit._engine.fitted import FittedModel
from roughkit._engine.granulation import Partition
from roughkit._engine.hitting import minimal_hitting_sets
from roughkit.arrays import Codes, Floats

_SAMPLED_ROWS = 4096


class Determinants:
    """The searches in one table of codes, which has a line per attribute."""

    def __init__(self, codes: Codes, classes: Codes) -> None:
        """No two rows of different `classes` may have the same codes."""
        # Later elements get the larger branches, so the attributes that split rows best go last.
        equal_pairs = [(np.bincount(it[:_SAMPLED_ROWS]) ** 2).sum() for it in codes]
        order = np.argsort(-np.array(equal_pairs, np.int64), kind="stable")
        self._codes, self._classes, self._order = codes[order], classes, order
        self._places = np.argsort(order)

    @classmethod
    def of(cls, fitted: FittedModel, *, keeps_boundary: bool = True) -> Determinants:
        """For the reducts of a fitted table whose relations are all equality.

        Rows that only their classes tell apart become one. With `keeps_boundary` it has a class of
        its own, to be discerned from every other row; otherwise all such rows share one.
        """
        codes, classes = fitted.encoded.relations.codes[:-1], fitted.classes
        if fitted.decision:
            firsts, blocks = Partition.by_columns(codes, len(classes)).numbered()
            if len(firsts) < len(classes):
                own = classes.max() + 1 + np.arange(len(firsts), dtype=np.int32) * keeps_boundary
                classes = np.where(np.bincount(blocks) > 1, own, classes[firsts])
                codes = codes.take(firsts, axis=1)
        return cls(codes, classes)

    def of_classes(
        self, costs: Floats | None = None, budget: float = np.inf
    ) -> Iterator[SetFamily]:
        """All minimal sets that determine the classes and cost at most `budget`, in batches."""
        own = None if costs is None else costs[self._order]
        return self._search(self._classes, costs=own, budget=budget)

    def of_attribute(self, a: int) -> Iterator[SetFamily]:
        """All minimal sets of other attributes that determine one, in batches."""
        return self._search(self._codes[self._places[a]], allowed=self._order != a)

    def _search(self, classes: Codes, **options: Any) -> Iterator[SetFamily]:
        unknown = SetFamily.of(np.zeros((0, len(self._codes)), bool))
        for batch in minimal_hitting_sets(unknown, rows=(self._codes, classes), **options):
            yield batch.taking(self._places)
