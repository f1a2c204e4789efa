"""`roughkit reduce`."""

from pathlib import Path

import roughkit as rk
from roughkit.cli.options import (
    MODEL,
    RUN,
    TABLE,
    File,
    ModelOptions,
    Names,
    RunOptions,
    TableOptions,
    split,
)
from roughkit.cli.output import Output
from roughkit.summary import Summarized


def run(
    file: File,
    /,
    *,
    preserve: str | None = None,
    epsilon: float | None = None,
    require: Names = None,
    output: Path | None = None,
    table: TableOptions = TABLE,
    model: ModelOptions = MODEL,
    running: RunOptions = RUN,
) -> None:
    """Find columns, none of them spare, that tell the classes apart as well as all do.

    Args:
        preserve: What to keep: discernibility (the default), dependency, or entropy (the default
            with --epsilon).
        epsilon: The share of the score that may be lost, such as 0.05.
        require: Columns to keep in any case.
        output: Write the kept columns and the target to a .csv, .tsv, .xlsx or .parquet file.
    """

    def work() -> Summarized:
        chosen, out = model.build(), Output(output, file, model.tolerances)
        data = table.build(out.remember(table.source(file)))
        required = split(require, data.columns)
        result = rk.find_reduct(data, chosen, preserve=preserve, epsilon=epsilon, require=required)
        out.write([*result.attributes, data.target])
        return result

    running.show(work)
