"""Tables of neighborhoods and approximations, as papers print them."""

from collections.abc import Iterable, Mapping
from typing import Any

from roughkit.approximation.laws import all_cases
from roughkit.approximation.relation import Relation
from roughkit.approximation.space import Space
from roughkit.errors import InputError, refuse_options
from roughkit.summary import TextTable, check_tabulated, in_order, spell_set
from roughkit.text import abbreviated, joined, label, separated, symbol

_KINDS = "NPCVE"
MOST_FOR_ALL_SUBSETS = 10

Spaces = Space | Iterable[Space] | Mapping[str, Space]


def neighborhood_table(
    spaces: Spaces | Relation, *, beta: float | None = None, j: Iterable[int] | None = None
) -> TextTable:
    """Tabulate the granules of some spaces, or the neighborhoods of a relation.

    For spaces, the table has a row for each space and a column for each object. For a relation, it
    has a row for each number j and a column for each of the kinds N, P, C, V and E. A cell then
    lists the neighborhoods of all objects in order. If every label is one character long, a set is
    written without braces or commas, so 12 stands for {1, 2}; in LaTeX it keeps them.

    Args:
        spaces: A space, several spaces, a dictionary of spaces by the names to show, or a relation.
        beta: For a relation, the threshold β of kind V. The default is 0.8.
        j: For a relation, the operator numbers to show. The default is 1 to 8.

    Returns:
        A table with the methods `to_text`, `to_markdown` and `to_latex`.

    Raises:
        InputError: If there is no space, there are more than 500 objects, the universes differ in
            their objects or order, or `beta` or `j` is out of range or is given with spaces.

    Notes:
        The text for one space can name n² objects.

    See Also:
        `Relation.neighborhoods`: The definitions of the forty operators.
        `approximation_table`: Tabulate the approximations of sets.

    Examples:
        >>> import roughkit as rk
        >>> relation = rk.Relation.from_pairs([(1, 1), (1, 2)])
        >>> rk.neighborhood_table(relation.neighborhoods(name) for name in ("N1", "N2"))
        space  1       2
        N1     {1, 2}  ∅
        N2     {1}     {1}
        >>> rk.neighborhood_table(relation, j=[1])
        j  N     P    C     V     E
        1  12 ∅  1 2  12 2  12 2  1 ∅
    """
    if isinstance(spaces, Relation):
        return _by_operator(spaces, 0.8 if beta is None else beta, range(1, 9) if j is None else j)
    refuse_options("is for a relation; these spaces are made already", beta=beta, j=j)
    named, universe = _named(spaces)
    rows = [[name, *(spell_set(space[x]) for x in universe)] for name, space in named]
    return TextTable(["space", *map(label, universe)], rows)


def approximation_table(
    spaces: Spaces, sets: Iterable[Iterable[Any]] | None = None, **options: Any
) -> TextTable:
    """Tabulate the lower and upper approximations of some sets in one or more spaces.

    The table has a row for each set, and two columns for each space.

    Args:
        spaces: A space, several spaces, or a dictionary of spaces by the names to show.
        sets: The sets to approximate. The default is every subset of the universe, from the
            smallest up, which is allowed for at most 10 objects.
        **options: Passed to `Space.lower` and `Space.upper`, such as `type=2` or `precision=0.8`.

    Returns:
        A table with the methods `to_text`, `to_markdown` and `to_latex`.

    Raises:
        InputError: If there is no space, the universes differ in their objects or order, a set or
            the value of an option is not valid, or there are more than 500 objects, or more than 10
            without `sets`.

    Notes:
        It computes two approximations for each set and space. By default there are 2ⁿ sets.

    See Also:
        `Space.approximate`: Approximate one set, with its regions and accuracy.
        `neighborhood_table`: Tabulate the granules.

    Examples:
        >>> import roughkit as rk
        >>> space = rk.Space.from_partition(["a", "a", "b"])
        >>> rk.approximation_table({"P": space}, [{0}, {0, 2}])
        X       P lower  P upper
        {0}     ∅        {0, 1}
        {0, 2}  {2}      {0, 1, 2}
    """
    named, universe = _named(spaces)
    if sets is None:
        if len(universe) > MOST_FOR_ALL_SUBSETS:
            raise InputError(f"{len(universe)} objects have too many subsets; pass those to show")
        sets = [subset for (subset,) in all_cases(universe, 1)]
    sides = [
        (joined(name, " ", side), getattr(space, side))
        for name, space in named
        for side in ("lower", "upper")
    ]
    known = named[0][1].objects
    rows = [
        [spell_set(objects), *(spell_set(side(objects, **options)) for _, side in sides)]
        for objects in (set(known.labels(known.mask(it))) for it in sets)
    ]
    return TextTable([symbol("X", "$X$"), *(heading for heading, _ in sides)], rows, together=2)


def _by_operator(relation: Relation, beta: float, numbers: Iterable[int]) -> TextTable:
    _, universe = _named(relation.neighborhoods())
    is_short = all(len(str(x)) == 1 for x in universe)

    def spell(granule: set[Any]) -> str:
        whole = spell_set(granule)
        return (
            abbreviated("".join(map(str, in_order(granule))), whole)
            if is_short and granule
            else whole
        )

    def cell(space: Space) -> str:
        return separated((spell(space[x]) for x in universe), " ")

    rows = [
        [str(j), *(cell(relation.neighborhoods(f"{kind}{j}", beta)) for kind in _KINDS)]
        for j in numbers
    ]
    heads = (symbol(it, f"$V_j^{{{beta}}}$" if it == "V" else f"${it}_j$") for it in _KINDS)
    return TextTable([symbol("j", "$j$"), *heads], rows)


def _named(spaces: Spaces) -> tuple[list[tuple[str, Space]], list[Any]]:
    """Each space with its name, and their common universe, after checking that it is small."""
    if isinstance(spaces, Mapping):
        named: list[tuple[str, Space]] = [(label(name), space) for name, space in spaces.items()]
    else:
        named = [(it.name, it) for it in ([spaces] if isinstance(spaces, Space) else spaces)]
    if not named:
        raise InputError("there is no space to tabulate")
    first = named[0][1]
    for _, space in named:
        first.objects.common(space.objects)
    check_tabulated(len(first))
    return named, first.universe
