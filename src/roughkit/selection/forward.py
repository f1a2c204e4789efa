"""Choosing attributes for prediction: by soft granules on a sample, then by all rows' residuals."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np

from roughkit._engine import (
    MOST_SOFT_ROWS,
    SoftGranules,
    TableGranulation,
    fit_model,
    unmerged_rows,
)
from roughkit.arrays import Floats, Integers
from roughkit.execution import report
from roughkit.greedy import TIE, State, grow
from roughkit.relations.model import Model
from roughkit.selection.boosting import Booster
from roughkit.selection.contrasts import Response, weigh_attributes
from roughkit.selection.evidence import RISK, Evidence
from roughkit.selection.pairs import weigh_pairs
from roughkit.selection.sample import Sample

_SHORTLIST = 500
_LEAST_GAIN = 0.1
"""The gain in nats that an attribute needs on the sample."""
_LEAST_SHARE = 1e-4
"""The share of the decision's variance that an attribute must explain on all rows."""
_RIVALS, _PARTS = 3, 3
_CONFIRMING_RISK = 0.01
_TREES, _GROW_AFTER = 4, 1.25
_MOST_SWEEPS, _UNFIT = 5, 0.2

Gains = dict[int, float]
"""Attributes in the order of choice, each with its gain in nats per row."""


