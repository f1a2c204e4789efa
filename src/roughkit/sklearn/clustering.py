"""Correlation clustering as an estimator."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import ClusterMixin
from sklearn.utils.validation import check_is_fitted

from roughkit.arrays import Integers
from roughkit.clustering.cluster import cluster
from roughkit.sklearn.base import TableEstimator


@dataclass(repr=False, eq=False)
class CorrelationClustering(ClusterMixin, TableEstimator):  # type: ignore[misc]
    """Correlation clustering of rows into similarity-based granules.

    Two rows are similar up to one distance and dissimilar beyond another. The search seeks the
    partition that splits the fewest similar pairs and joins the fewest dissimilar ones, in total.
    The number of clusters follows from the data.

    Args:
        similar: The distance, on a scale from 0 to 1, up to which two rows are similar. By default,
            it is chosen so that most rows have a similar one.
        different: The distance beyond which two rows are dissimilar. Between the two thresholds,
            they are neutral. By default, it is at most about twice `similar`.
        distance: 'gower' for the mean of the attributes' differences, or 'rms' for their root mean
            square.
        time_limit: The number of seconds, from the call, for which to keep improving the partition.
            The first partition and the final pass are completed even if they take longer. By
            default, the effort is fixed and the seed determines the result.
        random_state: The seed of the search: an integer, a NumPy `RandomState`, or None.
        nominal: The columns to compare by equality whatever they hold, or 'all'. The columns of an
            array are named x0, x1 and so on.
        numeric: The columns to compare by distance, or 'all'.
        ordinal: The levels of some columns, lowest first, by name; or one scale, as in `Table`.
        weights: The name of a column of row weights. Members count by them in `predict`; the
            clusters do not depend on them, so `fit` takes no `sample_weight`.
        schema: The `Schema` of another table, which settles the types and roles.
        exclude: The columns to leave out.
        not_id: The columns to keep although they look like identifiers.
        n_jobs: The number of threads. None means one, and -1 means one per core.

    Attributes:
        labels_: The cluster of each row, numbered from 0 in the order of first members. A singleton
            has a label of its own, and a row of weight 0 has -1.
        granules_: The `Granules`, with the cost and the representatives.
        schema_: How the columns were typed and spelled. New rows are read through it.
        n_features_in_: The number of columns seen in `fit`.
        feature_names_in_: Their names, if the input was a frame with text names.

    Notes:
        For n rows and m attributes, a k-d tree finds the similar pairs in
        O(n²·m) time at worst. Memory is O(n·m) plus the number of similar pairs, because a table's
        dissimilar pairs are not stored.

    See Also:
        `roughkit.cluster`: does the same for a `Table`, and explains the default thresholds.
        `roughkit.Granules`: approximates sets by the clusters.

    References:
        N. Bansal, A. Blum and S. Chawla, "Correlation clustering", Machine Learning 56, 2004.

    Examples:
        >>> from roughkit.sklearn import CorrelationClustering
        >>> X = [[0], [1], [2], [3], [4], [9], [10], [20]]
        >>> clustering = CorrelationClustering(similar=0.05, different=0.2).fit(X)
        >>> clustering.labels_.tolist()
        [0, 0, 0, 0, 0, 1, 1, 2]
        >>> clustering.predict([[2.5], [15]]).tolist()
        [0, -1]
    """

    similar: float | None = None
    different: float | None = None
    _: KW_ONLY
    distance: str = "gower"
    time_limit: float | None = None
    random_state: Any = 0

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster the rows.

        Args:
            X: The training rows, as a frame or an array. It may mix numbers, categories and missing
                values.
            y: Ignored.

        Returns:
            The fitted estimator.

        Raises:
            InputError: `X` is a `Table` or has no usable attribute, a parameter is invalid, or the
                similar pairs would not fit in memory.
        """
        options = self._options(("similar", "different", "distance", "time_limit"))
        with self._threads():
            table = self._table(X, None, None)
            self.granules_ = cluster(table, seed=self._seed(), **options)
        self.labels_ = np.full(table.source_rows, -1)
        self.labels_[table.objects] = self.granules_.labels
        return self

    def predict(self, X: Any) -> Integers:
        """Assign new rows to the fitted granules, as `Granules.assign` does.

        A row goes to the granule in which its similar members most outnumber its dissimilar ones.

        Args:
            X: The rows, with the same columns as in `fit`; or a `Table` or the path of a file,
                which need only have the attributes in use.

        Returns:
            The label of each row's granule, or -1 if the similar members outnumber the dissimilar
            ones in no granule. A singleton's label is never returned.

        Raises:
            NotFittedError: The estimator has not been fitted.
            ValueError: The columns differ from those in `fit`.
        """
        check_is_fitted(self)
        with self._threads():
            labels = self.granules_.assign(self._new_rows(X))
        return np.array([-1 if label is None else label for label in labels])
