"""The input handling that all estimators share."""

import inspect
import numbers
import os
import warnings
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import validate_data

from roughkit.data.build import EXCLUDED
from roughkit.data.description import describe_omissions
from roughkit.data.frames import as_frame, check_same_order, columns_of
from roughkit.data.roles import NUMBERING
from roughkit.data.scale import EXACT_WHOLE
from roughkit.data.schema import WEIGHTS, as_schema
from roughkit.data.source import ReadOptions, Source
from roughkit.data.table import Table
from roughkit.errors import InputError
from roughkit.execution import threads
from roughkit.relations.model import Model
from roughkit.text import printable

_MODEL_OPTIONS = tuple(inspect.signature(Model).parameters)
_TABLE_OPTIONS = "nominal", "numeric", "ordinal", "schema", "exclude", "not_id"


@dataclass(repr=False, eq=False, kw_only=True)
class TableEstimator(BaseEstimator):  # type: ignore[misc]
    """The base of estimators that turn their input into a `Table`.

    A parameter that has the name of an option of `Table` or `Model` is passed on to it.
    """

    nominal: Any = None
    numeric: Any = None
    ordinal: Any = None
    weights: Any = None
    schema: Any = None
    exclude: Any = None
    not_id: Any = None
    n_jobs: int | None = None

    def _checked(self, X: Any, *, reset: bool) -> Any:
        """Validate the input. A frame stays a frame, in memory; anything else becomes an array."""
        if isinstance(X, Table):
            raise InputError("an estimator takes a frame, not a Table; use its .to_frame()")
        if (frame := as_frame(X)) is not None:
            X = frame.to_native()
        else:
            if _needs_objects(X):
                X = np.array(X, object)
            X = check_array(X, dtype=None, ensure_all_finite=False, estimator=self)
        validate_data(self, X, reset=reset, skip_check_array=True)
        return X

    def _names(self) -> list[str]:
        named = getattr(self, "feature_names_in_", None)
        return [f"x{i}" for i in range(self.n_features_in_)] if named is None else list(named)

    def _source(self, X: Any, reading: ReadOptions, *, reset: bool) -> Source:
        """The columns of the input, under the names that they had in `fit`."""
        columns = columns_of(self._checked(X, reset=reset), reading)
        named = zip(columns, self._names(), strict=True)
        return Source([it if it.name == name else it._replace(name=name) for it, name in named])

    def _table(
        self, X: Any, y: Any, sample_weight: Any, name: Any = None, levels: tuple[Any, ...] = ()
    ) -> Table:
        """The training table. What it leaves out unasked gets a warning.

        The decision is called y, unless `ordinal` calls it by the `name` that it came with. It
        has the order `levels`, if there are any and `ordinal` gives none.
        """
        check_same_order(None if y is None and sample_weight is None else X)
        if self.weights is not None and sample_weight is not None:
            raise InputError("give either `weights` or sample_weight, not both")
        options = self._options(_TABLE_OPTIONS)
        options["weights"] = self.weights if sample_weight is None else sample_weight
        reading = ReadOptions.for_types(
            self.nominal, self.numeric, self.ordinal, as_schema(self.schema)
        )
        named = dict(reading.ordinal.named)
        if name in named and name not in getattr(X, "columns", ()):
            named["y"] = named.pop(name)
        if levels:
            named.setdefault("y", levels)
        if named != reading.ordinal.named:
            options["ordinal"] = reading.ordinal._replace(named=named)
        table = Table(source := self._source(X, reading, reset=True), y, **options)
        numberings = [name for name, why in table.set_aside.items() if why.endswith(NUMBERING)]
        if numberings and not (table.attributes or self.schema):  # nothing else can be meant
            options["not_id"] = numberings
            table = Table(source, y, **options)
        self.schema_, self._is_loaded = table.schema, False
        own = self._options(("group", "membership")).values()
        asked = {table.resolve(name) for name in own if isinstance(name, str)}
        aside = {
            name: why
            for name, why in table.set_aside.items()
            if why not in (EXCLUDED, WEIGHTS) and name not in asked
        }
        for line in describe_omissions(table.dropped, aside):
            warnings.warn(printable(line), UserWarning, stacklevel=3)
        return table

    def _new_rows(self, X: Any) -> Any:
        """New rows, for the schema to read. A path or a `Table` finds its columns by name.

        So do the frames of a loaded model, which has no pipeline around it to keep their order.
        """
        is_loaded = getattr(self, "_is_loaded", False) and hasattr(self, "feature_names_in_")
        if is_loaded or isinstance(X, str | os.PathLike | Table):
            return X
        return self._source(X, ReadOptions(schema=self.schema_), reset=False)

    def _options(self, names: Sequence[str]) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names if hasattr(self, name)}

    def _model(self) -> Model:
        return Model(**self._changed(_MODEL_OPTIONS))

    def _changed(self, names: Sequence[str]) -> dict[str, Any]:
        """Those of the named parameters whose values differ from their defaults."""
        defaults = inspect.signature(type(self)).parameters
        return {
            name: value
            for name, value in self._options(names).items()
            if type(value) is not type(defaults[name].default) or value != defaults[name].default
        }

    def _seed(self) -> int:
        return seed_of(self.random_state)

    def _threads(self) -> AbstractContextManager[None]:
        jobs = 1 if self.n_jobs is None else self.n_jobs
        return threads(max(1, (os.cpu_count() or 1) + 1 + jobs) if jobs < 0 else jobs)

    def _require(self, y: Any) -> None:
        check_same_order(y)
        if y is None:
            raise InputError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


def seed_of(random_state: Any) -> int:
    """The parameter `random_state` as a seed."""
    if isinstance(random_state, numbers.Integral):
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31 - 1))


def _needs_objects(X: Any) -> bool:
    """Whether the input needs an object array, to keep its values or for scikit-learn to read."""
    if not isinstance(X, list | tuple):
        return getattr(getattr(X, "dtype", None), "kind", "") == "T"
    array = np.asarray(X)
    return array.dtype.kind == "U" or (
        array.dtype.kind == "f" and bool((abs(array) >= EXACT_WHOLE).any())
    )
