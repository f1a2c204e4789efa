"""One decision rule, and the explanation of one prediction."""

from dataclasses import dataclass
from typing import Any

from roughkit.classifiers.predictor import NO_PREDICTION
from roughkit.relations.dominance import DOWN, UP
from roughkit.rules.conditions import Condition
from roughkit.text import printable

CONCLUSIONS = {0: "=", UP: "≥", DOWN: "≤"}
"""The operator of a rule's conclusion, by its direction."""


@dataclass(frozen=True, repr=False)
class Rule:
    """A decision rule: where all the conditions hold, its class is likelier.

    The figures are in-sample: they come from the rows to which the rule was fitted, and so flatter
    it. `induce_rules` gives held-out ones on request. Shares are by weight, if there are any.

    Attributes:
        conditions: The conditions. A rule with none covers every row.
        decision: The class that the rule speaks for.
        support: The number of training rows that meet the conditions and belong to that class.
        confidence: Their share of all training rows that meet the conditions.
        certain: Whether no training row of another class meets the conditions, or misses them only
            by a radius that the model states. A rule that is not certain is called possible.
        lift: The confidence divided by the class's share of all rows.
        recall: The share of the class's rows that meet the conditions.
        interval: Wilson's 95% interval of the confidence.
        weight: What the rule adds to the log-odds of its class.
        operator: '=' if the rule concludes that class. Under dominance it is '≥' or '≤', and the
            rule concludes at least or at most that class. The figures are then for that union.

    Examples:
        >>> import roughkit as rk
        >>> rule = rk.induce_rules(rk.examples.golf())[0]
        >>> rule
        humidity = high and outlook = sunny → no
        >>> rule.support, rule.confidence, rule.certain, round(rule.lift, 1), rule.recall
        (3, 1.0, True, 2.8, 0.6)
    """

    conditions: list[Condition]
    decision: Any
    support: int
    confidence: float
    certain: bool
    lift: float
    recall: float
    interval: tuple[float, float]
    weight: float
    operator: str = "="

    def premise(self) -> str:
        """Write the conditions as text.

        Returns:
            The conditions joined by 'and', or an empty string if there are none.
        """
        parts = {
            (it.attribute, it.operator, place * (it.operator not in (">", "≤"))): it
            for place, it in enumerate(self.conditions)
        }
        for name, _, _ in list(parts):
            if (name, ">", 0) in parts and (name, "≤", 0) in parts:
                ends = parts[name, ">", 0].value, parts.pop((name, "≤", 0)).value
                parts[name, ">", 0] = Condition(name, "between", ends)
        return " and ".join(map(str, parts.values()))

    def conclusion(self) -> str:
        """Write the conclusion as text.

        Returns:
            The class; under dominance, after 'at least' or 'at most'.
        """
        return {"=": "", "≥": "at least ", "≤": "at most "}[self.operator] + str(self.decision)

    def __repr__(self) -> str:
        return printable(f"{self.premise() or 'always'} → {self.conclusion()}")


@dataclass(frozen=True, repr=False)
class Explanation:
    """The prediction of a rule set for one row, with the rules that apply to the row.

    Attributes:
        decision: The predicted class; None if no attribute that the rules use is known.
        rules: The rules that cover the row, whichever class they speak for, heaviest first.
        partial: Whether no rule covers the row.
        against: Those of the `rules` whose conclusion excludes the predicted class.

    Examples:
        >>> import roughkit as rk
        >>> golf = rk.examples.golf()
        >>> rk.induce_rules(golf).explain(golf)[0]
        no: by humidity = high and outlook = sunny → no
    """

    decision: Any
    rules: list[Rule]
    partial: bool
    against: list[Rule]

    def __repr__(self) -> str:
        if self.decision is None:
            return NO_PREDICTION
        own = "; ".join(repr(it) for it in self.rules if it not in self.against)
        others = "; ".join(map(repr, self.against))
        reason = (
            f"by {own}" if own else "no rule for it applies, but it is the likeliest without one"
        )
        reason = (
            reason if self.rules else "no rule applies, and such rows are likeliest of this class"
        )
        return printable(f"{self.decision}: ") + reason + f"; despite {others}" * bool(others)
