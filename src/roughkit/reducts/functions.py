"""The discernibility matrix, and the Boolean functions of reducts and of bireducts."""

import itertools
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from roughkit._engine import (
    SetFamily,
    absorb,
    absorbed_sets,
    bireduct_clauses,
    disagreeing_pairs,
    minimal_hitting_sets,
)
from roughkit.data.table import Table
from roughkit.errors import InputError
from roughkit.execution import threads
from roughkit.latex import Math, escaped
from roughkit.limits import LISTED
from roughkit.reducts.problem import PairProblem
from roughkit.relations.model import Model
from roughkit.summary import Summarized, Summary, Tabular, TextTable, counted, square_table
from roughkit.text import in_braces, joined, label, printable, separated

MOST_MATRIX_ROWS = 500
MOST_CLAUSES = 30_000
_SHOWN = 40


@dataclass(frozen=True, repr=False)
class Formula(Summarized):
    """A Boolean formula without negations, in conjunctive or disjunctive normal form.

    `discernibility_function` and `bireduct_function` return the first; `reduced_dnf` the second.

    Attributes:
        variables: The attributes by name and then, in a bireduct function, the rows by number.
        clauses: The clauses of the conjunction, each of which lists the variables of one
            disjunction. In disjunctive form, they are the terms.
        disjunctive: Whether the formula is a disjunction of conjunctions.

    Examples:
        >>> import roughkit as rk
        >>> golf = rk.examples.golf()
        >>> rk.discernibility_function(golf).clauses
        [['outlook'], ['wind'], ['temperature', 'humidity']]
    """

    variables: list[str | int]
    clauses: list[list[str | int]]
    disjunctive: bool = False

    def reduced_dnf(self) -> Formula:
        """Convert the formula to its reduced disjunctive normal form: its prime implicants.

        Returns:
            The formula, with its shortest terms first. A term of a discernibility function is a
            reduct. One of a bireduct function holds a bireduct's attributes and the rows it omits.

        Raises:
            InputError: If there are more than 100,000 terms.

        Examples:
            >>> import roughkit as rk
            >>> rk.discernibility_function(rk.examples.golf()).reduced_dnf().to_text()
            '(outlook ∧ temperature ∧ wind) ∨ (outlook ∧ humidity ∧ wind)'
        """
        places = {variable: place for place, variable in enumerate(self.variables)}
        flags = np.zeros((len(self.clauses), len(places)), bool)
        for line, clause in zip(flags, self.clauses, strict=True):
            line[[places[it] for it in clause]] = True
        family = SetFamily.of(flags)
        batches = [absorb(family)] if self.disjunctive else minimal_hitting_sets(family)
        terms = list(itertools.islice(itertools.chain.from_iterable(batches), LISTED + 1))
        if len(terms) > LISTED:
            raise InputError(
                f"the formula has more than {LISTED:,} terms; "
                "all_reducts and all_bireducts give them one at a time"
            )
        terms.sort(key=lambda it: (len(it), it))
        return Formula(self.variables, [[self.variables[at] for at in it] for it in terms], True)

    def _spelled(self, most: int | None) -> str:
        outer, inner = (" ∨ ", " ∧ ") if self.disjunctive else (" ∧ ", " ∨ ")
        neutral = {" ∨ ": "⊥", " ∧ ": "⊤"}
        terms = [
            joined("(", text, ")") if len(clause) > 1 else text or neutral[inner]
            for clause in self.clauses[:most]
            for text in [separated((spell_variable(it, label) for it in clause), inner)]
        ]
        return separated(terms + ["…"] * (len(terms) < len(self.clauses)), outer) or neutral[outer]

    def to_text(self, most: int | None = None) -> str:
        """Write the formula with ∧ and ∨. Row 7 is written #7, and a formula of no clauses ⊤.

        Args:
            most: The number of clauses to write; by default, all. An ellipsis marks the rest.

        Returns:
            One line of text.
        """
        return printable(self._spelled(most))

    def to_latex(self, *, math: Math = False) -> str:
        """Write the formula for LaTeX.

        Args:
            math: Which names of attributes are mathematics, as in `TextTable.to_latex`.

        Returns:
            Running text with only the symbols in math mode, so that it breaks across lines.
        """
        return escaped(self._spelled(None), math)

    def to_dimacs(self) -> str:
        """Write the formula in the DIMACS CNF format of SAT solvers.

        Returns:
            The text. Variables are numbered from 1, and a comment line names each.

        Raises:
            InputError: If the formula is in disjunctive form.
        """
        if self.disjunctive:
            raise InputError(
                "DIMACS holds a conjunctive form; write the formula before `reduced_dnf`"
            )
        numbers = {variable: number for number, variable in enumerate(self.variables, 1)}
        lines = [f"c {number} {json.dumps(variable)}" for variable, number in numbers.items()]
        lines.append(f"p cnf {len(numbers)} {len(self.clauses)}")
        lines += [" ".join([*(str(numbers[it]) for it in clause), "0"]) for clause in self.clauses]
        return "\n".join(lines) + "\n"

    def summary(self) -> Summary:
        """Describe the formula for display.

        Returns:
            The number of clauses, and the first 40.
        """
        return Summary(
            counted(len(self.clauses), "term" if self.disjunctive else "clause"),
            [self.to_text(_SHOWN)],
        )


