"""A classifier that accepts a class or defers, around any other."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing, get_tags, indexable
from sklearn.utils.validation import check_is_fitted

from roughkit.arrays import Array, Floats, Integers, Mask
from roughkit.classifiers.folds import assign_folds, usual_folds
from roughkit.classifiers.threeway import (
    DEFERRED,
    ERROR,
    HeldOut,
    check_error,
    least_loss,
    loss_matrix,
    sole,
)
from roughkit.data.frames import as_frame, column_of
from roughkit.errors import InputError
from roughkit.selection.groups import group_codes
from roughkit.sklearn.base import seed_of
from roughkit.sklearn.classifiers import RuleClassifier, TableClassifier, known_labels
from roughkit.workflows.deploy import deferral_of, hold_out


@dataclass(repr=False, eq=False)
class ThreeWayClassifier(MetaEstimatorMixin, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier that accepts a class for each row, or defers.

    By error, it is class-wise conformal prediction. Cross-validation gives, for each class, the
    held-out probabilities of that class on its own n rows. For a new row with the probability p,
    the class is possible if (1 + the number of those that are at most p) / (1 + n) exceeds `error`.
    The row is decided if exactly one class is possible. So about that share of each class, at most,
    is decided wrongly, provided that new rows come from the same population.

    By loss, it is Yao's decision-theoretic rule: the action of least expected loss is taken, and a
    tie defers. Either way, a row in which nothing that the model uses is known is deferred.

    Args:
        estimator: Any classifier with `predict_proba`; by default, a `RuleClassifier`. One from
            another library is fitted with its `class_weight` set to None, since both rules need
            probabilities at the true class shares.
        error: The most of each class that may be decided wrongly, between 0 and 1.
        losses: For each class and for 'defer', the loss of that action under each true class, as a
            dictionary of dictionaries; or the path of such a file. It takes the place of `error`.
        folds: The number of folds; by default 5, or fewer if there are fewer rows or groups.
        random_state: The seed of the folds: an integer, a NumPy `RandomState`, or None.

    Attributes:
        estimator_: The estimator, fitted to all rows.
        classes_: The labels of the classes, sorted.
        deferral_: The `Deferral`: what share of held-out rows is decided at each error. A loaded
            model does not have it.
        n_features_in_: The number of columns seen in `fit`.
        feature_names_in_: Their names, if the estimator has them.

    Notes:
        Fitting costs one fit of the estimator per fold, and one more. `error` and `losses` can be
        changed afterwards without fitting again.

    See Also:
        `roughkit.save`: saves it, if the estimator is one of roughkit's.
        `roughkit.plots.deferral`: plots the share that is decided against the error.

    Examples:
        >>> import roughkit as rk
        >>> from roughkit.sklearn import ThreeWayClassifier
        >>> frame = rk.examples.clinic().to_frame()  # generated data
        >>> X, y = frame.drop("diagnosis"), frame["diagnosis"]
        >>> decisions = ThreeWayClassifier(error=0.05).fit(X[:300], y[:300]).decide(X[300:])
        >>> sum(it is not None and it != truth for it, truth in zip(decisions, y[300:])) <= 5
        True
    """

    estimator: Any = None
    error: float = ERROR
    losses: Any = None
    _: KW_ONLY
    folds: int | None = None
    random_state: Any = 0

    def fit(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Self:
        """Fit the estimator, and keep its held-out probabilities.

        Args:
            X: The training rows, as the estimator takes them.
            y: The class of each row.
            groups: The group of each row. The rows of a group are held out together. Around one of
                roughkit's classifiers, an identifier that repeats may be taken as the group.
            sample_weight: The weight of each row, which is passed to the estimator.

        Returns:
            The fitted classifier.

        Raises:
            InputError: `error`, `losses` or `folds` is invalid, the estimator has no
                `predict_proba`, or there are fewer than two rows or groups.
        """
        check_error(self.error)
        estimator = RuleClassifier() if self.estimator is None else clone(self.estimator)
        if not hasattr(estimator, "predict_proba"):
            raise InputError(
                f"{type(estimator).__name__} has no predict_proba, which deferring needs"
            )
        if isinstance(estimator, TableClassifier):
            table, codes = estimator._fit(X, y, sample_weight, groups)
            if len(table) < 2:
                raise InputError("one sample is too few to hold any out")
            with estimator._threads():
                found = hold_out(
                    estimator._predictor,
                    table,
                    estimator._learn_weighted,
                    codes,
                    self.folds,
                    seed_of(self.random_state),
                )
            self._held_out, _, self.deferral_ = found
        else:
            self._fit_other(estimator, X, y, groups, sample_weight)
        self._adopt(estimator)
        if self.losses is not None:
            loss_matrix(self.losses, self.classes_.tolist())
        return self

    def _adopt(self, estimator: Any) -> None:
        self.estimator_ = estimator
        for name in "classes_", "n_features_in_", "feature_names_in_":
            self.__dict__.pop(name, None)
            if hasattr(estimator, name):
                setattr(self, name, getattr(estimator, name))

    def _fit_other(self, estimator: Any, X: Any, y: Any, groups: Any, sample_weight: Any) -> None:
        weighted = [it for it in estimator.get_params() if it.rpartition("__")[2] == "class_weight"]
        estimator.set_params(**dict.fromkeys(weighted))
        weights = None if sample_weight is None else np.asarray(sample_weight, float)
        name = f"{estimator.steps[-1][0]}__" if isinstance(estimator, Pipeline) else ""

        def fit(model: Any, X: Any, y: Any, rows: Any) -> Any:
            return model.fit(
                X, y, **({} if weights is None else {f"{name}sample_weight": weights[rows]})
            )

        fit(estimator, X, y, slice(None))
        (X,), (_, is_known, known), classes = indexable(X), known_labels(y), estimator.classes_
        rows, truth = np.flatnonzero(is_known), np.searchsorted(classes, known)
        codes = (
            None
            if groups is None
            else group_codes(column_of("groups", groups), len(is_known))[rows]
        )
        order, probabilities = np.arange(len(rows)), np.zeros((len(rows), len(classes)))
        for train, test in assign_folds(
            order,
            truth,
            codes,
            self.folds or usual_folds(len(rows), codes),
            seed_of(self.random_state),
        ):
            if len(present := np.unique(truth[train])) == 1:
                probabilities[test, present] = 1
            else:
                model = fit(
                    clone(estimator), _safe_indexing(X, rows[train]), known[train], rows[train]
                )
                probabilities[np.ix_(test, present)] = model.predict_proba(
                    _safe_indexing(X, rows[test])
                )
        self._held_out = HeldOut.of(probabilities[order, truth], truth, len(classes))
        self.deferral_ = deferral_of(
            self._held_out,
            probabilities,
            classes.tolist(),
            None if weights is None else weights[rows],
        )

    def _score(self, X: Any) -> tuple[Floats, Mask, Integers]:
        """Probabilities in the order of `_held_out`; the blank rows; the order of `classes_`."""
        check_is_fitted(self)
        if not isinstance(estimator := self.estimator_, TableClassifier):
            probabilities = estimator.predict_proba(X)
            return probabilities, _are_blank(X, len(probabilities)), np.arange(len(self.classes_))
        with estimator._threads():
            rows, predictor = estimator._aligned(X), estimator._predictor
            return predictor.probabilities(rows), predictor.are_blank(rows), estimator._order

    def predict_proba(self, X: Any) -> Floats:
        """Estimate the class probabilities of new rows, at the true class shares.

        Args:
            X: The rows, as the estimator takes them.

        Returns:
            An array with a row for each row of `X` and a column for each of `classes_`.
        """
        probabilities, _, order = self._score(X)
        return probabilities[:, order]

    def predict(self, X: Any) -> Array:
        """Give the estimator's best guess for each row, without deferring.

        Args:
            X: The rows, as the estimator takes them.

        Returns:
            One of `classes_` for each row, by `class_weight` if the estimator is roughkit's.
        """
        check_is_fitted(self)
        return self.estimator_.predict(X)

    def _possible(self, X: Any) -> tuple[Mask, Mask]:
        probabilities, blank, order = self._score(X)
        if self.losses is None:
            possible = self._held_out.possible(probabilities, self.error)[:, order]
        else:
            possible = least_loss(
                probabilities[:, order], loss_matrix(self.losses, self.classes_.tolist())
            )
        return possible | blank[:, None], blank

    def predict_set(self, X: Any) -> list[list[Any]]:
        """List the classes that are possible for each row.

        Args:
            X: The rows, as the estimator takes them.

        Returns:
            For each row, a list of labels, which may be empty. It has all classes for a blank row,
            and for one whose least loss is to defer.
        """
        return [self.classes_[flags].tolist() for flags in self._possible(X)[0]]

    def decide(self, X: Any) -> Array:
        """Accept a class for each row, or defer.

        Args:
            X: The rows, as the estimator takes them.

        Returns:
            An array of objects, with the label for each row, or None if the row is deferred.
        """
        possible, blank = self._possible(X)
        labels = np.array([*self.classes_.tolist(), None], object)
        return labels[np.where(blank, DEFERRED, sole(possible))]

    def explain(self, X: Any) -> list[Any]:
        """Give the reasons for the estimator's best guesses.

        Args:
            X: The rows, as the estimator takes them.

        Returns:
            What the estimator's `explain` gives.

        Raises:
            InputError: The estimator has none.
        """
        check_is_fitted(self)
        if not isinstance(self.estimator_, TableClassifier):
            raise InputError("only roughkit's own classifiers explain their predictions")
        return self.estimator_._explanations(X)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(
            RuleClassifier() if self.estimator is None else self.estimator
        ).input_tags
        return tags


def _are_blank(X: Any, size: int) -> Mask:
    """Which rows of a frame or a dense array have no known value."""
    if (frame := as_frame(X)) is not None:
        columns = (frame.get_column(name) for name in frame.columns)
        missing = [
            it.is_nan().fill_null(True) | it.is_null() if it.dtype.is_float() else it.is_null()
            for it in columns
        ]
        return np.all([it.to_numpy() for it in missing], axis=0)
    cells = np.asarray(X)
    if cells.ndim != 2 or cells.dtype.kind not in "fO":
        return np.zeros(size, bool)
    return ((cells != cells) | np.equal(cells, None)).all(axis=1)  # type: ignore[call-overload]
