"""Classifiers by rules, by bireducts, and by the nearest granules."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils import check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import assert_all_finite, check_is_fitted

from roughkit.arrays import Array, Floats, Integers, Mask
from roughkit.classifiers.nearest import NEIGHBOURS, NearestGranules
from roughkit.classifiers.predictor import Predictor
from roughkit.classifiers.voting import DRAWS, Ballots, Vote
from roughkit.data.aligned import Rows
from roughkit.data.frames import column_of
from roughkit.data.labels import Labels
from roughkit.data.table import Table
from roughkit.errors import InputError
from roughkit.relations.model import Model
from roughkit.rules.induce import RuleLearner
from roughkit.rules.rule import Explanation
from roughkit.rules.ruleset import Rules
from roughkit.selection.groups import with_groups
from roughkit.sklearn.base import TableEstimator


def known_labels(y: Any) -> tuple[Array, Mask, Array]:
    """The labels as an array, which of them are known, and those in their own type."""
    if hasattr(y, "to_list") and not isinstance(getattr(y, "dtype", None), np.dtype):
        y = y.to_list()  # NumPy would make floats of whole numbers beside a missing one
    y = column_or_1d(np.array(y, object) if isinstance(y, list | tuple) else y, warn=True)
    is_known = column_of("y", y).codes > 0
    return y, is_known, np.array(y[is_known].tolist() if y.dtype == object else y[is_known])


class TableClassifier(ClassifierMixin, TableEstimator):  # type: ignore[misc]
    """The scikit-learn interface around the `Predictor` that a subclass's `_learn` returns."""

    class_weight: Any

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the classifier.

        Args:
            X: The training rows, as a frame or an array. It may mix numbers, categories and missing
                values.
            y: The class of each row. A row without one is left out, with a warning.
            sample_weight: The weight of each row, in place of the parameter `weights`.

        Returns:
            The fitted estimator.

        Raises:
            InputError: `X` is a `Table`, `y` is None, a parameter is invalid, or a radius,
                tolerance or relation is given for the decision.
            ValueError: scikit-learn's own checks refuse `X` or `y`, as for a continuous `y`.
        """
        self._fit(X, y, sample_weight)
        return self

    def _fit(
        self, X: Any, y: Any, sample_weight: Any, groups: Any = None
    ) -> tuple[Table, Integers | None]:
        """Fit, and return the table and the group of each of its rows."""
        self._require(y)
        self.__dict__.pop("_predictor", None)
        model, name = self._model(), getattr(y, "name", None)
        levels = column_of("y", y).levels if model.is_dominance and hasattr(y, "to_list") else ()
        y, is_known, known = known_labels(y)
        if not known.size:
            raise InputError("Input y contains NaN alone, or is empty; it needs some classes")
        assert_all_finite(known, input_name="y")
        check_classification_targets(known)
        with self._threads():
            table = self._table(X, y, sample_weight, name, levels)
            table, codes, *_ = with_groups(
                table, getattr(self, "group", None) if groups is None else groups
            )
            decision = table.required_decision()._replace(numeric=False)
            if decision.name in map(table.resolve, [*model.by_column(), *model.relations]):
                raise InputError("a classifier compares classes by equality; give y no tolerance")
            rows = table.objects[np.unique(decision.codes, return_index=True)[1]]
            labels = known[(np.cumsum(is_known) - 1)[rows]]
            self.classes_, self._order = np.unique(labels, return_index=True)
            table = table.with_columns(table.attribute_columns(), decision)
            self._adopt(self._learn_weighted(table, codes))
            self._predictor.schema = self.schema_
            self._predictor.target = name if isinstance(name, str) and name else table.target
        return table, codes

    def _adopt(self, predictor: Predictor) -> None:
        self._predictor = predictor

    def _learn_weighted(self, table: Table, groups: Integers | None) -> Predictor:
        predictor, weights = self._learn(table, self._model(), groups), self.class_weight
        if isinstance(weights, Mapping) and hasattr(self, "_predictor"):  # a fold may lack a class
            known = Labels(predictor.classes)
            weights = {label: it for label, it in weights.items() if known.find(label) is not None}
        predictor.weigh_classes(weights)
        return predictor

    def _learn(self, table: Table, model: Model, groups: Integers | None) -> Predictor:
        raise NotImplementedError

    def _aligned(self, X: Any) -> Rows:
        check_is_fitted(self)
        return self._predictor.align(self._new_rows(X))

    def _explanations(self, X: Any) -> list[Any]:
        with self._threads():
            rows = self._aligned(X)
            return self._predictor.explanations(rows) if rows.size else []

    def predict_proba(self, X: Any) -> Floats:
        """Estimate the class probabilities of new rows.

        Args:
            X: The rows, with the same columns as in `fit`; or a `Table` or the path of a file,
                which need only have the attributes in use.

        Returns:
            An array with a row for each row of `X` and a column for each of `classes_`. The classes
            count by `class_weight`; with None, the probabilities are at their true shares.

        Raises:
            NotFittedError: The estimator has not been fitted.
            ValueError: The columns differ from those in `fit`.
        """
        with self._threads():
            rows = self._aligned(X)
            return self._predictor.weighted(self._predictor.probabilities(rows))[:, self._order]

    def predict(self, X: Any) -> Array:
        """Predict the class of each new row.

        Args:
            X: The rows, with the same columns as in `fit`; or a `Table` or the path of a file,
                which need only have the attributes in use.

        Returns:
            The most probable of `classes_` for each row; under dominance, the median class.

        Raises:
            NotFittedError: The estimator has not been fitted.
            ValueError: The columns differ from those in `fit`.
        """
        with self._threads():
            rows = self._aligned(X)
            best = self._predictor.best(self._predictor.probabilities(rows))
        return self.classes_[np.argsort(self._order)[best]]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Compute the accuracy on some rows. As in `fit`, those without a class are left out.

        Args:
            X: The rows, as for `predict`.
            y: The class of each row.
            sample_weight: The weight of each row.

        Returns:
            The share of the rows, or of their weight, whose class is predicted.
        """
        (_, is_known, known), predicted = known_labels(y), self.predict(X)
        check_consistent_length(is_known, predicted, sample_weight)
        weights = None if sample_weight is None else np.asarray(sample_weight)[is_known]
        return float(accuracy_score(known, predicted[is_known], sample_weight=weights))


