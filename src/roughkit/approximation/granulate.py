"""Building the approximation space of a table under a model."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, Self

from roughkit._engine import Partition, TableGranulation, fit_model, merge_rows
from roughkit.approximation.fuzzy import FuzzySpace
from roughkit.approximation.space import FuzzyApproximation, Space
from roughkit.approximation.unions import consistent, lower_of_rows
from roughkit.approximation.universe import Objects, Universe, degrees_of
from roughkit.arrays import Floats, Mask
from roughkit.data.names import Names
from roughkit.data.table import Table, check_table
from roughkit.errors import refuse_options
from roughkit.execution import threads
from roughkit.relations.model import Model
from roughkit.relations.operators import checked_precision, spell_operator
from roughkit.relations.options import ColumnOptions
from roughkit.text import joined, symbol


def granulate(table: Table, attributes: Names = None, model: Model | None = None) -> Any:
    """Build the approximation space of a table under a set of attributes.

    The granule of a row x holds the rows that the attributes do not discern from x. On nominal
    attributes without missing values, the granules are the equivalence classes of Pawlak's
    indiscernibility relation. Otherwise the model sets the tolerance on each attribute, the
    missing-value semantics and the neighborhood operator.

    Args:
        table: A decision table or an information table.
        attributes: One name or several. By default, all attributes are used.
        model: The model that relates the rows. The default is `Model()`.

    Returns:
        A `TableSpace`. Its objects are the row numbers in `table.objects`. A fuzzy model gives a
        `FuzzySpace`, or with the operator V1 the crisp `Space` of its containment neighborhoods.

    Raises:
        InputError: If `table` is not a `Table`, a name is not one of its attributes, the model does
            not suit the table or has a `beta` without a `neighborhood`, or a joint model would not
            fit in memory.

    Notes:
        Equivalence classes take about O(n·m) time and O(n) memory. Under other per-attribute
        models, granules are computed when they are needed, and memory stays linear in n. A joint
        model with an operator other than N1, or a metric other than Chebyshev's, holds bit matrices
        that are quadratic in the number of distinct rows.

    See Also:
        `Space`: Approximate sets in the result.
        `Model`: Choose the tolerances and the missing-value semantics.
        `Relation.neighborhoods`: Build a space from a binary relation.

    References:
        Z. Pawlak, "Rough sets", International Journal of Computer and Information Sciences 11(5),
            1982.

    Examples:
        >>> import roughkit as rk
        >>> space = rk.granulate(rk.examples.golf(), ["outlook", "wind"])
        >>> sorted(space[0]), round(space.dependency(), 2)
        ([0, 7, 8], 0.64)
    """
    check_table(table)
    with threads():
        names, model = table.keeping(attributes).attributes, model or Model()
        if not model.fuzzy:
            return TableSpace(table, names, model)
        space = FuzzySpace(table, names, model)
        return space.containment() if model.neighborhood == "V1" else space


class TableSpace(Space):
    """The approximation space of a table, which also knows the table's decision.

    Get one from `granulate`. It has all the methods of `Space`. In addition, `dependency` needs no
    classes, and the measures accept a class label as a concept.

    Attributes:
        table: The table.
        attributes: The names of the attributes that make the granules.
        model: The model that relates the rows.

    Examples:
        >>> import roughkit as rk
        >>> space = rk.granulate(rk.examples.golf(), "outlook")
        >>> space.attributes
        ['outlook']
        >>> sorted(space.lower(space.table.concept("yes")))
        [2, 6, 11, 12]
    """

    def __init__(
        self,
        table: Table,
        names: Sequence[str],
        model: Model,
        granules: TableGranulation | None = None,
    ) -> None:
        model.check_beta()
        self.table, self.attributes, self.model = table, list(names), model
        if granules is not None:
            self.scored = granules
        needs_fit = (
            granules is not None
            or model.by_column()
            or model.relations
            or model.is_dominance
            or any(
                it.numeric or (it.counts[0] and model.missing != "value")
                for it in map(table.column, names)
            )
        )
        if needs_fit:
            granulation = self.scored.of_all_rows()
        else:
            granulation = Partition.by_columns((table.column(it).codes for it in names), len(table))
        objects = Universe(table.objects, table.relative_weights)
        operator = spell_operator(model.neighborhood, model.beta)
        name = symbol(model.neighborhood, operator.formula)
        super().__init__(objects, granulation, "D⁺" if model.is_dominance else name)

    @classmethod
    def of(cls, granules: TableGranulation, attributes: Sequence[int] = ()) -> Self:
        """Wrap granules that the package has already computed. Users call `granulate`.

        Args:
            granules: The granules of a fitted table under some attributes.
            attributes: The positions of further attributes to add to those.

        Returns:
            The space under both sets of attributes.
        """
        granules, fitted = granules.add(attributes) if attributes else granules, granules.fitted
        return cls(fitted.table, fitted.names(granules.attributes), fitted.model, granules)

    @cached_property
    def scored(self) -> TableGranulation:
        """The internal granules of the fitted model, from which the dependency is computed.

        Only the space's attributes are fitted. Radii and cuts are still learnt from the distinct
        rows of the whole table, so they do not depend on which attributes were chosen.
        """
        rows = None
        if self.model.delta is None and len(self.attributes) < len(self.table.attributes):
            rows = merge_rows(self.table, ColumnOptions(self.table, self.model).decision())
        empty = fit_model(self.table.keeping(self.attributes), self.model, rows)
        return empty.add(range(len(self.attributes)))

    def meet(self, other: Space) -> Space:
        """Intersect each row's granule with its granule in another space.

        For two spaces of the same table and the same per-attribute model, this gives the granules
        under the union of their attributes.

        Args:
            other: A space on the same objects, in the same order.

        Returns:
            A plain `Space`, which does not know the decision.

        Raises:
            InputError: If the universes differ in their objects or order.
        """
        if not isinstance(other, TableSpace) or other.table is not self.table or self.model.joint:
            return super().meet(other)
        if other.model is not self.model and (self.model.tolerances or other.model != self.model):
            return super().meet(other)
        if any(not it.scored.is_intersection for it in (self, other) if "scored" in vars(it)):
            return super().meet(other)
        added = [name for name in other.attributes if name not in self.attributes]
        if "scored" in vars(self) and self.scored.fitted.table is self.table:
            both: Space = TableSpace.of(self.scored, self.table.locate(added))
        else:
            both = granulate(self.table, self.attributes + added, self.model)
        return Space(self.objects, both.granulation, joined(self.name, " ∩ ", other.name))

    def membership(self, concept: Any) -> Floats:
        """Convert a concept to a membership degree for each row.

        Args:
            concept: A class label, a set of row numbers, or a degree from 0 to 1 for each row, as a
                sequence or a dictionary.

        Returns:
            An array of degrees, in the order of `universe`.

        Raises:
            InputError: If a label is not a value of the table's decision, or the concept is not
                valid as described under `Space.membership`.
        """
        return degrees_of(self.table, concept)

    def lower_mask(self, concept: Mask, *, type: int = 1, precision: float = 1) -> Mask:
        """Compute the lower approximation on Boolean arrays, as `Space.lower_mask` does.

        Under dominance the set must be a union of classes. An upward union is approximated by the
        upward cones, and a downward union by the downward cones.

        Args:
            concept: Whether each row is in the set.
            type: The type of approximation: 1, 2 or 3.
            precision: For type 1, the share of a granule that must lie in the set.

        Returns:
            Whether each row is in the lower approximation.

        Raises:
            InputError: If `type` or `precision` is out of range; or, under dominance, if either is
                given or the set is no union.
        """
        if not self.model.is_dominance:
            return super().lower_mask(concept, type=type, precision=precision)
        why = "does not apply under dominance, where `inconsistency` loosens an approximation"
        refuse_options(why, type=type != 1, precision=precision != 1)
        with threads():
            return lower_of_rows(self.scored, concept)

    def approximate_fuzzy(self, concept: Any) -> FuzzyApproximation:
        """Approximate a fuzzy concept, as `Space.approximate_fuzzy` does.

        Args:
            concept: A class, a set of rows, or a degree for each row.

        Returns:
            Each row's two degrees.

        Raises:
            InputError: If the concept is invalid, or the model is one of dominance.
        """
        self.model.check_plain("a fuzzy concept")
        return super().approximate_fuzzy(concept)

    def positive_mask(self, classes: Iterable[Objects] | None = None, precision: float = 1) -> Mask:
        """Find the positive region of the table's decision, or of other classes.

        Time is about linear in n for equivalence classes, and at most quadratic for other
        per-attribute models.

        Args:
            classes: Sets of row numbers that partition the rows, to use instead of the decision.
            precision: The share of a row's granule that must agree with it.

        Returns:
            Whether each row is in the positive region.

        Raises:
            InputError: If `classes` do not partition the rows, or `precision` is out of range or
                is given under dominance.

        Examples:
            >>> import roughkit as rk
            >>> space = rk.granulate(rk.examples.golf(), "outlook")
            >>> int(space.positive_mask().sum()), round(space.dependency(precision=0.6), 3)
            (4, 0.714)
        """
        if classes is not None:
            return super().positive_mask(classes, precision)
        if (share := checked_precision(precision)) < 1:
            self.model.check_plain("a variable `precision`")
        with threads():
            granules = self.scored
            own = consistent(granules) if self.model.inconsistency else granules.positive(share)
        return own[granules.fitted.rows.merged]
