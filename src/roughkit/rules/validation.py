"""Held-out figures for a rule set and for each of its rules."""

from dataclasses import replace
from os import PathLike
from typing import Any, cast

import numpy as np

from roughkit.arrays import Floats, Integers, Mask
from roughkit.classifiers.folds import Learner, pooled, predict_folds, rows_for
from roughkit.classifiers.performance import HeldOutRule, Performance, assess_predictions, wilson
from roughkit.data.labels import Labels
from roughkit.data.table import Table
from roughkit.errors import InputError, listing
from roughkit.rules.ruleset import Rules
from roughkit.selection.groups import with_groups

_LEAST_OVERLAP = 0.5


def validate_by_folds(
    rules: Rules,
    table: Table,
    learn: Learner,
    groups: Integers | None,
    count: int | None,
    seed: int,
) -> Performance:
    """Cross-validate the induction. In each fold, the most similar rule stands in for each rule.

    That is the rule of the same class with the highest Jaccard index on the fold's training rows,
    if it is at least a half. A fold without one adds nothing to the rule's figures.
    """
    folds, truth = (
        predict_folds(table, learn, groups, count, seed),
        table.required_decision().codes - np.int64(1),
    )
    final = list(rules.covering(rows_for(rules, table)))
    tested, covered = np.zeros((2, len(rules), len(table)), bool)
    found = np.zeros(len(rules), int)
    for fold in folds:
        own, is_test = cast(Rules, fold.predictor), np.isin(np.arange(len(table)), fold.test)
        theirs = list(zip(own, own.covering(rows_for(own, table)), strict=True))
        for r, (rule, rows) in enumerate(zip(rules, final, strict=True)):
            rivals = [it for other, it in theirs if other.conclusion() == rule.conclusion()]
            overlaps = [_jaccard(it[~is_test], rows[~is_test]) for it in rivals]
            if max(overlaps, default=0) >= _LEAST_OVERLAP:
                tested[r] |= is_test
                covered[r] |= rivals[int(np.argmax(overlaps))] & is_test
                found[r] += 1
    units = table.relative_weights, groups
    whole = assess_predictions(
        rules.classes, truth, *pooled(folds), *units, len(folds), ordered=rules.is_monotone
    )
    each = (
        _held_out(
            rules.conclusion(rule).holds(truth),
            covered[r],
            tested[r],
            *units,
            int(found[r]),
        )
        for r, rule in enumerate(rules)
    )
    return replace(whole, rules=list(each))


def _jaccard(some: Mask, others: Mask) -> float:
    return int((some & others).sum()) / max(1, int((some | others).sum()))


def validate_on(rules: Rules, training: Table, data: Any, group: Any) -> Performance:
    """Apply the rules to other rows, which are read through the training table's schema."""
    if not isinstance(data, Table):
        from roughkit.io.read import new_rows

        schema = training.schema.needing(rules.attributes)
        data = Table(
            new_rows(data, schema) if isinstance(data, str | PathLike) else data, schema=schema
        )
    if data.target != training.target:
        raise InputError(f"the rows of `test` need the decision {training.target!r}")
    groups = with_groups(
        data, group if isinstance(group, str | bool) and group in (False, *data.columns) else None
    ).codes
    decision, known = data.required_decision(), Labels(rules.classes)
    places = [known.find(label) for label in decision.labels()]
    if new := [label for label, it in zip(decision.labels(), places, strict=True) if it is None]:
        raise InputError(
            f"`test` has classes that the training rows lack: {listing(new)}; leave those rows out"
        )
    rows, truth = rules.align(data), np.array(places)[decision.codes - 1]
    probabilities, units = rules.probabilities(rows), (data.relative_weights, groups)
    whole = assess_predictions(
        rules.classes,
        truth,
        probabilities,
        rules.best(probabilities),
        *units,
        ordered=rules.is_monotone,
    )
    each = (
        _held_out(rules.conclusion(rule).holds(truth), covered, np.ones(len(data), bool), *units)
        for rule, covered in zip(rules, rules.covering(rows), strict=True)
    )
    return replace(whole, rules=list(each))


def _held_out(
    concept: Mask,
    covered: Mask,
    tested: Mask,
    weights: Floats | None,
    groups: Integers | None,
    folds: int | None = None,
) -> HeldOutRule:
    confidence, recall = (
        wilson(concept, covered, weights, groups),
        wilson(covered, concept & tested, weights, groups),
    )
    return HeldOutRule(int(np.count_nonzero(covered)), *confidence, *recall, folds)
