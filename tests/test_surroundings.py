"""The surroundings fail: real signals, a full disk, a damaged cache, a memory limit, a fork."""

import io
import os
import random
import signal
import subprocess
import sys
import time

import numpy as np
import polars as pl
import pytest

import roughkit as rk
from roughkit import machine

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these use Linux's limits")
TABLE = "age,ward,class / 30,a,n / 32,b,n / 70,a,p / 75,,p"
# The command as users launch it, which also says when it has reached a stage.
ANNOUNCING = """
import os, sys
stage = sys.argv.pop(1)
def reach(name, *_):
    global stage
    if stage and name.startswith(stage):
        stage = None
        os.write(1, b"reached\\n")
sys.addaudithook(lambda event, about: event in ("import", "open") and reach(
    f"{event} {os.path.basename(str(about[0]))}"))
from roughkit import execution
from roughkit.cli.main import launch
if stage == "compiling":
    from roughkit.compiler import announcing
    compiling = announcing(lambda: reach("compiling"))
    compiling.__enter__()
with execution.listening(reach):
    launch()
"""
STAGES = {
    "import cyclopts": "reduce",
    "import numba": "reduce",
    "compiling": "reduce",
    "Finding cuts": "reduce",
    "Checking every pair": "reduce",
    "Ordering the columns": "reduce",
    "Best cost": "reduce --shortest",
    "import sklearn.ensemble": "reduce --cross-validate",
    "Assessing": "reduce",
    "Inducing rules": "rules --no-prune",
    "Finding similar rows": "cluster",
    "open draft": "reduce",
}
PATIENCE = 2  # seconds after which the command counts as hung


def python(*arguments, prepare=None, **options):
    line = [sys.executable, *map(str, arguments)]
    options = {"stdout": subprocess.PIPE, "timeout": 200} | options
    return subprocess.run(line, stderr=subprocess.PIPE, text=True, preexec_fn=prepare, **options)


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    X = np.random.default_rng(0).normal(size=(20, 30_000)).round(2)
    path = tmp_path_factory.mktemp("large") / "table.parquet"
    pl.DataFrame({f"c{i}": x for i, x in enumerate(X[1:])} | {"class": X[0] > X[1]}).write_parquet(
        path
    )
    return path


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("stage", STAGES)
def test_a_signal_ends_the_command_and_leaves_nothing(large, tmp_path, stage, number):
    output, environment = (
        tmp_path / "work" / "out.xlsx",
        os.environ | {"TMPDIR": str(tmp_path / "work")},
    )
    output.parent.mkdir()
    output.write_text("old")
    if stage == "compiling":
        environment["NUMBA_CACHE_DIR"] = str(tmp_path / "kernels")
    line = [
        sys.executable,
        "-c",
        ANNOUNCING,
        stage,
        *STAGES[stage].split(),
        large,
        "--output",
        output,
    ]
    with subprocess.Popen(
        line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=environment
    ) as process:
        try:
            assert process.stdout.readline() == b"reached\n"
            time.sleep(0.05)
            process.send_signal(number)
            assert process.communicate(timeout=PATIENCE) == (b"", b"")
        finally:
            process.kill()
    assert process.returncode == 130
    assert (list(output.parent.iterdir()), output.read_text()) == ([output], "old")


@pytest.mark.parametrize("name", ["out.csv", "out.tsv.gz", "out.xlsx", "out.parquet"])
def test_a_full_disk_gets_one_line(large, tmp_path, name):
    import resource

    output = tmp_path / name
    output.write_text("old")
    done = python(
        *("-m", "roughkit", "select", large, "--output", output),
        prepare=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)),
    )
    assert (done.returncode, done.stderr) == (
        2,
        f"roughkit: cannot write {output}: File too large\n",
    )
    assert (list(tmp_path.iterdir()), output.read_text()) == ([output], "old")


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_a_full_standard_output_gets_one_line(write, options):
    with open("/dev/full", "w") as full:
        done = python("-m", "roughkit", "inspect", write(TABLE), *options, stdout=full)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "standard output: No space left" in done.stderr


def test_odd_names_get_one_line(cli, write, tmp_path):
    long, source, there = tmp_path / f"{'x' * 300}.csv", write(TABLE), write("old", "there.csv")
    assert "too long" in cli.refusal("reduce", source, "--output", long)
    assert "too long" in cli.refusal("reduce", long, "--output", there)
    assert "No such file" in cli.refusal("rules", "nowhere.csv", "--output", there)
    (tmp_path / "loop.csv").symlink_to("loop.csv")
    assert "cannot write" in cli.refusal("reduce", source, "--output", tmp_path / "loop.csv")


