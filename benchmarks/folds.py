"""Held-out scoring that the quality suites share. It needs scikit-learn."""

import functools
import warnings

import numpy as np

from benchmarks import data

ROWS, FOLDS = 1000, 5


@functools.cache
def table(name, seed=0):
    """Up to 1,000 random rows of a public table, without classes that have fewer than 5 there."""
    X, y, nominal = data.load(name)
    rows = np.random.default_rng(seed).permutation(len(y))[:ROWS]
    rows = rows[np.bincount(y[rows])[y[rows]] >= FOLDS]
    usable = np.flatnonzero(~np.isnan(X[rows]).all(axis=0))
    return X[np.ix_(rows, usable)], y[rows], np.isin([f"x{j}" for j in usable], nominal)


def split(name, fold, seed=0):
    from sklearn.model_selection import StratifiedKFold

    X, y, _ = table(name, seed)
    return list(StratifiedKFold(FOLDS, shuffle=True, random_state=seed).split(X, y))[fold]


def names(flags):
    return [f"x{j}" for j in np.flatnonzero(flags)]


def pipeline(model, is_nominal, scaled):
    """A model behind one-hot categories and, if `scaled`, imputed and standardized numbers."""
    from sklearn.compose import make_column_transformer
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    imputed = make_pipeline(
        SimpleImputer(strategy="median", keep_empty_features=True), StandardScaler()
    )
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    columns = make_column_transformer(
        (encoder, is_nominal), (imputed if scaled else "passthrough", ~is_nominal)
    )
    return make_pipeline(columns, model)


def forest(is_nominal):
    from sklearn.ensemble import RandomForestClassifier

    return pipeline(RandomForestClassifier(random_state=0), is_nominal, scaled=False)


def neighbours(is_nominal):
    from sklearn.neighbors import KNeighborsClassifier

    return pipeline(KNeighborsClassifier(), is_nominal, scaled=True)


def held_out(model, X, y, rows):
    from sklearn.metrics import balanced_accuracy_score

    train, test = rows
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return balanced_accuracy_score(y[test], model.fit(X[train], y[train]).predict(X[test]))


def over_folds(job, seed=0):
    """For each public table, the mean over its folds of what `job(name, fold, seed)` returns."""
    from joblib import Parallel, delayed

    tasks = (delayed(job)(name, fold, seed) for name in data.table_names() for fold in range(FOLDS))
    results = np.array(Parallel(n_jobs=-1)(tasks), float)
    return dict(
        zip(
            data.table_names(),
            results.reshape(-1, FOLDS, results.shape[1]).mean(axis=1),
            strict=True,
        )
    )
