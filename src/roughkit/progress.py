"""A progress bar on standard error."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from roughkit import execution

_QUIET_SECONDS = 0.5


@contextmanager
def progress() -> Iterator[None]:
    """On a terminal, show a bar for work that takes a while, and say when kernels compile."""
    if not (sys.stderr and sys.stderr.isatty()):
        yield
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    from roughkit.compiler import announcing

    columns = SpinnerColumn(), TextColumn("{task.description}"), BarColumn(), TimeElapsedColumn()
    bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    task, started = bar.add_task(""), time.monotonic()

    def update(stage: str, done: int = 0, total: Any = None) -> None:
        bar.tasks[0].total = total
        bar.update(task, description=stage, completed=min(done, (total or 1) * 0.999))
        if time.monotonic() - started > _QUIET_SECONDS or stage == compiling:
            bar.start()

    compiling = "Compiling kernels (first run only)"
    try:
        with execution.listening(update), announcing(lambda: update(compiling)):
            yield
    finally:
        if bar.live.is_started:
            bar.stop()
