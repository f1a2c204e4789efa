"""The groups of options that commands share, and how each becomes an object of the library."""

import csv
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Group, Parameter

from roughkit._engine import using_dask
from roughkit.display import terminal
from roughkit.errors import InputError, listing, refuse_options
from roughkit.execution import current_workers, noting, threads
from roughkit.progress import progress
from roughkit.summary import Summarized

if TYPE_CHECKING:
    from roughkit.data.schema import Schema
    from roughkit.data.source import ReadOptions, Source
    from roughkit.data.table import Table
    from roughkit.relations.model import Model
    from roughkit.selection.groups import Grouped

File = Annotated[
    Path, Parameter(allow_leading_hyphen=True, help="The table, or - for standard input.")
]
Names = Annotated[list[str] | None, Parameter(metavar="A,B", json_list=False)]
Texts = Annotated[list[str] | None, Parameter(allow_leading_hyphen=True, json_list=False)]
Text = Annotated[str | None, Parameter(allow_leading_hyphen=True)]


def split(lists: Sequence[str] | None, known: Sequence[str] = ()) -> list[str]:
    """The names in some comma-separated lists. A known name may hold commas; others need quotes."""
    names = []
    for text in lists or ():
        parts = [text] if text in known else next(csv.reader([text], skipinitialspace=True), [])
        names += [part.strip() for part in parts if part.strip()]
    return names


def _all_or_names(lists: Sequence[str] | None, known: Sequence[str] = ()) -> str | list[str]:
    """The word 'all' if it stands alone, and otherwise the names in the lists."""
    return "all" if lists == ["all"] else split(lists, known)


def _order(text: str, names: list[str]) -> Any:
    """One --ordinal as an entry of `ordinal`. A label may hold an equals sign, as in <=50."""
    from roughkit.data.names import find_name

    for at in [at for at, char in enumerate(text) if char == "="] + [len(text)]:
        with suppress(InputError):
            return {find_name(text[:at].strip(), names): split([text[at + 1 :]]) or None}
    if named := re.match(r"([^,=<>]*\w)=[^=]*$", text):
        find_name(named[1], names)  # it fails, and suggests a name
    return split([text])


def note_weights(table: Table) -> None:
    """Say that shares are by weight, for a command whose result does not."""
    from roughkit.data.description import BY_WEIGHT

    if table.relative_weights is not None:
        terminal.note(BY_WEIGHT)


def note_leaks(table: Table, model: Model) -> None:
    """Name the possible leaks on standard error, for a command whose result has no verdict."""
    if table.decision is not None:
        from roughkit.selection.evidence import Evidence
        from roughkit.selection.groups import with_groups
        from roughkit.selection.leaks import describe_leaks, find_leaks

        evidence = Evidence(with_groups(table, None), model, together=False)
        for line in describe_leaks(find_leaks(evidence)):
            terminal.note(line)


def refuse(why: str, *groups: Any, but: Sequence[str] = (), **options: object) -> None:
    """Refuse the first option that is given: one of `options`, or a field of one of the groups."""
    for group in groups:
        defaults = vars(type(group)())
        options |= {
            name: it != defaults[name] for name, it in vars(group).items() if name not in but
        }
    refuse_options(why, **options)


_TABLE = Group("Table", sort_key=1)


@Parameter(name="*", group=_TABLE)
@dataclass(frozen=True, kw_only=True)
class FormOptions:
    """How a file is written."""

    sheet: str | None = None
    """The sheet of a workbook."""
    encoding: str | None = None
    """The encoding, if it is not UTF-8, UTF-16 or Windows-1252."""
    separator: str | None = None
    """The character between cells, or tab."""
    header: Annotated[bool | None, Parameter(negative="--no-header")] = None
    """Whether the first row names the columns."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark."""
    dates: Literal["day-first", "month-first"] | None = None
    """How to read 01/02/2024."""
    skip_lines: Annotated[list[str] | None, Parameter(metavar="2,3", json_list=False)] = None
    """Lines of the file, from 1, that hold no data."""
    na: Texts = None
    """A text that means a missing value. Repeatable."""
    not_na: Texts = None
    """A usual mark of a missing value, such as NA, that is a value here. Repeatable."""
    keep_case: bool = False
    """Let letter case tell labels apart in ordinary words too."""

    @property
    def reading(self) -> ReadOptions:
        """The options for the file's form."""
        from roughkit.data.source import ReadOptions

        lines = split(self.skip_lines)
        if not all(it.isascii() and it.isdigit() for it in lines):
            raise InputError(f"--skip-lines {','.join(lines)} is not of the form 2,3")
        return ReadOptions(
            sheet=self.sheet,
            encoding=self.encoding,
            separator="\t" if self.separator in ("tab", "\\t") else self.separator,
            header=self.header,
            decimal=self.decimal,
            dates=self.dates,
            skip_lines=list(map(int, lines)),
            na=self.na or (),
            not_na=self.not_na or (),
            keep_case=self.keep_case,
        )

    def new_rows(self, file: Path, schema: Schema, *, keep_cells: bool = False) -> Source:
        """The columns of a file, read through the schema of another."""
        from roughkit.io.formats import read_source

        with terminal.muting_libraries():
            return read_source(file, replace(self.reading, schema=schema, keep_cells=keep_cells))


