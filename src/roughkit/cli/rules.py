"""`roughkit rules`."""

from functools import partial
from pathlib import Path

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
    limits: options.RuleOptions = options.RULES,
    test: Path | None = None,
    trust: options.TrustOptions = options.TRUST,
    output: Path | None = None,
    table: options.TableOptions = options.TABLE,
    model: options.ModelOptions = options.MODEL,
    running: options.RunOptions = options.RUN,
) -> None:
    """Induce a short set of weighted rules, or the exact cover.

    Args:
        attributes: The columns to use; by default, all.
        reduct: Use the columns of a reduct.
        test: A file of other rows, on which to check the rules.
        output: Write every rule to a .txt, .json, .csv, .xlsx or .parquet file.
    """
    if reduct and attributes:
        raise InputError("give either --attributes or --reduct, not both")
    if not reduct:
        why = "applies to rules only through --reduct"
        options.refuse(why, model, but=options.USED_BY_RULES)

    def work() -> Summarized:
        from roughkit.rules.ruleset import TEXT_FORMATS

        check_output(output, (*TEXT_FORMATS, *TABLE_FORMATS), file, model.tolerances, test)
        chosen, data = model.build(), table.read(file)
        trust.grouped(data)
        names = attributes and options.split(attributes, data.columns)
        others = test and table.new_rows(test, data.schema)
        rules = rk.induce_rules(
            data,
            partial(rk.find_reduct, model=chosen) if reduct else names,
            chosen,
            group=trust.argument,
            cross_validate=trust.cross_validate,
            test=others,
            folds=trust.folds,
            seed=trust.seed,
            **vars(limits),
        )
        if len(rules) and not rules.validation:
            note("--cross-validate or --test gives held-out figures.")
        options.note_leaks(data.keeping(rules.attributes), chosen)
        if output:
            rules.write(output)
            note(f"Wrote {output}.")
        return rules

    running.show(work)
