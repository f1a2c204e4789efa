"""Large generated tables on one machine."""

from benchmarks import data
from benchmarks.cluster import nominal_parts
from benchmarks.harness import measure
from benchmarks.reading import mixed_file


def from_file(path, jobs=None, nominal=None, **model):
    import roughkit as rk

    return lambda: len(
        rk.find_reduct(
            rk.read_table(path, "class", nominal=nominal), rk.Model(**model), jobs=jobs
        ).attributes
    )


def wide(rows, width):
    import roughkit as rk

    X, y, _ = data.generate_mixed(rows, width * 10 // 7)
    return lambda: len(rk.find_reduct(rk.Table(X[:, :width], y)).attributes)


def large():
    """From a Parquet file to the reduct; and a wide table"""
    yield "table", "time", "peak memory", "columns kept"
    small, million = (mixed_file(rows, 50, "parquet") for rows in (100_000, 1_000_000))
    for label, job, arguments in (
        ("100,000 × 50, one thread", from_file, (small, 1)),
        ("100,000 × 50, two threads", from_file, (small, 2)),
        ("1,000,000 × 50", from_file, (million,)),
        ("200 × 50,000 numbers", wide, (200, 50_000)),
    ):
        own = measure(job, *arguments)
        yield label, own, f"{own.megabytes:,.0f} MB", own.answer


def largest():
    """From Parquet to the reduct: under V1, and complete nominal tables"""
    yield "table", "time", "peak memory", "columns kept"
    for label, path, options in (
        ("4,000,000 × 50, nominal", nominal_parts(4_000_000), {"nominal": "all"}),
        ("10,000,000 × 50, nominal", nominal_parts(10_000_000), {"nominal": "all"}),
        ("1,000,000 × 50, V1", mixed_file(1_000_000, 50, "parquet"), {"neighborhood": "V1"}),
    ):
        own = measure(from_file, path, **options)
        yield label, own, f"{own.megabytes:,.0f} MB", own.answer


TABLES = large, largest
