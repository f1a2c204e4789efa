"""The one place that chooses a back end: for a table under a model, and for a binary relation."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from roughkit._engine import bits
from roughkit._engine.cones import DominanceModel
from roughkit._engine.distinct import DistinctRows
from roughkit._engine.fitted import FittedModel
from roughkit._engine.granulation import Granulation
from roughkit._engine.indexed import TableGranulation
from roughkit._engine.joint import JointGranulation
from roughkit._engine.matrix import MATRICES_AT_ONCE, BitMatrix
from roughkit._engine.partition import PartitionGranulation
from roughkit.arrays import Integers, Mask
from roughkit.data.table import Table, check_table
from roughkit.errors import InputError
from roughkit.execution import current_workers
from roughkit.machine import check_memory
from roughkit.relations.model import Model

if TYPE_CHECKING:
    from roughkit._engine.sparse import SparseMatrix

_ALWAYS_DENSE = 4096
_SPARSE_SHARE = 1 / 256


def fit_model(
    table: Table, model: Model | None, rows: DistinctRows | None = None, *, distribute: bool = False
) -> TableGranulation:
    """Fit a model to a table, and return the granules under the empty set of attributes.

    `rows` may give the distinct rows of a table with more attributes. With `distribute`, a
    per-attribute model is fitted on the cluster, if there is one; `rows` is then ignored.
    """
    check_table(table)
    model, workers = model or Model(), current_workers()
    if model.fuzzy:
        raise InputError(
            "`fuzzy` applies to approximations, to one reduct and to significance; "
            "this needs rows that are either alike or not"
        )
    is_local = model.joint or model.is_dominance or table.relative_weights is not None
    if distribute and workers and table.attributes and not is_local:
        from roughkit._engine.dask.fitted import DistributedModel

        fitted: FittedModel = DistributedModel(workers, table, model)
    else:
        fitted = FittedModel(table, model, rows)
    if model.is_dominance:
        return TableGranulation(DominanceModel.of(fitted))
    if fitted.is_equality.all():
        return PartitionGranulation.start(fitted)
    if model.joint and (model.neighborhood != "N1" or model.metric != "chebyshev"):
        return JointGranulation.start(fitted)
    return TableGranulation(fitted)


def relation_of_pairs(xs: Integers, ys: Integers, size: int) -> BitMatrix | SparseMatrix:
    """The relation of the pairs (xs[i], ys[i]) on `size` objects; sparse, if they are few."""
    if size > _ALWAYS_DENSE and len(xs) < _SPARSE_SHARE * size * size:
        from roughkit._engine.sparse import SparseMatrix

        return SparseMatrix.from_pairs(xs, ys, size)
    _check_dense(size)
    return BitMatrix(bits.from_pairs(xs, ys, size, size))


def relation_of_flags(parts: Iterable[Mask], size: int) -> BitMatrix:
    """The relation of a Boolean matrix, which may come a few lines at a time."""
    _check_dense(size)
    sets, done = bits.zeros(size, size), 0
    for part in parts:
        sets[done : done + len(part)], done = bits.pack(part), done + len(part)
    return BitMatrix(sets)


def as_relation(granulation: Granulation) -> Granulation:
    """The same granules as a dense or sparse matrix, on which relations can be composed."""
    if hasattr(granulation, "transposed"):
        return granulation
    _check_dense(len(granulation))
    return BitMatrix(granulation.family().words)


def _check_dense(size: int) -> None:
    if size > _ALWAYS_DENSE:
        what = f"a dense relation on {size:,} objects"
        check_memory(MATRICES_AT_ONCE * size * size / 8, what, "give fewer objects or pairs")
