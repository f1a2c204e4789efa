"""The greedy search's state for a fuzzy reduct: how far the rows fall short of their final degree.

Only a pair of rows that holds a row below its degree under all attributes matters. The state keeps
all such pairs of some rows, in a pool of bounded size. Adding an attribute only shrinks the pool,
and a row that has reached its final degree is never looked at again.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from roughkit._engine.graded import GradedModel
from roughkit.arrays import NONE, Array, Codes, Floats, Integers
from roughkit.compiler import inline, kernel
from roughkit.execution import map_slices, report
from roughkit.greedy import State
from roughkit.relations.distance import MAXIMUM, PRODUCT, SUM, Metric, combined, gap, gap_on
from roughkit.relations.tree import Tree

_MOST_PAIRS, _FIRST_CHUNK, _ROWS_AT_ONCE = 1 << 20, 256, 8192
_ROUNDING = 1e-12
TOLERANCE = 1e-9
"""A reduct may lose this much dependency."""


class _Pool(NamedTuple):
    """The pairs (x, y) of x = rows[i] are at starts[i]:starts[i + 1], with their distances."""

    rows: Integers
    starts: Integers
    targets: Codes
    distances: Floats


class _Rows(NamedTuple):
    """What the kernels read of a `GradedModel`. `others` is its `points`, with a line per row."""

    metric: Metric
    implicator: int
    queries: Floats
    points: Floats
    others: Floats
    final: Floats
    has_classes: bool
    """Whether the decision is crisp, so that each pair's rows have no degree in common."""


_EMPTY = _Pool(NONE, np.zeros(1, np.int64), np.empty(0, np.int32), np.empty(0))


