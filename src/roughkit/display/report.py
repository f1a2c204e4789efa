"""The self-contained HTML report on a reduct."""

import base64
import re
from functools import partial
from importlib import resources
from typing import Any

import jinja2
from matplotlib.axes import Axes

from roughkit import __version__, plots
from roughkit.data.table import Table
from roughkit.display.flags import with_flags
from roughkit.errors import listing
from roughkit.execution import threads
from roughkit.plots.style import render
from roughkit.reducts.criteria import TABLE_CRITERIA
from roughkit.reducts.problem import Problem
from roughkit.reducts.result import Reduct
from roughkit.relations.model import Model
from roughkit.selection.assess import Assessment
from roughkit.selection.rank import rank_attributes
from roughkit.summary import Summarized, TextTable, percent, printable
from roughkit.workflows.substitutes import inseparable_rows, substitutes

_QUOTES_CELLS = re.compile(r"""^In |(?<!\w)['"]\w""")
_MOST_ROWS = 100
_MOST_ROWS_WITH_VALUES = 20


def report_html(
    table: Table,
    reduct: Reduct,
    model: Model | None = None,
    *,
    checks: tuple[Summarized | None, ...] = (),
    group: Any = None,
    name: str = "the table",
    command: str | None = None,
    values: bool = False,
) -> str:
    """Build a self-contained HTML report on a reduct.

    The page lists the attributes to keep and the single attributes that could replace each. It
    plots what the attributes contribute, lists the rows outside the positive region of all
    attributes, and says how the table was read. Its pictures are embedded, so it needs no network.
    It can show row numbers, class names, radii and cuts, but shows the values in a row only if
    `values` is set.

    Args:
        table: The table in which the reduct was found.
        reduct: The result of `find_reduct`.
        model: The model under which the reduct was found. The default is `Model()`.
        checks: Further results to show below the reduct, such as those of `assess` and
            `cross_validate`. Entries that are None are skipped.
        group: The groups of the rows, as for `assess`. By default, the column that an assessment
            among the `checks` used.
        name: What the page calls the table.
        command: The command line that reproduces the page. If it is given, the page shows it and
            names options by their command-line flags.
        values: Also show each column's range or labels, the notes on how single columns were read,
            and the decision and kept attributes of up to 20 rows outside the positive region.

    Returns:
        The text of the page. No file is written.

    Raises:
        InputError: If the table lacks an attribute that the reduct was chosen from, or the model
            does not suit the table.

    Notes:
        It fits the model again, tests the replacements, and ranks the attributes if the table has a
        decision. So it can take longer than finding the reduct did.

    See Also:
        `find_reduct`: Find the reduct to report on.
        `assess`: Produce a result to pass in `checks`.
        `rank_attributes`: The ranking that the page plots.

    Examples:
        >>> import roughkit as rk
        >>> table = rk.examples.golf()
        >>> page = rk.report_html(table, rk.find_reduct(table), name="golf")
        >>> "<h1>Columns to keep from golf</h1>" in page
        True
    """
    table = table.keeping(reduct.candidates)
    if group is None:
        group = next((it.group or False for it in checks if isinstance(it, Assessment)), None)
    is_named = reduct.preserve in TABLE_CRITERIA  # other criteria cannot be rebuilt by name
    with threads():
        problem = Problem(table, model, reduct.preserve if is_named else None, reduct.epsilon)
        stand_ins = substitutes(problem, reduct.attributes) if is_named else {}
        doubtful = inseparable_rows(problem)
        pictures = [
            _picture(plots.steps(reduct), "The further right, the more of what all columns tell.")
        ]
        if table.target and table.attributes:
            caption = "Every column, kept or not, by its evidence and by what it adds to others."
            pictures.append(
                _picture(
                    plots.ranking(
                        rank_attributes(table, model and model.per_attribute(), group=group)
                    ),
                    caption,
                )
            )
    columns = table.summary().parts[0]
    assert isinstance(columns, TextTable)
    shown = slice(None if values else -1)
    template = resources.files(__package__).joinpath("report.html").read_text("utf-8")
    environment = jinja2.Environment(
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=partial(_finalize, bool(command)),
    )
    return environment.from_string(template).render(
        name=name,
        reduct=reduct,
        answer=reduct.summary(),
        checks=[check.summary() for check in checks if check],
        stand_ins=TextTable(
            ["kept column", "could be replaced by"],
            [[n, ", ".join(it) or "no single column"] for n, it in stand_ins.items()],
        ),
        has_stand_ins=any(stand_ins.values()),
        certain_share=percent(reduct.dependency),
        pictures=pictures,
        doubtful=listing(doubtful, _MOST_ROWS),
        doubtful_share=percent(table.share(table.objects.searchsorted(doubtful))),
        doubtful_values=_cells(table, reduct, doubtful[:_MOST_ROWS_WITH_VALUES])
        if values
        else None,
        columns=TextTable(columns.header[shown], [row[shown] for row in columns.rows[:500]]),
        more_columns=max(0, len(columns.rows) - 500),
        notes=[note for note in table.notes if values or not _QUOTES_CELLS.search(note)],
        hidden_notes=0 if values else len(list(filter(_QUOTES_CELLS.search, table.notes))),
        command=command,
        version=__version__,
    )


def _finalize(by_command: bool, value: Any) -> Any:
    """Make a template's string printable, and name options as flags if a command made the page."""
    if type(value) is not str:
        return value
    return printable(with_flags(value) if by_command else value)


def _picture(ax: Axes, caption: str) -> tuple[str, str]:
    """The figure as SVG in Base64, and its caption."""
    return base64.b64encode(render(ax.figure, "svg")).decode(), caption


def _cells(table: Table, reduct: Reduct, rows: list[int]) -> TextTable:
    """A table of the reduct's attributes and the decision, for some row numbers."""
    names = [*reduct.attributes, *filter(None, [table.target])]
    columns = [table.column(name).cells(table.objects.searchsorted(rows)) for name in names]
    lines = [
        ["" if it is None else str(it) for it in line] for line in zip(rows, *columns, strict=True)
    ]
    return TextTable(["row", *names], lines)
