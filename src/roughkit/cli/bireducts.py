"""`roughkit bireducts`."""

import re

import roughkit as rk
from roughkit.cli import options
from roughkit.cli.outputs import Plot, PlotFile
from roughkit.errors import InputError
from roughkit.summary import Summarized


def run(
    file: options.File,
    /,
    *,
    all: bool = False,
    sample: int | None = None,
    order: options.Names = None,
    epsilon: float | None = None,
    gamma: bool = False,
    seed: int = 0,
    limits: options.LimitOptions = options.LIMITS,
    plot: PlotFile = None,
    table: options.TableOptions = options.TABLE,
    model: options.ModelOptions = options.MODEL,
    running: options.RunOptions = options.RUN,
) -> None:
    """Find rows and columns that leave no conflict, where no row fits in and no column can go.

    Args:
        all: List every bireduct.
        sample: Draw this many at random (100 by default), and list the distinct ones.
        order: Walk this order of every column and row, such as outlook,#7,wind.
        epsilon: Leave out at most this share of the rows.
        gamma: List the bireducts whose rows are a positive region.
        seed: For the draws.
    """
    if (all or gamma) + (sample is not None) + (order is not None) > 1:
        raise InputError("give only one of --all (or --gamma), --sample and --order")
    if order is not None:
        options.refuse(
            "does not go with --order, which gives one bireduct", limits, epsilon=epsilon
        )
    if all or gamma or order is not None:
        options.refuse("is for bireducts that are drawn at random", seed=seed or None)
    picture = Plot(plot, file, model.tolerances)

    def find(data: rk.Table, chosen: rk.Model) -> rk.Bireducts:
        if all or gamma:
            return rk.list_bireducts(data, chosen, epsilon=epsilon, gamma=gamma, **vars(limits))
        if order is None:
            draws = 100 if sample is None else sample
            return rk.sample_bireducts(
                data, chosen, sample=draws, epsilon=epsilon, seed=seed, **vars(limits)
            )
        items = [int(it[1:]) if re.fullmatch(r"#\d+", it) else it for it in options.split(order)]
        return rk.Bireducts(
            [rk.find_bireduct(data, items, chosen)], 1, True, False, len(data), dict
        )

    def work() -> Summarized:
        chosen, data = model.build(), table.read(file)
        found = find(data, chosen)
        options.note_weights(data)
        options.note_leaks(data, chosen)
        picture.draw(lambda plots: plots.bireducts(found))
        return found

    running.show(work)
