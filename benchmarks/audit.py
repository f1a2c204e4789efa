"""Suspect labels, beside cleanlab. The changed labels are generated. Times include the `Table`."""

from statistics import geometric_mean

import numpy as np

from benchmarks import data
from benchmarks.harness import measure

SHARES = 0.02, 0.05, 0.2


def with_changed_labels(name, share, seed=0):
    """A public table in which a share of the rows, which it also returns, got another class."""
    (X, y, nominal), rng = data.load(name), np.random.default_rng(seed)
    changed = rng.choice(len(y), max(1, round(share * len(y))), replace=False)
    y[changed] = (y[changed] + rng.integers(1, y.max() + 1, len(changed))) % (y.max() + 1)
    return X, np.unique(y, return_inverse=True)[1], nominal, set(changed.tolist())


def f1(flagged, changed):
    return 2 * len(changed.intersection(flagged)) / (len(flagged) + len(changed))


def ours(name, share, seed):
    import roughkit as rk

    X, y, nominal, changed = with_changed_labels(name, share, seed)
    rk.audit(rk.Table(X[:200], y[:200] if np.ptp(y[:200]) else np.arange(200) % 2, nominal=nominal))
    return lambda: f1(
        [it.row for it in rk.audit(rk.Table(X, y, nominal=nominal)).suspects], changed
    )


def peer(name, share, seed):
    from cleanlab.filter import find_label_issues
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.model_selection import StratifiedKFold, cross_val_predict

    X, y, nominal, changed = with_changed_labels(name, share, seed)
    is_nominal = np.array([f"x{j}" in nominal for j in range(X.shape[1])])
    usable = (~np.isnan(X)).sum(axis=0) > 5
    stops = len(y) > 12_500 and np.bincount(y).min() > 2  # it needs two rows of each class
    model = HistGradientBoostingClassifier(
        categorical_features=is_nominal[usable], early_stopping=bool(stops), random_state=0
    )

    def call():
        folds = StratifiedKFold(5, shuffle=True, random_state=0)
        shares = cross_val_predict(model, X[:, usable], y, cv=folds, method="predict_proba")
        return f1(np.flatnonzero(find_label_issues(y, shares, n_jobs=1)).tolist(), changed)

    return call


def suspects(seed=1):
    """F1 of the suspects, and how many times as long cleanlab takes, at 2%, 5% and 20% changed"""
    yield "table", "F1 of roughkit", "F1 of cleanlab", "time ratio"
    figures = []
    for name in data.table_names():
        for share in SHARES:
            own = measure(ours, name, share, seed, once=True)
            other = measure(peer, name, share, seed, peer="cleanlab", once=True)
            figures.append((own.answer, other.answer, other.seconds / own.seconds))
        yield name, *(" ".join(f"{x:.2f}" for x in it) for it in zip(*figures[-3:], strict=True))
    own, other, ratios = np.reshape(figures, (-1, len(SHARES), 3)).T
    means = own.mean(axis=1), other.mean(axis=1), map(geometric_mean, ratios)
    yield "mean", *(" ".join(f"{x:.2f}" for x in it) for it in means)


TABLES = (suspects,)