@dataclass(repr=False, eq=False)
class RuleClassifier(TableClassifier):
    """A classifier by the decision rules of `induce_rules`.

    The log-odds of a class are its intercept plus the weights of its rules that cover the row.

    With `increasing` or `decreasing`, the rules conclude "at least" or "at most" a class. Improving
    a row then never lowers its class, nor the probability of any upward union of classes. The
    classes must be numbers, or have an order from `ordinal` or from an ordered categorical `y`.

    Args:
        prune: Whether to use a short set of weighted rules. Otherwise it is the exact cover.
        max_rules: The most rules; by default 12 for two classes, and 8 per class for more.
        max_conditions: The most attributes in a rule; by default 3.
        min_support: The fewest rows of its class that a rule covers; by default 2.
        class_weight: How much each class counts in `predict` and `predict_proba`: 'balanced' for
            the inverse of its share, None for the true shares, or weights by label. 'auto' is
            'balanced', except for more than two classes under dominance, where it is None.
        group: The name of a column that identifies groups of rows, which count as less evidence. By
            default an identifier that repeats may be taken as the group, unless this is False.
        missing: The missing-value semantics. A missing value meets no condition under 'unknown'
            (the default), every condition under 'any', and only 'is missing' under 'value'.
        delta: Every numeric radius as a share of its column's range, as in `induce_rules`.
        radius: Radii by column name, each in its column's unit.
        tolerances: A `Tolerance`, or its keywords, by column name; or the path of a TOML file of
            them. A condition on a column with similar values is the granule of one value.
        increasing: The numeric or ordinal columns on which more is better, or 'all'.
        decreasing: Those on which less is better, or 'all'.
        inconsistency: For the exact cover under dominance, the share of the rows outside a union
            that one of its rules may cover.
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
        rules_: The induced `Rules`.
        classes_: The labels of the classes, sorted.
        schema_: How the columns were typed and spelled. New rows are read through it.
        n_features_in_: The number of columns seen in `fit`.
        feature_names_in_: Their names, if the input was a frame with text names.

    Notes:
        For n rows and m attributes, fitting takes O(n·m) time for each condition that it chooses.
        Predicting a row takes time linear in the total length of the rules.

    See Also:
        `roughkit.induce_rules`: induces the rules from a `Table`.
        `BireductClassifier`: predicts by an ensemble of bireducts.

    References:
        J. W. Grzymala-Busse, "LERS - a system for learning from examples based on rough sets",
        Intelligent Decision Support, Springer, 1992.

        J. Stefanowski, "The rough set based rule induction technique for classification problems",
        6th European Congress on Intelligent Techniques and Soft Computing, 1998.

    Examples:
        >>> import roughkit as rk
        >>> from roughkit.sklearn import RuleClassifier
        >>> frame = rk.examples.golf().to_frame()
        >>> X, y = frame.drop("play"), frame["play"]
        >>> classifier = RuleClassifier().fit(X, y)
        >>> classifier.predict(X[:3]).tolist()
        ['no', 'no', 'yes']
        >>> classifier.explain(X[:1])
        [no: by humidity = high and outlook = sunny → no]
    """

    _: KW_ONLY
    prune: bool = True
    max_rules: int | None = None
    max_conditions: int | None = None
    min_support: int | None = None
    class_weight: Any = "auto"
    group: str | bool | None = None
    missing: str = "unknown"
    delta: float | None = None
    radius: Any = None
    tolerances: Any = None
    increasing: Any = None
    decreasing: Any = None
    inconsistency: float = 0

    def _learn(self, table: Table, model: Model, groups: Integers | None) -> Rules:
        limits = self.max_rules, self.max_conditions, self.min_support
        return RuleLearner(model, self.prune, *limits)(table, groups)

    def _adopt(self, predictor: Predictor) -> None:
        self._predictor = self.rules_ = predictor

    def explain(self, X: Any) -> list[Explanation]:
        """Predict the class of each new row, and give the rules behind it.

        Args:
            X: The rows, with the same columns as in `fit`; or a `Table` or the path of a file,
                which need only have the attributes in use.

        Returns:
            An `Explanation` for each row.

        Raises:
            NotFittedError: The estimator has not been fitted.
            ValueError: The columns differ from those in `fit`.
        """
        return self._explanations(X)


