"""Every public function, estimator and command, as a call on a table of some shape.

Each entry takes a `Shaped`, prepares what the call needs, and returns the call.
"""

import contextlib
import io
import tempfile
from functools import partial

import numpy as np

import roughkit as rk
from benchmarks.data import generate_mixed
from benchmarks.shapes import SHAPES, WITH_CLASSES, WITH_DECISION

FIRST, SECOND = ["x0", "x1"], ["x1", "x2", "x3"]
MODEL = rk.Model(delta=0.1)
TWO_SHAPES = "wide", "40% missing"
LIMIT = 1000
"""Searches that can be exponential stop at so many answers."""


def of_table(function, *arguments, **options):
    return lambda it: partial(function, it.table, *arguments, **options)


def of_reduct(function):
    return lambda it: partial(function, it.table, rk.find_reduct(it.table))


def of_spaces(function):
    """A call on two spaces and a set of rows. It includes granulating."""

    def prepare(it):
        table, rows = it.table, np.nan_to_num(it.X[:, 2]) > 0
        return lambda: function(*(rk.granulate(table, n, MODEL) for n in (FIRST, SECOND)), rows)

    return prepare


def of_partitions(it):
    return lambda: rk.flows(
        *(rk.granulate(it.table, name, rk.Model(missing="value")) for name in it.nominal[-2:])
    )


def check_bireduct(it):
    found = rk.sample_bireducts(it.table, sample=1)[0]
    return partial(rk.is_bireduct, it.table, found.objects, found.attributes)


def walk_order(it):
    items = [*it.table.attributes, *range(len(it.table))]
    order = [items[at] for at in np.random.default_rng(0).permutation(len(items))]
    return partial(rk.find_bireduct, it.table, order)


def estimator(name, **options):
    """Fit on a pandas frame, and apply to a quarter of it."""

    def prepare(it):
        from roughkit import sklearn

        model = getattr(sklearn, name)(n_jobs=-1, **it.options, **options)
        method = "transform" if name == "RoughSelector" else "predict"
        return lambda: getattr(model.fit(it.frame, it.y), method)(it.frame[::4])

    return prepare


def command(line):
    """The command on a CSV file, in this process; `reduce:startup` times starting one."""

    def run(it):
        from roughkit.cli.main import main

        with (
            tempfile.TemporaryDirectory() as folder,
            contextlib.redirect_stdout(io.StringIO()),
            contextlib.redirect_stderr(io.StringIO()) as notes,
        ):
            name, *options = line.replace("OUT", folder).split()
            options += ["--not-id", it.options["not_id"], *["--no-target"] * (it.y is None)]
            status = main([name, it.path, *options])
            if status == 130:
                raise KeyboardInterrupt
            if status:
                raise rk.InputError(notes.getvalue())

    return lambda it: it.path and partial(run, it)


