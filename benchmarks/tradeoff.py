"""The trade-off: how near its sets are to the best, how honest its scores are, and its speed."""

import numpy as np

from benchmarks import boosted, generated
from benchmarks.harness import measure, ratio


def with_costs(X, y, costs, **options):
    import roughkit as rk

    prices = {f"x{j}": it for j, it in enumerate(costs.tolist())}
    return rk.tradeoff(rk.Table(X, y, **options), costs=prices)


def generated_gap(seed, size):
    X, y, costs, ideal = generated.priced(np.random.default_rng([1, seed]), size)
    return generated.shortfalls(with_costs(X, y, costs), costs, ideal)


def public_gaps(name, runs=4, *, as_two=True):
    """Seven random columns of a table. Every subset gets the curve's own model and folds."""
    import roughkit as rk
    from roughkit.execution import threads
    from roughkit.selection import design, groups, heldout, study

    X, y, is_nominal, _ = boosted.load(name)
    rng = np.random.default_rng(3)
    own, rows = np.sort(rng.permutation(X.shape[1])[:7]), rng.permutation(len(y))[:20_000]
    X, y = X[np.ix_(rows, own)], (1 * (y == np.bincount(y).argmax()) if as_two else y)[rows]
    nominal = [f"x{j}" for j in np.flatnonzero(is_nominal[own])]
    whole = study.Study(groups.Grouped(rk.Table(X, y, nominal=nominal)), rk.Model())
    subsets = list(map(frozenset, generated.by_cost(np.ones(7))))
    with threads():
        found = heldout.score_choices(
            whole, lambda *split: (design.Design(whole, *split, range(7)), subsets), 5, 0
        )
    scores = np.array([it.value for it in found])
    for _ in range(runs):
        costs = np.exp(rng.uniform(0, 4.6, 7)).round()
        points = with_costs(X, y, costs, nominal=nominal).points
        totals = np.array([costs[list(it)].sum() for it in subsets])
        last = np.searchsorted([it.cost for it in points], totals, "right") - 1
        yield [
            scores[totals <= b].max() - points[at].score for b, at in zip(totals, last, strict=True)
        ]


def exhaustive_gap(seed, size):
    """The gaps of trying every subset with the true form of model, which sampling alone causes."""
    X, y, costs, ideal = generated.priced(np.random.default_rng([1, seed]), size)
    shift = X[y].mean(axis=0) - X[~y].mean(axis=0)
    spread, subsets = np.cov((X - np.outer(y, shift)).T), generated.by_cost(costs)
    seen = [shift[it] @ np.linalg.solve(spread[np.ix_(it, it)], shift[it]) for it in subsets]
    picks = np.maximum.accumulate((seen == np.maximum.accumulate(seen)) * np.arange(len(seen)))
    areas = np.array([ideal(it) for it in subsets])
    return np.maximum.accumulate(areas) - areas[picks]


def best():
    """Points of AUC below the best subset at each budget, with random costs"""
    yield "table", "runs", "mean", "worst budget of a run, on average", "worst of all"
    for size in 2000, 20_000:
        yield f"generated, {size:,} × 12", *_gaps(generated_gap(it, size) for it in range(20))
    yield "every subset of 2,000 × 12", *_gaps(exhaustive_gap(it, 2000) for it in range(20))
    for name in "adult", "connect-4", "letter", "nassCDS", "shuttle", "spambase":
        yield f"{name}, 7 columns", *_gaps(public_gaps(name))


def decisions():
    """Points of balanced accuracy or R² below the best subset, for more classes or a number"""
    yield "table", "runs", "mean", "worst budget of a run, on average", "worst of all"
    for name in "connect-4", "splice", "shuttle", "ames":
        yield f"{name}, 7 columns", *_gaps(public_gaps(name, as_two=False))


def _gaps(runs):
    gaps = 100 * np.array(list(runs))
    return len(gaps), *(f"{it:z.2f}" for it in (gaps.mean(), gaps.max(axis=1).mean(), gaps.max()))


def honesty(runs=50):
    """Generated tables, 50 runs each"""
    import roughkit as rk

    def runs_of(make):
        return (make(np.random.default_rng([1, seed])) for seed in range(runs))

    yield "case", "result"
    planted = (
        rk.tradeoff(rk.Table(X, y), costs=it) for X, y, it in runs_of(generated.dear_and_cheap)
    )
    right = np.mean([sorted(it.recommended) == ["x1", "x2"] for it in planted])
    yield "a dear column, and two cheap ones that sum to it", f"just those two in {right:.0%}"
    for name in "60 × 500", "groups, columns nearly constant", "uneven weights":
        found = [
            rk.tradeoff(rk.Table(**it), group=groups)
            for it, groups in runs_of(generated.NOISE[name])
        ]
        means = [
            np.mean([(point.score, point.low > 0.5) for point in it.points[1:]], axis=0)
            for it in found
        ]
        area, above = np.mean(means, axis=0)
        yield (
            f"noise: {name}",
            f"mean AUC {area:.3f}; {above:.1%} of the intervals lie above 0.5; "
            f"a column is recommended in {np.mean([bool(it.recommended) for it in found]):.0%}",
        )


def ours(name):
    import roughkit as rk

    X, y, is_nominal, groups = boosted.load(name)
    nominal = [f"x{j}" for j in np.flatnonzero(is_nominal)]
    return lambda: rk.tradeoff(rk.Table(X, y, nominal=nominal), group=groups).all_columns


def eliminating(name):
    """scikit-learn's curve of score against size, by recursive elimination around LightGBM."""
    import lightgbm
    from sklearn.feature_selection import RFECV

    X, y, _, _ = boosted.load(name)
    kind = lightgbm.LGBMRegressor if y.dtype == float else lightgbm.LGBMClassifier
    metric = "r2" if y.dtype == float else "roc_auc" if y.max() == 1 else "balanced_accuracy"
    model = kind(importance_type="gain", n_jobs=1, verbose=-1)
    search = RFECV(model, scoring=metric, n_jobs=-1)
    return lambda: search.fit(X, y).cv_results_["mean_test_score"][-1]


def on_generated(rows, width):
    import roughkit as rk

    X, y, _ = generated.effects(rows, width, np.geomspace(1, 0.1, 10))(np.random.default_rng(0))
    return lambda: len(rk.tradeoff(rk.Table(X, y)).points)


def speed():
    """Time and the score of all columns, beside recursive elimination around LightGBM"""
    yield "table", "roughkit", "RFECV", "ratio", "peak memory"
    for name in "credit-g", "bfi", "ames", "spambase", "adult":
        own, peer = measure(ours, name), measure(eliminating, name, once=True)
        both = (f"{it} ({it.answer:.3f})" for it in (own, peer))
        yield name, *both, ratio(peer, own), f"{own.megabytes:,.0f} MB"
    for rows, width in (100_000, 20), (1_000_000, 20), (200, 20_000):
        own = measure(on_generated, rows, width)
        yield f"{rows:,} × {width:,}", own, "", "", f"{own.megabytes:,.0f} MB"


TABLES = best, decisions, honesty, speed
