"""Every public call on tables of eight shapes, at three sizes. It needs Linux, for the memory."""

import math
import signal
import statistics
import time
from functools import partial
from pathlib import Path

import roughkit as rk
from benchmarks.baselines import BASELINES
from benchmarks.calls import BOUNDED, CALLS, COMMANDS, ESTIMATORS, FUNCTIONS
from benchmarks.harness import measure, peak_megabytes, spell
from benchmarks.shapes import Shaped

SCALES = 0.1, 1, 10
PATIENCE, BASELINE_PATIENCE = 20, 2


def best_time(call, patience):
    """The best of up to three calls; infinite if the first is stopped, and None if refused."""
    times = []
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.alarm(patience)
    try:
        while len(times) < 3 and sum(times) < 0.3:
            start = time.perf_counter()
            call()
            times.append(time.perf_counter() - start)
    except KeyboardInterrupt:  # the alarm
        times.append(math.inf)
    except rk.InputError:
        return None
    finally:
        signal.alarm(0)
    return min(times)


def on_shape(name, shape):
    """The time at each scale, the megabytes that the largest adds, and the baseline's time."""
    times = []
    for scale in SCALES:
        call = CALLS[name][1](Shaped(shape, scale))
        Path("/proc/self/clear_refs").write_text("5")  # resets the peak
        before = peak_megabytes()
        times.append(best_time(call, PATIENCE))
    added, usual = peak_megabytes() - before, Shaped(shape, 1)
    _, baseline = BASELINES.get(name.partition(",")[0], ("", None))
    _ = usual.frame, usual.path
    theirs = baseline and best_time(partial(baseline, usual), BASELINE_PATIENCE)
    return *times, added, theirs


def survey(name):
    shapes, prepare = CALLS[name]
    for shape in shapes[:2]:  # compiles the kernels of small and of long tables
        best_time(prepare(Shaped(shape, 0.1)), 120)
    return lambda: {shape: on_shape(name, shape) for shape in shapes}


def row_of(name):
    found = {
        k: it for k, it in measure(survey, name, once=True).answer.items() if None not in it[:3]
    }

    def shown(seconds):
        return spell(seconds) if seconds < math.inf else f"over {PATIENCE} s"

    small, usual, large = (statistics.median(it[k] for it in found.values()) for k in range(3))
    slowest = max(found, key=lambda shape: found[shape][2])
    growth = max(it[2] / it[1] for it in found.values() if it[2] < math.inf)
    row = [
        f"`{name}`",
        *map(shown, (small, usual, large)),
        f"{shown(found[slowest][2])}, {slowest}",
    ]
    row += f"{growth:.0f}×", f"{max(it[3] for it in found.values()):,.0f} MB"
    if name.partition(",")[0] not in BASELINES:
        return [*row, "", ""]
    # A baseline that was stopped took longer than that, so its ratio is a lower bound.
    ratios = {k: min(it[4], BASELINE_PATIENCE) / it[1] for k, it in found.items()}
    worst = min(ratios, key=lambda shape: ratios[shape] if found[shape][4] < math.inf else math.inf)
    more = "over " * (statistics.median(it[4] for it in found.values()) == math.inf)
    least = "over " * (found[worst][4] == math.inf) + f"{ratios[worst]:.1f}×, {worst}"
    label = BASELINES[name.partition(",")[0]][0]
    return [*row, label, f"{more}{statistics.median(ratios.values()):.1f}×; {least}"]


def table_of(calls, width=9):
    header = "call", "small", "usual", "ten times", "slowest", "most growth", "most memory"
    yield (*header, "baseline", "ratio: median; least")[:width]
    for name in calls:
        yield row_of(name)[:width]


def functions():
    """Every function, on eight shapes"""
    return table_of(FUNCTIONS)


def estimators():
    """Every estimator, fitted on a pandas frame and applied to a quarter of it"""
    return table_of(ESTIMATORS)


def commands():
    """Every command, on a CSV file, without the start of the process"""
    return table_of(COMMANDS, 7)


def at_size(name, size):
    call = BOUNDED[name][1](size)
    return lambda: bool(call())


def others():
    """The calls that take small tables, relations or results"""
    yield "call", "size", "time", "at ten times the size", "peak memory"
    for name, (size, _) in BOUNDED.items():
        usual, large = (measure(at_size, name, it) for it in (size, 10 * size))
        yield f"`{name}`", f"{size:,}", usual, large, f"{large.megabytes:,.0f} MB"


TABLES = functions, estimators, commands, others
