"""A table made ready for fitting many predictive models to parts of its rows."""

import numpy as np

from roughkit._engine import merge_rows
from roughkit.arrays import Array, Floats, Integers
from roughkit.classifiers.folds import Split, assign_folds
from roughkit.classifiers.predictor import without_resampling
from roughkit.data.binning import MOST_LEVELS, bin_columns
from roughkit.data.column import Column
from roughkit.data.scale import standardized
from roughkit.errors import InputError
from roughkit.relations.model import Model
from roughkit.relations.options import ColumnOptions
from roughkit.selection.groups import Grouped

MOST_ROWS, MOST_CLASSES = 100_000, 100
_COLUMNS_AT_ONCE = 64


class Study:
    """At most 100,000 rows of a table, with each attribute in bins that ignore the decision.

    Attributes:
        table: Those rows. Copies that come from resampling are merged into weights.
        order: Their positions, in an order that depends on their content alone.
        model: The model, which says whether the decision is numeric.
        names: The attributes.
        bins: The bin of each attribute and row; 0 is a missing value.
        is_ordered: Which attributes are numeric or ordinal.
        truth: Each row's class from 0, or its numeric decision on a standard scale.
        classes: The number of classes, or 0 for a numeric decision.
        weights: The weight of each row.
        groups: The group of each row, or None.
    """

    def __init__(self, grouped: Grouped, model: Model) -> None:
        table, groups, self.model = grouped.table, grouped.codes, model
        self.names = table.attributes
        table = without_resampling(table) if groups is None else table
        decision = predictable(ColumnOptions(table, model).column(table.required_decision().name))
        if len(table) > MOST_ROWS:
            rows, shares = _sample(merge_rows(table, decision).by_content(), decision)
            own = 1 if table.relative_weights is None else table.relative_weights[rows]
            table, decision = table.subset(rows, weights=own / shares), decision.take(rows)
            groups = None if groups is None else groups[rows]
        self.table, self.groups = table, groups
        self.order = merge_rows(table, decision).by_content()
        self.weights = (
            np.ones(len(table)) if table.relative_weights is None else table.relative_weights
        )
        self.classes, self.truth = (
            0 if decision.numeric else len(decision.values),
            truth_of(decision),
        )
        columns = [table.column(name) for name in self.names]
        self.is_ordered = np.array([it.numeric for it in columns], bool)
        self.bins = np.empty((len(columns), len(table)), np.uint8)
        count = int(np.clip(3 * len(table) ** (1 / 3), 8, MOST_LEVELS))
        for at in range(0, len(columns), _COLUMNS_AT_ONCE):
            codes, starts, lookup, _ = bin_columns(columns[at : at + _COLUMNS_AT_ONCE], None, count)
            self.bins[at : at + _COLUMNS_AT_ONCE] = lookup[codes + starts[:-1, None]]

    def split(self, folds: int, seed: int) -> list[Split]:
        """The training and test rows of each fold."""
        classes = self.truth if self.classes else None
        return assign_folds(self.order, classes, self.groups, folds, seed)

    def dealt(self, count: int, rows: Integers) -> Integers:
        """Deal some rows, or their groups, into so many parts, the same way every time."""
        units = np.arange(len(rows))
        if self.groups is not None:  # numbered as they first occur, so that no name can matter
            _, firsts, units = np.unique(self.groups[rows], True, True)
            units = np.argsort(np.argsort(firsts))[units]
        return np.random.default_rng(0).permutation(units.max() + 1)[units] % count

    def part(self, rows: Integers) -> Grouped:
        """Some rows as a table, with their groups."""
        rows = np.sort(rows)
        return Grouped(self.table.subset(rows), None if self.groups is None else self.groups[rows])


def predictable(decision: Column) -> Column:
    """The decision, unless it is constant."""
    if len(decision.values) < 2:
        raise InputError(f"{decision.name} has only one value, so there is nothing to predict")
    return decision


def truth_of(decision: Column) -> Array:
    """Each row's class from 0; or its number, in a unit in which squares cannot overflow."""
    places = decision.codes - np.int64(1)
    return standardized(decision.offsets())[places] if decision.numeric else places


def _sample(order: Integers, decision: Column) -> tuple[Integers, Floats]:
    """Evenly spaced rows of each class, rare classes whole; and each row's chance to be taken."""
    strata = np.zeros(len(order), np.int64) if decision.numeric else decision.codes[order] - 1
    sizes = np.bincount(strata)
    rising = np.sort(sizes)
    quota = ((MOST_ROWS - np.cumsum(rising) + rising) / np.arange(len(sizes), 0, -1)).max()
    shares = np.minimum(max(1, int(quota)) / sizes, 1)
    order, strata = order[by_class := np.argsort(strata, kind="stable")], strata[by_class]
    turns, own = np.arange(len(order)) - (np.cumsum(sizes) - sizes)[strata], shares[strata]
    is_taken = np.ceil((turns + 1) * own - 1e-9) > np.ceil(turns * own - 1e-9)
    rising = np.argsort(order[is_taken])
    return order[is_taken][rising], own[is_taken][rising]
