"""`roughkit all-reducts`."""

import roughkit as rk
from roughkit.cli import options
from roughkit.cli.outputs import Plot, PlotFile
from roughkit.summary import Summarized


def run(
    file: options.File,
    /,
    *,
    preserve: str | None = None,
    object: int | None = None,
    count: bool = False,
    limits: options.LimitOptions = options.LIMITS,
    plot: PlotFile = None,
    table: options.TableOptions = options.TABLE,
    model: options.ModelOptions = options.MODEL,
    running: options.RunOptions = options.RUN,
) -> None:
    """List or count every reduct, with the core and how often each column occurs.

    Args:
        preserve: What to keep: discernibility (the default), dependency, or under dominance
            approximations.
        object: Give the local reducts of this row, numbered from 0.
        count: Count the reducts without listing them.
    """

    picture = Plot(plot, file, model.tolerances)

    def work() -> Summarized:
        chosen, data = model.build(), table.read(file)
        found = rk.list_reducts(
            data, chosen, preserve=preserve, object=object, count=count, **vars(limits)
        )
        options.note_leaks(data, chosen)
        picture.draw(lambda plots: plots.occurrences(found))
        return found

    running.show(work)
