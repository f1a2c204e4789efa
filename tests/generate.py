"""Seeded random tables and models, each as roughkit's objects and as the naive version."""

import random

import naive

import roughkit as rk


def random_column(rng, rows, numeric, holes):
    if numeric:
        draw = rng.choice(
            [
                lambda: round(rng.gauss(0, 1), 1),
                lambda: rng.randrange(6),
                lambda: round(rng.expovariate(1), 2) * (rng.random() < 0.6),
            ]
        )
    else:
        labels = "abcde"[: rng.randint(1, 5)]
        draw = lambda: rng.choice(labels + "aa")  # noqa: E731
    return [None if rng.random() < holes else draw() for _ in range(rows)]


def random_case(seed, *, rows=(2, 24), width=(1, 5), joint=None, **fixed):
    """A table, a model, and the naive system of both."""
    rng = random.Random(seed)
    size, classical = rng.randint(*rows), rng.random() < 0.2
    names = [f"a{i}" for i in range(rng.randint(*width))]
    numeric = {name for name in [*names, "d"] if not classical and rng.random() < 0.45}
    columns = {
        name: random_column(
            rng, size, name in numeric, rng.choice([0, 0, 0.15, 0.7]) * (not classical)
        )
        for name in names
    }
    target = rng.choice(["d", "d", "d", "d", None])
    if target:
        columns["d"] = random_column(rng, size, "d" in numeric, 0)
        if "d" not in numeric and names[0] in numeric and rng.random() < 0.6:
            columns["d"] = ["b" if (v or 0) > 0.5 else "a" for v in columns[names[0]]]
        if rng.random() < 0.2:
            columns["d"][rng.randrange(1, size)] = None
    for _ in range(rng.choice([0, 0, 3, 8])):
        copied = rng.randrange(min(3, size))
        for column in columns.values():
            column.append(column[copied])
    numeric &= set(columns)
    table = rk.Table(columns, target=target, numeric=numeric, not_id=list(columns))
    joint = rng.random() < 0.3 if joint is None else joint
    options = {
        "neighborhood": rng.choice(["N1", "V1", *[naive.OPERATORS[seed % 40]] * 3]),
        "beta": rng.choice([0.3, 0.5, 0.6, 0.8, 1]),
        "missing": rng.choice(["unknown", "any", "value"]),
        "joint": joint,
        "metric": rng.choice(["chebyshev", "euclidean", "manhattan"]) if joint else "chebyshev",
        "delta": rng.choice([None, None, 0.2, 0.5]),
        "radius": {},
        "tolerances": {},
    } | fixed
    for name in [name for name in columns if name not in table.set_aside]:
        labels = table.column(name).labels()
        if name in numeric and rng.random() < 0.2:
            options["radius"][name] = rng.choice([0, 0.3, 1])
        elif name not in numeric and len(labels) > 1 and rng.random() < 0.25:
            options["tolerances"][name] = {"similar": [rng.sample(labels, 2) for _ in range(2)]}
        if rng.random() < 0.1:
            options["tolerances"].setdefault(name, {})["missing"] = rng.choice(["any", "value"])
    return table, rk.Model(**options), naive.System(columns, target, numeric, **options)


def random_relation(seed, most=7):
    """A relation on 1 to `most` objects, and each object's successors."""
    rng = random.Random(seed)
    objects, density = range(1, rng.randint(1, most) + 1), rng.choice([0.15, 0.4, 0.7])
    successors = {x: {y for y in objects if rng.random() < density} for x in objects}
    return relation_of(successors), successors


def relation_of(successors):
    pairs = [(x, y) for x, ys in successors.items() for y in ys]
    return rk.Relation.from_pairs(pairs, universe=list(successors))


def parse(text, **options):
    """A table from rows such as 'a,d / 1,n / ?,p', with the decision d."""
    header, *rows = [row.strip().split(",") for row in text.split("/")]

    def value(cell):
        return None if cell == "?" else float(cell) if cell[-1].isdigit() else cell

    columns = {name: [value(row[i]) for row in rows] for i, name in enumerate(header)}
    return rk.Table(columns, **{"target": "d" if "d" in header else None} | options)


def sets(text):
    """Sets in short: '12 - U' is {1, 2}, the empty set, and 1 to 5."""
    return [set(map(int, word.replace("U", "12345").strip("-"))) for word in text.split()]
