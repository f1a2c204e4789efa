"""Rule sets: inducing them from a decision table, showing them, and predicting with them."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from roughkit.arrays import NONE, Array, Floats, Integers, Mask
from roughkit.classifiers.predictor import Predictor, without_resampling
from roughkit.data.aligned import Rows
from roughkit.data.description import BY_WEIGHT
from roughkit.data.scale import HUGE, deviation
from roughkit.data.table import Table, check_table
from roughkit.execution import map_jobs, threads
from roughkit.io.drafts import replacing
from roughkit.machine import check_polars
from roughkit.relations.model import ColumnOptions, Model
from roughkit.rules.conditions import Condition, Test, Tests
from roughkit.rules.covering import BALANCE, cover
from roughkit.summary import Summarized, Summary, TextTable, counted, percent, plain, printable

if TYPE_CHECKING:
    import polars as pl

TEXT_FORMATS = (".txt", ".json")
_SHOWN = 25
_ROWS_AT_ONCE = 1 << 14


@dataclass(frozen=True, repr=False)
class Rule:
    """A decision rule: if all the conditions hold, then the decision.

    Attributes:
        conditions: The conditions. A rule with none covers every row.
        decision: The class that the rule concludes.
        support: The number of training rows that meet the conditions and belong to that class.
        confidence: Their share of all training rows that meet the conditions, by weight if the rows
            have weights.
        certain: Whether no training row of another class meets the conditions. A rule that is not
            certain is called possible.

    Examples:
        >>> import roughkit as rk
        >>> rule = rk.induce_rules(rk.examples.golf())[0]
        >>> rule
        humidity = high and outlook = sunny → no
        >>> rule.support, rule.confidence, rule.certain
        (3, 1.0, True)
    """

    conditions: list[Condition]
    decision: Any
    support: int
    confidence: float
    certain: bool

    def premise(self) -> str:
        """Write the conditions as text.

        Returns:
            The conditions joined by 'and', or an empty string if there are none.
        """
        return " and ".join(map(str, self.conditions))

    def __repr__(self) -> str:
        return printable(f"{self.premise() or 'always'} → {self.decision}")


@dataclass(frozen=True, repr=False)
class Explanation:
    """The prediction of a rule set for one row, with the rules behind it.

    Attributes:
        decision: The predicted class.
        rules: The rules that cover the row, whichever class they conclude. If none does, it holds
            the nearest partial match. It is empty only if the rule set is.
        partial: Whether no rule covers the row.

    Examples:
        >>> import roughkit as rk
        >>> golf = rk.examples.golf()
        >>> rk.induce_rules(golf).explain(golf)[0]
        no: by humidity = high and outlook = sunny → no
    """

    decision: Any
    rules: list[Rule]
    partial: bool

    def __repr__(self) -> str:
        how = "no rule covers the row; the nearest partial match is " if self.partial else "by "
        reason = (
            how + "; ".join(map(repr, self.rules))
            if self.rules
            else "no rules, so the commonest class"
        )
        return printable(f"{self.decision}: ") + reason


class Rules(Predictor, Summarized):
    """The decision rules that `induce_rules` found, which also predict new rows.

    It is a sequence of `Rule`, class by class, and within a class in the order of induction. In
    `predict` and `explain`, each rule that covers a row votes with the class distribution of the
    training rows that it covers. That distribution is smoothed and tilted toward rare classes, and
    purer rules weigh more. A row that no rule covers takes the vote of the nearest partial match.

    Attributes:
        rules: The rules, as a list.
        target: The name of the decision.
        rows: The number of training rows.
        covered: The share of the training rows that some rule covers.
        classes: The labels of the classes.
        priors: The share of each of `classes` in the training rows.
        schema: The training table's `Schema`, through which new rows are read.
        columns: The values of the training table's attributes.

    Examples:
        >>> import roughkit as rk
        >>> rules = rk.induce_rules(rk.examples.golf(), ["outlook", "humidity", "wind"])
        >>> rules.covered
        1.0
        >>> rules.predict({"outlook": ["overcast"], "humidity": ["high"], "wind": ["weak"]})
        ['yes']
    """

    def __init__(
        self,
        table: Table,
        copies: Integers,
        tests: Tests,
        found: Sequence[tuple[int, list[Test]]],
        *,
        weighted: bool,
    ) -> None:
        """Each row of the `table` stands for some `copies` in the table that the user gave."""
        decision = table.required_decision()
        super().__init__(table)
        self.target, self.rows = table.target, int(copies.sum())
        self._tests = [own for _, own in found]
        self._spreads = [
            min(2 * deviation(it.offsets()) / it.unit, HUGE) or 1 if it.numeric else 1
            for it in tests.columns
        ]
        fired = _fired(self._tests, tests.rows)
        self._is_weighted = weighted

        def by_class(weights: Array | None) -> Array:
            parts = [
                np.bincount(
                    decision.codes[it],
                    None if weights is None else weights[it],
                    len(decision.counts),
                )[1:]
                for it in fired
            ]
            return np.reshape(parts, (len(found), len(self.classes)))

        counts, masses = by_class(None), by_class(table.relative_weights)
        supports = by_class(copies) if self.rows > len(table) else counts
        self._evidence = counts[np.arange(len(found)), [label for label, _ in found]][:, None]
        self.covered = table.share(np.flatnonzero(fired.any(axis=0)))
        self.rules = [
            Rule(
                conditions=[test.condition(tests.columns[test.line]) for test in own],
                decision=self.classes[label],
                support=int(row[label]),
                confidence=float(mass[label] / mass.sum()),
                certain=bool(row[label] == row.sum()),
            )
            for (label, own), row, mass in zip(found, supports, masses, strict=True)
        ]
        # A rule votes with the class counts of its rows, smoothed and tilted toward rare classes.
        mean_weights = (masses.sum(axis=1) / counts.sum(axis=1))[:, None]
        votes = (masses / mean_weights + self.priors) / self.priors**BALANCE
        self._votes = votes / votes.sum(axis=1, keepdims=True)
        self._strengths = 1 / (1.02 - self._votes.max(axis=1, initial=0))

    @property
    def attributes(self) -> list[str]:
        """The attributes that the rules use, which are all that new rows need."""
        lines = sorted({test.line for own in self._tests for test in own})
        return [self.columns[line].name for line in lines]

    def __len__(self) -> int:
        return len(self.rules)

    def __iter__(self) -> Iterator[Rule]:
        return iter(self.rules)

    def __getitem__(self, index: int) -> Rule:
        return self.rules[index]

    def _weights(self, rows: Rows) -> tuple[Floats, Mask]:
        """The weight of each rule's vote on each row, and which rows no rule covers."""
        tests = [[test.among(rows) for test in own] for own in self._tests]
        weights = _fired(tests, rows) * self._strengths[:, None]
        uncovered = ~weights.any(axis=0)
        if uncovered.any() and self.rules:
            rest = rows.part(np.flatnonzero(uncovered))
            misses = np.array(
                [
                    sum(it.miss(rest, self._spreads[it.line]) for it in own) / len(own) ** 0.5
                    for own in tests
                ]
            )
            nearest = (misses - 0.02 * np.log(self._evidence)).argmin(axis=0)
            weights[nearest, np.flatnonzero(uncovered)] = 1
        return weights, uncovered

    def probabilities(self, rows: Rows) -> Floats:
        """Compute class probabilities from the rules' votes.

        Args:
            rows: New rows, already aligned with `columns`.

        Returns:
            An array with a row for each new row and a column for each of `classes`. If there are no
            rules, every row gets `priors`.
        """
        if not self.rules:
            return np.tile(self.priors, (rows.size, 1))
        parts = []
        for start in range(0, rows.size, _ROWS_AT_ONCE):
            weights, _ = self._weights(
                rows.part(np.arange(start, min(rows.size, start + _ROWS_AT_ONCE)))
            )
            parts.append(
                np.einsum("rx,rc->xc", weights, self._votes) / weights.sum(axis=0)[:, None]
            )
        return np.concatenate(parts)

    def explanations(self, rows: Rows) -> list[Explanation]:
        """Explain the predictions for encoded rows. `explain` takes a frame or a table instead.

        Args:
            rows: New rows, already aligned with `columns`.

        Returns:
            An `Explanation` for each row.
        """
        weights, uncovered = self._weights(rows)
        best = self.probabilities(rows).argmax(axis=1)
        return [
            Explanation(
                self.classes[label], [self.rules[r] for r in np.flatnonzero(own)], bool(partial)
            )
            for label, own, partial in zip(best, weights.T, uncovered, strict=True)
        ]

    def to_dict(self) -> dict[str, Any]:
        """Convert the rules to values that JSON can hold.

        Returns:
            A dictionary with the keys 'target', 'rows', 'covered' and 'rules'.
        """
        return {
            "target": self.target,
            "rows": self.rows,
            "covered": self.covered,
            "rules": plain(self.rules),
        }

    def to_text(self) -> str:
        """List every rule as text.

        Returns:
            One line per rule, with its support and confidence.
        """
        return "".join(
            f"{it!r}  (support {it.support}, confidence {percent(it.confidence)})\n" for it in self
        )

    def to_frame(self) -> "pl.DataFrame":
        """List every rule in a Polars frame.

        Returns:
            A frame with a row per rule and the columns 'conditions', 'decision', 'support',
            'confidence' and 'certain'. The first two hold text.
        """
        import polars as pl

        check_polars()
        schema = {
            "conditions": str,
            "decision": str,
            "support": int,
            "confidence": float,
            "certain": bool,
        }
        rows = [
            (it.premise(), str(it.decision), it.support, it.confidence, it.certain) for it in self
        ]
        return pl.DataFrame(rows, schema, orient="row")

    def write(self, path: str | PathLike[str]) -> None:
        """Write every rule to a file, replacing any file of that name.

        Args:
            path: The file. Its suffix chooses text (.txt), JSON (.json) or a table (such as .csv,
                .xlsx or .parquet).

        Raises:
            InputError: The suffix names no known format.
        """
        from roughkit.io.write import write_frame

        path = Path(path)
        if path.suffix.lower() not in TEXT_FORMATS:
            write_frame(self.to_frame(), path)
            return
        text = self.to_text() if path.suffix.lower() == ".txt" else json.dumps(self.to_dict())
        with replacing(path) as file:
            file.write(text.encode())

    def summary(self) -> Summary:
        """Summarize the rules for display.

        Returns:
            Up to 25 rules of the highest support, and the counts of certain and possible rules.
        """
        strongest = set(sorted(range(len(self)), key=lambda r: -self[r].support)[:_SHOWN])
        rows = [
            [f"{it.support:,}", percent(it.confidence), repr(it)]
            for r, it in enumerate(self)
            if r in strongest
        ]
        parts: list[TextTable | str] = [TextTable(["support", "confidence", "rule"], rows)]
        if len(self) > _SHOWN:
            parts.append(
                f"{counted(len(self) - _SHOWN, 'weaker rule')} hidden; `write()` writes them all."
            )
        certain = sum(rule.certain for rule in self)
        parts.append(
            f"{certain:,} certain and {len(self) - certain:,} possible; "
            f"together they cover {percent(self.covered)} of the rows."
            if self.rules
            else "No rule has enough evidence. `prune=False` gives rules all the same."
        )
        parts += [BY_WEIGHT] * self._is_weighted
        return Summary(
            f"{counted(len(self), 'rule')} for {self.target} ({counted(self.rows, 'row')})", parts
        )


