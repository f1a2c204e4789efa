"""Enumeration of minimal hitting sets, by the depth-first algorithm MMCS.

It keeps no past answers, so memory does not grow with their number. See Murakami and Uno,
"Efficient algorithms for dualizing large-scale hypergraphs", Discrete Applied Mathematics 170,
2014.

The family need not be known in advance. Given a table, each candidate is checked against the rows,
and one that fails adds discernibility sets that it missed. This is HPIValid: Birnick, Bläsius,
Friedrich, Naumann, Papenbrock and Schirneck, "Hitting set enumeration with partial information for
unique column combination discovery", PVLDB 13, 2020. Testing minimality on too few sets loses no
answer. Later branches may use the elements of earlier ones, so an answer less such an element lay
in an earlier branch, where a set that it misses was found.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from roughkit._engine import bits, simd
from roughkit._engine.bits import ONE, SetFamily
from roughkit._engine.refinement import MOST_SAMPLED, Partitions, refine, sample_sets
from roughkit.arrays import Codes, Floats, Integers, Mask, Words
from roughkit.compiler import inline, kernel
from roughkit.execution import checkpoint
from roughkit.machine import check_memory

_WORK_PER_CALL = 20_000_000
_MOST_WORDS_OUT = 1 << 18
_SETS_COMPARED = 24
_NO_ROWS = np.empty((0, 0), np.int32), np.empty(0, np.int32)
_LEVEL, _BASE, _ENTERED, _SETS, _REFINED = range(5)


class _Stack(NamedTuple):
    """The state of the depth-first search, with a line or an entry per level."""

    missed: Words
    """The sets that no chosen element hits."""
    once: Words
    """The sets that exactly one chosen element hits. Minimality needs one for each element."""
    allowed: Words
    """The elements that may still be chosen. The last line keeps those of the start."""
    untried: Words
    """The elements not yet tried of the set that this level branches on."""
    chosen: Integers
    hints: Integers
    """The word of `once` in which the level's element last had a set."""
    spent: Floats
    """The cost of the elements chosen before this level, without those taken at the start."""


