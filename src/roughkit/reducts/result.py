"""The result of a search for one reduct, with its attributes ordered by information gain."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from roughkit._engine import TableGranulation
from roughkit.arrays import NONE, Floats
from roughkit.data.description import BY_WEIGHT, describe_omissions
from roughkit.errors import listing
from roughkit.execution import report
from roughkit.greedy import TIE, pick
from roughkit.reducts.problem import Problem
from roughkit.summary import Summarized, Summary, TextTable, counted, percent


@dataclass(frozen=True)
class Step:
    """One attribute of a reduct, with the measures of the attributes up to and including it.

    Attributes:
        attribute: The name of the attribute.
        dependency: The share of the rows that are in the positive region of these attributes.
        explained: Their information gain as a share of that of all attributes, clipped to the range
            from 0 to 1. It is 1 if all attributes together gain nothing.
        estimated: Whether `explained`, and perhaps the choice of this attribute as the next, rest
            on a sample of the rows. `dependency` is always exact.

    Examples:
        >>> import roughkit as rk
        >>> golf = rk.examples.golf()
        >>> step = rk.find_reduct(golf).steps[1]
        >>> step.attribute, round(step.dependency, 2), round(step.explained, 2)
        ('humidity', 0.64, 0.64)
    """

    attribute: str
    dependency: float
    explained: float
    estimated: bool


class Path(NamedTuple):
    """Some attributes in turn, and each distinct row's degree in their positive region."""

    steps: list[Step]
    positive: Floats
    dependency: float
    full_dependency: float


def most_telling_first(
    problem: Problem, attributes: Sequence[int], *, in_order: bool = False
) -> Path:
    """Take the attributes `in_order`, or so that each raises the entropy score most."""
    granules: TableGranulation = problem.empty
    left = np.array(attributes if in_order else sorted(attributes), np.int64)
    path: list[tuple[int, float, float, bool]] = []
    while len(left):
        report("Ordering the columns", len(path), len(attributes))
        tried = left[: 1 if in_order else None]
        scores, exact = granules.weighted_trial(tried)
        best = pick(tried, [scores.entropy], problem.merit)
        granules = granules.add([best])
        path.append((best, granules.dependency, scores.entropy[tried == best].item(), exact))
        left = left[left != best]
    full = granules.add(problem.others(attributes))
    positive = np.ones(len(granules))
    positive[granules.inconsistent] = 0
    if not path:
        return Path([], positive, granules.dependency, full.dependency)
    ends, are_exact = zip(*(it.weighted_trial(NONE) for it in (problem.empty, full)), strict=True)
    low, high = (it.entropy.item() for it in ends)
    gain = high - low
    steps = []
    for attribute, certain, entropy, exact in path:
        share = (entropy - low) / gain if gain > TIE * -low else 1.0
        steps.append(
            Step(
                problem.fitted.table.attributes[attribute],
                certain,
                1.0 if share > 1 - TIE else max(share, 0.0),
                not (exact and all(are_exact)),
            )
        )
    return Path(steps, positive, granules.dependency, full.dependency)


_PROMISES = {
    "discernibility": "tells the classes apart as well as all do",
    "dependency": "keeps as many rows certain as all do",
    "approximations": "keeps the lower approximation of every union of classes",
    "entropy": "says as much about the decision as all do",
    "boundary": "leaves the same part of the concept in the boundary as all do",
    "granules": "puts the same part of the concept in each granule as all do",
}


@dataclass(frozen=True)
class Certain:
    """The size of one decision class, and of its part of the positive region under a reduct.

    Attributes:
        label: The value of the decision.
        rows: The number of rows in the class.
        certain: How many of them are in the positive region.
        share: Their share of the class, by weight if the rows have weights.

    Examples:
        >>> import roughkit as rk
        >>> golf = rk.examples.golf()
        >>> rk.find_reduct(golf, epsilon=0.4).classes
        [Certain(label='no', rows=5, certain=3), Certain(label='yes', rows=9, certain=6)]
    """

    label: Any
    rows: int
    certain: int
    share: float = field(repr=False)


