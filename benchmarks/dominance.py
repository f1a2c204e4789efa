"""Dominance: the held-out error of monotone rules, and the speed of VC-DomLEM and of reducts."""

import json

import numpy as np

from benchmarks import data
from benchmarks.harness import measure, ratio

NAMES = "windsor", "windsor-missing", "car", "esl", "swd", "cpu"


def load(name):
    """An ordered table, and its directions as the keywords of a model."""
    import roughkit as rk

    known = json.loads((data.folder() / "ordered" / "answers.json").read_text())[name]
    ordinal = known["ordinal"] | {"class": known["classes"]}
    table = rk.read_table(data.folder() / "ordered" / f"{name}.csv", "class", ordinal=ordinal)
    return table, {way: known[way] for way in ("increasing", "decreasing")}


def generated(size, width, noise, seed=0):
    """Four classes that cut a noisy weighted sum of the first five columns."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(size, width))
    total = X[:, :5] @ np.geomspace(1, 0.3, 5) + noise * rng.normal(size=size)
    return X, np.digitize(total, np.quantile(total, [0.25, 0.5, 0.75]))


def errors(X, y, ways, folds=10, seed=0):
    """The held-out errors of the default rules, the cover and a tree; and the rule counts."""
    from sklearn.model_selection import GridSearchCV, KFold, cross_validate
    from sklearn.tree import DecisionTreeClassifier

    from roughkit.sklearn import RuleClassifier

    alphas, scoring = {"ccp_alpha": [0.03, 0.01, 0.005, 0.002, 0.001, 0]}, "neg_mean_absolute_error"
    inner, outer = (KFold(k, shuffle=True, random_state=seed) for k in (3, folds))
    tree = GridSearchCV(DecisionTreeClassifier(random_state=0), alphas, cv=inner, scoring=scoring)
    found = [
        cross_validate(it, X, y, cv=outer, scoring=scoring, return_estimator=True)
        for it in (RuleClassifier(**ways), RuleClassifier(prune=False, **ways), tree)
    ]
    counts = [np.mean([len(it.rules_) for it in own["estimator"]]) for own in found[:2]]
    return [-it["test_score"].mean() for it in found], counts


def as_arrays(name):
    table, ways = load(name)
    X = np.array([it.measurements() for it in table.attribute_columns()]).T
    ways = {way: [f"x{a}" for a in table.locate(names)] for way, names in ways.items()}
    return X, table.decision.codes, ways


def quality():
    """Mean absolute error in ranks, over ten folds"""
    yield "table", "default rules", "exact cover", "pruned tree", "rules", "rules of the cover"
    public = []
    for name in NAMES:
        own, counts = errors(*as_arrays(name))
        public.append(own)
        yield name, *(f"{it:.3f}" for it in own), *(f"{it:.0f}" for it in counts)
    yield "mean", *(f"{it:.3f}" for it in np.mean(public, axis=0)), "", ""
    for size, noise in (300, 0.5), (2000, 0.5), (2000, 0):
        own, counts = errors(*generated(size, 8, noise), {"increasing": "all"})
        figures = *(f"{it:.3f}" for it in own), *(f"{it:.0f}" for it in counts)
        yield f"generated, {size:,} × 8, noise {noise}", *figures


def cover(name):
    import roughkit as rk

    if name in NAMES:
        table, ways = load(name)
    else:
        table, ways = rk.Table(*generated(name, 8, 0.5)), {"increasing": "all"}
    return lambda: len(rk.induce_rules(table, model=rk.Model(**ways), prune=False))


def covers():
    """The time of VC-DomLEM (`prune=False`)"""
    yield "table", "time", "first call in a process", "rules"
    for name in "windsor", "car", 2000, 20_000:
        own, first = measure(cover, name), measure(cover, name, once=True)
        yield name if name in NAMES else f"generated, {name:,} × 8", own, first, f"{own.answer:,}"


def shape(name, size):
    """Twenty generated columns, and four classes that cut a sum of some of them."""
    rng = np.random.default_rng(1)
    X = rng.integers(10, size=(size, 20)) * 1.0 if "whole" in name else rng.normal(size=(size, 20))
    X += 2 * rng.normal(size=(size, 1)) * ("correlated" in name)
    total = X[:, : 20 if "all" in name else 5].sum(axis=1)
    total += total.std() / 3 * rng.normal(size=size) * ("noisy" in name)
    X[rng.random(X.shape) < 0.03 * ("missing" in name)] = np.nan
    return X, np.digitize(total, np.quantile(total, [0.25, 0.5, 0.75]))


def reduct(name, size, **ways):
    import roughkit as rk

    table = rk.Table(*shape(name, size))
    return lambda: len(rk.find_reduct(table, rk.Model(**ways)).attributes)


def reducts():
    """A reduct of 20 generated columns, under dominance and under the default model"""
    yield "the decision", "rows", "dominance (columns)", "default (columns)", "ratio", "peak memory"
    names = (
        "five",
        "five, noisy",
        "five whole numbers",
        "five correlated",
        "five, 3% missing",
        "all",
    )
    for name, size in [("five", 10_000), *((it, 100_000) for it in names), ("five", 1_000_000)]:
        own, usual = measure(reduct, name, size, increasing="all"), measure(reduct, name, size)
        both = (f"{it} ({it.answer})" for it in (own, usual))
        yield f"sum of {name}", f"{size:,}", *both, ratio(own, usual), f"{own.megabytes:,.0f} MB"


TABLES = quality, covers, reducts