def test_no_output_goes_into_an_input_folder(cli, tmp_path):
    folder, elsewhere = tmp_path / "parts", tmp_path / "elsewhere.parquet"
    (folder / "k=1").mkdir(parents=True)
    for path in folder / "k=1" / "part0.parquet", elsewhere:
        pl.DataFrame({"a": [1, 2], "class": ["n", "p"]}).write_parquet(path)
    (folder / "k=1" / "part1.parquet").symlink_to(elsewhere)
    (tmp_path / "link").symlink_to(folder)
    for name in "parts/k=1/part0.parquet", "parts/new.csv", "link/new.csv", "elsewhere.parquet":
        assert "inside the input" in cli.refusal("reduce", folder, "--output", tmp_path / name)
    assert "inside the input" in cli.refusal("reduce", folder, "--plot", folder / "steps.png")
    cli.text("reduce", folder, "--output", tmp_path / "parts.csv")


def test_a_panic_in_a_library_gets_one_line(tmp_path):
    content, path = io.BytesIO(), tmp_path / "t.parquet"
    pl.DataFrame({"a": range(14), "b": list("ab" * 7)}).write_parquet(content)
    for seed in range(3000):
        rng, mutant = random.Random(seed), bytearray(content.getvalue())
        mutant[rng.randrange(len(mutant))] = rng.randrange(256)
        try:
            pl.read_parquet(bytes(mutant))
        except pl.exceptions.PanicException:
            break
        except pl.exceptions.PolarsError, OSError:
            continue
    else:
        pytest.skip("this version of Polars does not panic on these files")
    path.write_bytes(mutant)
    done = python("-m", "roughkit", "inspect", path)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr


KERNEL = (
    "import numpy as np; from roughkit._engine import bits\n"
    "from roughkit.compiler import announcing\n"
    "passes, sets = [], bits.pack(np.eye(3, dtype=bool))\n"
    "with announcing(lambda: passes.append(1)):\n"
    "    print(bits.distances(sets, sets).sum(), bool(passes))"
)


def test_a_damaged_kernel_cache_is_compiled_afresh(tmp_path):
    import resource

    def run(**options):
        done = python("-c", KERNEL, env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}, **options)
        return done.stdout, done.stderr

    compiled, loaded = ("12 True\n", ""), ("12 False\n", "")
    assert run(prepare=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))) == compiled
    assert (run(), run()) == (compiled, loaded)
    (file,) = (it for it in tmp_path.rglob("*") if it.is_file())
    whole = file.read_bytes()
    for damaged in b"", whole[:500] + bytes(500) + whole[1000:]:
        file.write_bytes(damaged)
        assert run() == compiled
    assert run() == loaded


def test_without_the_compiler_the_command_says_why():
    done = python("-m", "roughkit", "demo", env=os.environ | {"NUMBA_DISABLE_JIT": "1"})
    assert done.returncode == 2
    assert done.stderr.endswith("unset NUMBA_DISABLE_JIT\n")


@pytest.mark.parametrize(
    ("line", "limits"),
    [
        ("0::/a/b", {"a/b/memory.max": "max", "a/memory.max": "4000000"}),
        ("0::/outside", {"memory.max": "4000000"}),
        ("4:memory:/a", {"memory/a/memory.limit_in_bytes": "4000000"}),
    ],
)
def test_a_container_limits_the_memory(monkeypatch, tmp_path, line, limits):
    for name, text in (limits | {"own": f"9:cpu:/\n{line}"}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    monkeypatch.setattr(machine, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(machine, "_GROUPS", tmp_path)
    assert machine.memory_limit() == 2_000_000
    with pytest.raises(rk.InputError, match="memory"):
        rk.density_peaks(rk.examples.clinic(3000))


def test_a_limit_too_low_for_the_libraries_is_refused_at_once():
    import resource

    done = python(
        "-m",
        "roughkit",
        "demo",
        prepare=lambda: resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9)),
    )
    assert (done.returncode, done.stderr.count("\n"), "memory limit" in done.stderr) == (2, 1, True)


@pytest.mark.parametrize("kind", ["RLIMIT_AS", "RLIMIT_DATA"])
def test_a_process_limits_the_memory(kind):
    import resource

    done = python(
        *("-c", "from roughkit import machine; print(machine.memory_limit())"),
        prepare=lambda: resource.setrlimit(getattr(resource, kind), (10**9, 10**9)),
    )
    assert float(done.stdout) == 5e8


FORKING = """
import multiprocessing, sys, polars, roughkit as rk
def child(work):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        try:
            print(pool.apply_async(work).get(60))
        except rk.InputError as error:
            print("spawn" in str(error))
def read(): return len(rk.read_table(sys.argv[1]))
def reduce(): return rk.find_reduct(table).attributes
child(read)
table = rk.read_table(sys.argv[1], "class")
child(read)
child(reduce)
"""


def test_a_forked_child_works_or_says_to_use_spawn(write):
    assert python("-c", FORKING, write(TABLE)).stdout.split() == ["4", "True", "['age']"]
