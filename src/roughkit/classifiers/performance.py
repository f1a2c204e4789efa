"""How well a classifier predicts rows that it has not seen."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from roughkit.arrays import Array, Floats, Integers, Mask
from roughkit.summary import Summary, Tabular, TextTable, counted, percent

Z = 1.959964
_MOST_TABULATED = 8

Interval = tuple[float, float]


@dataclass(frozen=True)
class HeldOutRule:
    """The figures of one rule on held-out rows. A share of no rows is None.

    Attributes:
        rows: The number of held-out rows that the rule covers.
        confidence: The share of them that belong to its class.
        interval: Wilson's 95% interval of that share.
        recall: The share of the class's held-out rows that the rule covers.
        recall_interval: Wilson's 95% interval of that share.
        folds: In cross-validation, the number of folds that found a similar rule. Those rules give
            the figures. It is None for a test file.

    Examples:
        >>> import roughkit as rk
        >>> golf = rk.examples.golf()
        >>> rk.induce_rules(golf, test=golf).validation.rules[0].recall
        0.6
    """

    rows: int
    confidence: float | None
    interval: Interval
    recall: float | None
    recall_interval: Interval
    folds: int | None


@dataclass(frozen=True, repr=False)
class Performance(Tabular):
    """The predictions for held-out rows, compared with their classes.

    Shares are by weight if the rows have weights. A share of no rows is None.

    Attributes:
        rows: The number of held-out rows.
        folds: The number of folds, or None for a test file.
        confusion: For each true class, the number of its rows that got each best guess.
        sensitivity: For each class, the share of its rows that got it as their best guess.
        specificity: For each class, the share of the other rows that did not.
        intervals: Wilson's 95% intervals under 'sensitivity' and 'specificity', for each class.
        balanced_accuracy: The mean sensitivity.
        auc: The area under the ROC curve, as a mean over each class against the rest.
        rank_error: For monotone rules, the mean number of classes by which a guess is off.
        rules: For a rule set, a `HeldOutRule` for each of its rules.

    Examples:
        >>> import roughkit as rk
        >>> clinic = rk.examples.clinic()  # generated data
        >>> rk.induce_rules(clinic, cross_validate=True).validation.auc > 0.95
        True
    """

    rows: int
    folds: int | None
    confusion: dict[Any, dict[Any, int]]
    sensitivity: dict[Any, float | None]
    specificity: dict[Any, float | None]
    intervals: dict[str, dict[Any, Interval]]
    balanced_accuracy: float
    auc: float | None
    rank_error: float | None = None
    rules: list[HeldOutRule] = field(default_factory=list)

    def _records(self) -> list[Any]:
        return [
            {"class": it, "sensitivity": own, "specificity": self.specificity[it]}
            for it, own in self.sensitivity.items()
        ]

    def summary(self) -> Summary:
        """Summarize the performance for display.

        Returns:
            The AUC, the balanced accuracy, and a line for each class.
        """
        guessed = list(self.confusion) * (len(self.confusion) <= _MOST_TABULATED)
        rows = [
            [
                str(label),
                *(f"{counts[it]:,}" for it in guessed),
                *(
                    _spell(getattr(self, name)[label], own[label])
                    for name, own in self.intervals.items()
                ),
            ]
            for label, counts in self.confusion.items()
        ]
        where = f"{self.folds} folds" if self.folds else counted(self.rows, "test row")
        auc = "" if self.auc is None else f"AUC {self.auc:.3f}, "
        error = "" if self.rank_error is None else f", mean error {self.rank_error:.2f} ranks"
        return Summary(
            f"Held out ({where}): {auc}balanced accuracy {percent(self.balanced_accuracy)}{error}.",
            [TextTable(["true class", *(f"as {it}" for it in guessed), *self.intervals], rows)],
        )

    def describe_rules(self, shown: Sequence[int]) -> list[TextTable | str]:
        """Tabulate the held-out figures of some rules.

        Args:
            shown: The positions of the rules.

        Returns:
            A table, and a sentence on how to read it.
        """
        rows = [
            [
                str(r + 1),
                f"{it.rows:,}",
                _spell(it.confidence, it.interval),
                _spell(it.recall, it.recall_interval),
                str(it.folds),
            ]
            for r, it in ((r, self.rules[r]) for r in shown)
        ]
        width = 5 if self.folds else 4
        header = ["rule", "rows", "held-out confidence", "held-out recall", "folds"][:width]
        note = " folds: how many found a similar rule, and so give its figures." * bool(self.folds)
        return [
            TextTable(header, [it[:width] for it in rows]),
            f"In brackets: 95% intervals.{note}",
        ]


def _spell(share: float | None, interval: Interval) -> str:
    return "" if share is None else f"{percent(share)} ({interval[0]:.0%} to {interval[1]:.0%})"


def wilson(
    hits: Mask, among: Mask, weights: Floats | None, groups: Integers | None
) -> tuple[float | None, Interval]:
    """The share of `hits` among some rows, and its 95% interval.

    With weights or groups, the rows count as Kish's effective number of rows or of whole groups.
    """
    if not (size := float(np.count_nonzero(among))):
        return None, (0.0, 1.0)
    share: Any = int(np.count_nonzero(hits & among)) / size
    if weights is not None or groups is not None:
        own = np.ones(int(size)) if weights is None else weights[among]
        units = own if groups is None else np.bincount(groups[among], own)
        share = np.average(hits[among], weights=own)
        size = float(units.sum() ** 2 / (units @ units))
    return float(share), wilson_interval(float(share), size)


def wilson_interval(share: float, size: float) -> Interval:
    """Wilson's 95% interval for a share of so many independent rows."""
    middle = share + Z**2 / (2 * size)
    reach = Z * math.sqrt(max(0, share * (1 - share)) / size + Z**2 / (4 * size**2))
    scale = 1 + Z**2 / size
    low, high = float((middle - reach) / scale), float((middle + reach) / scale)
    return max(0.0, min(low, share)), min(1.0, max(high, share))


