"""The inner and outer significance of attributes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from roughkit._engine import GradedModel, TableGranulation
from roughkit.approximation.given import OwnGranules
from roughkit.approximation.granulate import TableSpace
from roughkit.approximation.universe import with_concept
from roughkit.data.names import Names
from roughkit.data.table import Table, check_table
from roughkit.errors import InputError, check_choice, refuse_options
from roughkit.execution import threads
from roughkit.greedy import leave_one_out
from roughkit.measures.distances import boundary_distance, space_distance
from roughkit.reducts.concepts import CONCEPT_CRITERIA
from roughkit.reducts.criteria import Preserve
from roughkit.reducts.problem import Problem
from roughkit.relations.model import Model


def significance(
    table: Table,
    attributes: Names = None,
    model: Model | None = None,
    *,
    by: str | None = None,
    concept: Any = None,
    membership: str | None = None,
    preserve: Preserve = None,
    precision: float | None = None,
    granules: OwnGranules = None,
) -> dict[str, float]:
    """Measure the significance of each attribute relative to a set B of attributes.

    With γ the dependency, an attribute a in B has the inner significance γ(B) − γ(B − {a}). Any
    other has the outer significance γ(B ∪ {a}) − γ(B). Under a joint model these can be negative.
    Measured by a distance, the significance is the distance between the same two spaces; that
    definition is this project's own, and builds on Yang et al.

    Args:
        table: The table.
        attributes: The set B, as one name or several. By default it holds all attributes.
        model: The model that relates the rows. The default is `Model()`.
        by: 'dependency' (the default), 'space' for the space distance, or 'boundary' for the
            boundary distance.
        concept: A class label, a set of rows, or a degree from 0 to 1 for each row. The space
            distance can take a concept, and the boundary distance needs one.
        membership: The name of a column that holds the degrees, instead of `concept`. That column
            is then not an attribute.
        preserve: Instead of `by`, a score whose differences to take: a function of a space, a
            `Criterion`, 'entropy' (in bits), or 'discernibility' (in ordered pairs of rows).
        precision: A variable precision for the dependency, as in `find_reduct`.
        granules: A function that gives your own granules, as in `find_reduct`.

    Returns:
        The significance of every attribute of the table, by name, in column order.

    Raises:
        InputError: If an attribute or `by` is unknown, or the model does not suit the table; if a
            concept is not valid, is given without `by` or in both ways, or is missing for
            'boundary'.

    Notes:
        It evaluates at most one space for B and one for each of the m attributes. Time is about
        linear in n for equivalence classes, and at most quadratic for other per-attribute models.

    See Also:
        `rank_attributes`: Rank attributes without fixing one set.
        `space_distance`: The distance behind `by='space'`.
        `boundary_distance`: The distance behind `by='boundary'`.

    References:
        J. Yang, T. Luo, F. Zhao, S. Li and W. Zhou, "Fuzzy knowledge distance with three-layer
            perspectives in neighborhood system", Mathematical Problems in Engineering, 2021.

    Examples:
        >>> import roughkit as rk
        >>> scores = rk.significance(rk.examples.golf(), ["outlook", "wind"])
        >>> round(scores["outlook"], 3), round(scores["humidity"], 3)  # inner, outer
        (0.643, 0.357)
    """
    check_table(table)
    if callable(by):
        raise InputError("a score of your own is given as `preserve`")
    if by is not None:
        refuse_options("and `by` cannot both be given", preserve=preserve)
    if preserve in CONCEPT_CRITERIA:
        raise InputError("for a knowledge distance, give `by='space'` or `by='boundary'`")
    if by is None:
        refuse_options("needs by='space' or by='boundary'", concept=concept, membership=membership)
        by = "dependency"
    check_choice("measure", by, ("dependency", "space", "boundary"))
    table, degrees = with_concept(table, concept, membership)
    model = model or Model()
    model.check_no_inconsistency("significance")
    if by != "dependency":
        model.check_plain("knowledge distances")
        refuse_options("is for the dependency, not for a distance", precision=precision)
    if by == "boundary" and degrees is None:
        raise InputError("the boundary distance needs a concept or a membership")
    with threads():
        if model.fuzzy:
            given = {"preserve": preserve, "precision": precision, "granules": granules}
            refuse_options("does not go with `fuzzy`", **given)
            return _fuzzy_changes(table, table.keeping(attributes).attributes, model)
        problem = Problem(
            table, model, preserve or "dependency", precision=precision, granules=granules
        )
        empty, names = problem.empty, table.attributes
        chosen = sorted(table.locate(names if attributes is None else attributes))
        if by == "dependency":
            return dict(zip(names, _changes(problem, chosen), strict=True))
        space, distance = (
            TableSpace.of(empty, chosen),
            space_distance if by == "space" else boundary_distance,
        )
        others = (TableSpace.of(empty, sorted({*chosen} ^ {a})) for a in range(len(names)))
        return {name: distance(space, it, degrees) for name, it in zip(names, others, strict=True)}


def _fuzzy_changes(table: Table, names: Sequence[str], model: Model) -> dict[str, float]:
    """How much the fuzzy dependency moves when each attribute joins the named ones, or leaves."""
    refuse_options("is for approximations under `fuzzy`", neighborhood=model.neighborhood != "N1")
    fitted, chosen = GradedModel(table, model), set(table.locate(names))
    before = fitted.positive(sorted(chosen))
    return {
        name: float(
            np.average(abs(fitted.positive(sorted(chosen ^ {a})) - before), weights=fitted.weights)
        )
        for a, name in enumerate(table.attributes)
    }


def _changes(problem: Problem, chosen: list[int]) -> list[float]:
    """The inner significance of each chosen attribute, and the outer one of each other."""
    criterion, fitted = problem.criterion, problem.fitted
    is_mean = criterion.name in ("dependency", "entropy") and not problem.has_own_score

    def score(granules: TableGranulation) -> float:
        if is_mean and criterion.name == "dependency":
            return fitted.share(granules.positive(problem.precision))
        return criterion.measure(granules) / (len(fitted.table) if is_mean else 1)

    whole, changes = problem.empty.add(chosen), [0.0] * fitted.width
    before = score(whole)
    for a in problem.others(chosen):
        changes[a] = score(whole.add([a])) - before
    for a, others in leave_one_out(
        problem.empty, chosen, lambda it: problem.monotone and score(it) == before
    ):
        changes[a] = before - score(others)
    return changes
