"""Comparing methods over several tables by their ranks: Friedman's test, and Nemenyi's."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from roughkit.arrays import Floats
from roughkit.summary import Summary, Tabular, TextTable, counted, with_best
from roughkit.text import label

LEVEL = 0.05
_DECIMALS = 10  # scores that differ only by rounding are tied


@dataclass(frozen=True, repr=False)
class RankTest(Tabular):
    """Whether some methods differ over several tables, as `Experiment.ranks` returns it.

    The tests take the tables as independent, and each table's mean score as one observation.

    Attributes:
        mean_ranks: Each method's mean rank, where 1 is best and ties share their ranks.
        tables: The tables that count: those on which every one of these methods has a result.
        p_value: That of Friedman's test, for the hypothesis that all methods do equally well. For
            two methods it is that of the sign test.
        critical_difference: By how much two mean ranks must differ for Nemenyi's test at 5%.
        nemenyi: The p-value of that test for each two methods, adjusted for all the pairs.
        wins: For each two methods, on how many tables the first wins, ties and loses.

    References:
        J. Demšar, "Statistical comparisons of classifiers over multiple data sets", Journal of
            Machine Learning Research 7, 2006.

    Examples:
        >>> import roughkit as rk
        >>> tables = [rk.examples.clinic(60, seed) for seed in range(2)]  # generated data
        >>> methods = {"glucose": lambda table: ["glucose"], "none": lambda table: []}
        >>> test = rk.experiment(methods, tables, estimators=["tree"], folds=2).ranks()
        >>> test.mean_ranks, test.wins["glucose"]["none"], test.p_value
        ({'glucose': 1.0, 'none': 2.0}, (2, 0, 0), 0.5)
    """

    mean_ranks: dict[str, float]
    tables: list[str]
    p_value: float
    critical_difference: float
    nemenyi: dict[str, dict[str, float]]
    wins: dict[str, dict[str, tuple[int, int, int]]]

    def differs(self, method: str, other: str) -> bool:
        """Test whether two methods differ at the level of 5%.

        Args:
            method: One method's name.
            other: The other's.

        Returns:
            True if Friedman's test rejects, and Nemenyi's does for this pair.
        """
        return self.p_value <= LEVEL and self.nemenyi[method][other] <= LEVEL

    def _records(self) -> list[dict[str, Any]]:
        return [{"method": name, "mean_rank": it} for name, it in self.mean_ranks.items()]

    def summary(self) -> Summary:
        """Describe the tests for display.

        Returns:
            Each method's mean rank, and its wins, ties and losses against each other.
        """
        ranks = self.mean_ranks
        shown = with_best([f"{it:.2f}" for it in ranks.values()], [-it for it in ranks.values()])
        rows = [
            [label(name), rank]
            + [
                "/".join(map(str, tally)) * (other != name) + "*" * self.differs(name, other)
                for other, tally in self.wins[name].items()
            ]
            for name, rank in zip(ranks, shown, strict=True)
        ]
        test = "Friedman's test" if len(ranks) > 2 else "The sign test"
        verdict = "the methods differ" if self.p_value <= LEVEL else "too little evidence"
        return Summary(
            f"{test} on {counted(len(self.tables), 'table')}: p = {self.p_value:.2g}, {verdict}",
            [
                TextTable(["method", "mean rank", *map(label, ranks)], rows),
                "A cell has the wins, ties and losses of its line's method. * marks a difference "
                f"by Nemenyi's test at 5%, which takes {self.critical_difference:.2f} ranks.",
            ],
        )


def rank_test(scores: Floats, tables: Sequence[str], methods: Sequence[str]) -> RankTest:
    """Test a matrix of scores, higher being better, with a line per table."""
    from scipy import stats

    scores, (size, count) = scores.round(_DECIMALS), scores.shape
    ranks = stats.rankdata(-scores, axis=1).mean(axis=0)
    wins = (scores[:, :, None] > scores[:, None]).sum(axis=0)
    if not wins.any():
        p_value = 1.0
    elif count == 2:
        p_value = stats.binomtest(int(wins[0, 1]), int(wins.sum())).pvalue
    else:
        p_value = stats.friedmanchisquare(*scores.T).pvalue
    error, ranges = (
        math.sqrt(count * (count + 1) / 12 / size),
        stats.studentized_range(count, np.inf),
    )
    nemenyi = ranges.sf(abs(ranks[:, None] - ranks) / error)
    tallies = np.stack([wins, size - wins - wins.T, wins.T], axis=2)

    def named(items: Any) -> dict[str, Any]:
        return dict(zip(methods, items, strict=True))

    return RankTest(
        mean_ranks=named(ranks.tolist()),
        tables=list(tables),
        p_value=float(p_value),
        critical_difference=float(ranges.isf(LEVEL) * error),
        nemenyi=named(map(named, nemenyi.tolist())),
        wins=named(named(map(tuple, line)) for line in tallies.tolist()),
    )
