"""Scoring sets of attributes on held-out rows, with the sets chosen anew in each fold."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from roughkit.arrays import Array, Floats, Integers
from roughkit.classifiers.folds import Split
from roughkit.classifiers.performance import Z, outranked, wilson_interval
from roughkit.errors import InputError
from roughkit.execution import map_jobs, parallel_map
from roughkit.selection.design import Design
from roughkit.selection.learner import Learner
from roughkit.selection.study import Study

_NEAR_CHANCE = 5
"""In standard errors."""

type Choose = Callable[[Integers, Integers], tuple[Design, Sequence[frozenset[int]]]]
"""From training and test rows, it makes their design, and chooses sets by the training rows."""


class Score(NamedTuple):
    """A held-out score, with its 95% interval and its standard error."""

    value: float
    low: float
    high: float
    error: float


def metric_of(study: Study) -> tuple[str, float]:
    """The name of the score, and the score of guessing."""
    if not study.classes:
        return "R²", 0.0
    return "AUC" if study.classes == 2 else "balanced accuracy", 1 / study.classes


def spell_score(metric: str, score: float) -> str:
    """A score as text: balanced accuracy in percent, and the others with three decimals."""
    return f"{score:.1%}" if metric == "balanced accuracy" else f"{score:z.3f}"


def score_choices(study: Study, choose: Choose, folds: int, seed: int) -> list[Score]:
    """The score of each of the choices that `choose` makes, over all folds."""
    splits = study.split(folds, seed)
    if study.classes == 2 and not any(np.ptp(study.truth[test]) for _, test in splits):
        raise InputError("no fold holds both classes, so there is no AUC; give fewer `folds`")
    job = partial(_predict_fold, study, choose, len(splits))
    found = map_jobs(job, list(enumerate(splits, 1)), None, in_turn=True)
    tests = [test for _, test in splits]
    return [_score(study, tests, own) for own in zip(*found, strict=True)]


def _predict_fold(
    study: Study, choose: Choose, count: int, fold: tuple[int, Split]
) -> list[Floats]:
    number, (train, test) = fold
    design, sets = choose(train, test)
    learner = Learner(design)
    distinct = sorted(set(sets), key=len, reverse=True)

    def predict(attributes: frozenset[int]) -> Array:
        scores = learner.predict(design.mask(attributes))
        return scores.argmax(axis=1) if study.classes > 2 else scores[:, 0]

    with threadpool_limits(1):  # BLAS's own threads would compete with these
        found = parallel_map(predict, distinct, f"Scoring fold {number} of {count}")
    return [found[distinct.index(it)] for it in sets]


def _score(study: Study, tests: list[Integers], predicted: Sequence[Floats]) -> Score:
    """The score of some predictions. Its error sums each row's influence on it, group by group."""
    rows = np.concatenate(tests)
    truth, weights = study.truth[rows], study.weights[rows]
    if study.classes == 2:
        value, influences = _area(study, tests, predicted)
    elif study.classes:
        hits, shares = (
            np.concatenate(predicted) == truth,
            weights / np.bincount(truth, weights)[truth],
        )
        sensitivities = np.bincount(truth, hits * shares)
        value, influences = (
            sensitivities.mean(),
            shares * (hits - sensitivities[truth]) / study.classes,
        )
    else:
        errors = weights * np.square(truth - np.concatenate(predicted))
        spreads = weights * np.square(truth - np.average(truth, weights=weights))
        value = 1 - errors.sum() / spreads.sum()
        influences = ((1 - value) * spreads - errors) / spreads.sum()
    units = np.arange(len(rows)) if study.groups is None else study.groups[rows]
    value, error = float(value), float(np.linalg.norm(np.bincount(units, influences)))
    # Each fold also trains the others' models. Near chance, that doubles the variance.
    distance = (value - metric_of(study)[1]) / max(error, 1e-12)
    error *= float(np.sqrt(1 + np.exp(-((distance / _NEAR_CHANCE) ** 2))))
    if not study.classes:  # the unexplained share has about a log-normal error
        factor = np.exp(min(Z * error / max(1 - value, 1e-12), 50))
        return Score(value, float(1 - (1 - value) * factor), float(1 - (1 - value) / factor), error)
    if value > 1 - 1e-12:  # no error was seen, so the number of rows or groups sets the interval
        counts = np.array([len(np.unique(units[truth == c])) for c in range(study.classes)])
        return Score(1.0, *wilson_interval(1.0, study.classes**2 / (1 / counts).sum()), 0.0)
    size = max(value * (1 - value), 1e-12) / max(error**2, 1e-30)
    return Score(value, *wilson_interval(value, size), error)


def _area(study: Study, tests: list[Integers], predicted: Sequence[Floats]) -> tuple[float, Floats]:
    """The AUC over the pairs within each fold, and each row's influence on it (DeLong's method)."""
    wins, pairs = [], []
    for rows, scores in zip(tests, predicted, strict=True):
        members, weights = study.truth[rows] == 1, study.weights[rows]
        inside, outside = weights * members, weights * ~members
        wins.append(inside * outranked(scores, outside) + outside * outranked(-scores, inside))
        pairs.append(inside * outside.sum() + outside * inside.sum())
    won, met = np.concatenate(wins), np.concatenate(pairs)
    area = float(won.sum() / met.sum())
    return area, 2 * (won - area * met) / met.sum()
