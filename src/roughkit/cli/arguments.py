"""The kinds of argument that commands take."""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

File = Annotated[
    Path, Parameter(allow_leading_hyphen=True, help="The table, or - for standard input.")
]
Names = Annotated[list[str] | None, Parameter(metavar="A,B", json_list=False)]
Text = Annotated[str | None, Parameter(allow_leading_hyphen=True)]


def split(lists: Sequence[str] | None, known: Sequence[str] = ()) -> list[str]:
    """The names in some comma-separated lists. A known name may hold commas; others need quotes."""
    names = []
    for text in lists or ():
        parts = [text] if text in known else next(csv.reader([text], skipinitialspace=True), [])
        names += [part.strip() for part in parts if part.strip()]
    return names
