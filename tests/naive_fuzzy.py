"""Fuzzy-rough sets, written as plainly as possible. It shares no code with roughkit."""

import math
import statistics

from naive import radius

T_NORMS = {
    "lukasiewicz": lambda it: max(0, 1 - sum(1 - r for r in it)),
    "minimum": lambda it: min(it, default=1),
    "product": math.prod,
}
IMPLICATORS = {
    "lukasiewicz": lambda r, v: min(1, 1 - r + v),
    "kleene-dienes": lambda r, v: max(1 - r, v),
}
SCALES = {
    "robust": lambda it: radius(it) / 0.6,
    "sd": statistics.pstdev,
    "range": lambda it: max(it) - min(it),
}


class Graded:
    """Rows as dictionaries with None for a missing value, and any decision under 'd'.

    `tables` has, for some columns, the similarity of each pair of values.
    """

    def __init__(self, rows, numeric, tables, *, fuzzy, implicator, scale, missing, radius):
        self.rows, self.tables, self.missing = rows, tables, missing
        self.t_norm, self.implies = T_NORMS[fuzzy], IMPLICATORS[implicator]
        self.everyone, self.attributes = range(len(rows)), [a for a in rows[0] if a != "d"]
        distinct = list({tuple(row.values()): row for row in rows}.values())
        distinct = distinct if scale == "robust" else rows
        known = {a: [row[a] for row in distinct if row[a] is not None] for a in numeric}
        self.scales = {a: SCALES[scale](known[a]) for a in numeric} | radius

    def on(self, a, x, y):
        u, v = self.rows[x][a], self.rows[y][a]
        if u is None or v is None:
            return 1 * {"unknown": u is None, "any": True, "value": u is v}[self.missing]
        if a in self.tables:
            return self.tables[a][u, v]
        return max(0, 1 - abs(u - v) / self.scales[a]) if self.scales.get(a) else 1 * (u == v)

    def similarity(self, attributes, x, y):
        return self.t_norm([self.on(a, x, y) for a in attributes])

    def degree(self, attributes, x, concept):
        return min(
            self.implies(self.similarity(attributes, x, y), concept[y]) for y in self.everyone
        )

    def lower(self, attributes, concept):
        return [self.degree(attributes, x, concept) for x in self.everyone]

    def upper(self, attributes, concept):
        return [1 - it for it in self.lower(attributes, [1 - it for it in concept])]

    def positive(self, attributes):
        def own_class(x):
            return [self.on("d", x, y) if "d" in self.rows[0] else x == y for y in self.everyone]

        return [self.degree(attributes, x, own_class(x)) for x in self.everyone]

    def contained(self, attributes, x, beta):
        def granule(y):
            return [self.similarity(attributes, y, z) for z in self.everyone]

        own = granule(x)
        return {
            y
            for y in self.everyone
            if sum(map(min, own, other := granule(y), strict=True)) * (1 + 1e-9)
            >= beta * sum(other)
        }


def forward(dependency, attributes):
    chosen = []
    while dependency(chosen) < dependency(attributes) - 1e-9:
        scores = {a: dependency([*chosen, a]) for a in attributes if a not in chosen}
        if (top := max(scores.values())) <= dependency(chosen) + 1e-12:
            break
        chosen.append(next(a for a in scores if scores[a] >= top - 1e-12))
    return chosen


def mean_difference(spans, u, v):
    """Over the attributes known in both. A category has the span None."""
    steps = [
        a != b if span is None else abs(a - b) / (span or 1)
        for a, b, span in zip(u, v, spans, strict=True)
        if a is not None and b is not None
    ]
    return sum(steps) / len(steps) if steps else math.inf


def owa(values, weight):
    weights = [weight(i, len(values)) for i in range(1, len(values) + 1)]
    return sum(w * v for w, v in zip(weights, values, strict=True)) / (sum(weights) or 1)


def class_scores(rows, classes, spans, query, k):
    similar = [max(0, 1 - mean_difference(spans, query, row)) for row in rows]

    def top(c, inside):
        own = [r for r, d in zip(similar, classes, strict=True) if (d == c) == inside]
        return owa(sorted(own, reverse=True)[:k], lambda i, k: k + 1 - i)

    return [(top(c, True) + 1 - top(c, False)) / 2 for c in sorted(set(classes))]


def prototypes(rows, classes, spans):
    everyone = range(len(rows))
    apart = [[round(mean_difference(spans, u, v), 11) for v in rows] for u in rows]
    quality = [
        round(
            owa(
                sorted(min(1, apart[x][y]) for y in everyone if classes[y] != classes[x]),
                lambda i, _: 1 / i,
            ),
            9,
        )
        for x in everyone
    ]
    sets = [[x for x in everyone if quality[x] >= least] for least in sorted(set(quality))]

    def hits(kept):
        nearest = (min((y for y in kept if y != x), key=apart[x].__getitem__) for x in everyone)
        return sum(classes[y] == c for y, c in zip(nearest, classes, strict=True))

    return max((it for it in sets if len(it) >= 2), key=hits)
