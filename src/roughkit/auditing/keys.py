"""The minimal keys and functional dependencies of a table, by exact equality."""

import contextlib
import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from roughkit._engine import Determinants, SetFamily, codes_at, merge_rows
from roughkit.data.build import EXCLUDED
from roughkit.data.description import describe_omissions
from roughkit.data.table import Table, check_table
from roughkit.errors import listing
from roughkit.execution import parallel_map, report, threads, without_collection
from roughkit.limits import LISTED, Limits, OutOfTimeError
from roughkit.reducts.enumeration import in_order
from roughkit.summary import Summary, Tabular, TextTable, counted
from roughkit.text import in_braces, label

_SHOWN, _AT_ONCE = 20, 32


class Dependency(NamedTuple):
    """Some columns, and one whose value they determine."""

    determinant: list[str]
    dependent: str


@dataclass(frozen=True, repr=False, kw_only=True)
class _Listing(Tabular):
    complete: bool
    rows: int
    duplicates: int
    dropped: int

    def _summary(self, count: int, noun: tuple[str, str], shown: TextTable) -> Summary:
        parts: list[TextTable | str] = [shown]
        if count > _SHOWN:
            parts.append(f"{count - _SHOWN:,} more hidden; `to_dict()` lists them all.")
        if self.duplicates:
            parts.append(
                f"Counted once: {counted(self.duplicates, 'copy', 'copies')} of another row."
            )
        if not self.complete:
            parts.append("A limit stopped the search, so shorter ones may exist too.")
        parts += ["They hold in these rows; new rows may break them."] * bool(count)
        title = counted(count, *noun) + " so far (incomplete)" * (not self.complete)
        parts += describe_omissions(self.dropped, {})
        return Summary(f"{title} ({counted(self.rows, 'row')})", parts)


@dataclass(frozen=True, repr=False, kw_only=True)
class Keys(_Listing):
    """The minimal keys that `find_keys` found.

    Attributes:
        keys: The keys, shortest first and then in column order.
        complete: Whether these are all; False if a limit stopped the search.
        rows: The number of rows.
        duplicates: How many of them repeat an earlier row in every column.
        dropped: The number of rows that the table left out because their decision is missing.

    Examples:
        >>> import roughkit as rk
        >>> found = rk.find_keys(rk.Table({"a": [1, 1, 2, 2], "b": ["x", "y", "x", "x"]}))
        >>> found.keys, found.duplicates
        ([['a', 'b']], 1)
    """

    keys: list[list[str]]

    def to_dict(self) -> dict[str, Any]:
        """Convert the result to values that JSON can hold.

        Returns:
            One entry per field.
        """
        return dict(vars(self))

    def _records(self) -> list[Any]:
        return [{"size": len(it), "key": it} for it in self.keys]

    def _grid(self) -> TextTable:
        return TextTable(["size", "key"], [[str(len(it)), in_braces(it)] for it in self.keys])

    def summary(self) -> Summary:
        """Describe the keys for display.

        Returns:
            The 20 shortest keys, and the number of duplicate rows.
        """
        rows = [[str(len(it)), listing(it, 40) or "(empty)"] for it in self.keys[:_SHOWN]]
        noun = "minimal key", "minimal keys"
        return self._summary(len(self.keys), noun, TextTable(["size", "key"], rows))


@dataclass(frozen=True, repr=False, kw_only=True)
class Dependencies(_Listing):
    """The minimal functional dependencies that `find_dependencies` found.

    Attributes:
        dependencies: Pairs of a `determinant`, which is a list of columns, and the `dependent`
            column. They are in the order of the dependent columns, and then shortest first.
        complete: Whether these are all; False if a limit stopped the search.
        rows: The number of rows.
        duplicates: How many of them repeat an earlier row in every column.
        dropped: The number of rows that the table left out because their decision is missing.

    Examples:
        >>> import roughkit as rk
        >>> table = rk.Table({"zip": [1, 2, 3, 3], "town": ["x", "x", "y", "y"]})
        >>> rk.find_dependencies(table).to_dict()["dependencies"]
        [{'from': ['zip'], 'to': 'town'}]
    """

    dependencies: list[Dependency]

    def _records(self) -> list[Any]:
        return [{"from": own, "to": name} for own, name in self.dependencies]

    def _grid(self) -> TextTable:
        rows = [[label(name), in_braces(own)] for own, name in self.dependencies]
        return TextTable(["column", "is determined by"], rows)

    def to_dict(self) -> dict[str, Any]:
        """Convert the result to values that JSON can hold.

        Returns:
            One entry per field. Each dependency has the keys 'from' and 'to'.
        """
        return vars(self) | {"dependencies": self._records()}

    def summary(self) -> Summary:
        """Describe the dependencies for display.

        Returns:
            The 20 with the fewest columns, and the number of duplicate rows.
        """
        shortest = sorted(self.dependencies, key=lambda it: len(it.determinant))[:_SHOWN]
        rows = [[name, listing(own, 40) or "(it is constant)"] for own, name in shortest]
        noun = "minimal functional dependency", "minimal functional dependencies"
        shown = TextTable(["column", "is determined by"], rows)
        return self._summary(len(self.dependencies), noun, shown)


