"""Timing one job in a process of its own, in this environment or a peer's."""

import json
import os
import pickle
import resource
import subprocess
import sys
import time
import warnings
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).parent
PEERS = {
    "scikit-rough": ["scikit-rough==0.1.3", "scikit-learn<1.8"],
    "fuzzy-rough-learn": ["fuzzy-rough-learn==0.2.2"],
    "imodels": ["imodels", "six", "scikit-learn<1.10"],
    "igraph": ["igraph", "numpy"],
    "desbordante": ["desbordante", "numpy"],
    "cleanlab": ["cleanlab"],
    "selectors": ["skrebate", "boruta", "fast-select"],
}


class Timing(NamedTuple):
    """The best time of a job's runs, its process's peak memory, and what it returned."""

    seconds: float
    megabytes: float
    answer: object

    def __str__(self):
        return spell(self.seconds)


def spell(seconds):
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def ratio(slower, faster):
    times = slower.seconds / faster.seconds
    return f"{times:,.0f}×" if times >= 20 else f"{times:.1f}×"


def python_of(peer):
    """The interpreter of a peer's environment, which is made at first use."""
    folder = HERE / ".peers" / peer
    python = folder / "bin" / "python"
    if not (folder / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        install = [python, "-m", "pip", "-q", "install", *PEERS[peer]]
        subprocess.run(install, check=True, capture_output=True)
        (folder / "ready").touch()
    return python


def measure(job, *arguments, peer=None, once=False, timeout=None, **options):
    """Time a job: a function that prepares its input and returns the call to be timed.

    The call runs five times, more if it is quick and fewer if it takes seconds. Kernels are
    compiled by an earlier, untimed process. A call that runs `once` does its own warming up.
    After `timeout` seconds, it raises `subprocess.TimeoutExpired`.
    """
    request = pickle.dumps((job.__module__, job.__name__, arguments, options, once))
    environment = {k: v for k, v in os.environ.items() if not k.startswith("OPENBLAS_")}
    for _ in range(2):
        done = subprocess.run(
            [python_of(peer) if peer else sys.executable, "-m", "benchmarks.harness"],
            input=request,
            stdout=subprocess.PIPE,
            check=True,
            cwd=HERE.parent,
            env=environment,
            timeout=timeout,
        )
        *timing, compiled = json.loads(done.stdout.splitlines()[-1])
        if once or not compiled:
            break
    return Timing(*timing)


def _serve():
    warnings.simplefilter("ignore")
    module, name, arguments, options, once = pickle.load(sys.stdin.buffer)
    call, times = getattr(import_module(module), name)(*arguments, **options), []
    while not (once and times) and sum(times) < (4 if len(times) < 5 else 0.5):
        start = time.perf_counter()
        answer = call()
        times.append(time.perf_counter() - start)
    compiled = any(
        getattr(getattr(item, "stats", None), "cache_misses", None)
        for key, loaded in list(sys.modules.items())
        if key.startswith("roughkit.")
        for item in vars(loaded).values()
    )
    print(json.dumps([min(times), peak_megabytes(), answer, compiled], default=float))


def peak_megabytes():
    status = Path("/proc/self/status")  # on Linux, getrusage starts from the parent's peak
    if status.exists():
        return int(status.read_text().split("VmHWM:")[1].split()[0]) / 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


if __name__ == "__main__":
    _serve()
