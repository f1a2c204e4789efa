"""Fuzzy-rough reducts, classifiers and prototypes, beside fuzzy-rough-learn."""

import statistics

import numpy as np

from benchmarks import data, folds
from benchmarks.harness import measure, ratio

PEER = "fuzzy-rough-learn"


def sample(name, rows=None):
    """Random rows of a table of numbers, without its constant columns, which the peer refuses."""
    X, y, _ = data.load(name)
    kept = np.random.default_rng(0).permutation(len(y))[:rows]
    return X[np.ix_(kept, X[kept].std(axis=0) > 0)], y[kept]


def our_search(name, rows):
    import roughkit as rk

    (X, y), model = sample(name, rows), rk.Model(fuzzy="lukasiewicz", scale="sd")
    return lambda: len(rk.find_reduct(rk.Table(X, y), model, search="forward").attributes)


def their_search(name, rows):
    from frlearn.feature_preprocessors import FRFS

    X, y = sample(name, rows)
    return lambda: int(FRFS()(X, y).selection.sum())


def searches():
    """The forward search, beside FRFS with its default weights"""
    yield "table", "roughkit (columns)", "peer (columns)", "ratio"
    ratios = []
    for name, rows in ("sonar", None), ("ionosphere", None), ("spambase", 1000):
        own, peer = measure(our_search, name, rows), measure(their_search, name, rows, peer=PEER)
        ratios.append(peer.seconds / own.seconds)
        label = f"{name}, {rows:,} rows" if rows else name
        yield label, *(f"{it} ({it.answer})" for it in (own, peer)), ratio(peer, own)
    yield "geometric mean", "", "", f"{statistics.geometric_mean(ratios):.0f}×"


def reduct(name, fuzzy):
    import roughkit as rk

    table = rk.read_table(data.path_of(name), "class")
    return lambda: len(rk.find_reduct(table, rk.Model(fuzzy=fuzzy)).attributes)


def reducts():
    """A fuzzy reduct of a whole table"""
    yield "table", "t-norm", "time", "peak memory", "columns kept"
    cases = [("adult", it) for it in ("lukasiewicz", "minimum", "product")]
    for name, fuzzy in cases + [(it, "lukasiewicz") for it in ("spambase", "letter", "leukemia")]:
        own = measure(reduct, name, fuzzy)
        yield name, fuzzy, own, f"{own.megabytes:,.0f} MB", own.answer


def their_guesses(X, y, new):
    from frlearn.classifiers import FRNN

    return np.unique(y)[FRNN()(X, y)(new).argmax(axis=1)]


def predicting(name, by_peer):
    X, y = sample(name)
    cut, guesses = len(y) * 4 // 5, their_guesses
    if not by_peer:
        from roughkit.sklearn import FuzzyRoughClassifier

        def guesses(X, y, new):
            return FuzzyRoughClassifier().fit(X, y).predict(new)

    return lambda: float(np.mean(guesses(X[:cut], y[:cut], X[cut:]) == y[cut:]))


def selecting(by_peer):
    X, y = sample("spambase", 1000)
    if by_peer:
        from frlearn.instance_preprocessors import FRPS

        return lambda: len(FRPS()(X, y)[1])
    import roughkit as rk

    return lambda: len(rk.select_instances(rk.Table(X, y)))


def speed():
    """The classifier on one thread, and prototype selection"""
    yield "work", "roughkit", "peer", "ratio"
    for name in "letter", "spambase":
        own, peer = measure(predicting, name, False), measure(predicting, name, True, peer=PEER)
        both = (f"{it} ({it.answer:.1%} right)" for it in (own, peer))
        yield f"fit to 80% of {name}, and predict the rest", *both, ratio(peer, own)
    own, peer = measure(selecting, False), measure(selecting, True, peer=PEER, once=True)
    both = (f"{it} ({it.answer} kept)" for it in (own, peer))
    yield "prototypes of 1,000 rows of spambase", *both, ratio(peer, own)


def accuracies(by_peer, **options):
    """The balanced accuracy on each table. The peer gets imputed numbers and one-hot categories."""
    from sklearn.metrics import balanced_accuracy_score

    def score(name, fold):
        (X, y, is_nominal), (train, test) = folds.table(name), folds.split(name, fold)
        if not by_peer:
            from roughkit.sklearn import FuzzyRoughClassifier

            classifier = FuzzyRoughClassifier(nominal=folds.names(is_nominal), **options)
            return folds.held_out(classifier, X, y, (train, test))
        encoded = folds.pipeline("passthrough", is_nominal, scaled=True).fit(X[train]).transform(X)
        encoded = encoded[:, np.ptp(encoded[train], axis=0) > 0]
        guesses = their_guesses(encoded[train], y[train], encoded[test])
        return balanced_accuracy_score(y[test], guesses)

    names = data.table_names()
    return lambda: [np.mean([score(it, fold) for fold in range(folds.FOLDS)]) for it in names]


def quality():
    """Balanced accuracy in percent, over five folds of up to 1,000 rows"""
    yield "table", "roughkit", "peer"
    own = measure(accuracies, False, once=True).answer
    peer = measure(accuracies, True, peer=PEER, once=True).answer
    rows = [*zip(data.table_names(), own, peer, strict=True), ("mean", np.mean(own), np.mean(peer))]
    for name, *scores in rows:
        yield name, *(f"{100 * it:.1f}" for it in scores)


TABLES = searches, reducts, speed, quality
