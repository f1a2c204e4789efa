"""Plots with a row for each attribute."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.ticker import MaxNLocator

from roughkit.errors import InputError
from roughkit.measures.attributes import AttributeDistances
from roughkit.plots import style
from roughkit.plots.style import BLUE, GREY, MOST_LABELS, ORANGE, RED
from roughkit.reducts.enumeration import Reducts
from roughkit.reducts.result import Reduct
from roughkit.selection.rank import Ranking

_MOST_REDUCTS = 60


def steps(reduct: Reduct, ax: Axes | None = None) -> Axes:
    """Plot the dependency and the explained share as a reduct's attributes are added.

    Each attribute has a row, which shows both measures for it and the attributes above it. A dotted
    line marks the dependency of all attributes. A numeric decision gets no explained share, which
    would grow with any attribute that splits the rows.

    Args:
        reduct: The result of `find_reduct`.
        ax: The Matplotlib axes to draw on. By default, a new figure is made.

    Returns:
        The axes.

    See Also:
        `roughkit.find_reduct`: finds the reduct.
        `occurrences`: plots the attributes of many reducts.

    Examples:
        >>> import roughkit as rk
        >>> from roughkit import plots
        >>> ax = plots.steps(rk.find_reduct(rk.examples.golf()))
        >>> [label.get_text() for label in ax.get_yticklabels()]
        ['outlook', 'humidity', 'wind']
    """
    title = "What each added column brings, in-sample" if reduct.steps else "The reduct is empty"
    ax = style.axes(ax, title, lines=max(1, len(reduct.steps)))
    places = np.arange(len(reduct.steps))
    if reduct.classes or reduct.target is None:
        ax.plot([it.explained for it in reduct.steps], places, "o-", color=BLUE, label="explained")
    ax.plot(
        [it.dependency for it in reduct.steps], places, "s--", color=ORANGE, label="rows certain"
    )
    ax.axvline(reduct.full_dependency, color=GREY, linestyle=":", label="certain with\nall columns")
    style.label_lines(ax, reduct.attributes)
    style.in_percent(ax.xaxis)
    ax.set(xlim=(-0.03, 1.03), xlabel="with this column and those above it")
    ax.grid(axis="y", alpha=0.3)
    style.legend(ax)
    return ax


def occurrences(reducts: Reducts, ax: Axes | None = None) -> Axes:
    """Plot which attributes occur in which reducts.

    The plot is a grid of the 40 most frequent attributes by the first 60 reducts. If the reducts
    were only counted, bars show how many contain each attribute.

    Args:
        reducts: The result of `list_reducts`.
        ax: The Matplotlib axes to draw on. By default, a new figure is made.

    Returns:
        The axes.

    See Also:
        `roughkit.list_reducts`: enumerates the reducts.
        `steps`: plots one reduct.

    Examples:
        >>> import roughkit as rk
        >>> from roughkit import plots
        >>> ax = plots.occurrences(rk.list_reducts(rk.examples.golf()))
        >>> sorted(label.get_text() for label in ax.get_yticklabels()[:2])
        ['outlook', 'wind']
    """
    ranked = sorted((it for it in reducts.frequency.items() if it[1]), key=lambda it: -it[1])
    names = [name for name, _ in ranked[:MOST_LABELS]]
    top = f" (the commonest {len(names)} of {len(ranked):,})" * (len(ranked) > len(names))
    ax = style.axes(ax, f"Columns in the reducts{top}", lines=max(1, len(names)))
    if reducts.reducts and names:
        shown = reducts.reducts[:_MOST_REDUCTS]
        cells = [[name in it for it in shown] for name in names]
        edges = np.arange(len(shown) + 1) + 0.5, np.arange(len(names) + 1) - 0.5
        ax.pcolormesh(
            *edges,
            cells,
            cmap=ListedColormap(["#EEEEEE", BLUE]),
            vmin=0,
            vmax=1,
            edgecolors="white",
            linewidth=0.5,
        )
        part = f": the first {len(shown)} of {reducts.count:,}" * (reducts.count > len(shown))
        ax.set_xlabel(f"reducts, shortest first{part}; dark is in")
    else:
        ax.barh(range(len(names)), [count for _, count in ranked[:MOST_LABELS]], color=BLUE)
        ax.set_xlabel(f"reducts that hold it, of {reducts.count:,}")
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    style.label_lines(ax, names)
    return ax


def ranking(found: Ranking, ax: Axes | None = None) -> Axes:
    """Plot the scores of the 40 best attributes as bars.

    A dashed line marks the cut-off. The bars of attributes with too little evidence are grey.

    Args:
        found: The result of `rank_attributes`.
        ax: The Matplotlib axes to draw on. By default, a new figure is made.

    Returns:
        The axes.

    See Also:
        `roughkit.rank_attributes`: computes the scores.
        `distance_map`: shows which attributes are alike.

    Examples:
        >>> import roughkit as rk
        >>> from roughkit import plots
        >>> table = rk.examples.clinic()  # generated data
        >>> ax = plots.ranking(rk.rank_attributes(table, draws=50))
        >>> ax.get_yticklabels()[0].get_text()
        'glucose'
    """
    shown = found.ranking[:MOST_LABELS]
    top = f" (the best {len(shown)} of {len(found.ranking):,})" * (len(found.ranking) > len(shown))
    ax = style.axes(ax, f"How much each column tells{top}", lines=max(1, len(shown)))
    colours = [BLUE if it.score > found.cutoff else GREY for it in shown]
    ax.barh(range(len(shown)), [it.score for it in shown], color=colours)
    ax.axvline(found.cutoff, color=RED, linestyle="--", label="enough\nevidence")
    style.label_lines(ax, [it.attribute for it in shown])
    ax.set_xlabel("score")
    ax.xaxis.set_major_locator(MaxNLocator(5))
    style.legend(ax)
    return ax


def distance_map(distances: AttributeDistances, ax: Axes | None = None) -> Axes:
    """Plot the space distances between attributes as a heat map.

    Darker cells are nearer pairs. The attributes are ordered by average-linkage clustering, so that
    near ones are adjacent.

    Args:
        distances: The result of `attribute_distances`.
        ax: The Matplotlib axes to draw on. By default, a new figure is made.

    Returns:
        The axes.

    Raises:
        InputError: There is no attribute.

    See Also:
        `roughkit.attribute_distances`: computes the distances.
        `ranking`: plots how informative each attribute is.

    Examples:
        >>> import roughkit as rk
        >>> from roughkit import plots
        >>> ax = plots.distance_map(rk.attribute_distances(rk.examples.golf()))
        >>> ax.images[0].get_array().shape
        (4, 4)
    """
    from scipy.cluster import hierarchy
    from scipy.spatial.distance import squareform

    size = len(distances.attributes)
    if not size:
        raise InputError("there is no column to draw; all are set aside")
    order = np.arange(size)
    if size > 2:
        order = hierarchy.leaves_list(
            hierarchy.linkage(squareform(distances.matrix, checks=False), "average")
        )
    nearest = 0.9 * distances.matrix[~np.eye(size, dtype=bool)].min(initial=1) * (size > 1)
    title = "The darker a pair of columns, the more they say the same"
    ax = style.axes(ax, title, lines=size + 8, width=4.5 + 0.2 * min(size, MOST_LABELS))
    image = ax.imshow(
        distances.matrix[np.ix_(order, order)], cmap="cividis", vmin=nearest, aspect="auto"
    )
    ax.figure.colorbar(image, ax=ax, label="space distance")
    for axis in "xy":
        style.label_lines(ax, [distances.attributes[a] for a in order], axis)
    return ax
