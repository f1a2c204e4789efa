"""Selection for prediction: its quality beside the usual selectors, and its speed."""

import warnings

import numpy as np

from benchmarks import boosted, data, folds, generated
from benchmarks.harness import measure, ratio

PEERS = ("mutual information", "ReliefF", "mRMR", "forest importance")


def filled(X, is_nominal):
    """Missing values as the median, or as a category of their own."""
    medians = np.nan_to_num(
        [np.median(it[~np.isnan(it)]) if not np.isnan(it).all() else 0 for it in X.T]
    )
    return np.where(np.isnan(X), np.where(is_nominal, -1, medians), X)


def mrmr(X, y, is_nominal, count=60):
    """Peng's difference of relevance and mean redundancy, on numbers cut into five quantiles."""
    edges = np.quantile(X, [0.2, 0.4, 0.6, 0.8], axis=0)
    codes = np.where(is_nominal, X + 1, np.greater(X, edges[:, None]).sum(axis=0)).astype(int)

    def information(other):
        shape = X.shape[1], codes.max() + 1, other.max() + 1
        cells = np.ravel_multi_index((np.arange(shape[0]), codes, other[:, None]), shape)
        joint = np.bincount(cells.ravel(), minlength=np.prod(shape)).reshape(shape) / len(y)
        chance = joint.sum(axis=1, keepdims=True) * joint.sum(axis=2, keepdims=True)
        return (joint * np.log(np.maximum(joint, 1e-12) / np.maximum(chance, 1e-12))).sum(
            axis=(1, 2)
        )

    relevance, redundancy, order = information(y), np.zeros(X.shape[1]), []
    while len(order) < min(count, X.shape[1]):
        scores = relevance - redundancy / max(1, len(order))
        scores[order] = -np.inf
        order.append(int(scores.argmax()))
        redundancy += information(codes[:, order[-1]])
    return order


def peer_orders(X, y, is_nominal):
    """The columns, best first, by each of the peers."""
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.feature_selection import mutual_info_classif
    from skrebate import ReliefF

    X = filled(X, is_nominal)
    varying = np.flatnonzero(X.std(axis=0) > 0)
    relief = np.full(X.shape[1], -np.inf)
    relief[varying] = ReliefF(n_neighbors=10).fit(X[:, varying], y).feature_importances_
    mutual = mutual_info_classif(X, y, discrete_features=is_nominal, random_state=0)
    importance = RandomForestClassifier(random_state=0).fit(X, y).feature_importances_
    return np.argsort(-mutual), np.argsort(-relief), mrmr(X, y, is_nominal), np.argsort(-importance)


def score(name, fold, seed, columns):
    """The mean balanced accuracy of a forest and of nearest neighbours on some columns."""
    (X, y, is_nominal), rows = folds.table(name, seed), folds.split(name, fold, seed)
    columns = np.sort(columns)
    models = folds.forest(is_nominal[columns]), folds.neighbours(is_nominal[columns])
    return np.mean([folds.held_out(model, X[:, columns], y, rows) for model in models])


def one_fold(name, fold, seed):
    from roughkit.sklearn import RoughSelector

    (X, y, is_nominal), (train, _) = folds.table(name, seed), folds.split(name, fold, seed)
    warnings.simplefilter("ignore")
    own = RoughSelector(nominal=folds.names(is_nominal)).fit(X[train], y[train]).get_support(True)
    theirs = [order[: len(own)] for order in peer_orders(X[train], y[train], is_nominal)]
    scores = [score(name, fold, seed, it) for it in (own, np.arange(X.shape[1]), *theirs)]
    return len(own) / X.shape[1], *scores


def quality():
    """Balanced accuracy in percent, with each peer held to roughkit's number of columns"""
    yield "table", "columns kept", "roughkit", "all columns", *PEERS
    results = folds.over_folds(one_fold, seed=1)
    table = np.array(list(results.values()))
    results["**mean** (median share)"] = [np.median(table[:, 0]), *table.mean(axis=0)[1:]]
    for name, (share, *scores) in results.items():
        yield (
            name,
            f"{share:.0%}" if share >= 0.01 else f"{share:.2%}",
            *(f"{100 * it:.1f}" for it in scores),
        )


