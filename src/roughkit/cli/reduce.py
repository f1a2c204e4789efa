"""`roughkit reduce`."""

from pathlib import Path
from typing import Any

import roughkit as rk
from roughkit.cli import options
from roughkit.cli.outputs import Output, Plot, PlotFile, bare_command
from roughkit.display.terminal import note
from roughkit.io.drafts import check_output, replacing
from roughkit.summary import Combined, Summarized


def run(
    file: options.File,
    /,
    *,
    preserve: str | None = None,
    epsilon: float | None = None,
    require: options.Names = None,
    shortest: bool = False,
    costs: Path | None = None,
    time_limit: float | None = None,
    output: Path | None = None,
    trust: options.TrustOptions = options.TRUST,
    about: options.ConceptOptions = options.CONCEPT,
    plot: PlotFile = None,
    report: Path | None = None,
    report_values: bool = False,
    table: options.TableOptions = options.TABLE,
    model: options.ModelOptions = options.MODEL,
    running: options.RunOptions = options.RUN,
) -> None:
    """Find columns, none of them spare, that tell the classes apart as well as all do.

    Args:
        preserve: What to keep: discernibility (the default), dependency, entropy (the default with
            --epsilon), or a concept's boundary or granules.
        epsilon: The share of the score that may be lost, such as 0.05.
        require: Columns to keep in any case.
        shortest: Find the shortest reduct, and prove it so.
        costs: Find the cheapest instead: a file with a column's name and its cost on each line.
        time_limit: Stop that search after this many seconds, with the best so far and a bound.
        report: Write a self-contained .html page for a colleague. It holds no row's values.
        report_values: Let the report show values too.
        output: Write the kept columns and the target to a .csv, .tsv, .xlsx or .parquet file.
    """
    trust.check()
    if shortest or costs:
        options.refuse(
            "does not go with --shortest or --costs, which are exact", about, epsilon=epsilon
        )
    else:
        options.refuse(
            "needs --shortest or --costs; nothing else can be stopped", time_limit=time_limit
        )
    if not report:
        options.refuse("needs --report", report_values=report_values)
    if (table.no_target or about != options.CONCEPT) and not trust.cross_validate:
        options.refuse(
            "is for the assessment, which needs a decision and no concept",
            seed=trust.seed or None,
            no_group=trust.no_group,
        )
    picture = Plot(plot, file, model.tolerances, costs)
    check_output(report, [".html"], file, model.tolerances, costs)

    def work() -> Summarized:
        chosen, out = model.build(), Output(output, file, model.tolerances, costs)
        data = table.read_distributed(file) if running.scheduler and not output else None
        if data is None:
            data = out.read(table, file, needs_target=not about.membership)
        keywords: dict[str, Any] = {
            "preserve": preserve,
            "require": options.split(require, data.columns),
        }
        if shortest or costs:
            from roughkit.io.pairs import read_costs

            keywords |= {
                "costs": costs and read_costs(costs, table.reading),
                "time_limit": time_limit,
            }
        else:
            keywords |= vars(about) | {"epsilon": epsilon, "levels": about.parsed_levels()}
        method = "shortest" if shortest or costs else "reduct"
        find: Any = rk.shortest_reduct if shortest or costs else rk.find_reduct
        result = find(trust.grouped(data).table, chosen, **keywords)
        validation, assessment = trust.validate(data, chosen, method=method, **keywords), None
        if data.decision and about == options.CONCEPT and len(data.decision.values) > 1:
            assessment = rk.assess(data, result, chosen, group=trust.argument, seed=trust.seed)
        elif about.concept is not None:
            options.note_leaks(data, chosen)
        out.write(
            [*result.attributes, data.target, about.membership and data.resolve(about.membership)]
        )
        picture.draw(lambda plots: plots.steps(result))
        if report:
            command = bare_command(file, costs, output, plot, report, model.tolerances)
            page = rk.report_html(
                data,
                result,
                chosen,
                checks=(assessment, validation),
                name=file.name,
                command=command,
                values=report_values,
            )
            with replacing(report) as handle:
                handle.write(page.encode())
            note(f"Wrote {report}.")
        return Combined(result, assessment=assessment, cross_validation=validation)

    running.show(work)
