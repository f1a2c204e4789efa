"""Assessing which attributes of a reduct the data support, and warning of leaks."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from roughkit._engine import MOST_SOFT_ROWS, SoftGranules, fit_model
from roughkit.arrays import Integers
from roughkit.data.column import Column
from roughkit.data.roles import REPEATS
from roughkit.data.table import Table
from roughkit.errors import listing
from roughkit.execution import check_seed, report, threads
from roughkit.reducts.result import Reduct
from roughkit.relations.model import Model
from roughkit.selection.sample import Sample, shuffled, with_groups
from roughkit.selection.select import choose
from roughkit.selection.shadows import ShadowTest, indexed
from roughkit.summary import Summarized, Summary, percent

LEAK_SHARE = 0.8
_NOTABLE_SHARE = 0.01
_FEWEST_ROWS = 20
_SHUFFLED_CELLS = 1_000_000
_MOST_SHUFFLED_COLUMNS = 2000


@dataclass(frozen=True, repr=False, kw_only=True)
class Assessment(Summarized):
    """The evidence for the attributes of a reduct, and warnings about the table.

    `assess` returns it, and defines when an attribute is supported.

    Attributes:
        supported: The reduct's attributes that predict better than shuffled columns, alone or with
            others.
        unsupported: Its other attributes. There is too little evidence for them, which does not
            show that they have no effect.
        also_informative: The supported attributes outside the reduct, best first.
        chance_dependency: The dependency that all attributes reach when the decision is shuffled.
            If it is high, a large positive region proves little. At most 2,000 attributes are used,
            the reduct's first.
        chance_rows: The number of rows used for that; fewer than `rows` if the table is large.
        no_better_than_chance: Whether no attribute of the table is supported.
        leaks: The attributes that alone remove at least 80% of the decision's entropy, or of its
            variance if it is numeric. A missing value counts as a value here.
        telling_holes: The attributes whose being missing predicts the decision, although their
            missing-value semantics is not 'value'. Like `leaks`, it is empty if the sample has
            fewer than 20 rows.
        likely_groups: The identifier columns whose values repeat, so that the rows may not be
            independent. It is empty if `group` was given.
        rows: The number of rows in the table.

    Examples:
        >>> import roughkit as rk
        >>> clinic = rk.examples.clinic()  # generated data
        >>> assessment = rk.assess(clinic, ["glucose", "tsh", "ward"])
        >>> assessment.supported, assessment.unsupported
        (['glucose', 'tsh'], ['ward'])
    """

    supported: list[str]
    unsupported: list[str]
    also_informative: list[str]
    chance_dependency: float
    chance_rows: int
    no_better_than_chance: bool
    leaks: list[str]
    telling_holes: list[str]
    likely_groups: list[str]
    rows: int

    def summary(self) -> Summary:
        """Describe the assessment for display.

        Returns:
            A few plain sentences on the evidence and the warnings.
        """
        lines = []
        if self.no_better_than_chance:
            few = " So few rows can hardly show more." * (self.rows < 2 * _FEWEST_ROWS)
            lines.append(
                f"No column is supported by the data: this result is no better than chance.{few}"
            )
        elif self.supported:
            lines.append(f"Supported by the data: {listing(self.supported, 12)}.")
        if self.unsupported and not self.no_better_than_chance:
            lines.append(
                "No better than shuffled columns, and kept only to separate the last few rows: "
                f"{listing(self.unsupported, 12)}."
            )
        if self.also_informative:
            lines.append(f"Informative, but not in this reduct: {listing(self.also_informative)}.")
        where = f" (on {self.chance_rows:,} of the rows)" * (self.chance_rows < self.rows)
        moral = ", so certain rows alone prove little" * (self.chance_dependency > 0.5)
        lines.append(
            f"With shuffled labels, {percent(self.chance_dependency)} "
            f"of rows are certain{where}{moral}."
        )
        if self.leaks:
            lines.append(
                f"Nearly deciding the target alone: {listing(self.leaks)}. If that is known only "
                f"afterwards, it is a leak: `exclude={self.leaks[:8]}`"
            )
        if self.telling_holes:
            lines.append(
                f"The missing values in {listing(self.telling_holes)} carry signal; "
                "`missing='value'` uses it."
            )
        lines += [
            f"{name} repeats, so the rows may not be independent; "
            f"`group={name!r}` keeps each one's rows together."
            for name in self.likely_groups
        ]
        return Summary("How far to trust it:", lines)


def assess(
    table: Table,
    reduct: Reduct | Iterable[str],
    model: Model | None = None,
    *,
    group: Any = None,
    seed: int = 0,
    jobs: int | None = None,
) -> Assessment:
    """Test which attributes of a reduct the data support, and look for leaks.

    On noisy data a reduct also keeps whatever happens to discern the noise. An attribute is
    supported if `select_attributes` chooses it, or if it alone predicts better than shuffled
    columns at a false discovery rate of 5%. If the selection is empty, none is supported. The
    assessment also gives the dependency under a shuffled decision, and names the attributes that
    nearly determine the decision, those with informative missing values, and repeated identifiers.

    Args:
        table: The decision table.
        reduct: A `Reduct`, or the names of any attributes.
        model: The model under which the reduct was found; by default, `Model()`. The tests of
            support use the per-attribute form of a joint model.
        group: A column's name, or a value for each row, for rows that are not independent. The rows
            of a group are left out and shuffled together. A named column is no attribute.
        seed: The seed of the shuffles, from 0 to 2³² − 1.
        jobs: The number of threads; by default, one per core.

    Returns:
        The supported and the unsupported attributes, and the warnings.

    Raises:
        InputError: If the table has no decision; a name is no attribute; `group` is unknown, is the
            decision or has the wrong length; or `seed` or `jobs` is out of range.

    Notes:
        The tests use at most 2,048 rows, and the shuffled dependency at most about a million cells
        (2,048 rows under a joint model). So only the sampling grows with the n rows.

    See Also:
        `select_attributes`: chooses supported attributes for prediction.
        `cross_validate`: measures prediction on held-out rows.

    References:
        The method is this project's own. For the comparison with shuffled columns, see:
        M. B. Kursa and W. R. Rudnicki, "Feature selection with the Boruta package", Journal of
            Statistical Software 36(11), 2010.

    Examples:
        >>> import roughkit as rk
        >>> clinic = rk.examples.clinic()  # generated data
        >>> assessment = rk.assess(clinic, rk.find_reduct(clinic))
        >>> assessment.unsupported, assessment.also_informative
        (['ward', 'age'], ['hba1c'])
    """
    check_seed(seed)
    (table, groups), model = with_groups(table, group), model or Model()
    names = reduct.attributes if isinstance(reduct, Reduct) else reduct
    kept = [table.attributes[a] for a in table.locate(names)]
    with threads(jobs):
        report("Assessing the result")
        sample = Sample(table, model, groups, MOST_SOFT_ROWS)
        supported = _supported(sample, seed)
        chance, rows = _chance_dependency(table, kept, sample, groups, seed)
        is_judged = len(sample.table) >= _FEWEST_ROWS and bool(sample.table.attributes)
        return Assessment(
            supported=[name for name in kept if name in supported],
            unsupported=[name for name in kept if name not in supported],
            also_informative=[name for name in supported if name not in kept],
            chance_dependency=chance,
            chance_rows=rows,
            no_better_than_chance=not supported,
            leaks=_leaks(sample) if is_judged else [],
            telling_holes=_informative_missingness(sample, seed) if is_judged else [],
            likely_groups=[] if groups is not None else _likely_groups(table),
            rows=len(table),
        )


def _supported(sample: Sample, seed: int) -> dict[str, None]:
    """The supported attributes as the keys of a dictionary, by falling univariate gain."""
    if not sample.table.attributes:
        return {}
    test = ShadowTest(sample, seed)
    if not (chosen := {step.attribute for step in choose(test)}):
        return {}
    order, names = np.argsort(-test.univariate, kind="stable").tolist(), sample.table.attributes
    return {names[a]: None for a in order if test.informative[a] or names[a] in chosen}


def _chance_dependency(
    table: Table, kept: list[str], sample: Sample, groups: Integers | None, seed: int
) -> tuple[float, int]:
    """The mean dependency under a shuffled decision, and the number of rows used for it."""
    names = list(dict.fromkeys([*kept, *table.attributes]))[:_MOST_SHUFFLED_COLUMNS]
    decision, model = table.required_decision(), sample.model
    most = MOST_SOFT_ROWS if model.joint else _SHUFFLED_CELLS // max(20, len(names))
    rows = sample.merged.by_content()
    rows = rows[:: -(-len(rows) // most)]
    part = table.pick(names, decision, rows)
    columns, decision = part.attribute_columns(), part.column(decision.name)
    model = model.restricted(part.columns)
    rng, found = np.random.default_rng(seed), []
    for _ in range(3 if 5 * len(rows) * len(names) < _SHUFFLED_CELLS else 1):
        order = shuffled(len(rows), None if groups is None else groups[rows], rng)
        mixed = part.with_columns(columns, decision._replace(codes=decision.codes[order]))
        found.append(fit_model(mixed, model).add(range(len(columns))).dependency)
    return float(np.mean(found)), len(rows)


def _leaks(sample: Sample) -> list[str]:
    columns = sample.table.attribute_columns()
    shares = SoftGranules.start(sample.decision, sample.groups).explained(
        indexed(sample, columns, missing="value", neighborhood="N1"), len(columns)
    )
    return [columns[a].name for a in np.argsort(-shares, kind="stable") if shares[a] >= LEAK_SHARE]


def _informative_missingness(sample: Sample, seed: int) -> list[str]:
    names, flags = [], []
    for column in sample.table.attribute_columns():
        if column.counts[0] and sample.options.semantics(column.name) != "value":
            codes = (column.codes == 0).astype(np.int32) + 1
            names.append(column.name)
            flags.append(
                Column("", codes, np.array([False, True], object), np.bincount(codes), False)
            )
    if not flags:
        return []
    test = ShadowTest(sample, seed, flags)
    is_telling = test.convincing & (test.start.explained(test.index, len(flags)) >= _NOTABLE_SHARE)
    order = np.argsort(-test.univariate, kind="stable")
    return list(itertools.compress((names[a] for a in order), is_telling[order]))


def _likely_groups(table: Table) -> list[str]:
    return [name for name, why in table.set_aside.items() if why.startswith(REPEATS)]
