"""Turning numbers and labels into columns of codes."""

import contextlib
import datetime
import decimal
import math
import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np

from roughkit.arrays import Array, Codes, Floats, Integers
from roughkit.data.column import Column
from roughkit.data.scale import EXACT_WHOLE
from roughkit.execution import map_slices

_WORTH_A_LOOKUP, _WORTH_A_KERNEL = 512, 100_000
_CELLS_AT_ONCE = 1 << 18
_TIMES = (datetime.date | np.datetime64, "M8"), (datetime.timedelta | np.timedelta64, "m8")
_BY_TEXT = np.float16, np.float32, int  # the shortest decimal; or infinite, if too large


def encode_numbers(names: Sequence[str], block: Array) -> list[Column]:
    """Encode a matrix of numbers of shape (columns, rows). NaN is a missing value."""
    size = block.shape[1]
    if block.dtype.kind in "iu" and size >= _WORTH_A_LOOKUP and (small := _narrowed(block)):
        block, low, high = small
        parts = map_slices(lambda it: _look_up(names[it], block[it], low, high), *block.shape)
    elif block.dtype == np.float64 and (size >= _WORTH_A_KERNEL or _mostly_repeats(block)):
        parts = map_slices(
            lambda it: list(map(_by_hash, names[it], block[it], strict=True)),
            len(block),
            20 * size,
            longest=4,
        )
    else:
        parts = map_slices(
            lambda part: _rank(names[part], block[part]),
            len(block),
            20 * size,
            longest=max(1, _CELLS_AT_ONCE // max(1, size)),
        )
    return [column for part in parts for column in part]


def _mostly_repeats(block: Floats) -> bool:
    """Whether long columns mostly hold one value each, such as 0, which makes sorting them slow."""
    if block.shape[1] < 4 * _WORTH_A_LOOKUP:
        return False
    repeats = block[:, :64] == block[:, 1:65]
    return bool(2 * np.count_nonzero(repeats) > repeats.size)


def _narrowed(block: Array) -> tuple[Codes, int, int] | None:
    """Integers shifted to start at 1, with the original minimum and maximum; None if too wide."""
    size = block.shape[1]
    ends = map_slices(lambda part: (block[:, part].min(), block[:, part].max()), size, len(block))
    low, high = int(min(end[0] for end in ends)), int(max(end[1] for end in ends))
    if high - low > size or max(-low, high) >= 2**30:
        return None
    shifted = np.empty(block.shape, np.int32)

    def shift(part: slice) -> None:
        shifted[:, part] = block[:, part]
        shifted[:, part] -= low - 1

    map_slices(shift, size, len(block), longest=max(64, _CELLS_AT_ONCE // len(block)))
    return shifted, low, high


def _look_up(names: Sequence[str], block: Codes, low: int, high: int) -> list[Column]:
    from roughkit.data.counting import count_codes

    values, counts = np.arange(low, high + 1), np.zeros((len(block), high - low + 2), np.int64)
    count_codes(block, np.arange(len(block)) * counts.shape[1], counts.ravel())
    present = counts > 0
    ends = counts.shape[1] - present[:, ::-1].argmax(axis=1)
    has_gaps = present.sum(axis=1) < ends - 1
    columns = []
    for name, codes, own, end, gaps in zip(names, block, counts, ends, has_gaps, strict=True):
        column = Column(name, codes, values[: end - 1], own[:end], True)
        columns.append(column.take(slice(None)) if gaps else column)
    return columns


def _by_hash(name: str, line: Floats) -> Column:
    """Encode floats by sorting only the distinct ones; or all, if over a quarter are distinct."""
    from roughkit.data.counting import number_words

    words, most = np.ascontiguousarray(line).view(np.uint64), len(line) // 4
    words.flags.writeable = False  # so that one compiled version serves all
    slots, distinct = np.zeros(2 << most.bit_length(), np.int32), np.empty(most, np.uint64)
    indices = np.empty(len(line), np.int32)
    if count := number_words(words, slots, distinct, indices):
        return encode_values(name, indices, distinct[:count].view(float))
    return _rank([name], words.view(float)[None])[0]


def _rank(names: Sequence[str], block: Array) -> list[Column]:
    """Encode a matrix of shape (columns, rows) by sorting each column."""
    width, size = block.shape
    block = np.array(block, order="C")
    missing = np.zeros(width, np.int64)
    infinite: Any = np.zeros(width, bool)
    if block.dtype.kind == "f" and not np.isfinite(block).all():
        infinite, is_missing = np.isinf(block).any(axis=1), np.isnan(block)
        missing = is_missing.sum(axis=1)
        block[is_missing & ~infinite[:, None]] = np.inf  # sorting is far slower with NaN
    order = np.argsort(block, axis=1)
    order += size * np.arange(width)[:, None]
    rising = block.take(order)
    opens = np.ones(block.shape, bool)
    np.not_equal(rising[:, 1:], rising[:, :-1], out=opens[:, 1:])
    known = np.arange(size) < (size - missing)[:, None]
    opens &= known
    codes = np.empty(block.shape, np.int32)
    codes.ravel()[order] = np.cumsum(opens, axis=1, dtype=np.int32) * known
    # With a mark before each column, the gaps between marks are the counts, missing values first.
    marks = np.flatnonzero(np.concatenate((np.ones((width, 1), bool), opens), axis=1))
    counts = np.diff(marks, append=width * (size + 1))
    ends = np.cumsum(opens.sum(axis=1) + 1)
    firsts = np.concatenate(([0], ends[:-1]))
    counts[ends - 1] -= missing
    counts[firsts] = missing
    values = _shortest_decimals(rising[opens])
    columns = []
    for i, (first, end) in enumerate(zip(firsts.tolist(), ends.tolist(), strict=True)):
        own = values[first - i : end - i - 1]
        columns.append(Column(names[i], codes[i], own, counts[first:end], True))
    for i in np.flatnonzero(infinite).tolist():
        row = np.isinf(block[i]).argmax()
        problem = f"has an infinite value in row {row}; make it a missing value or a finite number"
        columns[i] = columns[i]._replace(problem=f"column {names[i]!r} {problem}")
    return columns


def _shortest_decimals(values: Array) -> Array:
    if values.dtype.kind != "f" or values.dtype.itemsize >= 8:
        return values
    import polars as pl

    return pl.Series(values.astype(np.float32)).cast(pl.String).cast(pl.Float64).to_numpy()


def encode_labels(name: str, indices: Array, labels: Sequence[Any]) -> Column:
    """Encode a column whose row x holds `labels[indices[x]]`.

    Labels may repeat. None, NaN and an index of -1 or `len(labels)` are missing values. If all
    labels are numbers, or all are dates, durations or times of day, the column is numeric.
    """
    if set(map(type, labels)) == {str}:
        return _recode(name, indices, labels, np.array(sorted(set(labels)), object))
    present = [None if _is_missing(label) else label for label in labels]
    distinct: set[Any] = set(present) - {None}
    kinds = set(map(type, distinct))
    for family, dtype in _TIMES:
        if kinds and all(issubclass(kind, family) for kind in kinds):
            in_utc = any(getattr(it, "tzinfo", None) for it in distinct)
            return encode_times(name, indices, _as_times(present, dtype))._replace(in_utc=in_utc)
    if kinds == {datetime.time} and not any(it.tzinfo for it in distinct):
        day = datetime.datetime.min
        spans = [it and datetime.datetime.combine(day, it) - day for it in present]
        return encode_times(name, indices, np.array(spans, "m8[us]"))._replace(is_clock=True)
    if kinds and all(issubclass(k, numbers.Real | decimal.Decimal) for k in kinds - {bool}):
        if not all(issubclass(kind, numbers.Integral) for kind in kinds):
            floats = {it: float(str(it) if type(it) in _BY_TEXT else it) for it in distinct}
            held = {it for label, it in floats.items() if math.isfinite(it) or it == label}
            if len(held) == len(distinct):  # else they stay labels, to stay apart
                return encode_values(name, indices, np.array([*map(floats.get, present)], float))
        elif kinds != {bool} and (dtype := _integer_type(min(distinct), max(distinct))):
            return _recode(name, indices, present, np.array(sorted(distinct), dtype))
    if len(kinds) == 1 and kinds <= {str, int}:
        rising = sorted(distinct)
    else:
        rising = sorted(distinct, key=lambda it: (type(it).__name__, str(it)))
    return _recode(name, indices, present, np.fromiter(rising, object, len(rising)))


def _integer_type(low: int, high: int) -> str:
    return "i8" if low >= -(2**63) and high < 2**63 else "u8" if low >= 0 and high < 2**64 else ""


def _as_times(labels: list[Any], dtype: str) -> Array:
    """Labels as NumPy times in microseconds, or in nanoseconds if any label needs them."""
    times = [_in_utc(it) for it in labels]
    coarse = np.array(times, f"{dtype}[us]")
    nanoseconds = np.array([*map(_nanoseconds, times)], "m8[ns]")
    return coarse + nanoseconds if nanoseconds.any() else coarse


def _nanoseconds(time: Any) -> int:
    if isinstance(time, np.datetime64 | np.timedelta64):
        return int(time.astype(np.int64)) % 1000 if "[ns]" in time.dtype.name else 0
    return getattr(time, "nanosecond", 0) or getattr(time, "nanoseconds", 0)


def encode_times(name: str, indices: Array, times: Array) -> Column:
    """Encode the rows `times[indices]`, in microseconds if that is exact, else in nanoseconds."""
    for unit in "us", "ns":
        with contextlib.suppress(OverflowError):
            converted = times.astype(f"{times.dtype.kind}8[{unit}]")
            if np.array_equal(converted.astype(times.dtype).view(np.int64), times.view(np.int64)):
                return encode_values(name, indices, converted)
    return Column.unusable(name, len(indices), "times that are too far or too fine")


def _recode(name: str, indices: Array, labels: Sequence[Any], values: Array) -> Column:
    code_of = {label: code for code, label in enumerate(values.tolist(), 1)}
    lookup = np.array([*(code_of.get(label, 0) for label in labels), 0], np.int32)
    return _counted(name, lookup, indices, values)


def encode_values(name: str, indices: Array, values: Array) -> Column:
    """Encode the rows `values[indices]`. The numbers or times may repeat and need not be sorted."""
    known = ~np.isnan(values)
    rising, ranks = np.unique(values[known], return_inverse=True)
    lookup = np.zeros(len(values) + 1, np.int32)
    lookup[:-1][known] = ranks + 1
    column = _counted(name, lookup, indices, rising)
    if values.dtype.kind == "f" and np.isinf(values).any():
        return _rank([name], np.append(values, np.nan)[indices][None])[0]
    return column


def _counted(name: str, lookup: Codes, indices: Array, values: Array) -> Column:
    codes, counts = looked_up(lookup, indices, len(values) + 1)
    column = Column(name, codes, values, counts, values.dtype != object)
    return column if counts[1:].all() else column.take(slice(None))


def looked_up(lookup: Codes, indices: Array, size: int) -> tuple[Codes, Integers]:
    """The code for each index, and how often each code below `size` occurs."""
    if len(indices) < _WORTH_A_KERNEL:
        codes = lookup.take(indices)
        return codes, np.bincount(codes, minlength=size)
    from roughkit.data.counting import recode

    codes, counts = np.empty(len(indices), np.int32), np.zeros(size, np.int64)
    recode(lookup, np.require(indices, np.int32, ["C", "W"]), codes, counts)
    return codes, counts


def _is_missing(label: Any) -> bool:
    try:
        return label is None or bool(label != label)
    except TypeError, decimal.InvalidOperation:  # pandas.NA, or a signalling NaN
        return True


def _in_utc(instant: Any) -> Any:
    if getattr(instant, "tzinfo", None):
        return instant.astimezone(datetime.UTC).replace(tzinfo=None)
    return instant


def whole_as_integers(column: Column) -> Column:
    """The column with 1.0 as 1, if all its values are whole."""
    values = column.values
    if values.dtype.kind == "f" and column.is_whole and (np.abs(values) < EXACT_WHOLE).all():
        return column._replace(values=values.astype(np.int64))
    return column


def relabelled(column: Column, labels: Sequence[Any]) -> Column:
    """A nominal column with `labels[c - 1]` in place of each code c. None is a missing value."""
    return encode_labels(column.name, column.codes - 1, labels)._replace(
        numeric=False, aside=column.aside, spelled=column.spelled, notation=column.notation
    )
