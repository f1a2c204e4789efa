"""Rough sets and granular computing for real tables.

Names are loaded at first use, so importing the package loads no compiler.
"""

import importlib
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0.dev0"

if TYPE_CHECKING:
    from roughkit import examples as examples
    from roughkit.errors import InputError as InputError
    from roughkit.reduction.reduct import find_reduct as find_reduct
    from roughkit.reduction.reduct import is_reduct as is_reduct
    from roughkit.reduction.result import Reduct as Reduct
    from roughkit.spaces.model import Model as Model
    from roughkit.spaces.tolerance import Tolerance as Tolerance
    from roughkit.tables.read import read_table as read_table
    from roughkit.tables.table import Table as Table

_HOMES = {
    "InputError": "errors",
    "find_reduct": "reduction.reduct",
    "is_reduct": "reduction.reduct",
    "Reduct": "reduction.result",
    "Model": "spaces.model",
    "Tolerance": "spaces.tolerance",
    "read_table": "tables.read",
    "Table": "tables.table",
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
