"""`roughkit rules`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import roughkit as rk
from roughkit.cli import options
from roughkit.display.terminal import note
from roughkit.errors import InputError
from roughkit.io.drafts import TABLE_FORMATS, check_output
from roughkit.summary import Summarized


def run(
    file: options.File,
    /,
    *,
    attributes: options.Names = None,
    reduct: bool = False,
    prune: Annotated[bool, Parameter(negative="--no-prune")] = True,
    output: Path | None = None,
    table: options.TableOptions = options.TABLE,
    model: options.ModelOptions = options.MODEL,
    running: options.RunOptions = options.RUN,
) -> None:
    """Induce certain and possible rules, with their support and confidence.

    Args:
        attributes: The columns to use; by default, all.
        reduct: Use the columns of a reduct.
        prune: Keep only what chance does not explain.
        output: Write every rule to a .txt, .json, .csv, .xlsx or .parquet file.
    """
    if reduct and attributes:
        raise InputError("give either --attributes or --reduct, not both")
    if not reduct:
        why = "applies to rules only through --reduct; their thresholds come from the data"
        options.refuse(why, model, but=["missing", "tolerances"])

    def work() -> Summarized:
        from roughkit.rules.ruleset import TEXT_FORMATS

        check_output(output, (*TEXT_FORMATS, *TABLE_FORMATS), file, model.tolerances)
        chosen, data = model.build(), table.read(file)
        if not reduct and any(
            it != rk.Tolerance(missing=it.missing) for it in chosen.tolerances.values()
        ):
            raise InputError("without --reduct, rules use only the key 'missing' of --tolerances")
        names = (
            rk.find_reduct(data, chosen)
            if reduct
            else attributes and options.split(attributes, data.columns)
        )
        rules = rk.induce_rules(data, names, chosen, prune=prune)
        options.note_leaks(data.keeping(rules.attributes), chosen)
        if output:
            rules.write(output)
            note(f"Wrote {output}.")
        return rules

    running.show(work)
