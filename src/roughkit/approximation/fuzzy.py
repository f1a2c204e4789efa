"""Fuzzy-rough approximations, in which a row has a degree from 0 to 1."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from roughkit._engine import GradedModel, contained_in, relation_of_flags
from roughkit.approximation.space import FuzzyApproximation, Space, with_degrees
from roughkit.approximation.universe import Objects, Universe, degrees_of
from roughkit.arrays import Floats, Mask
from roughkit.data.table import Table
from roughkit.execution import threads
from roughkit.relations.model import Model
from roughkit.summary import Summarized, Summary, counted


class FuzzySpace(Summarized):
    """The fuzzy approximation space of a table, which `granulate` gives for a fuzzy model.

    The similarity R(x, y) of two rows is a t-norm of their similarities on the attributes. For a
    concept μ, lower(x) is the least I(R(x, y), μ(y)) over all rows y, where I is the model's
    implicator. The upper approximation is 1 − lower(1 − μ). All results are arrays with a degree
    for each row of `universe`.

    A concept is a class, a set of rows, or a degree from 0 to 1 for each row.

    Args:
        table: The table.
        names: The attributes to compare rows by.
        model: A fuzzy model.

    Attributes:
        table: The table.
        attributes: The names of the attributes.
        model: The model.

    Notes:
        An approximation takes O(m·n²) time at worst, for m attributes and n rows, and far less if
        the rows are not all about equally far apart. Memory is linear in n.

    See Also:
        `find_reduct`: finds a fuzzy reduct under the same model.
        `Space.approximate_fuzzy`: approximates a fuzzy concept in a crisp space.

    References:
        D. Dubois and H. Prade, "Rough fuzzy sets and fuzzy rough sets", International Journal of
            General Systems 17, 1990.
        R. Jensen and Q. Shen, "New approaches to fuzzy-rough feature selection", IEEE Transactions
            on Fuzzy Systems 17, 2009.

    Examples:
        >>> import roughkit as rk
        >>> table = rk.Table({"age": [30, 35, 50], "ill": ["no", "yes", "yes"]}, target="ill")
        >>> space = rk.granulate(table, model=rk.Model(fuzzy="minimum", radius={"age": 10}))
        >>> space.lower("yes").tolist(), space.upper("yes").tolist()
        ([0.0, 0.5, 1.0], [0.5, 1.0, 1.0])
    """

    def __init__(self, table: Table, names: Sequence[str], model: Model) -> None:
        self.table, self.attributes, self.model = table, list(names), model
        self._objects = Universe(table.objects, table.relative_weights)
        self._fitted, self._own = GradedModel(table, model), table.locate(names)

    @property
    def universe(self) -> list[int]:
        """The numbers of the rows, in order."""
        return self._objects.labels()

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, row: int) -> Floats:
        """The fuzzy granule of a row: its similarity to each row."""
        merged = self._fitted.rows.merged
        return self._fitted.similarities(self._own, merged[self._objects.positions([row])])[
            0, merged
        ]

    def lower(self, concept: Any) -> Floats:
        """Compute the lower approximation of a concept.

        Args:
            concept: A class, a set of rows, or a degree for each row.

        Returns:
            Each row's degree in it.

        Raises:
            InputError: If the class or a row is unknown, or a degree is not from 0 to 1.
        """
        with threads():
            return self._fitted.lower(self._own, degrees_of(self.table, concept))

    def upper(self, concept: Any) -> Floats:
        """Compute the upper approximation of a concept.

        Args:
            concept: A class, a set of rows, or a degree for each row.

        Returns:
            Each row's degree in it.

        Raises:
            InputError: If the class or a row is unknown, or a degree is not from 0 to 1.
        """
        with threads():
            return 1 - self._fitted.lower(self._own, 1 - degrees_of(self.table, concept))

    def approximate(self, concept: Any) -> FuzzyApproximation:
        """Compute both approximations of a concept, and its accuracy.

        Args:
            concept: A class, a set of rows, or a degree for each row.

        Returns:
            The two degrees of each row.

        Raises:
            InputError: If the class or a row is unknown, or a degree is not from 0 to 1.
        """
        return with_degrees(self._objects, self.lower(concept), self.upper(concept))

    def positive_region(self) -> Floats:
        """Compute each row's degree in the lower approximation of its own class.

        For a numeric decision, a row's class is the fuzzy set of the rows with a similar decision.
        Without a decision, each row is a class of its own.

        Returns:
            A degree for each row.
        """
        with threads():
            return self._fitted.positive(self._own)[self._fitted.rows.merged]

    def dependency(self) -> float:
        """Compute the dependency of the decision on the space's attributes.

        Returns:
            The mean of the positive region, by weight if the rows have weights.
        """
        return float(np.average(self.positive_region(), weights=self.table.relative_weights))

    def containment(self) -> Space:
        """Build the crisp space of the fuzzy containment neighborhoods, at the model's beta.

        Row y is in the granule of x if Σ min(R(x, z), R(y, z)) ≥ beta · Σ R(y, z), summed over all
        rows z. For a crisp R this is the operator V1. The definition is roughkit's own. It takes
        O(n²) time for each row that is similar to x, and n² bits.

        Returns:
            The space, which `granulate` also gives for `Model("V1", fuzzy=...)`.

        Raises:
            InputError: If it would not fit in memory.
        """
        with threads():
            flags = contained_in(self._fitted, self._own, self.model.beta)
            granulation = relation_of_flags(flags, len(self))
        return _Containment(self.table, self._objects, granulation)

    def to_dict(self) -> dict[str, Any]:
        """Convert the space to plain data.

        Returns:
            The `model`, the `attributes` and the `universe`. The n² similarities are left out.
        """
        about = {"model": self.model.describe(), "attributes": self.attributes}
        return about | {"universe": self.universe}

    def summary(self) -> Summary:
        """Describe the space for display.

        Returns:
            Its size and its model.
        """
        sizes = f"{counted(len(self), 'row')} and {counted(len(self.attributes), 'attribute')}"
        return Summary(f"Fuzzy space on {sizes}", [f"Model: {self.model.describe()}."])


class _Containment(Space):
    """A crisp space on a table's rows, which knows the table's classes."""

    def __init__(self, table: Table, objects: Universe, granulation: Any) -> None:
        super().__init__(objects, granulation, "fuzzy V1")
        self._table = table

    def membership(self, concept: Any) -> Floats:
        return degrees_of(self._table, concept)

    def positive_mask(self, classes: Iterable[Objects] | None = None, precision: float = 1) -> Mask:
        own = self._table.classes().values() if classes is None else classes
        return super().positive_mask(own, precision)
