"""`roughkit predict`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from roughkit.cli import options
from roughkit.cli.outputs import Output
from roughkit.display.terminal import note
from roughkit.errors import InputError, refuse_options
from roughkit.summary import Summarized


def run(
    model: Annotated[Path, Parameter(help="The .json file that roughkit fit wrote.")],
    file: options.File,
    /,
    *,
    error: float | None = None,
    losses: Path | None = None,
    explain: bool = False,
    output: Path | None = None,
    form: options.FormOptions = options.FORM,
    running: options.RunOptions = options.RUN,
) -> None:
    """Predict the class of new rows with a saved model, and defer where it is unsure.

    Args:
        error: The most of each class that may be decided wrongly; by default 0.1.
        losses: Decide by least expected loss instead. The file has a row for each class and for
            defer, and a column for each true class.
        explain: Give the reason for each prediction.
        output: Write the rows with their predictions to a .csv, .tsv, .xlsx or .parquet file.
    """
    refuse_options("does not go with `losses`; give one", error=losses and error)

    def work() -> Summarized:
        from roughkit.workflows.deploy import Saved
        from roughkit.workflows.scoring import Predictions, describe_drift

        out, saved = Output(output, model, file, losses), Saved.read(model)
        if (predictor := saved.predictor) is None:
            raise InputError(f"{model} holds a selection of columns, which predicts nothing")
        if error is not None and not saved.held_out:
            raise InputError(
                f"--error needs held-out probabilities, which {model} lacks; "
                "make it with roughkit fit, or save a ThreeWayClassifier"
            )
        source = out.keep(form.new_rows(file, predictor.schema, keep_cells=bool(output)))
        rows = predictor.align(source)
        for line in describe_drift(predictor, rows):
            note(line)
        own = {} if losses or error is not None else saved.three_way or {}
        found = Predictions(
            predictor,
            rows,
            saved.held_out,
            error=own.get("error", error),
            losses=own.get("losses", losses),
            explain=explain,
        )
        if output:
            out.write([it.name for it in source.columns], **found.columns())
        return found

    running.show(work)
