"""A table whose columns lie on the workers, in column partitions of a few columns each."""

import copy
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from roughkit._engine.dask.workers import Future, Workers
from roughkit.data.column import Column
from roughkit.data.frames import columns_of
from roughkit.data.names import Names, as_names, find_name, means_all
from roughkit.data.source import Source
from roughkit.data.table import Columns, Mapper, Table
from roughkit.errors import InputError
from roughkit.execution import current_workers, report
from roughkit.io import parquet
from roughkit.io.files import naming

_STAMP = "__roughkit_stamp__"
PARTITION_CELLS = 1 << 25
_BYTES_PER_CELL = 200  # fitting takes several times a partition's size, while others wait in memory


class ColumnPartition(NamedTuple):
    """Some columns, as a table of their own with the decision."""

    names: list[str]
    table: Future


def spread_table(
    data: Any,
    target: str | None = None,
    *,
    nominal: Names = None,
    numeric: Names = None,
    exclude: Names = None,
    not_id: Names = None,
) -> Table:
    """Read a table onto the workers of a Dask cluster, so that no process holds all of it.

    Call it inside a `using_dask` block. The table is split into partitions of a few columns each,
    and its columns get the same types and roles as in `Table`. It can be used until the block ends.

    `find_reduct` and `is_reduct` work on it where it lies, and `assess` fetches a byte per cell.
    Other functions fetch the columns to this process, and so does a search with a joint model, a
    concept or a user-defined criterion.

    Args:
        data: A Dask DataFrame; or the path of a Parquet file, or of a folder of Parquet parts,
            that this process and every worker can see. A frame is computed once and kept on
            the workers.
        target: The name of the decision. Without one, the result is an information table.
        nominal: Columns to compare by equality whatever they hold, or 'all'.
        numeric: Columns to compare by distance, or 'all'.
        exclude: Columns to leave out.
        not_id: Columns to keep although they look like identifiers.

    Returns:
        A `Table` whose decision is in this process, and whose other columns are on the workers.

    Raises:
        InputError: If there is no cluster; `data` is neither readable Parquet nor a Dask
            DataFrame; it has no columns, or two of the same name; an option names an unknown
            column; `Table` refuses the data; or part of a frame was lost, and was computed
            again with its rows in another order.

    Notes:
        For n rows and m attributes, the workers together hold O(n m) memory, and this process
        O(n). Every partition has its own copy of the decision, and a single column must fit
        in the memory of one worker.

    See Also:
        `using_dask`: connects to the cluster.
        `read_table`: reads a file into this process.
        `find_reduct`: finds a reduct without fetching the table.

    Examples:
        >>> import roughkit as rk
        >>> with rk.using_dask("tcp://127.0.0.1:8786"):  # doctest: +SKIP
        ...     table = rk.spread_table("visits.parquet", "diagnosis", exclude=["ward"])
        ...     reduct = rk.find_reduct(table)

        Without a cluster, it is an error:

        >>> rk.spread_table("visits.parquet", "diagnosis")
        Traceback (most recent call last):
            ...
        roughkit.errors.InputError: spread_table needs a cluster; call it inside ...
    """
    workers = current_workers()
    if workers is None:
        raise InputError("spread_table needs a cluster; call it inside `with using_dask(...)`")
    names, size, read = _open(workers, data)
    if not names:
        raise InputError("the table is empty: it has no columns")
    target = None if target is None else find_name(target, names)
    options = {"nominal": nominal, "numeric": numeric, "exclude": exclude, "not_id": not_id}
    decision = [] if target is None else [read([target])]
    parts = []
    for own in _in_parts(workers, [name for name in names if name != target], size):
        choices: Any = {key: _among(it, {*own, target}, names) for key, it in options.items()}
        build = partial(_build, target=target, **choices)
        parts.append(ColumnPartition(own, workers.submit(build, read(own), *decision)))
    report("Reading the table")
    roles = workers.gather([workers.submit(_roles, part.table) for part in parts])
    outline = workers.fetch(workers.submit(partial(narrowed, []), parts[0].table))
    outline.columns = tuple(names)
    outline.attributes = tuple(name for attributes, _ in roles for name in attributes)
    outline.set_aside = {name: why for _, reasons in roles for name, why in reasons.items()}
    outline.store = DistributedColumns(workers, outline, parts)
    return outline


