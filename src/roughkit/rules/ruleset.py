"""A set of weighted rules: showing it, saving it, and predicting with it."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from roughkit.approximation.unions import Union
from roughkit.arrays import Floats, Mask
from roughkit.classifiers.performance import Performance
from roughkit.classifiers.predictor import Predictor
from roughkit.data.aligned import Rows
from roughkit.data.column import Column
from roughkit.data.description import BY_WEIGHT
from roughkit.data.scale import Threshold
from roughkit.data.table import Table
from roughkit.io.drafts import replacing
from roughkit.machine import check_polars
from roughkit.rules.conditions import MISSING, OPERATORS, Test, conditions_of, covered
from roughkit.rules.rule import CONCLUSIONS, Explanation, Rule
from roughkit.summary import Summary, Tabular, TextTable, counted, percent, plain

if TYPE_CHECKING:
    import polars as pl

TEXT_FORMATS = (".txt", ".json")
_SHOWN = 25
_DIRECTIONS = {operator: direction for direction, operator in CONCLUSIONS.items()}


class Rules(Predictor, Tabular):
    """The decision rules that `induce_rules` found, which also predict new rows.

    It is a sequence of `Rule`, class by class, and within a class in the order of induction. The
    log-odds of a class are its intercept plus the weights of its rules that cover the row. That
    gives probabilities at the classes' true shares. `predict` and `explain` divide them by those
    shares, so that rare classes are predicted too.

    Attributes:
        rules: The rules, as a list.
        intercepts: The intercept of each of `classes`; under dominance, of each upward union.
        is_cover: Whether the rules are the exact cover, and so were not tested against chance.
        validation: The `Performance` on held-out rows, if it was asked for; otherwise None.
        target: The name of the decision.
        rows: The number of training rows.
        covered: The share of the training rows that some rule covers.
        classes: The labels of the classes.
        priors: The share of each of `classes` in the training rows.
        schema: The training table's `Schema`, through which new rows are read.

    Examples:
        >>> import roughkit as rk
        >>> rules = rk.induce_rules(rk.examples.golf(), ["outlook", "humidity", "wind"])
        >>> rules.covered
        1.0
        >>> rules.predict({"outlook": ["overcast"], "humidity": ["high"], "wind": ["weak"]})
        ['yes']
    """

    validation: Performance | None = None
    _WEIGHT = "what the rule adds to its log-odds"

    def __init__(
        self,
        table: Table,
        rules: Sequence[tuple[Rule, list[Test]]],
        intercepts: Floats,
        *,
        covered: float,
        is_cover: bool,
    ) -> None:
        super().__init__(table)
        self.rules, self._tests = [it for it, _ in rules], [it for _, it in rules]
        self.intercepts, self.covered, self.is_cover = intercepts, covered, is_cover
        self.rows, self._is_weighted = len(table), table.relative_weights is not None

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

    def conclusion(self, rule: Rule) -> Union:
        """Find the classes that a rule concludes.

        Args:
            rule: One of these rules.

        Returns:
            Its direction, which is 0 for a single class, and the position of its class.
        """
        return Union(_DIRECTIONS[rule.operator], self.classes.index(rule.decision))

    def covering(self, rows: Rows) -> Iterator[Mask]:
        """Find the rows that each rule covers.

        Args:
            rows: New rows, as `align` gives them.

        Returns:
            For each rule in turn, a flag per row.
        """
        return (covered(tests, rows.columns, rows.size) for tests in self._tests)

    def are_blank(self, rows: Rows) -> Mask:
        """Find the rows that have no prediction.

        Args:
            rows: New rows, as `align` gives them.

        Returns:
            For each row, whether all of the `attributes` are missing. Under a rule that says 'is
            missing', that counts as a known value.
        """
        if any(test.operator == MISSING for own in self._tests for test in own):
            return np.zeros(rows.size, bool)
        return super().are_blank(rows) & (bool(self.attributes) or not self.rules)

    def _probabilities(self, rows: Rows) -> Floats:
        odds = np.repeat(self.intercepts[:, None], rows.size, axis=1)
        for rule, applies in zip(self.rules, self.covering(rows), strict=True):
            odds[self.conclusion(rule).place] += applies * rule.weight
        np.exp(np.subtract(odds, odds.max(axis=0), out=odds), out=odds)
        return np.divide(odds, sum(odds), out=odds).T  # sum() adds in one order for any batch

    def explanations(self, rows: Rows) -> list[Explanation]:
        """Explain the predictions for encoded rows. `explain` takes a frame or a table instead.

        Args:
            rows: New rows, as `align` gives them.

        Returns:
            An `Explanation` for each row.
        """
        order = np.argsort([-it.weight for it in self.rules], kind="stable")
        applies = np.array(list(self.covering(rows)), bool).reshape(-1, rows.size)[order].T
        keys = list(zip(self.guesses(rows), map(bytes, np.ascontiguousarray(applies)), strict=True))
        found = {}
        for guess, flags in dict.fromkeys(keys):
            own = [self.rules[r] for r in order[np.frombuffer(flags, bool)]]
            shown = own if guess is not None else []
            against = [
                it for it in shown if not self.conclusion(it).holds(self.classes.index(guess))
            ]
            found[guess, flags] = Explanation(guess, shown, not own, against)
        return [found[key] for key in keys]

    def to_data(self) -> dict[str, Any]:
        """Describe the classifier for a saved model.

        Returns:
            Values that JSON can hold, with the exact thresholds, and with no row's values.
        """
        rules = [
            plain(rule) | {"conditions": [it.to_data(self.columns) for it in tests]}
            for rule, tests in zip(self.rules, self._tests, strict=True)
        ]
        about = {"rows": self.rows, "covered": self.covered, "is_cover": self.is_cover}
        learnt = {"intercepts": self.intercepts.tolist(), "rules": rules}
        return super().to_data() | about | {"weighted": self._is_weighted} | learnt

    def _restore(self, data: Mapping[str, Any]) -> None:
        self.rows, self.covered, self.is_cover = data["rows"], data["covered"], data["is_cover"]
        self.intercepts, self._is_weighted = np.array(data["intercepts"], float), data["weighted"]
        self.columns = [_column_of(it) for it in self.schema.fields if it.name in self.missing]
        self._tests = [[self._test(it) for it in rule["conditions"]] for rule in data["rules"]]
        self.rules = [
            replace(
                Rule(**rule),
                conditions=conditions_of(tests, self.columns, merge=not self.is_cover),
                interval=tuple(rule["interval"]),
            )
            for rule, tests in zip(data["rules"], self._tests, strict=True)
        ]

    def _test(self, data: Mapping[str, Any]) -> Test:
        line = [it.name for it in self.columns].index(data["attribute"])
        operator = OPERATORS.index(data["operator"])
        if "place" in data:
            threshold = Threshold(Fraction(*data["place"]), data["shown"])
            return Test(line, operator, (), threshold, data["missing"])
        labels = self.columns[line].labels()
        return Test(
            line,
            operator,
            tuple(labels.index(it) + 1 for it in data["labels"]),
            None,
            data["missing"],
        )

    def to_dict(self) -> dict[str, Any]:
        """Convert the rules to values that JSON can hold.

        Returns:
            A dictionary with the keys 'target', 'rows', 'covered', 'is_cover', 'intercepts',
            'rules' and 'validation'.
        """
        intercepts = self._named_intercepts()
        found = {name: getattr(self, name) for name in ("target", "rows", "covered", "is_cover")}
        return plain(
            found | {"intercepts": intercepts, "rules": self.rules, "validation": self.validation}
        )

    def _named_intercepts(self) -> dict[Any, float]:
        return dict(zip(self.classes, self.intercepts, strict=True))

    def to_text(self) -> str:
        """List every rule as text.

        Returns:
            One line per rule, with its support and its in-sample confidence.
        """
        return "".join(
            f"{it!r}  (support {it.support}, in-sample confidence {percent(it.confidence)})\n"
            for it in self
        )

    def to_frame(self) -> "pl.DataFrame":  # noqa: UP037 (`inspect.signature` would evaluate it)
        """List every rule in a Polars frame.

        Returns:
            A frame with a row per rule and the columns 'conditions' and 'decision', as text, and
            'support', 'confidence', 'certain', 'lift', 'recall' and 'weight'. With a `validation`,
            'held_out_confidence' and 'held_out_recall' follow.
        """
        import polars as pl

        check_polars()
        types: dict[str, Any] = {"support": int, "confidence": float, "certain": bool}
        types |= dict.fromkeys(("lift", "recall", "weight"), float)
        columns = [
            pl.Series("conditions", [it.premise() for it in self], pl.String),
            pl.Series("decision", [it.conclusion() for it in self], pl.String),
            *(
                pl.Series(name, [getattr(it, name) for it in self], kind)
                for name, kind in types.items()
            ),
        ]
        for name in ("confidence", "recall") if self.validation else ():
            assert self.validation is not None
            columns.append(
                pl.Series(
                    f"held_out_{name}",
                    [getattr(it, name) for it in self.validation.rules],
                    pl.Float64,
                )
            )
        return pl.DataFrame(columns)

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

    def _grid(self) -> TextTable:
        rows = [
            [
                str(r),
                it.premise(),
                it.conclusion(),
                f"{it.support:,}",
                percent(it.confidence),
                f"{it.lift:.1f}",
            ]
            for r, it in enumerate(self, 1)
        ]
        return TextTable(["", "if", "then", "support", "in-sample confidence", "lift"], rows)

    def summary(self) -> Summary:
        """Summarize the rules for display.

        Returns:
            Up to 25 rules of the highest support with their figures, and any validation.
        """
        shown = sorted(sorted(range(len(self)), key=lambda r: -self[r].support)[:_SHOWN])
        rows = [
            [
                str(r + 1),
                f"{it.support:,}",
                percent(it.confidence),
                f"{it.lift:.1f}",
                percent(it.recall),
                f"{it.weight:.2f}",
                repr(it),
            ]
            for r, it in ((r, self[r]) for r in shown)
        ]
        header = ["", "support", "confidence", "lift", "recall", "weight", "rule"]
        parts: list[TextTable | str] = [TextTable(header, rows)]
        if len(self) > _SHOWN:
            parts.append(
                f"{counted(len(self) - _SHOWN, 'weaker rule')} hidden; `write()` writes them all."
            )
        parts += [*self._legend(), *[BY_WEIGHT] * self._is_weighted]
        if self.validation:
            held_out = self.validation.summary()
            parts += [
                "",
                held_out.title,
                *held_out.parts,
                *(self.validation.describe_rules(shown) if shown else ()),
            ]
        return Summary(
            f"{counted(len(self), 'rule')} for {self.target} ({counted(self.rows, 'row')})", parts
        )

    def _legend(self) -> list[str]:
        if not self.rules:
            return ["No rule has enough evidence. `prune=False` gives rules all the same."]
        certain = sum(it.certain for it in self)
        return [
            f"{certain:,} certain and {len(self) - certain:,} possible; "
            f"together they cover {percent(self.covered)} of the rows.",
            *["This is the exact cover of these rows, and no rule was tested against chance."]
            * self.is_cover,
            f"lift: confidence over the conclusion's share. weight: {self._WEIGHT}.",
            "These figures are in-sample, and so flatter the rules.",
        ]


def _column_of(field: Any) -> Column:
    """A column without rows or numbers, that is enough to align new rows of a schema's field."""
    labels = np.fromiter(field.levels if field.type == "nominal" else (), object)
    column = Column(
        field.name,
        np.empty(0, np.int32),
        labels,
        np.zeros(len(labels) + 1, np.int64),
        field.type != "nominal",
    )
    return column._replace(levels=field.levels if field.type == "ordinal" else ())
