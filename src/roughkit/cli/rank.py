"""`roughkit rank`."""

import roughkit as rk
from roughkit.cli.options import MODEL, RUN, TABLE, File, ModelOptions, RunOptions, TableOptions
from roughkit.summary import Summarized


def run(
    file: File,
    /,
    *,
    draws: int | None = None,
    seed: int = 0,
    table: TableOptions = TABLE,
    model: ModelOptions = MODEL,
    running: RunOptions = RUN,
) -> None:
    """Score every column over many approximate reducts, beside shuffled columns.

    Args:
        draws: The number of reducts; by default 500, and more for a wide table.
        seed: For the draws and the shuffles.
    """

    def work() -> Summarized:
        chosen, data = model.build(), table.read(file)
        return rk.rank_attributes(data, chosen, draws=draws, seed=seed)

    running.show(work)
