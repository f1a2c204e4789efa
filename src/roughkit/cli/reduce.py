"""`roughkit reduce`."""

from pathlib import Path
from typing import Any, Literal

import roughkit as rk
from roughkit.cli import options
from roughkit.cli.outputs import REPORT, Output, Plot, PlotFile, ReportOptions
from roughkit.summary import Combined, Summarized


def run(
    file: options.File,
    /,
    *,
    preserve: str | None = None,
    epsilon: float | None = None,
    precision: float | None = None,
    require: options.Names = None,
    search: Literal["greedy", "forward", "backward", "johnson"] | None = None,
    shortest: bool = False,
    costs: Path | None = None,
    time_limit: float | None = None,
    output: Path | None = None,
    trust: options.ChoiceOptions = options.CHOICE,
    about: options.ConceptOptions = options.CONCEPT,
    plot: PlotFile = None,
    report: ReportOptions = REPORT,
    details: bool = False,
    table: options.TableOptions = options.TABLE,
    model: options.ModelOptions = options.MODEL,
    running: options.RunOptions = options.RUN,
) -> None:
    """Lose nothing about these rows: find columns, none spare, that tell the classes apart.

    To predict new rows, use `select` or `tradeoff`.

    Args:
        preserve: What to keep: discernibility (the default), dependency, entropy (the default with
            --epsilon), boundary or granules, of a concept or of all classes. Under dominance:
            discernibility (always the default), dependency or approximations.
        epsilon: The share of the score that may be lost, such as 0.05.
        require: Columns to keep in any case.
        precision: Keep the dependency, with a row certain if this share of its granule agrees.
        search: greedy (the default) gives a reduct; the others are published searches.
        shortest: Find the shortest reduct, and prove it so.
        costs: Find the cheapest instead: a file with a column's name and its cost on each line.
        time_limit: Stop that search after this many seconds, with the best so far and a bound.
        details: Also print the definitions, the certain rows of each class, and the model.
        output: Write the kept columns and the target to a .csv, .tsv, .xlsx or .parquet file.
    """
    trust.check()
    if shortest or costs:
        options.refuse(
            "does not go with --shortest or --costs, which are exact",
            about,
            epsilon=epsilon,
            precision=precision,
            search=search,
        )
    else:
        options.refuse(
            "needs --shortest or --costs; nothing else can be stopped", time_limit=time_limit
        )
    if running.json:
        options.refuse("does not go with --json, which holds everything", details=details)
    if (table.no_target or about != options.CONCEPT) and not trust.cross_validate:
        options.refuse(
            "is for the assessment, which needs a decision and no concept",
            seed=trust.seed or None,
            no_group=trust.no_group,
        )
    if model.fuzzy:
        options.refuse("does not go with --fuzzy", report, shortest=shortest, costs=costs)
    picture = Plot(plot, file, model.tolerances, costs)
    report.check(file, model.tolerances, costs)

    def work() -> Summarized:
        from roughkit.display.brief import Brief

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
            keywords |= vars(about) | {
                "epsilon": epsilon,
                "precision": precision,
                "levels": about.parsed_levels(),
                "search": search or "greedy",
            }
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
        files, checks = (file, costs, output, plot, model.tolerances), (assessment, validation)
        report.write(
            files, data, result, chosen, checks=checks, group=trust.argument, seed=trust.seed
        )
        if details:
            return Combined(result, assessment=assessment, cross_validation=validation)
        return Brief(result, assessment, validation)

    running.show(work)
