"""The model: the options that say which rows of a table are indiscernible."""

import dataclasses
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from os import PathLike
from typing import Any

from roughkit.data.names import Names, fold
from roughkit.errors import InputError, check_choice, listing, refuse_options
from roughkit.relations.attribute import AttributeRelation, ByFunction, check_radius
from roughkit.relations.cuts import as_cuts
from roughkit.relations.dominance import Criteria, as_criteria, renamed_criteria
from roughkit.relations.fuzzy import IMPLICATORS, SCALES, T_NORMS
from roughkit.relations.operators import Operator, as_typed
from roughkit.relations.tolerance import SEMANTICS, Tolerance, read_tolerances

METRICS = ("chebyshev", "euclidean", "manhattan")


@dataclass(frozen=True, init=False)
class Model:
    """The options that say which rows of a table are indiscernible.

    Each attribute a gives every row x a neighborhood N_a(x). It holds the rows with the same value
    if a is nominal. If a is numeric, it holds the rows y with |a(x) − a(y)| ≤ r_a and no cut
    between the two values. A neighborhood operator is applied to each N_a, and the granule of x
    under a set of attributes is the intersection of the results. A joint model intersects first,
    and applies the operator afterwards. On a nominal table without missing values, every operator
    gives Pawlak's equivalence classes.

    By default, radii and cuts are learned from the distinct rows of the table. The radius is
    r_a = 0.6 · min(s, 1.4826 · d), where s is the population standard deviation and d the median
    of the non-zero distances from the median. If the decision is nominal, the cuts are those of
    Fayyad and Irani's entropy method. This default is roughkit's own. The model of the paper on
    variable containment neighborhoods is `Model("V1", missing="any", delta=0.5)`.

    With `increasing` or `decreasing`, it is a dominance model. The decision must then be ordered,
    and a row conflicts with one that is at least as good on every attribute but has a worse
    decision, or the reverse. The attributes that are not named keep their tolerances.

    With `fuzzy`, rows are similar to a degree. On a number that is max(0, 1 − |a(x) − a(y)| / s_a),
    and there are no cuts. The scale s_a is a stated radius, or else is learnt by `scale`. A table
    of similarities is used without its threshold.

    A model is immutable and holds no data, so one model can serve many tables.

    Args:
        neighborhood: The operator: a kind (N, P, C, V or E) and a number j from 1 to 8. The
            default, N1, leaves the neighborhoods as they are. N2 is their inverse. N3(x) and
            N4(x) are the intersections of all N1 and all N2 neighborhoods that contain x. For
            j ≤ 4, y is in Pj(x) if Nj(y) = Nj(x), in Cj(x) if Nj(y) ⊆ Nj(x), in Ej(x) if the two
            overlap, and in Vj(x) if |Nj(x) ∩ Nj(y)| ≥ beta · |Nj(y)|. For every kind, 5 and 6 are
            the intersection and the union of 1 and 2, and 7 and 8 are those of 3 and 4.
        beta: The threshold of kind V, above 0 and at most 1; by default 0.8.
        missing: The missing-value semantics. Under 'unknown', y is in N_a(x) whenever a(x) is
            missing, but never when only a(y) is. Under 'any', a missing value matches every
            value in both directions. Under 'value', it matches only other missing values.
        joint: Apply the operator to all attributes together instead of to each. Adding an
            attribute can then enlarge a granule.
        delta: The radius of every numeric column, as a share of its range. There are then no cuts.
        radius: Radii by column name, in the column's unit, or in days for dates and durations.
            These columns have no cuts. It overrides `delta` and a radius in `tolerances`.
        metric: How numeric differences combine: 'chebyshev', 'euclidean' or 'manhattan'. The
            vector of differences, each divided by its radius, must have length at most 1.
            'chebyshev' gives the plain intersection, and the other two imply `joint`.
        tolerances: For each column name, a `Tolerance` or a dictionary of its keywords; or the
            path of a TOML file with one such section per column.
        relations: For each column name, an `AttributeRelation` or a function like its `related`
            method. It replaces the column's radius and cuts, or equality.
        increasing: The numeric or ordinal columns on which more is better (gain criteria), or
            'all' for all that `decreasing` does not name. They have no radius and no cuts.
        decreasing: The columns on which less is better (cost criteria), or 'all'.
        inconsistency: For variable consistency under dominance: the share of the rows outside a
            union that may lie in the cone of a row of its lower approximation. By default none may.
        fuzzy: The t-norm of a fuzzy model: 'lukasiewicz', 'minimum' or 'product'.
        scale: For a fuzzy model, the scale of a number without a radius: 'robust' (the default) for
            the learnt radius over 0.6, 'sd' for the population standard deviation, or 'range'.
        implicator: For a fuzzy model: 'lukasiewicz' (the default) or 'kleene-dienes'.
        cuts: Your own cuts, by column name. Values with no cut between them are then indiscernible,
            unless a stated radius discerns them. A value equal to a cut lies below it.

    Raises:
        InputError: If the operator, semantics or metric is unknown; if `beta` is out of range; if
            `delta` or a radius is negative or not finite; if a tolerance, its file or a relation
            is invalid; or if a column has more than one of a radius, similar values and a
            relation; or if dominance is combined with another operator than N1 or with a joint
            model, or a fuzzy model with either of those but V1, with dominance or with `cuts`.
            An unknown column, a radius on a nominal attribute, a direction on a column
            without an order, and a `beta` without a `neighborhood` are refused later, when the
            model is applied to a table.

    See Also:
        `granulate`: applies a model to a table.
        `Tolerance`: sets the radius, similar values or semantics of one column.
        `AttributeRelation`: defines any reflexive relation on one column.

    References:
        Improved rough approximations based on variable J-containment neighborhoods, 2023,
        doi:10.1007/s41066-023-00379-w (the operators).

        M. Kryszkiewicz. Rough set approach to incomplete information systems. Information
        Sciences 112, 1998 (the semantics 'any').

        U. M. Fayyad and K. B. Irani. Multi-interval discretization of continuous-valued
        attributes for classification learning. IJCAI, 1993 (the cuts).

        S. Greco, B. Matarazzo and R. Słowiński. Rough sets theory for multicriteria decision
        analysis. European Journal of Operational Research 129, 2001 (dominance).

    Examples:
        >>> import roughkit as rk
        >>> table = rk.Table({"age": [30, 34, 50, None]})
        >>> space = rk.granulate(table, model=rk.Model(radius={"age": 5}))
        >>> [sorted(space[x]) for x in range(4)]
        [[0, 1], [0, 1], [2], [0, 1, 2, 3]]
        >>> space = rk.granulate(table, model=rk.Model(radius={"age": 5}, missing="any"))
        >>> [sorted(space[x]) for x in range(4)]
        [[0, 1, 3], [0, 1, 3], [2, 3], [0, 1, 2, 3]]
    """

    neighborhood: str
    beta: float
    missing: str
    joint: bool
    delta: float | None
    metric: str
    radius: Mapping[str, float] = field(hash=False)
    tolerances: Mapping[str, Tolerance] = field(hash=False)
    relations: Mapping[str, AttributeRelation] = field(hash=False)
    increasing: Criteria
    decreasing: Criteria
    inconsistency: float
    fuzzy: str | None
    scale: str
    implicator: str
    cuts: Mapping[str, tuple[Any, ...]] = field(hash=False)

    def __init__(
        self,
        neighborhood: str | None = None,
        *,
        beta: float | None = None,
        missing: str = "unknown",
        joint: bool = False,
        delta: float | None = None,
        radius: Mapping[str, float] | None = None,
        metric: str = "chebyshev",
        tolerances: Mapping[str, Any] | str | PathLike[str] | None = None,
        relations: Mapping[str, Any] | None = None,
        increasing: Names = None,
        decreasing: Names = None,
        inconsistency: float = 0,
        fuzzy: str | None = None,
        scale: str | None = None,
        implicator: str | None = None,
        cuts: Mapping[str, Iterable[Any]] | None = None,
    ) -> None:
        check_choice("missing-value semantics", missing, SEMANTICS)
        check_choice("metric", metric, METRICS)
        if delta is not None:
            check_radius("delta", delta)
        if radius is not None and not isinstance(radius, Mapping):
            raise InputError("radius must map columns to radii, as {'age': 5}; or give delta")
        if isinstance(tolerances, str | PathLike):
            tolerances = read_tolerances(tolerances)
        given: dict[str, Any] = {"neighborhood": neighborhood, "beta": beta, "joint": joint}
        given |= {"scale": scale, "implicator": implicator}
        beta = 0.8 if beta is None else beta
        increasing, decreasing = as_criteria(increasing, decreasing)
        vars(self).update(
            _given=given,
            neighborhood=Operator.parse("N1" if neighborhood is None else neighborhood, beta).name,
            beta=beta,
            missing=missing,
            joint=joint or metric != "chebyshev",
            delta=delta,
            metric=metric,
            radius=dict(radius or {}),
            tolerances={name: Tolerance.of(name, it) for name, it in (tolerances or {}).items()},
            relations={name: _relation(name, it) for name, it in (relations or {}).items()},
            increasing=increasing,
            decreasing=decreasing,
            inconsistency=inconsistency,
            fuzzy=fuzzy,
            scale="robust" if scale is None else scale,
            implicator="lukasiewicz" if implicator is None else implicator,
            cuts=as_cuts(cuts),
        )
        self._check_fuzzy(scale, implicator)
        self._check_dominance()
        for name, value in self.radius.items():
            check_radius(f"the radius of {name!r}", value)
        for name, it in self.by_column().items():
            if fold(name) in map(fold, self.relations) and it != Tolerance(missing=it.missing):
                raise InputError(
                    f"{name!r} has a relation, so it takes no radius or similar values"
                )

    def _check_fuzzy(self, scale: str | None, implicator: str | None) -> None:
        if self.fuzzy is None:
            refuse_options("needs `fuzzy`", scale=scale, implicator=implicator)
            return
        check_choice("t-norm for `fuzzy`:", self.fuzzy, tuple(T_NORMS))
        check_choice("scale", self.scale, SCALES)
        check_choice("implicator", self.implicator, tuple(IMPLICATORS))
        if self.neighborhood not in ("N1", "V1"):
            raise InputError(
                f"`neighborhood={self.neighborhood!r}` has no meaning under `fuzzy`; N1 and V1 do"
            )
        refuse_options("does not go with `delta`; give one", scale=self.delta is not None and scale)
        refuse_options(
            "has no meaning under `fuzzy`",
            metric=self.metric != "chebyshev",
            joint=self.joint,
            increasing=self.increasing or None,
            decreasing=self.decreasing or None,
            cuts=self.cuts or None,
        )

    def _check_dominance(self) -> None:
        if not 0 <= as_typed("`inconsistency`", self.inconsistency) < 1:
            raise InputError(
                f"`inconsistency` is {self.inconsistency}; give a share below 1, such as 0.1"
            )
        if not self.is_dominance:
            why = "needs `increasing` or `decreasing`"
            refuse_options(why, inconsistency=self.inconsistency or None)
            return
        refuse_options(
            "does not go with `increasing` or `decreasing`",
            neighborhood=self.neighborhood != "N1",
            metric=self.metric != "chebyshev",
            joint=self.joint,
        )

    @property
    def is_dominance(self) -> bool:
        """Whether some attribute is increasing or decreasing."""
        return bool(self.increasing or self.decreasing)

    @property
    def operator(self) -> Operator:
        """The neighborhood operator, parsed into its kind, its number j and its beta."""
        return Operator.parse(self.neighborhood, self.beta)

    def replace(self, **changes: Any) -> Model:
        """Copy the model with some options changed.

        Args:
            **changes: New values for any parameters of `Model`. A mapping such as `radius`
                replaces the old one whole.

        Returns:
            The new model.

        Raises:
            InputError: If the resulting options are invalid.

        Examples:
            >>> import roughkit as rk
            >>> rk.Model(delta=0.1).replace(missing="any").describe()
            'N1, missing as any, delta 0.1'
        """
        return dataclasses.replace(self, **vars(self)["_given"] | changes)

    def per_attribute(self) -> Model:
        """Copy the model so that its operator is applied to each attribute separately.

        Returns:
            The model with `joint=False` and the Chebyshev metric.
        """
        return self.replace(joint=False, metric="chebyshev")

    def check_per_attribute(self, work: str) -> None:
        """Refuse a joint model, for a method that has no joint form.

        Args:
            work: The name of the method, for the error message.

        Raises:
            InputError: If the model is joint.
        """
        if self.joint:
            raise InputError(f"{work} needs a per-attribute model; leave out `joint` and `metric`")

    def plain(self) -> Model:
        """Copy the model without dominance and without fuzziness.

        Returns:
            The model in which all columns have crisp tolerances.
        """
        directions = {"increasing": None, "decreasing": None, "inconsistency": 0}
        return self.replace(**directions, fuzzy=None, scale=None, implicator=None)

    def check_plain(self, work: str) -> None:
        """Refuse a dominance model or a fuzzy one, for a method that has no such form.

        Args:
            work: The name of the method, for the error message.

        Raises:
            InputError: If the model is fuzzy, or an attribute is increasing or decreasing.
        """
        directions = {"increasing": self.increasing or None, "decreasing": self.decreasing or None}
        refuse_options(f"does not apply to {work}", **directions, fuzzy=self.fuzzy)

    def check_no_inconsistency(self, work: str) -> None:
        """Refuse variable consistency, for a method that counts every conflict.

        Args:
            work: The name of the method, for the error message.

        Raises:
            InputError: If `inconsistency` is above 0.
        """
        why = f"applies to approximations and to rules with `prune=False`, not to {work}"
        refuse_options(why, inconsistency=self.inconsistency or None)

    def check_beta(self) -> None:
        """Refuse a beta that was given without an operator, since the default N1 takes none.

        Raises:
            InputError: If `beta` was given and `neighborhood` was not.
        """
        given = vars(self)["_given"]
        if given["beta"] is not None and given["neighborhood"] is None:
            raise InputError("`beta` belongs to kind V; give a `neighborhood` such as V1")

    def renamed(self, originals: Mapping[str, str]) -> Model:
        """Carry the column options over to renamed or copied columns.

        Args:
            originals: For each new column name, the name of the column that it stands for.

        Returns:
            A per-attribute model whose column options use the new names. The options of columns
            that are not among the originals are dropped.
        """

        def rename(by_name: Mapping[str, Any]) -> dict[str, Any]:
            folded = {fold(name): it for name, it in by_name.items()}
            pairs = originals.items() if folded else ()
            return {new: folded[fold(old)] for new, old in pairs if fold(old) in folded}

        changes = {
            "tolerances": rename(self.by_column()),
            "relations": rename(self.relations),
            "cuts": rename(self.cuts),
        }
        return self.per_attribute().replace(
            radius=None,
            increasing=renamed_criteria(self.increasing, originals),
            decreasing=renamed_criteria(self.decreasing, originals),
            **changes,
        )

    def restricted(self, names: Iterable[str]) -> Model:
        """Drop the options for all columns but some.

        Args:
            names: The columns whose options to keep.

        Returns:
            A model that is otherwise the same.
        """
        kept = self.renamed({name: name for name in names})
        return kept.replace(joint=vars(self)["_given"]["joint"], metric=self.metric)

    def by_column(self) -> dict[str, Tolerance]:
        """Merge `radius` into `tolerances`; where both give a radius, `radius` wins.

        Returns:
            A tolerance for each column that either option names.

        Raises:
            InputError: If a column has both a radius and similar values.
        """
        merged = dict(self.tolerances)
        for name, radius in self.radius.items():
            merged[name] = Tolerance.of(
                name, dataclasses.asdict(merged.get(name, Tolerance())) | {"radius": radius}
            )
        return merged

    def describe(self) -> str:
        """Describe the model in one line.

        Returns:
            The operator and the missing-value semantics, followed by `joint`, the metric, `delta`,
            the columns in `relations` and `cuts`, and any options of dominance or of a fuzzy model.
            Radii and tolerances are omitted.

        Examples:
            >>> import roughkit as rk
            >>> rk.Model("V1", missing="any", delta=0.5).describe()
            'V1 with beta 0.8, missing as any, delta 0.5'
        """
        beta = f" with beta {self.beta}" if self.neighborhood[0] == "V" else ""
        kind = "dominance" if self.is_dominance else self.neighborhood + beta
        if self.fuzzy:
            scale = f", scale {self.scale}" * (self.delta is None)
            operator = f", {kind}" * (self.neighborhood != "N1")
            kind = f"fuzzy {self.fuzzy}{scale}, implicator {self.implicator}{operator}"
        words = [kind, f"missing as {self.missing}"]
        if self.joint:
            words.append("joint" if self.metric == "chebyshev" else f"joint, {self.metric}")
        if self.delta is not None:
            words.append(f"delta {self.delta}")
        if self.relations:
            words.append(f"own relation on {listing(self.relations)}")
        if self.cuts:
            words.append(f"own cuts on {listing(self.cuts)}")
        for way, names in ("increasing", self.increasing), ("decreasing", self.decreasing):
            if names:
                words.append(f"{way} ({names if isinstance(names, str) else listing(names)})")
        if self.inconsistency:
            words.append(f"inconsistency {self.inconsistency}")
        return ", ".join(words)


def _relation(name: str, relation: Any) -> AttributeRelation:
    if isinstance(relation, Tolerance):
        raise InputError(f"the Tolerance of {name!r} belongs in `tolerances`, not in `relations`")
    if isinstance(relation, AttributeRelation):
        return relation
    if isinstance(relation, type) or not callable(relation):
        raise InputError(
            f"the relation of {name!r} must be a function or an instance of AttributeRelation"
        )
    return ByFunction(relation)
