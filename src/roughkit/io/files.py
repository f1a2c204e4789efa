"""Reading the bytes of a file, within size limits, and decoding them as text."""

import gzip
import io
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import Any

from roughkit.errors import InputError

Content = bytes | mmap
_WORTH_MAPPING = 1 << 24
MOST_BYTES = 4 << 30
MOST_EXPANSION = 100
ALWAYS_EXPANDED_BYTES = 128 << 20
CELL_OPTIONS = "header", "decimal", "dates", "na", "not_na"
TEXT_OPTIONS = "sheet", "encoding", "separator", "skip_lines", *CELL_OPTIONS
"""The options that a file of typed values leaves no room for."""


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Add the path to any `InputError` in the block, and turn an `OSError` into one."""
    place = "standard input" if str(path) == "-" else path
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    except OSError as error:
        raise InputError(f"cannot read {place}: {error.strerror or error}") from None


def read_bytes(path: Path) -> Content:
    """The content of a file, or of standard input for '-', unpacked if it is gzipped."""
    data: Content
    if str(path) == "-":
        data = sys.stdin.buffer.read(MOST_BYTES + 1) if sys.stdin else b""
        size = len(data)
    elif (size := path.stat().st_size) <= MOST_BYTES:
        with path.open("rb") as file:
            data = (
                mmap(file.fileno(), 0, access=ACCESS_READ) if size > _WORTH_MAPPING else file.read()
            )
    if size > MOST_BYTES:
        raise InputError(f"it is larger than the limit of {MOST_BYTES >> 30} GiB; use Parquet")
    if data[:2] != b"\x1f\x8b":
        return data
    try:
        with gzip.open(io.BytesIO(data)) as file:
            check_expansion(file.seek(_most_expanded(size) + 1), size)  # seeking keeps nothing
        return gzip.decompress(data)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"the gzip archive is truncated or damaged ({error})") from None


def _most_expanded(packed: int) -> int:
    return min(MOST_BYTES, max(ALWAYS_EXPANDED_BYTES, MOST_EXPANSION * packed))


def check_expansion(size: int, packed: int) -> None:
    """Refuse an archive that unpacks to far more than its own size."""
    if size > _most_expanded(packed):
        limit = _most_expanded(packed) >> 20
        raise InputError(f"it unpacks to more than its limit of {limit:,} MiB; unpack it first")


def decode(data: Any, encoding: str | None) -> tuple[str, str]:
    """Decode bytes in the given encoding, or a detected one. Return the text and the encoding."""
    if encoding:
        try:
            return str(data, encoding).removeprefix("\ufeff"), encoding
        except (LookupError, ValueError) as error:
            raise InputError(f"it cannot be read with `encoding={encoding!r}`: {error}") from None
    if not data:
        return "", "utf-8"
    from bs4.dammit import UnicodeDammit

    decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252", "latin-1"])
    encoding = decoded.original_encoding or "utf-8"
    if not encoding.startswith("utf"):
        _refuse_damaged_utf8(str(data, "utf-8", "replace"))
    return decoded.unicode_markup or "", encoding


def _refuse_damaged_utf8(text: str) -> None:
    """Refuse text in which UTF-8 explains at least half of the characters beyond ASCII."""
    if 0 < 2 * text.count("\ufffd") <= len(text) - len(text.encode("ascii", "ignore")):
        line = len(text[: text.index("\ufffd") + 1].encode().splitlines())
        raise InputError(
            f"line {line} has a byte that is not UTF-8 like the rest; mend it or give `encoding`"
        )


@contextmanager
def refusing_damage(form: str) -> Iterator[None]:
    """Turn whatever a library raises over a damaged file into an `InputError`."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise InputError(f"it is damaged, or no {form} ({cause})") from None