@dataclass(repr=False, eq=False)
class BireductClassifier(TableClassifier):
    """A classifier by the vote of randomly sampled decision bireducts.

    A bireduct is a set of attributes with a set of rows among which they leave no conflict. Each
    bireduct votes with the class shares of its rows that match the new row on its attributes,
    weighted by the cube of the largest share. The shares of the votes become probabilities by a
    power and a factor per class, fitted to training rows that do not vote for themselves. The
    sampling and these weights are this project's own.

    Args:
        n_estimators: The number of bireducts to draw, from 1 to 1,000,000.
        class_weight: How much each class counts in `predict` and `predict_proba`: 'balanced' for
            the inverse of its share, None for the true shares, or weights by label.
        neighborhood: The neighborhood operator: one of the letters N, P, C, V and E, and a number
            from 1 to 8.
        beta: For kind V, the share of y's neighborhood that must lie in x's for y to be in the
            granule of x.
        missing: The missing-value semantics. Under 'unknown', a missing value constrains nothing in
            its own row's granule, and keeps that row out of the granules of known values. Under
            'any', it matches every value. Under 'value', it matches only missing values.
        delta: Every numeric radius as a share of its column's range, with no cuts. By default,
            radii and cuts are learnt from the data.
        radius: Radii by column name, each in its column's unit, with no cuts. They overrule
            `delta`.
        tolerances: A `Tolerance`, or its keywords, by column name; or the path of a TOML file of
            them.
        relations: An `AttributeRelation`, or a function of two arrays of values, by column name.
        random_state: The seed of the draws: an integer, a NumPy `RandomState`, or None.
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
        A table of more than 4,096 rows is split into parts of at most that size, and the draws are
        divided among the parts. At most max(1, `n_estimators` // 4) parts are used, which is about
        100,000 rows by default. The cost of one draw, and of its vote on a new row, therefore does
        not grow with the table beyond that size.

    See Also:
        `roughkit.sample_bireducts`: draws bireducts of a `Table`.
        `roughkit.Model`: defines the options from `neighborhood` to `relations`.
        `RuleClassifier`: predicts by decision rules.

    References:
        "Bireducts with tolerance relations".

    Examples:
        >>> import roughkit as rk
        >>> from roughkit.sklearn import BireductClassifier
        >>> frame = rk.examples.golf().to_frame()
        >>> X, y = frame.drop("play"), frame["play"]
        >>> classifier = BireductClassifier(n_estimators=10).fit(X, y)
        >>> classifier.predict(X[:3]).tolist()
        ['no', 'no', 'yes']
    """

    n_estimators: int = DRAWS
    _: KW_ONLY
    class_weight: Any = "balanced"
    neighborhood: str = "N1"
    beta: float = 0.8
    missing: str = "unknown"
    delta: float | None = None
    radius: Any = None
    tolerances: Any = None
    relations: Any = None
    random_state: Any = 0

    def _learn(self, table: Table, model: Model, groups: Integers | None) -> Vote:
        return Vote(table, model.restricted(table.attributes), self.n_estimators, self._seed())

    def explain(self, X: Any) -> list[Ballots]:
        """Predict the class of each new row, and give the bireducts that voted.

        Args:
            X: The rows, with the same columns as in `fit`; or a `Table` or the path of a file,
                which need only have the attributes in use.

        Returns:
            A `Ballots` for each row.

        Raises:
            NotFittedError: The estimator has not been fitted.
            ValueError: The columns differ from those in `fit`.
        """
        return self._explanations(X)