@Parameter(name="*", group=_TABLE)
@dataclass(frozen=True, kw_only=True)
class RoleOptions:
    """The types and roles of the columns."""

    target: str | None = None
    """The decision. Needed unless the file declares one, or one column is named class, target,
    label or decision."""
    no_target: bool = False
    """Read an information table, without a decision."""
    nominal: Names = None
    """Columns to compare by equality, or all."""
    numeric: Names = None
    """Columns to compare by distance."""
    ordinal: Annotated[Texts, Parameter(metavar="[NAME=]LOW,HIGH")] = None
    """A column's labels, lowest first; without NAME=, for all columns on that scale. Repeatable."""
    weights: Annotated[str | None, Parameter(metavar="COLUMN")] = None
    """A column of row weights, such as survey weights. It is no attribute."""
    exclude: Names = None
    """Columns to leave out."""
    not_id: Names = None
    """Columns to keep although they look like identifiers."""


@Parameter(name="*", group=_TABLE)
@dataclass(frozen=True, kw_only=True)
class TableOptions(FormOptions, RoleOptions):
    """How to read the table."""

    def refuse_for_pairs(self, file: Path, **others: object) -> None:
        """Refuse the options that need a table, where the file lists pairs or edges."""
        from roughkit.io.pairs import is_graph

        usable = [] if is_graph(file) else ["encoding", "separator", "header"]
        refuse("needs a table, but this file lists pairs", self, but=usable, **others)

    def read(self, file: Path, *, needs_target: bool = True, quiet: bool = False) -> Table:
        """The table in a file."""
        return self.build(self.source(file, quiet=quiet), needs_target=needs_target, quiet=quiet)

    def source(self, file: Path, *, quiet: bool = False, keep_cells: bool = False) -> Source:
        """The columns of a file. What reading decided goes to standard error."""
        from roughkit.data.ordinal import Orders
        from roughkit.io.formats import read_source

        if self.no_target and self.target is not None:
            raise InputError("give either --target or --no-target, not both")
        # The names are not known yet, so a list counts both as one name and as several.
        nominal, numeric = (
            "all" if it == ["all"] else [*(it or ()), *split(it)]
            for it in (self.nominal, self.numeric)
        )
        parts = (it.partition("=") for it in self.ordinal or ())
        orders = Orders({name: tuple(split([rest])) for name, sign, rest in parts if sign}, [])
        types: dict[str, Any] = {"nominal": nominal, "numeric": numeric, "ordinal": orders}
        reading = replace(self.reading, keep_cells=keep_cells, **types)
        with terminal.muting_libraries():
            source = read_source(file, reading)
        for line in () if quiet else source.notes:
            terminal.note(line)
        return source

    def build(self, source: Source, *, needs_target: bool = True, quiet: bool = False) -> Table:
        """The table of some columns. What that decided goes to standard error."""
        from roughkit.data import roles
        from roughkit.data.table import Table

        names = [column.name for column in source.columns]
        orders = [_order(text, names) for text in self.ordinal or ()]
        choices = self._choices(names, source.declared.target)
        table = Table(source, ordinal=orders, weights=self.weights, **choices)
        if table.target is None and needs_target and not self.no_target:
            likely = listing(roles.likely_targets(source.columns), 5)
            raise InputError(
                f"no decision is named; give --target (likely {likely}) or --no-target"
            )
        for line in () if quiet else table.notes[len(source.notes) :]:
            terminal.note(line)
        return table

    def read_distributed(self, file: Path) -> Table | None:
        """The table read onto the cluster; None unless it is plain Parquet with a known target."""
        from roughkit._engine import spread_table
        from roughkit.io import files, parquet

        if self.ordinal or self.weights:
            return None
        with files.naming(file), terminal.muting_libraries():
            if parts := parquet.parts_of(file):
                parquet.refuse_text_options(self.reading)
            choices = self._choices(parquet.outline(parts[:1])[0], None) if parts else None
        if choices is None or (choices["target"] is None) != self.no_target:
            return None
        return spread_table(file, **choices)

    def _choices(self, names: list[str], declared: str | None) -> dict[str, Any]:
        """The arguments of `Table` for these columns."""
        from roughkit.data.roles import TARGET_NAMES

        target = self.target
        if target is None and not self.no_target:
            usual = [name for name in names if name.lower() in TARGET_NAMES]
            target = declared or (usual[0] if len(usual) == 1 else None)
        return {
            "target": target,
            "nominal": _all_or_names(self.nominal, names),
            "numeric": _all_or_names(self.numeric, names),
            "exclude": split(self.exclude, names),
            "not_id": split(self.not_id, names),
        }


