"""The exact cover under dominance: the rules of VC-DomLEM, as tests of columns."""

from collections.abc import Iterator
from functools import cache, partial
from typing import cast

import numpy as np

from roughkit._engine import Side, TableGranulation, dominance_rules, fit_model
from roughkit.approximation.unions import Union, cones, lower_union, unions_of
from roughkit.arrays import Mask
from roughkit.data.table import Table
from roughkit.errors import InputError
from roughkit.relations.dominance import DOWN, UP
from roughkit.relations.model import Model
from roughkit.relations.operators import as_typed
from roughkit.rules.candidates import Candidates
from roughkit.rules.conditions import ABOVE, AMONG, AT_LEAST, AT_MOST, MISSING, Test


def cover_unions(
    table: Table, model: Model, candidates: Candidates
) -> Iterator[tuple[Union, list[list[Test]]]]:
    """Yield each union with its rules: the upward ones first, and the smallest first."""
    granules = fit_model(table, model).add(range(len(table.attributes)))
    share, count = as_typed("inconsistency", model.inconsistency), len(table.classes())
    for direction in UP, DOWN:
        side, unions = cones(granules, direction), list(unions_of(count, direction))
        tests = cache(partial(_tests, side, candidates, direction))
        found = dominance_rules(
            cast(Side, side.fitted), (_regions(granules, it) for it in unions), share
        )
        for union, rules in zip(unions, found, strict=True):
            yield union, [[test for it in rule for test in tests(*it)] for rule in rules]


def _regions(granules: TableGranulation, union: Union) -> tuple[Mask, Mask, Mask]:
    """A union's distinct rows, its lower approximation, and the rows that no rule may cover."""
    members, lower = union.holds(granules.fitted.classes - 1), lower_union(granules, union)
    if not granules.fitted.model.inconsistency:
        return members, lower, ~members
    return members, lower, ~members & ~cones(granules, union.direction).union(lower)


def _tests(
    side: TableGranulation, candidates: Candidates, direction: int, a: int, code: int
) -> list[Test]:
    """The tests that say "in the granule of this code" on attribute a."""
    column = candidates.columns[a]
    if not code:
        return [Test(a, MISSING)]
    if way := direction * candidates.directions[a]:
        return [candidates.on(a, AT_LEAST if way == UP else AT_MOST, at=column.bound(code))]
    codes = side.fitted.related_codes(a, code).tolist()
    if not column.numeric:
        return [candidates.on(a, AMONG, tuple(codes))]
    low, high = codes[0], codes[-1]
    if np.diff(codes).max(initial=1) > 1:
        raise InputError(f"the values that are like one of {column.name!r} must form an interval")
    ends = [(ABOVE, low - 1)] * (low > 1) + [(AT_MOST, high)] * (high < len(column.values))
    # If all its values pass, the condition only asks for a known value.
    return [candidates.between(a, *it) for it in ends] or [
        candidates.on(a, AT_MOST, at=column.bound(high))
    ]
