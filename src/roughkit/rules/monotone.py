"""Rules that conclude "at least" or "at most" a class, and so predict monotonically."""

from typing import Any

import numpy as np

from roughkit.arrays import Floats, Integers
from roughkit.classifiers.predictor import ClassWeight, median_class
from roughkit.data.aligned import Rows
from roughkit.rules.ruleset import Rules
from roughkit.summary import plain


class MonotoneRules(Rules):
    """The rules of a dominance model. Improving a row never lowers its prediction.

    Each upward union of classes has its own log-odds, which start at its entry in `intercepts`. A
    rule for "at least t" adds its weight to those of every union that holds t. A rule for "at most
    t" takes its weight from those of every union above t. The best guess is the median class.
    """

    is_monotone = True
    _WEIGHT = "what the rule adds to the log-odds of its conclusion, and of all that this implies"

    def weigh_classes(self, class_weight: ClassWeight) -> None:
        """Set how much each class counts. With more than two, 'auto' leaves their true shares."""
        is_plain = (
            isinstance(class_weight, str) and class_weight == "auto" and len(self.classes) > 2
        )
        super().weigh_classes(None if is_plain else class_weight)

    def _probabilities(self, rows: Rows) -> Floats:
        odds = np.repeat(self.intercepts[:, None], rows.size, axis=1)
        for rule, applies in zip(self.rules, self.covering(rows), strict=True):
            direction, place = self.conclusion(rule)
            odds[:place] += applies * rule.weight * (direction > 0)
            odds[place:] -= applies * rule.weight * (direction < 0)
        return _by_class((1 + np.tanh(odds.T / 2)) / 2)

    def weighted(self, probabilities: Floats) -> Floats:
        """Multiply each union's odds by its mean class weight over that of the other classes.

        Weighing each class's own probability would not keep the unions' probabilities monotone.
        """
        if not np.ptp(self.class_weights):
            return probabilities
        shares, masses = _by_union(np.array([self.priors, self.priors * self.class_weights]))
        ratios = masses / shares * (1 - shares) / (self.priors @ self.class_weights - masses)
        unions = np.minimum(_by_union(probabilities), 1)
        return _by_class(unions * ratios / (unions * ratios + (1 - unions)))

    def best(self, probabilities: Floats) -> Integers:
        """The median class, which has the least expected error in ranks."""
        return median_class(self.weighted(probabilities))

    def to_data(self) -> dict[str, Any]:
        """Describe the classifier for a saved model."""
        return super().to_data() | {"monotone": True}

    def _named_intercepts(self) -> dict[Any, float]:
        names = (f">={it}" for it in plain(self.classes[1:]))
        return dict(zip(names, self.intercepts, strict=True))


def _by_union(probabilities: Floats) -> Floats:
    """From the probabilities of the classes, those of the upward unions, the largest first."""
    return np.cumsum(probabilities[:, :0:-1], axis=1)[:, ::-1]


def _by_class(unions: Floats) -> Floats:
    """The inverse of `_by_union`. Sorting mends unions that cross, and keeps them monotone."""
    return np.diff(-np.sort(unions, axis=1)[:, ::-1], axis=1, prepend=-1, append=0)
