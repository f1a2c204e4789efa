"""Every option of every command, function and estimator changes the result or is refused.

The options come from the signatures, so a new one fails here until it has a probe: a value that
ought to matter. The exceptions are listed with their reasons.
"""

import inspect
import itertools

import numpy as np
import polars as pl
import pytest

import roughkit as rk
import roughkit.sklearn
from roughkit.cli.main import COMMANDS, build_app
from roughkit.summary import plain

# They say where the work runs, and the result must not depend on them.
RESOURCES = {"jobs", "n_jobs", "scheduler"}


def generated():
    rng, size = np.random.default_rng(1), 60
    a, b = rng.normal(size=(2, size)).round(1)
    noisy = a + b + rng.normal(size=size) / 2
    columns = {
        "row_id": np.arange(size),
        "a": np.where(rng.random(size) < 0.2, np.nan, a),
        "b": b,
        "c": rng.choice(["red", "Red", "blue", "green"], size),
        "e": rng.choice(["01", "02", "03"], size),
        "t": rng.choice(["03/04/2024", "05/06/2024", "25/06/2024"], size),
        "g": np.arange(size) // 4,
        "mu": rng.choice([0, 0.1, 0.5, 0.9, 1], size),
        "k": (b > 0) + 1 * (a > 1),
        "class": np.where(noisy > 0, "p", "n"),
    }
    return pl.DataFrame(columns, nan_to_null=True)


FRAME = generated()
TABLE = rk.Table(FRAME, target="class")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("options")
    FRAME.write_csv(folder / "t.csv", null_value="NA")
    FRAME.write_parquet(folder / "t.parquet")
    FRAME.write_excel(folder / "t.xlsx")
    texts = {
        "t.arff": "@attribute a real\n@attribute t real\n@attribute c {red,blue}\n@data\n"
        "1.500,03/04/2024,red\n2,25/04/2024,blue\n",
        "r.csv": "5,1\n1,2\n2,3\n3,1\n1,1\n3,4\n3,2\n",
        "s.csv": "1,2,+1\n2,3,+1\n1,3,-1\n4,1,-1\n",
        "t.gr": "p cep 4 2\n1 2\n2 3\n",
        "l.csv": "action,p,n\np,0,1\nn,1,0\ndefer,0,0\n",
        "t.toml": "[b]\nradius = 9\n[a]\nradius = 9\n",
        "costs.csv": "".join(f"{name},{9 - i}\n" for i, name in enumerate(TABLE.attributes)),
    }
    for name, text in texts.items():
        (folder / name).write_text(text)
    table = rk.read_table(folder / "t.csv", "class")
    X = table.to_frame().drop("class")
    cover = roughkit.sklearn.ThreeWayClassifier(roughkit.sklearn.RuleClassifier(prune=False))
    rk.save(cover.fit(X, FRAME["class"]), folder / "m.json")
    return folder


