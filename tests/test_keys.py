"""Keys and functional dependencies against brute force, and the search that they share."""

import random

import naive
import numpy as np
import pytest

import roughkit as rk
from benchmarks.data import generate_nominal


def random_rows(seed):
    rng = random.Random(seed)
    pools = [
        [None, *"abcdefghij"][rng.random() < 0.7 :][: rng.choice([1, 2, 2, 3, 5, 9])]
        for _ in range(rng.randint(1, 8))
    ]
    rows = [tuple(map(rng.choice, pools)) for _ in range(rng.choice([1, 3, 10, 40, 120]))]
    return rows + rng.choices(rows, k=rng.choice([0, 2]))


def minimal(columns, is_enough):
    enough = [set(it) for it in naive.subsets(columns) if is_enough(it)]
    return sorted(
        (sorted(it) for it in enough if not any(other < it for other in enough)),
        key=lambda it: (len(it), it),
    )


@pytest.mark.parametrize("seed", range(150))
def test_keys_and_dependencies_agree_with_brute_force(seed):
    rows = random_rows(seed)
    names = [f"c{j}" for j in range(len(rows[0]))]
    table = rk.Table(dict(zip(names, map(list, zip(*rows, strict=True)), strict=True)))

    def distinct(columns):
        return len({tuple(row[int(it[1:])] for it in columns) for row in rows})

    found = rk.find_keys(table)
    assert found.keys == minimal(names, lambda it: distinct(it) == distinct(names))
    assert (found.complete, found.duplicates) == (True, len(rows) - distinct(names))
    expected = [
        (own, a)
        for a in names
        for own in minimal(
            [b for b in names if b != a], lambda it, a=a: distinct(it) == distinct([*it, a])
        )
    ]
    assert rk.find_dependencies(table).dependencies == expected


@pytest.mark.parametrize(("rows", "width"), [(300, 14), (2000, 12), (25, 70)])
@pytest.mark.parametrize("preserve", ["discernibility", "dependency"])
def test_refining_partitions_gives_the_prime_implicants(rows, width, preserve):
    X, y = generate_nominal(rows, width, seed=rows)
    X = X if width < 64 else np.random.default_rng(0).integers(12, size=X.shape)
    table = rk.Table(np.vstack([X, X[:20]]), np.append(y, y[20:0:-1]), nominal="all")
    expected = rk.discernibility_function(table, preserve=preserve).reduced_dnf().clauses
    assert rk.list_reducts(table, preserve=preserve).reducts == expected
    assert sorted(rk.shortest_reduct(table, preserve=preserve).attributes) == sorted(expected[0])
    costs = {name: 1 + k % 3 / 10 for k, name in enumerate(table.attributes)}
    least = min(sum(map(costs.get, it)) for it in expected)
    assert rk.shortest_reduct(table, preserve=preserve, costs=costs).cost == pytest.approx(least)


def test_the_decision_and_identifiers_count_but_not_excluded_columns():
    columns = {
        "row_id": range(30),
        "a": [k // 2 for k in range(30)],
        "b": [0.5] * 30,
        "d": list("xy") * 15,
    }
    table = rk.Table(columns, target="d", exclude="b")
    assert "row_id" in table.set_aside
    assert rk.find_keys(table).keys == [["row_id"], ["a", "d"]]
    assert "b" not in {it.dependent for it in rk.find_dependencies(table).dependencies}


@pytest.mark.parametrize("find", [rk.find_keys, rk.find_dependencies])
def test_limits_stop_the_search_and_say_so(find):
    table = rk.Table(np.random.default_rng(0).integers(3, size=(40, 12)))
    whole = find(table).to_frame().height
    assert [find(table, limit=it).complete for it in (5, whole - 1, whole)] == [False, False, True]
    assert find(table, limit=5).to_frame().height == 5
    assert not find(table, time_limit=1e-9).complete
    assert find(table, jobs=1) == find(table, jobs=2)


def test_the_command_keeps_rows_without_a_class_and_counts_duplicates(cli, write):
    path = write("zip,town,class / 1,x,p / 2,x, / 3,y,p / 3,y,p")
    found = cli.json("keys", path)
    assert (found["keys"], found["duplicates"]) == ([["zip"], ["town", "class"]], 1)
    assert {"from": ["zip"], "to": "town"} in cli.json("keys", path, "--dependencies")[
        "dependencies"
    ]
    assert "1 copy of another row" in cli.text("keys", path)
