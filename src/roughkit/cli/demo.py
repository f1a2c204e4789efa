"""`roughkit demo`."""

import roughkit as rk
from roughkit.cli.options import RUN, RunOptions
from roughkit.display.terminal import note


def run(*, running: RunOptions = RUN) -> None:
    """Reduce a generated clinical table, mixed and incomplete."""
    note("This table is generated and describes no real patient.")
    note("On your own: roughkit reduce patients.csv --target diagnosis")
    running.show(lambda: rk.find_reduct(rk.examples.clinic()))