@dataclass(frozen=True, repr=False, kw_only=True)
class Reduct(Summarized):
    """A set of attributes that scores as high as all of them, none of which can be dropped.

    `find_reduct` returns it, and gives the definition. Required attributes may be redundant.

    Attributes:
        attributes: The names of the reduct's attributes. Each is the one, of those left, that adds
            most information about the decision to those before it.
        core: The attributes without which all the others together score lower than the full set, in
            column order. It does not depend on `epsilon`.
        required: The attributes that were to be kept in any case.
        witnesses: For each attribute that is not required, the numbers of two disagreeing rows that
            no other attribute of the reduct discerns. It is filled only for 'discernibility' and
            'dependency', with `epsilon` 0 and a per-attribute model.
        dependency: The share of the rows that are in the positive region of the reduct.
        full_dependency: The same share under all candidates.
        steps: The measures after each attribute, in the order of `attributes`.
        classes: The positive region by decision class; empty unless the decision is nominal.
        rows: The number of rows in the table.
        dropped: The number of rows that the table left out because their decision is missing.
        target: The name of the decision, or None if there is none.
        candidates: The attributes that could be chosen.
        set_aside: The columns that were no candidates, each with the reason.
        radii: The radius of each numeric column, in its own units.
        cuts: The cuts of each numeric attribute. A cut is midway between two values, and a value
            equal to it counts as below it. It is text if no float lies between two times, and the
            last level below it for an ordinal attribute.
        printed_cuts: The cuts of the reduct's attributes, as text with few digits. They split the
            rows in the same way.
        dates: The columns whose radii and cuts are in days; for points in time, days since 1970.
        ordinal: The ordinal columns, whose radii count in ranks.
        directions: Under dominance, 'increasing' or 'decreasing' for each criterion.
        weighted: Whether the rows differ in weight, so that every share is one of weight.
        preserve: The name of the criterion.
        epsilon: The share of the score's rise that could be lost; 0 for an exact reduct.
        model: A description of the model.
        fuzzy: Whether the model is fuzzy. A dependency is then a mean degree, `radii` holds the
            scales, and the attributes are ordered and explained by the dependency.
        search: 'greedy', or 'forward', under which the attributes stand in the order of choice.
        minimal: Whether they reach the goal, and no subset with the required ones does; None if
            that is not proved.

    Examples:
        >>> import roughkit as rk
        >>> golf = rk.examples.golf()
        >>> reduct = rk.find_reduct(golf)
        >>> reduct.attributes, reduct.core, reduct.dependency
        (['outlook', 'humidity', 'wind'], ['outlook', 'wind'], 1.0)
    """

    attributes: list[str]
    core: list[str]
    required: list[str]
    witnesses: dict[str, tuple[int, int]]
    dependency: float
    full_dependency: float
    steps: list[Step]
    classes: list[Certain]
    rows: int
    dropped: int
    target: str | None
    candidates: list[str]
    set_aside: dict[str, str]
    radii: dict[str, float]
    cuts: dict[str, list[Any]]
    printed_cuts: dict[str, list[str]]
    dates: list[str]
    ordinal: list[str]
    directions: dict[str, str]
    weighted: bool
    preserve: str
    epsilon: float
    model: str
    fuzzy: bool
    search: str
    minimal: bool | None

    def to_dict(self) -> dict[str, Any]:
        """Convert the result to values that JSON can hold.

        Returns:
            One entry per field. The key of `attributes` is 'reduct'.
        """
        entries = super().to_dict()
        return {"reduct": entries.pop("attributes"), **entries}

    def summary(self) -> Summary:
        """Describe the result for display.

        Returns:
            The verdict, what each attribute adds, and the positive region by class.
        """
        title = f"Keep {len(self.attributes):,} of {counted(len(self.candidates), 'column')}"
        subject = "to tell the rows apart" if self.target is None else f"for {self.target}"
        classes = [
            [str(it.label), f"{it.rows:,}", f"{it.certain:,}", percent(it.share)]
            for it in self.classes
        ]
        return Summary(
            f"{title} {subject} ({counted(self.rows, 'row')})",
            [
                *self.claims(),
                *self.verdict()[1:],
                self.step_table(),
                TextTable([str(self.target), "rows", "certain", "share"], classes),
                *self._legend(),
                *[BY_WEIGHT] * self.weighted,
                *describe_omissions(self.dropped, self.set_aside),
                f"Model: {self.model}; preserves {self.preserve}.",
            ],
        )

    @property
    def _is_numeric(self) -> bool:
        return self.target is not None and not self.classes

    def step_table(self, *, shares: bool = True) -> TextTable:
        """Tabulate the attributes with their roles, radii and cuts.

        Args:
            shares: Give the in-sample shares after each attribute, and at most three of its cuts;
                or else all its cuts. A numeric decision gets no explained share, which would grow
                with any attribute that splits the rows.

        Returns:
            A row for each attribute.
        """
        header = ["column", "explained", "certain", "role", "direction", "radius", "cuts"]
        rows = []
        for step in self.steps:
            name = step.attribute
            unit = " days" if name in self.dates else " ranks" if name in self.ordinal else ""
            rows.append(
                [
                    name,
                    ("~" * step.estimated + percent(step.explained))
                    * (shares and not self._is_numeric),
                    percent(step.dependency) * shares,
                    "required" if name in self.required else "core" if name in self.core else "",
                    self.directions.get(name, ""),
                    f"{self.radii[name]:.4g}{unit}" if name in self.radii else "",
                    listing(self.printed_cuts.get(name, ()), most=3 if shares else 10**9),
                ]
            )
        used = [i for i in range(len(header)) if any(row[i] for row in rows)]
        return TextTable([header[i] for i in used], [[row[i] for i in used] for row in rows])

    def promise(self) -> str:
        """Say what the reduct preserves.

        Returns:
            Words that complete "This set", such as "tells the classes apart as well as all do".
        """
        promise = _PROMISES.get(self.preserve, f"scores as high by {self.preserve} as all do")
        if self.fuzzy:
            promise = "keeps the rows as certain as all do"
        elif self.directions and self.preserve == "discernibility":
            promise = f"agrees with the order of {self.target} as well as all do"
        elif self.target is None:
            promise = promise.replace("classes", "rows").replace("the decision", "the rows")
        elif self._is_numeric:
            promise = promise.replace(
                "the classes apart", f"apart rows that differ in {self.target}"
            )
        return promise + f", to within {self.epsilon * 100:g}%" * bool(self.epsilon)

    def certainty(self) -> str:
        """Say what the positive region is.

        Returns:
            Words that complete "the rows", such as "that look like no other row".
        """
        other = "other row" if self.target is None else f"row with another {self.target}"
        if self.fuzzy:
            return f"weighed by how unlike each is to the nearest {other}"
        if self.directions:
            return (
                f"for which no row that is as good has a lower {self.target}, "
                "and none that is as bad a higher one"
            )
        return f"that look like no {other}"

    def claims(self) -> list[str]:
        """State what is proved about the reduct.

        Returns:
            The first sentence of the `verdict`, and any on its cost.
        """
        return self.verdict()[:1]

    def verdict(self) -> list[str]:
        """Explain the result in plain words.

        Returns:
            Sentences that say what the reduct preserves, or why it is empty or holds every
            attribute, and that an attribute left out may be redundant rather than irrelevant.
        """
        kept, offered = len(self.attributes), len(self.candidates)
        if self.minimal is False:
            return [
                "This is the result of the forward search, and no reduct: it stops short of what "
                "all columns give, or has a spare column. Leave out `search` for a reduct."
            ]
        if not kept:
            return [self._why_empty()]
        if kept == offered > 1 and not self.required:
            return [
                "No column can be dropped without some loss. To accept a small one, try "
                f"`epsilon={min(1, max(0.05, 2 * self.epsilon)):g}`; "
                "to choose columns for prediction, try `select_attributes()`."
            ]
        spare = "none but the required is spare" if self.required else "none of it is spare"
        lines = [f"This set {self.promise()}, and {spare}."]
        if kept < offered:
            lines.append(
                "A column left out may be redundant rather than irrelevant: "
                "those kept may say the same."
            )
        return lines

    def _why_empty(self) -> str:
        if self.preserve in ("boundary", "granules"):
            return (
                f"The reduct is empty: no column is needed to keep the concept's {self.preserve}."
            )
        if self.dependency == 1:
            same = "there is only one class" if len(self.classes) == 1 else "all rows agree"
            return f"The reduct is empty: {same}, so there is nothing to tell apart."
        if not self.candidates:
            return "The reduct is empty: the table has no column to choose from."
        if self.epsilon:
            return "The reduct is empty: no column is needed to come within epsilon of all."
        if self.preserve == "discernibility":
            what = "rows" if self.target is None else "rows with different decisions"
            return f"The reduct is empty: no column tells apart any two {what}."
        return f"The reduct is empty: even all columns together do not raise the {self.preserve}."

    def _legend(self) -> list[str]:
        if not self.attributes:
            return []
        lines = [
            "explained: the share of what all columns tell, counting down to this one"
            + ("; ~ is estimated from a sample." if any(s.estimated for s in self.steps) else "."),
            f"certain: rows {self.certainty()}; {percent(self.full_dependency)} with all columns.",
        ]
        lines = ["These shares are in-sample.", *lines[self._is_numeric :]]
        if set(self.core) & set(self.attributes):
            lines.append("core: all the other columns together still miss something without it.")
        if any(name in self.radii for name in self.attributes):
            lines.append(
                "radius: the similarity of two numbers falls to 0 at this distance."
                if self.fuzzy
                else "radius: numbers this close look alike, unless a cut lies between them."
            )
        return lines
