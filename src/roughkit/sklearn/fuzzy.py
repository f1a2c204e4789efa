"""The fuzzy-rough nearest-neighbour classifier and regressor."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self, cast

from sklearn.base import RegressorMixin
from sklearn.utils import column_or_1d
from sklearn.utils.validation import check_is_fitted

from roughkit.arrays import Floats, Integers
from roughkit.classifiers.fuzzy import NEIGHBOURS, SCALE, FuzzyNeighbours, FuzzyRegression
from roughkit.data.aligned import align
from roughkit.data.scale import is_temporal
from roughkit.data.table import Table
from roughkit.errors import InputError
from roughkit.io.read import new_rows
from roughkit.relations.model import Model
from roughkit.sklearn.base import TableEstimator
from roughkit.sklearn.classifiers import TableClassifier


@dataclass(repr=False, eq=False)
class FuzzyRoughClassifier(TableClassifier):
    """A classifier by a new row's degrees in the fuzzy-rough approximations of each class (FRNN).

    The similarity of two rows is one minus their mean difference over the attributes known in both.
    The score of a class is (u + 1 − v) / 2. Here u is the linear OWA of the greatest similarities
    to rows of the class, and v that of those to other rows. The scores become probabilities by a
    calibration on training rows, each of which is left out in turn.

    Args:
        n_neighbors: The number of similarities in each OWA.
        scale: What a numeric difference is divided by: the column's 'range'; or three times its
            standard deviation ('sd') or its 'robust' deviation, in which case it counts as 1 at
            most. With 20 neighbours, 'range' gives the scores of fuzzy-rough-learn.
        class_weight: How much each class counts in `predict` and `predict_proba`: 'balanced' for
            the inverse of its share, None for the true shares, or weights by label.
        nominal: The columns to compare by equality whatever they hold, or 'all'. The columns of an
            array are named x0, x1 and so on.
        numeric: The columns to compare by distance, or 'all'.
        ordinal: The levels of some columns, lowest first, by name; or one scale, as in `Table`.
        weights: The name of a column of row weights. Shares are then of weight, but evidence
            still comes from rows, so scaling all weights changes nothing.
        schema: The `Schema` of another table, which settles the types and roles.
        exclude: The columns to leave out.
        not_id: The columns to keep although they look like identifiers.
        n_jobs: The number of threads. None means one, and -1 means one per core.

    Attributes:
        classes_: The labels of the classes, sorted.
        schema_: How the columns were typed and spelled. New rows are read through it.
        n_features_in_: The number of columns seen in `fit`.
        feature_names_in_: Their names, if the input was a frame with text names.

    Notes:
        For n rows and m attributes, predicting a row takes O(n·m) time. Fitting predicts about
        200 to 600 of the rows. Memory is O(n·m).

    See Also:
        `FuzzyRoughRegressor`: predicts a number in the same way.
        `roughkit.select_instances`: drops the rows that mislead a nearest-neighbour classifier.

    References:
        R. Jensen and C. Cornelis, "Fuzzy-rough nearest neighbour classification and prediction",
        Theoretical Computer Science 412, 2011.

        C. Cornelis, N. Verbiest and R. Jensen, "Ordered weighted average based fuzzy rough sets",
        Rough Set and Knowledge Technology, 2010.

    Examples:
        >>> from roughkit.sklearn import FuzzyRoughClassifier
        >>> X, y = [[0], [1], [2], [8], [9], [10]], ["low"] * 3 + ["high"] * 3
        >>> classifier = FuzzyRoughClassifier(1, scale="range").fit(X, y)
        >>> classifier.predict([[3]]).tolist(), classifier.class_scores([[3]]).round(2).tolist()
        (['low'], [[0.3, 0.7]])
    """

    n_neighbors: int = NEIGHBOURS
    _: KW_ONLY
    scale: str = SCALE
    class_weight: Any = "balanced"

    def _model(self) -> Model:
        return Model()

    def _learn(self, table: Table, model: Model, groups: Integers | None) -> FuzzyNeighbours:
        return FuzzyNeighbours(table, self.n_neighbors, self.scale)

    def class_scores(self, X: Any) -> Floats:
        """Compute each new row's mean degree in the two approximations of each class.

        Args:
            X: The rows, as `predict` takes them.

        Returns:
            An array with a row for each row of `X` and a column for each of `classes_`.
        """
        with self._threads():
            rows = self._aligned(X)
            return cast(FuzzyNeighbours, self._predictor).scores(rows)[:, self._order]


@dataclass(repr=False, eq=False)
class FuzzyRoughRegressor(RegressorMixin, TableEstimator):  # type: ignore[misc]
    """A regressor by a weighted mean over the most similar training rows.

    Each of those rows has a fuzzy class: the rows whose target is like its own, by one minus the
    absolute difference over the range. It counts by the new row's mean degree in the lower and the
    upper approximation of that class, among the neighbours. Rows that tie with the farthest
    neighbour count by their mean.

    Args:
        n_neighbors: The number of neighbours.
        scale: What a numeric difference is divided by, as in `FuzzyRoughClassifier`.
        nominal: The columns to compare by equality whatever they hold, or 'all'. The columns of an
            array are named x0, x1 and so on.
        numeric: The columns to compare by distance, or 'all'.
        ordinal: The levels of some columns, lowest first, by name; or one scale, as in `Table`.
        weights: The name of a column of row weights. Shares are then of weight, but evidence
            still comes from rows, so scaling all weights changes nothing.
        schema: The `Schema` of another table, which settles the types and roles.
        exclude: The columns to leave out.
        not_id: The columns to keep although they look like identifiers.
        n_jobs: The number of threads. None means one, and -1 means one per core.

    Attributes:
        schema_: How the columns were typed and spelled. New rows are read through it.
        n_features_in_: The number of columns seen in `fit`.
        feature_names_in_: Their names, if the input was a frame with text names.

    Notes:
        For n rows and m attributes, predicting a row takes O(n·m) time. Memory is O(n·m).

    See Also:
        `FuzzyRoughClassifier`: predicts a class in the same way.

    References:
        R. Jensen and C. Cornelis, "Fuzzy-rough nearest neighbour classification and prediction",
        Theoretical Computer Science 412, 2011.

    Examples:
        >>> from roughkit.sklearn import FuzzyRoughRegressor
        >>> regressor = FuzzyRoughRegressor(2).fit([[0], [1], [8], [9]], [10, 12, 30, 34])
        >>> regressor.predict([[0.5], [8.5]]).round(1).tolist()
        [11.0, 32.0]
    """

    n_neighbors: int = 5
    _: KW_ONLY
    scale: str = SCALE

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Keep the training rows.

        Args:
            X: The rows, as a frame or an array. Columns may hold numbers, categories and missing
                values.
            y: A number for each row. Rows without one are left out.
            sample_weight: A weight for each row, by which it counts in the mean.

        Returns:
            The estimator itself.

        Raises:
            InputError: If `y` does not hold numbers, or an option is invalid.
        """
        self._require(y)
        with self._threads():
            table = self._table(X, column_or_1d(y, warn=True), sample_weight)
            decision = table.required_decision()
            if decision.levels or not decision.holds_numbers or is_temporal(decision.values):
                raise InputError("y must hold numbers; for classes, use FuzzyRoughClassifier")
            self._regression = FuzzyRegression(table, self.n_neighbors, self.scale)
        return self

    def predict(self, X: Any) -> Floats:
        """Predict the number for each new row.

        Args:
            X: The rows, with the same columns as in `fit`; or a `Table` or the path of a file.

        Returns:
            A number for each row. A row that is like no training row gets the mean.
        """
        check_is_fitted(self)
        with self._threads():
            data = new_rows(self._new_rows(X), self.schema_)
            return self._regression.predict(align(self.schema_, self._regression.columns, data))
