"""The ordering procedure for bireducts: add rows and drop attributes while no conflict arises."""

import numpy as np

from roughkit._engine import bits, simd
from roughkit._engine.bitmaps import Query, conflicts_in
from roughkit._engine.bits import ONE
from roughkit._engine.index import NeighborhoodIndex
from roughkit._engine.indexed import TableGranulation
from roughkit._engine.scans import ROWS_PER_SCAN, BoxPruning, may_meet
from roughkit.arrays import NONE, Codes, Integers, Mask, Words
from roughkit.compiler import inline, kernel, scramble
from roughkit.execution import report

_VISITS_PER_CALL = 2_000_000


class Walk:
    """The procedure's state: distinct rows, the `members`, with no conflict under `attributes`."""

    def __init__(self, attributes: list[int]) -> None:
        self.attributes = attributes
        self.members = NONE

    def offer(self, rows: Integers) -> None:
        """Add each of the rows, in turn, that causes no conflict."""
        raise NotImplementedError

    def try_without(self, attribute: int) -> None:
        """Drop an attribute, if that causes no conflict."""
        raise NotImplementedError


def start_walk(granules: TableGranulation, attributes: list[int]) -> Walk:
    """Start the procedure with no rows and the given attributes of a per-attribute model."""
    if granules.is_partition:
        return _HashedWalk(granules.fitted.contents, attributes)
    return _IndexedWalk([it.index for it in granules.fitted.sides], attributes)


class _HashedWalk(Walk):
    """For equivalences: a hash table holds one member of each block."""

    def __init__(self, codes: Codes, attributes: list[int]) -> None:
        super().__init__(attributes)
        self._codes = codes
        self._table = self._empty_table()

    def _empty_table(self) -> Codes:
        return np.zeros(2 << self._codes.shape[1].bit_length(), np.int32)

    def offer(self, rows: Integers) -> None:
        taken = np.empty(len(rows), bool)
        _insert(self._codes, np.array(self.attributes, np.int64), rows, False, self._table, taken)
        self.members = np.concatenate((self.members, rows[taken]))

    def try_without(self, attribute: int) -> None:
        fewer, table = [a for a in self.attributes if a != attribute], self._empty_table()
        taken = np.empty(len(self.members), bool)
        if _insert(self._codes, np.array(fewer, np.int64), self.members, True, table, taken):
            self.attributes, self._table = fewer, table


@kernel
def _insert(
    codes: Codes, attributes: Integers, rows: Integers, strict: bool, table: Codes, taken: Mask
) -> bool:
    """Enter `rows` in a hash table of blocks; taken[i] says if rows[i] agrees with its entry.

    A block is the rows with equal codes under `attributes`, and its entry is the first one seen.
    `table` uses open addressing, and holds row + 1, or 0 in a free slot. Its length must be a power
    of two above the number of blocks. If `strict`, the first row that disagrees ends the call with
    False. Otherwise it returns True.
    """
    decision, wrap = len(codes) - 1, np.uint64(len(table) - 1)
    for i, x in enumerate(rows):
        key = 0
        for a in attributes:
            key = key * 0x5851F42D4C957F2D + codes[a, np.uint64(x)]
        slot = scramble(key) & wrap
        while table[slot] and _differ(codes, attributes, x, table[slot] - 1):
            slot = (slot + ONE) & wrap
        if not table[slot]:
            table[slot] = x + 1
        taken[i] = codes[decision, x] == codes[decision, table[slot] - 1]
        if strict and not taken[i]:
            return False
    return True


@inline
def _differ(codes: Codes, attributes: Integers, x: int, y: int) -> bool:
    """Whether the rows x and y have different codes under any of the attributes."""
    for a in attributes:  # noqa: SIM110
        if codes[a, np.uint64(x)] != codes[a, np.uint64(y)]:
            return True
    return False


class _IndexedWalk(Walk):
    """For tolerances. Conflicts need not be mutual, so it also tracks those of the members."""

    def __init__(self, sides: list[NeighborhoodIndex], attributes: list[int]) -> None:
        super().__init__(attributes)
        self._sides, index = sides, sides[0]
        # A tree gives the rows other positions, which two sides would not share.
        self._tree = tree = index.tree(attributes, NONE, index.size) if len(sides) == 1 else None
        self._positions = tree.positions if tree else np.arange(index.size)
        self._size = len(tree.rows) if tree else index.size
        self._sets = bits.zeros(2, self._size)

    def offer(self, rows: Integers) -> None:
        self._admit(self.attributes, rows, self._sets, strict=False)
        is_member = bits.unpack(self._sets[0], self._size)[self._positions[rows]]
        self.members = np.concatenate((self.members, rows[is_member]))

    def try_without(self, attribute: int) -> None:
        fewer, sets = [a for a in self.attributes if a != attribute], bits.zeros(2, self._size)
        sets[0] = self._sets[0]
        if self._admit(fewer, self.members[::-1], sets, strict=True):
            self.attributes, self._sets = fewer, sets

    def _admit(self, attributes: list[int], rows: Integers, sets: Words, *, strict: bool) -> bool:
        order = np.array([*attributes, self._sides[0].decision])
        indexes = [self._tree.index(attributes) if self._tree else it.whole for it in self._sides]
        n_blocks = bits.blocks_for(self._size)
        scratch = bits.zeros(1, self._size), np.empty(n_blocks, np.int64)
        step = min(ROWS_PER_SCAN, 1 + _VISITS_PER_CALL // n_blocks)
        for start in range(0, len(rows), step):
            report("Walking the order")
            positions = self._positions[rows[start : start + step]]
            queries, prunings = zip(*(it.start(order, positions) for it in indexes), strict=True)
            if not _admit(queries, prunings[0], strict, sets, *scratch):
                return False
        return True


@kernel
def _admit(
    queries: tuple[Query, ...],
    pruning: BoxPruning,
    strict: bool,
    sets: Words,
    seen: Words,
    seen_blocks: Integers,
) -> bool:
    """Add each query row in turn to the members, sets[0], unless it has a conflict with one.

    Both directions count: sets[1] holds each y with a conflict (member, y), and is updated too.
    Each side has a query of the same rows, which lists the attributes and then the decision. `seen`
    and `seen_blocks` are scratch, with a block and an entry per row block. If `strict`, the first
    row refused ends the call with False. Otherwise it returns True.
    """
    query = queries[0]
    n_blocks, chosen = len(query.bitmaps.words), len(query.attributes) - 1
    for i, x in enumerate(query.xs):
        bit, filled = ONE << np.uint64(x & 63), 0
        fits = not sets[1, x >> 6] & bit
        for t in range(n_blocks if fits else 0):
            if not may_meet(pruning, i, t):
                continue
            rows = conflicts_in(query, i, t, chosen)
            if len(queries) > 1:
                rows |= conflicts_in(queries[-1], i, t, chosen)
            if simd.occupied(rows & simd.load(sets, t)):
                fits = False
                break
            simd.store(seen, filled, rows)
            seen_blocks[filled] = n_blocks + t
            filled += simd.occupied(rows) != 0
        if fits:
            sets[0, x >> 6] |= bit
            for k, t in enumerate(seen_blocks[:filled]):
                simd.store(sets, t, simd.load(sets, t) | simd.load(seen, k))
        elif strict:
            return False
    return True