def assess_predictions(
    classes: list[Any],
    truth: Integers,
    probabilities: Floats | None,
    best: Integers,
    weights: Floats | None,
    groups: Integers | None,
    folds: int | None = None,
    *,
    ordered: bool = False,
) -> Performance:
    """Compare predictions with the `truth`. Both it and `best` hold positions among `classes`."""
    shares: dict[str, dict[Any, Any]] = {"sensitivity": {}, "specificity": {}}
    confusion, areas = {}, []
    for c, label in enumerate(classes):
        members, guessed = truth == c, best == c
        confusion[label] = dict(
            zip(classes, np.bincount(best[members], minlength=len(classes)).tolist(), strict=True)
        )
        shares["sensitivity"][label] = wilson(guessed, members, weights, groups)
        shares["specificity"][label] = wilson(~guessed, ~members, weights, groups)
        if probabilities is not None and members.any() and not members.all():
            areas.append(_area(probabilities[:, c], members, weights))
    sensitivity, specificity = (
        {label: it[0] for label, it in own.items()} for own in shares.values()
    )
    return Performance(
        rows=len(truth),
        folds=folds,
        confusion=confusion,
        sensitivity=sensitivity,
        specificity=specificity,
        intervals={
            name: {label: it[1] for label, it in own.items()} for name, own in shares.items()
        },
        balanced_accuracy=float(np.mean([it for it in sensitivity.values() if it is not None])),
        auc=float(np.mean(areas)) if areas else None,
        rank_error=float(np.average(abs(best - truth), weights=weights)) if ordered else None,
    )


def _area(scores: Floats, members: Mask, weights: Floats | None) -> float:
    """The chance that a member scores above another row, with ties as a half."""
    inside, outside = (it * (1.0 if weights is None else weights) for it in (members, ~members))
    return float(inside @ outranked(scores, outside) / (inside.sum() * outside.sum()))


def outranked(scores: Array, masses: Array) -> Floats:
    """For each row, the mass of the rows that score lower, and half of that of its equals."""
    ranks = np.unique(scores, return_inverse=True)[1]
    tied = np.bincount(ranks, masses)
    return (np.cumsum(tied) - tied / 2)[ranks]
