"""Generated tables on a Dask cluster of one-thread workers on this machine."""

import contextlib
import logging
import time

from benchmarks.harness import peak_megabytes, spell
from benchmarks.reading import mixed_file, nominal_parts


@contextlib.contextmanager
def workers(count, memory_limit=0):
    """A client of warm workers, bound to loopback."""
    from distributed import Client, LocalCluster

    import roughkit as rk

    with (
        LocalCluster(
            n_workers=count,
            threads_per_worker=1,
            memory_limit=memory_limit,
            host="127.0.0.1",
            protocol="tcp://",
            dashboard_address=None,
            worker_dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            silence_logs=logging.ERROR,
        ) as cluster,
        Client(cluster) as client,
    ):
        client.run(_warm_up)
        with rk.using_dask(client):
            _warm_up()
        yield client


def _warm_up():
    import roughkit as rk

    rk.find_reduct(rk.examples.clinic())


def timed(path, client=None, **options):
    """Seconds from the file to the reduct, and its number of columns."""
    import roughkit as rk

    start = time.perf_counter()
    with rk.using_dask(client):
        table = (rk.spread_table if client else rk.read_table)(path, "class", **options)
        kept = len(rk.find_reduct(table, jobs=1).attributes)
    return time.perf_counter() - start, kept


def speedup():
    """1,000,000 × 50, mixed, from the Parquet file to the reduct; one run each"""
    yield "where", "time", "columns kept"
    path = mixed_file(1_000_000, 50, "parquet")
    _warm_up()
    seconds, kept = timed(path)
    yield "one thread, no cluster", spell(seconds), kept
    for label, count in (("one worker", 1), ("two workers", 2)):
        with workers(count) as client:
            seconds, kept = timed(path, client)
        yield label, spell(seconds), kept


def beyond_memory():
    """2,000,000 × 150, complete and nominal (1.2 GB as codes), on two workers of 750 MB"""
    yield "time", "columns kept", "peak memory of a worker"
    folder = nominal_parts(2_000_000, 150)
    with workers(2, "750MB") as client:
        seconds, kept = timed(folder, client, nominal="all")
        yield spell(seconds), kept, f"{max(client.run(peak_megabytes).values()):.0f} MB"


TABLES = speedup, beyond_memory