class Shortfall(State):
    """A set of attributes, whose goal is to lose at most `allowance` of the dependency."""

    def __init__(
        self,
        fitted: GradedModel,
        rows: _Rows,
        allowance: float,
        attributes: list[int],
        pool: _Pool,
        waiting: Integers,
    ) -> None:
        """The rows outside the pool that may fall short are `waiting`, in shuffled order."""
        self._fitted, self._rows, self._allowance = fitted, rows, allowance
        self._attributes, self._pool, self._waiting = attributes, pool, waiting
        self._next: Self | None = None

    @classmethod
    def start(cls, fitted: GradedModel) -> Self:
        """The state without attributes, whose goal is the dependency of all."""
        others, final = np.ascontiguousarray(fitted.points.T), fitted.full_positive
        rows, shuffled = (
            _Rows(
                fitted.metric,
                fitted.implicator,
                fitted.queries,
                fitted.points,
                others,
                final,
                fitted.has_classes,
            ),
            fitted.rows.shuffled,
        )
        state = cls(fitted, rows, TOLERANCE, [], _EMPTY, shuffled[final[shuffled] > _ROUNDING])
        state._refill()
        return state

    def allowing(self, loss: float) -> Self:
        """The state whose goal lets it lose so much more."""
        kept = self._attributes, self._pool, self._waiting
        return type(self)(self._fitted, self._rows, self._allowance + loss, *kept)

    def add(self, attributes: Sequence[int]) -> Self:
        """The state with these attributes too."""
        if not len(attributes):
            return self
        if len(attributes) > 1 or len(self._waiting):
            return self._with(attributes)
        # A result's steps mostly follow the path of its search, so a complete pool's next is kept.
        if self._next is None or self._next._attributes[-1] != attributes[0]:
            self._next = self._with(attributes)
        return self._next

    def _with(self, attributes: Sequence[int]) -> Self:
        pool = self._pool
        if len(pool.rows):
            new = _Pool(*map(np.empty_like, pool))
            count = _narrow(self._rows, np.array(attributes, np.int64), pool, new)
            pairs = slice(new.starts[count])
            pool = _Pool(
                new.rows[:count], new.starts[: count + 1], new.targets[pairs], new.distances[pairs]
            )
        both = [*self._attributes, *attributes]
        return type(self)(self._fitted, self._rows, self._allowance, both, pool, self._waiting)

    @property
    def _tree(self) -> Tree:
        return self._fitted.tree(self._attributes)

    def _share(self, xs: Integers) -> Floats:
        return self._fitted.weights[xs] / len(self._fitted.table)

    def _degrees(self) -> Iterator[tuple[Integers, Floats]]:
        """Yield the rows that may fall short with their degrees, the cheapest to find first."""
        degrees, final, done = np.empty(len(self._pool.rows)), self._rows.final, 0
        _least(self._rows, self._pool, degrees)
        yield self._pool.rows, degrees
        waiting, short = self._waiting, [NONE]
        while len(xs := waiting[done : done + _FIRST_CHUNK + 4 * done]):
            report("Finding the nearest rows", done, len(waiting))
            degrees = self._tree.least(self._fitted.asking(self._attributes, xs), final[xs])
            short.append(xs[degrees < final[xs] - _ROUNDING])
            done += len(xs)
            self._waiting = np.concatenate((*short, waiting[done:]))
            yield xs, degrees

    def positive(self) -> Floats:
        """Each distinct row's degree in the positive region."""
        found = self._rows.final.copy()
        for xs, degrees in self._degrees():
            found[xs] = degrees
        return found

    @cached_property
    def reached(self) -> bool:
        """Whether the loss is within the allowance."""
        loss = 0.0
        for xs, degrees in self._degrees():
            if (
                loss := loss + float(self._share(xs) @ (self._rows.final[xs] - degrees))
            ) > self._allowance:
                return False
        return True

    @property
    def settled(self) -> bool:
        """The same as `reached`, since the dependency never falls."""
        return self.reached

    def _draw(self, waiting: Integers) -> _Pool:
        """The pool of as many of the first rows as fit."""
        queries, limits = self._fitted.asking(self._attributes, waiting), self._rows.final[waiting]
        starts, targets, distances = self._tree.within(queries, limits - _ROUNDING, _MOST_PAIRS)
        targets = self._tree.order.astype(np.int32).take(targets)
        return _Pool(waiting[: len(starts) - 1], starts, targets, distances)

    def _refill(self) -> None:
        if len(self._waiting) and 4 * len(self._pool.targets) < _MOST_PAIRS:
            waiting = np.concatenate((self._pool.rows, self._waiting))
            self._pool = self._draw(waiting)
            self._waiting = waiting[len(self._pool.rows) :]

    def _try(self, pool: _Pool, *, with_pairs: bool) -> Floats:
        """The rise in a pool's dependency by each attribute; and what is left of its pairs."""

        def run(part: slice) -> Floats:
            totals, best = np.zeros((2, self._fitted.width)), np.empty((2, self._fitted.width))
            own = pool._replace(rows=pool.rows[part], starts=pool.starts[part.start :])
            _try(self._rows, own, self._share(own.rows), with_pairs, best, totals)
            return totals

        cost = len(pool.targets) * self._fitted.width / max(1, 4 * len(pool.rows))
        return sum(map_slices(run, len(pool.rows), cost), np.zeros((2, self._fitted.width)))

    def gains(self, candidates: Integers) -> Array:
        """The rise in dependency, on a sample if the pool cannot hold all rows.

        Often no attribute raises it yet. So the pairs that an attribute resolves count a little.
        """
        self._refill()
        rises, left = self._try(self._pool, with_pairs=True)[:, candidates]
        return rises * len(self._fitted.table) + 1 - left / (2 * left.max() or 1)

    def rises(self, candidates: Integers) -> Floats:
        """The exact rise in dependency by each candidate."""
        self._refill()
        rises, waiting = self._try(self._pool, with_pairs=False)[0], self._waiting
        while len(waiting):
            report("Trying columns", len(self._waiting) - len(waiting), len(self._waiting))
            pool = self._draw(waiting[:_ROWS_AT_ONCE])
            rises, waiting = rises + self._try(pool, with_pairs=False)[0], waiting[len(pool.rows) :]
        return np.where(rises > _ROUNDING, rises, 0)[candidates]

    def likely_rises(self, candidates: Integers) -> Floats:
        """`rises`, but only among the rows that the pool holds."""
        self._refill()
        return self._try(self._pool, with_pairs=False)[0, candidates]


@inline
def _degree(rows: _Rows, x: int, y: int) -> float:
    """For a pair of the pool, row y's degree in row x's own class."""
    if rows.has_classes:
        return 0.0
    last = rows.queries.shape[1] - 1
    return 1 - gap_on(rows.metric, last, rows.queries[x, last], rows.others[np.uint64(y), last])


