"""`roughkit demo`."""

import roughkit as rk
from roughkit.cli import options
from roughkit.display.terminal import note
from roughkit.summary import Summarized


def run(*, running: options.RunOptions = options.RUN) -> None:
    """Reduce a generated clinical table, mixed and incomplete."""
    note("This table is generated and describes no real patient.")
    note("On your own: roughkit reduce patients.csv --target diagnosis")

    def work() -> Summarized:
        from roughkit.display.brief import Brief

        table = rk.examples.clinic()
        reduct = rk.find_reduct(table)
        return Brief(reduct, rk.assess(table, reduct), None)

    running.show(work)
