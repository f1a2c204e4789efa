"""The classifiers: held-out quality beside their usual rivals, and speed."""

import timeit

import numpy as np

from benchmarks import data, folds, generated
from benchmarks.harness import measure, ratio, spell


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


def two_classes(name):
    return len(np.unique(folds.table(name, 1)[1])) == 2


def rule_learner(kind, X, is_nominal):
    """The model, and the columns in the form that it takes."""
    if kind == "figs":
        from imodels import FIGSClassifier

        encoder = folds.pipeline("passthrough", is_nominal, scaled=True)[0]
        return FIGSClassifier(max_rules=10), encoder.fit_transform(X)
    from roughkit.sklearn import RuleClassifier

    return RuleClassifier(nominal=folds.names(is_nominal)), X


def held_out_auc(kind, name):
    """The mean AUC over five folds, and the best of five times to fit the whole table."""
    from sklearn.metrics import roc_auc_score

    X, y, is_nominal = folds.table(name, 1)
    (model, X), y = rule_learner(kind, X, is_nominal), y == y.max()
    areas = [
        roc_auc_score(y[test], model.fit(X[train], y[train]).predict_proba(X[test])[:, 1])
        for train, test in (folds.split(name, fold, 1) for fold in range(folds.FOLDS))
    ]
    X, y, nominal = data.load(name)
    model, X = rule_learner(kind, X, np.isin([f"x{j}" for j in range(X.shape[1])], nominal))
    y = y == np.bincount(y).argmax()
    return np.mean(areas), min(timeit.repeat(lambda: model.fit(X, y), number=1))


def on_two_classes(kind):
    return lambda: [held_out_auc(kind, name) for name in filter(two_classes, data.table_names())]


def figs():
    """The tables with two classes, beside FIGS with ten splits"""
    yield "table", "AUC", "AUC of FIGS", "time to fit", "time of FIGS", "ratio"
    own = measure(on_two_classes, "rules", once=True).answer
    rows = np.hstack([own, measure(on_two_classes, "figs", peer="imodels", once=True).answer])
    names = [*filter(two_classes, data.table_names()), "**mean**"]
    for name, (auc, seconds, other, slower) in zip(names, [*rows, rows.mean(axis=0)], strict=True):
        times = spell(seconds), spell(slower), f"{slower / seconds:.1f}×"
        yield name, f"{100 * auc:.1f}", f"{100 * other:.1f}", *times


def deferring(runs=20):
    """The largest share of a class that is decided wrongly, and the share of rows decided"""
    errors = 0.05, 0.1, 0.2
    yield "generated table", *(f"error {it}" for it in errors)
    for name, options in generated.DEFERRING.items():
        found = np.mean(
            [generated.wrongly_decided(seed, errors, **options) for seed in range(runs)], axis=0
        )
        yield name, *(f"{max(wrong):.1%}; {decided:.0%}" for *wrong, decided in found)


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


TABLES = quality, figs, deferring, speed