FUNCTIONS = {
    "Table": (SHAPES, lambda it: partial(rk.Table, it.frame, it.y, **it.options)),
    "read_table": (SHAPES, lambda it: partial(rk.read_table, it.path, it.target, **it.options)),
    "find_reduct": (SHAPES, of_table(rk.find_reduct)),
    "find_reduct, dependency": (SHAPES, of_table(rk.find_reduct, preserve="dependency")),
    "find_reduct, epsilon": (SHAPES, of_table(rk.find_reduct, epsilon=0.05)),
    "find_reduct, V1": (SHAPES, of_table(rk.find_reduct, rk.Model("V1", missing="any"))),
    "find_reduct, boundary": (
        WITH_CLASSES,
        of_table(rk.find_reduct, preserve="boundary", concept="c1"),
    ),
    "find_reduct, granules": (
        WITH_CLASSES,
        of_table(rk.find_reduct, preserve="granules", concept="c1"),
    ),
    "is_reduct": (SHAPES, of_reduct(lambda table, found: rk.is_reduct(table, found.attributes))),
    "assess": (WITH_DECISION, of_reduct(rk.assess)),
    "report_html": (SHAPES, of_reduct(rk.report_html)),
    "shortest_reduct": (SHAPES, of_table(rk.shortest_reduct, time_limit=5)),
    "list_reducts": (SHAPES, of_table(rk.list_reducts, limit=LIMIT)),
    "discernibility_function": (SHAPES, of_table(rk.discernibility_function)),
    "find_bireduct": (SHAPES, walk_order),
    "is_bireduct": (SHAPES, check_bireduct),
    "sample_bireducts": (SHAPES, of_table(rk.sample_bireducts)),
    "list_bireducts, gamma": (SHAPES, of_table(rk.list_bireducts, gamma=True, limit=50)),
    "select_attributes": (WITH_DECISION, of_table(rk.select_attributes)),
    "rank_attributes": (WITH_DECISION, of_table(rk.rank_attributes)),
    "cross_validate": (WITH_DECISION, of_table(rk.cross_validate)),
    "induce_rules": (WITH_CLASSES, of_table(rk.induce_rules)),
    "compare_models": (SHAPES, of_table(rk.compare_models)),
    "sweep": (SHAPES, of_table(rk.sweep)),
    "significance": (SHAPES, of_table(rk.significance)),
    "attribute_distances": (SHAPES, of_table(rk.attribute_distances, MODEL)),
    "approximate": (SHAPES, of_spaces(lambda space, _, rows: space.approximate(rows))),
    "topology": (SHAPES, of_spaces(lambda space, _, rows: space.topology().interior(rows))),
    "check_laws": (SHAPES, of_spaces(lambda space, *_: rk.check_laws(space))),
    "uncertainty": (SHAPES, of_spaces(lambda one, two, _: rk.uncertainty(one, against=two))),
    "space_distance": (SHAPES, of_spaces(rk.space_distance)),
    "boundary_distance": (SHAPES, of_spaces(rk.boundary_distance)),
    "flows": (SHAPES, of_partitions),
    "density_peaks": (SHAPES, of_table(rk.density_peaks)),
    "cluster": (SHAPES, of_table(rk.cluster)),
}
ESTIMATORS = {
    "RoughSelector": (WITH_DECISION, estimator("RoughSelector")),
    "RoughSelector, reduct": (WITH_DECISION, estimator("RoughSelector", method="reduct")),
    "RuleClassifier": (WITH_CLASSES, estimator("RuleClassifier")),
    "BireductClassifier": (WITH_CLASSES, estimator("BireductClassifier")),
    "GranuleNeighborsClassifier": (WITH_CLASSES, estimator("GranuleNeighborsClassifier")),
    "CorrelationClustering": (SHAPES, estimator("CorrelationClustering")),
}
COMMANDS = {
    line.replace("OUT/", ""): (shapes, command(line))
    for shapes, line in (
        (SHAPES, "inspect"),
        (SHAPES, "reduce --output OUT/kept.csv"),
        (SHAPES, f"all-reducts --limit {LIMIT} --json"),
        (SHAPES, "bireducts --json"),
        (WITH_DECISION, "select"),
        (WITH_DECISION, "tradeoff"),
        (WITH_DECISION, "rank --plot OUT/rank.png"),
        (WITH_CLASSES, "rules"),
        (SHAPES, "compare"),
        (SHAPES, "approximate --objects 0,2 --json"),
        (SHAPES, "measure --attributes x0,x1 --against x2"),
        (TWO_SHAPES, "peaks --json"),
        (TWO_SHAPES, "cluster --json"),
    )
}


def few_rows(size):
    X, y, nominal = generate_mixed(size, 10, seed=7)
    return rk.Table(X, y, nominal=nominal)


def relation(size):
    return rk.Relation.from_matrix(np.random.default_rng(0).random((size, size)) < 0.1)


def _true_claim(relation, objects):
    space = relation.neighborhoods("C1")
    return space.lower(objects) <= objects


def _pictures(size):
    from roughkit import plots
    from roughkit.plots.style import render

    table = few_rows(size)
    found, peaks = rk.cluster(table), rk.density_peaks(table)
    region = rk.granulate(table, FIRST).approximate(table.concept(1))
    return lambda: [
        render(ax.figure, "png")
        for ax in (
            plots.granules(table, found),
            plots.decision_graph(peaks),
            plots.regions(table, region, FIRST),
        )
    ]


BOUNDED = {
    "discernibility_matrix": (50, lambda n: partial(rk.discernibility_matrix, few_rows(n))),
    "bireduct_function": (50, lambda n: partial(rk.bireduct_function, few_rows(n))),
    "list_bireducts": (200, lambda n: partial(rk.list_bireducts, few_rows(n), limit=LIMIT)),
    "neighborhood_table": (50, lambda n: partial(rk.neighborhood_table, relation(n))),
    "Relation.properties": (1000, lambda n: lambda: relation(n).properties),
    "find_counterexample": (
        300,
        lambda n: partial(rk.find_counterexample, _true_claim, samples=n),
    ),
    "plots.granules, decision_graph, regions": (1000, _pictures),
}
"""Calls that take one size, in rows, objects or samples; each with the usual one."""
CALLS = FUNCTIONS | ESTIMATORS | COMMANDS
