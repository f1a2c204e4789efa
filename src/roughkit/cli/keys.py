"""`roughkit keys`."""

from dataclasses import asdict

import roughkit as rk
from roughkit.cli import options
from roughkit.summary import Summarized


def run(
    file: options.File,
    /,
    *,
    dependencies: bool = False,
    exclude: options.Names = None,
    nominal: options.Names = None,
    limits: options.LimitOptions = options.LIMITS,
    form: options.FormOptions = options.FORM,
    running: options.RunOptions = options.RUN,
) -> None:
    """List the minimal sets of columns that identify a row, by exact equality.

    Every column counts, identifiers too. Rows that are equal in all of them count once.

    Args:
        dependencies: List instead the minimal sets that determine each column.
        exclude: Columns to leave out.
        nominal: Columns to compare as they are written, so that 1.0 differs from 1; or all.
    """

    def work() -> Summarized:
        table = options.TableOptions(
            **asdict(form), no_target=True, exclude=exclude, nominal=nominal
        )
        find = rk.find_dependencies if dependencies else rk.find_keys
        return find(table.read(file), **vars(limits))

    running.show(work)
