"""The distances between single attributes."""

import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np

from roughkit._engine import fit_model, pairs_apart
from roughkit.arrays import Floats
from roughkit.data.table import Table, check_table
from roughkit.errors import check_choice
from roughkit.execution import threads
from roughkit.machine import check_memory
from roughkit.relations.model import Model
from roughkit.summary import Summary, Tabular, TextTable, WithArrays, square_table


@dataclass(frozen=True, repr=False, eq=False)
class AttributeDistances(WithArrays, Tabular):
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

    def _records(self) -> list[Any]:
        return [
            {"first": a, "second": b, "distance": self.matrix[i, j]}
            for (i, a), (j, b) in itertools.combinations(enumerate(self.attributes), 2)
        ]

    def _grid(self) -> TextTable:
        places = {name: place for place, name in enumerate(self.attributes)}
        return square_table(
            self.attributes,
            lambda a, b: f"{self.matrix[places[a], places[b]]:.3f}",
            is_symmetric=True,
        )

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
