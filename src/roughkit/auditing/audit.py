"""An audit of a table: contradictions, duplicates, suspect labels and redundant columns."""

import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np

from roughkit._engine import merge_rows
from roughkit.arrays import Integers, Mask
from roughkit.auditing.redundancy import Redundancy, find_redundant
from roughkit.data.description import describe_omissions
from roughkit.data.table import Table, check_table
from roughkit.errors import listing
from roughkit.execution import check_seed, threads
from roughkit.measures.suspects import Suspect, judge_labels
from roughkit.summary import Summary, Tabular, TextTable, counted, percent
from roughkit.text import label

_SHOWN = 10
_KINDS = {"constant": "is constant", "copy": "is a copy of", "determined": "is determined by"}


@dataclass(frozen=True, repr=False, kw_only=True)
class Audit(Tabular):
    """What `audit` found. `to_frame` and `to_latex` give the suspects.

    Attributes:
        conflicts: The groups of rows that are equal in every attribute, but not in the decision.
        duplicates: The groups of rows that are equal in every attribute and in the decision.
        suspects: The rows whose labels may be wrong, worst first. Each has its `row`, its `label`,
            the `likely` class, the estimated probability that the label is wrong as its `score`,
            and up to three `similar` rows that have the likely class.
        error_rate: The estimated share of wrong labels, or None if there is too little evidence
            that any is wrong. Outcomes that befall rows at random count as wrong too.
        not_judged: Why the labels could not be judged, or None if they were.
        redundant: The attributes that add nothing. Each has its `column`, its `kind` ('constant',
            'copy' or 'determined'), and the other column as `by`.
        rows: The number of rows.
        dropped: The number of rows that the table left out because their decision is missing.
        target: The name of the decision, or None if there is none.
        set_aside: The columns that were not compared, each with the reason.

    Examples:
        >>> import roughkit as rk
        >>> table = rk.Table({"a": [1, 1, 1, 2], "b": [0, 0, 0, 0], "d": list("xxyy")}, target="d")
        >>> found = rk.audit(table)
        >>> found.conflicts, found.duplicates, found.redundant
        ([[0, 1, 2]], [[0, 1]], [Redundancy(column='b', kind='constant', by=None)])
    """

    conflicts: list[list[int]]
    duplicates: list[list[int]]
    suspects: list[Suspect]
    error_rate: float | None
    not_judged: str | None
    redundant: list[Redundancy]
    rows: int
    dropped: int
    target: str | None
    set_aside: dict[str, str]

    def _records(self) -> list[Any]:
        return self.suspects

    def _grid(self, most: int | None = None) -> TextTable:
        rows = [
            [
                str(it.row),
                label(it.label),
                label(it.likely),
                f"{it.score:.2f}",
                listing(it.similar),
            ]
            for it in self.suspects[:most]
        ]
        return TextTable(["row", str(self.target), "likelier", "score", "similar rows"], rows)

    def sections(self, most: int | None = None) -> list[Summary]:
        """Put each kind of finding into words.

        Args:
            most: How many findings of each kind to list; by default, all.

        Returns:
            A title, with tables and sentences, for each kind.
        """

        def hidden(findings: list[Any]) -> list[str]:
            count = len(findings) - len(findings[:most])
            return [f"{count:,} more hidden; `to_dict()` lists them all."] * bool(count)

        def groups(title: str, found: list[list[int]], meaning: str) -> Summary:
            if not found:
                return Summary(f"{title}: none")
            rows = [[f"{len(it):,}", listing(it, 12 if most else len(it))] for it in found[:most]]
            sizes = f"{sum(map(len, found)):,} rows in {counted(len(found), 'group')}"
            return Summary(
                f"{title}: {sizes}", [meaning, TextTable(["size", "rows"], rows), *hidden(found)]
            )

        labels = Summary(f"Suspect labels: not judged, since {self.not_judged}")
        if not self.not_judged:
            rate = "There is too little evidence that any label is wrong; these are the oddest."
            if self.error_rate is not None:
                rate = f"About {percent(self.error_rate)} of the labels are wrong or unexplained."
            advice = "The score estimates the chance of an error; a row may be a true exception."
            parts: list[TextTable | str] = [
                f"{rate} {advice}",
                self._grid(most),
                *hidden(self.suspects),
            ]
            labels = Summary(
                f"Suspect labels: {len(self.suspects) or 'none'}", parts * bool(self.suspects)
            )
        columns = [
            [it.column, f"{_KINDS[it.kind]} {it.by or ''}".strip()] for it in self.redundant[:most]
        ]
        about_labels = [
            labels,
            groups("Contradictions", self.conflicts, f"These are equal but for {self.target}."),
        ]
        return [
            *about_labels * (self.target is not None),
            groups(
                "Duplicates", self.duplicates, "These are equal in every column that is in use."
            ),
            Summary(
                f"Redundant columns: {len(self.redundant) or 'none'}",
                [TextTable(["column", "why"], columns), *hidden(self.redundant)],
            ),
        ]

    def summary(self) -> Summary:
        """Describe the findings for display.

        Returns:
            The first ten findings of each kind.
        """
        parts = [part for it in self.sections(_SHOWN) for part in ("", it.title, *it.parts)]
        title = f"Audit of {counted(self.rows, 'row')}, which count from 0"
        omissions = describe_omissions(self.dropped, self.set_aside)
        return Summary(title, [*parts, *[""] * bool(omissions), *omissions])


