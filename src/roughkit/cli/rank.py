"""`roughkit rank`."""

import roughkit as rk
from roughkit.cli import options
from roughkit.cli.outputs import Plot, PlotFile
from roughkit.summary import Summarized


def run(
    file: options.File,
    /,
    *,
    draws: int | None = None,
    seed: int = 0,
    groups: options.GroupOptions = options.GROUPS,
    plot: PlotFile = None,
    table: options.TableOptions = options.TABLE,
    model: options.ModelOptions = options.MODEL,
    running: options.RunOptions = options.RUN,
) -> None:
    """Score every column by its evidence, and by what it adds to many approximate reducts.

    Args:
        draws: The number of reducts; by default 500, and more for a wide table.
        seed: For the draws.
    """

    picture = Plot(plot, file, model.tolerances)

    def work() -> Summarized:
        chosen, data = model.build(), table.read(file)
        groups.grouped(data)
        found = rk.rank_attributes(data, chosen, draws=draws, group=groups.argument, seed=seed)
        picture.draw(lambda plots: plots.ranking(found))
        return found

    running.show(work)
