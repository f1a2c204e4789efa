"""Selecting attributes for prediction."""

from dataclasses import dataclass
from typing import Any

from roughkit.data.description import describe_omissions
from roughkit.data.names import Names
from roughkit.data.table import Table
from roughkit.errors import InputError, check_count, listing
from roughkit.execution import check_seed, threads
from roughkit.relations.model import Model
from roughkit.selection.evidence import NONE_SUPPORTED, RISK, TOO_LITTLE, Evidence, spell_p
from roughkit.selection.forward import choose
from roughkit.selection.groups import describe_group, with_groups
from roughkit.selection.leaks import describe_leaks, find_leaks
from roughkit.summary import Summary, Tabular, TextTable, counted
from roughkit.text import label


@dataclass(frozen=True)
class Choice:
    """One step of a `Selection`: an attribute, and what it adds to those before it.

    Attributes:
        attribute: The name of the attribute.
        gain: The rise in the log-likelihood of the decision, in nats per row. On up to 2,048 rows,
            it is mostly by leaving each row out, and rows of rare classes weigh more. On more rows,
            it is that of a boosted model. A numeric decision is taken to have normal errors.
        supported: Whether its adjusted p-value is at most 0.05. It can be False only under
            `n_features` or `require`.

    Examples:
        >>> import roughkit as rk
        >>> clinic = rk.examples.clinic()  # generated data
        >>> step = rk.select_attributes(clinic).steps[0]
        >>> step.attribute, round(step.gain, 2), step.supported
        ('glucose', 0.35, True)
    """

    attribute: str
    gain: float
    supported: bool


@dataclass(frozen=True, repr=False)
class Selection(Tabular):
    """The attributes that `select_attributes` chose for prediction.

    Attributes:
        selected: Their names, in the order of choice. It is empty if no attribute is supported, and
            neither `n_features` nor `require` was given.
        steps: The gain of each, and whether it is supported.
        required: The attributes that were to be kept in any case.
        n_features: The number of attributes that was asked for, or None.
        evidence: The adjusted p-value of every candidate. Up to 0.05, it is supported. Above that
            there is too little evidence, which does not show that it has no effect.
        leaks: The attributes that nearly decide the target alone, or much of one class.
        group: The name of the column of groups, given or found; or None.
        is_grouped: Whether the rows had groups, from a column or from values that were given.
        rows: The number of rows in the table.
        sampled: The number of rows that count as evidence: all but copies beyond chance.
        dropped: The number of rows that the table left out because their decision is missing.
        target: The name of the decision.
        candidates: The attributes that could be chosen.
        set_aside: The columns that were no candidates, each with the reason.

    Examples:
        >>> import roughkit as rk
        >>> clinic = rk.examples.clinic()  # generated data
        >>> selection = rk.select_attributes(clinic, n_features=2)
        >>> selection.selected, selection.sampled
        (['glucose', 'tsh'], 400)
    """

    selected: list[str]
    steps: list[Choice]
    required: list[str]
    n_features: int | None
    evidence: dict[str, float]
    leaks: list[str]
    group: str | None
    is_grouped: bool
    rows: int
    sampled: int
    dropped: int
    target: str | None
    candidates: list[str]
    set_aside: dict[str, str]

    def _records(self) -> list[Any]:
        return [vars(it) | {"evidence": self.evidence[it.attribute]} for it in self.steps]

    def summary(self) -> Summary:
        """Describe the selection for display.

        Returns:
            The attributes with their gains and p-values, and what was left out.
        """
        rows = [
            [
                label(it.attribute),
                f"{it.gain:.4f}",
                spell_p(self.evidence[it.attribute]),
                self._note(it),
            ]
            for it in self.steps
        ]
        header = ["column", "gain", "adjusted p", "note"][: 4 if any(row[3] for row in rows) else 3]
        parts: list[TextTable | str] = [TextTable(header, [row[: len(header)] for row in rows])]
        parts += ["gain: how much better the target is predicted with it, in nats per row."] * bool(
            rows
        )
        chosen, supported = set(self.selected), [n for n, p in self.evidence.items() if p <= RISK]
        if not supported:
            parts.append(NONE_SUPPORTED)
        if spare := sorted(set(supported) - chosen, key=lambda it: (self.evidence[it], it)):
            parts.append(f"Supported too, but not selected: {listing(spare)}.")
        if supported and (
            others := [it for it in self.evidence if it not in chosen and self.evidence[it] > RISK]
        ):
            parts.append(f"{TOO_LITTLE}: {listing(others)}.")
        if self.sampled < self.rows:
            parts.append(
                f"Copies of a row count once, which leaves {counted(self.sampled, 'row')}."
            )
        parts += [*describe_leaks(self.leaks), *describe_group(self.group)]
        title = f"Selected {len(rows):,} of {counted(len(self.candidates), 'column')}"
        return Summary(
            f"{title} to predict {self.target} ({counted(self.rows, 'row')})",
            [*parts, *describe_omissions(self.dropped, self.set_aside)],
        )

    def _note(self, step: Choice) -> str:
        notes = ["required"] * (step.attribute in self.required)
        return ", ".join(notes + ["too little evidence"] * (not step.supported))


