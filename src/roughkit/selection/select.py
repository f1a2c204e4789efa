"""Forward selection of attributes for prediction, by soft granules and shadow features."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from roughkit._engine import MOST_SOFT_ROWS, SoftGranules, TableGranulation
from roughkit.arrays import Floats, Integers, Mask
from roughkit.data.description import describe_omissions
from roughkit.data.table import Table
from roughkit.errors import check_count
from roughkit.execution import cached_property, check_seed, threads
from roughkit.greedy import TIE, State, grow
from roughkit.relations.model import Model
from roughkit.selection.sample import Sample, with_groups
from roughkit.selection.shadows import DECISIVE_GAIN, FIRST_RISK, ShadowTest, chance_level
from roughkit.summary import Summarized, Summary, TextTable, counted

_PAIR_VISITS = 3_000_000
_PAIR_HALVINGS = 3
_SHUFFLED_FOR_PAIRS = 40


@dataclass(frozen=True)
class Choice:
    """One step of a `Selection`: an attribute, and what it adds to those before it.

    Attributes:
        attribute: The name of the attribute.
        gain: The rise in the leave-one-out log-likelihood of the decision, in nats per sampled row.
            Rows of rare classes weigh more, and a numeric decision has normal errors.
        supported: Whether it and all before it beat shuffled columns, alone or in a pair. It can be
            False only if `n_features` was given.

    Examples:
        >>> import roughkit as rk
        >>> clinic = rk.examples.clinic()  # generated data
        >>> step = rk.select_attributes(clinic).steps[0]
        >>> step.attribute, round(step.gain, 2), step.supported
        ('glucose', 0.35, True)
    """

    attribute: str
    gain: float
    supported: bool


def choose(test: ShadowTest, wanted: int | None = None) -> list[Choice]:
    """Select attributes greedily while they are supported, or until there are `wanted`."""
    shortlist = test.shortlist(wanted or 0)
    state = _Predictive(test, test.start, shortlist, shortlist, (), wanted)
    return list(grow(state, shortlist.tolist(), lambda tied: test.univariate[tied])[1].path)


@dataclass(frozen=True, eq=False)
class _Predictive(State):
    """A search state whose goal is reached when no attribute or pair beats shuffled columns.

    If `wanted` is given, the goal is that many attributes instead.
    """

    test: ShadowTest
    soft: SoftGranules
    shortlist: Integers
    left: Integers
    path: tuple[Choice, ...]
    wanted: int | None

    @cached_property
    def _trial(self) -> tuple[Floats, Integers, float]:
        gains, halvings, now = self.soft.trial(self.test.index, self.shortlist)
        is_left = np.isin(self.shortlist, self.left)
        # A duplicate of a chosen attribute only raises its weight. It is known by its equal gain.
        is_twin = np.isclose(gains[:, None], gains[~is_left], TIE, 0).any(axis=1)
        return np.where(is_twin, -np.inf, gains)[is_left], halvings[is_left], now

    @cached_property
    def _passing(self) -> Mask:
        if not all(step.supported for step in self.path):
            return np.zeros(len(self.left), bool)
        return self.test.passing(self.soft, self.left, self._trial[0])

    @cached_property
    def _pairs(self) -> Floats | None:
        """Each attribute's gain with its best partner, if only a pair beats shuffled columns."""
        if self._passing.any() or len(self.left) < 2 or not all(it.supported for it in self.path):
            return None
        visits = _PAIR_VISITS / len(self.test.sample.table) / (1 + len(self.path))
        best = np.argsort(-self._trial[0], kind="stable")[: max(2, int((2 * visits) ** 0.5))]
        if len(best := best[np.isfinite(self._trial[0][best])]) < 2:
            return None
        gains = self._pair_matrix(self.test.index, self.left[best])
        tries = len(self.test.univariate) ** 2 / 2
        if gains.max() <= max(np.log(tries / FIRST_RISK), 2 * self._trial[0].max()):
            return None
        if gains.max() <= 2 * DECISIVE_GAIN + np.log(tries):
            shuffled = self._pair_matrix(self.test.shadows, np.arange(_SHUFFLED_FOR_PAIRS))
            if gains.max() <= chance_level(shuffled[np.isfinite(shuffled)], tries, FIRST_RISK):
                return None
        paired = np.full(len(self.left), -np.inf)
        paired[best] = np.maximum(gains.max(axis=0), gains.max(axis=1))
        return paired

    def _pair_matrix(self, index: TableGranulation, attributes: Integers) -> Floats:
        gains = np.full((len(attributes),) * 2, -np.inf)
        for i, a in enumerate(attributes[:-1].tolist()):
            second, _, now = self.soft.add(index, a, _PAIR_HALVINGS).trial(
                index, attributes[i + 1 :]
            )
            gains[i, i + 1 :] = self.soft.gain(self._trial[2], now) + second
        return gains

    @property
    def _is_supported(self) -> bool:
        return bool(self._passing.any()) or self._pairs is not None

    @property
    def reached(self) -> bool:
        return not self._is_supported if self.wanted is None else len(self.path) >= self.wanted

    def gains(self, candidates: Integers) -> Floats:
        return np.where(self._passing | ~self._passing.any(), self._trial[0], -np.inf)

    def pair_gains(self, candidates: Integers, gains: Floats) -> Floats | None:
        return self._pairs

    def add(self, attributes: Sequence[int]) -> Self:
        (a,), test = attributes, self.test
        gain, halvings = (it[self.left == a].item() for it in self._trial[:2])
        soft = self.soft.add(test.index, a, halvings if self._pairs is None else _PAIR_HALVINGS)
        gain = gain if np.isfinite(gain) else 0.0
        step = Choice(test.columns[a].name, gain / len(test.sample.table), self._is_supported)
        return replace(self, soft=soft, left=self.left[self.left != a], path=(*self.path, step))


