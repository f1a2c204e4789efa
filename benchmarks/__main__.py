"""Run the named suites, or all of them, and print their tables as Markdown."""

import importlib
import os
import platform
import sys

SUITES = (
    "reduce",
    "reading",
    "spaces",
    "enumeration",
    "keys",
    "audit",
    "measures",
    "clustering",
    "selection",
    "tradeoff",
    "classifiers",
    "dominance",
    "fuzzy",
    "everything",
    "scale",
    "cluster",
)

if __name__ == "__main__":
    if "ROUGHKIT_DATA" not in os.environ:
        sys.exit("Set ROUGHKIT_DATA to the folder of public tables; see docs/benchmarks.md.")
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    for name in sys.argv[1:] or SUITES:
        suite, _, only = name.partition(":")
        if suite not in SUITES:
            sys.exit(f"Unknown suite {suite}; choose from {', '.join(SUITES)}.")
        for table in importlib.import_module(f"benchmarks.{suite}").TABLES:
            if only in ("", table.__name__):
                print(f"\n### {table.__doc__}\n", flush=True)
                for index, row in enumerate(table()):
                    print("| " + " | ".join(map(str, row)) + " |", flush=True)
                    if index == 0:
                        print("|" + "---|" * len(row))