def select_attributes(
    table: Table,
    model: Model | None = None,
    *,
    n_features: int | None = None,
    require: Names = None,
    group: Any = None,
    seed: int = 0,
    jobs: int | None = None,
) -> Selection:
    """Select a small set of supported attributes that predicts the decision as well as all do.

    An attribute is supported if all the rows, or all the groups, give evidence that it tells
    something about the decision, alone or with others. On pure noise some attribute is supported in
    at most 1 table of 20. Too little evidence does not show that an attribute has no effect.

    Among the supported attributes, the search is forward. First each row x of a sample is left out
    in turn, and predicted by the vote of its soft granule. There, a row's weight is multiplied by
    1/2, 1/4 or 1/8 for each chosen attribute that discerns it from x. Then attributes are added
    while they, or pairs of them, tell about the residuals of a boosted model on all rows. Exact
    ties aside, the order of the rows, the order of the columns and their names play no part.

    Args:
        table: The decision table. The decision may be nominal or numeric.
        model: The model that says which rows are indiscernible; by default, `Model()`. It must not
            be joint.
        n_features: Select exactly this many attributes, whether they are supported or not.
        require: Attributes to keep in any case. They come first.
        group: A column's name, or a value for each row, for rows that are not independent. Each
            group then counts once as evidence, and a named column is no attribute. By default, an
            identifier that repeats is the group if its rows share their decision beyond chance;
            False says that there are no groups.
        seed: It has no effect, since nothing is drawn at random.
        jobs: The number of threads; by default, one per core.

    Returns:
        The attributes in the order of choice, with the gain of each.

    Raises:
        InputError: If the table has no decision; the model is joint; `n_features` is not from 1 to
            the number of attributes, or is less than `require` names; a required name is no
            attribute; `group` is unknown, is the decision or has the wrong length; or `seed` or
            `jobs` is out of range.

    Notes:
        For n rows and m attributes, the evidence takes O(n·m) time and a byte per cell. Pairs are
        tried among up to 2,048 attributes, and fewer in a tall table. Each step of the search takes
        O(n·m) more. The soft granules are of at most 2,048 rows and the 500 best attributes.

    See Also:
        `find_reduct`: finds attributes that describe the rows at hand without loss.
        `rank_attributes`: scores every attribute, redundant ones too.
        `assess`: tests the attributes of a reduct in the same way.

    References:
        The method is this project's own. It builds on:
        S. Holm, "A simple sequentially rejective multiple test procedure", Scandinavian Journal of
            Statistics 6, 1979.
        Y. Benjamini and Y. Hochberg, "Controlling the false discovery rate", Journal of the Royal
            Statistical Society B 57, 1995.

    Examples:
        >>> import roughkit as rk
        >>> clinic = rk.examples.clinic()  # generated data
        >>> rk.select_attributes(clinic).selected
        ['glucose', 'tsh', 'hba1c', 'on_thyroxine']
    """
    check_seed(seed)
    grouped, model = with_groups(table, group), model or Model()
    table = grouped.table
    model.check_per_attribute("selection")
    model.check_plain("selection for prediction; a reduct takes it")
    required = [table.attributes[a] for a in table.locate(require)]
    if n_features is not None:
        check_count("n_features", n_features, len(table.attributes))
        if n_features < len(required):
            raise InputError(
                f"`n_features` is {n_features}, but `require` names {len(required)} columns"
            )
    with threads(jobs):
        evidence = Evidence(grouped, model)
        names, supported = evidence.binned.names, set(evidence.supported().tolist())
        gains = choose(evidence, model, list(map(names.index, required)), n_features)
        leaks = find_leaks(evidence)
    return Selection(
        selected=[names[a] for a in gains],
        steps=[Choice(names[a], gain, a in supported) for a, gain in gains.items()],
        required=required,
        n_features=None if n_features is None else int(n_features),
        evidence=evidence.p_values(),
        leaks=leaks,
        group=grouped.name,
        is_grouped=grouped.codes is not None,
        rows=len(table),
        sampled=len(evidence.binned),
        dropped=table.dropped,
        target=table.target,
        candidates=list(table.attributes),
        set_aside=dict(table.set_aside),
    )
