"""The files of SPSS, Stata and SAS, with their value labels and declared missing codes."""

import datetime
import functools
import io
from collections import Counter
from pathlib import Path
from typing import Any

from roughkit.data.column import Column, Notation
from roughkit.data.encode import encode_labels, whole_as_integers
from roughkit.data.frames import column_of
from roughkit.data.labels import MISSING_MARKS, tidy
from roughkit.data.roles import FEW
from roughkit.data.source import ReadOptions, Source
from roughkit.errors import InputError, listing
from roughkit.io.files import TEXT_OPTIONS, check_expansion, refusing_damage
from roughkit.machine import check_memory

_PROGRAMS = {"sav": "SPSS", "por": "SPSS", "dta": "Stata", "sas7bdat": "SAS", "xport": "SAS"}
_BYTES_PER_CELL, _XPORT_RECORD, _DAY, _MOST_NOTES = 48, 80, 86_400, 20


def read_statistical(data: bytes, form: str, path: Path, reading: ReadOptions) -> Source:
    """The columns of a file. `form` is pyreadstat's name of its format."""
    program = _PROGRAMS[form]
    unusable = (it for it in TEXT_OPTIONS if it != "encoding" or form == "por")
    reading.refuse(f"this {program} file", *unusable)
    try:
        import pyreadstat
    except ImportError:
        raise InputError(
            f"reading {program} files needs pyreadstat; run pip install 'roughkit[stats]'"
        ) from None

    def read(**options: Any) -> tuple[dict[str, Any], Any]:
        options |= {"encoding": reading.encoding} if reading.encoding else {}
        reader = getattr(pyreadstat, f"read_{form}")
        return reader(io.BytesIO(data), output_format="dict", **options)

    source = Source([])
    with refusing_damage(f"{program} file in the expected encoding"):
        if form == "xport" and len(data) % _XPORT_RECORD:
            raise EOFError("it ends within a record")
        # The declared missing codes are reported only to a caller that would keep them.
        _, about = read(metadataonly=True, **({"user_missing": True} if form == "sav" else {}))
        size = (about.number_rows or 0) * about.number_columns
        check_expansion(size, len(data))
        check_memory(size * _BYTES_PER_CELL, "the table", "use Parquet")
        cells, found = read()
        if not all(cells):
            raise ValueError("a variable has no name")
        if form != "dta":
            cells |= _durations(cells, read)
        labels = found.variable_value_labels
    if program == "SAS" and (catalog := _catalog(path)):
        with refusing_damage(f"SAS file that fits the catalog {catalog.name}"):
            formats = pyreadstat.read_sas7bcat(catalog, output_format="dict")[1].value_labels
        used = found.variable_to_label.items()
        labels = {name: formats.get(it.rstrip("0123456789."), {}) for name, it in used}  # no width
        source.notes.append(f"Took the value labels from {catalog.name}.")
    for name, values in cells.items():
        is_known = functools.partial(_is_known, about.missing_ranges.get(name, ()))
        column = whole_as_integers(column_of(name, values))
        if column.values.dtype == object:
            known = [it if is_known(it) else None for it in column.labels()]
            column = encode_labels(name, column.codes - 1, known)
        # The missing codes of Stata and SAS are letters among numbers.
        is_text = found.readstat_variable_types[name] == "string"
        own = {
            code: tidy(label)
            for code, label in labels.get(name, {}).items()
            if isinstance(code, str) == is_text and is_known(code) and tidy(label)
        }
        source.columns.append(_labelled(column, own, found.variable_measure.get(name), source))
    if (hidden := len(source.notes) - _MOST_NOTES) > 0:
        source.notes[_MOST_NOTES:] = [f"{hidden:,} more notes on columns are hidden."]
    return source


def _catalog(path: Path) -> Path | None:
    """The file beside a SAS table that holds its value labels."""
    names = path.name.partition(".")[0], "formats"
    paths = (path.parent / f"{name}.sas7bcat" for name in names)
    return None if str(path) == "-" else next(filter(Path.is_file, paths), None)


def _durations(cells: dict[str, Any], read: Any) -> dict[str, Any]:
    """The columns of times that do not fit in a day, which pyreadstat would wrap around."""
    names = [name for name, values in cells.items() if datetime.time in map(type, values)]
    seconds = read(usecols=names, disable_datetime_conversion=True)[0] if names else {}
    return {
        name: [datetime.timedelta(seconds=it) if _is_known((), it) else None for it in values]
        for name, values in seconds.items()
        if any(_is_known((), it) and not 0 <= it < _DAY for it in values)
    }


def _is_known(missing: Any, value: Any) -> bool:
    """Whether a value is neither empty nor in one of the ranges that are declared missing."""
    if value is None or value == "" or value != value:
        return False
    ranges = (it for it in missing if isinstance(it["lo"], str) == isinstance(value, str))
    return not any(it["lo"] <= value <= it["hi"] for it in ranges)


def _labelled(
    column: Column, labels: dict[Any, str], measure: str | None, source: Source
) -> Column:
    """The column with labels for its codes. What that declares or decides goes into `source`."""
    name, codes = column.name, column.labels()
    if not all(isinstance(it, str | int | float) for it in codes):
        return column
    is_nominal = measure == "nominal" and len(codes) <= FEW
    if not labels:
        if is_nominal and column.holds_numbers:
            source.declared.nominal.add(name)
        return column
    levels = {*codes, *labels}
    if len(levels) > len(labels):
        if not (is_nominal or measure == "ordinal" or not column.holds_numbers):
            pairs = listing((f"{_spelled(it)} is {labels[it]!r}" for it in sorted(labels)), 4)
            source.notes.append(f"In {name}: kept the numbers, as only some have labels ({pairs}).")
            return column._replace(notation=Notation(value_labels=tuple(labels.items())))
        source.notes.append(f"In {name}: codes without a label stand for themselves.")
        if column.is_whole and max(levels) - min(levels) <= FEW:  # a scale's unused points
            levels.update(range(int(min(levels)), int(max(levels))))
    texts = {it: labels.get(it) or _spelled(it) for it in sorted(levels)}
    times = Counter(texts.values())
    if unclear := [it for it in labels if times[texts[it]] > 1 or texts[it] in MISSING_MARKS]:
        texts |= {it: f"{texts[it]} ({_spelled(it)})" for it in unclear}
        shown = listing((repr(texts[it]) for it in unclear), 4)
        source.notes.append(f"In {name}: added the code to labels that need it: {shown}.")
    if len(set(texts.values())) < len(texts):
        return column._replace(problem=f"the value labels of {name!r} do not tell its codes apart")
    if measure == "ordinal":
        source.declared.ordinal[name] = list(texts.values())
    written = Notation(value_labels=tuple(texts.items()))
    return encode_labels(name, column.codes - 1, [texts[it] for it in codes])._replace(
        notation=written
    )


def _spelled(code: Any) -> str:
    return code if isinstance(code, str) else repr(code).removesuffix(".0")