@Parameter(name="*", group=Group("Model", sort_key=2))
@dataclass(frozen=True, kw_only=True)
class ModelOptions:
    """Which rows look alike."""

    neighborhood: str | None = None
    """A letter of N, P, C, V, E and a number from 1 to 8; by default N1."""
    beta: float | None = None
    """For V: the share of a neighborhood that must lie in the other; by default 0.8."""
    missing: Literal["unknown", "any", "value"] | None = None
    """How a missing value reads: as no evidence (the default), matching anything, or a value."""
    joint: bool = False
    """Apply the operator to all columns together, not to each."""
    delta: float | None = None
    """Every numeric radius, as a share of the column's range."""
    radius: Annotated[list[str], Parameter(metavar="NAME=R", show_default=False)] = field(
        default_factory=list
    )
    """One column's radius in its own unit, such as age=5. Repeatable."""
    metric: Literal["chebyshev", "euclidean", "manhattan"] = "chebyshev"
    """How numeric differences combine. The last two imply --joint."""
    tolerances: Path | None = None
    """A TOML file of radii, similar values and missing-value semantics, per column."""
    increasing: Names = None
    """Dominance: the columns on which more is better, or all."""
    decreasing: Names = None
    """Dominance: the columns on which less is better, or all."""
    inconsistency: float | None = None
    """Dominance: the share of the rows outside a union that may contradict a row or rule of it."""
    fuzzy: Literal["lukasiewicz", "minimum", "product"] | None = None
    """Make rows similar to a degree, and combine the columns by this t-norm."""
    scale: Literal["robust", "sd", "range"] | None = None
    """Fuzzy: the difference at which two numbers are no longer similar; by default robust."""
    implicator: Literal["lukasiewicz", "kleene-dienes"] | None = None
    """Fuzzy: the implicator of the lower approximation; by default lukasiewicz."""

    def build(self, missing: str = "unknown") -> Model:
        """The model, with `missing` as the missing-value semantics unless --missing is given."""
        from roughkit.relations.model import Model

        radii = {}
        for entry in self.radius:
            name, _, number = entry.rpartition("=")
            try:
                radii[name.strip()] = float(number if name else "")
            except ValueError:
                raise InputError(f"--radius {entry} is not of the form age=5") from None
        return Model(
            self.neighborhood,
            beta=self.beta,
            missing=self.missing or missing,
            joint=self.joint,
            delta=self.delta,
            radius=radii,
            metric=self.metric,
            tolerances=self.tolerances,
            increasing=_all_or_names(self.increasing),
            decreasing=_all_or_names(self.decreasing),
            inconsistency=self.inconsistency or 0,
            fuzzy=self.fuzzy,
            scale=self.scale,
            implicator=self.implicator,
        )


@Parameter(name="*", group=Group("Running", sort_key=3))
@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """How to run and print."""

    json: bool = False
    """Print one JSON object."""
    jobs: int | None = None
    """The number of threads; by default, one per core."""
    scheduler: Annotated[str | None, Parameter(metavar="ADDRESS")] = None
    """A Dask scheduler, such as tcp://10.0.0.5:8786, for reducts, draws, sweeps and folds."""

    def show(self, work: Callable[[], Summarized]) -> None:
        """Do some work with a progress bar, and print its result."""
        with (
            noting(terminal.note),
            progress(),
            threads(self.jobs),
            using_dask(self.scheduler),
        ):
            result = work()
            if self.scheduler and not current_workers().has_worked:
                terminal.note("This work has no distributed form, so the cluster was not used.")
        terminal.show(result, as_json=self.json)


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class LimitOptions:
    """Where a search that can be exponential stops."""

    limit: int | None = None
    """Stop after this many answers. A listing stops at 100,000 by default."""
    time_limit: float | None = None
    """Stop after this many seconds."""


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class ConceptOptions:
    """A crisp or fuzzy concept."""

    concept: Text = None
    """One class of the target."""
    membership: str | None = None
    """A column of degrees from 0 to 1, which is then no attribute."""
    levels: Annotated[str | None, Parameter(metavar="LOW,HIGH")] = None
    """Degrees up to LOW count as outside the concept, and from HIGH as inside (0,1)."""

    def parsed_levels(self) -> tuple[float, float]:
        """The two levels."""
        try:
            low, high = map(float, (self.levels or "0,1").split(","))
        except ValueError:
            raise InputError(f"--levels {self.levels} is not of the form 0.2,0.8") from None
        return low, high


