"""What a report states about a reduct, a selection or a trade-off, measured in one way for all."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from roughkit.arrays import Integers
from roughkit.classifiers.folds import usual_folds
from roughkit.data.table import Table
from roughkit.reducts.cheapest import CheapestReduct
from roughkit.reducts.result import Reduct
from roughkit.reducts.search import find_reduct
from roughkit.relations.model import Model
from roughkit.selection.design import Design
from roughkit.selection.evidence import RISK
from roughkit.selection.groups import Grouped
from roughkit.selection.heldout import metric_of, score_choices
from roughkit.selection.select import Selection, select_attributes
from roughkit.selection.standins import stand_ins
from roughkit.selection.study import MOST_CLASSES, Study
from roughkit.selection.tradeoff import Point, Tradeoff, make_points

_FEWEST_ROWS = 20
_LENGTHS = 0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48


@dataclass
class Findings:
    """The attributes for prediction with their held-out scores, and those of a reduct beside them.

    Attributes:
        kept: The attributes to keep for prediction.
        evidence: The adjusted p-value of each candidate.
        leaks: The possible leaks.
        metric: The name of the score; empty if it could not be measured.
        chance: The score of guessing.
        folds: The number of folds.
        points: The scores of growing sets, of which the last has all attributes.
        choice: The point of `kept`.
        exact: The point of the reduct, if there is one and it is not `kept`.
        is_flattered: Whether the reduct's score is that of a set which was chosen on all rows.
        stand_ins: For each supported attribute that is kept, those that predict as well.
    """

    kept: list[str]
    evidence: dict[str, float]
    leaks: list[str]
    metric: str = ""
    chance: float = 0.0
    folds: int = 0
    points: list[Point] = field(default_factory=list)
    choice: Point | None = None
    exact: Point | None = None
    is_flattered: bool = False
    stand_ins: dict[str, list[str]] = field(default_factory=dict)

    @property
    def supported(self) -> list[str]:
        """The supported attributes, by falling evidence."""
        return sorted(
            (n for n, p in self.evidence.items() if p <= RISK), key=self.evidence.__getitem__
        )


def gather(
    grouped: Grouped, result: Reduct | Selection | Tradeoff, model: Model, seed: int
) -> Findings:
    """Measure what a result has not. For a reduct, the attributes for prediction are selected."""
    study = Study(grouped, model.per_attribute().plain())
    if isinstance(result, Tradeoff):
        found = Findings(result.recommended, result.evidence, result.leaks, result.metric)
        found.chance, found.folds = result.chance, result.folds
        found.points, found.choice = result.points, result.choice
    else:
        select = partial(_select, result, study.model)
        chosen = result if isinstance(result, Selection) else select(grouped)
        found = Findings(chosen.selected, chosen.evidence, chosen.leaks)
        reduct = result if isinstance(result, Reduct) else None
        if _can_be_scored(study):
            _measure(found, study, select, reduct, model, seed)
    if study.classes <= MOST_CLASSES:
        found.stand_ins = stand_ins(study, found.kept, found.supported)
    return found


def _can_be_scored(study: Study) -> bool:
    """Whether there are few enough classes, and enough rows and groups to fill the folds."""
    units = np.arange(len(study.truth)) if study.groups is None else study.groups
    sides = (study.truth == 0, study.truth != 0) if study.classes == 2 else (slice(None),)
    most = max(len(np.unique(units[it])) for it in sides)
    least = max(3, usual_folds(len(units), study.groups))
    return len(units) >= _FEWEST_ROWS and most >= least and study.classes <= MOST_CLASSES


def _select(like: Reduct | Selection, model: Model, grouped: Grouped) -> Selection:
    """A selection from a table, or from some of its rows, with the options of a result."""
    table, count = grouped.table, like.n_features if isinstance(like, Selection) else None
    return select_attributes(
        table,
        model,
        n_features=(count and min(count, len(table.attributes))) or None,
        require=[name for name in like.required if name in table.attributes],
        group=False if grouped.codes is None else grouped.codes,
    )


def _reduce(like: Reduct, model: Model, table: Table) -> list[str]:
    """A reduct of some rows, found as another was; or that one, if this cannot be done."""
    if not _is_repeatable(like):
        return like.attributes
    required = [name for name in like.required if name in table.attributes]
    options: dict[str, Any] = {
        "preserve": like.preserve,
        "epsilon": like.epsilon,
        "require": required,
        "search": like.search,
        "precision": like.precision if like.precision < 1 else None,
    }
    return find_reduct(table, model, **options).attributes


def _is_repeatable(reduct: Reduct) -> bool:
    return not (reduct.user_defined or reduct.has_concept or isinstance(reduct, CheapestReduct))


def _measure(
    found: Findings,
    study: Study,
    select: Callable[[Grouped], Selection],
    reduct: Reduct | None,
    model: Model,
    seed: int,
) -> None:
    """Score the first attributes of the selection, the whole of it, the reduct and all."""
    reduct = None if reduct is None or set(reduct.attributes) == set(found.kept) else reduct
    lengths = [it for it in _LENGTHS if it < len(found.kept)]
    choose = partial(
        _choose, study, select, partial(_reduce, reduct, model) if reduct else None, lengths
    )
    found.folds = usual_folds(len(study.table), study.groups)
    found.metric, found.chance = metric_of(study)
    sets = [*(found.kept[:it] for it in lengths), found.kept, list(study.names)]
    sets += [reduct.attributes] if reduct else []
    scores = score_choices(study, choose, found.folds, seed)
    points = make_points(study, sets, list(map(len, sets)), scores)
    if reduct:
        found.exact, found.is_flattered = points.pop(), not _is_repeatable(reduct)
        found.exact = points[-1] if len(reduct.attributes) == len(study.names) else found.exact
    if len(found.kept) == len(study.names):  # one set must not get two scores
        del points[-2]
    found.points, found.choice = points, points[len(lengths)]


def _choose(
    study: Study,
    select: Callable[[Grouped], Selection],
    reduce: Callable[[Table], list[str]] | None,
    lengths: Sequence[int],
    train: Integers,
    test: Integers,
) -> tuple[Design, list[frozenset[int]]]:
    part, places = study.part(train), {name: a for a, name in enumerate(study.names)}
    kept = [places[name] for name in select(part).selected]
    exact = [[places[name] for name in reduce(part.table)]] if reduce else []
    sets = [*(kept[:it] for it in lengths), kept, places.values(), *exact]
    return Design(study, train, test, set(kept).union(*exact)), list(map(frozenset, sets))