@kernel
def _least(rows: _Rows, pool: _Pool, degrees: Floats) -> None:
    """Write the degree of each of the pool's rows: the least implication among its pairs."""
    for i, x in enumerate(pool.rows):
        least = rows.final[x]
        for p in range(np.uint64(pool.starts[i]), np.uint64(pool.starts[i + 1])):
            own = combined(rows.implicator, pool.distances[p], _degree(rows, x, pool.targets[p]))
            least = own if own < least else least
        degrees[i] = least


@inline
def _keep(
    rows: _Rows, x: int, a: int, targets: Codes, distances: Floats, new: _Pool, filled: int
) -> int:
    """Write the pairs of x that attribute a leaves into `new` from `filled`; return their end."""
    metric, line, own, limit = (
        rows.metric,
        rows.points[a],
        rows.queries[x, a],
        rows.final[x] - _ROUNDING,
    )
    kept, totals, at = new.targets, new.distances, np.uint64(filled)
    if rows.has_classes and metric.kind == SUM and metric.lines[a] < 0:  # the usual case, made lean
        for p, y in enumerate(targets):
            kept[at], totals[at] = y, (total := distances[p] + gap(own, line[np.uint32(y)], 1.0))
            at += np.uint64(total <= limit)
        return np.int64(at)  # type: ignore[return-value]
    for p, y in enumerate(targets):
        total = combined(metric.kind, distances[p], gap_on(metric, a, own, line[np.uint32(y)]))
        kept[at], totals[at] = y, total
        at += np.uint64(combined(rows.implicator, total, _degree(rows, x, y)) <= limit)
    return np.int64(at)  # type: ignore[return-value]


@kernel
def _narrow(rows: _Rows, attributes: Integers, pool: _Pool, new: _Pool) -> int:
    """Write into `new` the pairs that more attributes leave, and return its number of rows."""
    count = filled = 0
    new.starts[0] = 0
    for i, x in enumerate(pool.rows):
        begin, end, source = pool.starts[i], pool.starts[i + 1], pool
        for a in attributes:
            if begin < end:
                end = _keep(
                    rows, x, a, source.targets[begin:end], source.distances[begin:end], new, filled
                )
                begin, source = filled, new
        filled += end - begin
        new.rows[count], new.starts[count + 1] = x, filled
        count += filled > new.starts[count]
    return count


@kernel
def _try(
    rows: _Rows, pool: _Pool, shares: Floats, with_pairs: bool, scratch: Floats, totals: Floats
) -> None:
    """Add to totals[0, a] how much attribute a would raise the pool's rows, each by its share.

    `with_pairs` adds to totals[1, a] the sum of all pairs' shortfalls that it would leave.
    `scratch` has the shape of `totals`.
    """
    metric, best, steps, left = rows.metric, scratch[0], scratch[1], totals[1]
    for i, x in enumerate(pool.rows):
        now = final = rows.final[x]
        query = rows.queries[x]
        for a in range(len(best)):
            best[a] = final
        for p in range(pool.starts[i], pool.starts[i + 1]):
            other, distance = rows.others[pool.targets[p]], pool.distances[p]
            degree = _degree(rows, x, pool.targets[p])
            # With a further gap g, the implication is max(floor, base + slope * g).
            floor = combined(rows.implicator, distance, degree)
            base = (0.0 if metric.kind == MAXIMUM else distance) + degree * (
                rows.implicator != MAXIMUM
            )
            slope, now = 1 - distance * (metric.kind == PRODUCT), min(now, floor)
            if not (with_pairs or len(metric.gaps)):
                for a in range(len(best)):
                    own = base + slope * gap(query[a], other[a], 1.0)
                    own = own if own > floor else floor
                    best[a] = own if own < best[a] else best[a]
                continue
            for a in range(len(best)):
                steps[a] = gap(query[a], other[a], 1.0)
            for a in range(len(best) if len(metric.gaps) else 0):
                steps[a] = gap_on(metric, a, query[a], other[a])
            for a in range(len(best)):
                own = min(max(base + slope * steps[a], floor), final)
                best[a], left[a] = min(best[a], own), left[a] + final - own
        for a in range(len(best)):
            totals[0, a] += shares[i] * (best[a] - now)
