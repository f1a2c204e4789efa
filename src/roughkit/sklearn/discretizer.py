"""Supervised discretization as a scikit-learn transformer."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from roughkit.arrays import Array, Floats
from roughkit.data.aligned import align
from roughkit.preprocessing.discretize import learn_cuts, levels_of, ranks_of
from roughkit.sklearn.base import TableEstimator


@dataclass(repr=False, eq=False)
class Discretizer(OneToOneFeatureMixin, TransformerMixin, TableEstimator):  # type: ignore[misc]
    """A transformer that replaces each number by the rank of its interval, as `discretize` does.

    The result holds a float from 0 up for every attribute, with NaN for a missing value. For a
    nominal attribute, that is the position of its category in `categories_`, or NaN for a new one.
    Columns that are set aside, such as identifiers, are dropped.

    Args:
        method: 'mdl' or 'discernibility', as in `roughkit.discretize`.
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
        cuts_: The cuts of each numeric or ordinal attribute. A value equal to a cut lies below it.
        categories_: For each attribute, what its ranks stand for: intervals, or its categories.
        schema_: How the columns were typed and spelled. New rows are read through it.
        n_features_in_: The number of columns seen in `fit`.
        feature_names_in_: Their names, if the input was a frame with text names.

    See Also:
        `roughkit.discretize`: gives a `Table` with the intervals as labels.

    Examples:
        >>> from roughkit.sklearn import Discretizer
        >>> X, y = [[1], [2], [3], [7], [8], [9]], ["low"] * 3 + ["high"] * 3
        >>> discretizer = Discretizer().fit(X, y)
        >>> discretizer.categories_, discretizer.transform([[4], [6]]).tolist()
        ({'x0': ['≤ 5', '> 5']}, [[0.0], [1.0]])
    """

    method: str = "mdl"

    def fit(self, X: Any, y: Any) -> Self:
        """Learn the cuts.

        Args:
            X: The rows, as a frame or an array. Columns may hold numbers, categories and missing
                values.
            y: The class of each row. Rows without one are left out.

        Returns:
            The estimator itself.

        Raises:
            InputError: If `y` does not hold classes, or an option is invalid.
        """
        self._require(y)
        with self._threads():
            table = self._table(X, y, None)
            self._cuts = learn_cuts(table, self.method)
        columns = table.attribute_columns()
        self._columns = [it.without_rows() for it in columns]
        self.cuts_ = {name: [it.shown for it in own] for name, own in self._cuts.items()}
        self.categories_ = {
            it.name: list(levels_of(self._cuts[it.name])) if it.numeric else it.labels()
            for it in columns
        }
        return self

    def transform(self, X: Any) -> Floats:
        """Give each value the rank of its interval or category.

        Args:
            X: The rows, with the same columns as in `fit`.

        Returns:
            An array with a column for each attribute.
        """
        check_is_fitted(self)
        rows = align(self.schema_, self._columns, self._new_rows(X))
        found = np.empty((rows.size, len(self._columns)))
        for line, old, new in zip(found.T, self._columns, rows.columns, strict=True):
            ranks = ranks_of(new, self._cuts[old.name]) if old.numeric else range(len(old.values))
            line[:] = np.concatenate(([np.nan], ranks, [np.nan]))[new.codes]
        return found

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Name the columns of the result.

        Args:
            input_features: The names of the input's columns; by default, those seen in `fit`.

        Returns:
            The names of those that are attributes.
        """
        names = super().get_feature_names_out(input_features)
        return names[np.isin(self._names(), list(self.categories_))]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
