"""Knowledge distances and density peaks. Times include granulating."""

import numpy as np

from benchmarks import data
from benchmarks.harness import measure, ratio

FIRST, SECOND = ["x0", "x1", "x4"], ["x0", "x6", "x12"]


def ours_distance(rows):
    import roughkit as rk

    X, y, nominal = data.load("adult", rows)
    table, model = rk.Table(X, y, nominal=nominal), rk.Model(delta=0.1)
    return lambda: rk.space_distance(*(rk.granulate(table, it, model) for it in (FIRST, SECOND)), y)


def dense_distance(rows):
    X, y, nominal = data.load("adult", rows)

    def granules(names):
        alike = np.ones((rows, rows), bool)
        for name in names:
            column = X[:, int(name[1:])]
            radius = 0 if name in nominal else 0.1 * np.ptp(column) * (1 + 1e-9)
            alike &= (np.abs(column[:, None] - column) <= radius) | np.isnan(column)[:, None]
        return alike

    return lambda: (granules(FIRST) ^ granules(SECOND)).sum(axis=0) @ y / rows**2


def ours_partitions(rows):
    import roughkit as rk

    table = rk.Table(np.random.default_rng(0).integers(0, 40, (rows, 3)), nominal="all")
    return lambda: rk.space_distance(
        rk.granulate(table, ["x0", "x1"]), rk.granulate(table, ["x1", "x2"])
    )


def ours_peaks(name):
    import roughkit as rk

    X, _, nominal = data.load(name)
    return lambda: len(rk.density_peaks(rk.Table(X, nominal=nominal)).keys)


def distances():
    """Space distances and density peaks"""
    yield "work", "time", "peak memory", "dense NumPy"
    own, peer = measure(ours_distance, 5000), measure(dense_distance, 5000)
    assert np.isclose(own.answer, peer.answer)
    yield (
        "space distance, 5,000 rows of adult",
        own,
        f"{own.megabytes:.0f} MB",
        f"{peer}, {ratio(peer, own)}",
    )
    for label, job, argument in (
        ("space distance, all of adult", ours_distance, None),
        ("space distance, partitions of 5,000,000 rows", ours_partitions, 5_000_000),
        ("density peaks, letter", ours_peaks, "letter"),
    ):
        own = measure(job, argument)
        yield label, own, f"{own.megabytes:.0f} MB", ""


TABLES = (distances,)
