"""Every kind of table compiles in the class `article`, and nothing runs into the margin."""

import inspect
import re
import shutil
import subprocess

import pytest
from generate import relation_of, sets

import roughkit as rk
from roughkit import plots

GOLF, CLINIC, LOANS = rk.examples.golf(), rk.examples.clinic(120), rk.examples.loans(120)
RELATION = relation_of(dict(enumerate(sets("123 345 35 34 -"), 1)))
POINTS = rk.Table({"a": [1, 2, 3, 4, 8], "b": [1, 2, 6, 7, 8]})
AWKWARD = [
    r"\input{x}",
    "50% & $5_#1",
    "[a]*",
    '^~<>|`"',
    "a--b---c",
    "é ≤ β",
    "W" * 70,
    "x_y " * 40,
]


def every_kind():
    spaces = [RELATION.neighborhoods(f"V{j}", 0.6) for j in range(1, 9)]
    space, other = rk.granulate(GOLF, "outlook"), rk.granulate(GOLF, "wind")
    granules = rk.cluster(rk.Table({"x": [0, 1, 2, 3, 4, 9, 10, 20]}), similar=0.05, different=0.2)
    methods = {f"method_{k}": lambda table, k=k: table.attributes[:k] for k in range(1, 8)}
    tables = {"golf": GOLF, "clinic": CLINIC, "loans": LOANS}
    experiment = rk.experiment(methods, tables, estimators=["knn", "tree"], folds=2, jobs=1)
    rules = rk.induce_rules(CLINIC, cross_validate=True)
    return [
        GOLF,
        CLINIC,
        rk.neighborhood_table(RELATION, beta=0.6),
        rk.neighborhood_table(spaces),
        rk.neighborhood_table([space, other]),
        *(rk.approximation_table(spaces, type=it) for it in (1, 2, 3)),
        rk.discernibility_matrix(GOLF),
        rk.discernibility_matrix(CLINIC.subset(list(range(12)))),
        rk.list_reducts(CLINIC),
        rk.list_reducts(GOLF, count=True),
        rk.list_bireducts(GOLF),
        rk.find_keys(GOLF),
        rk.find_dependencies(GOLF),
        rk.audit(
            rk.Table(
                {"x": range(40), "d": list("aab" + "a" * 17 + "b" * 20)}, target="d", not_id="x"
            )
        ),
        rk.find_reduct(CLINIC),
        rk.shortest_reduct(GOLF),
        rk.select_attributes(CLINIC),
        rk.rank_attributes(CLINIC),
        rk.tradeoff(CLINIC),
        rk.cross_validate(GOLF, estimator="tree"),
        rules,
        rules.validation,
        rk.compare_models(CLINIC),
        rk.sweep(CLINIC),
        rk.check_laws(spaces[0]),
        rk.check_monotonicity(LOANS, None, rk.Model(increasing="income")),
        rk.uncertainty(space),
        rk.attribute_distances(CLINIC),
        rk.flows(space, other),
        rk.density_peaks(rk.granulate(POINTS, "a", rk.Model(radius={"a": 1}))),
        spaces[0],
        spaces[0].approximate({2, 3}),
        space,
        granules,
        granules.compare_pairs({1, 3}),
        experiment,
        experiment.grid("size"),
        experiment.ranks(),
        rk.TextTable(AWKWARD, [AWKWARD, AWKWARD[::-1]]),
    ]


@pytest.fixture(scope="module")
def kinds():
    return every_kind()


def test_every_kind_is_among_them_and_gives_a_frame(kinds):
    public = (getattr(rk, name) for name in rk.__all__)
    tabular = {it for it in public if inspect.isclass(it) and hasattr(it, "to_latex")}
    assert tabular - set(map(type, kinds)) == {rk.Formula}
    assert all(it.to_frame().height for it in kinds if not isinstance(it, rk.TextTable))


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
@pytest.mark.parametrize("columns", ["onecolumn", "twocolumn"])
def test_every_kind_compiles_with_no_overfull_box(kinds, tmp_path, columns):
    width = {"width": 229} if columns == "twocolumn" else {}
    parts = [it.to_latex(f"Kind {k} & 100%", f"tab:{k}", **width) for k, it in enumerate(kinds)]
    parts += [it.to_latex(**width) for it in kinds]
    if not width:
        formulas = rk.discernibility_function(GOLF), rk.bireduct_function(GOLF)
        parts += [it.to_latex() for own in formulas for it in (own, own.reduced_dnf())]
    named = rk.Space.from_partition([1, 1, 2], ["x_1", r"\alpha", "x_{10}"])
    parts.append(rk.approximation_table(named).to_latex("Sets of $U$", math=True, **width))
    head = rf"\documentclass[{columns}]{{article}}\usepackage{{booktabs}}\begin{{document}}"
    source = "\n\\clearpage\n".join([head, *parts, r"\end{document}"])
    (tmp_path / "paper.tex").write_text(source, "utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
    log = (tmp_path / "paper.log").read_text("latin-1")
    assert run.returncode == 0, log[-1500:]
    assert not re.findall("Overfull.*|Float too large.*|Missing character.*", log)


def test_operators_and_sets_are_typeset_and_labels_stay_text():
    relation = rk.Relation.from_pairs([("x_1", "x_2"), ("x_2", "x_2")])
    table = rk.neighborhood_table(relation.neighborhoods("V1", 0.6))
    assert r"$V_1^{0.6}$ & \{x\_1, x\_2\}" in table.to_latex()
    assert r"\{$x_1$, $x_2$\}" in table.to_latex(math=True)
    assert r"\{$x_1$, x\_2\}" in table.to_latex(math=["x_1"])
    assert r"\{1, 2, 3\}" in rk.neighborhood_table(RELATION, j=[1]).to_latex()


def test_a_symmetric_matrix_shows_one_triangle_and_another_both():
    symmetric = rk.discernibility_matrix(GOLF)
    assert symmetric.to_latex().count(r"\{") == len(symmetric.entries) // 2
    lopsided = rk.discernibility_matrix(rk.Table({"a": ["p", None], "b": ["q", "r"]}))
    assert lopsided.to_latex().count(r"\{") == 2


def test_the_best_is_bold_and_a_split_table_keeps_one_number():
    methods = {"glucose": lambda _: ["glucose"], "none": lambda _: []}
    found = rk.experiment(methods, {"clinic": CLINIC}, estimators="tree", folds=2)
    assert re.search(r"clinic & \\textbf\{[\d.]+ \$\\pm\$ [\d.]+\} & \d", found.to_latex())
    text = CLINIC.to_latex("Generated data", "tab:clinic")
    assert text.count(r"\label") == 1 < text.count(r"\caption") == 1 + text.count("{table}{-1}")
    with pytest.raises(rk.InputError, match="needs a `caption`"):
        GOLF.to_latex(label="tab:golf")


def test_a_pdf_has_no_type_3_font(tmp_path):
    ax = plots.steps(rk.find_reduct(GOLF))
    plots.save(ax, tmp_path / "ours.pdf")
    ax.figure.savefig(tmp_path / "theirs.pdf")
    for path in tmp_path.iterdir():
        assert b"/Type3" not in path.read_bytes()
        assert b"/FontFile2" in path.read_bytes()
