"""Dominance-based rough sets, written as plainly as possible. It shares no code with roughkit."""

import itertools
from fractions import Fraction


class Ordered:
    """Rows as dictionaries with None for a missing value, and the decision under 'd'.

    `ways` has 1 or -1 for a criterion and 0 for another attribute, whose radius is in `radii`.
    """

    def __init__(self, rows, ways, missing="unknown", radii=None, theta=0, weights=None):
        self.rows, self.ways, self.missing, self.radii = rows, ways, missing, radii or {}
        self.theta, self.everyone = Fraction(str(theta)), set(range(len(rows)))
        self.weights = weights or [1] * len(rows)
        classes = sorted({row["d"] for row in rows})
        self.unions = [(1, t) for t in classes[:0:-1]] + [(-1, t) for t in classes[:-1]]

    def mass(self, rows):
        return sum(self.weights[x] for x in rows)

    def meets(self, side, a, u, v):
        """Whether the value v is in the cone of the value u."""
        if u is None or v is None:
            return {"unknown": u is None, "any": True, "value": u is v}[self.missing]
        if self.ways[a]:
            return side * self.ways[a] * (v - u) >= 0
        return abs(u - v) <= self.radii[a] if a in self.radii else u == v

    def cone(self, side, x, attributes):
        return {
            y
            for y, row in enumerate(self.rows)
            if all(self.meets(side, a, self.rows[x][a], row[a]) for a in attributes)
        }

    def members(self, side, t):
        return {x for x, row in enumerate(self.rows) if side * (row["d"] - t) >= 0}

    def lower(self, side, t, attributes):
        outside = self.everyone - self.members(side, t)
        return {
            x
            for x in self.members(side, t)
            if self.mass(self.cone(side, x, attributes) & outside)
            <= self.theta * self.mass(outside)
        }

    def consistent(self, attributes):
        lost = (self.members(*it) - self.lower(*it, attributes) for it in self.unions)
        return self.everyone.difference(*lost)

    def conflicts(self, attributes):
        return {
            (x, y)
            for x in self.everyone
            for side in (1, -1)
            for y in self.cone(side, x, attributes)
            if side * (self.rows[y]["d"] - self.rows[x]["d"]) < 0
        }

    def kept(self, preserve, attributes):
        if preserve == "approximations":
            return [self.lower(*it, attributes) for it in self.unions]
        return (self.consistent if preserve == "dependency" else self.conflicts)(attributes)

    def subsets(self):
        sizes = range(len(self.ways) + 1)
        return [frozenset(it) for k in sizes for it in itertools.combinations(self.ways, k)]

    def reducts(self, preserve):
        whole = self.kept(preserve, self.ways)
        good = [it for it in self.subsets() if self.kept(preserve, it) == whole]
        return {it for it in good if not any(other < it for other in good)}

    def bireducts(self):
        conflicts = {it: self.conflicts(it) for it in self.subsets()}

        def is_clean(rows, attributes):
            return not any(x in rows and y in rows for x, y in conflicts[attributes])

        return {
            (rows, attributes)
            for attributes in conflicts
            for k in range(len(self.rows) + 1)
            for rows in map(frozenset, itertools.combinations(self.everyone, k))
            if is_clean(rows, attributes)
            and not any(is_clean(rows | {x}, attributes) for x in self.everyone - rows)
            and not any(is_clean(rows, attributes - {a}) for a in attributes)
        }

    def covered(self, side, rule):
        return {
            y
            for y, row in enumerate(self.rows)
            if all(self.meets(side, a, v, row[a]) for a, v in rule.items())
        }

    def rules(self):
        """VC-DomLEM: for each rule its union, and its value for each attribute in turn."""
        kept = []
        for side, t in self.unions:
            outside, earlier = self.everyone - self.members(side, t), list(kept)
            for rule in self.cover(side, t):
                share = Fraction(self.mass(self.covered(side, rule) & outside), self.mass(outside))
                if not any(
                    way == side and theirs <= share and self.is_as_general(side, other, rule)
                    for way, _, other, theirs in earlier
                ):
                    kept.append((side, t, rule, share))
        return [it[:3] for it in kept]

    def is_as_general(self, side, general, rule):
        def implies(a):
            if None in (general[a], rule[a]) or not self.ways[a]:
                return general[a] == rule[a]
            return self.meets(side, a, general[a], rule[a])

        return all(a in rule and implies(a) for a in general)

    def cover(self, side, t):
        inside, lower = self.members(side, t), self.lower(side, t, self.ways)
        outside = self.everyone - inside
        allowed = inside.union(*(self.cone(side, x, self.ways) for x in lower))

        def is_acceptable(rule):
            rows = self.covered(side, rule)
            return rows <= allowed and self.mass(rows & outside) <= self.theta * self.mass(outside)

        def masses(rule):
            rows = self.covered(side, rule)
            return self.mass(rows & outside), -self.mass(rows & inside)

        rules, goal = [], set(lower)
        while goal:
            rule = {}
            while not is_acceptable(rule):
                candidates = [
                    rule | {a: self.rows[x][a]}
                    for a in self.ways
                    for x in sorted(goal & self.covered(side, rule))
                    if a not in rule and (self.rows[x][a] is not None or self.missing == "value")
                ]
                rule = min(candidates, key=masses)
            for a in self.ways:
                shorter = {b: v for b, v in rule.items() if b != a}
                rule = shorter if is_acceptable(shorter) else rule
            rules.append(rule)
            goal -= self.covered(side, rule)
        while spare := [
            rule
            for rule in rules
            if lower <= set().union(*(self.covered(side, it) for it in rules if it is not rule))
        ]:
            rules.remove(min(spare, key=lambda it: (-masses(it)[1], -masses(it)[0])))
        return rules
