"""Keys and functional dependencies beside Desbordante, from a CSV file to a Python list."""

import numpy as np

from benchmarks import data

_MOST = 5_000_000
_SECONDS = 60
FOR_KEYS = (
    "tall-codes", "tall-orders", "tall-mixed", "wide-measures", "wide-orders", "wide-codes",
    "many-short", "many-long", "many-binary",
)  # fmt: skip


def generate(name, rng):
    """Columns of codes: tall tables, wide ones, and those with about 100,000 keys or more."""
    kind, content = name.split("-")
    rows, width = {
        "tall": (300_000, 20),
        "wide-measures": (1000, 120),
        "wide-orders": (5000, 40),
        "wide-codes": (60, 100),
        "many-short": (300, 36),
        "many-long": (10_000, 24),
        "many-binary": (100, 25),
    }[kind if kind == "tall" else name]
    if content == "orders":  # entities with attributes of their own, as in a joined table
        columns = [np.arange(rows)]
        while len(columns) < width:
            owner = rng.zipf(1.2, rows) % (count := int(rows ** rng.uniform(0.4, 0.95)))
            columns += [
                owner,
                *(rng.integers(rng.integers(2, 300), size=count)[owner] for _ in range(5)),
            ]
        return columns[:width]
    low, high = {
        "tall-codes": (2, 60), "tall-mixed": (2, 100_000), "wide-measures": (100, 20_000),
        "wide-codes": (5, 60), "many-short": (3, 12), "many-long": (4, 16), "many-binary": (2, 3.9),
    }[name]  # fmt: skip
    return [
        rng.integers(int(it), size=rows)
        for it in np.geomspace(low, high, width)[rng.permutation(width)]
    ]


def path_of(name):
    """A plain CSV file without repeated rows, which would hide every key from Desbordante."""
    if not (path := data.SCRATCH / f"keys-{name}.csv").exists():
        data.SCRATCH.mkdir(exist_ok=True)
        if name in FOR_KEYS:
            cells = np.transpose(generate(name, np.random.default_rng(0)))
        else:
            cells = np.column_stack(data.load_codes(name))
        cells = cells[np.sort(np.unique(cells, axis=0, return_index=True)[1])]
        header = ",".join(f"c{j}" for j in range(cells.shape[1]))
        np.savetxt(path, cells, "%d", ",", header=header, comments="")
    return path


def ours(name, dependencies):
    import roughkit as rk

    path = path_of(name)
    if dependencies:
        return lambda: rk.find_dependencies(rk.read_table(path), limit=_MOST).dependencies
    return lambda: rk.find_keys(rk.read_table(path), limit=_MOST).keys


def peer(name, algorithm):
    import desbordante

    is_keys, path = algorithm == "HPIValid", str(path_of(name))

    def call():
        search = getattr((desbordante.ucc if is_keys else desbordante.fd).algorithms, algorithm)()
        search.load_data(table=(path, ",", True))
        search.execute(**{"threads": 0} if algorithm in ("HyFD", "Pyro") else {})
        if is_keys:
            return [it.indices for it in search.get_uccs()]
        return [(it.lhs_indices, it.rhs_index) for it in search.get_fds()]

    return call
