"""Plots of rows and granules."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator

from roughkit.approximation.pair import Approximation
from roughkit.arrays import Floats
from roughkit.clustering.granules import Granules
from roughkit.data.column import Column
from roughkit.data.table import Table
from roughkit.errors import InputError, check_choice
from roughkit.measures.distances import Flows
from roughkit.measures.peaks import Peaks
from roughkit.plots import style
from roughkit.plots.style import BLUE, COLOURS, GREY, ORANGE
from roughkit.reducts.bireduct_results import Bireducts
from roughkit.relations.gower import Gower

_LARGEST_PLACE = 1e300  # beyond it, the margins of an axis overflow
_MOST_BLOCKS = 15
_MOST_NAMED_KEYS = 12


def _dots(count: int) -> dict[str, Any]:
    """Scatter options for `count` points: smaller dots for more, and rasterized above 2,000."""
    return {"s": np.clip(8000 / max(1, count), 2, 30), "linewidths": 0, "rasterized": count > 2000}


def _scatter(ax: Axes, points: Floats, **looks: Any) -> None:
    ax.scatter(points[0], points[1], **looks)


def regions(
    table: Table, approximation: Approximation, attributes: Sequence[str], ax: Axes | None = None
) -> Axes:
    """Plot the positive, boundary and negative regions of a set over two attributes.

    Each row is a point, and categories are jittered. A row with a missing value in either attribute
    is not drawn, but the legend counts it.

    Args:
        table: The table whose rows were approximated.
        approximation: The approximation of a set of its rows.
        attributes: The names of the columns for the horizontal and the vertical axis.
        ax: The Matplotlib axes to draw on. By default, a new figure is made.

    Returns:
        The axes.

    Raises:
        InputError: `attributes` does not name exactly two columns of the table.

    See Also:
        `roughkit.granulate`: builds the approximation space of a table.
        `roughkit.Space.approximate`: computes the regions.

    Examples:
        >>> import roughkit as rk
        >>> from roughkit import plots
        >>> golf, names = rk.examples.golf(), ["outlook", "wind"]
        >>> approximation = rk.granulate(golf, names).approximate(golf.concept("yes"))
        >>> ax = plots.regions(golf, approximation, names)
        >>> ax.get_xlabel(), ax.get_ylabel()
        ('outlook', 'wind')
    """
    if len(attributes) != 2:
        raise InputError("the regions are drawn over two attributes; give two with `attributes`")
    ax = style.axes(ax, "Which rows are surely in the set, surely out, or in doubt")
    rng, (first, second) = np.random.default_rng(0), map(table.column, attributes)
    xs, ys = _place(ax.xaxis, first, rng), _place(ax.yaxis, second, rng)
    for name, region, colour, marker in (
        ("surely out", approximation.negative, GREY, "v"),
        ("in doubt", approximation.boundary, ORANGE, "s"),
        ("surely in", approximation.lower, BLUE, "o"),
    ):
        rows = np.isin(table.objects, list(region))
        ax.scatter(
            xs[rows],
            ys[rows],
            c=colour,
            marker=marker,
            label=f"{name} ({rows.sum():,})",
            **_dots(len(table)),
        )
    style.legend(ax)
    return ax


def _place(axis: Any, column: Column, rng: np.random.Generator) -> Floats:
    """Label an axis for a column, and return each row's coordinate. Labels are jittered."""
    unit = {"M": " (days since 1970)", "m": " (days)"}.get(column.values.dtype.kind, "")
    axis.set_label_text(style.as_text(column.name, 50) + (" (hours)" if column.is_clock else unit))
    if column.is_clock and column.numeric:
        return 24 * column.measurements()
    if column.numeric and not column.levels:
        if np.abs(column.numbers()).max() < _LARGEST_PLACE:
            return column.measurements()
        axis.set_label_text(f"{axis.get_label_text()} / {_LARGEST_PLACE:g}")
        return column.measurements() / _LARGEST_PLACE
    names = column.levels or column.labels()
    places = (
        column.measurements() if column.levels else np.where(column.codes, column.codes - 1, np.nan)
    )
    step = -(-len(names) // 20)
    labels = [style.as_text(it, 20 if column.levels else 14) for it in names[::step]]
    axis.set_ticks(range(0, len(names), step), labels, rotation=45 * (axis.axis_name == "x"))
    return places + rng.uniform(-0.3, 0.3, len(places))


def bireducts(found: Bireducts, ax: Axes | None = None) -> Axes:
    """Plot each bireduct's share of the rows against its number of attributes.

    Bireducts at the same place share one dot, which grows with their number.

    Args:
        found: The result of `sample_bireducts` or `list_bireducts`.
        ax: The Matplotlib axes to draw on. By default, a new figure is made.

    Returns:
        The axes.

    See Also:
        `roughkit.sample_bireducts`: draws random bireducts.
        `roughkit.list_bireducts`: enumerates the bireducts.

    Examples:
        >>> import roughkit as rk
        >>> from roughkit import plots
        >>> ax = plots.bireducts(rk.list_bireducts(rk.examples.golf()))
        >>> ax.collections[0].get_offsets()[-1].tolist()  # three attributes, all rows
        [3.0, 1.0]
    """
    ax = style.axes(ax, "Bireducts: more columns describe more rows")
    points = np.array([(len(it.attributes), it.share) for it in found]).reshape(-1, 2)
    places, counts = np.unique(points, axis=0, return_counts=True)
    sizes = 25 + 200 * (counts - 1) / (counts.max(initial=2) - 1)
    ax.scatter(places[:, 0], places[:, 1], s=sizes, c=BLUE, alpha=0.55, linewidths=0)
    ax.set(xlabel="columns (a larger dot is more bireducts)", ylabel="rows without a conflict")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    style.in_percent(ax.yaxis)
    return ax


def decision_graph(peaks: Peaks, ax: Axes | None = None, *, within: int | None = None) -> Axes:
    """Plot the decision graph of density peaks: each granule's separation against its density.

    The separation is the distance to the nearest denser granule, its parent, to which a line leads.
    Colours show the clusters. Stars mark the key granules, which stand out at the top right.

    Args:
        peaks: The result of `density_peaks`.
        ax: The Matplotlib axes to draw on. By default, a new figure is made.
        within: The number of a cluster, from 0. If it is given, the plot shows the second stage
            inside that cluster, which uses the fuzzy granule distance.

    Returns:
        The axes.

    Raises:
        InputError: If `within` names no cluster, or the peaks were found without a concept.

    See Also:
        `roughkit.density_peaks`: finds the peaks.
        `decision_graphs`: plots both stages in one figure.

    Examples:
        >>> import roughkit as rk
        >>> from roughkit import plots
        >>> space = rk.Space.from_partition(["a", "a", "a", "b", "b"])
        >>> plots.decision_graph(rk.density_peaks(space, clusters=2)).get_xlabel()
        'density'
    """
    title = "Key granules stand out at the top right"
    if within is not None:
        if not peaks.within:
            raise InputError("there is no second stage; give density_peaks a concept")
        check_choice("cluster", within, range(len(peaks.within)))
        peaks, title = peaks.within[within], f"Inside cluster {within}, for the concept"
    ax = style.axes(ax, title)
    points = np.array([peaks.density, peaks.separation]).T
    places = {x: i for i, x in enumerate(peaks.objects)}
    links = [points[[i, places[y]]] for i, y in enumerate(peaks.parent) if y is not None]
    ax.add_collection(
        LineCollection(
            links,
            colors=GREY,
            linewidths=0.4,
            alpha=0.4,
            rasterized=len(links) > 2000,
            label="to its parent",
        )
    )
    colours = np.array(COLOURS)[np.array(peaks.labels) % len(COLOURS)]
    _scatter(ax, points.T, c=colours, zorder=2, **_dots(len(points)))
    for rank, key in enumerate(peaks.keys):
        label = f"key {style.as_text(key, 14)}" if rank < _MOST_NAMED_KEYS else None
        star = {"s": 180, "marker": "*", "edgecolors": "black", "zorder": 3, "label": label}
        _scatter(ax, points[[places[key]]].T, c=colours[places[key]], **star)
    ax.margins(0.06, 0.1)
    ax.set(xlabel="density", ylabel="distance to a denser granule")
    style.legend(ax)
    return ax


def decision_graphs(peaks: Peaks) -> Axes:
    """Plot the decision graphs of both stages of density peaks in a new figure.

    The first stage is at the top. If the peaks were found with a concept, the second stage follows
    for up to three clusters, from cluster 0 on.

    Args:
        peaks: The result of `density_peaks`.

    Returns:
        The top axes. Their `figure` holds the others.

    See Also:
        `roughkit.density_peaks`: finds the peaks.
        `decision_graph`: plots one stage.

    Examples:
        >>> import roughkit as rk
        >>> from roughkit import plots
        >>> space = rk.Space.from_partition(["a", "a", "a", "b", "b"])
        >>> peaks = rk.density_peaks(space, clusters=2, concept={0, 3})
        >>> len(plots.decision_graphs(peaks).figure.axes)
        3
    """
    stages = [None, *range(min(3, len(peaks.within or ())))]
    figure: Any = style.axes(None, "").figure
    figure.clear()
    figure.set_size_inches(6.4, 1 + 3.4 * len(stages))
    for place, stage in enumerate(stages, 1):
        decision_graph(peaks, figure.add_subplot(len(stages), 1, place), within=stage)
    return figure.axes[0]


def flows(found: Flows, ax: Axes | None = None) -> Axes:
    """Plot how the blocks of one partition divide among those of another, as an alluvial diagram.

    The width of a ribbon is the number of objects that two blocks share. Each side shows its 15
    largest blocks, and merges the rest into one.

    Args:
        found: The result of `roughkit.flows`.
        ax: The Matplotlib axes to draw on. By default, a new figure is made.

    Returns:
        The axes.

    See Also:
        `roughkit.flows`: counts the objects that the blocks share.
        `roughkit.space_distance`: measures the difference between two spaces.

    Examples:
        >>> import roughkit as rk
        >>> from roughkit import plots
        >>> first, second = map(rk.Space.from_partition, ([0, 0, 1, 1], [0, 0, 0, 1]))
        >>> len(plots.flows(rk.flows(first, second)).collections)  # one per ribbon
        3
    """
    ax = style.axes(ax, "How blocks spread from one partition to the other (objects in brackets)")
    counts, names = found.counts, []
    for labels in (found.rows, found.columns):
        order = np.argsort(-counts.sum(axis=1), kind="stable")
        kept, rest = order[:_MOST_BLOCKS], order[_MOST_BLOCKS:]
        counts = np.vstack([counts[kept], *[counts[rest].sum(axis=0)] * bool(len(rest))]).T
        names.append(
            [f"with object {style.as_text(labels[at], 14)}" for at in kept]
            + [f"{len(rest):,} others"] * bool(len(rest))
        )
    gap, tops = 0.035 * counts.sum(), []
    for side, sizes in enumerate((counts.sum(axis=1), counts.sum(axis=0))):
        tops.append(np.cumsum(sizes + gap) - sizes - gap)
        for name, top, size in zip(names[side], tops[side], sizes, strict=True):
            ax.plot(
                [side, side], [top, top + size], color="black", linewidth=4, solid_capstyle="butt"
            )
            ax.text(
                side + (0.02 if side else -0.02),
                top + size / 2,
                f"{name} ({size:,})",
                ha="left" if side else "right",
                va="center",
                fontsize=8,
            )
    xs = np.linspace(0, 1, 30)
    for i, j in np.argwhere(counts):
        path = tops[0][i] + (tops[1][j] - tops[0][i]) * xs * xs * (3 - 2 * xs)
        ax.fill_between(
            xs, path, path + counts[i, j], color=COLOURS[i % len(COLOURS)], alpha=0.55, linewidth=0
        )
        tops[0][i] += counts[i, j]
        tops[1][j] += counts[i, j]
    ax.set_xlim(-0.7, 1.7)
    ax.invert_yaxis()
    ax.set_axis_off()
    return ax


def granules(table: Table, found: Granules, ax: Axes | None = None) -> Axes:
    """Plot a table's rows, coloured by granule, with a ring around each representative.

    A table with exactly two attributes is drawn over them, and any other over its first two
    principal components. Singletons are grey triangles. The six colours repeat if there are more
    granules.

    Args:
        table: The table that was clustered.
        found: The result of `cluster` for that table.
        ax: The Matplotlib axes to draw on. By default, a new figure is made.

    Returns:
        The axes.

    See Also:
        `roughkit.cluster`: forms the granules.
        `regions`: plots the approximation of a set.

    Examples:
        >>> import roughkit as rk
        >>> from roughkit import plots
        >>> table = rk.Table({"x": [0, 1, 1, 8, 9, 9], "y": [0, 0, 1, 9, 8, 9]})
        >>> ax = plots.granules(table, rk.cluster(table, similar=0.2, different=0.5))
        >>> ax.get_xlabel(), ax.get_ylabel()
        ('x', 'y')
    """
    ax = style.axes(ax, "Granules, each in one colour, and their representatives")
    columns = table.attribute_columns()
    if len(columns) == 2:
        rng = np.random.default_rng(0)
        points = np.stack([_place(ax.xaxis, columns[0], rng), _place(ax.yaxis, columns[1], rng)])
    else:
        points = _projected(columns, len(table))
        ax.set(
            xticks=[],
            yticks=[],
            xlabel="the direction in which rows differ most",
            ylabel="the next direction",
        )
    covered, dots = np.isin(found.labels, found.granule_labels), _dots(len(table))
    colours = np.array(COLOURS)[np.searchsorted(found.granule_labels, found.labels) % len(COLOURS)]
    _scatter(ax, points[:, ~covered], c=GREY, marker="v", label="alone", **dots)
    _scatter(ax, points[:, covered], c=colours[covered], label="in a granule", **dots)
    rings = dots | {"s": 2.5 * dots["s"], "linewidths": 0.7}
    _scatter(
        ax,
        points[:, found.is_representative],
        facecolors="none",
        edgecolors="black",
        label="representative",
        **rings,
    )
    style.legend(ax)
    return ax


def _projected(columns: Sequence[Column], size: int) -> Floats:
    """The rows' coordinates on the first two principal components, as two rows of an array.

    A nominal column becomes indicators of its ten commonest categories. A missing number is
    replaced by the mean.
    """
    lines = [np.zeros(size)]
    for column, line in zip(columns, Gower(columns, size, squared=True).points, strict=True):
        common = np.argsort(-column.counts[1:], kind="stable")[:10] + 1
        for own in [line] if column.numeric else [0.7 * (column.codes == code) for code in common]:
            lines.append(np.nan_to_num(own - np.nanmean(own)))
    matrix = np.array(lines)
    directions = np.linalg.svd(matrix[:, :: 1 + size // 2000], full_matrices=False)[0]
    return np.resize(directions[:, :2].T @ matrix, (2, size))
