"""`roughkit inspect`."""

from roughkit.cli.arguments import File
from roughkit.cli.options import RUN, RunOptions
from roughkit.cli.reading import TABLE, TableOptions


def run(file: File, /, *, table: TableOptions = TABLE, running: RunOptions = RUN) -> None:
    """Show how a file is read: each column's type, holes and role, and each decision taken."""
    running.show(lambda: table.read(file, needs_target=False, quiet=True))
