"""Saving a fitted estimator as JSON, and loading it."""

import warnings
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from roughkit.classifiers.predictor import Predictor
from roughkit.classifiers.threeway import DEFER, loss_matrix
from roughkit.data.schema import Schema
from roughkit.errors import InputError
from roughkit.io.saved import reporting_damage
from roughkit.rules.ruleset import Rules
from roughkit.sklearn.classifiers import (
    BireductClassifier,
    GranuleNeighborsClassifier,
    RuleClassifier,
)
from roughkit.sklearn.fuzzy import FuzzyRoughClassifier
from roughkit.sklearn.selector import RoughSelector
from roughkit.sklearn.threeway import ThreeWayClassifier
from roughkit.workflows.deploy import Saved

_KINDS = {
    it.__name__: it
    for it in (
        RuleClassifier,
        BireductClassifier,
        GranuleNeighborsClassifier,
        FuzzyRoughClassifier,
        RoughSelector,
    )
}
_NOT_SAVED = {"n_jobs", "schema", "concept", "preserve"}
"""These belong to the machine, repeat the learnt schema, or may hold rows or code."""


def save(estimator: Any, path: str | PathLike[str]) -> None:
    """Save a fitted classifier or selector as versioned JSON, with its schema.

    A rule set and a selector hold the names of the columns and the categories of those in use, but
    no row's values. The other classifiers hold their training rows, and a `UserWarning` says so.

    Args:
        estimator: One of the classifiers in `roughkit.sklearn`, or a `RoughSelector`; a
            `ThreeWayClassifier` around one of those classifiers; or `Rules`.
        path: The file, whose name ends in .json. Any file of that name is replaced.

    Raises:
        InputError: The estimator is of another kind or has `relations`, which are code; or the file
            cannot be written.
        NotFittedError: The estimator has not been fitted.

    See Also:
        `load`: reads the file. So does the command `roughkit predict`.

    Examples:
        >>> import roughkit as rk
        >>> from pathlib import Path
        >>> from tempfile import TemporaryDirectory
        >>> with TemporaryDirectory() as folder:
        ...     rk.save(rk.induce_rules(rk.examples.golf()), path := Path(folder, "golf.json"))
        ...     rk.load(path).rules_[0]
        humidity = high and outlook = sunny → no
    """
    saved = _content(estimator)
    saved.write(Path(path))
    if saved.keeps_rows:
        warnings.warn(f"The saved model holds {saved.holds}.", UserWarning, stacklevel=2)


def _content(estimator: Any) -> Saved:
    if isinstance(estimator, Rules):
        names = [it.name for it in estimator.schema.fields if it.name != estimator.schema.target]
        return Saved("RuleClassifier", {"prune": not estimator.is_cover}, names, estimator)
    if isinstance(estimator, ThreeWayClassifier):
        check_is_fitted(estimator)
        own: dict[str, Any] = {"error": estimator.error, "folds": estimator.folds}
        if estimator.losses is not None:
            classes = estimator.classes_.tolist()
            rows = zip([*classes, DEFER], loss_matrix(estimator.losses, classes), strict=True)
            own["losses"] = {action: dict(zip(classes, row, strict=True)) for action, row in rows}
        return _content(estimator.estimator_)._replace(held_out=estimator._held_out, three_way=own)
    if type(estimator) not in _KINDS.values():
        raise InputError(
            f"only roughkit's classifiers and selector are saved, not a {type(estimator).__name__}"
        )
    check_is_fitted(estimator)
    parameters = estimator._changed([it for it in estimator.get_params() if it not in _NOT_SAVED])
    if "tolerances" in parameters:
        parameters["tolerances"] = estimator._model().tolerances
    for name, usable in ("weights", str), ("random_state", int):
        if not isinstance(parameters.get(name), usable):
            parameters.pop(name, None)
    columns = (
        estimator._names() if hasattr(estimator, "feature_names_in_") else estimator.n_features_in_
    )
    if not isinstance(estimator, RoughSelector):
        return Saved(type(estimator).__name__, parameters, columns, estimator._predictor)
    for name in ["relations", "granules"] + ["preserve"] * (
        not isinstance(estimator.preserve, str)
    ):
        parameters.pop(name, None)  # code is not saved, and the selection is made
    selection = {
        "selected": estimator.selected_,
        "schema": estimator.schema_.needing(estimator.selected_),
    }
    return Saved("RoughSelector", parameters, columns, None, selection)


def load(path: str | PathLike[str]) -> Any:
    """Load a model that `save` or the command `roughkit fit` wrote. No code in the file is run.

    A loaded classifier finds its columns by name, so new rows need only the attributes in use.

    Args:
        path: The file.

    Returns:
        The fitted estimator, which gives the same probabilities as the one that was saved. A file
        of `roughkit fit` gives a `ThreeWayClassifier`. A selector has no `result_`. Labels that
        JSON cannot hold, such as dates, come back as their text.

    Raises:
        InputError: The file is no saved model, is truncated or edited, or is from a later version.

    See Also:
        `save`: writes the file.

    Examples:
        >>> import roughkit as rk
        >>> from pathlib import Path
        >>> from tempfile import TemporaryDirectory
        >>> with TemporaryDirectory() as folder:
        ...     rk.save(rk.induce_rules(rk.examples.golf()), path := Path(folder, "golf.json"))
        ...     model = rk.load(path)
        >>> model.predict(rk.examples.golf())[:3].tolist()
        ['no', 'no', 'yes']
    """
    saved = Saved.read(Path(path))
    with reporting_damage(Path(path)):
        estimator = _KINDS[saved.estimator](**saved.parameters)
        estimator._is_loaded = True
        if isinstance(saved.columns, int):
            estimator.n_features_in_ = saved.columns
        else:
            estimator.n_features_in_ = len(saved.columns)
            estimator.feature_names_in_ = np.array(saved.columns, object)
        if saved.selection:
            estimator.selected_ = saved.selection["selected"]
            estimator.schema_ = Schema.from_dict(saved.selection["schema"])
        elif saved.predictor is not None:
            _adopt(estimator, saved.predictor)
        if not saved.held_out:
            return estimator
        three_way = ThreeWayClassifier(clone(estimator), **(saved.three_way or {}))
        three_way._held_out = saved.held_out
        three_way._adopt(estimator)
        return three_way


def _adopt(estimator: Any, predictor: Predictor) -> None:
    estimator._adopt(predictor)
    estimator.schema_, labels = predictor.schema, predictor.classes
    if len({isinstance(it, str) for it in labels}) > 1:  # NumPy would make text of the numbers
        estimator.classes_, estimator._order = np.array(labels, object), np.arange(len(labels))
    else:
        estimator.classes_, estimator._order = np.unique(labels, return_index=True)
