"""`roughkit measure`."""

import roughkit as rk
from roughkit.cli import options
from roughkit.cli.outputs import Plot, PlotFile
from roughkit.summary import Summarized


def run(
    file: options.File,
    /,
    *,
    attributes: options.Names = None,
    against: options.Names = None,
    pairs: bool = False,
    about: options.ConceptOptions = options.CONCEPT,
    plot: PlotFile = None,
    table: options.TableOptions = options.TABLE,
    model: options.ModelOptions = options.MODEL,
    running: options.RunOptions = options.RUN,
) -> None:
    """Measure how uncertain a concept, or each class, is under some columns.

    Args:
        attributes: The columns; by default, all.
        against: Other columns, to measure how differently they see it.
        pairs: Show instead the space distance between every two single columns.
    """

    if pairs:
        options.refuse("does not go with --pairs", about, against=against)
    picture = Plot(plot, file, model.tolerances)

    def work() -> Summarized:
        from roughkit.approximation.universe import with_concept

        chosen, data = model.build(), table.read(file, needs_target=about.concept is not None)
        chosen.check_plain("measures of uncertainty")
        data, degrees = with_concept(data, about.concept, about.membership)
        options.note_weights(data)
        names = attributes and options.split(attributes, data.columns)
        if pairs:
            distances = rk.attribute_distances(data.keeping(names), chosen)
            picture.draw(lambda plots: plots.distance_map(distances))
            return distances
        space = rk.granulate(data, names, chosen)
        other = (
            rk.granulate(data, options.split(against, data.columns), chosen) if against else None
        )
        picture.draw(
            lambda plots: (
                plots.flows(rk.flows(space, other, degrees))
                if other
                else plots.distance_map(
                    rk.attribute_distances(data.keeping(names), chosen.per_attribute())
                )
            )
        )
        return rk.uncertainty(space, degrees, against=other, levels=about.parsed_levels())

    running.show(work)
