"""`roughkit compare`."""

import roughkit as rk
from roughkit.cli import options
from roughkit.cli.outputs import Plot, PlotFile
from roughkit.display.terminal import note
from roughkit.summary import Summarized


def run(
    file: options.File,
    /,
    *,
    preserve: str | None = None,
    sweep: bool = False,
    plot: PlotFile = None,
    table: options.TableOptions = options.TABLE,
    model: options.ModelOptions = options.MODEL,
    running: options.RunOptions = options.RUN,
) -> None:
    """Compare the kinds N, P, C, V and E on a table. Here, --missing defaults to any.

    Args:
        preserve: What the reducts keep: discernibility (the default), dependency or entropy.
        sweep: Show dependency and granule size over beta and the radius instead.
    """

    if sweep:
        options.refuse("does not go with --sweep, which finds no reducts", preserve=preserve)
    picture = Plot(plot, file, model.tolerances)

    def work() -> Summarized:
        chosen, data = model.build(missing="any"), table.read(file)
        if model.missing is None and (running.json or sweep):
            note("compare defaults to --missing any, under which the kinds differ.")
        found = (
            rk.sweep(data, chosen) if sweep else rk.compare_models(data, chosen, preserve=preserve)
        )
        options.note_weights(data)
        if not sweep:
            options.note_leaks(data, chosen)
        picture.draw(lambda plots: (plots.sweep if sweep else plots.dependencies)(found))
        return found

    running.show(work)