def _fired(rules: Sequence[list[Test]], rows: Rows) -> Mask:
    """A matrix of rules by rows that says which rule covers which row."""
    fired = np.ones((len(rules), rows.size), bool)
    for line, tests in zip(fired, rules, strict=True):
        for test in tests:
            line &= test.passes(rows)
    return fired


def induce_rules(
    table: Table,
    attributes: Any = None,
    model: Model | None = None,
    *,
    prune: bool = True,
    jobs: int | None = None,
) -> Rules:
    """Induce certain and possible decision rules from a decision table.

    Each class is covered rule by rule, as in LEM2. A rule grows by the condition with the highest
    FOIL gain, and numeric thresholds are chosen as it grows, as in MODLEM, so the table needs no
    discretization. Redundant conditions and rules are then dropped. A rule is certain if it covers
    no row of another class, and possible otherwise. The pruning, which weighs a log-likelihood
    ratio against a description length, is this project's own.

    Args:
        table: A decision table with a nominal decision.
        attributes: The names of the attributes to use, or a reduct or a bireduct. By default, all
            attributes are used. With a bireduct, only its rows are used.
        model: Only its missing-value semantics matter. A missing value meets no condition under
            'unknown' (the default), every condition under 'any', and only 'is missing' under
            'value'.
        prune: Whether to keep only the conditions and rules that chance does not explain. Without
            pruning, every row is covered.
        jobs: The number of threads. By default, there is one per core.

    Returns:
        The `Rules`. With pruning there may be none.

    Raises:
        InputError: The table has no nominal decision, or `attributes` or the model names a column
            that cannot be used.

    Notes:
        For n rows and m attributes, choosing one condition takes
        O(n·m) time. Memory is O(n·(m + r)) for r rules.

    See Also:
        `find_reduct`: finds a small set of attributes to induce rules from.
        `roughkit.sklearn.RuleClassifier`: offers these rules as a scikit-learn estimator.

    References:
        J. W. Grzymala-Busse, "LERS - a system for learning from examples based on rough sets",
        Intelligent Decision Support, Springer, 1992.

        J. Stefanowski, "The rough set based rule induction technique for classification problems",
        6th European Congress on Intelligent Techniques and Soft Computing, 1998.

        J. R. Quinlan, "Learning logical definitions from relations", Machine Learning 5, 1990.

    Examples:
        >>> import roughkit as rk
        >>> rules = rk.induce_rules(rk.examples.golf())
        >>> [rule for rule in rules if rule.decision == "no"]
        [humidity = high and outlook = sunny → no, outlook = rain and wind = strong → no]
    """
    check_table(table)
    model = model or Model()
    if hasattr(attributes, "objects"):
        table = table.subset(np.flatnonzero(np.isin(table.objects, attributes.objects)))
    table = table.keeping(getattr(attributes, "attributes", attributes))
    weighted = table.relative_weights is not None
    table, copies = without_resampling(table) if table.has_classes else (table, NONE)
    concepts = list(table.classes().values())
    columns = table.attribute_columns()
    tests = Tests(
        columns, list(map(ColumnOptions(table, model).semantics, table.attributes)), len(table)
    )
    with threads(jobs):
        covers = map_jobs(
            lambda it: cover(tests, it, table.relative_weights, prune=prune),
            concepts,
            "Inducing rules",
        )
    found = [(label, rule) for label, rules in enumerate(covers) for rule in rules]
    return Rules(table, copies, tests, found, weighted=weighted)