def minimal_hitting_sets(
    family: SetFamily,
    taken: Sequence[int] = (),
    allowed: Mask | None = None,
    costs: Floats | None = None,
    budget: float = np.inf,
    *,
    rows: tuple[Codes, Codes] | None = None,
) -> Iterator[SetFamily]:
    """Yield, in batches and in a fixed order, the minimal sets that meet each set of a family.

    Only those are given that hold all of `taken`, are otherwise within `allowed`, and whose other
    elements cost at most `budget`. A batch may be empty, so that the caller can check its time
    limit.

    `rows` gives a table's codes, with a line per element, and its classes. The family is then only
    a sample of its discernibility sets, and the answers are those of all; `taken` must be empty.
    """
    size, (codes, classes) = family.size, rows or _NO_ROWS
    words, levels = -(-size // 64), min(size, len(family) + len(classes)) + 2
    check_memory(len(family) * (size + 2 * levels) / 8, "the search", "use fewer rows")
    sets = np.ascontiguousarray(family.smallest_first().words[:, :words])
    partitions = Partitions.of(codes, classes, levels + len(taken))
    holders = bits.transpose(sets, size, padded=False)
    levels += len(taken)
    stack = _Stack(
        missed=np.zeros((levels, holders.shape[1]), np.uint64),
        once=np.zeros((levels, holders.shape[1]), np.uint64),
        allowed=np.zeros((levels, words), np.uint64),
        untried=np.zeros((levels, words), np.uint64),
        chosen=np.zeros(levels, np.int64),
        hints=np.zeros(levels, np.int64),
        spent=np.zeros(levels),
    )
    missed = bits.pack(np.ones((1, len(sets)), bool))[0, : holders.shape[1]]
    once = np.zeros_like(missed)
    for element in taken:
        once = (once & ~holders[element]) | (missed & holders[element])
        missed = missed & ~holders[element]
    if not all((once & holders[element]).any() for element in taken):
        return
    base = len(taken)
    stack.missed[base], stack.once[base], stack.chosen[:base] = missed, once, taken
    allowed = np.ones(size, bool) if allowed is None else allowed
    stack.allowed[base] = stack.allowed[-1] = bits.pack(allowed[None])[0, :words]
    prices = np.zeros(size) if costs is None else costs
    position, length = np.array([base, base, 1, len(sets), 0]), 64
    while position[_LEVEL] >= base:
        if rows and position[_SETS] + MOST_SAMPLED >= len(sets):
            more = 2 * MOST_SAMPLED // 64 + holders.shape[1]
            sets = np.pad(sets, ((0, 64 * (holders.shape[1] + more) - len(sets)), (0, 0)))
            holders, missed, once = (
                np.pad(it, ((0, 0), (0, more))) for it in (holders, *stack[:2])
            )
            stack = stack._replace(missed=missed, once=once)
        out = np.zeros((length, words), np.uint64)
        found = _search(sets, holders, prices, float(budget), stack, partitions, position, out)
        yield SetFamily(out[:found], size)
        if position[_LEVEL] >= base:
            checkpoint()
        length = min(4 * length, max(1, _MOST_WORDS_OUT // max(1, words)))


@kernel
def _search(
    sets: Words,
    holders: Words,
    costs: Floats,
    budget: float,
    stack: _Stack,
    partitions: Partitions,
    position: Integers,
    out: Words,
) -> int:
    """Resume the search, write hitting sets into the zeroed `out`, and return their number.

    It pauses when `out` is full, `_WORK_PER_CALL` is spent, or `sets` needs more room. `sets` is
    the family as a bit matrix, and `holders` its transpose. `position` holds the level, the base
    level, whether the level was just entered, the number of sets, and the deepest level whose
    partition is known. It and `stack` are updated for the next call. The search is over when the
    level is below the base.
    """
    _, _, allowed, untried, chosen, _, spent = stack
    level, base, entered = position[_LEVEL], position[_BASE], position[_ENTERED]
    count, refined = position[_SETS], position[_REFINED]
    found, work, has_rows = 0, 0, partitions.starts[1] > 0
    while level >= base and found < len(out) and work < _WORK_PER_CALL:
        width = (count + 63) >> 6
        work += 20 + width + sets.shape[1] + level
        if entered and not _branch(sets, stack, level, width):
            if has_rows:
                if count + MOST_SAMPLED >= len(sets):
                    break
                if refined < level:
                    work += 4 * refine(partitions, refined, chosen[refined])
                    refined += 1
                    continue
                if partitions.starts[level + 1] > partitions.starts[level]:
                    first, count = count, sample_sets(partitions, level, sets, count)
                    level = _enter(sets, holders, stack, level, first, count)
                    work += 20 * len(holders)
                    continue
            for k in range(level):
                out[found, chosen[k] >> 6] |= ONE << np.uint64(chosen[k] & 63)
            found, level, entered = found + 1, level - 1, 0
            continue
        entered = 0
        w = 0
        while w < sets.shape[1] and not untried[level, w]:
            w += 1
        if w == sets.shape[1]:
            level -= 1
            continue
        element = chosen[level] = 64 * w + simd.lowest(untried[level, w])
        refined = min(refined, level)
        spent[level + 1] = spent[level] + costs[element]
        stays_minimal = spent[level + 1] <= budget and _add(holders, stack, level, width)
        if stays_minimal:
            for v in range(sets.shape[1]):
                allowed[level + 1, v] = allowed[level, v]
            # Later branches may use this element. One that fails here fails below them too.
            allowed[level, w] |= ONE << np.uint64(element & 63)
        untried[level, w] &= untried[level, w] - ONE
        if stays_minimal:
            level, entered = level + 1, 1
    position[_LEVEL], position[_ENTERED], position[_SETS] = level, entered, count
    position[_REFINED] = refined
    return found


@inline
def _enter(sets: Words, holders: Words, stack: _Stack, level: int, first: int, end: int) -> int:
    """Enter the new sets from line `first`, which no chosen element hits, at every level.

    It returns the level, or -1 if no element can ever hit one of them.
    """
    for index in range(first, end):
        bit, can_be_hit = ONE << np.uint64(index & 63), False
        for k in range(level + 1):
            stack.missed[k, index >> 6] |= bit
        for v in range(sets.shape[1]):
            word = sets[index, v] = sets[index, v] & stack.allowed[-1, v]
            can_be_hit |= word != 0
            while word:
                holders[64 * v + simd.lowest(word), index >> 6] |= bit
                word &= word - ONE
        if not can_be_hit:
            return -1
    return level


@inline
def _branch(sets: Words, stack: _Stack, level: int, width: int) -> bool:
    """Choose a missed set with few allowed elements to branch on; return False if none is missed.

    Those elements move from the level's `allowed` to its `untried`. Only the first `_SETS_COMPARED`
    missed sets are compared.
    """
    best, fewest, compared = -1, 1 << 60, 0
    for w in range(width):
        word = stack.missed[level, w]
        while word and compared < _SETS_COMPARED and fewest > 1:
            index, count = 64 * w + simd.lowest(word), 0
            word &= word - ONE
            for v in range(sets.shape[1]):
                count += simd.count(sets[index, v] & stack.allowed[level, v])
            if count < fewest:
                best, fewest = index, count
            compared += 1
        if word:
            break
    if best >= 0:
        for v in range(sets.shape[1]):
            stack.untried[level, v] = sets[best, v] & stack.allowed[level, v]
            stack.allowed[level, v] &= ~sets[best, v]
    return best >= 0


@inline
def _add(holders: Words, stack: _Stack, level: int, width: int) -> bool:
    """Write the next level's `missed` and `once`, after adding the element `chosen[level]`.

    It returns False instead if that would make an earlier element redundant. It updates `hints`.
    """
    missed, once, _, _, chosen, hints, _ = stack
    element = chosen[level]
    for k in range(level):
        w, left = hints[k], width
        while left and not once[level, w] & holders[chosen[k], w] & ~holders[element, w]:
            w, left = w + 1 if w + 1 < width else 0, left - 1
        if not left:
            return False
        hints[k] = w
    for w in range(width):
        hit = holders[element, w]
        once[level + 1, w] = (once[level, w] & ~hit) | (missed[level, w] & hit)
        missed[level + 1, w] = missed[level, w] & ~hit
    return True
