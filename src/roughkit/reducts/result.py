"""The result of a search for one reduct, with its attributes ordered by information gain."""

from dataclasses import dataclass, field
from typing import Any

from roughkit.data.description import BY_WEIGHT, describe_omissions
from roughkit.errors import listing
from roughkit.reducts.steps import Step
from roughkit.summary import Summary, Tabular, TextTable, counted, percent
from roughkit.text import label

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
class Reduct(Tabular):
    """A set of attributes that scores as high as all of them, none of which can be dropped.

    `find_reduct` returns it, and gives the definition. Required attributes may be redundant.

    Attributes:
        attributes: The names of the reduct's attributes. Each is the one, of those left, that adds
            most information about the decision to those before it.
        core: The attributes without which all the others together score lower than the full set, in
            column order. It does not depend on `epsilon`. Unless `monotone`, a reduct need not
            hold them.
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
        has_concept: Whether the criterion is about one concept, and not the whole decision.
        precision: The share of a granule that must agree with a row in the positive region.
        monotone: Whether an added attribute can never lower the score. Only then is the core
            common to all reducts.
        user_defined: Whether the granules or the score came from your own function.
        search: 'greedy', or a published search. Under one of those, or with your own granules, the
            attributes stand in the order of the search.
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
    has_concept: bool
    precision: float
    monotone: bool
    user_defined: bool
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

    def _records(self) -> list[Step]:
        return self.steps

    @property
    def _common(self) -> list[str]:
        """The attributes that are known to be in every reduct."""
        return self.core if self.monotone else []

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
                    label(name),
                    ("~" * step.estimated + percent(step.explained))
                    * (shares and not self._is_numeric),
                    percent(step.dependency) * shares,
                    "required" if name in self.required else "core" * (name in self._common),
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
        promise = _PROMISES.get(self.preserve, "") * (not self.user_defined)
        promise = promise or f"scores as high by {self.preserve} as all do"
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
        if not self.has_concept:
            promise = promise.replace("the concept", "each class")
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
        if self.precision < 1:
            share = f"{self.precision * 100:g}%"
            return f"that share their {self.target} with at least {share} of the rows like them"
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
                f"This is the result of `search={self.search!r}`, and no reduct: it stops short of "
                "what all columns give, or has spare columns. Leave out `search` for a reduct."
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
        if self.minimal is None:
            spare = "no single column can be dropped; a much smaller part of it might do as well"
        lines = [f"This set {self.promise()}, and {spare}."]
        if kept < offered:
            lines.append(
                "A column left out may be redundant rather than irrelevant: "
                "those kept may say the same."
            )
        return lines

    def _why_empty(self) -> str:
        if self.preserve in ("boundary", "granules"):
            whose = "the concept's" if self.has_concept else "the"
            return f"The reduct is empty: no column is needed to keep {whose} {self.preserve}."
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
        if not self.monotone:
            lines.append(
                "An added column can lower this score, so a reduct need not hold the core."
            )
        if set(self._common) & set(self.attributes):
            lines.append("core: all the other columns together still miss something without it.")
        if any(name in self.radii for name in self.attributes):
            lines.append(
                "radius: the similarity of two numbers falls to 0 at this distance."
                if self.fuzzy
                else "radius: numbers this close look alike, unless a cut lies between them."
            )
        return lines
