"""What a researcher would write without roughkit: dense NumPy, pandas or scikit-learn.

Each takes a `Shaped`. Several do only part of the job, such as collecting the pairs, so that the
ratio errs against roughkit.
"""

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.neighbors import NearestNeighbors

from benchmarks.classifiers import pruned_tree


def alike(it, j):
    column = it.X[:, j]
    radius = 0 if it.names[j] in it.nominal else 0.6 * np.nanstd(column)
    return (np.abs(column[:, None] - column) <= radius) | np.isnan(column)[:, None]


def granules(it, columns):
    together = np.ones((len(it.X),) * 2, bool)
    for j in columns:
        together &= alike(it, j)
    return together


def disagree(it):
    if it.y is None:
        return ~np.eye(len(it.X), dtype=bool)
    if it.y.dtype == float:
        return np.abs(it.y[:, None] - it.y) > 0.6 * it.y.std()
    classes = pd.factorize(it.y)[0]
    return classes[:, None] != classes


def matrices(it):
    return [alike(it, j) for j in range(len(it.names))]


def factorize(it):
    return [pd.factorize(column, sort=True) for _, column in it.frame.items()]


def read(it):
    return [pd.factorize(column, sort=True) for _, column in pd.read_csv(it.path).items()]


def greedy(it):
    relations, left = matrices(it), disagree(it)
    while (counts := [np.count_nonzero(left & own) for own in relations]) and (
        min(counts) < np.count_nonzero(left)
    ):
        left &= relations[np.argmin(counts)]


def conflicts(it):
    return (granules(it, range(len(it.names))) & disagree(it)).any(axis=1)


def repeated(baseline, times):
    def run(it):
        for _ in range(times):
            baseline(it)

    return run


def pair_scan(it):
    wanted = disagree(it)
    words = np.packbits(np.stack([~own[wanted] for own in matrices(it)], axis=1), axis=1)
    return np.unique(np.ascontiguousarray(words).view(f"V{words.shape[1]}"))


def walk(it):
    clashes = granules(it, range(4)) & disagree(it)
    clashes, is_member = clashes | clashes.T, np.zeros(len(it.X), bool)
    for x, own in enumerate(clashes):
        is_member[x] = not (own & is_member).any()


def forest(it, X=None):
    kind = RandomForestRegressor if it.y.dtype == float else RandomForestClassifier
    return kind(max_features="sqrt", n_jobs=-1).fit(it.X if X is None else X, it.y)


def shadow_forest(it):
    return forest(it, np.hstack([it.X, np.random.default_rng(0).permuted(it.X, axis=0)]))


def tree(it):
    return pruned_tree(np.isin(it.names, it.nominal)).fit(it.X, it.y).predict(it.X[::4])


def neighbours(it):
    index = NearestNeighbors(metric="nan_euclidean", n_jobs=-1).fit(it.X)
    return index.kneighbors_graph(it.X[::4]) @ index.kneighbors_graph(it.X).T


def gower(it):
    sums, known = np.zeros((2, len(it.X), len(it.X)), np.float32)
    for name, column in zip(it.names, it.X.T.astype(np.float32), strict=True):
        scale = 1 if name in it.nominal else np.nanmax(column) - np.nanmin(column)
        steps = np.minimum(np.abs(column[:, None] - column) / scale, 1)
        known += steps == steps
        sums += np.fmax(steps, 0)
    return sums / known


def peaks(it):
    distances, size = gower(it), min(len(it.X) // 10, round(4 * len(it.X) ** 0.5))
    sets = (distances <= np.partition(distances, size, axis=1)[:, [size]]).astype(np.float32)
    apart = sets.sum(axis=1)[:, None] + sets.sum(axis=1) - 2 * sets @ sets.T
    density = np.exp(-((apart / size) ** 2)).sum(axis=1)
    return np.where(density > density[:, None], apart, np.inf).argmin(axis=1)


def column_distances(it):
    relations = [np.packbits(own) for own in matrices(it)]
    return [
        np.bitwise_count(relations[:j] ^ own).sum(axis=1) for j, own in enumerate(relations) if j
    ]


def one_space(it):
    return (granules(it, [0, 1]) & (it.X[:, 2] > 0)).any(axis=1)


def two_spaces(it):
    return np.count_nonzero((granules(it, [0, 1]) ^ granules(it, [1, 2, 3])) & (it.X[:, 2] > 0))


def per_class(it):
    first, second = granules(it, [0, 1]), granules(it, [1, 2, 3])
    has_classes = it.y is not None and it.y.dtype == object
    classes = pd.get_dummies(it.y if has_classes else np.zeros(len(it.X))).to_numpy(np.float32)
    return [own.astype(np.float32) @ classes for own in (first, second, first & second)]


_GREEDY = "greedy search on dense matrices", greedy
_CONFLICTS = "dense matrices", conflicts
_PAIRS = "scan of all pairs", pair_scan
_SHADOWS = "one forest with shuffled columns", shadow_forest
_TREE = "pruned tree", tree
_GOWER = "dense distances alone", gower
BASELINES = {
    "Table": ("pandas.factorize", factorize),
    "read_table": ("pandas.read_csv and factorize", read),
    "find_reduct": _GREEDY,
    "is_reduct": _CONFLICTS,
    "assess": _SHADOWS,
    "shortest_reduct": _PAIRS,
    "list_reducts": _PAIRS,
    "discernibility_function": _PAIRS,
    "find_bireduct": _CONFLICTS,
    "is_bireduct": _CONFLICTS,
    "sample_bireducts": ("100 walks on dense matrices", repeated(walk, 100)),
    "list_bireducts": ("dense matrices, 50 times", repeated(one_space, 50)),
    "select_attributes": _SHADOWS,
    "rank_attributes": _SHADOWS,
    "induce_rules": _TREE,
    "compare_models": ("6 such greedy searches", repeated(greedy, 6)),
    "sweep": ("dense matrices, 24 times", repeated(conflicts, 24)),
    "significance": _CONFLICTS,
    "attribute_distances": ("dense matrices as bits", column_distances),
    "approximate": ("dense matrices", one_space),
    "topology": ("dense matrices", one_space),
    "uncertainty": ("dense matrices", per_class),
    "space_distance": ("dense matrices", two_spaces),
    "boundary_distance": ("dense matrices", two_spaces),
    "flows": ("pandas.crosstab", lambda it: pd.crosstab(*it.X.T[-2:])),
    "density_peaks": ("a float32 matrix product", peaks),
    "cluster": _GOWER,
    "RoughSelector": _SHADOWS,
    "RuleClassifier": _TREE,
    "BireductClassifier": ("forest", lambda it: forest(it).predict(it.X[::4])),
    "GranuleNeighborsClassifier": ("scikit-learn's neighbours", neighbours),
    "CorrelationClustering": _GOWER,
}
