"""`roughkit cluster`."""

from pathlib import Path
from typing import Any

import roughkit as rk
from roughkit.cli import options
from roughkit.cli.outputs import Output, Plot, PlotFile
from roughkit.summary import Summarized


def run(
    file: options.File,
    /,
    *,
    relation: bool = False,
    output: Path | None = None,
    similarity: options.SimilarityOptions = options.SIMILARITY,
    plot: PlotFile = None,
    table: options.TableOptions = options.TABLE,
    running: options.RunOptions = options.RUN,
) -> None:
    """Form granules of similar rows by correlation clustering, with their representatives.

    FILE may also be a graph in the .gr format, whose vertex v is object v - 1.

    Args:
        relation: FILE lists signed pairs: two objects and +1 or -1 on each line.
        output: Write the table with the columns granule and representative added.
    """

    picture = Plot(plot, file)

    def work() -> Summarized:
        from roughkit.io.pairs import is_graph

        out = Output(output, file)
        if relation or is_graph(file):
            table.refuse_for_pairs(file, plot=plot)
            found = rk.cluster(rk.PartialTolerance.read(file, table.reading), **vars(similarity))
            if output:
                out.write([], object=found.universe, **_added(found, list(range(len(found))), 0))
            return found
        data = out.read(table, file, needs_target=False, whole=True)
        found = rk.cluster(data, **vars(similarity))
        picture.draw(lambda plots: plots.granules(data, found))
        if output:
            out.write(data.columns, **_added(found, found.universe, data.source_rows - len(data)))
        return found

    running.show(work)


def _added(found: rk.Granules, rows: list[int], dropped: int) -> dict[str, list[Any]]:
    """Each row's granule, empty if it is in none, and whether it is a representative."""
    labels: list[int | None] = [None] * (len(rows) + dropped)
    flags, granules = [False] * len(labels), set(found.granule_labels.tolist())
    for row, label, flag in zip(
        rows, found.labels.tolist(), found.is_representative.tolist(), strict=True
    ):
        labels[row], flags[row] = label if label in granules else None, flag
    return {"granule": labels, "representative": flags}
