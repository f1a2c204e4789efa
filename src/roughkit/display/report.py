"""The self-contained HTML report on a reduct, a selection or a trade-off."""

import base64
import re
from collections.abc import Sequence
from functools import partial
from typing import Any

import jinja2

from roughkit import __version__
from roughkit.auditing.audit import Audit
from roughkit.data.table import Table, column_overview
from roughkit.display import wording
from roughkit.display.flags import with_flags
from roughkit.errors import InputError, refuse_options
from roughkit.execution import check_seed, threads
from roughkit.plots.style import render
from roughkit.plots.tradeoffs import curve
from roughkit.reducts.criteria import TABLE_CRITERIA
from roughkit.reducts.problem import Problem
from roughkit.reducts.result import Reduct
from roughkit.relations.model import Model
from roughkit.selection.assess import Assessment, assess
from roughkit.selection.groups import with_groups
from roughkit.selection.select import Selection
from roughkit.selection.tradeoff import Tradeoff
from roughkit.summary import Summarized, Summary, TextTable, counted
from roughkit.text import Cell, printable
from roughkit.workflows.findings import Findings, gather
from roughkit.workflows.substitutes import inseparable_rows, substitutes

_QUOTES_CELLS = re.compile(r"""^In |(?<!\w)['"]\w""")
_MOST_ROWS_WITH_VALUES = 20


def report_html(
    table: Table,
    reduct: Reduct | Selection | Tradeoff | Audit,
    model: Model | None = None,
    *,
    checks: tuple[Summarized | None, ...] = (),
    group: Any = None,
    name: str = "the table",
    command: str | None = None,
    values: bool = False,
    seed: int = 0,
) -> str:
    """Build a self-contained HTML report on a reduct, a selection, a trade-off or an audit.

    The page first says which attributes to keep, what that costs in held-out accuracy, and what to
    be careful of. A reduct stands beside the selection, since only that is meant for new rows. Then
    come the scores of smaller sets, the attributes that could stand in and predict as well, the
    evidence for each attribute, and the method. The page needs no network. It can show row numbers,
    class names, radii and cuts, but shows the values in a row only if `values` is set. The page
    of an audit lists its findings, with the labels of the suspect rows.

    Args:
        table: The table in which the result was found.
        reduct: The result of `find_reduct`, `shortest_reduct`, `select_attributes`, `tradeoff` or
            `audit`.
        model: The model under which it was found. The default is `Model()`.
        checks: Further results for the section on method, such as that of `cross_validate`. That of
            `assess` is worked into the text. Entries that are None are skipped.
        group: The groups of the rows, as for `assess`. By default, the column that the result, or
            an assessment among the `checks`, used.
        name: What the page calls the table.
        command: The command line that reproduces the page. If it is given, the page shows it and
            names options by their command-line flags.
        values: Also show each column's range or labels, the notes on how single columns were read,
            and the decision and kept attributes of up to 20 rows outside the positive region.
        seed: The seed of the folds. A trade-off has its scores already.

    Returns:
        The text of the page. No file is written.

    Raises:
        InputError: If the table lacks an attribute that the result was chosen from; the model does
            not suit the table; or the result had groups that no column holds, and `group` is None.

    Notes:
        A reduct or a selection is searched for again in each of five folds, and scored as in
        `tradeoff`. So the page takes several times as long as the result did.

    See Also:
        `find_reduct`: finds a reduct to report on.
        `select_attributes`: finds a selection.
        `tradeoff`: finds a trade-off.

    Examples:
        >>> import roughkit as rk
        >>> table = rk.examples.golf()
        >>> page = rk.report_html(table, rk.find_reduct(table), name="golf")
        >>> "<h1>Columns to keep from golf</h1>" in page
        True
    """
    check_seed(seed)
    if isinstance(reduct, Audit):
        refuse_options(
            "does not apply to an audit", model=model, checks=checks or None, group=group
        )
        suspects = [it.row for it in reduct.suspects[:_MOST_ROWS_WITH_VALUES]]
        return _page(
            "audit.html",
            table,
            name,
            command,
            values,
            rows=counted(reduct.rows, "row"),
            sections=reduct.sections(),
            is_judged=not reduct.not_judged,
            cells=values and _cells(table, table.attributes, suspects),
        )
    result, model = reduct, model or Model()
    refuse_options("does not apply to a report", fuzzy=model.fuzzy)
    assessment = next((it for it in checks if isinstance(it, Assessment)), None)
    if group is None and (source := assessment if isinstance(result, Reduct) else result):
        if source.is_grouped and not source.group:
            raise InputError("the result was found with a group for each row; give `group` again")
        group = source.group or False
    grouped = with_groups(table.keeping(result.candidates), group)
    table = grouped.table
    with threads():
        found, parts = None, dict[str, Any](reduct=None, curve=None, cautions=[])
        if table.decision and len(table.decision.values) > 1 and table.attributes:
            found = gather(grouped, result, model, seed)
            if isinstance(result, Reduct) and not assessment:
                groups = False if grouped.codes is None else grouped.codes
                assessment = assess(table, result, model, group=groups, seed=seed)
            parts |= _on_prediction(result, found)
            parts["cautions"] = wording.cautions(grouped, found, assessment)
        swaps = found.stand_ins if found else {}
        if isinstance(result, Reduct):
            # Stand-ins are only looked for under a criterion that its name alone determines.
            is_plain = result.precision == 1 and not result.user_defined
            is_named = is_plain and result.preserve in TABLE_CRITERIA
            problem = Problem(table, model, result.preserve if is_named else None, result.epsilon)
            parts |= _on_reduct(result, problem, found, assessment, values)
            swaps = substitutes(problem, result.attributes) if is_named and not found else swaps
    return _page(
        "report.html",
        table,
        name,
        command,
        values,
        found=found,
        checks=[it.summary() for it in checks if it and it is not assessment],
        stand_ins=TextTable(
            ["kept column", "could be replaced by"],
            [[kept, ", ".join(others)] for kept, others in swaps.items() if others],
        ),
        **parts,
    )


