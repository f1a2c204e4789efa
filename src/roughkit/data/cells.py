"""The one place where text cells become typed columns, for every format."""

import contextlib
import itertools
import re
from collections.abc import Collection
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from roughkit.arrays import Array, Integers, Mask
from roughkit.data import notation
from roughkit.data.column import PLAIN, Column, Notation
from roughkit.data.encode import (
    encode_labels,
    encode_numbers,
    encode_times,
    encode_values,
    looked_up,
    whole_as_integers,
)
from roughkit.data.frames import factorize
from roughkit.data.grid import Grid
from roughkit.data.labels import MISSING_MARKS, are_region_codes, meaning_of, tidy, unify
from roughkit.data.scale import EXACT_WHOLE
from roughkit.data.source import Declarations, ReadOptions, Source
from roughkit.errors import listing
from roughkit.execution import map_slices
from roughkit.machine import check_polars

_TOO_LONG = "numbers too long to tell apart; give it to `nominal` or `exclude`"
_CELLS_AT_ONCE = 1 << 19
_MEASURED = re.compile(r"\W*\d|\w+\s\d\d?,?\s\d{4}")
"""Matches the start of a text that may be a number or a date."""


def type_cells(
    grid: Grid,
    reading: ReadOptions | None = None,
    declared: Declarations | None = None,
    marks: Collection[str] = MISSING_MARKS,
) -> Source:
    """Turn a grid of text into typed columns. `marks` are the texts that mean a missing value."""
    texts = grid.without_columns(set(grid.numbers))
    reading, declared = reading or ReadOptions(), declared or Declarations()
    inference = _TypeInference(texts, reading, declared, grid.names, marks)
    batches: Any = {"longest": max(1, _CELLS_AT_ONCE // max(1, len(grid))), "stage": "Reading"}
    parsed = sorted(grid.numbers)

    def encode(part: slice) -> list[Column]:
        # Polars converts one chunk without nulls several times as fast.
        lines = [grid.numbers[i].rechunk().fill_null(np.nan).to_numpy() for i in parsed[part]]
        block = np.stack(lines) if len(lines) > 1 else lines[0][None]
        return _plain_numbers([grid.names[index] for index in parsed[part]], block)

    numbers, others = (
        itertools.chain.from_iterable(map_slices(function, count, 50 * len(grid), **batches))
        for function, count in ((encode, len(parsed)), (inference.type_batch, len(texts.names)))
    )
    columns = [next(numbers if i in grid.numbers else others) for i in range(len(grid.names))]
    notes = [note for name in grid.names for note in inference.notes.get(name, ())]
    if len(notes) > 20:
        notes[20:] = [f"{len(notes) - 20:,} more notes on columns are hidden."]
    for option in "na", "not_na":
        if unmatched := [
            repr(it) for it in getattr(reading, option) if it not in inference.matched
        ]:
            notes.append(f"No cell holds {listing(unmatched)}, which `{option}` names.")
    if inference.fields:  # whole numbers among labels were parsed only if spelled plainly
        columns = [it._replace(spelled=it.name in inference.labelled) for it in columns]
    if (shared := inference.shared_notation()) != PLAIN:
        columns = [it._replace(notation=it.notation.over(shared)) for it in columns]
    return Source(columns, declared, grid.notes + notes, grid)


def _plain_numbers(names: list[str], block: Array) -> list[Column]:
    return [
        whole_as_integers(it) if len(it.values) and it.values.item(-1).is_integer() else it
        for it in encode_numbers(names, block)
    ]


def parse_labels(column: Column, *, force: bool, reading: ReadOptions | None = None) -> Column:
    """Read a column's labels as numbers or times, as the cells of a file would be.

    If that fails, the column is returned as it is; with `force`, its `problem` then says why.
    """
    check_polars()
    texts = [str(int(it)) if isinstance(it, bool) else str(it) for it in column.labels()]
    grid = Grid.from_rows([column.name], ([text] for text in texts))
    declared = Declarations(numeric={column.name} if force else set())
    typed = type_cells(grid, reading, declared).columns[0]
    if typed.problem and force:
        line, _, why = typed.problem.partition(": ")
        row = (column.codes == int(line.split()[1])).argmax()
        return column._replace(problem=column.problem or f"row {row}: {why}")
    if typed.problem or not (typed.holds_numbers or force):
        return column
    codes = np.concatenate(([0], typed.codes), dtype=np.int32)[column.codes]
    return typed._replace(codes=codes, counts=np.bincount(codes, minlength=len(typed.counts)))


class _TypeInference:
    """Infers the types of a grid's text columns, and collects notes on its choices."""

    def __init__(
        self,
        grid: Grid,
        reading: ReadOptions,
        declared: Declarations,
        names: list[str],
        marks: Collection[str],
    ) -> None:
        self.grid, self.reading, self.declared = grid, reading, declared
        self.fields = reading.schema.among(names) if reading.schema else {}
        self.labelled, self.spelled = reading.labelled(names) | declared.nominal, set[str]()
        self.marks = {*marks, *reading.na} - set(reading.not_na)
        self.levels = reading.levels(names)
        self.numeric_marks = {it: meaning_of(it) for it in reading.na if _is_number(it)}
        self.matched = set[str]()
        self.notes: dict[str, list[str]] = {}

    def shared_notation(self) -> Notation:
        """What the options and the file as a whole say about how cells are written."""
        reading, shown = self.reading, vars(self).get("_mark")
        return Notation(
            decimal=reading.decimal or ("," if shown == "," else None),
            dates=reading.dates,
            na=tuple(sorted(self.marks - MISSING_MARKS)),
            not_na=tuple(reading.not_na),
            keep_case=reading.keep_case,
        )

    def type_batch(self, part: slice) -> list[Column]:
        """Type some columns: plain numbers all at once, the others from their distinct texts."""
        names = self.grid.names[part]
        shape = len(names), len(self.grid)
        cells = self.grid.column(part.start, len(names))
        plain, found = np.zeros(len(names), bool), []
        if len(names) > 1 or self._may_be_plain(cells.head(100)):
            numbers = cells.cast(pl.Float64, strict=False).rechunk().to_numpy(writable=True)
            plain[:] = self._plain(cells, numbers).reshape(shape).all(axis=1)
            if (labels := plain & [name in self.labelled for name in names]).any():
                labels &= ~_are_integers(cells, numbers).reshape(shape).all(axis=1)
                if self.fields or self.levels:  # a level may look like a missing value
                    labels |= plain & [bool(self._levels_of(it) & self.marks) for it in names]
                self.spelled.update(itertools.compress(names, labels))
                plain &= ~labels
            block = numbers.reshape(shape) if plain.all() else numbers.reshape(shape)[plain]
            found = _plain_numbers(list(itertools.compress(names, plain)), block)
        columns = dict(zip(np.flatnonzero(plain).tolist(), found, strict=True))
        if not plain.all():
            odd = cells if not plain.any() else cells.filter(np.repeat(~plain, shape[1]))
            indices, distinct = factorize(odd)
            texts = np.array([*map(tidy, distinct.to_list()), ""], object)
            own: Array
            for i, own in zip(
                np.flatnonzero(~plain).tolist(), indices.reshape(-1, shape[1]), strict=True
            ):
                used = texts
                if len(names) > 1:
                    present = np.unique(own)
                    used, own = texts[present], present.searchsorted(own)
                columns[i] = self._type_texts(names[i], own, used.tolist())
        return [columns[index] for index in range(len(names))]

    def _may_be_plain(self, cells: pl.Series) -> bool:
        return bool(
            self._plain(cells, cells.cast(pl.Float64, strict=False).to_numpy(writable=True)).all()
        )

    def _plain(self, cells: pl.Series, numbers: Array) -> Mask:
        """Which cells are missing values, or numbers that can be read in one way only."""
        plain: Mask = np.abs(numbers) < EXACT_WHOLE
        if self._mark == "," or (self._mark is None and self.grid.separator == ";"):
            plain &= ~cells.str.contains(".", literal=True).fill_null(False).to_numpy()
        padded = (cells >= "00") & (cells < "0:")  # a zero, then a digit
        if padded.any():
            plain &= ~padded.fill_null(False).to_numpy()
        if not self.reading.na and len(plain) - np.count_nonzero(plain) == cells.null_count():
            plain[:] = True
        else:
            missing = cells.is_in(list(self.marks)).fill_null(True).to_numpy()
            self.matched.update(it for it in self.reading.na if (cells == it).any())
            for mark, number in self.numeric_marks.items():
                if (equal := plain & (numbers == float(number))).any():
                    self.matched.add(mark)
                    missing = missing | equal
            numbers[missing] = np.nan
            plain |= missing
        return plain

    def _levels_of(self, name: str) -> set[Any]:
        """The labels that are declared for a column. They are values, whatever they look like."""
        return set(self.fields[name].levels if name in self.fields else self.levels.get(name, ()))

    def _known(self, name: str, texts: list[str]) -> Mask:
        """Which of a column's distinct texts are not missing values."""
        marks = self.marks - self._levels_of(name) if self.fields or self.levels else self.marks
        if field := self.fields.get(name):
            marks = marks - set(field.notation.not_na)
            if field.type == "numeric":
                marks |= set(field.notation.na)
        is_known = np.array([bool(text) and text not in marks for text in texts])
        self.matched.update(it for it in (*self.reading.na, *self.reading.not_na) if it in texts)
        if self.numeric_marks:
            bare = notation.without_unit(notation.plain_form(pl.Series(texts, dtype=pl.String)))
            numbers = notation.parse_numbers(bare, self._mark or ".")
            is_plain = ~bare.str.contains(notation.LEADING_ZERO).to_numpy()
            for mark, number in self.numeric_marks.items():
                if (equal := is_plain & (numbers == float(number))).any():
                    self.matched.add(mark)
                    is_known &= ~equal
        is_open = "NA" in marks and "NA" not in self.reading.na and not field and "NA" in texts
        if is_open and are_region_codes(list(itertools.compress(texts, is_known))):
            self._note(name, "read 'NA' as a code like the others (`na='NA'` makes it missing)")
            is_known |= np.array(texts) == "NA"
        return is_known

    @cached_property
    def _mark(self) -> str | None:
        """The file's decimal mark, as given or learnt, or as a sample suggests; None if unknown."""
        learnt = (it.notation.decimal for it in self.fields.values())
        if mark := self.reading.decimal or next(filter(None, learnt), None):
            return mark
        cells = self.grid.sample()
        sample = notation.plain_form(cells.filter(cells.str.contains("[.,]")))
        points, commas = (notation.decimal_evidence(sample, mark) for mark in ".,")
        return "," if commas > points else "." if points else None

    def _type_texts(self, name: str, indices: Array, texts: list[str]) -> Column:
        """Type one column, whose row x holds `texts[indices[x]]`. The texts must be tidied."""
        is_known = self._known(name, texts)
        lookup = (np.cumsum(is_known) * is_known).astype(np.int32)
        texts = list(itertools.compress(texts, is_known))
        indices, counts = looked_up(lookup, indices, len(texts) + 1)
        indices, counts = np.subtract(indices, 1, out=indices), counts[1:]
        problem = ""
        may_measure = any(map(_MEASURED.match, texts[:: max(1, len(texts) // 200)]))
        if name in self.fields and name in self.labelled:
            return encode_labels(name, indices, texts)  # the schema knows their spellings
        if name in self.spelled:
            return _spelled_numbers(name, indices, texts)
        if self._is_numeric(name) or (may_measure and name not in self.declared.nominal):
            measured = self._measure(name, indices, texts, counts)
            if name in self.labelled:
                self.notes.pop(name, None)
                if isinstance(measured, Column):
                    return _spelled_numbers(name, indices, texts)
            if isinstance(measured, Column):
                return measured
            problem = measured
        keep_case = self.reading.keep_case or name in self.declared.nominal
        renamed = {} if name in self.levels else unify(texts, counts.tolist(), keep_case=keep_case)
        if renamed:
            pairs = listing((f"{old!r} as {new!r}" for old, new in sorted(renamed.items())), 4)
            self._note(name, f"read {pairs}" + " (`keep_case=True` keeps case)" * (not keep_case))
        labels = [renamed.get(text, text) for text in texts]
        written = Notation(spellings=tuple(sorted(renamed.items()))) if renamed else PLAIN
        return encode_labels(name, indices, labels)._replace(problem=problem, notation=written)

    def _is_numeric(self, name: str) -> bool:
        """Whether the file or the schema says that a column holds numbers or times."""
        return name in self.declared.numeric or name in self.fields

    def _measure(
        self, name: str, indices: Array, texts: list[str], counts: Integers
    ) -> Column | str:
        """Parse a column as numbers, dates or durations.

        If that fails, return an error message when the column seems meant as such, and '' when it
        should be read as labels.
        """
        plain = notation.plain_form(pl.Series(texts, dtype=pl.String))
        if field := self.fields.get(name):  # forms that only the schema can settle
            plain = plain.str.replace("(?i)^true$", "1").str.replace("(?i)^false$", "0")
            if field.holds == "durations":
                plain = plain.str.replace(r"^(-?\d+ days?)$", "$1 00:00:00")
        bare, unit = notation.split_unit(plain)
        dates = plain.str.contains(notation.DATE_LIKE).to_numpy()
        numbers = bare.str.contains(notation.NUMBER_LIKE).to_numpy() & ~dates
        forced = self._is_numeric(name)
        if len(plain) and plain.str.contains(notation.CLOCK).all():
            times = notation.parse_clock(plain)
            if not np.isnan(times).any():
                self._note(name, "read as times of day")
                return encode_times(name, indices, times)._replace(is_clock=True)
        if plain.str.contains(notation.DURATION).all() and len(plain):
            durations = notation.parse_durations(plain.to_list())
            return "" if durations is None else encode_times(name, indices, durations)
        if dates.sum() > numbers.sum():
            kind, like = "date", dates
            values, other, order = self._as_dates(name, plain)
            option, written = "`dates='day-first'` or `dates='month-first'`", Notation(dates=order)
        else:
            kind, like = "number", numbers
            values, other, mark = self._as_numbers(bare)
            option, written = "`decimal='.'` or `decimal=','`", Notation(mark, unit=unit)
            padded = bare.filter(like).str.contains(notation.LEADING_ZERO).any()
            too_long = (np.abs(values) >= EXACT_WHOLE) & bare.str.contains(r"^[-+]?\d+$").to_numpy()
            if padded and not forced and like.all() and not too_long.any():
                example = bare.filter(bare.str.contains(notation.LEADING_ZERO))[0]
                remedy = f"`numeric={[name]}` reads numbers"
                self._note(name, f"read as labels, since {example!r} has a leading zero ({remedy})")
            if (padded or too_long.any()) and not forced:
                return ""
            if too_long.any() and bare.str.contains(r"^[-+]?[0-9]{1,20}$").all():
                whole = encode_labels(name, indices, list(map(int, bare)))
                if whole.numeric:
                    return whole
            if bare.filter(too_long).n_unique() > len(np.unique(values[too_long])):
                return f"line {self.grid.lines[0]} on: column {name!r} has {_TOO_LONG}"
        good = np.isfinite(values)

        def fault(wrong: Mask, cause: str) -> str:
            row = np.append(wrong, False)[indices].argmax()
            return (
                f"line {self.grid.lines[row]}: {texts[indices[row]]!r} in column {name!r} {cause}"
            )

        if good.all():
            if (differ := values != other).any() and np.isfinite(other).all():
                return fault(differ, f"can be read in two ways; give {option}")
            if kind == "date":
                self._note(name, "read as dates, counted in days")
                in_utc = bool(plain.str.contains(notation.ZONE).any())
                return encode_values(name, indices, values)._replace(
                    in_utc=in_utc, notation=written
                )
            if not np.array_equal(values, plain.cast(pl.Float64, strict=False).to_numpy()):
                example = (values != plain.cast(pl.Float64, strict=False).to_numpy()).argmax()
                self._note(name, f"read {texts[example]!r} as {values[example]:.15g}")
            return whole_as_integers(encode_values(name, indices, values))._replace(
                notation=written
            )
        if like.all() and np.isinf(values).any():
            return fault(
                np.isinf(values), "is an infinite value; make it a missing value or a finite number"
            )
        if forced or (good.any() and _seems_measured(values[good], counts[good], (~like).sum())):
            remedy = (
                "mend it, or name it as a missing value with `na`"
                if forced
                else "mend it, name it as a missing value with `na`, or give the column to "
                "`nominal` or `exclude`"
            )
            if np.flatnonzero(~good).tolist() == [indices[0]] and counts[indices[0]] == 1:
                remedy = f"if this is a row of units, remove it; else {remedy}"
            return fault(~good, f"is not a {kind}{'' if forced else ' like the others'}; {remedy}")
        if 2 * counts[good].sum() > counts.sum() and not 2 * len(texts) > counts.sum() > 40:
            word = min(text for text, fine in zip(texts, good, strict=True) if not fine)
            self._note(name, f"read as categories, since it holds {word!r} beside {kind}s")
        return ""

    def _as_numbers(self, texts: pl.Series) -> tuple[Array, Array, str | None]:
        """The likelier parse, the alternative one (or the same again), and the mark, if known."""
        mark = self._mark
        if mark is None:
            mark = next((it for it in ",." if notation.decimal_evidence(texts, it)), None)
        # Between commas, 1,234 is a thousand; 1.234 is one only between semicolons.
        unsure = "[.,]" if self.grid.separator == ";" else ","
        values = other = notation.parse_numbers(texts, mark or ".")
        if mark is None and self.grid.separator != "," and texts.str.contains(unsure).any():
            other = notation.parse_numbers(texts, ",")
        elif self.fields and not self.reading.decimal and np.isnan(values).any():
            # Another program may have written this batch, with the other mark.
            theirs = notation.parse_numbers(texts, "." if mark == "," else ",")
            if not np.isnan(theirs).any():
                return theirs, np.where(np.isnan(values), theirs, values), None
        return values, other, mark

    def _as_dates(self, name: str, texts: pl.Series) -> tuple[Array, Array, str | None]:
        """The likelier parse, the alternative one, and the order if only one of them fits."""
        given = self.reading.dates or (name in self.fields and self.fields[name].notation.dates)
        orders = [given] if given else ["day-first", "month-first"]
        readings = sorted(
            ((notation.parse_dates(texts, order), order) for order in orders),
            key=lambda it: np.isnan(it[0]).sum(),
        )
        (values, order), (other, _) = readings[0], readings[-1]
        return values, other, order if np.isnan(other).any() else None

    def _note(self, name: str, text: str) -> None:
        self.notes.setdefault(name, []).append(f"In {name}: {text}.")


def _is_number(mark: str) -> bool:
    return isinstance(meaning_of(mark), Decimal) and not re.match(notation.LEADING_ZERO, mark)


def _are_integers(cells: pl.Series, numbers: Array) -> Mask:
    """Which plain cells are missing, or whole numbers in their one usual spelling."""
    is_usual = cells.str.contains(r"^(?:0|-?[1-9]\d*)$").fill_null(True).to_numpy()
    return is_usual | np.isnan(numbers)


def _spelled_numbers(name: str, indices: Array, texts: list[str]) -> Column:
    """Encode numeric-looking labels. They stay text unless all print as written, unlike 250.10."""
    for kind in int, float:
        with contextlib.suppress(ValueError):
            if all(repr(kind(text)) == text for text in texts):
                return encode_labels(name, indices, list(map(kind, texts)))._replace(spelled=True)
    return encode_labels(name, indices, texts)._replace(spelled=True)


def _seems_measured(values: Array, counts: Integers, words: int) -> bool:
    """Whether a mixed column looks like measurements with a few stray words, rather than codes."""
    if words > max(5, len(values) // 10) or words >= len(values):
        return False
    if values.dtype.kind == "M" or len(values) > 10 or counts.sum() < 2 * len(values):
        return True
    return bool((values != values.round()).any())