FEW = "--exclude e,g,mu"  # so that granules are large enough to show a change
MODES = {
    "demo": [""],
    "inspect": ["t.csv", "t.parquet", "t.xlsx", "t.arff"],
    "reduce": ["t.csv", "t.csv --shortest", "t.csv --preserve granules --concept p"],
    "audit": ["t.csv"],
    "keys": ["t.csv"],
    "all-reducts": ["t.csv"],
    "bireducts": ["t.csv --sample 4", "t.csv --gamma"],
    "select": ["t.csv --n-features 7"],
    "tradeoff": ["t.csv"],
    "rank": ["t.csv --draws 20"],
    "rules": ["t.csv --no-prune", "t.csv --no-prune --cross-validate"],
    "fit": ["t.csv --output out.json --no-prune", "t.csv --output out.json --method neighbors"],
    "predict": ["m.json t.csv"],
    "compare": ["t.csv", f"t.csv --sweep {FEW}"],
    "approximate": [
        f"t.csv --concept p --neighborhood V1 --delta 0.3 {FEW}",
        "t.csv --concept p --granules",
        "r.csv --relation --objects 1,2",
        "t.gr --objects 1",
    ],
    "measure": [f"t.csv --neighborhood V1 {FEW}", "t.csv --pairs"],
    "peaks": ["t.csv"],
    "cluster": ["t.csv", "s.csv --relation", "t.gr"],
}
# Each flag with the values to try; one of them must matter. None is a flag without a value.
FLAGS = {
    "target": ["k"], "no-target": [None], "nominal": ["b", "a"], "numeric": ["e", "c", "class"],
    "exclude": ["b", "a"], "not-id": ["row_id"], "sheet": ["other"], "encoding": ["utf-16"],
    "separator": [";"], "header": ["--no-header", "--header"], "decimal": [","],
    "ordinal": ["c=red,green,blue,Red"], "weights": ["mu", "a"],
    "skip-lines": ["3", "5"], "not-na": ["NA"],
    "dates": ["month-first"], "na": ["red", "p"], "keep-case": [None],
    "neighborhood": ["E3", "V1"], "beta": [0.3], "missing": ["any", "value"], "joint": [None],
    "delta": [0.7], "radius": ["b=9"], "metric": ["manhattan"], "tolerances": ["t.toml"],
    "json": [None], "limit": [1], "time-limit": [1e-9], "concept": ["n"], "membership": ["mu"],
    "levels": ["0.2,0.8"], "similar": [0.3], "different": [0.9, 0.1], "distance": ["rms"],
    "seed": [1, 2, 3], "cross-validate": [None], "no-group": [None], "folds": [3], "group": ["g"],
    "preserve": ["dependency", "entropy", "boundary"], "epsilon": [0.01, 0.9], "require": ["t"],
    "shortest": [None], "costs": ["costs.csv"], "output": ["out.csv"], "plot": ["out.svg"],
    "report": ["out.html"], "report-values": [None], "object": [3], "count": [None], "all": [None],
    "sample": [2], "order": ["a"], "gamma": [None], "n-features": [1], "draws": [9],
    "attributes": ["a"], "reduct": [None], "prune": [None], "sweep": [None], "objects": ["3"],
    "type": [2], "precision": [0.6], "relation": [None], "granules": [None], "against": ["a"],
    "pairs": [None], "clusters": [7], "cutoff": [0.5], "kernel": ["count"],
    "max-rules": [1], "max-conditions": [1], "min-support": [25], "test": ["t.csv"],
    "method": ["bireducts"], "class-weight": ["none", "balanced"], "error": [0.5],
    "losses": ["l.csv"], "explain": [None], "no-prune": [None], "budget": [0], "estimator": ["knn"],
    "details": [None], "increasing": ["b"], "decreasing": ["b"], "inconsistency": [0.1],
    "fuzzy": ["product"], "scale": ["range"], "implicator": ["kleene-dienes"],
    "search": ["forward"], "dependencies": [None],
}  # fmt: skip


def flags_of(command):
    arguments = build_app()[command].assemble_argument_collection()
    return {it.name[2:] for it in arguments if it.name.startswith("--") and not it.children}


@pytest.mark.parametrize(
    ("command", "mode"), [(command, mode) for command in COMMANDS for mode in MODES[command]]
)
def test_every_flag_is_honoured_or_refused(cli, folder, monkeypatch, command, mode):
    monkeypatch.chdir(folder)

    def outcome(*more):
        status, out, _ = cli.run(command, *mode.split(), *more)
        written = list(folder.glob("out.*"))
        for path in written:
            path.unlink()
        return status, out, written

    def matters(flag, value):
        words = [value] if str(value).startswith("--") else [f"--{flag}", value][: 1 + bool(value)]
        return outcome(*[*words, "--json"] * (flag != "json")) != base

    base = outcome("--json")
    assert base[0] == 0
    flags = {it for it in flags_of(command) - RESOURCES if f"--{it}" not in mode.split()}
    ignored = {flag for flag in flags if not any(matters(flag, it) for it in FLAGS[flag])}
    assert ignored <= SAME_RESULT.get((command, mode), set())


# Flags that ask for what is so already, or that are honoured but change nothing in so few rows.
SAME_RESULT = {
    ("reduce", "t.csv --preserve granules --concept p"): {"levels"},  # a class has no degrees
    ("inspect", "t.parquet"): {"keep-case"},
    ("keys", "t.csv"): {"decimal", "nominal"},  # each number here is written in one way
    ("inspect", "t.arff"): {"keep-case"},
    ("bireducts", "t.csv --gamma"): {"all"},
    # No identifier repeats here; see test_verdicts.py. The seed is only for folds.
    ("select", "t.csv --n-features 7"): {"seed", "no-group"},
    ("reduce", "t.csv"): {"no-group"},
    ("tradeoff", "t.csv"): {"no-group"},
    ("reduce", "t.csv --shortest"): {"no-group"},
    ("rank", "t.csv --draws 20"): {"no-group"},
    ("rules", "t.csv --no-prune"): {"no-group"},
    ("rules", "t.csv --no-prune --cross-validate"): {"no-group"},
    ("fit", "t.csv --output out.json --no-prune"): {"no-group"},
    ("fit", "t.csv --output out.json --method neighbors"): {"no-group", "prune"},
    # The schema has settled how these cells are read.
    ("predict", "m.json t.csv"): {"dates", "keep-case", "na"},
    ("approximate", "t.gr --objects 1"): {"granules", "relation", "seed", "time-limit"},
    ("cluster", "t.gr"): {"relation", "seed", "time-limit"},
    ("cluster", "s.csv --relation"): {"seed", "time-limit"},
}

