"""Rough sets and granular computing for real tables.

Names are loaded at first use, so importing the package loads no compiler.
"""

import importlib
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0.dev0"

if TYPE_CHECKING:
    from roughkit import examples as examples
    from roughkit.display.tabulate import approximation_table as approximation_table
    from roughkit.display.tabulate import neighborhood_table as neighborhood_table
    from roughkit.errors import InputError as InputError
    from roughkit.reduction.reduct import find_reduct as find_reduct
    from roughkit.reduction.reduct import is_reduct as is_reduct
    from roughkit.reduction.result import Reduct as Reduct
    from roughkit.spaces.counterexamples import find_counterexample as find_counterexample
    from roughkit.spaces.granulate import granulate as granulate
    from roughkit.spaces.laws import Law as Law
    from roughkit.spaces.laws import check_laws as check_laws
    from roughkit.spaces.model import Model as Model
    from roughkit.spaces.relation import Relation as Relation
    from roughkit.spaces.space import Space as Space
    from roughkit.spaces.tolerance import Tolerance as Tolerance
    from roughkit.tables.read import read_table as read_table
    from roughkit.tables.table import Table as Table
    from roughkit.workflows.compare import compare_models as compare_models
    from roughkit.workflows.sweep import sweep as sweep

_HOMES = {
    "approximation_table": "display.tabulate",
    "neighborhood_table": "display.tabulate",
    "InputError": "errors",
    "find_reduct": "reduction.reduct",
    "is_reduct": "reduction.reduct",
    "Reduct": "reduction.result",
    "find_counterexample": "spaces.counterexamples",
    "granulate": "spaces.granulate",
    "Law": "spaces.laws",
    "check_laws": "spaces.laws",
    "Model": "spaces.model",
    "Relation": "spaces.relation",
    "Space": "spaces.space",
    "Tolerance": "spaces.tolerance",
    "read_table": "tables.read",
    "Table": "tables.table",
    "compare_models": "workflows.compare",
    "sweep": "workflows.sweep",
}
__all__ = ["examples", *_HOMES]  # noqa: PLE0604


def __getattr__(name: str) -> Any:
    if name == "examples":
        return importlib.import_module("roughkit.examples")
    if name not in _HOMES:
        raise AttributeError(f"module 'roughkit' has no attribute {name!r}")
    return getattr(importlib.import_module(f"roughkit.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
