"""What every classifier offers: from new rows to class probabilities and explanations."""

import numbers
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from roughkit._engine import merge_rows, repeat_beyond_chance
from roughkit.arrays import Floats, Integers, Mask
from roughkit.data.aligned import Rows, align
from roughkit.data.column import Column
from roughkit.data.labels import Labels
from roughkit.data.schema import Schema
from roughkit.data.table import Table
from roughkit.errors import InputError, unknown
from roughkit.summary import plain

ClassWeight = str | Mapping[Any, float] | None
NO_PREDICTION = "no prediction, since no column that the model uses is known"
_RESAMPLED_SHARE = 0.25
_BALANCED = 1 - 1e-6
"""Just under the power 1, so that a row of which nothing is known gets the commonest class."""


def place_of(label: Any, classes: Sequence[Any]) -> int:
    """The position of a class, in any spelling."""
    if (place := Labels(classes).find(label)) is None:
        raise unknown("class", label, classes)
    return place


def check_classes(table: Table) -> None:
    """Refuse a table whose decision is absent or numeric."""
    if not table.has_classes:
        table.classes()


def class_shares(table: Table) -> Floats:
    """The share of each class in a table's rows, or in their weight."""
    return np.bincount(table.required_decision().codes, table.relative_weights)[1:] / len(table)


def median_class(probabilities: Floats) -> Integers:
    """For ordered classes, the lowest that has at least half the probability at or below it."""
    return np.count_nonzero(np.cumsum(probabilities, axis=1) < 0.5 - 1e-9, axis=1)


def without_resampling(table: Table) -> Table:
    """Turn a table's copies of rows into weights, if it was evidently resampled.

    That is so if a quarter of the rows are copies that chance cannot explain, as after a bootstrap
    or oversampling.
    """
    decision = table.required_decision()
    rows = merge_rows(table, decision)
    has_many = len(rows.first) <= (1 - _RESAMPLED_SHARE) * len(table)
    if not (has_many and repeat_beyond_chance(table, rows, decision)):
        return table
    order = np.argsort(rows.first)
    weights = np.bincount(rows.merged, table.relative_weights)[order]
    return table.subset(rows.first[order], weights=weights)


