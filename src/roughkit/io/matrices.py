"""Matrices of numbers with a label for each row: LIBSVM's text, and MATLAB's X and Y."""

import io
import pickle
import subprocess
import sys
import warnings
from typing import Any

import numpy as np

from roughkit.data.column import Column
from roughkit.data.encode import encode_numbers, whole_as_integers
from roughkit.data.frames import column_of
from roughkit.data.grid import MOST_IMPLIED_CELLS, check_cells
from roughkit.data.source import Declarations, ReadOptions, Source
from roughkit.errors import InputError, listing
from roughkit.io.files import CELL_OPTIONS, TEXT_OPTIONS, check_expansion, refusing_damage
from roughkit.machine import check_memory

_MOST_SPARSE_COLUMNS = 1_000_000
_BYTES_PER_CELL = 24
_LOADER = """
import io, pickle, sys, scipy.io
found = scipy.io.loadmat(io.BytesIO(sys.stdin.buffer.read()), variable_names=sys.argv[1:])
pickle.dump(found, sys.stdout.buffer)
"""


def read_libsvm(text: str, reading: ReadOptions) -> Source:
    """The columns of a LIBSVM file, each named after its index, and the decision `label`."""
    from sklearn.datasets import load_svmlight_file

    reading.refuse("a LIBSVM file", *CELL_OPTIONS)
    with refusing_damage("LIBSVM file with one label in each row"):
        content = io.BytesIO(text.replace("\r", "\n").encode())
        matrix, labels, queries = load_svmlight_file(content, zero_based=True, query_id=True)
    _check_sparse(matrix.shape)
    first = int(0 not in matrix.indices)
    columns = _columns(matrix.toarray()[:, first:], first)
    declared = Declarations(target="label", numeric={it.name for it in columns})
    if len(queries):
        if len(queries) != len(labels):
            raise InputError("only some of its rows have a qid")
        columns.append(column_of("qid", queries))
        declared.set_aside["qid"] = "it names the query"
    note = "Read as LIBSVM, where an absent entry is 0 (`separator=' '` reads plain text)."
    return Source([*columns, whole_as_integers(column_of("label", labels))], declared, [note])


def read_matlab(data: bytes, reading: ReadOptions) -> Source:
    """The columns of the matrix X in a MATLAB file, and the decision Y if there is one."""
    from scipy.io import whosmat

    reading.refuse("a MATLAB file", *TEXT_OPTIONS)
    if data.startswith(b"MATLAB 7.3"):
        raise InputError("it is a MATLAB file of version 7.3; save it with the option -v7")
    with refusing_damage("MATLAB file"), warnings.catch_warnings(action="error"):
        stored = {name: (shape, kind) for name, shape, kind in whosmat(io.BytesIO(data))}
        x, y = (next((it for it in pair if it in stored), "") for pair in ("Xx", "Yy"))
        if not x:
            raise InputError(f"it needs a matrix X, but holds {listing(stored) or 'nothing'}")
        for shape, kind in (stored[it] for it in (x, y) if it):
            if kind in ("sparse", "logical"):  # a logical matrix may be sparse too
                _check_sparse(shape)
            else:
                check_expansion(size := int(np.prod(shape, dtype=object)), len(data))
                check_memory(size * _BYTES_PER_CELL, "the table", "use Parquet")
        found = _load_apart(data, x, y)
        matrix, labels = (_dense(found.get(it)) for it in (x, y))
    if matrix.ndim != 2 or matrix.dtype.kind not in "iuf":
        raise InputError(f"{x} must be a matrix of real numbers")
    columns = _columns(matrix, 1)
    if y:
        columns.append(_decision(y, labels, len(matrix)))
    return Source(columns, Declarations(target=y or None))


def _load_apart(data: bytes, *names: str) -> dict[str, Any]:
    """Load some variables in another process, since a damaged file can crash SciPy's reader."""
    command = [sys.executable, "-P", "-c", _LOADER, *names]
    done = subprocess.run(command, input=data, capture_output=True, check=False)
    if done.returncode:
        lines = done.stderr.decode(errors="replace").splitlines()
        raise ValueError(lines[-1] if lines else "SciPy cannot load it")
    return pickle.loads(done.stdout)


def _check_sparse(shape: tuple[int, int]) -> None:
    check_cells(int(shape[0]) * int(shape[1]), MOST_IMPLIED_CELLS, "the sparse file")
    if shape[1] > _MOST_SPARSE_COLUMNS:
        raise InputError(
            f"the sparse file has {shape[1]:,} columns, and the limit is {_MOST_SPARSE_COLUMNS:,}"
        )


def _dense(matrix: Any) -> Any:
    if hasattr(matrix, "check_format"):
        matrix.check_format(full_check=True)
    return matrix.toarray() if hasattr(matrix, "toarray") else matrix


def _columns(matrix: Any, first: int) -> list[Column]:
    if not matrix.size:
        raise InputError("the table is empty: its matrix has no cells")
    names = [f"x{index}" for index in range(first, first + matrix.shape[1])]
    return list(map(whole_as_integers, encode_numbers(names, matrix.T)))


def _decision(name: str, labels: Any, size: int) -> Column:
    """A vector of numbers, a matrix of characters, or a cell array of texts, as a column."""
    if labels.size != size or size not in labels.shape or labels.dtype.kind not in "iufUO":
        shape = " by ".join(map(str, labels.shape))
        raise InputError(f"{name} is {shape}, but needs one label for each of the {size} rows")
    if labels.dtype.kind in "iuf":
        return whole_as_integers(column_of(name, labels.ravel()))
    cells = [np.ravel(it).tolist() for it in labels.ravel()]
    if any(len(it) > 1 for it in cells):
        raise InputError(f"a cell of {name} holds several values, but needs one label")
    values = [it[0] if it else None for it in cells]
    return column_of(name, [it.strip() or None if isinstance(it, str) else it for it in values])