def _page(
    template: str, table: Table, name: str, command: str | None, values: bool, **parts: Any
) -> str:
    """Fill a template with its own parts, and with those that end every page."""
    columns, shown = column_overview(table), slice(None if values else -1)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("roughkit", "display"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=partial(_finalize, bool(command)),
    )
    return environment.get_template(template).render(
        name=name,
        columns=TextTable(columns.header[shown], [row[shown] for row in columns.rows]),
        notes=[note for note in table.notes if values or not _QUOTES_CELLS.search(note)],
        hidden_notes=0 if values else len(list(filter(_QUOTES_CELLS.search, table.notes))),
        command=command,
        version=__version__,
        **parts,
    )


def _on_prediction(result: Reduct | Selection | Tradeoff, found: Findings) -> dict[str, Any]:
    """What the template needs for the attributes that predict."""
    has_costs = isinstance(result, Tradeoff) and result.has_costs
    budget = result.budget if isinstance(result, Tradeoff) else None
    shown = {*found.kept, *found.supported}
    parts = {
        "target": result.target,
        "has_costs": has_costs,
        "advice": wording.advice(result, found),
        "reason": isinstance(result, Tradeoff) and found.kept and result.reason(),
        "verdicts": wording.verdicts(found),
        "others": [name for name in found.evidence if name not in shown],
    }
    if not found.choice:
        return parts
    ax = curve(found.points, found.choice, found.metric, found.chance, has_costs, budget)
    return parts | {
        "loss": wording.loss(found),
        "scores": wording.scores(found),
        "meaning": wording.meaning(found, result.target),
        "options": wording.options(found, has_costs),
        "curve": base64.b64encode(render(ax.figure, "svg")).decode(),
    }


def _on_reduct(
    reduct: Reduct,
    problem: Problem,
    found: Findings | None,
    assessment: Assessment | None,
    values: bool,
) -> dict[str, Any]:
    """What the template needs for a reduct."""
    table, doubtful = problem.fitted.table, inseparable_rows(problem)
    return {
        "reduct": reduct,
        "rows": counted(reduct.rows, "row"),
        "is_same": found and set(found.kept) == set(reduct.attributes),
        "weak": set(reduct.attributes) - set(found.supported) if found else (),
        "answer": Summary("", wording.on_reduct(reduct, assessment)).shown(None),
        "doubtful": ", ".join(map(str, doubtful)),
        "doubtful_count": counted(len(doubtful), "row"),
        "doubtful_values": values
        and _cells(table, reduct.attributes, doubtful[:_MOST_ROWS_WITH_VALUES]),
    }


def _finalize(by_command: bool, value: Any) -> Any:
    """Make a template's string printable, and name options as flags if a command made the page."""
    if type(value) not in (str, Cell):
        return value
    return printable(with_flags(value) if by_command else value)


def _cells(table: Table, attributes: Sequence[str], rows: list[int]) -> TextTable:
    """A table of some attributes and the decision, for some row numbers."""
    names = [*attributes, *filter(None, [table.target])]
    columns = [table.column(name).cells(table.objects.searchsorted(rows)) for name in names]
    lines = [
        ["" if it is None else str(it) for it in line] for line in zip(rows, *columns, strict=True)
    ]
    return TextTable(["row", *names], lines)