SMALL, GOLF = TABLE.keeping(["a", "b", "k"]), rk.examples.golf()
WITH_DEGREES, DEGREES = TABLE.keeping(["a", "b", "k", "mu"]), FRAME["mu"].to_numpy()
SPACE, OTHER = rk.granulate(TABLE, "g", rk.Model(delta=0)), rk.granulate(TABLE, "c")
ORDERED = rk.Table(FRAME["a", "b", "k"], target="k")
RELATION = rk.Relation.from_pairs([(1, 2), (2, 3), (3, 1), (1, 1), (3, 4)])
REDUCT, BIREDUCT = rk.find_reduct(SMALL), rk.sample_bireducts(SMALL, sample=1)[0]
# Each function with the arguments that it needs, once for each way to use it.
CALLS = {
    "all_bireducts": [(GOLF,)],
    "all_reducts": [(TABLE,)],
    "approximation_table": [(RELATION.neighborhoods(),)],
    "assess": [(TABLE, REDUCT)],
    "attribute_distances": [(TABLE,)],
    "audit": [(TABLE,)],
    "find_keys": [(TABLE,)],
    "find_dependencies": [(TABLE,)],
    "bireduct_function": [(SMALL,)],
    "boundary_distance": [(SPACE, OTHER, DEGREES)],
    "check_laws": [(SPACE,)],
    "check_monotonicity": [(ORDERED, None, rk.Model(increasing="all"))],
    "cluster": [(TABLE,)],
    "compare_models": [(SMALL,)],
    "cross_validate": [(TABLE.subset(np.arange(24)),)],
    "density_peaks": [(TABLE,), (SPACE,)],
    "discernibility_function": [(SMALL,)],
    "discernibility_matrix": [(SMALL,)],
    "discretize": [(SMALL,)],
    "experiment": [({"mine": lambda table: ["a", "b"]}, [SMALL])],
    "inclusion_degree": [({1}, {1, 2})],
    "find_bireduct": [(SMALL, [*range(60), "a", "b", "k"])],
    "find_counterexample": [(lambda it: len(it.universe) < 8,)],
    "find_reduct": [(WITH_DEGREES,)],
    "flows": [(SPACE, OTHER)],
    "granulate": [(SMALL,)],
    "granule_distance": [(SPACE, {1, 2, 3}, {3, 4, 5})],
    "induce_rules": [(TABLE.subset(np.arange(19)),)],
    "is_bireduct": [(SMALL, BIREDUCT.objects, BIREDUCT.attributes)],
    "is_reduct": [(SMALL, REDUCT.attributes)],
    "list_bireducts": [(GOLF,)],
    "list_reducts": [(TABLE,)],
    "neighborhood_table": [(RELATION,), (RELATION.neighborhoods(),)],
    "rank_attributes": [(SMALL,)],
    "read_table": [("t.csv",), ("t.xlsx",)],
    "report_html": [(SMALL, REDUCT)],
    "sample_bireducts": [(SMALL,)],
    "select_attributes": [(TABLE,)],
    "select_instances": [(SMALL,)],
    "shortest_reduct": [(TABLE,)],
    "significance": [(SMALL,)],
    "space_distance": [(SPACE, OTHER)],
    "sweep": [(SMALL,)],
    "tradeoff": [(TABLE,)],
    "uncertainty": [(SPACE,)],
}
ELSEWHERE = {"spread_table", "using_dask", "save", "load"}  # test_dask.py and test_deploying.py
ARGUMENTS = {
    "model": [rk.Model(missing="value", delta=0.9), rk.Model(radius={"b": 9})],
    "target": ["k"], "no_target": [True], "nominal": ["b"], "numeric": ["c"], "exclude": ["b"],
    "not_id": ["row_id"], "sheet": ["other"], "encoding": ["utf-16"], "separator": [";"],
    "header": [False], "decimal": [","], "dates": ["month-first"], "na": ["blue"],
    "keep_case": [True], "epsilon": [0.01, 0.9], "gamma": [True], "limit": [1],
    "time_limit": [1e-9], "preserve": ["dependency", "entropy", lambda _: 0], "object": [3],
    "sets": [[{1}]], "group": ["g", "k"], "seed": [1, 2, 3], "levels": [(0.2, 0.8), (0.95, 1)],
    "laws": [[]], "similar": [0.3], "different": [0.9, 0.1], "distance": ["rms"],
    "method": ["select", "reduct", "discernibility"], "folds": [3],
    "attributes": ["a"], "clusters": [7],
    "cutoff": [0.5], "kernel": ["count"], "concept": [{1, 2, 40}], "membership": ["mu"],
    "largest": [5], "samples": [1], "require": ["k"], "relative": [True], "prune": [False],
    "count": [True], "beta": [0.3], "j": [[1]], "draws": [9], "checks": [(REDUCT,)],
    "name": ["mine"], "command": ["mine"], "values": [True], "sample": [2], "n_features": [5],
    "costs": [{name: 9 - i for i, name in enumerate(TABLE.attributes)}], "by": ["space"],
    "betas": [[0.3]], "deltas": [[0.7]], "against": [OTHER],
    "n_features_to_select": [5], "neighborhood": ["E3"], "missing": ["any"], "joint": [True],
    "delta": [0.9], "radius": [{"b": 9}], "metric": ["manhattan"], "random_state": [1, 2, 3],
    "relations": [{"b": np.less_equal}],
    "tolerances": [{"b": {"radius": 9}}], "n_estimators": [3], "n_neighbors": [1],
    "granule_size": [9], "skip_lines": [3], "not_na": ["NA"], "weights": ["mu"],
    "ordinal": [{"c": ["red", "green", "blue", "Red"]}], "schema": [SMALL.schema],
    "max_rules": [1], "max_conditions": [1], "min_support": [25], "cross_validate": [True],
    "test": [TABLE], "class_weight": [{"p": 9}], "budget": [0], "estimator": ["knn"],
    "increasing": ["b"], "decreasing": ["b"], "inconsistency": [0.1],
    "fuzzy": ["product"], "scale": ["range"], "implicator": ["kleene-dienes"],
    "search": ["forward"],
    "cuts": [{"b": [0]}], "precision": [0.6, 0.4], "granules": [lambda _: np.eye(60)],
    "estimators": [["knn"]], "repeats": [2], "noise": [[0.1]], "noise_in": ["attributes"],
}  # fmt: skip
SAME_IN_PYTHON = {
    "read_table": {"no_target"},  # these files declare none
    "induce_rules": {"prune"},  # so few rows always get the cover
    "check_laws": {"seed"},  # the laws hold on any sample
    "select_attributes": {"seed"},  # nothing is drawn at random
    "RoughSelector": {"random_state"},
}


