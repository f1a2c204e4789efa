"""Neighborhood spaces of relations and tables."""

import numpy as np

from benchmarks import data
from benchmarks.harness import measure, ratio

KINDS = ("N3", "P1", "C1", "V1", "E1")


def dense_matrix(size):
    """Points on a line, each related to those within its own radius; about 40% of all pairs."""
    rng = np.random.default_rng(0)
    points, matrix = rng.random(size), np.empty((size, size), bool)
    for x in range(size):
        matrix[x] = np.abs(points - points[x]) < rng.uniform(0.1, 0.4)
    return matrix


def extra_megabytes(work):
    """Do some work, and return the peak of the arrays that it allocated."""
    import tracemalloc

    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20


def ours_dense(name, size):
    import roughkit as rk

    matrix = dense_matrix(size)
    return lambda: extra_megabytes(lambda: rk.Relation.from_matrix(matrix).neighborhoods(name))


def blas(name, size):
    matrix = dense_matrix(size)

    def work():
        sets = (matrix.T if name == "N3" else matrix).astype(np.float32)
        shared, sizes = sets @ sets.T, sets.sum(axis=1)
        return {
            "N3": lambda: (shared == sizes[:, None]) & (sizes[:, None] > 0),
            "P1": lambda: (shared == sizes) & (shared == sizes[:, None]),
            "C1": lambda: shared == sizes,
            "V1": lambda: shared >= np.ceil(sizes * 4 / 5),
            "E1": lambda: shared > 0,
        }[name]()

    return lambda: extra_megabytes(work)


def _random_pairs(size):
    ys = np.random.default_rng(0).integers(0, size, (size, 10))
    ys[:, 0] = np.arange(size)
    return np.stack([np.arange(size).repeat(10), ys.ravel()], axis=1)


def ours_sparse(name, size):
    import roughkit as rk

    pairs = _random_pairs(size)
    return lambda: int(rk.Relation.from_pairs(pairs).neighborhoods(name).sizes.sum())


def scipy_sparse(name, size):
    from scipy.sparse import csr_array

    pairs = _random_pairs(size)

    def work():
        sets = csr_array((np.ones(len(pairs), bool), pairs.T.astype(np.int32))).astype(np.int32)
        shared, sizes = (sets @ sets.T).tocoo(), sets.sum(axis=1)
        kept = shared.data >= (np.ceil(sizes * 4 / 5) if name == "V1" else sizes)[shared.col]
        return int((kept & (shared.data == sizes[shared.row]) if name == "P1" else kept).sum())

    return work


def approximate(attributes):
    import roughkit as rk

    table = rk.read_table(data.path_of("adult"), target="class")
    return lambda: rk.granulate(table, attributes).approximate(table.concept(">50K")).accuracy


def dense():
    """Operators on a dense relation of 10,000 objects, beside a float32 matrix product"""
    yield "operator", "roughkit", "BLAS", "ratio", "memory of roughkit", "of BLAS"
    for name in KINDS:
        own, peer = measure(ours_dense, name, 10_000), measure(blas, name, 10_000)
        yield name, own, peer, ratio(peer, own), f"{own.answer:.0f} MB", f"{peer.answer:.0f} MB"


def sparse():
    """Operators on a reflexive relation of 1,000,000 objects with 10 random neighbours each"""
    yield "operator", "time", "peak memory", "pairs in the result", "by `scipy.sparse`"
    for name in KINDS:
        own, beside = measure(ours_sparse, name, 1_000_000), ""
        if name[0] in "PCV":
            peer = measure(scipy_sparse, name, 1_000_000)
            assert peer.answer == own.answer
            beside = f"{peer}, {ratio(peer, own)}"
        yield name, own, f"{own.megabytes:,.0f} MB", f"{own.answer:,}", beside


def tables():
    """Approximating a class of `adult`"""
    yield "attributes", "time", "peak memory"
    for attributes in (["age"], None):
        own = measure(approximate, attributes)
        yield attributes[0] if attributes else "all", own, f"{own.megabytes:.0f} MB"


TABLES = dense, sparse, tables