def whole():
    """LightGBM's AUC or R² in percent with all columns, and its change under each selection"""
    return boosted.rows_for([*data.table_names(), *boosted.APPLIED])


def wider():
    """The same on further tables, most of them wider"""
    return boosted.rows_for(list(boosted.WIDER))


def noise():
    """Pure noise"""
    import roughkit as rk

    yield "case", "runs", "runs with a supported column"
    for name, make in generated.NOISE.items():
        runs = 200 if name in ("100,000 × 20", "20 × 5,000", "60 × 500") else 1000
        tables = (make(np.random.default_rng([1, seed])) for seed in range(runs))
        found = (
            rk.select_attributes(rk.Table(**options), group=groups) for options, groups in tables
        )
        share = np.mean([min(it.evidence.values()) <= 0.05 for it in found])
        yield name, f"{runs:,}", f"{share:.1%}"


def planted(runs=200):
    """Planted signal, 200 runs each"""
    import roughkit as rk

    yield "case", "true columns selected", "runs with any other"
    for name, make in generated.PLANTED.items():
        outcomes = []
        for seed in range(runs):
            X, y, count = make(np.random.default_rng([1, seed]))
            is_true = [int(it[1:]) < count for it in rk.select_attributes(rk.Table(X, y)).selected]
            outcomes.append((sum(is_true) / count, not all(is_true)))
        yield name, *(f"{it:.1%}" for it in np.mean(outcomes, axis=0))


def on_generated(rows, width):
    import roughkit as rk

    X, y, _ = generated.effects(rows, width, np.geomspace(1, 0.065, 20))(np.random.default_rng(0))
    return lambda: len(rk.select_attributes(rk.Table(X, y)).selected)


def sizes():
    """Time to select from generated numbers, of which 20 columns have an effect"""
    yield "table", "time", "peak memory", "columns kept"
    for rows, width in (100_000, 50), (1_000_000, 50), (20, 10_000), (20, 100_000), (200, 100_000):
        found = measure(on_generated, rows, width)
        yield f"{rows:,} × {width:,}", found, f"{found.megabytes:,.0f} MB", found.answer


def ours(name, rows):
    import roughkit as rk

    X, y, nominal = data.load(name, rows)
    return lambda: len(rk.select_attributes(rk.Table(X, y, nominal=nominal)).selected)


def peer(kind, name, rows):
    X, y, nominal = data.load(name, rows)
    X = filled(X, np.isin([f"x{j}" for j in range(X.shape[1])], nominal))
    if kind == "skrebate":
        from skrebate import ReliefF

        selector = ReliefF(n_neighbors=10, n_jobs=-1)
    elif kind == "fast-select":
        from fast_select import ReliefF

        selector = ReliefF(n_neighbors=10, backend="cpu")
    else:
        from boruta import BorutaPy
        from sklearn.ensemble import RandomForestClassifier

        selector = BorutaPy(
            RandomForestClassifier(max_depth=5, n_jobs=-1),
            n_estimators=100,
            max_iter=30,
            random_state=0,
        )
    return lambda: bool(selector.fit(X, y))


def speed():
    """Time to select, beside ReliefF (10 neighbours) and Boruta (100 trees, up to 30 rounds)"""
    kinds = ("skrebate", "boruta", "fast-select")
    yield "table", "roughkit", *kinds
    for name, rows in (("spambase", None), ("adult", 10_000)):
        own = measure(ours, name, rows)
        peers = [measure(peer, kind, name, rows, peer="selectors") for kind in kinds]
        yield (
            f"{name}, {rows:,} rows" if rows else name,
            own,
            *(f"{it}, {ratio(it, own)}" for it in peers),
        )


TABLES = noise, planted, whole, wider, quality, speed, sizes