def ignored_by(function, parameters):
    """The optional parameters whose probes neither change a function's result nor are refused."""

    def outcome(**options):
        try:
            return function(**options)
        except rk.InputError as error:
            assert options, error  # noqa: PT017
            return "refused"

    base = outcome()
    names = {name for name, it in parameters.items() if it.default is not it.empty} - RESOURCES
    return {name for name in names if all(outcome(**{name: it}) == base for it in ARGUMENTS[name])}


@pytest.mark.parametrize(
    "name",
    [it for it in rk.__all__ if inspect.isfunction(getattr(rk, it)) and it not in ELSEWHERE],
)
def test_every_argument_is_honoured_or_refused(name, folder, monkeypatch):
    monkeypatch.chdir(folder)
    function = getattr(rk, name)
    for arguments in CALLS[name]:

        def call(arguments=arguments, **options):
            result = function(*arguments, **options)
            return plain(
                list(itertools.islice(result, 999)) if inspect.isgenerator(result) else result
            )

        parameters = dict(list(inspect.signature(function).parameters.items())[len(arguments) :])
        assert ignored_by(call, parameters) <= SAME_IN_PYTHON.get(name, set())


@pytest.mark.parametrize(
    ("name", "mode"),
    [
        *(
            (it, {})
            for it in roughkit.sklearn.__all__
            if it not in ("ThreeWayClassifier", "RuleClassifier")
        ),
        ("RuleClassifier", {"prune": False}),
        ("RoughSelector", {"method": "reduct"}),
    ],
)
@pytest.mark.filterwarnings("ignore:Set aside", "ignore:Kept with too little evidence")
def test_every_parameter_is_honoured_or_refused(name, mode):
    kind, (X, y) = getattr(roughkit.sklearn, name), (FRAME.drop("class"), FRAME["class"])
    if name.endswith("Regressor"):
        y = FRAME["b"] + FRAME["k"]

    def fit(**options):
        fitted = kind(**mode | options).fit(X, y)
        learnt = {key: plain(it) for key, it in vars(fitted).items() if key.endswith("_")}
        method = "predict" if name.endswith("Regressor") else "predict_proba"
        return learnt, hasattr(fitted, method) and getattr(fitted, method)(X).tolist()

    parameters = {
        key: it for key, it in inspect.signature(kind).parameters.items() if key not in mode
    }
    assert ignored_by(fit, parameters) <= SAME_IN_PYTHON.get(name, set())


@pytest.mark.parametrize("flag", ["rank --draws", "bireducts --sample", "reduce --jobs"])
def test_an_absurd_count_is_refused(cli, folder, flag):
    assert "from 1 to" in cli.refusal(*flag.split(), 10**20, folder / "t.parquet")


def test_an_absurd_limit_is_no_limit():
    assert len(list(rk.all_reducts(GOLF, limit=10**20))) == 2
