"""`roughkit approximate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import roughkit as rk
from roughkit.cli import options
from roughkit.cli.outputs import Plot, PlotFile
from roughkit.errors import InputError
from roughkit.summary import Summarized, in_order

if TYPE_CHECKING:
    from roughkit.approximation.universe import Objects


def run(
    file: options.File,
    /,
    *,
    concept: options.Text = None,
    objects: options.Names = None,
    membership: str | None = None,
    attributes: options.Names = None,
    type: int = 1,
    precision: float = 1,
    relation: bool = False,
    granules: bool = False,
    similarity: options.SimilarityOptions = options.SIMILARITY,
    plot: PlotFile = None,
    table: options.TableOptions = options.TABLE,
    model: options.ModelOptions = options.MODEL,
    running: options.RunOptions = options.RUN,
) -> None:
    """Approximate a class or a set of objects from below and from above.

    Args:
        concept: The class to approximate, or a union of ordered classes such as ">=good". With
            --increasing or --decreasing and no concept, it gives all unions, and the rows that
            break monotonicity most.
        objects: Or the objects: row numbers from 0, or the labels of a relation.
        membership: Or a column of degrees from 0 to 1, which is then no attribute. With this or
            --fuzzy, each row gets a degree in both approximations.
        attributes: The columns that make the granules; by default, all.
        type: The type of approximation: 1, 2 or 3.
        precision: For type 1: the share of a granule that must lie in the set.
        relation: FILE lists the pairs of a relation, one per line.
        granules: Use the granules of `roughkit cluster`, and compare the classical pair with the
            pair through representatives. --similar, --different and a .gr FILE imply it.
    """
    given = sum(it is not None for it in (concept, objects, membership))
    of_all_unions = (model.increasing or model.decreasing) and not given
    is_graded = membership is not None or (
        model.fuzzy and (model.neighborhood or "N1").upper() == "N1"
    )
    if of_all_unions or is_graded:
        why = "does not apply to " + ("degrees" if is_graded else "all unions at once")
        crisp = {"type": type != 1, "precision": precision != 1, "plot": plot}
        options.refuse(why, similarity, **crisp, relation=relation, granules=granules)  # type: ignore[arg-type]
    if given != 1 and not of_all_unions:
        raise InputError(
            "give either --concept CLASS or --objects 0,2, or else --membership COLUMN"
        )

    picture = Plot(plot, file, model.tolerances)

    def work() -> Summarized:
        from roughkit.approximation.universe import with_concept
        from roughkit.io.pairs import is_graph

        chosen: Objects
        space: Any
        clustered = granules or is_graph(file) or similarity != options.SIMILARITY
        if clustered:
            why = "does not apply to the granules of a clustering"
            options.refuse(why, model, type=type != 1, precision=precision != 1)
        if relation or is_graph(file):
            table.refuse_for_pairs(
                file, concept=concept, membership=membership, attributes=attributes, plot=plot
            )
            options.refuse("does not apply to pairs", model, but=["neighborhood", "beta"])
            if clustered:
                space = rk.cluster(
                    rk.PartialTolerance.read(file, table.reading), **vars(similarity)
                )
            else:
                (built := model.build()).check_beta()
                space = _read_relation(file, table).neighborhoods(built.neighborhood, built.beta)
        else:
            data = table.read(file, needs_target=objects is None and membership is None)
            data, degrees = with_concept(data, None, membership)
            options.note_weights(data)
            names = None if attributes is None else options.split(attributes, data.columns)
            if of_all_unions:
                return rk.check_monotonicity(data, names, model.build())
            if clustered:
                space = rk.cluster(data.keeping(names), **vars(similarity))
            else:
                space = rk.granulate(data, names, model.build())
        if membership is not None:
            is_fuzzy = isinstance(space, rk.FuzzySpace)
            return space.approximate(degrees) if is_fuzzy else space.approximate_fuzzy(degrees)
        if concept is None:
            labels = {str(label): label for label in space.universe}
            chosen = {labels.get(text, text) for text in options.split(objects)}
        else:
            chosen = data.concept(concept)
        if isinstance(space, rk.FuzzySpace):
            return space.approximate(chosen)
        found = (
            space.compare_pairs(chosen)
            if isinstance(space, rk.Granules)
            else space.approximate(chosen, type=type, precision=precision)
        )
        picture.draw(
            lambda plots: plots.regions(data, found, data.attributes if names is None else names)
        )
        return found

    running.show(work)


def _read_relation(file: Path, table: options.TableOptions) -> rk.Relation:
    from roughkit.io.pairs import read_pairs

    lines = [cells for _, cells in read_pairs(file, table.reading)]
    universe = in_order({label for cells in lines for label in cells})
    return rk.Relation.from_pairs([cells for cells in lines if len(cells) == 2], universe)
