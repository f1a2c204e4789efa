"""Progress on standard error: a bar on a terminal, and anywhere a note before a long wait."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from roughkit import execution

_QUIET_SECONDS, _ENOUGH_TO_JUDGE, _LONG_SECONDS = 0.5, 3, 600
_COMPILING = "Compiling kernels (first run only)"
_CHEAPER = {
    "Checking every pair of rows": "`select_attributes()` takes time linear in the rows",
    "Finding similar rows": "fewer columns, or a sample of the rows, would take less",
    "Cross-validating": "fewer `folds`, or another `estimator`, would take less",
    "Running the experiment": "fewer `folds` or `repeats` would take less",
}


class Forecast:
    """Notes, once for each stage, that at its pace so far it will take over ten minutes."""

    def __init__(self) -> None:
        self._start, self._told = ("", 0, 0.0), set[str]()
        self._notify, self._outer = execution.notifier(), execution.current_listener()

    def __call__(self, stage: str, done: int = 0, total: int | None = None) -> None:
        """Take a report of progress, and pass it on to whoever was listening before."""
        if self._outer:
            self._outer(stage, done, total)
        name, first, since = self._start
        now = time.monotonic()
        if stage != name or done < first:
            self._start = stage, done, now
        elif total and done > first and now - since > _ENOUGH_TO_JUDGE:
            left = (now - since) * (total - done) / (done - first)
            if left > _LONG_SECONDS and stage not in self._told:
                self._told.add(stage)
                cheaper = _CHEAPER.get(stage, "a sample of the rows would take less")
                self._notify(f"{stage} may take another {left / 60:,.0f} minutes; {cheaper}.")


@contextmanager
def progress() -> Iterator[None]:
    """Warn of long waits. On a terminal, also show each stage with the time that it has left."""
    forecast = Forecast()
    if not (sys.stderr and sys.stderr.isatty()):
        with execution.listening(forecast):
            yield
        return
    from rich import progress as parts
    from rich.console import Console

    from roughkit.compiler import announcing

    bar = parts.Progress(
        parts.SpinnerColumn(),
        parts.TextColumn("{task.description}"),
        parts.BarColumn(),
        parts.TimeElapsedColumn(),
        parts.TextColumn("{task.fields[label]}"),
        parts.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    task, started = bar.add_task("", label=""), time.monotonic()

    def update(stage: str, done: int = 0, total: int | None = None) -> None:
        forecast(stage, done, total)
        shown = bar.tasks[0]
        if total != shown.total or done < shown.completed or (total and stage != shown.description):
            shown.total = total
            bar.reset(task, description=stage, label="left:" * bool(total))
        bar.update(task, description=stage, completed=min(done, (total or 1) * 0.999))
        if time.monotonic() - started > _QUIET_SECONDS or stage == _COMPILING:
            bar.start()

    try:
        with execution.listening(update), announcing(lambda: update(_COMPILING)):
            yield
    finally:
        if bar.live.is_started:
            bar.stop()
