"""Splitting a table into folds, and predicting each fold from the others."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from roughkit._engine import merge_rows
from roughkit.arrays import Array, Floats, Integers
from roughkit.classifiers.predictor import Predictor
from roughkit.data.aligned import Rows
from roughkit.data.table import Table
from roughkit.errors import InputError
from roughkit.execution import check_seed, map_jobs

FOLDS = 5
type Split = tuple[Integers, Integers]
"""The training rows and the test rows of a fold."""
Learner = Callable[[Table, Integers | None], Predictor]
"""Fits a classifier to a table, given the group of each row or None."""


def split_folds(
    table: Table, classes: Array | None, groups: Integers | None, folds: int, seed: int
) -> list[Split]:
    """The training and test rows of each fold. Neither row order nor group names affect them."""
    return assign_folds(
        merge_rows(table, table.decision).by_content(), classes, groups, folds, seed
    )


def usual_folds(size: int, groups: Integers | None) -> int:
    """Five folds, or one per row or group if there are fewer."""
    return int(np.clip(size if groups is None else len(np.unique(groups)), 2, FOLDS))


def assign_folds(
    order: Integers, classes: Array | None, groups: Integers | None, folds: int, seed: int
) -> list[Split]:
    """Split the groups, or the rows in `order`, by scikit-learn's shuffled and stratified folds.

    A group has the class of its first row.
    """
    from sklearn.model_selection import KFold, StratifiedKFold

    _, firsts, units = np.unique(order if groups is None else groups[order], True, True)
    if folds not in range(2, len(firsts) + 1):
        what = "rows" if groups is None else "groups"
        raise InputError(
            f"{len(firsts):,} {what} cannot fill {folds} folds; give `folds` from 2 up to that"
        )
    turns, fold_of = np.argsort(firsts), np.empty(len(firsts), np.int64)
    strata = (
        None
        if classes is None
        else np.unique(classes[order[firsts[turns]]], return_inverse=True)[1]
    )
    kind = KFold if strata is None or np.bincount(strata).max() < folds else StratifiedKFold
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The (least populated class|number of unique classes)")
        splitter = kind(int(folds), shuffle=True, random_state=seed)
        for fold, (_, test) in enumerate(splitter.split(turns, strata)):
            fold_of[turns[test]] = fold
    fold_of = fold_of[units]
    return [(order[fold_of != fold], order[fold_of == fold]) for fold in range(folds)]


class Fold(NamedTuple):
    """A classifier that did not see the rows `test`, with what it predicts for them."""

    predictor: Predictor
    test: Integers
    probabilities: Floats
    best: Integers


def predict_folds(
    table: Table, learn: Learner, groups: Integers | None, folds: int | None, seed: int
) -> list[Fold]:
    """Fit and predict each fold."""
    check_seed(seed)
    folds = usual_folds(len(table), groups) if folds is None else folds
    splits = split_folds(table, table.required_decision().codes, groups, folds, seed)
    return map_jobs(partial(_predict_fold, table, learn, groups), splits, "Cross-validating")


def pooled(folds: list[Fold]) -> tuple[Floats, Integers]:
    """The held-out probabilities and the best guess of every row, in the table's order."""
    order = np.argsort(np.concatenate([it.test for it in folds]))
    return np.concatenate([it.probabilities for it in folds])[order], np.concatenate(
        [it.best for it in folds]
    )[order]


def rows_for(predictor: Predictor, table: Table) -> Rows:
    """All rows of a table, for a classifier that was fitted to some of them."""
    return Rows.of(
        predictor.columns, {it.name: table.column(it.name) for it in predictor.columns}, len(table)
    )


def _predict_fold(table: Table, learn: Learner, groups: Integers | None, split: Split) -> Fold:
    train, test = map(np.sort, split)
    predictor = learn(table.subset(train), None if groups is None else groups[train])
    own = predictor.probabilities(rows_for(predictor, table).part(test))
    places = np.flatnonzero(np.bincount(table.required_decision().codes[train])) - 1
    probabilities = np.zeros((len(test), len(table.required_decision().values)))
    probabilities[:, places] = own
    return Fold(predictor, test, probabilities, places[predictor.best(own)])
