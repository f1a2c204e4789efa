"""The file of a saved model: versioned JSON with a checksum. Reading one runs no code."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from roughkit import __version__
from roughkit.errors import InputError
from roughkit.io.drafts import output_format, replacing
from roughkit.io.files import naming, read_bytes

FORMAT, VERSION = "roughkit model", 1
MODEL_FORMATS = (".json",)


def write_model(path: Path, holds: str, model: dict[str, Any]) -> None:
    """Write a model whole or not at all, below a sentence on what the file `holds`."""
    output_format(path, MODEL_FORMATS)
    head = {"format": FORMAT, "version": VERSION, "roughkit": __version__, "holds": holds}
    with replacing(path) as file:
        file.write(json.dumps(head | {"sha256": _checksum(model), "model": model}).encode())


@contextmanager
def reading_model(path: Path) -> Iterator[dict[str, Any]]:
    """Give the model in a file. What the block cannot make sense of is reported as damage."""
    with naming(path):
        try:
            content = json.loads(bytes(read_bytes(path)))
        except InputError:
            raise
        except ValueError, RecursionError:
            raise InputError(
                "it is no saved model, or it is truncated: it is not whole JSON"
            ) from None
        if not isinstance(content, dict) or content.get("format") != FORMAT:
            raise InputError("it is no saved model; make one with roughkit fit or roughkit.save")
        if isinstance(version := content.get("version"), int) and version > VERSION:
            raise InputError(
                f"it has format version {version}, from a newer roughkit "
                f"({content.get('roughkit')}); upgrade roughkit"
            )
        if version != VERSION or content.get("sha256") != _checksum(content.get("model")):
            raise InputError("it was edited or damaged after it was saved; fit the model again")
    with reporting_damage(path):
        yield content["model"]


@contextmanager
def reporting_damage(path: Path) -> Iterator[None]:
    """Turn the errors of a block that interprets a saved model into one message."""
    with naming(path):
        try:
            yield
        except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
            raise InputError(f"it is a damaged model: {error}") from None


def _checksum(model: Any) -> str:
    """A digest of the values, which neither spacing nor line ends change."""
    return hashlib.sha256(json.dumps(model, sort_keys=True).encode()).hexdigest()
