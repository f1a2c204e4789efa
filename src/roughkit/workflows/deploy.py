"""Fitting a classifier that can defer, and the content of a saved model."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from roughkit.arrays import Floats, Integers
from roughkit.classifiers.folds import Learner, pooled, predict_folds, rows_for
from roughkit.classifiers.performance import Performance, assess_predictions
from roughkit.classifiers.predictor import Predictor
from roughkit.classifiers.threeway import DEFERRED, ERROR, HeldOut, sole
from roughkit.data.table import Table
from roughkit.errors import InputError, listing
from roughkit.io.saved import reading_model, write_model
from roughkit.rules.monotone import MonotoneRules
from roughkit.rules.ruleset import Rules
from roughkit.summary import Summarized, Summary, TextTable, counted, percent, plain

SELECTOR = "RoughSelector"
_ERRORS = [step / 100 for step in range(1, 31)]


@dataclass(frozen=True, repr=False)
class Deferral(Summarized):
    """What share of the held-out rows is decided, and not deferred, under each bound on the error.

    Attributes:
        errors: Bounds on the share of each class that is decided wrongly, from 0.01 to 0.3.
        decided: The share of the rows that is decided under each.
        too_rare: The classes with too few rows ever to be ruled out at the default error of 0.1.
            Only such a class can then be decided.

    Examples:
        >>> import roughkit as rk
        >>> from roughkit.sklearn import RuleClassifier, ThreeWayClassifier
        >>> frame = rk.examples.clinic().to_frame()  # generated data
        >>> X, y = frame.drop("diagnosis"), frame["diagnosis"]
        >>> deferral = ThreeWayClassifier(RuleClassifier()).fit(X, y).deferral_
        >>> deferral.errors[9], deferral.decided[9] > 0.8
        (0.1, True)
    """

    errors: list[float]
    decided: list[float]
    too_rare: list[Any]

    def summary(self) -> Summary:
        """Describe the deferral for display.

        Returns:
            The share that is decided at the default error, and at two others.
        """
        low, usual, high = (
            percent(self.decided[self.errors.index(it)]) for it in (0.05, ERROR, 0.2)
        )
        rare = (
            f"Too rare ever to be ruled out, so the others are deferred: {listing(self.too_rare)}."
        )
        return Summary(
            f"With at most about {ERROR:.0%} of each class decided wrongly, "
            f"{usual} of the rows are decided.",
            [
                f"The others are deferred. `error=0.05` decides {low}, and `error=0.2` {high}.",
                *[rare] * bool(self.too_rare),
            ],
        )


def deferral_of(
    held_out: HeldOut, probabilities: Floats, classes: list[Any], weights: Floats | None
) -> Deferral:
    """The shares of rows with these held-out probabilities that are decided."""
    step = 1 + probabilities.size // 1_000_000
    decided = (sole(held_out.possible(probabilities[::step], it)) != DEFERRED for it in _ERRORS)
    shares = [
        float(np.average(it, weights=None if weights is None else weights[::step]))
        for it in decided
    ]
    return Deferral(_ERRORS, shares, [classes[c] for c in held_out.too_rare(ERROR)])


def hold_out(
    predictor: Predictor,
    table: Table,
    learn: Learner,
    groups: Integers | None,
    folds: int | None,
    seed: int,
) -> tuple[HeldOut, Performance, Deferral]:
    """Cross-validate the learner that gave a predictor, to learn when that must defer."""
    found, truth = (
        predict_folds(table, learn, groups, folds, seed),
        table.required_decision().codes - np.int64(1),
    )
    probabilities, best = pooled(found)
    own = probabilities[np.arange(len(table)), truth]
    if isinstance(predictor, Rules):
        # Rules give many rows one probability. If the final rules put it just below the values of
        # all folds, those rows would all be ruled out together.
        own = np.minimum(
            own, predictor.probabilities(rows_for(predictor, table))[np.arange(len(table)), truth]
        )
    held_out, classes, weights = (
        HeldOut.of(own, truth, len(predictor.classes), ordered=predictor.is_monotone),
        predictor.classes,
        table.relative_weights,
    )
    performance = assess_predictions(
        classes,
        truth,
        probabilities,
        best,
        weights,
        groups,
        len(found),
        ordered=predictor.is_monotone,
    )
    return held_out, performance, deferral_of(held_out, probabilities, classes, weights)


def _predictor_type(estimator: str, data: Mapping[str, Any]) -> type[Predictor]:
    if estimator == "BireductClassifier":
        from roughkit.classifiers.voting import Vote

        return Vote
    if estimator == "GranuleNeighborsClassifier":
        from roughkit.classifiers.nearest import NearestGranules

        return NearestGranules
    if estimator == "FuzzyRoughClassifier":
        from roughkit.classifiers.fuzzy import FuzzyNeighbours

        return FuzzyNeighbours
    return {"RuleClassifier": MonotoneRules if data.get("monotone") else Rules}[estimator]


class Saved(NamedTuple):
    """The content of a saved model, which needs no scikit-learn.

    Attributes:
        estimator: The name of a class in `roughkit.sklearn`.
        parameters: Those of its parameters that were changed.
        columns: The names of the columns seen in fitting, or their number if they had none.
        predictor: The classifier; None for a selector.
        selection: For a selector, its 'selected' columns and its 'schema'.
        held_out: What a `ThreeWayClassifier` around the estimator has kept, if there is one.
        three_way: That classifier's changed parameters.
    """

    estimator: str
    parameters: Mapping[str, Any]
    columns: list[str] | int
    predictor: Predictor | None
    selection: Mapping[str, Any] | None = None
    held_out: HeldOut | None = None
    three_way: Mapping[str, Any] | None = None

    @property
    def keeps_rows(self) -> bool:
        """Whether the file holds the training rows, as it does for every classifier but rules."""
        return self.predictor is not None and not isinstance(self.predictor, Rules)

    @property
    def holds(self) -> str:
        """A sentence on what the file holds."""
        if self.keeps_rows:
            return (
                "a classifier with the values of its training rows; share it only as you would them"
            )
        if isinstance(self.predictor, Rules):
            rules = counted(len(self.predictor), "rule")
            return f"{rules}, with the categories of their columns but no row's values"
        return "a selection of columns, with their names and categories but no row's values"

    def write(self, path: Path) -> None:
        """Write the file."""
        if self.parameters.get("relations"):
            raise InputError(
                "a saved model holds no code, so it cannot have `relations`; use `tolerances`"
            )
        content = plain(self._replace(predictor=None)._asdict())
        if self.predictor is not None:
            content["predictor"] = self.predictor.to_data()
        write_model(path, self.holds, content)

    @classmethod
    def read(cls, path: Path) -> Self:
        """Read a file."""
        with reading_model(path) as data:
            saved = cls(**data)
            if saved.estimator != SELECTOR:
                own = data["predictor"]
                saved = saved._replace(
                    predictor=_predictor_type(saved.estimator, own).from_data(own)
                )
            return saved._replace(held_out=data["held_out"] and HeldOut.from_data(data["held_out"]))


@dataclass(frozen=True, repr=False)
class Fitted(Summarized):
    """What `roughkit fit` reports. `rules` is None for another method."""

    method: str
    target: str | None
    rows: int
    attributes: list[str]
    holds: str
    rules: Rules | None
    validation: Performance
    deferral: Deferral

    def to_dict(self) -> dict[str, Any]:
        """The fields as plain data, with the rules as a list."""
        return super().to_dict() | {
            "rules": None if self.rules is None else plain(self.rules.rules)
        }

    def summary(self) -> Summary:
        """Any rules, the held-out figures, and the share of rows that is decided."""
        method = "fuzzy-rough neighbors" if self.method == "fuzzy" else self.method
        title = f"A classifier by {method} for {self.target} ({counted(self.rows, 'row')})"
        main = Summary(title) if self.rules is None else self.rules.summary()
        parts: list[TextTable | str] = [
            *main.parts,
            f"New rows need: {listing(self.attributes) or 'no column'}.",
        ]
        for other in self.validation.summary(), self.deferral.summary():
            parts += ["", other.title, *other.parts]
        return Summary(main.title, parts)
