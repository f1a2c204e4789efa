"""`roughkit fit`."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from roughkit.cli import options
from roughkit.cli.outputs import Plot, PlotFile
from roughkit.display.terminal import note
from roughkit.io.drafts import check_output
from roughkit.summary import Summarized

if TYPE_CHECKING:
    from roughkit.relations.model import Model

_ESTIMATORS = {
    "rules": "RuleClassifier",
    "bireducts": "BireductClassifier",
    "neighbors": "GranuleNeighborsClassifier",
    "fuzzy": "FuzzyRoughClassifier",
}
_MODEL_OPTIONS: dict[str, Sequence[str]] = {
    "rules": options.USED_BY_RULES,
    "bireducts": [*options.TOLERANCES, "neighborhood", "beta"],
    "neighbors": [],
    "fuzzy": ["scale"],
}


def run(
    file: options.File,
    /,
    *,
    output: Path,
    method: Literal["rules", "bireducts", "neighbors", "fuzzy"] = "rules",
    attributes: options.Names = None,
    class_weight: Literal["balanced", "none"] | None = None,
    folds: int | None = None,
    seed: int = 0,
    plot: PlotFile = None,
    limits: options.RuleOptions = options.RULES,
    groups: options.GroupOptions = options.GROUPS,
    table: options.TableOptions = options.TABLE,
    model: options.ModelOptions = options.MODEL,
    running: options.RunOptions = options.RUN,
) -> None:
    """Fit a classifier, check it on held-out rows, and save it for roughkit predict.

    Args:
        output: The .json file of the model.
        method: Weighted rules, the vote of bireducts, the rows with the nearest granules, or
            fuzzy-rough nearest neighbours, which take --scale.
        attributes: The columns to use; by default, all.
        class_weight: Whether the best guess counts rare classes up; by default it does, except by
            neighbors, or for more than two classes under dominance. The probabilities are the same
            either way.
        folds: The number of folds; by default 5.
        seed: For the folds, and for drawing bireducts.
    """
    why = f"does not apply to --method {method}"
    options.refuse(why, model, *[limits] * (method != "rules"), but=_MODEL_OPTIONS[method])
    picture = Plot(plot, file, model.tolerances)

    def work() -> Summarized:
        from roughkit.classifiers.predictor import check_classes
        from roughkit.io.saved import MODEL_FORMATS
        from roughkit.rules.ruleset import Rules
        from roughkit.workflows.deploy import Fitted, Saved, hold_out

        check_output(output, MODEL_FORMATS, file, model.tolerances)
        chosen, data = replace(model, scale=None).build(), table.read(file)
        data, codes, *_ = groups.grouped(data)
        data = data.keeping(attributes and options.split(attributes, data.columns))
        check_classes(data)
        parameters = _parameters(model, chosen, limits, class_weight)
        learn = partial(_learn, method, chosen, limits, seed, parameters)
        predictor = learn(data, codes)
        held_out, validation, deferral = hold_out(predictor, data, learn, codes, folds, seed)
        options.note_leaks(data.keeping(predictor.attributes), chosen)
        names = [name for name in data.columns if name != data.target]
        own = parameters | ({"random_state": seed} if method == "bireducts" else {})
        three_way = {"folds": folds, "random_state": seed}
        saved = Saved(_ESTIMATORS[method], own, names, predictor, None, held_out, three_way)
        saved.write(output)
        note(f"Wrote {output}. It holds {saved.holds}.")
        picture.draw(lambda plots: plots.deferral(deferral))
        rules = predictor if isinstance(predictor, Rules) else None
        return Fitted(
            method,
            data.target,
            len(data),
            predictor.attributes,
            saved.holds,
            rules,
            validation,
            deferral,
        )

    running.show(work)


def _parameters(
    given: options.ModelOptions,
    model: Model,
    limits: options.RuleOptions,
    class_weight: str | None,
) -> dict[str, Any]:
    """The changed parameters of the estimator that does the same."""
    found = {
        name: getattr(given, name)
        for name in ("neighborhood", "beta", "missing", "delta", "inconsistency", "scale")
    }
    found |= vars(limits) | {
        "tolerances": model.by_column() or None,
        "increasing": model.increasing or None,
        "decreasing": model.decreasing or None,
        "prune": limits.prune and None,
    }
    found = {name: it for name, it in found.items() if it is not None}
    return found | (
        {"class_weight": None if class_weight == "none" else class_weight} if class_weight else {}
    )


def _learn(
    method: str,
    model: Model,
    limits: options.RuleOptions,
    seed: int,
    parameters: dict[str, Any],
    table: Any,
    groups: Any,
) -> Any:
    predictor: Any
    if method == "rules":
        from roughkit.rules.induce import RuleLearner

        predictor = RuleLearner(model, **vars(limits))(table, groups)
    elif method == "bireducts":
        from roughkit.classifiers.voting import DRAWS, Vote

        predictor = Vote(table, model, DRAWS, seed)
    elif method == "fuzzy":
        from roughkit.classifiers import fuzzy

        scale = parameters.get("scale", fuzzy.SCALE)
        predictor = fuzzy.FuzzyNeighbours(table, fuzzy.NEIGHBOURS, scale)
    else:
        from roughkit.classifiers.nearest import NEIGHBOURS, NearestGranules

        predictor = NearestGranules(table, NEIGHBOURS, NEIGHBOURS)
    if "class_weight" in parameters:
        predictor.weigh_classes(parameters["class_weight"])
    return predictor
