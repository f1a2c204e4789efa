"""`roughkit tradeoff`."""

from pathlib import Path

import roughkit as rk
from roughkit.cli import options
from roughkit.cli.outputs import REPORT, Output, Plot, PlotFile, ReportOptions
from roughkit.summary import Summarized


def run(
    file: options.File,
    /,
    *,
    costs: Path | None = None,
    budget: float | None = None,
    require: options.Names = None,
    folds: int | None = None,
    seed: int = 0,
    output: Path | None = None,
    plot: PlotFile = None,
    report: ReportOptions = REPORT,
    groups: options.GroupOptions = options.GROUPS,
    table: options.TableOptions = options.TABLE,
    running: options.RunOptions = options.RUN,
) -> None:
    """Predict new rows with fewer or cheaper columns: see what each saving loses.

    Args:
        costs: A file with a column's name and its cost on each line. A line such as `a + b,20` is a
            cost that those columns share. By default each column costs 1.
        budget: Recommend the best set that costs at most this; without --costs, so many columns.
        require: Columns to keep in any case.
        folds: The number of folds; by default 5.
        seed: For the folds.
        output: Write the recommended columns and the target to a .csv, .tsv, .xlsx or
            .parquet file.
    """
    picture = Plot(plot, file, costs)
    report.check(file, costs)

    def work() -> Summarized:
        from roughkit.io.pairs import read_costs

        out, prices = (
            Output(output, file, costs),
            read_costs(costs, table.reading) if costs else None,
        )
        data = out.read(table, file)
        groups.grouped(data)
        result = rk.tradeoff(
            data,
            costs=prices,
            budget=budget,
            require=options.split(require, data.columns),
            group=groups.argument,
            folds=folds,
            seed=seed,
        )
        out.write([*result.recommended, data.target])
        picture.draw(lambda plots: plots.tradeoff(result))
        report.write((file, costs, output, plot), data, result, group=groups.argument)
        return result

    running.show(work)
