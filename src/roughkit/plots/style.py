"""What all plots share: colours that suit colour-blind readers, labels, and saving."""

import io
import warnings
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from roughkit.io.drafts import PICTURE_FORMATS, output_format, replacing
from roughkit.text import printable

BLUE, ORANGE, RED = "#0072B2", "#E69F00", "#D55E00"
COLOURS = BLUE, ORANGE, "#009E73", RED, "#56B4E9", "#CC79A7"
GREY = "#8C8C8C"
MARKERS = "os^Dv<>p"
MOST_LABELS = 40
_LONGEST_LABEL = 28
_TRUETYPE: dict[Any, int] = {"pdf.fonttype": 42, "ps.fonttype": 42}  # publishers refuse Type 3


def axes(ax: Axes | None, title: str, *, lines: int = 0, width: float = 6.4) -> Axes:
    """Set a title on the given axes, or on new ones that are tall enough for `lines` labels."""
    if ax is None:
        height = 1.5 + 0.24 * min(max(lines, 4), MOST_LABELS) if lines else 4.4
        ax = _Picture((width, height), layout="constrained").add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    ax.set_title(as_text(title, 90), loc="left", fontsize=11, wrap=True)
    return ax


class _Picture(Figure):
    """A figure that a notebook can display without pyplot."""

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with rc_context(_TRUETYPE):
            super().savefig(*arguments, **options)

    def _repr_png_(self) -> bytes:
        return render(self, "png")


def as_text(label: object, longest: int = _LONGEST_LABEL) -> str:
    """A user's text as a label, shortened in the middle and escaped against math rendering."""
    text = printable(str(label))
    if len(text) > longest:
        text = f"{text[: longest * 2 // 3]}…{text[-(longest // 3 - 1) :]}"
    return text.replace("$", r"\$")


def label_lines(ax: Axes, labels: Sequence[object], axis: str = "y") -> None:
    """Label the positions along an axis; y runs from the top. Of many, every k-th is labelled."""
    places = np.arange(0, len(labels), max(1, -(-len(labels) // MOST_LABELS)))
    texts = [as_text(labels[at]) for at in places.tolist()]
    if axis == "x":
        ax.set_xticks(places, texts, rotation=90, fontsize=9)
    else:
        ax.set_yticks(places, texts, fontsize=9)
        ax.set_ylim(max(1, len(labels)) - 0.5, -0.5)


def in_percent(axis: Any) -> None:
    """Show shares as percentages."""
    axis.set_major_formatter(FuncFormatter(lambda share, _: f"{round(100 * share, 3):g}%"))


def legend(ax: Axes, title: str | None = None) -> None:
    """Put the legend beside the axes, where it hides nothing."""
    ax.legend(title=title, loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False, fontsize=9)


def render(figure: Any, form: str) -> bytes:
    """The bytes of a figure in a file format, such as 'png'."""
    with warnings.catch_warnings(), rc_context(_TRUETYPE), io.BytesIO() as buffer:
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure.savefig(buffer, format=form, dpi=150)
        return buffer.getvalue()


def save(ax: Axes, path: str | PathLike[str]) -> None:
    """Write the whole figure that some axes belong to into a file.

    The file is written completely or not at all, and replaces any file of that name.

    Args:
        ax: The axes, as a plotting function returns them.
        path: The file. Its suffix chooses the format: .png (at 150 dots per inch), .svg or .pdf.

    Raises:
        InputError: The suffix is none of these.

    See Also:
        `steps`: plots a reduct.
        `roughkit.report_html`: makes an HTML report on a table.

    Examples:
        >>> import roughkit as rk
        >>> from roughkit import plots
        >>> import pathlib, tempfile
        >>> ax = plots.steps(rk.find_reduct(rk.examples.golf()))
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     path = pathlib.Path(folder, "reduct.png")
        ...     plots.save(ax, path)
        ...     print(path.read_bytes()[1:4])
        b'PNG'
    """
    form = output_format(Path(path), PICTURE_FORMATS)[1:]
    with replacing(Path(path)) as file:
        file.write(render(ax.get_figure(root=True), form))
