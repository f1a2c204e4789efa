"""The evidence that all rows give for each attribute: the one verdict that every result reports."""

import numpy as np

from roughkit.arrays import Floats, Integers, Mask
from roughkit.execution import report
from roughkit.relations.model import Model
from roughkit.relations.options import ColumnOptions
from roughkit.selection.bins import Binned
from roughkit.selection.boosting import Booster
from roughkit.selection.contrasts import Response, weigh_attributes
from roughkit.selection.groups import Grouped
from roughkit.selection.pairs import weigh_pairs

RISK = 0.05
NONE_SUPPORTED = "No column is supported by the data: there is too little evidence for any."
TOO_LITTLE = "Too little evidence, which does not rule out an effect"
_ALONE, _IN_A_PAIR, _WITH_OTHERS = np.log([0.8, 0.12, 0.4])
"""The share of the risk that each test gets. On pure noise only the first two are made; what they
leave is a margin for the approximate tails."""
_PROMISING, _MOST_PROMISING = 0.25, 8
"""The adjusted p-value up to which an attribute is nearly supported, and how many count."""
_MOST_ROUNDS, _TREES = 3, 4
_ROWS_PER_ATTRIBUTE, _MOST_MODELLED = 20, 30


class Evidence:
    """An adjusted p-value for each attribute.

    Each attribute is tested alone. Those not yet supported are then tested in pairs, and against
    the residuals of a model of the supported ones, for as long as that supports more.

    The p-values are adjusted by Holm's method, and those that it does not pass, among themselves,
    by Benjamini and Hochberg's. So strong attributes do not count as discoveries in that step.

    Attributes:
        binned: The rows and attributes. All arrays here are in the order of `binned.names`.
        logs: The log of each attribute's p-value, before adjusting for the number of attributes.
        alone: The same from the test of the attribute alone.
        missing: The same from the test of its missing values alone.
    """

    def __init__(self, grouped: Grouped, model: Model, *, together: bool = True) -> None:
        """Without `together`, the attributes are only tested alone."""
        report("Weighing the evidence")
        self.table, self.grouped = grouped.table, grouped
        self.options = ColumnOptions(self.table, model)
        self.decision = self.options.column(self.table.required_decision().name)
        self.binned = Binned(self.table, self.decision, grouped.codes)
        self.response = Response(self.binned.targets, self.binned.starts)
        everyone = np.arange(len(self.binned.names))
        self.alone, self.missing = weigh_attributes(self.binned, everyone, self.response)
        self.logs = np.minimum(self.alone - _ALONE, 0)
        if together:
            self.test_together()

    def test_together(self) -> None:
        """Test the attributes in pairs, and against the residuals of the supported ones."""
        booster, response = None, self.response
        most = int(np.clip(len(self.binned) // _ROWS_PER_ATTRIBUTE, 2, _MOST_MODELLED))
        for _ in range(_MOST_ROUNDS):
            supported, is_open = self.supported(), self._is_open()
            if not is_open.any():
                return
            if len(supported):
                booster = booster or Booster(self.binned)
                new = [a for a in supported.tolist() if a not in booster.columns]
                booster.add(new[: max(2, most - len(booster.columns))])
                booster.grow(_TREES)
                response = self._test_residuals(booster, np.flatnonzero(is_open))
                self._test_among_promising(booster)
            needed, is_open = self.threshold() + _IN_A_PAIR, self._is_open()
            for *pair, log_p in weigh_pairs(self.binned, self.order(), is_open, response, needed):
                self.logs[pair] = np.minimum(self.logs[pair], log_p - _IN_A_PAIR)
            if len(self.supported()) == len(supported):
                return

    def _test_residuals(self, booster: Booster, attributes: Integers) -> Response:
        """Test some attributes against the residuals of a model without them, and return those."""
        response = Response(booster.residuals, self.binned.starts)
        logs = weigh_attributes(self.binned, attributes, response)[0] - _WITH_OTHERS
        self.logs[attributes] = np.minimum(self.logs[attributes], logs)
        return response

    def _test_among_promising(self, booster: Booster) -> None:
        """Test each nearly supported attribute against a model that also has the other such ones.

        The terms of a sum hide one another: each looks weak until the others are accounted for.
        """
        adjusted = self._adjusted()
        is_near = (adjusted > np.log(RISK)) & (adjusted <= np.log(_PROMISING))
        promising = self.order()[is_near][:_MOST_PROMISING].tolist()
        for a in promising if len(promising) > 1 else ():
            wider = booster.fork()
            wider.add([b for b in promising if b != a])
            wider.revisit(wider.columns)
            self._test_residuals(wider, np.array([a]))

    def order(self) -> Integers:
        """The attributes, by falling evidence."""
        return np.argsort(self.logs, kind="stable")

    def _adjusted(self) -> Floats:
        """The logs of the adjusted p-values, in `order`."""
        logs = self.logs[self.order()]
        adjusted = np.maximum.accumulate(logs + np.log(np.arange(len(logs), 0, -1)))
        strong = np.count_nonzero(adjusted <= np.log(RISK))
        adjusted[strong:] = _rates(logs[strong:])
        return np.minimum(np.maximum.accumulate(adjusted), 0)

    def supported(self) -> Integers:
        """The attributes whose adjusted p-value is at most `RISK`, by falling evidence."""
        return self.order()[self._adjusted() <= np.log(RISK)]

    def _is_open(self) -> Mask:
        is_open = np.ones(len(self.logs), bool)
        is_open[self.supported()] = False
        return is_open

    def threshold(self) -> float:
        """An entry of `logs` that would be enough for one more attribute to be supported."""
        return float(np.log(RISK / max(1, len(self.logs) - len(self.supported()))))

    def p_values(self) -> dict[str, float]:
        """The adjusted p-value of each attribute, by name, in the table's order."""
        found = dict(zip(self.names(self.order()), np.exp(self._adjusted()).tolist(), strict=True))
        return {name: found[name] for name in self.table.attributes}

    def names(self, attributes: Integers | Mask) -> list[str]:
        """The names of some attributes."""
        return [self.binned.names[a] for a in np.arange(len(self.logs))[attributes].tolist()]


def _rates(logs: Floats) -> Floats:
    """Adjust the logs of rising p-values for the false discovery rate (Benjamini and Hochberg)."""
    rates = logs + np.log(len(logs) / np.arange(1, len(logs) + 1))
    return np.minimum.accumulate(rates[::-1])[::-1]


def spell_p(p: float) -> str:
    """An adjusted p-value for a table. Very small ones are not told apart."""
    return "<0.0001" if p < 1e-4 else f"{p:.4f}"