def find_keys(
    table: Table,
    *,
    limit: int | None = None,
    time_limit: float | None = None,
    jobs: int | None = None,
) -> Keys:
    """Find all minimal keys: the least sets of columns in which no two different rows are equal.

    They are the reducts of the table as an information table, with every value compared by
    equality and a missing value equal only to another. All columns count, the decision and the
    identifiers too, unless they were excluded. Rows that are equal in all of them count once.

    Args:
        table: The table.
        limit: The largest number of keys to find. The default is 100,000. The first ones found are
            not necessarily the shortest.
        time_limit: Seconds after which the search stops.
        jobs: The number of threads; by default, one per core.

    Returns:
        The keys, shortest first, and whether they are all.

    Raises:
        InputError: If `table` is not a `Table`, or a limit or `jobs` is out of range.

    Notes:
        The number of keys can be exponential in the number of columns. Each is checked in time at
        most linear in the rows; pairs of rows are only sampled.

    See Also:
        `find_dependencies`: finds what determines each column.
        `list_reducts`: lists the reducts under any per-attribute model.

    References:
        J. Birnick, T. Bläsius, T. Friedrich, F. Naumann, T. Papenbrock and M. Schirneck, "Hitting
            set enumeration with partial information for unique column combination discovery",
            Proceedings of the VLDB Endowment 13, 2020.

    Examples:
        >>> import roughkit as rk
        >>> rk.find_keys(rk.examples.golf()).keys[0]
        ['outlook', 'temperature', 'humidity', 'wind']
    """
    limits = Limits(LISTED if limit is None else limit, time_limit)
    with threads(jobs):
        names, search, sizes = _prepare(table)
        found, is_whole = _collect(limits, limits.answers, search.of_classes())
    return Keys(keys=in_order(found, names), complete=is_whole, **sizes)


def find_dependencies(
    table: Table,
    *,
    limit: int | None = None,
    time_limit: float | None = None,
    jobs: int | None = None,
) -> Dependencies:
    """Find all minimal functional dependencies X → a, where a is not in X.

    X determines a if any two rows that are equal in X are equal in a. The minimal X are the reducts
    with a as the decision, provided that all other columns determine it. The columns and their
    equality are those of `find_keys`.

    Args:
        table: The table.
        limit: The largest number of dependencies to find, from the first column on. The default is
            100,000.
        time_limit: Seconds after which the search stops.
        jobs: The number of threads; by default, one per core.

    Returns:
        The dependencies, and whether they are all.

    Raises:
        InputError: If `table` is not a `Table`, or a limit or `jobs` is out of range.

    Notes:
        It runs one search like that of `find_keys` for each column.

    See Also:
        `find_keys`: finds what determines the whole row.
        `audit`: finds the columns that one other determines beyond chance.

    Examples:
        >>> import roughkit as rk
        >>> found = rk.find_dependencies(rk.examples.golf())
        >>> [own for own, name in found.dependencies if name == "play"]
        [['outlook', 'temperature', 'wind'], ['outlook', 'humidity', 'wind']]
    """
    limits = Limits(LISTED if limit is None else limit, time_limit)
    found, is_whole = list[Dependency](), True
    with threads(jobs):
        names, search, sizes = _prepare(table)
        for part in itertools.batched(range(len(names)), _AT_ONCE, strict=False):
            searches = list(map(search.of_attribute, part))
            job = partial(_collect, limits, limits.answers - len(found))
            for a, (own, is_all) in zip(part, parallel_map(job, searches), strict=True):
                with without_collection():
                    found += map(Dependency, in_order(own, names), itertools.repeat(names[a]))
                is_whole &= is_all and len(found) <= limits.answers
            if not is_whole:
                break
    return Dependencies(dependencies=found[: limits.answers], complete=is_whole, **sizes)


def _prepare(table: Table) -> tuple[list[str], Determinants, dict[str, int]]:
    """The names of the columns that count, the searches in their distinct rows, and the sizes."""
    check_table(table)
    names = [
        name
        for name in table.columns
        if table.set_aside.get(name) != EXCLUDED
        and not table.column(name).aside.startswith("it holds")
    ]
    columns = list(map(table.column, names))
    first = merge_rows(table.with_columns(columns, None), None).first
    search = Determinants(codes_at(columns, first), np.arange(len(first), dtype=np.int32))
    sizes = {"rows": len(table), "duplicates": len(table) - len(first), "dropped": table.dropped}
    return names, search, sizes


def _collect(
    limits: Limits, most: int, batches: Iterator[SetFamily]
) -> tuple[list[SetFamily], bool]:
    """Up to `most` sets within the time limit, and whether they are all."""
    kept = []
    with contextlib.suppress(OutOfTimeError), limits.stoppable():
        for batch in batches:
            kept.append(batch[:most])
            if (most := most - len(batch)) < 0:
                return kept, False
            report("Searching")
        return kept, True
    return kept, False
