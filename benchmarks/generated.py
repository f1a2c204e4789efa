"""Generated tables of pure noise and of planted signal, for the tests and the benchmark.

Each takes a random generator, and gives the arguments of `Table` and the rows' groups or None.
"""

import numpy as np


def coin(rng, size, share=0.5):
    return rng.random(size) < share


def logistic(rng, odds):
    return rng.random(len(odds)) < 1 / (1 + np.exp(-odds))


def normal(size, width, share=0.5):
    return lambda rng: ({"data": rng.normal(size=(size, width)), "y": coin(rng, size, share)}, None)


def in_groups(within, count=60, share=0.5, numeric=False):
    """Groups of uneven size, each with one decision. `within` scales a column's spread in them."""

    def make(rng):
        groups = np.repeat(np.arange(count), np.minimum(rng.geometric(0.12, count), 60))
        X = rng.normal(size=(count, 10))[groups] + within * rng.normal(size=(len(groups), 10))
        y = rng.normal(size=count) if numeric else coin(rng, count, share)
        return {"data": X if share == 0.5 else X > 1, "y": y[groups]}, groups

    return make


def odd_rows(count, numeric=False):
    """Some rows have a value of their own in every column, the decision too."""

    def make(rng):
        X = np.hstack([rng.normal(size=(400, 10)), rng.integers(3, size=(400, 10))])
        y = rng.normal(size=400) if numeric else rng.integers(2, size=400)
        X[:count], y[:count] = 99, 99
        return {"data": X, "y": y, "nominal": [f"x{j}" for j in range(10, 20)]}, None

    return make


def blank_rows(rng):
    X = rng.normal(size=(600, 12))
    X[:200], X[200:300] = np.nan, 0
    return {"data": X, "y": coin(rng, 600, 0.1)}, None


def resampled(rng):
    rows = rng.integers(200, size=600)
    return {"data": rng.normal(size=(200, 10))[rows], "y": coin(rng, 200)[rows]}, None


def uneven_weights(rng):
    return normal(500, 20)(rng)[0] | {"weights": rng.lognormal(0, 2, 500)}, None


def heavy_tails(rng):
    return {"data": rng.standard_cauchy((300, 40)), "y": rng.standard_cauchy(300)}, None


def rare_flags(rng):
    return {
        "data": coin(rng, (3000, 200), rng.uniform(0.002, 0.1, 200)),
        "y": coin(rng, 3000, 0.01),
    }, None


def many_levels(rng):
    X, y = (np.minimum(rng.zipf(1.7, shape), 19) for shape in ((1000, 30), 1000))
    return {"data": X, "y": y, "nominal": "all"}, None


NOISE = {
    "100 × 20": normal(100, 20),
    "60 × 500": normal(60, 500),
    "20 × 5,000": normal(20, 5000),
    "100,000 × 20": normal(100_000, 20),
    "500 × 10, binary": lambda rng: ({"data": coin(rng, (500, 10)), "y": coin(rng, 500)}, None),
    "a 1% class": normal(2000, 30, 0.01),
    "a 1% class, and rare flags": rare_flags,
    "many rare levels and classes": many_levels,
    "groups, columns constant within them": in_groups(0),
    "groups, columns nearly constant": in_groups(0.1),
    "groups, columns free": in_groups(30),
    "groups, a rare class and flags": in_groups(0, 200, 0.05),
    "groups, a numeric decision": in_groups(0.1, numeric=True),
    "uneven weights": uneven_weights,
    "one odd row": odd_rows(1),
    "three odd rows, a numeric decision": odd_rows(3, numeric=True),
    "blocks of blank and of zero rows": blank_rows,
    "resampled rows": resampled,
    "heavy tails, a numeric decision": heavy_tails,
}


def effects(size, width, slopes):
    def make(rng):
        X = rng.normal(size=(size, width))
        return X, logistic(rng, X[:, : len(slopes)] @ slopes), len(slopes)

    return make


def rare_flag(rng, size=100_000):
    X, y, _ = effects(size, 20, [1, 0.5])(rng)
    X[:, 2] = flag = coin(rng, size, 0.002)
    return X, np.where(flag, coin(rng, size, 0.95), y), 3


def exclusive_or(binary):
    def make(rng):
        X = rng.normal(size=(500, 52))
        return X > 0 if binary else X, (X[:, 0] > 0) ^ (X[:, 1] > 0), 2

    return make


def three_of_many(rng):
    X = rng.normal(size=(200, 2000))
    return X, X[:, :3].sum(axis=1) + rng.normal(size=200) / 2 > 0, 3


