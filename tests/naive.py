"""The definitions, written as plainly as possible. It shares no code with roughkit."""

import itertools
import math
import statistics
from collections import Counter
from fractions import Fraction

SLACK = 1 + 1e-9
OPERATORS = [kind + str(j) for kind in "NPCVE" for j in range(1, 9)]


def subsets(items):
    items = list(items)
    return [set(c) for k in range(len(items) + 1) for c in itertools.combinations(items, k)]


def neighborhoods(successors, name, beta=0.8):
    """The granules of an operator, from a dictionary of each object's successors."""
    kind, j = name[0], int(name[1])
    universe = list(successors)
    if j > 4:
        first, second = (
            neighborhoods(successors, f"{kind}{k + 2 * (j > 6)}", beta) for k in (1, 2)
        )
        return {x: first[x] & second[x] if j % 2 else first[x] | second[x] for x in universe}
    base = {x: set(successors[x]) for x in universe}
    if j % 2 == 0:
        base = {x: {y for y in universe if x in successors[y]} for x in universe}
    if j > 2:
        holding = {x: [base[y] for y in universe if x in base[y]] for x in universe}
        base = {x: set.intersection(*holding[x]) if holding[x] else set() for x in universe}
    share = Fraction(str(beta))
    enters = {
        "N": lambda x, y: y in base[x],
        "P": lambda x, y: base[y] == base[x],
        "C": lambda x, y: base[y] <= base[x],
        "E": lambda x, y: bool(base[y] & base[x]),
        "V": lambda x, y: len(base[x] & base[y]) >= share * len(base[y]),
    }[kind]
    return {x: {y for y in universe if enters(x, y)} for x in universe}


def lower(granules, concept, kind=1, precision=1):
    if kind == 1:
        share = Fraction(str(precision))
        return {x for x, g in granules.items() if len(g & concept) >= share * len(g)}
    if kind == 2:
        return set().union(*(g for g in granules.values() if g <= concept))
    return set(granules) - upper(granules, set(granules) - concept, 3)


def upper(granules, concept, kind=1, precision=1):
    if kind == 3:
        return set().union(*(g for g in granules.values() if g & concept))
    return set(granules) - lower(granules, set(granules) - concept, kind, precision)


def radius(values):
    median = statistics.median(values)
    distances = [abs(value - median) for value in values if value != median]
    if not distances:
        return 0
    return 0.6 * min(statistics.pstdev(values), 1.4826 * statistics.median(distances))


def entropy_of(labels):
    return -sum(n / len(labels) * math.log2(n / len(labels)) for n in Counter(labels).values())


def cuts(pairs):
    """Fayyad and Irani's cuts for (value, class) pairs."""
    values, size, best = sorted({value for value, _ in pairs}), len(pairs), None
    for low, high in itertools.pairwise(values):
        sides = [[c for v, c in pairs if v <= low], [c for v, c in pairs if v > low]]
        left = sum(len(side) * entropy_of(side) for side in sides) / size
        if best is None or left < best[0] - 1e-12:
            best = left, (low + high) / 2, sides
    if best is None:
        return []
    left, cut, sides = best
    labels = [c for _, c in pairs]
    whole, classes = entropy_of(labels), len(set(labels))
    delta = math.log2(3**classes - 2) - classes * whole
    delta += sum(len(set(side)) * entropy_of(side) for side in sides)
    if whole - left <= (math.log2(size - 1) + delta) / size + 1e-12:
        return []
    return [*cuts([p for p in pairs if p[0] <= cut]), cut, *cuts([p for p in pairs if p[0] > cut])]


