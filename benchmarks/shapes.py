"""Generated tables of eight shapes, each in any size and in the form that an interface takes."""

from functools import cached_property

import numpy as np

from benchmarks import data

USUAL_ROWS = 3000
SHAPES = (
    "tall",
    "wide",
    "100 classes",
    "40% missing",
    "10,000 values",
    "duplicates",
    "numeric decision",
    "no decision",
)
WITH_DECISION, WITH_CLASSES = SHAPES[:-1], SHAPES[:-2]


class Shaped:
    """A table of one shape, `scale` times the usual size. A wide one grows in its columns."""

    def __init__(self, shape, scale):
        rows, width = round(USUAL_ROWS * scale), 20
        if shape == "tall":
            rows, width = 5 * rows, 8
        elif shape == "wide":
            rows, width = 100, round(600 * scale)
        self.X, self.y, self.nominal = data.generate_mixed(
            rows,
            width,
            seed=SHAPES.index(shape) + 100,
            missing=0.4 if shape == "40% missing" else 0.03,
            classes=100 if shape == "100 classes" else 3,
        )
        self.X, rng = self.X.round(4), np.random.default_rng(1)
        if shape == "10,000 values":
            self.X[:, -2] = rng.integers(0, 10_000, rows)
        elif shape == "duplicates":
            copies = rng.zipf(1.3, rows) % (rows // 20)
            self.X, self.y = self.X[copies], self.y[copies]
        elif shape == "numeric decision":
            self.y = (np.nansum(self.X[:, 1:3], axis=1) + rng.normal(0, 0.3, rows)).round(3)
        elif shape == "no decision":
            self.y = None
        if shape in WITH_CLASSES:
            self.y = np.char.add("c", self.y.astype(str)).astype(object)
        self.names = [f"x{j}" for j in range(width)]
        self.target = None if self.y is None else "class"
        self._stem = f"{shape.replace(' ', '-')}-{rows}x{width}"

    @cached_property
    def frame(self):
        """The attributes in pandas, with categories as words."""
        import pandas as pd

        columns = dict(zip(self.names, map(pd.Series, self.X.T), strict=True))
        for name in self.nominal:
            columns[name] = columns[name].map("kind {:.0f}".format, "ignore")
        return pd.DataFrame(columns)

    @cached_property
    def options(self):
        return {"not_id": self.nominal[-2]}

    @cached_property
    def table(self):
        import roughkit as rk

        return rk.Table(self.X, self.y, nominal=self.nominal)

    @cached_property
    def path(self):
        """The table as a CSV file."""
        path = data.SCRATCH / f"{self._stem}.csv"
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            frame = self.frame if self.y is None else self.frame.assign(**{"class": self.y})
            frame.to_csv(path, index=False)
        return str(path)
