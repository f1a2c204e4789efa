"""The sample of rows on which granules are computed, for selection and ranking."""

import numpy as np

from roughkit._engine import MOST_SOFT_ROWS
from roughkit.arrays import Codes, Integers
from roughkit.data.column import Column
from roughkit.relations.model import Model
from roughkit.selection.evidence import Evidence


class Sample:
    """Some attributes on up to 2,048 of the rows of the evidence, with classes as even as can be.

    Attributes:
        table: The sample. Its columns are renamed, so that no name can matter.
        model: The model for those names.
        attributes: For each of its attributes, the number in the evidence. Those that have no value
            in these rows are left out.
        groups: The group of each row, or None.
    """

    def __init__(
        self, evidence: Evidence, attributes: Integers, model: Model, rows: Integers | None = None
    ) -> None:
        """The sample is drawn from `rows`, by default from all those of the evidence."""
        rows, decision = evidence.binned.rows if rows is None else rows, evidence.decision
        if len(rows) > MOST_SOFT_ROWS and not decision.numeric:
            rows = rows[np.sort(_in_turn(decision.codes[rows])[:MOST_SOFT_ROWS])]
        rows, names = rows[:MOST_SOFT_ROWS], evidence.names(attributes)
        part = evidence.table.pick(names, decision, rows)
        self.attributes = attributes[np.isin(names, part.attributes)]
        columns = part.attribute_columns()
        renamed = [Column(str(a), *it[1:]) for a, it in enumerate(columns)]
        self.table = part.with_columns(renamed, part.required_decision()._replace(name="d"))
        self.table.weights = self.table.relative_weights = None  # evidence comes from rows
        self.model = model.renamed(
            {str(a): it.name for a, it in enumerate(columns)} | {"d": decision.name}
        )
        self.groups = None if evidence.grouped.codes is None else evidence.grouped.codes[rows]


def _in_turn(classes: Codes) -> Integers:
    """The positions of the rows, such that each class gives its next row in turn."""
    order = np.argsort(classes, kind="stable")
    turns = np.empty(len(classes), np.int64)
    turns[order] = np.arange(len(classes)) - np.searchsorted(classes[order], classes[order])
    return np.argsort(turns, kind="stable")
