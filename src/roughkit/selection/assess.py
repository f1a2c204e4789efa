"""Assessing which attributes of a reduct the data support, and warning of leaks."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from roughkit._engine import MOST_SOFT_ROWS
from roughkit.approximation.granulate import granulate
from roughkit.data.table import Table
from roughkit.errors import listing
from roughkit.execution import check_seed, report, threads
from roughkit.reducts.result import Reduct
from roughkit.relations.model import Model
from roughkit.selection.evidence import NONE_SUPPORTED, TOO_LITTLE, Evidence
from roughkit.selection.groups import describe_group, repeating, shuffled, with_groups
from roughkit.selection.leaks import describe_leaks, explained, find_leaks
from roughkit.summary import Summarized, Summary, percent

_MISSING_RISK, _NOTABLE_SHARE = 0.01, 0.01
_FEW_ROWS = 40
_SHUFFLED_CELLS = 1_000_000
_MOST_SHUFFLED_COLUMNS = 2000


@dataclass(frozen=True, repr=False, kw_only=True)
class Assessment(Summarized):
    """The evidence for the attributes of a reduct, and warnings about the table.

    `assess` returns it, and `select_attributes` defines when an attribute is supported.

    Attributes:
        supported: The reduct's attributes whose adjusted p-value is at most 0.05.
        unsupported: Its other attributes. There is too little evidence for them, which does not
            show that they have no effect.
        also_informative: The supported attributes outside the reduct, best first.
        evidence: The adjusted p-value of every attribute of the table.
        chance_dependency: The dependency that all attributes reach when the decision is shuffled.
            If it is high, a large positive region proves little. At most 2,000 attributes are used,
            the reduct's first.
        chance_rows: The number of rows used for that; fewer than `rows` if the table is large.
        no_better_than_chance: Whether no attribute of the table is supported.
        leaks: The attributes that alone remove 80% of the decision's entropy or variance, or that
            have values which hold half of a class and hardly another row. A missing value counts
            as a value here. It is empty for fewer than 20 rows.
        telling_holes: The attributes whose being missing predicts the decision, although their
            missing-value semantics is not 'value'.
        likely_groups: The identifier columns whose values repeat, so that the rows may not be
            independent. It is empty if groups were given.
        group: The name of the column of groups, given or found; or None.
        is_grouped: Whether the rows had groups, from a column or from values that were given.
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
    evidence: dict[str, float]
    chance_dependency: float
    chance_rows: int
    no_better_than_chance: bool
    leaks: list[str]
    telling_holes: list[str]
    likely_groups: list[str]
    group: str | None
    is_grouped: bool
    rows: int

    def summary(self) -> Summary:
        """Describe the assessment for display.

        Returns:
            A few plain sentences on the evidence and the warnings.
        """
        return Summary("How far to trust it:", [*self.verdict(), self.chance()])

    def chance(self) -> str:
        """Say what the dependency would be by chance.

        Returns:
            One sentence.
        """
        where = f" (on {self.chance_rows:,} of the rows)" * (self.chance_rows < self.rows)
        moral = ", so certain rows alone prove little" * (self.chance_dependency > 0.5)
        share = percent(self.chance_dependency)
        return f"With the target shuffled, {share} of rows are certain{where}{moral}."

    def verdict(self) -> list[str]:
        """Say which attributes are supported, and what to be careful of.

        Returns:
            A few plain sentences.
        """
        lines = []
        if self.no_better_than_chance:
            few = " So few rows can hardly give more." * (self.rows < _FEW_ROWS)
            lines.append(NONE_SUPPORTED + few)
        elif self.supported:
            lines.append(f"Supported by the data: {self._with_p(self.supported)}.")
        if self.unsupported and not self.no_better_than_chance:
            lines.append(f"{TOO_LITTLE}: {self._with_p(self.unsupported)}.")
        if self.also_informative:
            lines.append(f"Informative, but not in this reduct: {listing(self.also_informative)}.")
        lines += describe_leaks(self.leaks)
        if self.telling_holes:
            lines.append(
                f"The missing values in {listing(self.telling_holes)} carry signal; "
                "`missing='value'` uses it."
            )
        lines += [
            f"{name} repeats, so the rows may not be independent; "
            f"`group={name!r}` keeps each one's rows together."
            for name in self.likely_groups
            if not self.group
        ]
        return [*lines, *describe_group(self.group)]

    def _with_p(self, names: list[str]) -> str:
        """Some names, each with its adjusted p-value unless that is very small."""
        pairs = ((name, self.evidence[name]) for name in names)
        return listing((f"{name} (p = {p:.2g})" if p >= 0.001 else name for name, p in pairs), 12)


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

    On noisy data a reduct also keeps whatever happens to discern the noise. The verdict on each
    attribute is that of `select_attributes` and `rank_attributes`. The assessment also gives the
    dependency under a shuffled decision, and names the attributes that may be leaks, those with
    informative missing values, and identifiers that repeat.

    Args:
        table: The decision table.
        reduct: A `Reduct`, or the names of any attributes.
        model: The model under which the reduct was found; by default, `Model()`.
        group: A column's name, or a value for each row, for rows that are not independent. Each
            group then counts once as evidence, and a named column is no attribute. By default, an
            identifier that repeats is the group if its rows share their decision beyond chance;
            False says that there are no groups.
        seed: The seed of the shuffled decision, from 0 to 2³² − 1. The verdict does not use it.
        jobs: The number of threads; by default, one per core.

    Returns:
        The supported and the unsupported attributes, and the warnings.

    Raises:
        InputError: If the table has no decision; a name is no attribute; `group` is unknown, is the
            decision or has the wrong length; or `seed` or `jobs` is out of range.

    Notes:
        For n rows and m attributes, the evidence takes O(n·m) time and a byte per cell. The
        shuffled dependency uses at most about a million cells, or 2,048 rows under a joint model.

    See Also:
        `select_attributes`: chooses supported attributes for prediction.
        `cross_validate`: measures prediction on held-out rows.

    Examples:
        >>> import roughkit as rk
        >>> clinic = rk.examples.clinic()  # generated data
        >>> assessment = rk.assess(clinic, rk.find_reduct(clinic))
        >>> assessment.unsupported, assessment.also_informative
        (['ward', 'age'], ['hba1c'])
    """
    check_seed(seed)
    grouped, model = with_groups(table, group), model or Model()
    table, names = grouped.table, reduct.attributes if isinstance(reduct, Reduct) else reduct
    kept = [table.attributes[a] for a in table.locate(names)]
    with threads(jobs):
        evidence = Evidence(grouped, model)
        supported = dict.fromkeys(evidence.names(evidence.supported()))
        report("Assessing the result")
        precision = reduct.precision if isinstance(reduct, Reduct) else 1
        chance, rows = _chance_dependency(evidence, kept, model, precision, seed)
        is_open = grouped.codes is None or grouped.is_found
        return Assessment(
            supported=[name for name in kept if name in supported],
            unsupported=[name for name in kept if name not in supported],
            also_informative=[name for name in supported if name not in kept],
            evidence=evidence.p_values(),
            chance_dependency=chance,
            chance_rows=rows,
            no_better_than_chance=not supported,
            leaks=find_leaks(evidence),
            telling_holes=_informative_missingness(evidence),
            likely_groups=[it.name for it in repeating(table)] if is_open else [],
            group=grouped.name,
            is_grouped=grouped.codes is not None,
            rows=len(table),
        )


def _chance_dependency(
    evidence: Evidence, kept: list[str], model: Model, precision: float, seed: int
) -> tuple[float, int]:
    """The mean dependency under a shuffled decision, and the number of rows used for it."""
    table, groups = evidence.table, evidence.grouped.codes
    names = list(dict.fromkeys([*kept, *table.attributes]))[:_MOST_SHUFFLED_COLUMNS]
    most = MOST_SOFT_ROWS if model.joint else _SHUFFLED_CELLS // max(20, len(names))
    rows = evidence.binned.distinct.by_content()
    rows = rows[:: -(-len(rows) // most)]
    part = table.pick(names, table.required_decision(), rows)
    columns, decision = part.attribute_columns(), part.required_decision()
    model = model.restricted(part.columns)
    rng, found = np.random.default_rng(seed), []
    for _ in range(3 if 5 * len(rows) * len(names) < _SHUFFLED_CELLS else 1):
        order = shuffled(len(rows), None if groups is None else groups[rows], rng)
        mixed = part.with_columns(columns, decision._replace(codes=decision.codes[order]))
        space = granulate(mixed, model=model)
        found.append(space.dependency(precision=precision) if precision < 1 else space.dependency())
    return float(np.mean(found)), len(rows)


def _informative_missingness(evidence: Evidence) -> list[str]:
    """The supported attributes whose missing values predict the decision, unknown to the model."""
    binned, supported = evidence.binned, evidence.supported()
    incomplete = int(np.count_nonzero(binned.counts[:, 0]))
    found = supported[evidence.missing[supported] <= np.log(_MISSING_RISK / max(1, incomplete))]
    if not len(found := found[np.argsort(evidence.missing[found], kind="stable")]):
        return []
    totals = binned.totals(found, binned.targets)[:, 0]
    sides = np.stack([totals[:, 0], totals[:, 1:].sum(axis=1)], axis=1)
    names = evidence.names(found[explained(evidence, sides) >= _NOTABLE_SHARE])
    return [name for name in names if evidence.options.semantics(name) != "value"]
