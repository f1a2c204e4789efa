"""Pictures of results. Each function takes Matplotlib axes, or makes them, and returns them."""

from roughkit.plots.attributes import distance_map, occurrences, ranking, steps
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

__all__ = [
    "bireducts", "decision_graph", "decision_graphs", "dependencies", "distance_map", "flows",
    "granules", "occurrences", "ranking", "regions", "save", "steps", "sweep",
]  # fmt: skip
