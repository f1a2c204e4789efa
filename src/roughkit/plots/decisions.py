"""Plots of three-way decisions."""

from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from roughkit.classifiers.threeway import ERROR
from roughkit.plots import style
from roughkit.plots.style import BLUE, RED
from roughkit.workflows.deploy import Deferral


def deferral(found: Deferral, ax: Axes | None = None) -> Axes:
    """Plot the share of held-out rows that is decided against the error that is allowed.

    The share can fall again at a large error, where some rows have no possible class.

    Args:
        found: The `deferral_` of a fitted `ThreeWayClassifier`.
        ax: The Matplotlib axes to draw on. By default, a new figure is made.

    Returns:
        The axes.

    See Also:
        `roughkit.sklearn.ThreeWayClassifier`: accepts a class or defers.

    Examples:
        >>> import roughkit as rk
        >>> from roughkit import plots
        >>> plots.deferral(rk.Deferral([0.05, 0.1, 0.2], [0.6, 0.8, 0.9], [])).get_ylabel()
        'rows decided'
    """
    ax = style.axes(ax, "How many rows are decided, and not deferred")
    ax.plot(found.errors, found.decided, color=BLUE, marker=".")
    ax.axvline(ERROR, color=RED, linestyle="--", label="default")
    ax.set(xlabel="allowed error: the share of each class that may be decided wrongly")
    ax.set(ylabel="rows decided", xlim=(0, None), ylim=(0, 1.02))
    for axis in ax.xaxis, ax.yaxis:
        axis.set_major_formatter(PercentFormatter(1, decimals=0))
    style.legend(ax)
    return ax
