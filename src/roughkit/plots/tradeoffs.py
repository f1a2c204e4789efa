"""Plots of how well some attributes predict."""

from collections.abc import Sequence
from typing import Literal

from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, StrMethodFormatter

from roughkit.plots import style
from roughkit.plots.style import BLUE, GREY, MOST_LABELS, RED
from roughkit.selection.select import Selection
from roughkit.selection.tradeoff import Point, Tradeoff

_WIDE_RANGE = 30


def tradeoff(found: Tradeoff, ax: Axes | None = None) -> Axes:
    """Plot the held-out score against the cost, or against the number of attributes.

    The shading gives the 95% intervals, and a star marks the recommended set. Lines mark the score
    of all attributes, that of guessing, and the budget.

    Args:
        found: The result of `tradeoff`.
        ax: The Matplotlib axes to draw on. By default, a new figure is made.

    Returns:
        The axes.

    See Also:
        `roughkit.tradeoff`: computes the curve.
        `gains`: plots a selection.

    Examples:
        >>> import roughkit as rk
        >>> from roughkit import plots
        >>> plots.tradeoff(rk.tradeoff(rk.examples.clinic())).get_xlabel()  # generated data
        'number of columns'
    """
    return curve(
        found.points, found.choice, found.metric, found.chance, found.has_costs, found.budget, ax
    )


def curve(
    points: Sequence[Point],
    choice: Point,
    metric: str,
    chance: float,
    has_costs: bool = False,
    budget: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the plot of `tradeoff` for some points, of which the last has all attributes."""
    ax = style.axes(
        ax, f"What {'each cost' if has_costs else 'each number of columns'} achieves", width=5.4
    )
    costs, scores, lows, highs = zip(
        *((it.cost, it.score, it.low, it.high) for it in points), strict=True
    )
    step: Literal["post"] | None = "post" if has_costs else None
    ax.fill_between(
        costs, lows, highs, step=step, color=BLUE, alpha=0.15, lw=0, label="95% interval"
    )
    ax.plot(
        costs, scores, "o-", color=BLUE, markersize=3, drawstyle="steps-post" if step else "default"
    )
    ax.axhline(scores[-1], color="black", linestyle="--", linewidth=1, label="all columns")
    ax.axhline(chance, color=GREY, linestyle=":", label="guessing")
    if budget is not None and budget < costs[-1]:
        ax.axvline(budget, color=RED, linewidth=1, label="budget")
    ax.plot(choice.cost, choice.score, "*", color=RED, markersize=14, label="recommended")
    ax.set(xlabel="cost" if has_costs else "number of columns", ylabel=f"{metric} on held-out rows")
    least = min(filter(None, costs), default=1)
    if costs[-1] > _WIDE_RANGE * least:
        ax.set_xscale("symlog", linthresh=least, linscale=0.3)
        ticks = LogLocator(
            subs=(1, 2, 5) if costs[-1] < _WIDE_RANGE**2 * least else (1,), numticks=8
        )
        ax.set_xticks(
            [0, *(it for it in ticks.tick_values(least, costs[-1]) if least <= it <= costs[-1])]
        )
        ax.xaxis.set(
            major_formatter=StrMethodFormatter("{x:,.12g}"), minor_formatter=NullFormatter()
        )
        ax.set(xlabel=f"{ax.get_xlabel()} (logarithmic scale)", xlim=(costs[0] - least / 4, None))
    elif not has_costs:
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    if metric == "balanced accuracy":
        style.in_percent(ax.yaxis)
    ax.legend(
        loc="upper center",
        bbox_to_anchor=(0.45, -0.16),
        ncols=2 + (budget is not None),
        frameon=False,
        fontsize=9,
    )
    return ax


def gains(found: Selection, ax: Axes | None = None) -> Axes:
    """Plot what each of the first 40 selected attributes adds to those before it.

    The bars of attributes with too little evidence are grey.

    Args:
        found: The result of `select_attributes`.
        ax: The Matplotlib axes to draw on. By default, a new figure is made.

    Returns:
        The axes.

    See Also:
        `roughkit.select_attributes`: makes the selection.
        `tradeoff`: plots held-out scores.

    Examples:
        >>> import roughkit as rk
        >>> from roughkit import plots
        >>> ax = plots.gains(rk.select_attributes(rk.examples.clinic()))  # generated data
        >>> ax.get_yticklabels()[0].get_text()
        'glucose'
    """
    shown = found.steps[:MOST_LABELS]
    title = "What each column adds to those above it" if shown else "No column is selected"
    ax = style.axes(ax, title, lines=max(1, len(shown)))
    colours = [BLUE if it.supported else GREY for it in shown]
    ax.barh(range(len(shown)), [it.gain for it in shown], color=colours)
    style.label_lines(ax, [it.attribute for it in shown])
    ax.set_xlabel("gain in log-likelihood, in nats per row")
    ax.xaxis.set_major_locator(MaxNLocator(5))
    return ax
