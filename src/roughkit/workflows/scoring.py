"""Scoring new rows with a saved classifier."""

from typing import Any

import numpy as np

from roughkit.arrays import Integers, Mask
from roughkit.classifiers.predictor import Predictor
from roughkit.classifiers.threeway import DEFERRED, ERROR, HeldOut, least_loss, loss_matrix, sole
from roughkit.data.aligned import Rows
from roughkit.errors import listing
from roughkit.summary import Summarized, Summary, TextTable, counted, percent, plain

_SHOWN, _MOST_CLASSES_SHOWN = 10, 4
_MORE_MISSING, _FEWEST_MISSING = 0.1, 5


class Predictions(Summarized):
    """The best guess, the probabilities and the three-way decision for each of some rows.

    Rows are decided by `losses` if there are any, and else by `error`. Without `held_out` values
    either, each row is decided as its best guess, unless it is blank.
    """

    def __init__(
        self,
        predictor: Predictor,
        rows: Rows,
        held_out: HeldOut | None,
        *,
        error: float | None,
        losses: Any,
        explain: bool,
    ) -> None:
        self.classes, self.target = predictor.classes, predictor.target
        matrix = None if losses is None else loss_matrix(losses, self.classes)
        self.probabilities, blank = predictor.probabilities(rows), predictor.are_blank(rows)
        self.best = np.where(blank, DEFERRED, predictor.best(self.probabilities))
        if matrix is not None:
            self.possible, self._rule = (
                least_loss(self.probabilities, matrix),
                "by least expected loss",
            )
        elif held_out:
            error = ERROR if error is None else error
            self.possible = held_out.possible(self.probabilities, error)
            self._rule = f"at an error of about {100 * error:g}% of each class at most"
        else:
            self.possible = self.best[:, None] == np.arange(len(self.classes))
            self._rule = "by the best guess, since the model has no held-out probabilities"
        self.possible[blank] = True
        self.decisions = np.where(blank, DEFERRED, sole(self.possible))
        self._is_even = np.ptp(predictor.class_weights) > 0
        self._is_median = predictor.is_monotone and len(self.classes) > 2
        self.reasons = None
        if explain:
            explanations = predictor.explanations(rows) if rows.size else []
            texts = {key: repr(it) for key, it in {id(it): it for it in explanations}.items()}
            self.reasons = [texts[id(it)] for it in explanations]

    def _labels(self, places: Integers) -> list[Any]:
        labels = [*self.classes, None]
        return [labels[it] for it in places.tolist()]

    def _among(self, flags: Mask | list[bool]) -> list[Any]:
        return [label for label, flag in zip(self.classes, flags, strict=True) if flag]

    def to_dict(self) -> dict[str, Any]:
        """A list for each of the results, with an entry per row."""
        names = list(map(str, self.classes))
        return {
            "target": self.target,
            "classes": plain(self.classes),
            "predictions": self._labels(self.best),
            "probabilities": [
                dict(zip(names, it, strict=True)) for it in self.probabilities.tolist()
            ],
            "possible": list(map(self._among, self.possible.tolist())),
            "decisions": self._labels(self.decisions),
        } | ({} if self.reasons is None else {"explanations": self.reasons})

    def columns(self) -> dict[str, Any]:
        """The results as columns to add to a table. A deferred row has no decision."""
        import polars as pl

        labels = pl.Series([*self.classes, None], strict=False)
        guesses, decisions = (labels.gather(it % len(labels)) for it in (self.best, self.decisions))
        shares = {
            f"p({label})": it for label, it in zip(self.classes, self.probabilities.T, strict=True)
        }
        reasons = {} if self.reasons is None else {"explanation": self.reasons}
        return {"prediction": guesses, **shares, "decision": decisions, **reasons}

    def summary(self) -> Summary:
        """The first rows, and how many rows got each decision."""
        size, shown = len(self.best), self.classes * (len(self.classes) <= _MOST_CLASSES_SHOWN)
        guesses, decisions = (self._labels(it[:_SHOWN]) for it in (self.best, self.decisions))
        rows = [
            [
                str(x),
                "" if guess is None else str(guess),
                *(percent(p) * (guess is not None) for p in self.probabilities[x, : len(shown)]),
                "(deferred)" if decision is None else str(decision),
            ]
            for x, (guess, decision) in enumerate(zip(guesses, decisions, strict=True))
        ]
        parts: list[TextTable | str] = [
            TextTable(["row", "best guess", *(f"p({it})" for it in shown), "decision"], rows)
        ]
        parts += [f"Row {x}: {reason}" for x, reason in enumerate((self.reasons or [])[:_SHOWN])]
        parts += [f"{counted(size - _SHOWN, 'more row')} hidden; `output` writes them all."] * (
            size > _SHOWN
        )
        deferred, *counts = np.bincount(
            self.decisions + 1, minlength=len(self.classes) + 1
        ).tolist()
        decided = (
            f"{count:,} {label}" for label, count in zip(self.classes, counts, strict=True) if count
        )
        parts.append(f"Decided {self._rule}: {listing(decided) or 'none'}. Deferred: {deferred:,}.")
        if blank := np.count_nonzero(self.best == DEFERRED):
            parts.append(
                f"No prediction for {counted(int(blank), 'row')} "
                "in which no column that the model uses is known."
            )
        parts += [
            "Probabilities are at the true class shares; the best guess counts rare classes up."
        ] * bool(self._is_even)
        parts += ["The best guess is the median class, not the likeliest."] * self._is_median
        return Summary(f"Predicted {self.target} for {counted(size, 'row')}", parts)


def describe_drift(predictor: Predictor, rows: Rows) -> list[str]:
    """Sentences on new labels, and on columns that are far more often missing than in training."""
    unseen, emptier, used = [], [], set(predictor.attributes)
    for known, column in zip(rows.known, rows.columns, strict=True):
        if known.name not in used:
            continue
        if not known.numeric and (count := np.count_nonzero(column.codes > len(known.values))):
            unseen.append(f"{known.name} ({counted(int(count), 'row')})")
        missing, before = rows.size - np.count_nonzero(column.codes), predictor.missing[known.name]
        if (
            missing >= _FEWEST_MISSING
            and missing / rows.size > min(2 * before, (1 + before) / 2) + _MORE_MISSING
        ):
            emptier.append(
                f"{known.name} ({counted(int(missing), 'row')}: "
                f"{percent(missing / rows.size)}, against {percent(before)})"
            )
    return [
        *[f"Values that training did not have: {listing(unseen)}."] * bool(unseen),
        *[f"Far more often missing than in training: {listing(emptier)}."] * bool(emptier),
    ]
