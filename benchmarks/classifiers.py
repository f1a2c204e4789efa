"""The classifiers: held-out quality beside their usual rivals, and speed."""

import numpy as np

from benchmarks import data, folds
from benchmarks.harness import measure, ratio


def pruned_tree(is_nominal):
    """A tree whose cost-complexity pruning is chosen by an inner cross-validation."""
    from sklearn.model_selection import GridSearchCV, KFold
    from sklearn.tree import DecisionTreeClassifier

    alphas = {"ccp_alpha": [0.03, 0.01, 0.005, 0.002, 0.001]}
    search = GridSearchCV(
        DecisionTreeClassifier(random_state=0), alphas, cv=KFold(3), scoring="balanced_accuracy"
    )
    return folds.pipeline(search, is_nominal, scaled=False)


def one_fold(name, fold, seed):
    from roughkit.sklearn import BireductClassifier, GranuleNeighborsClassifier, RuleClassifier

    (X, y, is_nominal), rows = folds.table(name, seed), folds.split(name, fold, seed)
    nominal = folds.names(is_nominal)
    rules, tree = RuleClassifier(nominal=nominal), pruned_tree(is_nominal)
    models = (
        *(rules, tree),
        *(BireductClassifier(nominal=nominal), folds.forest(is_nominal)),
        *(GranuleNeighborsClassifier(nominal=nominal), folds.neighbours(is_nominal)),
    )
    scores = [100 * folds.held_out(model, X, y, rows) for model in models]
    return len(rules.rules_), tree[-1].best_estimator_.get_n_leaves(), *scores


def quality():
    """Balanced accuracy in percent"""
    yield (
        "table",
        "rules",
        "leaves",
        "RuleClassifier",
        "pruned tree",
        "Bireduct",
        "forest",
        "GranuleNeighbors",
        "neighbours",
    )
    results = folds.over_folds(one_fold, seed=1)
    results["**mean**"] = np.mean(list(results.values()), axis=0)
    for name, row in results.items():
        yield name, *(f"{it:.1f}" for it in row)


def ours_rules(name):
    import roughkit as rk

    X, y, nominal = data.mixed(name)
    return lambda: len(rk.induce_rules(rk.Table(X, y, nominal=nominal)))


def fit_and_predict(kind, name):
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.metrics import balanced_accuracy_score

    from roughkit.sklearn import BireductClassifier

    X, y, nominal = data.load(name)
    model = BireductClassifier(nominal=nominal) if kind == "bireducts" else RandomForestClassifier()
    test = np.random.default_rng(0).random(len(y)) < 0.25
    return lambda: balanced_accuracy_score(y[test], model.fit(X[~test], y[~test]).predict(X[test]))


def speed():
    """Fitting on three quarters of all rows and predicting the rest, on one thread; and rules"""
    yield "table", "BireductClassifier", "forest of 100 trees", "ratio", "rules, all rows"
    for name in ("credit-g", "spambase", "letter", "adult"):
        own, peer = (measure(fit_and_predict, kind, name) for kind in ("bireducts", "forest"))
        rules = measure(ours_rules, name)
        yield (
            name,
            f"{own} ({own.answer:.1%})",
            f"{peer} ({peer.answer:.1%})",
            ratio(peer, own),
            f"{rules} ({rules.answer} rules)",
        )


TABLES = quality, speed
