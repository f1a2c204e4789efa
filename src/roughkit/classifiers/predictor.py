"""What every classifier offers: from new rows to class probabilities and explanations."""

from typing import Any

import numpy as np

from roughkit._engine import merge_rows, repeat_beyond_chance
from roughkit.arrays import Floats, Integers
from roughkit.data.aligned import Rows, align
from roughkit.data.table import Table
from roughkit.io.read import new_rows

_RESAMPLED_SHARE = 0.25


def without_resampling(table: Table) -> tuple[Table, Integers]:
    """Turn a table's copies of rows into weights, if it was evidently resampled.

    That is so if a quarter of the rows are copies that chance cannot explain, as after a bootstrap
    or oversampling. The second result is the number of copies of each row of the first.
    """
    decision = table.required_decision()
    rows = merge_rows(table, decision)
    has_many = len(rows.first) <= (1 - _RESAMPLED_SHARE) * len(table)
    if not (has_many and repeat_beyond_chance(table, rows, decision)):
        return table, np.ones(len(table), np.int64)
    order = np.argsort(rows.first)
    weights = np.bincount(rows.merged, table.relative_weights)[order]
    return table.subset(rows.first[order], weights=weights), rows.copies[order]


class Predictor:
    """A fitted classifier. A subclass implements `probabilities`, and may add `explanations`."""

    def __init__(self, table: Table) -> None:
        decision = table.required_decision()
        self.columns = [column.without_rows() for column in table.attribute_columns()]
        self.schema, self.classes = table.schema, decision.labels()
        self.priors = np.bincount(decision.codes, table.relative_weights)[1:] / len(table)

    @property
    def attributes(self) -> list[str]:
        """The attributes that new rows must have."""
        return [column.name for column in self.columns]

    def align(self, data: Any) -> Rows:
        """Read new rows through the schema, for `probabilities` and `explanations`."""
        return align(self.schema, self.columns, new_rows(data, self.schema), self.attributes)

    def probabilities(self, rows: Rows) -> Floats:
        """For rows aligned with `columns`, the probability of each of `classes`."""
        raise NotImplementedError

    def explanations(self, rows: Rows) -> list[Any]:
        """For rows aligned with `columns`, each prediction with its reasons."""
        raise NotImplementedError

    def predict(self, data: Any) -> list[Any]:
        """Predict the class of each new row.

        Args:
            data: The new rows: a file's path, a `Table`, a frame, an array or a dictionary of
                columns. They are read through the training table's `Schema`. Attributes are found
                by name, and other columns are ignored.

        Returns:
            The most probable class of each row.

        Raises:
            InputError: An attribute that is needed is absent, or does not fit the schema.

        Examples:
            >>> import roughkit as rk
            >>> golf = rk.examples.golf()
            >>> rk.induce_rules(golf).predict(golf)[:3]
            ['no', 'no', 'yes']
        """
        rows = self.align(data)
        best = self.probabilities(rows).argmax(axis=1) if rows.size else []
        return [self.classes[it] for it in best]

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