def audit(table: Table, *, seed: int = 0, jobs: int | None = None) -> Audit:
    """Check a table for contradictions, duplicates, wrong labels and redundant columns.

    Rows are compared by exact equality in the attributes, with a missing value equal only to
    another. Identifiers are set aside, so a record that was entered twice is a duplicate.

    Each label is judged by random trees that were grown without its row. Their votes are fitted to
    a model in which labels are changed at random at some rate, which gives the probability that
    the label is wrong. Unless there is clear evidence for such a rate, a row must also look wrong
    if all classes were equally common, so no class is suspected for being small. The method is
    this project's own.

    Args:
        table: The table. Without a decision, only duplicates and redundant columns are sought.
            Weights play no part, since evidence comes from rows.
        seed: The seed of the trees.
        jobs: The number of threads; by default, one per core.

    Returns:
        The `Audit`. Labels are judged for up to 256 classes, and not in a class of under 3 rows.

    Raises:
        InputError: If `table` is not a `Table`, or `seed` or `jobs` is out of range.

    Notes:
        Time is about linear in the rows. Comparing the columns can be quadratic in their number.

    See Also:
        `find_keys`: finds what identifies a row.
        `find_dependencies`: finds all that determines each column.

    References:
        P. Geurts, D. Ernst and L. Wehenkel, "Extremely randomized trees", Machine Learning 63,
            2006.

    Examples:
        >>> import roughkit as rk
        >>> labels = ["low"] * 20 + ["high"] * 20
        >>> labels[5] = "high"
        >>> table = rk.Table({"dose": [*range(20), *range(50, 70)], "d": labels}, target="d")
        >>> suspect = rk.audit(table).suspects[0]
        >>> suspect.row, suspect.label, suspect.likely
        (5, 'high', 'low')
    """
    check_table(table)
    check_seed(seed)
    with threads(jobs):
        whole = merge_rows(table, table.decision)
        alike = merge_rows(table, None) if table.decision else whole
        judged = judge_labels(table, whole.by_content(), seed)
        redundant = find_redundant(table.attribute_columns(), alike.first)
    return Audit(
        conflicts=_groups(table, alike.merged, np.bincount(alike.merged[whole.first]) > 1),
        duplicates=_groups(table, whole.merged, whole.copies > 1),
        suspects=judged.suspects,
        error_rate=judged.rate,
        not_judged=judged.obstacle,
        redundant=redundant,
        rows=len(table),
        dropped=table.dropped,
        target=table.target,
        set_aside=dict(table.set_aside),
    )


def _groups(table: Table, labels: Integers, is_wanted: Mask) -> list[list[int]]:
    """The numbers of the rows with each wanted label, in the order of the groups' first rows."""
    places = np.flatnonzero(is_wanted[labels])
    places = places[np.argsort(labels[places], kind="stable")]
    rows, bounds = table.objects[places].tolist(), np.diff(labels[places], prepend=-1, append=-1)
    return sorted(rows[a:b] for a, b in itertools.pairwise(np.flatnonzero(bounds).tolist()))