@dataclass(frozen=True, repr=False)
class Selection(Summarized):
    """The attributes that `select_attributes` chose for prediction.

    Attributes:
        selected: Their names, in the order of choice. It is empty if no attribute is supported and
            `n_features` was not given.
        steps: The gain of each, and whether it is supported.
        rows: The number of rows in the table.
        sampled: The number of rows that the selection used, at most 2,048.
        dropped: The number of rows that the table left out because their decision is missing.
        target: The name of the decision.
        candidates: The attributes that could be chosen.
        set_aside: The columns that were no candidates, each with the reason.

    Examples:
        >>> import roughkit as rk
        >>> clinic = rk.examples.clinic()  # generated data
        >>> selection = rk.select_attributes(clinic, n_features=2)
        >>> selection.selected, selection.sampled
        (['glucose', 'tsh'], 400)
    """

    selected: list[str]
    steps: list[Choice]
    rows: int
    sampled: int
    dropped: int
    target: str | None
    candidates: list[str]
    set_aside: dict[str, str]

    def summary(self) -> Summary:
        """Describe the selection for display.

        Returns:
            The attributes with their gains, and what was left out.
        """
        rows = [
            [it.attribute, f"{it.gain:.4f}", "" if it.supported else "no better than chance"]
            for it in self.steps
        ]
        header = ["column", "gain", "note"][: 3 if any(row[2] for row in rows) else 2]
        parts: list[TextTable | str] = [TextTable(header, [row[: len(header)] for row in rows])]
        if rows:
            parts.append(
                "gain: how much better left-out rows are predicted with it, in nats per row."
            )
        else:
            parts.append(
                "No column is supported by the data: none predicts better than shuffled ones do."
            )
        if self.sampled < self.rows:
            parts.append(f"Chosen on {counted(self.sampled, 'row')} of the table.")
        title = f"Selected {len(rows):,} of {counted(len(self.candidates), 'column')}"
        return Summary(
            f"{title} to predict {self.target} ({counted(self.rows, 'row')})",
            [*parts, *describe_omissions(self.dropped, self.set_aside)],
        )


def select_attributes(
    table: Table,
    model: Model | None = None,
    *,
    n_features: int | None = None,
    group: Any = None,
    seed: int = 0,
    jobs: int | None = None,
) -> Selection:
    """Select the attributes that predict the decision, by forward selection.

    Each row x is left out in turn, and predicted by the vote of its soft granule. There, a row's
    weight is multiplied by λ for each chosen attribute that discerns it from x; λ is 1/2, 1/4 or
    1/8, chosen per attribute. The attribute that raises the leave-one-out log-likelihood most is
    added for as long as it beats shuffled columns (shadow features). If no single attribute does,
    pairs are tried. An attribute that is not selected may be redundant, or have too little
    evidence; that does not show that it has no effect.

    Args:
        table: The decision table. The decision may be nominal or numeric.
        model: The model that says which rows are indiscernible; by default, `Model()`. It must not
            be joint.
        n_features: Select exactly this many attributes, whether they are supported or not.
        group: A column's name, or a value for each row, for rows that are not independent. The rows
            of a group are left out and shuffled together. A named column is no attribute.
        seed: The seed of the shuffles, from 0 to 2³² − 1.
        jobs: The number of threads; by default, one per core.

    Returns:
        The attributes in the order of choice, with the gain of each.

    Raises:
        InputError: If the table has no decision; the model is joint; `n_features` is not from 1 to
            the number of attributes; `group` is unknown, is the decision or has the wrong length;
            or `seed` or `jobs` is out of range.

    Notes:
        It uses a sample of s ≤ 2,048 rows, with the classes as balanced as they can be, so only the
        sampling grows with the n rows. Trying one attribute takes O(s²) bit operations. Of m > 500
        attributes, only the 500 that are best alone are searched, or `n_features` of them if that
        is more.

    See Also:
        `find_reduct`: finds attributes that describe the rows at hand without loss.
        `rank_attributes`: scores every attribute, redundant ones too.
        `assess`: tests the attributes of a reduct in the same way.

    References:
        The method is this project's own. For the comparison with shuffled columns, see:
        M. B. Kursa and W. R. Rudnicki, "Feature selection with the Boruta package", Journal of
            Statistical Software 36(11), 2010.

    Examples:
        >>> import roughkit as rk
        >>> clinic = rk.examples.clinic()  # generated data
        >>> rk.select_attributes(clinic).selected
        ['glucose', 'tsh', 'hba1c', 'on_thyroxine']
    """
    check_seed(seed)
    table, groups = with_groups(table, group)
    if n_features is not None:
        check_count("n_features", n_features, len(table.attributes))
    (model or Model()).check_per_attribute("selection")
    with threads(jobs):
        sample = Sample(table, model or Model(), groups, MOST_SOFT_ROWS)
        steps = choose(ShadowTest(sample, seed), n_features) if sample.table.attributes else []
    unseen = [name for name in table.attributes if name not in sample.table.attributes]
    steps += [
        Choice(name, 0.0, False)
        for name in unseen[: (n_features or 0) - len(steps) if n_features else 0]
    ]
    return Selection(
        selected=[step.attribute for step in steps],
        steps=steps,
        rows=len(table),
        sampled=len(sample.table),
        dropped=table.dropped,
        target=table.target,
        candidates=list(table.attributes),
        set_aside=dict(table.set_aside),
    )
