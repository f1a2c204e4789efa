"""Measures of single attributes: their significance, and their distances from each other."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from roughkit._engine import GradedModel, TableGranulation, fit_model, pairs_apart
from roughkit.approximation.granulate import TableSpace
from roughkit.approximation.universe import with_concept
from roughkit.arrays import Floats
from roughkit.data.names import Names
from roughkit.data.table import Table, check_table
from roughkit.errors import InputError, check_choice, refuse_options
from roughkit.execution import threads
from roughkit.greedy import leave_one_out
from roughkit.machine import check_memory
from roughkit.measures.distances import boundary_distance, space_distance
from roughkit.relations.model import Model
from roughkit.summary import Summary, TextTable, WithArrays


def significance(
    table: Table,
    attributes: Names = None,
    model: Model | None = None,
    *,
    by: str | None = None,
    concept: Any = None,
    membership: str | None = None,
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
    if by is None:
        refuse_options("needs by='space' or by='boundary'", concept=concept, membership=membership)
        by = "dependency"
    check_choice("measure", by, ("dependency", "space", "boundary"))
    table, degrees = with_concept(table, concept, membership)
    model = model or Model()
    model.check_no_inconsistency("significance")
    if by != "dependency":
        model.check_plain("knowledge distances")
    if by == "boundary" and degrees is None:
        raise InputError("the boundary distance needs a concept or a membership")
    with threads():
        if model.fuzzy:
            return _fuzzy_changes(table, table.keeping(attributes).attributes, model)
        empty, names = fit_model(table, model), table.attributes
        chosen = sorted(table.locate(names if attributes is None else attributes))
        if by == "dependency":
            return dict(zip(names, _dependency_changes(empty, chosen), strict=True))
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


def _dependency_changes(empty: TableGranulation, chosen: list[int]) -> list[float]:
    """The inner significance of each chosen attribute, and the outer one of each other."""
    whole, changes = empty.add(chosen), [0.0] * empty.fitted.width
    before = whole.dependency
    for a in set(range(len(changes))) - set(chosen):
        changes[a] = whole.add([a]).dependency - before
    for a, others in leave_one_out(
        empty, chosen, lambda it: it.is_intersection and it.dependency == before
    ):
        changes[a] = before - others.dependency
    return changes


@dataclass(frozen=True, repr=False, eq=False)
class AttributeDistances(WithArrays):
    """The space distance between every two single attributes. Index it by two names.

    `attribute_distances` returns it.

    Attributes:
        attributes: The names of the attributes, in column order.
        matrix: The symmetric matrix of distances, with rows and columns in that order.

    Examples:
        >>> import roughkit as rk
        >>> distances = rk.attribute_distances(rk.examples.golf())
        >>> distances.matrix.shape, distances["outlook", "wind"]
        ((4, 4), 0.5)
    """

    attributes: list[str]
    matrix: Floats

    def __getitem__(self, pair: tuple[str, str]) -> float:
        for name in pair:
            check_choice("attribute", name, self.attributes)
        return float(self.matrix[tuple(map(self.attributes.index, pair))])

    def summary(self) -> Summary:
        """Describe the distances for display.

        Returns:
            A table of the 20 nearest pairs of attributes.
        """
        firsts, seconds = np.triu_indices(len(self.attributes), 1)
        nearest = np.argsort(self.matrix[firsts, seconds], kind="stable")[:20]
        rows = [
            [self.attributes[a], self.attributes[b], f"{self.matrix[a, b]:.4f}"]
            for a, b in zip(firsts[nearest], seconds[nearest], strict=True)
        ]
        title = f"The nearest pairs among {len(self.attributes):,} columns"
        return Summary(title, [TextTable(["column", "column", "space distance"], rows)])


def attribute_distances(table: Table, model: Model | None = None) -> AttributeDistances:
    """Compute the space distance between every two single attributes.

    The distance between attributes a and b is |R_a Δ R_b| / n²: the share of the ordered pairs of
    rows that are related under exactly one of the two. It is 0 when both give every row the same
    granule, so that either can replace the other.

    Args:
        table: The table.
        model: A per-attribute model. The default is `Model()`.

    Returns:
        The m × m matrix of distances, with the names of the attributes.

    Raises:
        InputError: If the model is joint or does not suit the table, or the matrix would not fit in
            memory.

    Notes:
        It takes about m² / 2 passes over granules, or compares the relations bit by bit if the
        table has few rows. The matrices take about 32·m² bytes.

    See Also:
        `space_distance`: The distance between any two spaces.
        `significance`: Measure what one attribute adds to a set.

    References:
        J. Yang, T. Luo, F. Zhao, S. Li and W. Zhou, "Fuzzy knowledge distance with three-layer
            perspectives in neighborhood system", Mathematical Problems in Engineering, 2021.

    Examples:
        >>> import roughkit as rk
        >>> distances = rk.attribute_distances(rk.examples.golf())
        >>> round(distances["temperature", "humidity"], 3)
        0.378
    """
    check_table(table)
    model = model or Model()
    model.check_per_attribute("the distance between single columns")
    model.check_plain("the distance between single columns")
    count = len(table.attributes)
    check_memory(32.0 * count**2, f"the distances of {count:,} columns", "exclude some")
    with threads():
        apart = pairs_apart(fit_model(table, model))
    return AttributeDistances(list(table.attributes), apart / len(table) ** 2)
