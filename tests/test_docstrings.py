"""Public names are documented in full, kernels are documented, and the words are the field's."""

import ast
import dataclasses
import inspect
import re
from pathlib import Path

import pytest

import roughkit as rk
import roughkit.plots
import roughkit.sklearn

SOURCES = sorted(Path(rk.__file__).parent.rglob("*.py"))
PUBLIC = [getattr(it, name) for it in (rk, rk.plots, rk.sklearn) for name in it.__all__]
PUBLIC = [
    it for it in [*PUBLIC, rk.examples.golf, rk.examples.clinic, rk.examples.loans] if callable(it)
]
PRIVATE_WORDS = r"holes?|tiles?|seats?|stretch(es)?|shards?|bands?|probes?|contests?|yardsticks?"


def section(thing, title):
    found = re.search(rf"^{title}:\n((?: .*\n|\n)*)", f"{inspect.getdoc(thing)}\n", re.MULTILINE)
    return found[1] if found else ""


def lacking(function, titles=()):
    """The parameters and sections that a function's docstring does not have."""
    signature = inspect.signature(function)
    names = [it for it in signature.parameters if it not in ("self", "cls")]
    gaps = [it for it in names if not re.search(rf"^ +\**{it}:", section(function, "Args"), re.M)]
    returns = inspect.isfunction(function) and signature.return_annotation is not None
    if returns and not (section(function, "Returns") or section(function, "Yields")):
        gaps.append("Returns")
    return gaps + [title for title in titles if not section(function, title)]


@pytest.mark.parametrize("thing", PUBLIC, ids=lambda it: it.__name__)
def test_a_public_name_is_documented_in_full(thing):
    if inspect.isfunction(thing):
        assert not lacking(thing, ["Examples", "See Also"])
        return
    assert section(thing, "Examples")
    if dataclasses.is_dataclass(thing):
        text = "".join(section(it, "Attributes") + section(it, "Args") for it in thing.__mro__)
        names = (it.name for it in dataclasses.fields(thing) if it.name[0] != "_")
        assert not [name for name in names if f" {name}:" not in text]
    is_exempt = re.compile(r"_|set_\w+_request").match  # scikit-learn generates the latter
    methods = {name: getattr(thing, name) for name in vars(thing) if not is_exempt(name)}
    gaps = {
        name: lacking(it) for name, it in methods.items() if inspect.isroutine(it) and callable(it)
    }
    assert not {name: it for name, it in gaps.items() if it}


@pytest.mark.parametrize("path", SOURCES, ids=lambda it: "/".join(it.parts[-2:]))
def test_kernels_are_documented_and_no_word_is_private(path):
    text = path.read_text("utf-8")
    functions = (it for it in ast.walk(ast.parse(text)) if isinstance(it, ast.FunctionDef))
    kernels = [
        it for it in functions if {*map(ast.unparse, it.decorator_list)} & {"kernel", "inline"}
    ]
    assert not [it.name for it in kernels if not ast.get_docstring(it)]
    assert not re.findall(rf"(?i)(?<![.\w])(?:{PRIVATE_WORDS})\b", text)
