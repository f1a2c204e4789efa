"""`roughkit audit`."""

from pathlib import Path
from typing import Any

import roughkit as rk
from roughkit.cli import options
from roughkit.cli.outputs import REPORT, Output, ReportOptions
from roughkit.summary import Summarized


def run(
    file: options.File,
    /,
    *,
    output: Path | None = None,
    seed: int = 0,
    report: ReportOptions = REPORT,
    table: options.TableOptions = options.TABLE,
    running: options.RunOptions = options.RUN,
) -> None:
    """Find wrong labels, contradictions, duplicates and redundant columns.

    Without a decision, it finds the last two. A report shows the labels of the suspect rows.

    Args:
        output: Write the table with the findings added as columns.
        seed: For the trees that judge the labels.
    """
    report.check(file)

    def work() -> Summarized:
        out = Output(output, file)
        data = out.read(table, file, needs_target=False, whole=True)
        found = rk.audit(data, seed=seed)
        if data.decision:
            options.note_leaks(data, rk.Model())
        if output:
            out.write(data.columns, **_added(found, data.source_rows))
        report.write((file, output), data, found)
        return found

    running.show(work)


def _added(found: rk.Audit, size: int) -> dict[str, list[Any]]:
    """The findings for each row of the file. A group goes by the number of its first row."""
    entries: dict[str, dict[int, Any]] = {
        "duplicate_group": {row: it[0] for it in found.duplicates for row in it}
    }
    if found.target is not None:
        entries["conflict_group"] = {row: it[0] for it in found.conflicts for row in it}
        entries["suspect_score"] = {it.row: round(it.score, 4) for it in found.suspects}
        entries["likely_label"] = {it.row: it.likely for it in found.suspects}
    return {name: list(map(own.get, range(size))) for name, own in entries.items()}
