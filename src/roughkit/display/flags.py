"""Rewriting the Python arguments that messages name in backticks as command-line flags."""

import ast
import csv
import io
import re
import shlex

FLAGS = frozenset(
    """against all attributes beta clusters concept costs count cross_validate cutoff dates decimal
    delta different distance draws encoding epsilon exclude folds gamma granules group header jobs
    joint json keep_case kernel levels limit membership metric missing n_features na neighborhood
    no_target nominal not_id numeric object objects order output pairs plot precision preserve prune
    radius reduct relation report report_values require sample scheduler seed separator sheet
    shortest similar sweep target time_limit tolerances type not_na ordinal skip_lines no_group
    weights max_rules max_conditions min_support test error losses class_weight explain
    method budget estimator details increasing decreasing inconsistency
    fuzzy scale implicator search dependencies""".split()  # noqa: SIM905
)
_CALLS = {
    "to_dict()": "--json",
    "write()": "--output",
    "using_dask()": "--scheduler",
    "sample_bireducts()": "--sample",
    "tradeoff()": "roughkit tradeoff",
    "select_attributes()": "roughkit select",
}
_ARGUMENT = re.compile(r"`(\w+(?:\(\))?)(?:=([^`]+))?`")


def with_flags(message: str) -> str:
    """A message for the command line: `dates='day-first'` becomes --dates day-first."""
    return _ARGUMENT.sub(_as_flag, message)


def _as_flag(match: re.Match[str]) -> str:
    if match[1] not in FLAGS:
        return _CALLS.get(match[1], match[0])
    try:
        value, flag = ast.literal_eval(match[2] or "True"), match[1].replace("_", "-")
    except ValueError, SyntaxError:
        return match[0]
    if isinstance(value, bool):
        return f"--{flag}" if value else f"--no-{flag}"
    if isinstance(value, dict):
        return " ".join(f"--{flag} {shlex.quote(f'{k}={_listed(it)}')}" for k, it in value.items())
    return f"--{flag} {shlex.quote(_listed(value) if isinstance(value, list) else str(value))}"


def _listed(items: list[object]) -> str:
    """Items between commas, with quotes around those that need them."""
    csv.writer(line := io.StringIO(), lineterminator="").writerow(items)
    return line.getvalue()