def choose(evidence: Evidence, model: Model, required: Sequence[int], wanted: int | None) -> Gains:
    """The required attributes, then the supported ones that add to them; or `wanted` in all."""
    supported, rows, start = (
        evidence.supported(),
        evidence.binned.rows,
        dict.fromkeys(required, 0.0),
    )
    search = partial(_by_soft_granules, evidence, model, wanted)
    chosen = search(start, supported)
    if not wanted and len(rows) <= MOST_SOFT_ROWS and len(supported) >= _RIVALS * len(chosen) > 0:
        # Among so many, a few fit these rows partly by luck. Parts of the rows show their equals.
        for part in range(_PARTS):
            others = rows[np.arange(len(rows)) * _PARTS // len(rows) != part]
            chosen |= search(start, supported, others) | chosen
    chosen = _by_residuals(evidence, chosen, len(required), wanted)
    for candidates in supported, evidence.order():
        if len(chosen) < (wanted or 0):
            chosen = search(chosen, candidates, fill=True) | chosen
    rest = (a for a in evidence.order().tolist() if a not in chosen)  # empty in the sample
    return chosen | {next(rest): 0.0 for _ in range((wanted or 0) - len(chosen))}


def _by_soft_granules(
    evidence: Evidence,
    model: Model,
    wanted: int | None,
    first: Gains,
    candidates: Integers,
    rows: Integers | None = None,
    *,
    fill: bool = False,
) -> Gains:
    """Continue `first` while a candidate gains enough; with `fill`, until there are `wanted`."""
    shortlist = sorted({*first, *candidates[: max(_SHORTLIST, wanted or 0)].tolist()})
    sample = Sample(evidence, np.array(shortlist, np.int64), model, rows)
    if not len(sample.attributes):
        return first
    granules = fit_model(sample.table, sample.model, unmerged_rows(len(sample.table)))
    soft = SoftGranules.start(sample.table.required_decision(), sample.groups)
    places = {a: place for place, a in enumerate(sample.attributes.tolist())}
    most = (wanted or len(shortlist)) - len(first.keys() - places)
    state = _Predictive(granules, soft, (), most, fill)
    for a in filter(places.__contains__, first):
        state = state.add([places[a]])
    left = [place for a, place in places.items() if a not in first]
    steps = grow(state, left, lambda tied: -evidence.logs[sample.attributes[tied]])[1].steps
    return first | {int(sample.attributes[a]): gain / len(sample.table) for a, gain in steps}


@dataclass(frozen=True, eq=False)
class _Predictive(State):
    """A search state that scores attributes by the leave-one-out votes of soft granules."""

    granules: TableGranulation
    soft: SoftGranules
    steps: tuple[tuple[int, float], ...]
    most: int
    fill: bool

    @cached_property
    def _trial(self) -> tuple[Floats, Integers]:
        gains, halvings, _ = self.soft.trial(self.granules, np.arange(self.granules.fitted.width))
        # A twin of a chosen attribute only sharpens the vote, as that attribute would again.
        again = gains[[a for a, _ in self.steps]]
        is_twin = np.isclose(gains[:, None], again, TIE, 0).any(axis=1)
        return np.where(is_twin, -np.inf, gains), halvings

    @property
    def reached(self) -> bool:
        return len(self.steps) >= self.most or not (self.fill or self._trial[0].max() > _LEAST_GAIN)

    def gains(self, candidates: Integers) -> Floats:
        return np.maximum(self._trial[0][candidates], -1e300)

    def add(self, attributes: Sequence[int]) -> Self:
        (a,), (gains, halvings) = attributes, self._trial
        step = a, float(gains[a]) if np.isfinite(gains[a]) else 0.0
        soft = self.soft.add(self.granules, a, int(halvings[a]))
        return replace(self, soft=soft, steps=(*self.steps, step))


class _Residuals:
    """What a model of the chosen attributes leaves unexplained on all rows."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence, self._booster, self._grown_at = evidence, Booster(evidence.binned), 0
        self.chosen: Gains = {}

    def add(self, attributes: Sequence[int]) -> None:
        """Choose some attributes, which share the gain."""
        before = self._booster.loss()
        self._booster.add(attributes)
        if len(attributes) > 1 or len(self._booster.columns) > _GROW_AFTER * self._grown_at:
            self._booster.grow(_TREES)
            self._grown_at = len(self._booster.columns)
        self.chosen |= dict.fromkeys(attributes, (before - self._booster.loss()) / len(attributes))

    def best(self, candidates: Integers, risk: float) -> list[int]:
        """The candidate that tells most about the residuals, if it tells enough."""
        binned, chosen = self._evidence.binned, np.array(list(self.chosen), np.int64)
        for _ in range(_MOST_SWEEPS):
            response, needed = self._response(risk / len(candidates))
            if (logs := weigh_attributes(binned, candidates, response)[0]).min() > needed:
                return []
            # The candidate may only stand in for what the model has yet to learn from the chosen.
            unfit = chosen[weigh_attributes(binned, chosen, response)[0] < logs.min() * _UNFIT]
            if not len(unfit):
                break
            self._booster.revisit(unfit.tolist())
        return [int(candidates[logs.argmin()])]

    def best_pair(self, candidates: Integers) -> list[int]:
        """The one or two candidates in the strongest interaction, if it tells enough."""
        binned, (response, needed) = self._evidence.binned, self._response(RISK / len(candidates))
        is_open = np.isin(np.arange(len(binned.names)), candidates)
        pairs = weigh_pairs(
            binned, np.array([*self.chosen, *candidates]), is_open, response, needed
        )
        best = min(pairs, key=lambda it: it.log_p, default=None)
        return [a for a in best[:2] if is_open[a]] if best and best.log_p <= needed else []

    def _response(self, risk: float) -> tuple[Response, float]:
        """The residuals, and the log p-value of a gain that is neither chance nor slight."""
        binned = self._evidence.binned
        response = Response(self._booster.residuals, binned.starts)
        unexplained = (
            np.square(response.spreads).sum() / np.square(self._evidence.response.spreads).sum()
        )
        return response, min(np.log(risk), -_LEAST_SHARE * len(binned) / 2 / max(unexplained, TIE))


def _by_residuals(evidence: Evidence, first: Gains, required: int, wanted: int | None) -> Gains:
    """Check `first` on all rows if it rests on a sample, and add what tells about the residuals."""
    supported, is_sampled = evidence.supported(), len(evidence.binned) > MOST_SOFT_ROWS
    if not is_sampled and np.isin(supported, list(first)).all():
        return first
    residuals = _Residuals(evidence)
    if not is_sampled and first:
        residuals.add(list(first))
        residuals.chosen = dict(first)
    for place, a in enumerate(first if is_sampled else ()):
        if place < required or residuals.best(np.array([a]), _CONFIRMING_RISK):
            residuals.add([a])
    while len(left := _others(evidence, supported, list(residuals.chosen))):
        report("Choosing columns", len(residuals.chosen))
        is_full = len(residuals.chosen) >= (wanted or np.inf)
        if is_full or not (new := residuals.best(left, RISK) or residuals.best_pair(left)):
            break
        residuals.add(new)
    return dict(list(residuals.chosen.items())[:wanted])


def _others(evidence: Evidence, candidates: Integers, chosen: list[int]) -> Integers:
    """The candidates that are neither chosen, nor the twin of a chosen attribute."""
    bins, left = evidence.binned.bins, candidates[~np.isin(candidates, chosen)]
    is_alike = np.isclose(evidence.alone[left, None], evidence.alone[chosen], TIE, 0)
    twins = [
        left[i]
        for i, j in zip(*np.nonzero(is_alike), strict=True)
        if len(np.unique(bins[left[i]] * np.int32(256) + bins[chosen[j]]))
        == np.count_nonzero(evidence.binned.counts[chosen[j]])
    ]
    return left[~np.isin(left, twins)]