def _open(workers: Workers, data: Any) -> tuple[list[str], int, Callable[[list[str]], Future]]:
    """The names, the number of rows, and a function that starts reading some of the columns."""
    if isinstance(data, str | PathLike):
        path = Path(data)
        with naming(path):
            parts = parquet.parts_of(path)
            if not parts:
                raise InputError("only Parquet is read on the workers; use read_table")
            names, size = parquet.outline(parts)
        return (
            names,
            size,
            lambda own: workers.submit(partial(_read, path, parts, own)),
        )
    if not hasattr(data, "npartitions"):
        raise InputError(f"expected Parquet or a Dask DataFrame, not {type(data).__name__}")
    labels = {str(label): label for label in data.columns}
    if len(labels) < len(data.columns):
        raise InputError("duplicate column name; give each column its own name")

    # A shuffled frame has its rows in another order each time, so it is computed once. Dask still
    # computes a partition again if its worker dies; the stamps show whether the order changed.
    client = workers.client
    data = client.persist(data.map_partitions(_stamped))
    stamps, size = client.gather(client.compute([data[_STAMP].unique(), data.shape[0]]))

    def read(own: list[str]) -> Future:
        frame = client.compute(data[[*(labels[name] for name in own), _STAMP]])
        return workers.submit(partial(_unstamped, set(stamps)), frame)

    return list(labels), size, read


def _stamped(partition: Any) -> Any:
    """A partition with a column that holds a digest of its rows in their order."""
    from dask.base import tokenize

    return partition.assign(**{_STAMP: int(tokenize(partition)[:15], 16)})


def _unstamped(stamps: set[int], frame: Any) -> list[Column]:
    if set(frame[_STAMP].unique()) != stamps:
        raise InputError(
            "the Dask frame was computed again, and its rows came in another order; "
            "write it to Parquet, and give that folder"
        )
    return columns_of(frame.drop(columns=_STAMP))


def _read(path: Path, parts: list[parquet.Part], names: list[str]) -> list[Column]:
    with naming(path):
        return parquet.read_parquet(parts, names).columns


def _in_parts(workers: Workers, names: Sequence[str], size: int) -> list[list[str]]:
    """Group the names into column partitions: one per thread, or more if memory requires it.

    Fewer are better, since every pass sends a task to each.
    """
    cells = min(PARTITION_CELLS, int(workers.memory / _BYTES_PER_CELL))
    rounds = max(1, -(-len(names) * size // (cells * workers.threads)))
    width = max(1, -(-len(names) // (rounds * workers.threads)))
    return [list(names[start : start + width]) for start in range(0, len(names) or 1, width)]


def _among(chosen: Names, own: set[str | None], names: list[str]) -> Names:
    """One column partition's share of an option that names columns."""
    if means_all(chosen):
        return chosen
    return [name for it in as_names(chosen) if (name := find_name(it, names)) in own]


def _build(columns: list[Column], decision: Sequence[Column] = (), **options: Any) -> Table:
    return Table(Source([*columns, *decision]), **options)


def _roles(table: Table) -> tuple[tuple[str, ...], dict[str, str]]:
    return table.attributes, table.set_aside


def narrowed(names: Sequence[str], table: Table) -> Table:
    """A table of only some columns and the decision."""
    return table.with_columns([table.column(name) for name in names], table.decision)


def _column(name: str, table: Table) -> Column:
    return table.column(name)


def _apply(function: Callable[..., Any], places: dict[str, int], table: Table) -> Any:
    return function([table.column(name) for name in places], list(places.values()))


class DistributedColumns(Mapping[str, Column]):
    """The store of a table's columns on the workers. Each is fetched when asked for, and not kept.

    The decision stays in this process.
    """

    def __init__(self, workers: Workers, outline: Table, parts: list[ColumnPartition]) -> None:
        self._workers, self._names, self.parts = workers, dict.fromkeys(outline.columns), parts
        self._holders = {name: part.table for part in parts for name in part.names}
        self._decision = outline.decision

    def __getitem__(self, name: str) -> Column:
        if self._decision and name == self._decision.name:
            return self._decision
        return self._workers.fetch(
            self._workers.submit(partial(_column, name), self._holders[name])
        )

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __reduce__(self) -> tuple[Any, ...]:
        return Columns, (dict(self),)

    def apply[Answer](self, names: Sequence[str], function: Mapper[Answer]) -> Iterator[Answer]:
        """Yield `function(columns, positions in names)` for each partition's share of `names`."""
        places, futures = {name: place for place, name in enumerate(names)}, []
        for part in self.parts:
            if own := {name: places[name] for name in part.names if name in places}:
                futures.append(self._workers.submit(partial(_apply, function, own), part.table))
        while futures:
            yield self._workers.fetch(futures.pop(0))


def distributed(workers: Workers, table: Table) -> Table:
    """The table with its columns on the workers. They are sent, unless they are there already."""
    if isinstance(table.store, DistributedColumns):
        return table
    groups = _in_parts(workers, [it for it in table.columns if it != table.target], len(table))
    parts = [ColumnPartition(own, workers.put(narrowed(own, table))) for own in groups]
    table = copy.copy(table)
    table.store = DistributedColumns(workers, table, parts)
    return table