def spell_variable(variable: str | int, name: Callable[[str], str] = str) -> str:
    """Write a variable as text: an attribute by its name, and row 7 as #7."""
    return name(variable) if isinstance(variable, str) else f"#{variable}"


@dataclass(frozen=True, repr=False)
class DiscernibilityMatrix(Tabular):
    """The discernibility set of each ordered pair of rows that disagree.

    `discernibility_matrix` returns it. `matrix[x, y]` lists the attributes that exclude row y from
    the granule of row x, and is None if the rows agree.

    Attributes:
        objects: The numbers of the rows.
        attributes: The names of the attributes.
        entries: For each disagreeing pair (x, y), its discernibility set in column order. The set
            is empty if no attribute discerns the pair.

    Examples:
        >>> import roughkit as rk
        >>> golf = rk.examples.golf()
        >>> matrix = rk.discernibility_matrix(golf)
        >>> matrix[0, 3], matrix[0, 1]
        (['outlook', 'temperature'], None)
    """

    objects: list[int]
    attributes: list[str]
    entries: dict[tuple[int, int], list[str]]

    def __getitem__(self, pair: tuple[int, int]) -> list[str] | None:
        """The attributes of a pair, or None if its rows agree."""
        return self.entries.get(pair)

    def grid(self) -> TextTable:
        """Lay the matrix out as a table of text, with x down and y across.

        Returns:
            The table. A cell is blank if the rows agree, and ∅ if no attribute discerns them.
        """
        cells = {pair: ", ".join(names) or "∅" for pair, names in self.entries.items()}
        rows = [[str(x), *(cells.get((x, y), "") for y in self.objects)] for x in self.objects]
        return TextTable(["", *map(str, self.objects)], rows)

    def _grid(self) -> TextTable:
        entries = self.entries
        is_symmetric = all(entries.get((y, x)) == it for (x, y), it in entries.items())
        cells = {pair: in_braces(names) for pair, names in entries.items()}
        return square_table(
            self.objects, lambda x, y: cells.get((x, y), ""), is_symmetric=is_symmetric
        )

    def _records(self) -> list[Any]:
        return self.to_dict()["entries"]

    def to_text(self) -> str:
        """Write the whole matrix as plain text.

        Returns:
            The table of `grid`, with aligned columns.
        """
        return self.grid().to_text()

    def to_dimacs(self) -> str:
        """Write the matrix in the DIMACS CNF format of SAT solvers.

        Returns:
            The text, with one clause per non-empty entry. Repeats and supersets are kept.
        """
        return Formula(
            [*self.attributes], [[*it] for it in self.entries.values() if it]
        ).to_dimacs()

    def to_dict(self) -> dict[str, Any]:
        """Convert the matrix to values that JSON can hold.

        Returns:
            One entry per field. 'entries' lists dictionaries of 'x', 'y' and 'attributes'.
        """
        entries = [{"x": x, "y": y, "attributes": it} for (x, y), it in self.entries.items()]
        return {"objects": self.objects, "attributes": self.attributes, "entries": entries}

    def summary(self) -> Summary:
        """Describe the matrix for display.

        Returns:
            A table with one line per disagreeing pair.
        """
        rows = [[str(x), str(y), ", ".join(it) or "∅"] for (x, y), it in self.entries.items()]
        title = f"Discernibility matrix of {counted(len(self.objects), 'row')}"
        return Summary(title, [TextTable(["x", "y", "attributes"], rows)])


def discernibility_matrix(table: Table, model: Model | None = None) -> DiscernibilityMatrix:
    """Compute the discernibility matrix of a table of up to 500 rows.

    The entry of an ordered pair of disagreeing rows is its discernibility set O(x, y) = {a : y ∉
    R_a(x)}, where R_a(x) is the granule of x under the attribute a. The matrix need not be
    symmetric, since R_a need not be.

    Args:
        table: The decision table. If it has no decision, any two rows count as disagreeing.
        model: The model that says which rows are indiscernible; by default, `Model()`. It must not
            be joint.

    Returns:
        The matrix, indexed by pairs of row numbers.

    Raises:
        InputError: If the table has more than 500 rows, its pairs do not fit in memory, or the
            model is joint.

    Notes:
        Time and memory are O(n² · m) for n rows and m attributes.

    See Also:
        `discernibility_function`: keeps only the minimal entries, and takes larger tables.
        `all_reducts`: yields the minimal sets that meet every non-empty entry.

    References:
        A. Skowron and C. Rauszer, "The discernibility matrices and functions in information
            systems", in Intelligent Decision Support, Kluwer, 1992.

    Examples:
        >>> import roughkit as rk
        >>> golf = rk.examples.golf()
        >>> rk.discernibility_matrix(golf)[0, 2]
        ['outlook']
    """
    check_rows(table, MOST_MATRIX_ROWS, "a discernibility matrix", "use discernibility_function")
    with threads():
        problem = PairProblem(table, model, None)
        xs, ys, sets = disagreeing_pairs(problem.fitted)
    pairs = zip(table.objects[xs].tolist(), table.objects[ys].tolist(), strict=True)
    names = map(problem.fitted.names, sets)
    entries = dict(zip(pairs, names, strict=True))
    return DiscernibilityMatrix(table.objects.tolist(), list(table.attributes), entries)


