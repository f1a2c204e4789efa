"""Which way each ordered column runs with an ordered decision, by Spearman's rank correlation."""

from collections.abc import Sequence
from statistics import NormalDist
from typing import Any

import numpy as np

from roughkit.arrays import Floats
from roughkit.data.column import Column
from roughkit.summary import TextTable

_RISK = 0.05


def find_trends(
    columns: Sequence[Column], decision: Column | None, weights: Floats | None
) -> dict[str, dict[str, Any]]:
    """For each numeric or ordinal column, its 'direction' and 'correlation'.

    The direction is 'increasing', 'decreasing' or 'unclear'. On noise, at most about one table in
    twenty has a column that is not unclear.
    """
    ordered = [it for it in columns if it.numeric]
    if decision is None or not decision.holds_numbers or not ordered:
        return {}
    needed, found = NormalDist().inv_cdf(1 - _RISK / (2 * len(ordered))), {}
    weights = np.ones(len(decision.codes)) if weights is None else weights
    usual = _ranks(decision, weights)
    for column in ordered:
        own = weights * (column.codes > 0) if column.counts[0] else weights
        xs, ys = _ranks(column, own), _ranks(decision, own) if column.counts[0] else usual
        terms, spreads = own * xs * ys, (own @ (xs * xs)) * (own @ (ys * ys))
        # The first variance is that under shuffling. The second is larger where a few rows decide.
        variance = max(spreads * (own @ own) / own.sum() ** 2, terms @ terms)
        total, way = terms.sum(), "unclear"
        if abs(total) > needed * np.sqrt(variance):
            way = "increasing" if total > 0 else "decreasing"
        correlation = float(np.clip(total / np.sqrt(spreads), -1, 1)) if spreads else 0.0
        found[column.name] = {"direction": way, "correlation": correlation}
    return found


def _ranks(column: Column, weights: Floats) -> Floats:
    """Each row's midrank as a share of the weight, less a half."""
    masses = np.bincount(column.codes, weights)
    return ((np.cumsum(masses) - masses / 2) / masses.sum() - 0.5).round(15)[column.codes]


def describe_trends(trends: dict[str, dict[str, Any]], target: str | None) -> list[TextTable | str]:
    """A table of the trends, with a sentence on how to read it."""
    rows = [[name, it["direction"], f"{it['correlation']:z.2f}"] for name, it in trends.items()]
    return [
        TextTable(["column", f"with {target}", "rank correlation"], rows),
        "Each column is taken alone; beside the others it may run another way.",
    ] * bool(trends)
