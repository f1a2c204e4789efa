"""The entry point: the list of commands, and the exit status."""

import contextlib
import gc
import io
import os
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from roughkit import __version__
from roughkit.cli import signals
from roughkit.errors import InputError
from roughkit.machine import check_room

if TYPE_CHECKING:  # everything else is imported once signals are handled
    from cyclopts import App

COMMANDS = {
    "demo": "Reduce a generated clinical table.",
    "inspect": "Show how a file is read.",
    "audit": "Find wrong labels, contradictions, duplicates and redundant columns.",
    "keys": "List what identifies a row, or what determines each column.",
    "reduce": "Choose columns that lose nothing about these rows.",
    "select": "Choose columns that predict new rows as well as all do.",
    "tradeoff": "Predict new rows with fewer or cheaper columns, at some loss.",
    "all-reducts": "List or count every reduct.",
    "bireducts": "Find rows and columns that go together without a conflict.",
    "rank": "Score every column, and say which the data supports.",
    "rules": "Induce readable rules.",
    "fit": "Fit a classifier, check it on held-out rows, and save it.",
    "predict": "Predict new rows with a saved classifier, or defer.",
    "compare": "Compare the neighborhood kinds on a table.",
    "approximate": "Approximate a class or a set of objects.",
    "measure": "Measure uncertainty, and the distance between two sets of columns.",
    "peaks": "Cluster rows around the densest granules.",
    "cluster": "Form granules of similar rows, with their representatives.",
}


def build_app() -> App:
    """The application. A command's module is loaded only when it runs."""
    from cyclopts import App, Parameter

    app = App(
        name="roughkit",
        help="Rough sets and granular computing for real tables.",
        version=__version__,
        help_format="markdown",
        default_parameter=Parameter(negative=()),
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    for order, (name, text) in enumerate(COMMANDS.items()):
        module = name.replace("-", "_")
        app.command(f"roughkit.cli.{module}:run", name=name, help=text, sort_key=order)
    return app


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. The status is 0 for a result, 2 for a mistake, and 130 for Ctrl-C."""
    from cyclopts import CycloptsError

    from roughkit.cli.outputs import typed

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    typed.set(sys.argv[1:] if arguments is None else arguments)
    try:
        if sys.stdout is None:
            raise InputError("standard output is closed, so the result would be lost")
        check_room()
        build_app()(arguments, exit_on_error=False, print_error=False)
        sys.stdout.flush()
    except CycloptsError as error:
        return _refuse(" ".join(str(error).split()) + " See --help.")
    except InputError as error:
        return _refuse(str(error))
    except MemoryError:
        return _refuse("out of memory; use fewer rows or columns, or a per-attribute model")
    except KeyboardInterrupt:
        return signals.INTERRUPTED
    except OSError as error:  # files report their own errors, so this is standard output
        if error.errno is None:
            return _refuse(" ".join(str(error).split()))
        with contextlib.suppress(OSError):  # or Python would try to flush it again at exit
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):  # a reader such as head has seen enough
            where = error.filename or "standard output"
            return _refuse(f"cannot write {where}: {error.strerror or error}")
    return 0


def launch() -> None:
    """The console script."""
    signals.stop_on_signals()
    gc.set_threshold(200_000)  # collecting cycles among the loaded libraries would only cost time
    from roughkit.display import terminal

    terminal.own_standard_error()
    if (status := main()) == signals.INTERRUPTED:
        signals.stop()
    gc.freeze()
    sys.exit(status)


def _refuse(message: str) -> int:
    from roughkit.display.terminal import note

    note(f"roughkit: {message}")
    return 2
