"""Columns that add nothing: constants, copies, and those that one other column determines."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from roughkit._engine import Partition, codes_at
from roughkit.arrays import Codes, Integers
from roughkit.data.column import Column
from roughkit.execution import report

_RISK, _FEW_ROWS = 0.05, 20


@dataclass(frozen=True)
class Redundancy:
    """A column that is 'constant', or a 'copy' of the column `by`, or 'determined' by it."""

    column: str
    kind: str
    by: str | None = None


def find_redundant(columns: Sequence[Column], rows: Integers) -> list[Redundancy]:
    """The redundant columns, in their order, judged on the distinct `rows`.

    A column of nearly unique values determines any other by accident. So a dependency counts only
    if independent columns would show one, among all pairs, in under 5% of the tables.
    """
    codes, found = codes_at(columns, rows), dict[int, Redundancy]()
    counts = [np.bincount(it) for it in codes]
    sizes = np.array([np.count_nonzero(it) for it in counts], np.int64)
    surprise = np.array([math.log(len(rows) / it.max()) for it in counts])
    needed = math.log(max(1, len(columns)) ** 2 / _RISK)
    if len(rows) < _FEW_ROWS:  # nothing is beyond chance here, so a third of the rows must repeat
        surprise, needed = np.ones(len(columns)), len(rows) / 3
    originals: dict[bytes, int] = {}
    for a, (column, line) in enumerate(zip(columns, codes, strict=True)):
        is_evident = (len(rows) - sizes[a]) * surprise[a] >= needed
        pattern = _pattern(column, line, is_evident=is_evident)
        if sizes[a] == 1:
            found[a] = Redundancy(column.name, "constant")
        elif (first := originals.setdefault(pattern, a)) != a:
            found[a] = Redundancy(column.name, "copy", columns[first].name)
    left = np.array([a for a in range(len(columns)) if a not in found], np.int64)
    can_tell = (len(rows) - sizes[left]) * surprise[left].max(initial=0) >= needed
    hopeful = left[can_tell & (sizes[left] > sizes[left].min(initial=len(rows)))]
    for done, a in enumerate(hopeful[np.argsort(sizes[hopeful], kind="stable")].tolist()):
        report("Comparing columns", done, len(hopeful))
        is_possible = (sizes[left] < sizes[a]) & ((len(rows) - sizes[a]) * surprise[left] >= needed)
        for b in _determined(codes, a, left[is_possible]):
            found.setdefault(b, Redundancy(columns[b].name, "determined", columns[a].name))
    return [found[a] for a in sorted(found)]


def _pattern(column: Column, line: Codes, *, is_evident: bool) -> bytes:
    """A digest that copies share: of the partition if that is evidence, else of the order."""
    if is_evident:
        content = Partition(line.astype(np.int64)).numbered()[1].tobytes()
    elif column.numeric and len(column.values) >= _FEW_ROWS:
        content = line.tobytes()
    else:
        content = line.tobytes() + repr(column.values.tolist()).encode()
    return hashlib.blake2b(content).digest()


def _determined(codes: Codes, a: int, candidates: Integers) -> list[int]:
    """Those of some columns that column a determines. Most fail on the first few rows."""
    if not len(candidates):
        return []
    firsts, blocks = Partition(codes[a].astype(np.int64)).numbered()
    xs = np.flatnonzero(firsts[blocks] != np.arange(len(blocks)))
    start, step = 0, 4
    while len(candidates) and start < len(xs):
        some, lines = xs[start : start + step], candidates[:, None]
        candidates = candidates[
            (codes[lines, some] == codes[lines, firsts[blocks[some]]]).all(axis=1)
        ]
        start, step = start + step, min(4 * step, 1 + (1 << 22) // max(1, len(candidates)))
    return candidates.tolist()
