"""How far a table's decision follows the directions of its criteria, and which rows do not."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from roughkit._engine import TableGranulation
from roughkit.approximation.granulate import TableSpace
from roughkit.approximation.unions import Union, cones, lower_union, unions_of
from roughkit.arrays import Integers
from roughkit.data.names import Names
from roughkit.data.table import Table, check_table
from roughkit.errors import InputError, listing
from roughkit.execution import threads
from roughkit.relations.dominance import DOWN, UP
from roughkit.relations.model import Model
from roughkit.summary import Summary, Tabular, TextTable, counted, percent

_LISTED, _SHOWN = 100, 10


@dataclass(frozen=True)
class UnionSizes:
    """The sizes of one union of classes and of its approximations, in rows.

    Attributes:
        union: Its name, such as '>=good', which `Table.concept` takes.
        rows: The number of its rows.
        lower: The size of its lower approximation.
        upper: The size of its upper approximation.
        accuracy: The first of these two sizes over the second, by weight if rows have weights.

    Examples:
        >>> import roughkit as rk
        >>> table = rk.Table({"income": [1, 2, 3, 4], "rating": [0, 1, 0, 1]}, target="rating")
        >>> rk.check_monotonicity(table, model=rk.Model(increasing="all")).unions[0]
        UnionSizes(union='>=1', rows=2, lower=1, upper=3, accuracy=0.3333333333333333)
    """

    union: str
    rows: int
    lower: int
    upper: int
    accuracy: float


@dataclass(frozen=True)
class Violation:
    """A row that breaks monotonicity, with another row that shows it.

    Attributes:
        row: The row's number.
        label: Its decision.
        conflicts: How many rows are at least as good but have a lower decision, or are at most as
            good but have a higher one.
        witness: The one of those rows whose decision differs most. Of several, it is the one with
            the fewest conflicts itself.
        witness_label: That row's decision.
        missing: The attributes that are missing in `row`. They constrain neither of its cones, and
            so can be the cause of its conflicts.

    Examples:
        >>> import roughkit as rk
        >>> table = rk.Table({"income": [1, 2, 3, 4], "rating": [1, 1, 1, 0]}, target="rating")
        >>> rk.check_monotonicity(table, model=rk.Model(increasing="all")).violations[0]
        Violation(row=3, label=0, conflicts=3, witness=0, witness_label=1, missing=[])
    """

    row: int
    label: Any
    conflicts: int
    witness: int
    witness_label: Any
    missing: list[str]


@dataclass(frozen=True, repr=False)
class Monotonicity(Tabular):
    """The approximations of all unions, and the rows that break monotonicity most.

    Attributes:
        target: The name of the decision.
        rows: The number of rows.
        dependency: The quality of approximation: the share of the rows that are in the lower
            approximation of every union that holds them.
        unions: The sizes for each union. A numeric decision has none listed.
        conflicting: How many rows have a conflict, whatever the model's `inconsistency`.
        violations: Up to 100 of those rows, the one with the most conflicts first.
        model: A description of the model.

    Examples:
        >>> import roughkit as rk
        >>> table = rk.Table({"income": [1, 2, 3, 4], "rating": [0, 1, 0, 1]}, target="rating")
        >>> found = rk.check_monotonicity(table, model=rk.Model(increasing="all"))
        >>> found.dependency, found.conflicting
        (0.5, 2)
    """

    target: str
    rows: int
    dependency: float
    unions: list[UnionSizes]
    conflicting: int
    violations: list[Violation]
    model: str

    def _records(self) -> list[Any]:
        return self.unions

    def summary(self) -> Summary:
        """Describe the result for display.

        Returns:
            The quality of approximation, a line for each union, and the ten worst rows.
        """
        unions = [
            [it.union, *(f"{n:,}" for n in (it.rows, it.lower, it.upper)), percent(it.accuracy)]
            for it in self.unions
        ]
        worst = [
            [
                str(it.row),
                str(it.label),
                f"{it.conflicts:,}",
                f"row {it.witness}: {it.witness_label}",
                listing(it.missing, 3),
            ]
            for it in self.violations[:_SHOWN]
        ]
        header = ["row", self.target, "conflicts", "for example", "missing"]
        width = 5 if any(it[-1] for it in worst) else 4
        parts: list[TextTable | str] = [
            TextTable([self.target, "rows", "lower", "upper", "accuracy"], unions),
            f"Rows that break monotonicity: {self.conflicting:,}."
            + " The worst are:" * bool(worst),
            TextTable(header[:width], [it[:width] for it in worst]),
            *[
                f"A conflict is a row that is as good but has a lower {self.target}, "
                "or one that is as bad but has a higher one."
            ]
            * bool(worst),
            f"Model: {self.model}.",
        ]
        quality = f"Quality of approximation: {percent(self.dependency)}"
        return Summary(f"{quality} ({counted(self.rows, 'row')})", parts)


def check_monotonicity(
    table: Table, attributes: Names = None, model: Model | None = None
) -> Monotonicity:
    """Approximate every union of classes, and find the rows that break monotonicity most.

    A row conflicts with one that is at least as good on every attribute but has a lower decision,
    and with one that is at most as good but has a higher decision. A row with many conflicts has
    a wrong decision, or one that rests on something that the table does not hold.

    Args:
        table: A table whose decision is ordinal or holds numbers.
        attributes: The attributes to compare rows by; by default, all.
        model: A model with `increasing` or `decreasing` attributes.

    Returns:
        The quality of approximation, the sizes for each union, and the worst rows.

    Raises:
        InputError: If the model has no direction, or does not fit the table.

    Notes:
        It takes O(k · m · n²) time at most for k classes, m attributes and n rows, with a very
        small constant. Memory is linear in n.

    See Also:
        `granulate`: gives the space, whose `approximate` lists the rows of one union's regions.
        `sample_bireducts`: finds large parts of the table that are monotone.

    References:
        S. Greco, B. Matarazzo and R. Słowiński, "Rough sets theory for multicriteria decision
            analysis", European Journal of Operational Research 129, 2001.
        J. Błaszczyński, S. Greco, R. Słowiński and M. Szeląg, "Monotonic variable consistency
            rough set approaches", International Journal of Approximate Reasoning 50, 2009.

    Examples:
        >>> import roughkit as rk
        >>> table = rk.Table({"debt": [9, 7, 4, 1], "rating": [2, 0, 1, 2]}, target="rating")
        >>> found = rk.check_monotonicity(table, model=rk.Model(decreasing="debt"))
        >>> [(it.row, it.conflicts) for it in found.violations]
        [(0, 2), (1, 1), (2, 1)]
    """
    check_table(table)
    if model is None or not model.is_dominance:
        raise InputError("monotonicity needs a model with `increasing` or `decreasing` columns")
    with threads():
        space = TableSpace(table, table.keeping(attributes).attributes, model)
        granules, decision = space.scored, table.required_decision()
        conflicts = granules.conflict_counts()
        by_row = conflicts[granules.fitted.rows.merged]
        worst = np.argsort(-by_row, kind="stable")[: min(_LISTED, np.count_nonzero(by_row))]
        return Monotonicity(
            target=decision.name,
            rows=len(table),
            dependency=space.dependency(),
            unions=_sizes(granules) if table.has_classes else [],
            conflicting=int(np.count_nonzero(by_row)),
            violations=[_violation(granules, conflicts, row) for row in worst.tolist()],
            model=model.describe(),
        )


def _sizes(granules: TableGranulation) -> list[UnionSizes]:
    fitted, decision = granules.fitted, granules.fitted.table.required_decision()
    lowers = {it: lower_union(granules, it) for it in unions_of(len(decision.values), UP, DOWN)}
    found = []
    for union, lower in lowers.items():
        upper = ~lowers[Union(-union.direction, union.place - union.direction)]
        rows, *sizes = (
            int(fitted.rows.copies @ it) for it in (union.holds(fitted.classes - 1), lower, upper)
        )
        accuracy = float(fitted.weights @ lower / (fitted.weights @ upper))
        found.append(UnionSizes(union.name(decision), rows, sizes[0], sizes[1], accuracy))
    return found


def _violation(granules: TableGranulation, conflicts: Integers, row: int) -> Violation:
    """One of the table's rows with its witness. `conflicts` has a count for each distinct row."""
    fitted, table = granules.fitted, granules.fitted.table
    x = int(fitted.rows.merged[row])
    gaps = np.zeros(len(granules), np.int64)
    for direction in UP, DOWN:
        members = cones(granules, direction).members(x)
        wrong = direction * (fitted.classes[x] - fitted.classes[members])
        gaps[members] = np.maximum(gaps[members], wrong)
    farthest = np.flatnonzero(gaps == gaps.max())
    firsts = fitted.rows.first[farthest]
    pair = np.array([row, firsts[np.lexsort((firsts, conflicts[farthest]))[0]]])
    (number, witness), (label, other) = (
        table.objects[pair].tolist(),
        table.required_decision().cells(pair),
    )
    missing = [it.name for it in table.attribute_columns() if not it.codes[row]]
    return Violation(number, label, int(conflicts[x]), witness, other, missing)
