"""The public tables."""

import roughkit as rk

TABLES = """adult anneal audiology breast-w colon connect-4 credit-a credit-g dermatology
heart-cleveland hepatitis horse-colic hypothyroid ionosphere kr-vs-kp letter leukemia lymphography
mushroom shuttle sonar soybean spambase splice tic-tac-toe vote zoo""".split()  # noqa: SIM905


def path_of(data, name):
    return next((data / "tables").glob(f"{name}.csv*"))


def read(data, name, **options):
    return rk.read_table(path_of(data, name), target="class", **options)