class Predictor:
    """A fitted classifier. A subclass implements `_probabilities`, and may add `explanations`.

    Attributes:
        columns: The attributes with their values, but without rows.
        schema: The schema through which new rows are read.
        target: The name of the decision.
        classes: The labels of the classes.
        priors: The share of each class in the training rows.
        class_weights: How much each class's probability counts in the best guess.
        missing: For each attribute, the share of the training rows in which it is missing.
    """

    columns: list[Column]
    is_monotone = False

    def __init__(self, table: Table) -> None:
        decision = table.required_decision()
        self.columns = [column.without_rows() for column in table.attribute_columns()]
        self.schema, self.target, self.classes = table.schema, table.target, decision.labels()
        self.priors = class_shares(table)
        self.missing = {it.name: it.counts.item(0) / len(table) for it in self.columns}
        self.weigh_classes("auto")

    def weigh_classes(self, class_weight: ClassWeight) -> None:
        """Set how much each class counts in the best guess. The probabilities do not change.

        Args:
            class_weight: 'balanced' for the inverse of each class's share, None for equal weights,
                or the weights of some classes by label. 'auto' is 'balanced', except for monotone
                rules on more than two classes, where it is None.

        Raises:
            InputError: If it is none of these, names an unknown class, or has a weight that is not
                a positive number.
        """
        if isinstance(class_weight, Mapping):
            self.class_weights = np.ones(len(self.classes))
            for label, weight in class_weight.items():
                if not (isinstance(weight, numbers.Real) and 0 < float(weight) < np.inf):
                    raise InputError(f"`class_weight` of {label!r} must be a number above 0")
                self.class_weights[place_of(label, self.classes)] = weight
        elif class_weight is None or (
            isinstance(class_weight, str) and class_weight in ("auto", "balanced")
        ):
            self.class_weights = self.priors ** (-_BALANCED if class_weight else 0)
        else:
            raise InputError("`class_weight` takes 'balanced', None, or a weight for each class")

    @property
    def attributes(self) -> list[str]:
        """The attributes that new rows must have."""
        return [column.name for column in self.columns]

    def align(self, data: Any) -> Rows:
        """Read new rows through the schema, for `probabilities` and `explanations`."""
        from roughkit.io.read import new_rows

        return align(self.schema, self.columns, new_rows(data, self.schema), self.attributes)

    def are_blank(self, rows: Rows) -> Mask:
        """Which rows have no prediction, since none of the `attributes` is known in them."""
        are_blank, used = np.ones(rows.size, bool), set(self.attributes)
        for column in rows.columns:
            if column.name in used and are_blank.any():
                are_blank &= column.codes == 0
        return are_blank

    def probabilities(self, rows: Rows) -> Floats:
        """The probability of each class at its true share. A blank row gets the `priors`."""
        if not rows.size:
            return np.empty((0, len(self.classes)))
        found = self._probabilities(rows)
        found[self.are_blank(rows)] = self.priors
        return found

    def _probabilities(self, rows: Rows) -> Floats:
        raise NotImplementedError

    def weighted(self, probabilities: Floats) -> Floats:
        """The probabilities in a population where each class counts by its weight."""
        weighted = (probabilities * self.class_weights).T
        return (weighted / sum(weighted)).T

    def best(self, probabilities: Floats) -> Integers:
        """For each row, the position of the class with the highest weighted probability."""
        return (probabilities * self.class_weights).argmax(axis=1)

    def guesses(self, rows: Rows) -> list[Any]:
        """For aligned rows, the label of the best guess; None for a blank row."""
        best = np.where(self.are_blank(rows), -1, self.best(self.probabilities(rows)))
        labels = [*self.classes, None]
        return [labels[it] for it in best.tolist()]

    def explanations(self, rows: Rows) -> list[Any]:
        """For rows aligned with `columns`, each prediction with its reasons."""
        raise NotImplementedError

    def to_data(self) -> dict[str, Any]:
        """The classifier as values that JSON can hold. A subclass adds what it has learnt."""
        return {
            "target": self.target,
            "classes": plain(self.classes),
            "priors": self.priors.tolist(),
            "class_weights": self.class_weights.tolist(),
            "missing": {name: self.missing[name] for name in self.attributes},
            "schema": self.schema.needing(self.attributes).to_dict(),
        }

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> Self:
        """Restore what `to_data` gave."""
        restored = cls.__new__(cls)
        restored.schema, restored.target = Schema.from_dict(data["schema"]), data["target"]
        restored.classes, restored.missing = list(data["classes"]), dict(data["missing"])
        restored.priors, restored.class_weights = (
            np.array(data[it], float) for it in ("priors", "class_weights")
        )
        restored._restore(data)
        return restored

    def _restore(self, data: Mapping[str, Any]) -> None:
        """Set `columns`, and what the subclass has learnt."""
        raise NotImplementedError

    def predict(self, data: Any) -> list[Any]:
        """Predict the class of each new row.

        Args:
            data: The new rows: a file's path, a `Table`, a frame, an array or a dictionary of
                columns. They are read through the training table's `Schema`. Attributes are found
                by name, and other columns are ignored.

        Returns:
            The best guess for each row, in which all classes count equally, however rare. It is
            None for a row in which none of the `attributes` is known.

        Raises:
            InputError: An attribute that is needed is absent, or does not fit the schema.

        Examples:
            >>> import roughkit as rk
            >>> golf = rk.examples.golf()
            >>> rk.induce_rules(golf).predict(golf)[:3]
            ['no', 'no', 'yes']
        """
        return self.guesses(self.align(data))

    def explain(self, data: Any) -> list[Any]:
        """Predict the class of each new row, and give the reasons.

        Args:
            data: The new rows: a file's path, a `Table`, a frame, an array or a dictionary of
                columns. They are read through the training table's `Schema`. Attributes are found
                by name, and other columns are ignored.

        Returns:
            An explanation for each row. For a rule set, it is an `Explanation`.

        Raises:
            InputError: An attribute that is needed is absent, or does not fit the schema.

        Examples:
            >>> import roughkit as rk
            >>> golf = rk.examples.golf()
            >>> rk.induce_rules(golf).explain(golf)[2]
            yes: by outlook = overcast → yes
        """
        return self.explanations(rows) if (rows := self.align(data)).size else []
