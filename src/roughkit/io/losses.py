"""A file of losses: for each action, its loss under each true class."""

import json
import tomllib
from pathlib import Path
from typing import Any

from roughkit.data.source import ReadOptions
from roughkit.errors import InputError
from roughkit.io.files import decode, naming, read_bytes
from roughkit.io.formats import read_source


def read_losses(path: Path) -> Any:
    """A TOML or JSON file with a section per action; or a table with a row per action."""
    if parse := {".toml": tomllib.loads, ".json": json.loads}.get(path.suffix.lower()):
        with naming(path):
            text, _ = decode(read_bytes(path), None)
            try:
                return parse(text)
            except ValueError as error:
                raise InputError(f"it is no table of losses: {error}") from None
    actions, *classes = read_source(path, ReadOptions(header=True, keep_case=True)).columns
    if len(actions.values) < len(actions.codes):
        raise InputError(f"{path}: each action needs one row, with its name in the first column")
    cells = {it.name: it.cells() for it in classes}
    return {
        action: {name: it[row] for name, it in cells.items()}
        for row, action in enumerate(actions.cells())
    }
