"""A new method against four published ones. It writes new_method.tex and new_method.pdf.

Three tables come with scikit-learn, and five are generated.
"""

from functools import partial
from pathlib import Path

import numpy as np
from sklearn import datasets, neighbors, preprocessing

import roughkit as rk
from roughkit import plots


def nearest(names, table):
    """A row's granule is its seven nearest rows."""
    points = np.transpose([table.column(name).measurements() for name in names])
    return neighbors.kneighbors_graph(preprocessing.scale(points), 7, include_self=True)


def entropy(space):
    """Minus a conditional entropy, with Laplace's correction."""
    agreeing = sum(space.weigh(rows) * rows for rows in space.table.classes().values())
    return np.log2((agreeing + 1) / (space.sizes + 2)).mean()


forward = partial(rk.find_reduct, preserve="dependency", search="forward")
methods = {
    "kNN entropy": partial(forward, granules=nearest, preserve=entropy),
    "QuickReduct": lambda table: forward(rk.discretize(table)),
    "Johnson": lambda table: rk.find_reduct(rk.discretize(table), search="johnson"),
    "NRS": partial(forward, model=rk.Model(delta=0.15, metric="euclidean")),
    "FRFS": partial(forward, model=rk.Model(fuzzy="lukasiewicz", scale="sd")),
}
data = {
    it: getattr(datasets, f"load_{it}")(return_X_y=True) for it in ("iris", "wine", "breast_cancer")
}
for k in range(1, 6):
    data[f"generated {k}"] = datasets.make_classification(
        200, 12, n_informative=k + 1, random_state=k
    )
found = rk.experiment(methods, {name: rk.Table(*it) for name, it in data.items()}, folds=10)
print(found)
Path("new_method.tex").write_text(found.to_latex("Held-out accuracy, in %", "tab:accuracy"))
plots.save(plots.critical_difference(found), "new_method.pdf")
