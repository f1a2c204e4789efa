"""Results on standard output, and progress on standard error."""

import io
import json
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from rich.console import Console
from rich.table import Table
from rich.text import Text

from roughkit.display.flags import with_flags
from roughkit.summary import Summarized, TextTable
from roughkit.text import printable

_UNLIMITED_WIDTH = 10_000


def show(result: Summarized, *, as_json: bool) -> None:
    """Print a result for a person, or as one JSON object."""
    if as_json:
        if "notes" in (entries := result.to_dict()):
            entries["notes"] = list(map(with_flags, entries["notes"]))
        print(json.dumps(entries, allow_nan=False))
        return
    console = Console(width=None if sys.stdout.isatty() else _UNLIMITED_WIDTH, highlight=False)
    summary = result.summary()
    console.print(Text(printable(summary.title), "bold"))
    after_table = False
    for part in summary.shown():
        if (after_table and part != "") or isinstance(part, TextTable):
            console.print()
        after_table = isinstance(part, TextTable)
        if isinstance(part, TextTable) and not console.is_terminal:
            console.print(Text(part.to_text()), soft_wrap=True)
        else:
            console.print(_table(part) if isinstance(part, TextTable) else Text(with_flags(part)))


def _table(grid: TextTable) -> Table:
    table = Table(box=None, pad_edge=False, header_style="bold cyan")
    for index, heading in enumerate(grid.header):
        if grid.is_numeric(index):
            table.add_column(Text(heading), justify="right", no_wrap=True)
        else:
            table.add_column(Text(heading), overflow="fold")
    for row in grid.rows:
        table.add_row(*map(Text, row))
    return table


def note(text: str) -> None:
    """Print one line on standard error, ignoring a failure to write it."""
    with suppress(OSError):
        print(printable(with_flags(text)), file=sys.stderr)


def own_standard_error() -> None:
    """Point `sys.stderr` at a copy of descriptor 2, and disable logging up to level ERROR.

    `muting_libraries` can then redirect descriptor 2 without hiding the command's own messages.
    """
    copy = os.dup(2) if sys.stderr else os.open(os.devnull, os.O_WRONLY)
    encoding = getattr(sys.stderr, "encoding", None)
    raw = io.FileIO(copy, "w", closefd=False)
    sys.stderr = io.TextIOWrapper(raw, encoding, "backslashreplace", write_through=True)
    logging.disable(logging.ERROR)  # Dask logs tracebacks for errors that we report in one line


@contextmanager
def muting_libraries() -> Iterator[None]:
    """Discard what compiled code writes to standard error inside the block.

    A Rust library prints its panic before it raises the error that the command reports in one line.
    This does nothing unless `sys.stderr` has its own descriptor, as `own_standard_error` arranges.
    """
    if not isinstance(getattr(sys.stderr, "buffer", None), io.FileIO) or sys.stderr.fileno() == 2:
        yield
        return
    with open(os.devnull, "wb") as nowhere:
        before = os.dup(2)
        os.dup2(nowhere.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(before, 2)
        os.close(before)