def mostly_missing(rng):
    X = rng.normal(size=(500, 21))
    y = X[:, 0] > 0
    X[coin(rng, 500, 0.9), 0] = np.nan
    return X, y, 1


def friedman(rng):
    X = rng.random((1000, 30))
    y = 10 * np.sin(np.pi * X[:, 0] * X[:, 1]) + 20 * (X[:, 2] - 0.5) ** 2 + X[:, 3:5] @ [10, 5]
    return X, y + rng.normal(size=1000), 5


# Each gives X, y and how many of the first columns are true.
PLANTED = {
    "20 logistic effects down to t ≈ 8, 100,000 × 50": effects(
        100_000, 50, np.geomspace(1, 0.065, 20)
    ),
    "a flag on 0.2% of 100,000 rows": rare_flag,
    "exclusive or, binary, 500 × 52": exclusive_or(binary=True),
    "exclusive or, numeric, 500 × 52": exclusive_or(binary=False),
    "three true columns, 200 × 2,000": three_of_many,
    "a perfect column, 90% missing, 500 × 21": mostly_missing,
    "Friedman's first regression, 1,000 × 30": friedman,
}


def risks(rng, size, intercept, visits):
    """Two columns with an effect and three without. A group shares its class and much of X."""
    X = rng.normal(size=(size // visits, 5))
    y, groups = logistic(rng, intercept + 1.5 * X[:, 0] + (X[:, 1] > 0)), np.arange(size) // visits
    return X[groups] + rng.normal(size=(size, 5)) / 4 * (visits > 1), y[groups], groups


def wrongly_decided(seed, errors, intercept=0.0, visits=1, estimator=None):
    """For each error: the share of each class that is decided wrongly, and the share decided."""
    from roughkit.sklearn import ThreeWayClassifier

    rng = np.random.default_rng(seed)
    (X, y, groups), (new, truth, _) = (risks(rng, n, intercept, visits) for n in (1500, 10_000))
    model, found = ThreeWayClassifier(estimator).fit(X, y, groups if visits > 1 else None), []
    for error in errors:
        decisions = model.set_params(error=error).decide(new)
        wrong = [np.mean(decisions[truth == c] == 1 - c) for c in (0, 1)]
        found.append([*wrong, np.mean(np.not_equal(decisions, None))])
    return found


DEFERRING = {
    "even classes": {},
    "a 5% class": {"intercept": -4.4},
    "groups of 10 rows": {"visits": 10},
}


def priced(rng, size=10_000, width=12):
    """Correlated normal columns with a linear effect on two classes, and random whole costs.

    The last result gives the AUC of the ideal classifier on any set of columns.
    """
    from scipy.stats import norm

    loadings = rng.normal(size=(width, 3))
    covariance = loadings @ loadings.T + 2 * np.eye(width)
    shift = covariance @ rng.normal(size=width)
    shift *= rng.uniform(1, 2.5) / np.sqrt(shift @ np.linalg.solve(covariance, shift))
    y = coin(rng, size, 0.4)
    X = rng.multivariate_normal(np.zeros(width), covariance, size) + np.outer(y, shift)

    def ideal(columns):
        own = list(columns)
        distance = shift[own] @ np.linalg.solve(covariance[np.ix_(own, own)], shift[own])
        return norm.cdf(np.sqrt(distance / 2))

    return X, y, np.exp(rng.uniform(0, 4.6, width)).round(), ideal


def by_cost(costs):
    """All subsets of the columns, the cheapest first."""
    subsets = [[j for j in range(len(costs)) if bits >> j & 1] for bits in range(1 << len(costs))]
    return sorted(subsets, key=lambda it: costs[it].sum())


def shortfalls(found, costs, score_of):
    """At the cost of each subset, how far the curve's last set within it is below the best set."""
    subsets = by_cost(costs)
    bests = np.maximum.accumulate([score_of(it) for it in subsets])
    own = [score_of(sorted(int(name[1:]) for name in it.attributes)) for it in found.points]
    places = np.searchsorted(
        [it.cost for it in found.points], [costs[it].sum() for it in subsets], "right"
    )
    return bests - np.array(own)[places - 1]


def dear_and_cheap(rng, size=2000):
    """x0 costs 500 and is the sum of x1 and x2, which cost 3 each. The others are noise."""
    X = rng.normal(size=(size, 10))
    X[:, 0] = X[:, 1] + X[:, 2]
    costs = {f"x{j}": 500 if j == 0 else 3 if j < 3 else 10 for j in range(10)}
    return X, logistic(rng, 1.5 * X[:, 0]), costs