@Parameter(name="*", group=Group("Similarity", sort_key=2))
@dataclass(frozen=True, kw_only=True)
class SimilarityOptions:
    """Which rows are similar, and how long to search for granules."""

    similar: float | None = None
    """Rows are similar up to this distance, from 0 to 1; by default, from the data."""
    different: float | None = None
    """Rows are dissimilar beyond this distance."""
    distance: Literal["gower", "rms"] = "gower"
    """The mean difference over the columns known in both rows, or its root mean square."""
    seed: int = 0
    """For the search."""
    time_limit: float | None = None
    """Keep improving the granules for this many seconds."""


@Parameter(name="*", group=Group("Rules", sort_key=0))
@dataclass(frozen=True, kw_only=True)
class RuleOptions:
    """Which rules to induce."""

    prune: Annotated[bool, Parameter(negative="--no-prune")] = True
    """Give a few weighted rules; without it, the exact cover."""
    max_rules: int | None = None
    """The most rules; by default 12 for two classes, and 8 per class for more."""
    max_conditions: int | None = None
    """The most columns in one rule; by default 3."""
    min_support: int | None = None
    """The fewest rows of its class that a rule must cover; by default 2."""


_TRUST = Group("Trust", sort_key=0)


@Parameter(name="*", group=_TRUST)
@dataclass(frozen=True, kw_only=True)
class GroupOptions:
    """Which rows are not independent."""

    group: str | None = None
    """A column, such as a patient's number, whose values each count once as evidence. By default,
    an identifier that repeats, if its rows share their decision."""
    no_group: bool = False
    """Do not take an identifier that repeats as the group."""

    def grouped(self, table: Table) -> Grouped:
        """The table with the group of each row. A note names a column that was taken unasked."""
        from roughkit.selection.groups import with_groups

        if self.no_group and self.group is not None:
            raise InputError("give either --group or --no-group, not both")
        found = with_groups(table, self.argument)
        if found.is_found:
            terminal.note(
                f"Took {found.name} as the group, since its rows share their decision; "
                "--no-group counts each row as evidence."
            )
        return found

    @property
    def argument(self) -> Any:
        """The argument `group` of the library's functions."""
        return False if self.no_group else self.group


@Parameter(name="*", group=_TRUST)
@dataclass(frozen=True, kw_only=True)
class TrustOptions(GroupOptions):
    """How to check a result on held-out rows."""

    cross_validate: bool = False
    """Also predict held-out rows, with the columns chosen anew in each fold."""
    folds: int | None = None
    """The number of folds; by default 5."""
    seed: int = 0
    """For the folds, and for shuffled labels. The verdict does not depend on it."""

    def check(self) -> None:
        """Refuse an option that would have no effect."""
        if not self.cross_validate:
            refuse("needs --cross-validate", folds=self.folds)


@Parameter(name="*", group=_TRUST)
@dataclass(frozen=True, kw_only=True)
class ChoiceOptions(TrustOptions):
    """How to check a choice of columns, which needs an estimator."""

    estimator: Literal["forest", "boosting", "linear", "tree", "knn", "svm"] | None = None
    """What predicts the held-out rows; by default a random forest."""

    def check(self) -> None:
        """Refuse an option that would have no effect."""
        if not self.cross_validate:
            refuse("needs --cross-validate", folds=self.folds, estimator=self.estimator)

    def validate(self, table: Table, model: Model, **options: Any) -> Summarized | None:
        """The cross-validation, if it was asked for."""
        if not self.cross_validate:
            return None
        from roughkit.workflows.validate import cross_validate

        return cross_validate(
            table,
            model,
            estimator=self.estimator or "forest",
            group=self.argument,
            folds=5 if self.folds is None else self.folds,
            seed=self.seed,
            **options,
        )


TOLERANCES = "missing", "tolerances", "radius", "delta"
USED_BY_RULES = *TOLERANCES, "increasing", "decreasing", "inconsistency"
"""The fields of `ModelOptions` that conditions take into account."""
TABLE, TRUST, SIMILARITY = TableOptions(), TrustOptions(), SimilarityOptions()
MODEL, RUN, RULES, FORM = ModelOptions(), RunOptions(), RuleOptions(), FormOptions()
LIMITS, CONCEPT, GROUPS, CHOICE = LimitOptions(), ConceptOptions(), GroupOptions(), ChoiceOptions()
