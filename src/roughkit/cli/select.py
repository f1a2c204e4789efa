"""`roughkit select`."""

from pathlib import Path
from typing import Any

import roughkit as rk
from roughkit.cli import options
from roughkit.cli.outputs import REPORT, Output, Plot, PlotFile, ReportOptions
from roughkit.summary import Combined, Summarized


def run(
    file: options.File,
    /,
    *,
    n_features: int | None = None,
    require: options.Names = None,
    output: Path | None = None,
    plot: PlotFile = None,
    report: ReportOptions = REPORT,
    trust: options.ChoiceOptions = options.CHOICE,
    table: options.TableOptions = options.TABLE,
    model: options.ModelOptions = options.MODEL,
    running: options.RunOptions = options.RUN,
) -> None:
    """Predict new rows as well as all columns do: choose among those that the data supports.

    Args:
        n_features: Choose exactly this many.
        require: Columns to keep in any case.
        output: Write the chosen columns and the target to a .csv, .tsv, .xlsx or .parquet file.
    """
    trust.check()
    picture = Plot(plot, file, model.tolerances)
    report.check(file, model.tolerances)

    def work() -> Summarized:
        chosen, out = model.build(), Output(output, file, model.tolerances)
        data = out.read(table, file)
        trust.grouped(data)
        wanted: Any = {"n_features": n_features, "require": options.split(require, data.columns)}
        result = rk.select_attributes(data, chosen, group=trust.argument, seed=trust.seed, **wanted)
        validation = trust.validate(data, chosen, method="select", **wanted)
        out.write([*result.selected, data.target])
        picture.draw(lambda plots: plots.gains(result))
        files, more = (
            (file, output, plot, model.tolerances),
            {"group": trust.argument, "seed": trust.seed},
        )
        report.write(files, data, result, chosen, checks=(validation,), **more)
        return Combined(result, cross_validation=validation)

    running.show(work)
