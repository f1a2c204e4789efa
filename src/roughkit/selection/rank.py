"""Ranking every attribute over an ensemble of approximate reducts."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from roughkit.arrays import Floats
from roughkit.data.table import Table
from roughkit.errors import check_count
from roughkit.execution import check_seed, map_slices, threads
from roughkit.limits import MOST_DRAWS
from roughkit.reducts.problem import PairProblem
from roughkit.reducts.sampling import Sampler
from roughkit.relations.model import Model
from roughkit.selection.evidence import Evidence, spell_p
from roughkit.selection.groups import describe_group, with_groups
from roughkit.selection.leaks import describe_leaks, find_leaks
from roughkit.selection.sample import Sample
from roughkit.summary import Summary, Tabular, TextTable, counted
from roughkit.text import label


@dataclass(frozen=True)
class Rank:
    """One attribute of a `Ranking`, with its score.

    Attributes:
        attribute: The name of the attribute.
        score: Its evidence per row, plus its credit in random reducts if it is supported.

    Examples:
        >>> import roughkit as rk
        >>> clinic = rk.examples.clinic()  # generated data
        >>> best = rk.rank_attributes(clinic).ranking[0]
        >>> best.attribute, round(best.score, 1)
        ('glucose', 0.6)
    """

    attribute: str
    score: float


@dataclass(frozen=True, repr=False)
class Ranking(Tabular):
    """The scores that `rank_attributes` gave to all attributes, with the verdict on each.

    Attributes:
        ranking: Every attribute with its score, best first.
        cutoff: A score that the supported attributes exceed, and no others.
        above: The names of the supported attributes, best first.
        evidence: The adjusted p-value of every attribute.
        leaks: The attributes that nearly decide the target alone, or much of one class.
        group: The name of the column of groups, given or found; or None.
        draws: The number of approximate reducts that were drawn.
        target: The name of the decision.

    Examples:
        >>> import roughkit as rk
        >>> clinic = rk.examples.clinic()  # generated data
        >>> ranking = rk.rank_attributes(clinic)
        >>> ranking.draws, "glucose" in ranking.above, "ward" in ranking.above
        (500, True, False)
    """

    ranking: list[Rank]
    cutoff: float
    above: list[str]
    evidence: dict[str, float]
    leaks: list[str]
    group: str | None
    draws: int
    target: str | None

    def _records(self) -> list[Any]:
        return [vars(it) | {"evidence": self.evidence[it.attribute]} for it in self.ranking]

    def summary(self) -> Summary:
        """Describe the ranking for display.

        Returns:
            The scores, with the cut-off in its place among them.
        """
        rows = [
            [label(it.attribute), f"{it.score:.4f}", spell_p(self.evidence[it.attribute])]
            for it in self.ranking
        ]
        if len(self.above) < len(rows):
            rows.insert(len(self.above), ["(too little evidence below)", f"{self.cutoff:.4f}", ""])
        return Summary(
            f"The data supports {len(self.above):,} of {counted(len(self.ranking), 'column')} "
            f"for {self.target}",
            [
                TextTable(["column", "score", "adjusted p"], rows),
                "score: a column's evidence per row. A supported one also gets the agreement that "
                f"it adds in {self.draws:,} random approximate reducts, where twins share that.",
                *describe_leaks(self.leaks),
                *describe_group(self.group),
            ],
        )


def rank_attributes(
    table: Table,
    model: Model | None = None,
    *,
    draws: int | None = None,
    group: Any = None,
    seed: int = 0,
    jobs: int | None = None,
) -> Ranking:
    """Rank all attributes by their evidence, and by what they add to random approximate reducts.

    An attribute's evidence per row is −log p / n, with p before the adjustment for the number of
    attributes. For a strong attribute, that is near its mutual information with the decision. The
    verdict is that of `select_attributes`, so the supported attributes come first.

    A supported attribute gets a credit on top. Each draw chooses among them by the randomized
    greedy search of `sample_bireducts`, and credits each with the rise in agreement that it brings:
    the mean share of a row's granule that agrees with the row, where the row's own vote is replaced
    by the share under no attribute. Attributes that carry the same information share the credit.

    Args:
        table: The decision table.
        model: The model that says which rows are indiscernible; by default, `Model()`. It must not
            be joint.
        draws: The number of approximate reducts, up to 1,000,000. The default is 500, or 25 · ⌊√m⌋
            for m attributes if that is more.
        group: A column's name, or a value for each row, for rows that are not independent. Each
            group then counts once as evidence, and a named column is no attribute. By default, an
            identifier that repeats is the group if its rows share their decision beyond chance;
            False says that there are no groups.
        seed: The seed of the draws, from 0 to 2³² − 1. The verdict does not use it.
        jobs: The number of threads; by default, one per core.

    Returns:
        The scores, best first, and the attributes that are supported.

    Raises:
        InputError: If the table has no decision, the model is joint, `group` does not fit, or
            `draws`, `seed` or `jobs` is out of range.

    Notes:
        For n rows and m attributes, the evidence takes O(n·m) time. The draws use at most 2,048
        rows, and each of their steps tries O(√m) attributes on the granules of up to 128 rows.

    See Also:
        `select_attributes`: chooses a small set of attributes that predict well together.
        `significance`: measures how much each attribute changes the dependency.

    Examples:
        >>> import roughkit as rk
        >>> clinic = rk.examples.clinic()  # generated data
        >>> rk.rank_attributes(clinic).above[:3]
        ['glucose', 'hba1c', 'tsh']
    """
    check_seed(seed)
    grouped, model = with_groups(table, group), model or Model()
    count = max(500, 25 * math.isqrt(len(grouped.table.attributes))) if draws is None else draws
    check_count("draws", count, MOST_DRAWS)
    model.check_per_attribute("ranking")
    model.check_plain("ranking")
    with threads(jobs):
        evidence = Evidence(grouped, model)
        supported, scores = evidence.supported(), -evidence.logs / len(evidence.binned) + 0.0
        others = np.delete(scores, supported).max(initial=0)
        needed = -evidence.threshold() / len(evidence.binned)
        cutoff = max(others, min(needed, (others + scores[supported].min(initial=np.inf)) / 2))
        if len((sample := Sample(evidence, np.sort(supported), model)).attributes):
            scores[sample.attributes] += np.maximum(_credits(sample, count, seed), 0)
        leaks = find_leaks(evidence)
    order = np.argsort(-scores, kind="stable")
    names = evidence.names(order)
    return Ranking(
        ranking=list(map(Rank, names, scores[order].tolist(), strict=True)),
        cutoff=float(cutoff),
        above=names[: len(supported)],
        evidence=evidence.p_values(),
        leaks=leaks,
        group=grouped.name,
        draws=count,
        target=table.target,
    )


def _credits(sample: Sample, count: int, seed: int) -> Floats:
    """Each attribute's mean gain in agreement over so many draws."""
    sampler = Sampler(PairProblem(sample.table, sample.model, None))

    def draw(part: slice) -> list[dict[int, Any]]:
        return [sampler.choose(np.random.default_rng([seed, it])) for it in range(count)[part]]

    totals = np.zeros(len(sample.attributes))
    for part in map_slices(draw, count, 1e6, stage="Drawing reducts"):
        for gains in part:
            totals[list(gains)] += list(gains.values())
    return totals / count