class System:
    """A table under a model. `columns` maps names to lists, with None for a hole."""

    def __init__(
        self, columns, target, numeric, *, neighborhood="N1", beta=0.8, missing="unknown",
        joint=False, delta=None, radius=None, metric="chebyshev", tolerances=None,
    ):  # fmt: skip
        self.columns, self.target, self.metric = columns, target, metric
        self.operator, self.joint = (neighborhood, beta), joint or metric != "chebyshev"
        size = len(next(iter(columns.values())))
        self.objects = [x for x in range(size) if target is None or columns[target][x] is not None]
        self.attributes = [
            a
            for a in columns
            if a != target and any(columns[a][x] is not None for x in self.objects)
        ]
        self.tolerances = tolerances or {}
        self.missing = {a: self.tolerances.get(a, {}).get("missing", missing) for a in columns}
        self.radii, self.cuts = {}, {}
        for a in [a for a in [*self.attributes, target] if a in numeric]:
            self._fit(a, (radius or {}).get(a), delta, target is not None and target not in numeric)
        self.tolerated = {a: self._tolerated(a) for a in self.attributes}
        self.own = {a: self._own(a) for a in self.attributes}
        self.agreeing = self._tolerated(target) if target else {x: {x} for x in self.objects}
        self._scores = {}

    def _fit(self, a, given, delta, has_classes):
        column = self.columns[a]
        distinct = {tuple(c[x] for c in self.columns.values()): x for x in self.objects}.values()
        known = [x for x in distinct if column[x] is not None]
        values = [column[x] for x in known]
        if given is None and delta is not None:
            given = delta * (max(values) - min(values))
        self.radii[a] = radius(values) if given is None else given
        if a != self.target:
            self.cuts[a] = []
            if given is None and has_classes:
                self.cuts[a] = cuts([(column[x], self.columns[self.target][x]) for x in known])

    def _tolerates(self, a, u, v):
        if u is None or v is None:
            return {"unknown": u is None, "any": True, "value": u is v}[self.missing[a]]
        if a in self.radii:
            apart = any((u <= cut) != (v <= cut) for cut in self.cuts.get(a, []))
            return abs(u - v) <= self.radii[a] * SLACK and not apart
        similar = self.tolerances.get(a, {}).get("similar", [])
        return u == v or [u, v] in similar or [v, u] in similar

    def _tolerated(self, a):
        column = self.columns[a]
        return {
            x: {y for y in self.objects if self._tolerates(a, column[x], column[y])}
            for x in self.objects
        }

    def _own(self, a):
        if self.missing[a] != "unknown":
            return neighborhoods(self.tolerated[a], *self.operator)
        known = {x: g for x, g in self.tolerated[a].items() if self.columns[a][x] is not None}
        return {x: set(self.objects) for x in self.objects} | neighborhoods(known, *self.operator)

    def _near(self, attributes, x, y):
        pairs = [(self.columns[a][x], self.columns[a][y], self.radii.get(a)) for a in attributes]
        steps = [abs(u - v) / r for u, v, r in pairs if r and None not in (u, v)]
        length = {"chebyshev": 0, "manhattan": sum(steps), "euclidean": math.hypot(*steps)}
        return length[self.metric] <= SLACK

    def granules(self, attributes):
        parts = self.tolerated if self.joint else self.own
        everyone = set(self.objects)
        common = {x: everyone.intersection(*(parts[a][x] for a in attributes)) for x in everyone}
        if not self.joint:
            return common
        near = {x: {y for y in g if self._near(attributes, x, y)} for x, g in common.items()}
        return neighborhoods(near, *self.operator)

    def separating(self, x, y):
        return {a for a in self.attributes if y not in self.own[a][x]}

    def positive(self, attributes):
        return {x for x, g in self.granules(attributes).items() if g <= self.agreeing[x]}

    def score(self, attributes, criterion):
        key = frozenset(attributes)
        if key not in self._scores:
            granules = self.granules(attributes).items()
            shares = [len(g & self.agreeing[x]) / len(g) for x, g in granules]
            self._scores[key] = {
                "discernibility": -sum(len(g - self.agreeing[x]) for x, g in granules),
                "dependency": Fraction(shares.count(1), len(shares)),
                "entropy": sum(map(math.log2, shares)) / len(shares),
            }
        return self._scores[key][criterion]

    def reaches(self, attributes, criterion, epsilon=0):
        full, empty = self.score(self.attributes, criterion), self.score([], criterion)
        goal = full - Fraction(str(epsilon)) * max(0, full - empty)
        slack = 1e-9 * abs(goal) if criterion == "entropy" else 0
        return self.score(attributes, criterion) >= goal - slack

    def is_reduct(self, attributes, criterion, epsilon=0, required=()):
        return self.reaches(attributes, criterion, epsilon) and not any(
            self.reaches(set(attributes) - {a}, criterion, epsilon)
            for a in set(attributes) - set(required)
        )

    def core(self, criterion):
        return [
            a for a in self.attributes if not self.reaches(set(self.attributes) - {a}, criterion)
        ]

    def explained(self, attributes):
        own, empty, full = (self.score(b, "entropy") for b in (attributes, [], self.attributes))
        return min(1, max(0, (own - empty) / (full - empty))) if full - empty > 1e-12 else 1

    def most_telling_first(self, attributes):
        order, left = [], [a for a in self.attributes if a in attributes]
        while left:
            best = max(
                left,
                key=lambda a: [round(self.score(b, "entropy"), 10) for b in ([*order, a], [a])],
            )
            order.append(best)
            left.remove(best)
        return order

    def disagreeing(self):
        return [(x, y) for x in self.objects for y in self.objects if y not in self.agreeing[x]]

    def reducts(self, criterion, only=None):
        """All reducts, or those of one object: minimal sets that meet each separating set."""
        guarded = self.positive(self.attributes) if criterion == "dependency" else self.objects
        sets = [
            self.separating(x, y)
            for x, y in self.disagreeing()
            if x in guarded and only in (x, None)
        ]
        meeting = [b for b in subsets(self.attributes) if all(b & s for s in sets if s)]
        return [b for b in meeting if not any(other < b for other in meeting)]

    def is_free(self, objects, attributes):
        pairs = [(x, y) for x in objects for y in objects if y not in self.agreeing[x]]
        return all(self.separating(x, y) & set(attributes) for x, y in pairs)

    def is_bireduct(self, objects, attributes):
        objects, attributes = set(objects), set(attributes)
        return (
            self.is_free(objects, attributes)
            and not any(self.is_free(objects, attributes - {a}) for a in attributes)
            and not any(
                self.is_free(objects | {x}, attributes) for x in set(self.objects) - objects
            )
        )

    def walk(self, order):
        objects, attributes = set(), set(self.attributes)
        for item in order:
            if isinstance(item, int) and self.is_free(objects | {item}, attributes):
                objects.add(item)
            elif isinstance(item, str) and self.is_free(objects, attributes - {item}):
                attributes.remove(item)
        return objects, attributes