@dataclass(repr=False, eq=False)
class GranuleNeighborsClassifier(TableClassifier):
    """A classifier by the training rows whose granules are nearest to a new row's granule.

    A row's granule is its nearest training rows by Gower's distance, with three standard deviations
    in place of each numeric range. Two granules A and B are at the relative granule distance d =
    |A Δ B| / |A ∪ B|. The training rows with the nearest granules vote, each with the weight
    (1 − d)². The method is this project's reconstruction, built on the granule distance of Yang et
    al.

    Args:
        n_neighbors: The number of training rows that vote. Rows that tie with the last vote too.
        granule_size: The number of rows in a granule. Ties can make a granule larger.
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
        For n rows and m attributes, fitting takes O(n²·m) time, and predicting a row O(n·m). Memory
        is O(n·m) plus the total size of the granules.

    See Also:
        `roughkit.granule_distance`: measures the distance between two granules.
        `BireductClassifier`: predicts by an ensemble of bireducts.

    References:
        J. Yang, T. Luo, F. Zhao, S. Li and W. Zhou, "Fuzzy knowledge distance with three-layer
        perspectives in neighborhood system", Mathematical Problems in Engineering, 2021.

        J. C. Gower, "A general coefficient of similarity and some of its properties", Biometrics
        27, 1971.

    Examples:
        >>> from roughkit.sklearn import GranuleNeighborsClassifier
        >>> X, y = [[0], [1], [2], [8], [9], [10]], ["low"] * 3 + ["high"] * 3
        >>> classifier = GranuleNeighborsClassifier(3, granule_size=3).fit(X, y)
        >>> classifier.predict([[3], [7]]).tolist()
        ['low', 'high']
    """

    n_neighbors: int = NEIGHBOURS
    _: KW_ONLY
    granule_size: int = NEIGHBOURS
    class_weight: Any = None

    def _learn(self, table: Table, model: Model, groups: Integers | None) -> NearestGranules:
        return NearestGranules(table, self.n_neighbors, self.granule_size)
