"""Plots of results, drawn with Matplotlib.

The plotting functions return their axes, and all but `decision_graphs` can draw on given ones. A
new figure is not registered with pyplot: write it with `save`, or show `ax.figure` in a notebook.
"""

from roughkit.plots.attributes import distance_map, occurrences, ranking, steps
from roughkit.plots.decisions import deferral
from roughkit.plots.experiments import critical_difference, noise_curves
from roughkit.plots.models import dependencies, sweep
from roughkit.plots.objects import (
    bireducts,
    decision_graph,
    decision_graphs,
    flows,
    granules,
    regions,
)
from roughkit.plots.style import save
from roughkit.plots.tradeoffs import gains, tradeoff

__all__ = [
    "bireducts", "critical_difference", "decision_graph", "decision_graphs", "deferral",
    "dependencies", "distance_map", "flows", "gains", "granules", "noise_curves", "occurrences",
    "ranking", "regions", "save", "steps", "sweep", "tradeoff",
]  # fmt: skip
