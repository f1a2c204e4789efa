"""Feature selection as a scikit-learn transformer."""

import warnings
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import check_is_fitted

from roughkit.arrays import Mask
from roughkit.errors import InputError, check_choice, listing, refuse_options
from roughkit.reducts.search import find_reduct
from roughkit.selection.select import select_attributes
from roughkit.sklearn.base import TableEstimator
from roughkit.text import printable

_REDUCT_OPTIONS = (
    "preserve",
    "epsilon",
    "concept",
    "membership",
    "levels",
    "precision",
    "granules",
    "search",
)


@dataclass(repr=False, eq=False)
class RoughSelector(SelectorMixin, TableEstimator):  # type: ignore[misc]
    """A feature selector that keeps the columns that predict the decision, or those of a reduct.

    The method 'predict' is this project's own. It keeps a small set of supported columns that
    predicts as well as all do. The method 'reduct' keeps a set that scores as high as all columns
    on the training rows, and from which none can be dropped. If either finds no column, the best
    single one is kept, so that the output is never empty. A `UserWarning` names any column that is
    kept in that way, or by the method 'predict', with too little evidence.

    Args:
        method: 'predict' for `select_attributes`, or 'reduct' for `find_reduct`.
        n_features_to_select: For 'predict', the number of columns to keep, or their share as a
            float in (0, 1]. By default, the evidence in the data decides.
        group: The name of a column that identifies groups of rows. It is not used as an attribute.
            Under 'predict', each group counts once as evidence; an identifier that repeats may be
            taken as the group, unless this is False.
        preserve: For 'reduct', the criterion, as in `find_reduct`: a name, a `Criterion` or a
            function of a space. The default is 'discernibility', or with `epsilon` 'entropy'.
        epsilon: For 'reduct', the share of the score's rise, from no attributes to all, that may be
            lost.
        concept: For 'reduct', a class, a set of rows, or a degree from 0 to 1 for each row.
        membership: For 'reduct', the name of a column of such degrees, in place of `concept`.
        levels: For 'reduct', two degrees. Those up to the first count as outside the concept, and
            those from the second up as inside.
        require: The attributes to keep in any case.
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
        increasing: For 'reduct', the columns on which more is better, or 'all', as in `Model`.
        decreasing: For 'reduct', the columns on which less is better, or 'all'.
        fuzzy: For 'reduct', the t-norm of a fuzzy model, as in `Model`.
        scale: For a fuzzy model: 'robust', 'sd' or 'range'.
        implicator: For a fuzzy model: 'lukasiewicz' or 'kleene-dienes'.
        cuts: Your own cuts, by column name.
        precision: For 'reduct', a variable precision for the dependency.
        granules: For 'reduct', a function that gives your own granules, as in `find_reduct`. Give
            it a second parameter, for the table of the rows that are being fitted.
        search: For 'reduct': 'greedy', or the published 'forward', 'backward' or 'johnson'.
        joint: For 'reduct', whether to apply the operator to all attributes together instead of to
            each one.
        metric: How numeric differences combine: 'chebyshev', 'euclidean' or 'manhattan'. The last
            two imply `joint`.
        random_state: It has no effect, since nothing is drawn at random.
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
        selected_: The names of the kept columns, most informative first.
        result_: The `Selection` or the `Reduct`.
        schema_: How the columns were typed and spelled. New rows are read through it.
        n_features_in_: The number of columns seen in `fit`.
        feature_names_in_: Their names, if the input was a frame with text names.

    Notes:
        'predict' takes time linear in the rows. So does 'reduct' for a complete nominal table;
        otherwise it is quadratic.

    See Also:
        `roughkit.select_attributes`: selects attributes of a `Table` for prediction.
        `roughkit.find_reduct`: finds a reduct of a `Table`.
        `roughkit.Model`: defines the options from `neighborhood` to `metric`.

    Examples:
        >>> import roughkit as rk
        >>> from roughkit.sklearn import RoughSelector
        >>> frame = rk.examples.golf().to_frame()
        >>> X, y = frame.drop("play"), frame["play"]
        >>> RoughSelector("reduct").fit(X, y).transform(X).columns
        ['outlook', 'humidity', 'wind']
        >>> from sklearn.datasets import load_iris
        >>> RoughSelector(n_features_to_select=2).fit(*load_iris(return_X_y=True)).get_support()
        array([False, False,  True,  True])
    """

    method: str = "predict"
    _: KW_ONLY
    n_features_to_select: float | None = None
    group: str | bool | None = None
    preserve: Any = None
    epsilon: float | None = None
    concept: Any = None
    membership: str | None = None
    levels: tuple[float, float] = (0, 1)
    require: Any = None
    neighborhood: str = "N1"
    beta: float = 0.8
    missing: str = "unknown"
    joint: bool = False
    delta: float | None = None
    radius: Any = None
    metric: str = "chebyshev"
    tolerances: Any = None
    relations: Any = None
    increasing: Any = None
    decreasing: Any = None
    fuzzy: str | None = None
    scale: str | None = None
    implicator: str | None = None
    cuts: Any = None
    precision: float | None = None
    granules: Any = None
    search: str = "greedy"
    random_state: Any = 0

    def fit(self, X: Any, y: Any = None, groups: Any = None, sample_weight: Any = None) -> Self:
        """Choose the columns.

        Args:
            X: The training rows, as a frame or an array. It may mix numbers, categories and missing
                values.
            y: The decision of each row, nominal or numeric. It is required.
            groups: For 'predict', the group of each row, in place of the parameter `group`.
            sample_weight: The weight of each row, in place of the parameter `weights`.

        Returns:
            The fitted estimator.

        Raises:
            InputError: `X` is a `Table`, `y` is None, a parameter is invalid or belongs to the
                other method, or both `group` and `groups` are given.
        """
        check_choice("method", self.method, ("predict", "reduct"))
        self._require(y)
        if self.method == "predict":
            refuse_options("needs method='reduct'", **self._changed(_REDUCT_OPTIONS))
        else:
            given = {"n_features_to_select": self.n_features_to_select, "groups": groups}
            refuse_options("needs method='predict', since a reduct is exact", **given)
        refuse_options("and groups cannot both be given", group=groups is not None and self.group)
        with self._threads():
            table, model = self._table(X, y, sample_weight), self._model()
            group = self.group if groups is None else groups
            self.result_: Any
            if self.method == "predict":
                wanted: dict[str, Any] = {
                    "n_features": self._count(),
                    "require": self.require,
                    "group": group,
                }
                self.result_ = select_attributes(table, model, **wanted)
                chosen, steps = self.result_.selected, self.result_.steps
            else:
                table = table.subset(without=group) if isinstance(group, str) else table
                self.result_ = find_reduct(
                    table, model, require=self.require, **self._options(_REDUCT_OPTIONS)
                )
                chosen, steps = self.result_.attributes, []
            if not chosen and self.result_.candidates:
                table = table.keeping(self.result_.candidates)
                best = select_attributes(
                    table, model.per_attribute().plain(), n_features=1, group=group
                )
                chosen, steps = best.selected, best.steps
        self.selected_ = chosen or self._names()[:1]
        if weak := [it.attribute for it in steps if not it.supported] if chosen else self.selected_:
            message = f"Kept with too little evidence in the data: {listing(weak)}."
            warnings.warn(printable(message), UserWarning, stacklevel=2)
        return self

    def _count(self) -> int | None:
        wanted = self.n_features_to_select
        if isinstance(wanted, float) and 0 < wanted <= 1:
            return max(1, int(wanted * self.n_features_in_))
        if wanted is not None and (
            isinstance(wanted, float) or not 1 <= wanted <= self.n_features_in_
        ):
            raise InputError(
                "n_features_to_select must be a share in (0, 1] "
                f"or from 1 to n_features={self.n_features_in_}; got {wanted}"
            )
        return wanted

    def _get_support_mask(self) -> Mask:
        check_is_fitted(self, "selected_")
        return np.isin(self._names(), self.selected_)

    def transform(self, X: Any) -> Any:
        """Reduce the input to the selected columns.

        Args:
            X: The rows, with the same columns as in `fit`.

        Returns:
            The selected columns, in their order in `X`. A frame stays a frame, and keeps its column
            types and any index.

        Raises:
            NotFittedError: The estimator has not been fitted.
            ValueError: The columns differ from those in `fit`.
        """
        kept = self.get_support(indices=True)
        return _safe_indexing(self._checked(X, reset=False), kept.tolist(), axis=1)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
