"""A real cluster of separate processes gives the answers of one machine."""

import json
import os
import random
import signal
import socket
import sys

import numpy as np
import polars as pl
import pytest

import roughkit as rk
from roughkit import execution
from roughkit._engine.dask import index as scanner
from roughkit._engine.dask import table as spreading
from roughkit._engine.dask.workers import Workers
from roughkit._engine.index import NeighborhoodIndex
from roughkit.cli.main import main

distributed = pytest.importorskip("distributed")
ROWS = 9000


@pytest.fixture(scope="module")
def client():
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            protocol="tcp://",
            dashboard_address=None,
            worker_dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(spreading, "PARTITION_CELLS", 6 * ROWS)
    monkeypatch.setattr(scanner, "PARTITION_CELLS", 5 * ROWS * 2)


def generated(seed=0, size=ROWS, complete=False):
    """Skewed numbers, categories, holes, repeated rows, an identifier and some wrong labels."""
    rng = np.random.default_rng(seed)
    numbers, words = rng.lognormal(size=(6, size)).round(2), rng.integers(0, 5, (8, size))
    labels = (numbers[0] * numbers[1] > 1) + (words[0] > 2) * 1 + (rng.random(size) < 0.01)
    columns = {} if complete else {f"n{a}": line for a, line in enumerate(numbers)}
    columns |= {f"w{a}": np.array(list("abcde"))[line] for a, line in enumerate(words)}
    frame = pl.DataFrame(columns | {"class": labels})
    if not complete:
        frame = frame.select(
            it.clone().scatter(np.flatnonzero(rng.random(size) < 0.03), None) for it in frame
        )
    return pl.concat([frame, frame[: size // 10]]).with_row_index("id")


def write_parts(folder, frame, count=3):
    folder.mkdir()
    ends = [0, *sorted(random.Random(count).sample(range(len(frame)), count - 1)), len(frame)]
    for k in range(count):
        frame[ends[k] : ends[k + 1]].write_parquet(folder / f"part-{k}.parquet")
    return folder


@pytest.mark.parametrize(
    ("complete", "target", "model", "options"),
    [
        (False, "class", {}, {}),
        (False, "class", {"neighborhood": "V1", "missing": "any"}, {"preserve": "dependency"}),
        (False, "class", {"tolerances": {"W1": {"similar": [["a", "b"]]}}}, {"epsilon": 0.2}),
        (False, "n0", {"radius": {"n0": 2}}, {"require": "w7"}),
        (False, None, {}, {}),
        (True, "class", {}, {}),
        (True, None, {}, {}),
    ],
)
def test_the_same_reduct(client, tmp_path, complete, target, model, options):
    folder = write_parts(tmp_path / "parts", generated(complete=complete))
    model, reading = rk.Model(**model), {"exclude": "W3", "nominal": "class"}
    expected = rk.find_reduct(rk.read_table(folder, target, **reading), model, **options)
    with rk.using_dask(client):
        found = rk.find_reduct(rk.spread_table(folder, target, **reading), model, **options)
    assert found.to_dict() == expected.to_dict()
    assert len(found.attributes) > 1


def test_scans_on_copies_of_a_few_attributes_agree(client, monkeypatch):
    table = rk.examples.clinic(ROWS)
    model = rk.Model("V1", missing="any")
    expected = rk.find_reduct(table, model).to_dict()
    monkeypatch.setattr(NeighborhoodIndex, "is_worth_a_tree", lambda _, count, *rest: count > 0)
    with rk.using_dask(client):
        assert rk.find_reduct(table, model).to_dict() == expected


def test_a_task_that_never_starts_is_an_error(client, monkeypatch):
    monkeypatch.setattr("roughkit._engine.dask.workers._PATIENCE_SECONDS", 0.1)
    stuck = client.submit(abs, -1, workers=["nobody"])
    with pytest.raises(rk.InputError, match="stopped taking tasks"):
        Workers(client).fetch(stuck)


def test_the_command_fetches_no_attribute(client, tmp_path, capsys, monkeypatch):
    frame, fetched = generated(1), []
    fetch = spreading.DistributedColumns.__getitem__
    monkeypatch.setattr(
        spreading.DistributedColumns,
        "__getitem__",
        lambda it, name: fetched.append(name) or fetch(it, name),
    )
    assert main(["reduce", str(write_parts(tmp_path / "one", frame, 1)), "--json"]) == 0
    expected = json.loads(capsys.readouterr().out)
    folder = write_parts(tmp_path / "five", frame.sample(fraction=1, shuffle=True, seed=0), 5)
    assert main(["reduce", str(folder), "--json", "--scheduler", client.scheduler.address]) == 0
    found = json.loads(capsys.readouterr().out)
    assert found.pop("witnesses").keys() == expected.pop("witnesses").keys()
    assert found == expected
    assert set(fetched) == {"class"}


def test_a_dask_frame_and_a_table_that_is_here(client):
    frames = pytest.importorskip("dask.dataframe")
    frame = generated(2, 3000).to_pandas()
    table = rk.Table(frame, target="class")
    expected = rk.find_reduct(table).to_dict()
    with rk.using_dask(client):
        spread = rk.spread_table(frames.from_pandas(frame, npartitions=3), "class")
        assert rk.find_reduct(spread).to_dict() == expected
        assert rk.find_reduct(table).to_dict() == expected
        assert spread.to_dict() == table.to_dict()


@pytest.mark.parametrize("shuffle", ["set_index", "merge"])
def test_a_shuffled_dask_frame_keeps_each_row_with_its_decision(client, shuffle):
    frames = pytest.importorskip("dask.dataframe")
    rng = np.random.default_rng(0)
    columns = {f"n{a}": rng.integers(0, 9, ROWS) for a in range(9)}
    plain = pl.DataFrame(columns | {"class": columns["n8"] % 3}).to_pandas()
    frame = frames.from_pandas(plain, npartitions=12)
    if shuffle == "set_index":
        frame = frame.set_index("n0", divisions=[0, 3, 6, 8], shuffle_method="p2p")
    else:
        keys = frames.from_pandas(plain[["n0"]].drop_duplicates(), npartitions=3)
        frame = frame.merge(keys, on="n0", shuffle_method="p2p", broadcast=False)
    with rk.using_dask(client.scheduler.address):
        found = rk.find_reduct(rk.spread_table(frame, "class"))
    assert (found.attributes, found.dependency, found.rows) == (["n8"], 1, ROWS)


def test_a_dask_frame_is_never_taken_from_two_computations():
    frames = pytest.importorskip("dask.dataframe")
    plain = generated(size=50).to_pandas()
    frame = frames.from_pandas(plain, npartitions=2)
    assert rk.Table(frame, target="class").to_dict() == rk.Table(plain, target="class").to_dict()
    X, y = frame.drop(columns="class"), frame["class"]
    for parts in (X, y), (X, plain["class"]), (X.to_dask_array(), y.to_dask_array()):
        with pytest.raises(rk.InputError, match="another order"):
            rk.Table(*parts)
    stamps = set(spreading._stamped(plain)[spreading._STAMP])
    assert len(spreading._unstamped(stamps, spreading._stamped(plain.copy()))) == plain.shape[1]
    with pytest.raises(rk.InputError, match="another order"):
        spreading._unstamped(stamps, spreading._stamped(plain[::-1]))


def test_whole_jobs(client, tmp_path):
    def jobs(table):
        results = (
            rk.sample_bireducts(table, sample=20),
            rk.sweep(table, betas=[0.8], deltas=[0.1, 0.3]),
            rk.compare_models(table),
            rk.cross_validate(table, folds=2),
            rk.induce_rules(table),
            rk.find_reduct(table, rk.Model("V1", joint=True)),
        )
        return [it.to_dict() for it in results]

    folder = write_parts(tmp_path / "parts", generated(3, 200))
    expected = jobs(rk.read_table(folder, "class"))
    with rk.using_dask(client):
        assert jobs(rk.spread_table(folder, "class")) == expected
        assert os.getpid() not in execution.map_jobs(lambda _: os.getpid(), range(4), None)


def test_a_worker_is_killed_midway(client, tmp_path):
    folder, killed = write_parts(tmp_path / "parts", generated(4)), []

    def kill(stage, done, total):
        if stage == "Dropping spare columns" and not killed:
            held = client.has_what()
            killed.append(client.run(os.getpid)[max(held, key=lambda it: len(held[it]))])
            os.kill(killed[0], signal.SIGKILL)

    expected = rk.find_reduct(rk.read_table(folder, "class"))
    with rk.using_dask(client), execution.listening(kill):
        assert rk.find_reduct(rk.spread_table(folder, "class")).to_dict() == expected.to_dict()
    assert killed
    client.wait_for_workers(2, timeout=60)


def test_an_interrupt_cancels_the_work(client, tmp_path):
    def interrupt(stage, done, total):
        if stage == "Choosing columns":
            raise KeyboardInterrupt

    with rk.using_dask(client):
        table = rk.spread_table(write_parts(tmp_path / "parts", generated()), "class")
        with execution.listening(interrupt), pytest.raises(KeyboardInterrupt):
            rk.find_reduct(table)
    assert all(part.table.cancelled() for part in table.store.parts)


def test_bad_parts_are_named(client, tmp_path, capsys):
    folder = write_parts(tmp_path / "parts", generated(size=100))
    command = ["reduce", str(folder), "--scheduler", client.scheduler.address]
    generated(size=100).drop("w2").write_parquet(folder / "part-1.parquet")
    assert main(command) == 2
    assert "part-1.parquet differs from the first" in capsys.readouterr().err
    whole = (folder / "part-0.parquet").read_bytes()
    (folder / "part-1.parquet").write_bytes(whole[:4] + b"\xff" * 200 + whole[204:])
    assert main(command) == 2
    assert "part-1.parquet is damaged" in capsys.readouterr().err


def test_no_cluster(monkeypatch):
    monkeypatch.setattr("roughkit._engine.dask.workers._PATIENCE_SECONDS", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(rk.InputError, match=address), rk.using_dask(address):
            pass
    with pytest.raises(rk.InputError, match="using_dask"):
        rk.spread_table("parts")
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(rk.InputError, match=r"roughkit\[dask\]"), rk.using_dask(address):
        pass
