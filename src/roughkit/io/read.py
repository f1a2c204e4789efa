"""Reading a table from a file."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from roughkit.data.names import Names, as_names
from roughkit.data.ordinal import Ordinal
from roughkit.data.schema import Schema, as_schema
from roughkit.data.source import ReadOptions
from roughkit.data.table import Table
from roughkit.errors import InputError
from roughkit.io.formats import read_source


def read_table(
    path: str | PathLike[str],
    target: str | None = None,
    *,
    no_target: bool = False,
    nominal: Names = None,
    numeric: Names = None,
    ordinal: Ordinal = None,
    weights: Any = None,
    schema: Schema | Mapping[str, Any] | None = None,
    exclude: Names = None,
    not_id: Names = None,
    sheet: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    header: bool | None = None,
    decimal: str | None = None,
    dates: str | None = None,
    skip_lines: int | Iterable[int] = (),
    na: Names = None,
    not_na: Names = None,
    keep_case: bool = False,
) -> Table:
    r"""Read a decision table or an information table from a file.

    The formats are delimited text (CSV, TSV, UCI .data), Excel .xlsx, OpenDocument .ods, Parquet,
    SPSS, Stata and SAS (with the extra `stats`), ARFF, KEEL, Orange, Rseslib, RSES, LIBSVM and
    MATLAB, each gzipped or not, and recognized from the content. Whatever the file leaves open,
    such as the separator, the header and the decimal mark, is inferred, and the table's `notes`
    report notable choices. A column of numbers or dates that fits two interpretations is refused
    rather than guessed.

    In delimited text and workbooks, these cells are missing values: an empty one, ?, NA, N/A, n/a,
    #N/A, <NA>, NaN, nan, NAN, null, NULL and <null>. Numbers with leading zeros are labels.
    Identifiers and the type of the decision follow the rules of `Table`.

    Args:
        path: The file, a folder of Parquet parts, or '-' for standard input.
        target: The name of the decision. By default, the one that the file declares, if any; in
            ARFF, that is the last column.
        no_target: Read an information table even if the file declares a decision. That column
            is then treated like any other.
        nominal: Columns to compare by equality whatever they hold, or 'all'.
        numeric: Columns to compare by distance, or 'all' for every column but the decision.
        ordinal: The levels of some columns, lowest first, by name; or one list of levels, for every
            column whose labels all lie on that scale. `Table` has the details.
        weights: The name of a column of row weights, or a weight for each row.
        schema: The `schema` of another table, to read this file as that one was read.
        exclude: Columns to set aside.
        not_id: Columns to keep as attributes although they look like identifiers.
        sheet: The sheet of a workbook. It is needed if several visible sheets hold tables.
        encoding: The text encoding, if it is not UTF-8, UTF-16 or Windows-1252.
        separator: The character between cells. By default it is detected among the comma,
            semicolon, tab, vertical bar and space.
        header: Whether the first row names the columns; by default this is inferred. Without a
            header, the columns are called x0, x1 and so on. True also says that a first row which
            looks like a second header is data.
        decimal: The decimal mark, '.' or ','. By default it is inferred.
        dates: 'day-first' or 'month-first', for dates such as 01/02/2024.
        skip_lines: The lines of the file, counted from 1, that hold no data, such as a second
            header.
        na: Further texts that mean a missing value. A number matches however it is written.
        not_na: Usual marks of a missing value that are values here, such as 'NA' for a region.
        keep_case: Keep labels apart that differ only in case or in a final period. By default,
            spellings of an ordinary word, such as 'Yes' and 'yes', are merged.

    Returns:
        The table.

    Raises:
        InputError: If the file is unreadable, damaged, empty or too large; if a row has the wrong
            number of cells; if a column of numbers or dates is ambiguous or holds stray text; if
            an option is invalid or does not apply to the format; if both `target` and `no_target`
            are given; or for any of the causes listed under `Table`.

    Notes:
        The whole file is loaded. For n rows and m attributes, that takes O(m n log n) time and
        O(m n) memory. Files other than Parquet are limited to 4 GiB.

    See Also:
        `Table`: makes a table from data in memory.
        `spread_table`: distributes a table over a Dask cluster.

    Examples:
        >>> import roughkit as rk
        >>> import pathlib, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     path = pathlib.Path(folder, "patients.csv")
        ...     _ = path.write_text("age,smoker,ill\n34,yes,no\n51,?,yes\n47,no,yes\n")
        ...     table = rk.read_table(path, target="ill")
        >>> table.attributes
        ('age', 'smoker')
        >>> table.column("smoker").cells()
        ['yes', None, 'no']
    """
    if no_target and target is not None:
        raise InputError("give either a target or no_target, not both")
    reading = ReadOptions.for_types(
        nominal,
        numeric,
        ordinal,
        as_schema(schema),
        sheet=sheet,
        encoding=encoding,
        separator=separator,
        header=header,
        decimal=decimal,
        dates=dates,
        skip_lines=list(skip_lines) if isinstance(skip_lines, Iterable) else [skip_lines],
        na=as_names(na),
        not_na=as_names(not_na),
        keep_case=keep_case,
    )
    source = read_source(Path(path), reading)
    if target is None and not no_target and not reading.schema:
        target = source.declared.target
    if no_target and reading.schema and reading.schema.target in [it.name for it in source.columns]:
        exclude = [*as_names(exclude), str(reading.schema.target)]
    types = {name: getattr(reading, name) for name in ("nominal", "numeric", "ordinal", "schema")}
    return Table(source, target=target, weights=weights, exclude=exclude, not_id=not_id, **types)


def new_rows(data: Any, schema: Schema) -> Any:
    """New rows for a model: the columns of a file, read through the schema, or else the data."""
    is_path = isinstance(data, str | PathLike)
    return read_source(Path(data), ReadOptions(schema=schema)) if is_path else data
