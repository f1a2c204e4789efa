"""The files of `--output`, `--plot` and `--report`: checked before the work, written after it."""

import shlex
from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from roughkit.cli import options
from roughkit.display.terminal import note
from roughkit.io.drafts import PICTURE_FORMATS, TABLE_FORMATS, check_output, replacing

if TYPE_CHECKING:
    from roughkit.data.source import Source
    from roughkit.data.table import Table

PlotFile = Annotated[Path | None, Parameter(help="Draw the result to a .png, .svg or .pdf file.")]

typed: ContextVar[Sequence[str]] = ContextVar("typed", default=())
"""The words of the command that is running."""


class Plot:
    """A picture to draw, if a path is given."""

    def __init__(self, path: Path | None, *inputs: Path | None) -> None:
        self._path = path
        check_output(path, PICTURE_FORMATS, *inputs)

    def draw(self, choose: Callable[[Any], Any]) -> None:
        """Save the axes that `choose` makes with the module of plots."""
        if self._path:
            from roughkit import plots

            plots.save(choose(plots), self._path)
            note(f"Wrote {self._path}.")


def _bare_command(*paths: Path | None) -> str:
    """The running command, with each of the paths cut down to its file's name."""
    words = []
    for word in typed.get():
        option, sign, value = word.partition("=") if word.startswith("--") else ("", "", word)
        words.append(
            option + sign + (Path(value).name if value and Path(value) in paths else value)
        )
    return shlex.join(["roughkit", *words])


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class ReportOptions:
    """The page for a colleague."""

    report: Path | None = None
    """Write a self-contained .html page for a colleague. It holds no row's values."""
    report_values: bool = False
    """Let the report show values too."""

    def check(self, *inputs: Path | None) -> None:
        """Refuse a path that cannot be written, or an option that would have no effect."""
        if not self.report:
            options.refuse("needs --report", report_values=self.report_values)
        check_output(self.report, [".html"], *inputs)

    def write(self, files: Sequence[Path | None], *arguments: Any, **keywords: Any) -> None:
        """Write the page of `report_html`. `files` are those in the command, the table first."""
        if self.report and files[0]:
            from roughkit.display.report import report_html

            keywords |= {"name": files[0].name, "command": _bare_command(*files, self.report)}
            page = report_html(*arguments, values=self.report_values, **keywords)
            with replacing(self.report) as handle:
                handle.write(page.encode())
            note(f"Wrote {self.report}.")


REPORT = ReportOptions()


class Output:
    """A table to write from the columns that were read, if a path is given."""

    def __init__(self, path: Path | None, *inputs: Path | None) -> None:
        self._path = path
        self._source: Source | None = None
        self._weights: str | None = None
        check_output(path, TABLE_FORMATS, *inputs)

    def read(
        self,
        table: options.TableOptions,
        file: Path,
        *,
        needs_target: bool = True,
        whole: bool = False,
    ) -> Table:
        """The table in a file. If `whole`, the columns that are set aside will be written too."""
        source = table.source(file, keep_cells=bool(self._path))
        data = table.build(source, needs_target=needs_target)
        if self._path:
            from roughkit.io.write import check_columns

            self._source = source
            self._weights = table.weights and data.resolve(table.weights)
            others = filter(None, [data.target, self._weights])
            names = data.columns if whole else [*data.attributes, *others]
            check_columns(source, names, self._path)
        return data

    def keep(self, source: Source) -> Source:
        """Note a file's columns, all of which will be written."""
        if self._path:
            from roughkit.io.write import check_columns

            self._source = source
            check_columns(source, [it.name for it in source.columns], self._path)
        return source

    def write(self, names: Iterable[str | None], **added: Sequence[Any]) -> None:
        """Write the named columns and the weights, if a table was read, and then some new ones."""
        if not self._path:
            return
        import polars as pl

        from roughkit.io.write import write_columns, write_frame

        if self._source:
            write_columns(
                self._source, [it for it in [*names, self._weights] if it], self._path, added
            )
        else:
            write_frame(pl.DataFrame(added), self._path)
        note(f"Wrote {self._path}.")