def discernibility_function(
    table: Table,
    model: Model | None = None,
    *,
    preserve: str | None = None,
    object: int | None = None,
) -> Formula:
    """Compute the discernibility function, whose prime implicants are the reducts.

    It is the conjunction, over the disagreeing pairs of rows, of the disjunction of the attributes
    that discern the pair. Pairs that no attribute discerns are left out, and so is any clause that
    contains another (the absorption law).

    Args:
        table: The decision table. If it has no decision, any two rows count as disagreeing.
        model: The model that says which rows are indiscernible; by default, `Model()`. It must not
            be joint.
        preserve: 'discernibility' (the default) to discern every disagreeing pair of rows that all
            attributes discern, 'dependency' to keep the positive region, or under dominance
            'approximations' to keep the lower approximation of every union.
        object: A row's number, for the function of its local reducts: only the pairs (x, y) in
            which x is that row count.

    Returns:
        The formula, with its clauses shortest first and then in column order.

    Raises:
        InputError: If the model is joint, `preserve` is another criterion, `object` is no row in
            use, or more than 30,000 clauses are held at any point of the computation.

    Notes:
        For n rows, m attributes and c clauses, time is at most O(n² · m · c), and memory beyond the
        fitted table is O(m · c). The discernibility matrix is not stored.

    See Also:
        `all_reducts`: yields the prime implicants, however many clauses there are.
        `discernibility_matrix`: gives the set of every pair.
        `bireduct_function`: gives the corresponding formula for bireducts.

    References:
        A. Skowron and C. Rauszer, "The discernibility matrices and functions in information
            systems", in Intelligent Decision Support, Kluwer, 1992.

    Examples:
        >>> import roughkit as rk
        >>> golf = rk.examples.golf()
        >>> rk.discernibility_function(golf).to_text()
        'outlook ∧ wind ∧ (temperature ∨ humidity)'
    """
    with threads():
        problem = PairProblem(table, model, preserve, object)
        sets = absorbed_sets(problem.guarded.fitted, problem.guarded_rows, MOST_CLAUSES)
    if sets is None:
        raise InputError(
            f"the discernibility function grows past {MOST_CLAUSES:,} clauses; "
            "all_reducts works without it"
        )
    return _formula([*table.attributes], sets)


def bireduct_function(table: Table, model: Model | None = None) -> Formula:
    """Compute the Boolean function whose prime implicants are the bireducts, for up to 500 rows.

    It is the conjunction, over all disagreeing pairs of rows (x, y), of the clause x ∨ y ∨ (the
    attributes that discern the pair), after absorption. Pairs that no attribute discerns count too.
    Each prime implicant consists of the attributes of one bireduct and the rows that it leaves out.

    Args:
        table: The decision table. If it has no decision, any two rows count as disagreeing.
        model: The model that says which rows are indiscernible; by default, `Model()`. It must not
            be joint.

    Returns:
        The formula. Its variables are the attributes' names and the rows' numbers.

    Raises:
        InputError: If the table has more than 500 rows, its pairs do not fit in memory, or the
            model is joint.

    Notes:
        For n rows and m attributes there are O(n²) clauses, which take O(n² · (n + m)) time and
        bits to build.

    See Also:
        `all_bireducts`: yields the bireducts.
        `discernibility_function`: gives the corresponding formula for reducts.

    References:
        "Decision bireducts and decision reducts – a comparison", International Journal of
            Approximate Reasoning.
        "Bireducts with tolerance relations".
        The form for tolerance relations is reconstructed from the classical result.

    Examples:
        >>> import roughkit as rk
        >>> golf = rk.examples.golf()
        >>> formula = rk.bireduct_function(golf)
        >>> len(formula.clauses), formula.to_text(1)
        (45, '(outlook ∨ #0 ∨ #2) ∧ …')
    """
    check_rows(table, MOST_MATRIX_ROWS, "a bireduct function", "use sample_bireducts")
    with threads():
        clauses = bireduct_clauses(PairProblem(table, model, None).fitted)
    return _formula([*table.attributes, *table.objects.tolist()], clauses)


def _formula(variables: list[str | int], sets: SetFamily) -> Formula:
    clauses = [[variables[at] for at in own] for own in sets]
    return Formula(variables, clauses)


def check_rows(table: Table, most: int, what: str, remedy: str) -> None:
    """Raise InputError if the table has more than `most` rows, naming the work and a remedy."""
    if len(table) > most:
        raise InputError(f"{what} takes up to {most:,} rows, not {len(table):,}; {remedy}")
