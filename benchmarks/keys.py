"""Keys and functional dependencies beside Desbordante, from a CSV file to a Python list."""

import subprocess
import zlib
from statistics import geometric_mean

import numpy as np

from benchmarks import data
from benchmarks.harness import measure, ratio, spell

_MOST = 5_000_000
EXACT = "HyFD", "Pyro", "FDep", "DFD", "FastFDs", "Depminer", "FUN", "FdMine"
_PATIENCE = {"HyFD": 15, "Pyro": 15, "FDep": 300}
FOR_DEPENDENCIES = "tall-orders", "tall-mixed", "wide-orders", "many-binary", "adult", "horse-colic"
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
    if not (path := data.SCRATCH / f"keys-{name.replace(':', '-')}.csv").exists():
        data.SCRATCH.mkdir(exist_ok=True)
        if name in FOR_KEYS:
            cells = np.transpose(generate(name, np.random.default_rng(0)))
        else:
            whole, _, width = name.partition(":")
            cells = np.column_stack(data.load_codes(whole))[:, : int(width) if width else None]
        cells = cells[np.sort(np.unique(cells, axis=0, return_index=True)[1])]
        header = ",".join(f"c{j}" for j in range(cells.shape[1]))
        np.savetxt(path, cells, "%d", ",", header=header, comments="")
    return path


def _digest(found):
    """The number of answers, and a checksum that does not depend on their order."""
    return len(found), sum(zlib.crc32(repr(it).encode()) for it in found)


def ours(name, dependencies, digest=False):
    import roughkit as rk

    path, find = path_of(name), rk.find_dependencies if dependencies else rk.find_keys
    find(rk.read_table(path), limit=1)

    def call():
        found = find(rk.read_table(path), limit=_MOST)
        if not digest:
            return len(found.dependencies if dependencies else found.keys)
        if dependencies:
            return _digest([([int(it[1:]) for it in x], int(a[1:])) for x, a in found.dependencies])
        return _digest([[int(it[1:]) for it in key] for key in found.keys])

    return call


def peer(name, algorithm, digest=False):
    import desbordante

    is_keys, path = algorithm == "HPIValid", str(path_of(name))

    def call():
        search = getattr((desbordante.ucc if is_keys else desbordante.fd).algorithms, algorithm)()
        search.load_data(table=(path, ",", True))
        search.execute(**{"threads": 0} if algorithm in ("HyFD", "Pyro") else {})
        if is_keys:
            found = [it.indices for it in search.get_uccs()]
        else:
            found = [(it.lhs_indices, it.rhs_index) for it in search.get_fds()]
        return _digest(found) if digest else len(found)

    return call


def _within(seconds, *arguments, **options):
    """A peer's timing, or None if it takes longer or fails."""
    try:
        return measure(peer, *arguments, peer="desbordante", once=True, timeout=seconds, **options)
    except subprocess.SubprocessError:
        return None


def keys():
    """All minimal keys of generated tables, beside HPIValid"""
    yield "table", "keys", "roughkit", "HPIValid", "ratio"
    ratios = []
    for name in FOR_KEYS:
        own, other = measure(ours, name, False), measure(peer, name, "HPIValid", peer="desbordante")
        assert own.answer == other.answer
        ratios.append(other.seconds / own.seconds)
        yield name, f"{own.answer:,}", own, other, ratio(other, own)
    yield "geometric mean", "", "", "", f"{geometric_mean(ratios):.1f}×"


def dependencies():
    """All minimal dependencies, beside the fastest exact search; each stops at 3 times our time"""
    yield "table", "dependencies", "roughkit", "Desbordante", "ratio"
    for name in FOR_DEPENDENCIES:
        own = measure(ours, name, True, once=True)
        limit = max(3 * own.seconds, 4)
        ended = {it: timing for it in EXACT if (timing := _within(limit + 0.5, name, it))}
        if fastest := min(ended, key=lambda it: ended[it].seconds, default=None):
            other = f"{ended[fastest]} ({fastest})", ratio(ended[fastest], own)
        else:
            other = f"over {spell(limit)}", f"over {limit / own.seconds:.1f}×"
        yield name, f"{own.answer:,}", own, *other


def agreement():
    """Whether the lists equal Desbordante's on the public tables, cut to their first 30 columns"""
    yield "table", "keys", "HPIValid", "dependencies", "equal to"
    for name in (f"{it}:30" for it in data.table_names()):
        own = [measure(ours, name, it, True, once=True).answer for it in (False, True)]
        other = _within(30, name, "HPIValid", True)
        ended = ((it, _within(_PATIENCE[it], name, it, True)) for it in _PATIENCE)
        equal = next((it for it, timing in ended if timing and timing.answer == own[1]), "none")
        yield name[:-3], own[0][0], other and other.answer == own[0], own[1][0], equal


TABLES = keys, dependencies, agreement
