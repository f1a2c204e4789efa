"""Reading files of pairs: related objects, columns with their costs, and the edges of a graph."""

import json
import re
import tomllib
from pathlib import Path
from typing import Any

from roughkit.arrays import Integers
from roughkit.data.cells import type_cells
from roughkit.data.grid import Grid
from roughkit.data.labels import tidy
from roughkit.data.source import Declarations, ReadOptions
from roughkit.errors import InputError
from roughkit.io.delimited import find_separator, split_lines
from roughkit.io.files import decode, naming, read_bytes
from roughkit.io.layout import fitted
from roughkit.machine import check_polars

_WHOLE = re.compile(r"0|-?[1-9]\d{0,17}")
_HEADERS = {("from", "to"), ("source", "target"), ("x", "y"), ("u", "v"), ("a", "b"), ("i", "j")}


def read_pairs(path: Path, reading: ReadOptions, width: int = 2) -> list[tuple[int, list[Any]]]:
    """Each line's number and cells: `width` of them, or one for an object that is in no pair.

    The objects are whole numbers if all look like it. The first line is a header if it has words
    over numbers, or is a usual one such as 'from,to' whose words name no object.
    """
    with naming(path):
        text, _ = decode(read_bytes(path), reading.encoding)
        lines: list[tuple[int, list[Any]]] = []
        for number, cells in split_lines(text, reading.separator or find_separator(text)):
            if cells := list(filter(None, map(tidy, cells))):
                if len(cells) not in (1, width):
                    raise InputError(f"line {number} has {len(cells)} cells, but needs {width}")
                lines.append((number, cells))
        if lines and (_is_header(lines) if reading.header is None else reading.header):
            del lines[0]
        if not lines:
            raise InputError("it lists no pairs")
    if all(_WHOLE.fullmatch(label) for _, cells in lines for label in cells[:2]):
        return [(number, [*map(int, cells[:2]), *cells[2:]]) for number, cells in lines]
    return lines


def read_costs(path: Path, reading: ReadOptions) -> dict[str, float]:
    """The cost of each column: lines of a name and a number, or a TOML or JSON file of them."""
    with naming(path):
        text, _ = decode(read_bytes(path), reading.encoding)
        if parse := {".toml": tomllib.loads, ".json": json.loads}.get(path.suffix.lower()):
            try:
                return dict(parse(text))
            except (ValueError, TypeError) as error:
                raise InputError(f"it is no table of costs: {error}") from None
        lines = [line for line in split_lines(text, find_separator(text)) if any(line[1])]
        has_header = bool(lines) and not re.search(r"\d", lines[0][1][-1])
        grid = Grid.from_records(["column", "cost"], fitted(lines[has_header:], 2, 2))
        declared = Declarations(nominal={"column"}, numeric={"cost"})
        costs = type_cells(grid, reading, declared).columns[1]
        names = [tidy(name) for name in grid.column(0)]
        if costs.problem or costs.counts[0] or len(set(names)) < len(names):
            raise InputError(costs.problem or "each column needs one line, with one cost")
        return dict(zip(names, costs.measurements().tolist(), strict=True))


def _is_header(lines: list[tuple[int, list[str]]]) -> bool:
    first, below = lines[0][1][:2], {label for _, cells in lines[1:] for label in cells[:2]}
    if not below or below & set(first):
        return False
    if all(map(_WHOLE.fullmatch, below)):
        return not any(map(_WHOLE.fullmatch, first))
    names = tuple(name.lower() for name in first)
    return names in _HEADERS and (len(names[0]) > 1 or min(map(len, below)) > 1)


def is_graph(path: Path) -> bool:
    """Whether a file's name says that it holds a graph."""
    return path.name.lower().endswith((".gr", ".gr.gz"))


def read_graph(path: Path) -> tuple[Integers, int]:
    """Read a .gr file. Return its edges, with vertices numbered from 0, and the vertex count."""
    import polars as pl

    check_polars()
    with naming(path):
        text, _ = decode(read_bytes(path), None)
        lines = pl.Series([text]).str.split("\n").explode().str.strip_chars()
        del text
        used = ((lines != "") & ~lines.str.starts_with("c")).arg_true()
        header = re.fullmatch(
            r"p\s+\w+\s+(\d{1,18})\s+(\d{1,18})", lines[used[0]] if len(used) else ""
        )
        if not header:
            raise InputError("a graph must start with a line such as 'p cep 10 11'")
        size, used = int(header[1]), used[1:]
        cells = lines.gather(used).str.replace(r"\s+", " ").str.splitn(" ", 2).struct.unnest()
        edges = cells.cast(pl.Int64, strict=False).fill_null(0).to_numpy()
        if (wrong := ((edges < 1) | (edges > size)).any(axis=1)).any():
            at = used[int(wrong.argmax())]
            raise InputError(
                f"line {at + 1}: {lines[at][:40]!r} is not two vertices from 1 to {size:,}"
            )
        if len(edges) != int(header[2]):
            raise InputError(f"the first line promises {header[2]} edges, but {len(edges)} follow")
    return edges - 1, size
