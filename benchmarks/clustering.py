"""Correlation clustering, beside igraph's Leiden. Times include building the graph's form."""

import csv
import gzip
import random

import numpy as np

from benchmarks import data
from benchmarks.harness import measure, ratio

GENERATED = [
    (kind, size) for kind in ("geometric", "small-world", "blocks") for size in (300, 3000, 30_000)
]


def pace_graphs():
    folder = data.folder() / "graphs"
    with open(folder / "best.csv", encoding="utf-8") as file:
        for row in csv.DictReader(file):
            with gzip.open(folder / f"{row['instance']}.gr.gz") as graph:
                edges = np.loadtxt(graph, int, skiprows=1) - 1
            yield edges, int(row["vertices"]), int(row["best_cost"])


def generate(kind, size, seed=0):
    """Edges of a generated graph with about 20 neighbours per vertex, in shuffled numbering."""
    rng = np.random.default_rng(seed)
    if kind == "geometric":
        from scipy.spatial import KDTree

        edges = KDTree(rng.random((size, 2))).query_pairs(
            (20 / np.pi / size) ** 0.5, output_type="ndarray"
        )
    else:
        xs = np.arange(size).repeat(19 if kind == "blocks" else 10)
        ys = xs + np.resize(np.arange(1, len(xs) // size + 1), len(xs))
        if kind == "blocks":  # blocks of 20 with 80% of their pairs, and a quarter of noise
            inside = (xs // 20 == ys // 20) & (rng.random(len(xs)) < 0.8)
            noise = rng.integers(0, size, (10 * size - inside.sum(), 2))
            edges = np.vstack([np.stack([xs[inside], ys[inside]], axis=1), noise])
        else:
            ys = np.where(rng.random(len(xs)) < 0.2, rng.integers(0, size, len(xs)), ys)
            edges = np.stack([xs, ys], axis=1)
    edges = np.sort(rng.permutation(size)[edges % size], axis=1)
    keys = np.unique((edges @ [size, 1])[edges[:, 0] != edges[:, 1]])
    return np.stack([keys // size, keys % size], axis=1)


def stored(kind, size):
    """The same from a file, so that generating it adds nothing to the job's memory."""
    path = data.SCRATCH / f"{kind}-{size}.npy"
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        np.save(path, generate(kind, size))
    return str(path)


def cost_of(edges, labels):
    sizes, inside = np.bincount(labels), int((labels[edges[:, 0]] == labels[edges[:, 1]]).sum())
    return len(edges) + int(sizes @ (sizes - 1)) // 2 - 2 * inside


def our_cost(edges, size, seed=0):
    import roughkit as rk

    return rk.cluster(rk.PartialTolerance.from_graph(edges, size), seed=seed).cost


def leiden(edges, size, runs, iterations):
    import igraph

    graph = igraph.Graph(size, edges)

    def run():
        random.seed(0)
        found = (
            graph.community_leiden("CPM", resolution=0.5, n_iterations=iterations)
            for _ in range(runs)
        )
        return min(cost_of(edges, np.array(it.membership)) for it in found)

    return run


def ours_pace():
    graphs = list(pace_graphs())
    return lambda: sum(our_cost(edges, size) == best for edges, size, best in graphs)


def leiden_pace():
    runs = [(leiden(edges, size, 20, 10), best) for edges, size, best in pace_graphs()]
    return lambda: sum(run() == best for run, best in runs)


def ours_graph(path, size):
    edges = np.load(path)
    return lambda: our_cost(edges, size)


def leiden_graph(path, size, runs, iterations):
    return leiden(np.load(path), size, runs, iterations)


def ours_table(name):
    import roughkit as rk

    X, _, nominal = (
        data.load(name)
        if name != "points"
        else (np.random.default_rng(0).normal(size=(10**6, 3)), 0, [])
    )

    def run():
        found = rk.cluster(rk.Table(X, nominal=nominal))
        return [
            len(found.singletons) / len(X),
            np.bincount(found.labels).max() / len(X),
            len(found.granule_labels),
        ]

    return run


def ours_sets(representatives, members):
    import roughkit as rk

    found = rk.cluster(rk.Table(np.arange(2000).repeat(members)[:, None]), similar=0, different=0)
    masks = np.random.default_rng(0).integers(0, 2, (1000, len(found)), bool)
    return lambda: int(found.approximate_many(masks, representatives=representatives)[0].sum())


def graphs():
    """Cluster editing: cost and time, beside the best of several Leiden runs of 10 iterations"""
    yield "graph", "roughkit", "time", "Leiden", "time"
    own, peer = measure(ours_pace), measure(leiden_pace, peer="igraph")
    yield "25 PACE graphs (20 runs)", f"{own.answer} optimal", own, f"{peer.answer} optimal", peer
    for kind, size in GENERATED:
        path = stored(kind, size)
        own, peer = (
            measure(ours_graph, path, size),
            measure(leiden_graph, path, size, 5, 10, peer="igraph"),
        )
        yield f"{kind}, {size:,} (5 runs)", f"{own.answer:,}", own, f"{peer.answer:,}", peer


def million():
    """1,000,000 vertices, 10,000,000 edges, planted blocks of 20; Leiden with its 2 iterations"""
    yield "", "cost", "time", "peak memory"
    path = stored("blocks", 10**6)
    own, peer = (
        measure(ours_graph, path, 10**6),
        measure(leiden_graph, path, 10**6, 1, 2, peer="igraph"),
    )
    for name, it in (("roughkit", own), ("Leiden", peer)):
        yield name, f"{it.answer:,}", it, f"{it.megabytes:,.0f} MB"
    yield "ratio", "", ratio(peer, own), ""


def tables():
    """From a table to representatives, with the default thresholds"""
    yield "table", "time", "peak memory", "rows alone", "largest granule", "granules"
    for name in ("horse-colic", "letter", "adult", "points"):
        own = measure(ours_table, name)
        alone, largest, count = own.answer
        label = "1,000,000 × 3, normal" if name == "points" else name
        yield label, own, f"{own.megabytes:,.0f} MB", f"{alone:.1%}", f"{largest:.2%}", f"{count:,}"


def sets():
    """Approximating 1,000 sets over 2,000 granules with one representative each"""
    yield "objects", "through representatives", "classical pair"
    for members in (10, 100, 500):
        yield f"{2000 * members:,}", *(measure(ours_sets, it, members) for it in (True, False))


TABLES = graphs, million, tables, sets
