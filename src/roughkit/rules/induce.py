"""Inducing rules from a table."""

from typing import Any

import numpy as np

from roughkit.execution import map_jobs, threads
from roughkit.rules.conditions import Tests
from roughkit.rules.covering import cover
from roughkit.rules.ruleset import Rules
from roughkit.spaces.model import Model
from roughkit.spaces.stated import Stated
from roughkit.tables.table import Table, check_table


def induce_rules(
    table: Table,
    attributes: Any = None,
    model: Model | None = None,
    *,
    prune: bool = True,
    jobs: int | None = None,
) -> Rules:
    """Induce certain and possible rules, class by class.

    Args:
        table: A table with classes.
        attributes: The attributes to use, or a reduct or bireduct; by default, all. Of a bireduct,
            only its rows are used.
        model: Only its reading of missing matters. A hole meets no condition under 'unknown', every
            one under 'any', and 'is missing' under 'value'.
        prune: Keep only conditions and rules that chance does not explain. Without pruning, every
            row is covered.
        jobs: The number of threads.

    >>> import roughkit as rk
    >>> rk.induce_rules(rk.examples.golf())[0]
    humidity = high and outlook = sunny → no
    """
    check_table(table)
    model = model or Model()
    if hasattr(attributes, "objects"):
        table = table.subset(np.flatnonzero(np.isin(table.objects, attributes.objects)))
    table = table.keeping(getattr(attributes, "attributes", attributes))
    concepts = list(table.classes().values())
    columns = table.attribute_columns()
    tests = Tests(columns, list(map(Stated(table, model).reading, table.attributes)), len(table))
    with threads(jobs):
        covers = map_jobs(lambda it: cover(tests, it, prune=prune), concepts, "Inducing rules")
    return Rules(
        table, tests, [(label, rule) for label, rules in enumerate(covers) for rule in rules]
    )
