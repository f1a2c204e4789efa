"""An MkDocs hook that fills the two reference pages from the code."""

import contextlib
import io
import os

import roughkit
import roughkit.plots
import roughkit.sklearn
from roughkit.cli.main import COMMANDS, main


def _help(command: str) -> str:
    os.environ["COLUMNS"] = "90"
    with contextlib.redirect_stdout(io.StringIO()) as text:
        main([command, "--help"])
    return f"\n## {command}\n\n```text\n{text.getvalue()}```\n"


def _names(module) -> str:
    items = (getattr(module, name) for name in sorted(module.__all__))
    paths = (f"{it.__module__}.{it.__name__}" if callable(it) else it.__name__ for it in items)
    options = "    options:\n      inherited_members: true\n" * (module is roughkit)
    return f"\n## {module.__name__}\n" + "".join(f"\n::: {path}\n{options}" for path in paths)


def on_page_markdown(markdown: str, page, **_) -> str:
    """Append the reference to its page."""
    if page.file.src_uri == "commands.md":
        return markdown + "".join(map(_help, COMMANDS))
    if page.file.src_uri == "api.md":
        return markdown + "".join(map(_names, (roughkit, roughkit.sklearn, roughkit.plots)))
    return markdown
