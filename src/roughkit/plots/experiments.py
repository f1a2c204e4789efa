"""Plots of an experiment."""

import itertools

import numpy as np
from matplotlib.axes import Axes

from roughkit.errors import InputError
from roughkit.plots import style
from roughkit.workflows.ranks import RankTest
from roughkit.workflows.results import Experiment, complete


def critical_difference(found: Experiment | RankTest, ax: Axes | None = None) -> Axes:
    """Draw Demšar's critical-difference diagram of the methods' mean ranks.

    A bar joins the methods that Nemenyi's test does not tell apart. If Friedman's test does not
    reject, one bar joins them all.

    Args:
        found: An experiment, for the ranks of its accuracy; or the result of its `ranks`.
        ax: The Matplotlib axes to draw on. By default, a new figure is made.

    Returns:
        The axes.

    See Also:
        `roughkit.Experiment.ranks`: runs the tests.

    Examples:
        >>> import roughkit as rk
        >>> from roughkit import plots
        >>> tables = [rk.examples.clinic(60, seed) for seed in range(2)]  # generated data
        >>> found = rk.experiment({"reduct": rk.find_reduct, "all": None}, tables, folds=2)
        >>> plots.critical_difference(found).get_title("left")
        'Mean ranks on 2 tables (p = ...)'
    """
    test = found.ranks() if isinstance(found, Experiment) else found
    names = sorted(test.mean_ranks, key=test.mean_ranks.__getitem__)
    ranks, count, half = [test.mean_ranks[it] for it in names], len(names), -(-len(names) // 2)
    ends = [
        max(j for j in range(count) if j <= i or not test.differs(it, names[j]))
        for i, it in enumerate(names)
    ]
    bars = [(i, end) for i, end in enumerate(ends) if end > max([i, *ends[:i]])]
    top = 1 + len(bars) / 2
    title = f"Mean ranks on {len(test.tables)} tables (p = {test.p_value:.2g})"
    ax = style.axes(ax, title, lines=int(top) + half)
    for i, (name, rank) in enumerate(zip(names, ranks, strict=True)):
        side, level = (-1, top + i) if i < half else (1, top + count - 1 - i)
        edge = (1 + count + side * (count - 0.8)) / 2
        ax.plot([rank, rank, edge], [0, level, level], color="black", linewidth=0.8, clip_on=False)
        ax.annotate(
            f"{style.as_text(name)} ({rank:.2f})",
            (edge, level),
            (4 * side, 0),
            textcoords="offset points",
            annotation_clip=False,
            ha="left" if side > 0 else "right",
            va="center",
        )
    for k, (first, last) in enumerate(bars, 1):
        ax.plot([ranks[first], ranks[last]], [k / 2] * 2, color=style.BLUE, linewidth=4)
    level, length = top + half + 0.2, min(test.critical_difference, count - 1)
    ax.plot([1, 1 + length], [level] * 2, color=style.RED, marker="|", clip_on=False)
    ax.text(1, level + 0.3, f"critical difference {test.critical_difference:.2f}", va="top")
    ax.set(xlim=(1, count), ylim=(level + 1, 0), xticks=range(1, count + 1), yticks=[])
    ax.xaxis.tick_top()
    ax.set_title(title, loc="left", fontsize=11, pad=14)
    for name, spine in ax.spines.items():
        spine.set_visible(name == "top")
    return ax


def noise_curves(found: Experiment, estimator: str | None = None, ax: Axes | None = None) -> Axes:
    """Plot each method's accuracy against the share of noise in the training rows.

    The accuracy is the mean over the tables on which no method failed.

    Args:
        found: An experiment with `noise`.
        estimator: A classifier's name. By default, the mean over all is shown.
        ax: The Matplotlib axes to draw on. By default, a new figure is made.

    Returns:
        The axes.

    Raises:
        InputError: If the experiment has no noise, or some method failed on each table.

    See Also:
        `roughkit.experiment`: adds the noise.

    Examples:
        >>> import roughkit as rk
        >>> from roughkit import plots
        >>> found = rk.experiment({"all": None}, [rk.examples.golf()], folds=2, noise=[0.2])
        >>> plots.noise_curves(found).lines[0].get_xdata().tolist()
        [0.0, 0.2]
    """
    values = np.array([found.matrix("accuracy", estimator, it) for it in found.noise])
    tables, methods = complete(values.mean(axis=0))
    if len(found.noise) < 2 or not (tables and methods):
        raise InputError("the curves need `noise`, and a table on which no method failed")
    which = found.tables[tables[0]] if len(tables) == 1 else f"{len(tables)} tables"
    ax = style.axes(ax, f"Held-out {found.metric} under noise, on {which}")
    for m, colour, marker in zip(
        methods, itertools.cycle(style.COLOURS), itertools.cycle(style.MARKERS)
    ):
        name = f" {style.as_text(found.methods[m])}"
        ax.plot(
            found.noise, values[:, tables, m].mean(axis=1), marker=marker, color=colour, label=name
        )
    ax.set(xlabel=f"noise in the {found.noise_in} of the training rows", ylabel=found.metric)
    style.in_percent(ax.xaxis)
    style.in_percent(ax.yaxis)
    style.legend(ax)
    return ax
