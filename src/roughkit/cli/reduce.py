"""`roughkit reduce`."""

from pathlib import Path
from typing import Any

import roughkit as rk
from roughkit.cli.options import (
    CONCEPT,
    MODEL,
    RUN,
    TABLE,
    ConceptOptions,
    File,
    ModelOptions,
    Names,
    RunOptions,
    TableOptions,
    split,
)
from roughkit.cli.output import Output
from roughkit.errors import InputError
from roughkit.summary import Summarized


def run(
    file: File,
    /,
    *,
    preserve: str | None = None,
    epsilon: float | None = None,
    require: Names = None,
    shortest: bool = False,
    costs: Path | None = None,
    time_limit: float | None = None,
    output: Path | None = None,
    about: ConceptOptions = CONCEPT,
    table: TableOptions = TABLE,
    model: ModelOptions = MODEL,
    running: RunOptions = RUN,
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
        output: Write the kept columns and the target to a .csv, .tsv, .xlsx or .parquet file.
    """
    if (shortest or costs) and (epsilon is not None or about != CONCEPT):
        raise InputError(
            "--shortest and --costs find exact reducts, so they take no --epsilon or concept"
        )

    def work() -> Summarized:
        chosen, out = model.build(), Output(output, file, model.tolerances, costs)
        data = table.build(out.remember(table.source(file)), needs_target=not about.membership)
        required = split(require, data.columns)
        options: dict[str, Any] = {"preserve": preserve, "require": required}
        if shortest or costs:
            from roughkit.tables.pairs import read_costs

            prices = read_costs(costs, table.reading) if costs else None
            result: rk.Reduct = rk.shortest_reduct(
                data, chosen, costs=prices, time_limit=time_limit, **options
            )
        else:
            result = rk.find_reduct(
                data,
                chosen,
                epsilon=epsilon,
                concept=about.concept,
                membership=about.membership,
                levels=about.parsed_levels(),
                **options,
            )
        out.write(
            [*result.attributes, data.target, about.membership and data.resolve(about.membership)]
        )
        return result

    running.show(work)
