"""Checking which laws a pair of approximations obeys."""

import functools
import inspect
import itertools
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from roughkit.approximation.claims import Law, Pair, Set
from roughkit.approximation.pair import ApproximationPair
from roughkit.approximation.space import Space
from roughkit.execution import check_seed
from roughkit.summary import Summary, Tabular, TextTable, spell_set

EXHAUSTIVE_CASES = 1 << 16
_SAMPLED_WORK = 400_000


_NOTHING: Set = frozenset()
_UPPER_OF_NOTHING = "U(∅) = ∅", lambda p: not p.upper(_NOTHING)
_UPPER_OF_UNION = (
    "U(X ∪ Y) = U(X) ∪ U(Y)",
    lambda p, x, y: p.upper(x | y) == p.upper(x) | p.upper(y),
)
_UPPER_AROUND = "X ⊆ U(X)", lambda p, x: x <= p.upper(x)
_UPPER_TWICE = "U(U(X)) = U(X)", lambda p, x: p.upper(p.upper(x)) == p.upper(x)

STANDARD_LAWS = (
    Law(
        "duality", "L(X) = U(X′)′", lambda p, x: p.lower(x) == p.universe - p.upper(p.universe - x)
    ),
    Law("lower inclusion", "L(X) ⊆ X", lambda p, x: p.lower(x) <= x),
    Law("upper inclusion", *_UPPER_AROUND),
    Law("weak inclusion", "L(X) ⊆ U(X)", lambda p, x: p.lower(x) <= p.upper(x)),
    Law("lower monotonicity", "L(X) ⊆ L(X ∪ Y)", lambda p, x, y: p.lower(x) <= p.lower(x | y)),
    Law("upper monotonicity", "U(X) ⊆ U(X ∪ Y)", lambda p, x, y: p.upper(x) <= p.upper(x | y)),
    Law(
        "lower distribution",
        "L(X ∩ Y) = L(X) ∩ L(Y)",
        lambda p, x, y: p.lower(x & y) == p.lower(x) & p.lower(y),
    ),
    Law("upper distribution", *_UPPER_OF_UNION),
    Law("lower idempotence", "L(L(X)) = L(X)", lambda p, x: p.lower(p.lower(x)) == p.lower(x)),
    Law("upper idempotence", *_UPPER_TWICE),
    Law("lower of upper", "X ⊆ L(U(X))", lambda p, x: x <= p.lower(p.upper(x))),
    Law("upper of lower", "U(L(X)) ⊆ X", lambda p, x: p.upper(p.lower(x)) <= x),
    Law("lower normality", "L(∅) = ∅", lambda p: not p.lower(_NOTHING)),
    Law("upper normality", *_UPPER_OF_NOTHING),
    Law("lower co-normality", "L(all) = all", lambda p: p.lower(p.universe) == p.universe),
    Law("upper co-normality", "U(all) = all", lambda p: p.upper(p.universe) == p.universe),
    Law("Kuratowski 1", *_UPPER_OF_NOTHING),
    Law("Kuratowski 2", *_UPPER_OF_UNION),
    Law("Kuratowski 3", *_UPPER_AROUND),
    Law("Kuratowski 4", *_UPPER_TWICE),
)


@dataclass(frozen=True)
class Finding:
    """The result of checking one law. Its truth value is `holds`.

    Attributes:
        name: The name of the law.
        statement: The law in words or symbols.
        holds: Whether the law was true in every case that was tried.
        exhaustive: Whether the search ranged over all cases. If not, `holds` only means that no
            sample broke the law.
        counterexample: The sets for which the law is false, or None if it held. The tuple is empty
            for a law that takes no sets. An exhaustive search over all sets gives one of the least
            total size; a random one is shrunk within a budget.

    Examples:
        >>> import roughkit as rk
        >>> finding = rk.check_laws(rk.Space.from_partition(["a", "a", "b"]))["lower inclusion"]
        >>> finding.statement, bool(finding), finding.exhaustive
        ('L(X) ⊆ X', True, True)
    """

    name: str
    statement: str
    holds: bool
    exhaustive: bool
    counterexample: tuple[set[Any], ...] | None

    def __bool__(self) -> bool:
        return self.holds


@dataclass(frozen=True, repr=False)
class LawReport(Tabular):
    """The findings of `check_laws`. Index it by a law's name, or iterate over it.

    Attributes:
        findings: One `Finding` for each law, in the order in which they were checked.
        exhaustive: Whether the search ranged over all cases for every law.

    Examples:
        >>> import roughkit as rk
        >>> report = rk.check_laws(rk.Space.from_partition(["a", "a", "b"]))
        >>> all(report), report.exhaustive, report["duality"].holds
        (True, True, True)
    """

    findings: list[Finding]
    exhaustive: bool

    def __getitem__(self, name: str) -> Finding:
        return {finding.name: finding for finding in self.findings}[name]

    def __iter__(self) -> Iterator[Finding]:
        return iter(self.findings)

    def _records(self) -> list[Finding]:
        return self.findings

    def summary(self) -> Summary:
        """Describe the findings for display.

        Returns:
            A table of the laws, with their verdicts and counterexamples.
        """
        rows = []
        for it in self.findings:
            verdict = "fails" if not it else "holds" if it.exhaustive else "held on samples"
            sets = zip(
                "G" if it.name.startswith("axiom ") else "XYZ",
                it.counterexample or (),
                strict=False,
            )
            example = ", ".join(f"{name} = {spell_set(own, 8)}" for name, own in sets)
            rows.append([it.name, it.statement, verdict, example])
        held = sum(map(bool, self.findings))
        how = "exhaustive" if self.exhaustive else "sampled"
        return Summary(
            f"{held} of {len(rows)} laws hold ({how})",
            [
                TextTable(["law", "statement", "verdict", "counterexample"], rows),
                "L is the lower approximation, U the upper, and X′ the complement of X.",
            ],
        )


def check_laws(
    space: ApproximationPair, *, laws: Iterable[Law] | None = None, seed: int = 0, **options: Any
) -> LawReport:
    """Check which laws the approximations of a space obey, and find counterexamples to the rest.

    The standard laws are duality, inclusion, monotonicity, distribution over intersection or union,
    idempotence, X ⊆ L(U(X)) and its dual, normality, co-normality, and Kuratowski's four closure
    axioms for the upper approximation. A `Space` adds Chakraborty's ten axioms for granules. All
    of them hold when the granules are equivalence classes.

    A law is checked in all cases if it has at most 65,536: that covers laws about one set up to 16
    objects, and laws about two sets up to 8. Otherwise it is checked on 10 to 500 random cases,
    fewer for larger spaces. A law with `among` is checked on at most that many cases, drawn in
    order from its own sets.

    Args:
        space: Any `Space`, or a `Multigranulation`.
        laws: The laws to check. The default is the standard laws and those in `space.laws`.
        seed: The seed for the random cases.
        **options: Passed to `Space.lower` and `Space.upper`, such as `type=2` or `precision=0.8`.

    Returns:
        A report with one finding for each law.

    Raises:
        InputError: If the seed is not valid, or the approximations refuse the value of an option.

    Notes:
        Each case takes a few approximations, and recent approximations are cached.

    See Also:
        `Law`: State a law of your own.
        `find_counterexample`: Test a claim on many relations.

    References:
        Y. Y. Yao, "Relational interpretations of neighborhood operators and rough set approximation
            operators", Information Sciences 111, 1998.

    Examples:
        >>> import roughkit as rk
        >>> chain = rk.Relation.from_predicate(lambda x, y: y - x in (0, 1), [1, 2, 3])
        >>> rk.check_laws(chain.neighborhoods())["upper idempotence"].counterexample
        ({3},)
    """
    check_seed(seed)
    remember = functools.lru_cache(max(8, 4 * EXHAUSTIVE_CASES * 16 // len(space)))
    pair = Pair(
        remember(lambda objects: frozenset(space.lower(objects, **options))),
        remember(lambda objects: frozenset(space.upper(objects, **options))),
        frozenset(space.universe),
        space,
    )
    chosen = (*STANDARD_LAWS, *space.laws) if laws is None else laws
    findings = [_check(law, pair, space, seed) for law in chosen]
    return LawReport(findings, all(finding.exhaustive for finding in findings))


def set_parameters(claim: Callable[..., Any]) -> int:
    """How many sets a claim takes after its first argument."""
    parameters = inspect.signature(claim).parameters.values()
    return sum(it.default is it.empty for it in parameters) - 1


def all_cases(universe: Sequence[Any], arity: int) -> Iterator[tuple[Set, ...]]:
    """Every tuple of `arity` subsets of the universe, in order of rising total size."""
    slots = list(itertools.product(range(arity), universe))
    for size in range(len(slots) + 1):
        for chosen in itertools.combinations(slots, size):
            yield tuple(frozenset(x for own, x in chosen if own == k) for k in range(arity))


def random_cases(
    space: ApproximationPair, arity: int, rng: random.Random
) -> Iterator[tuple[Set, ...]]:
    """Endless random tuples of `arity` sets.

    Each set is a few objects, the union of a few granules, a random share of the universe, or the
    complement of one of those.
    """
    universe = space.universe
    everything = frozenset(universe)

    def draw() -> Set:
        kind, few = rng.randrange(3), rng.choices(universe, k=rng.randint(1, 3))
        if kind == 1 and isinstance(space, Space):
            few = [y for x in few for y in space[x]]
        elif kind == 2:
            chances = np.random.default_rng(rng.getrandbits(64)).random(len(universe))
            few = space.objects.labels(chances < rng.random())
        return frozenset(few) if rng.random() < 0.6 else everything.difference(few)

    while True:
        yield tuple(draw() for _ in range(arity))


def _check(law: Law, pair: Pair, space: ApproximationPair, seed: int) -> Finding:
    arity, samples = set_parameters(law.holds), min(500, max(10, _SAMPLED_WORK // len(space)))
    cases: Iterable[tuple[Set, ...]]
    if law.among:
        sets = list(map(frozenset, itertools.islice(law.among(space), samples + 1)))
        exhaustive = len(sets) ** arity <= samples
        cases = itertools.islice(itertools.product(sorted(sets, key=len), repeat=arity), samples)
    elif exhaustive := len(space) * arity < EXHAUSTIVE_CASES.bit_length():
        cases = all_cases(space.universe, arity)
    else:
        cases = itertools.islice(random_cases(space, arity, random.Random(seed)), samples)
    broken = next((case for case in cases if not law.holds(pair, *case)), None)
    if broken and not exhaustive and not law.among:
        broken = _shrunk(broken, space.universe, lambda case: not law.holds(pair, *case), samples)
    example = None if broken is None else tuple(map(set, broken))
    return Finding(law.name, law.statement, broken is None, exhaustive, example)


def _shrunk(
    case: tuple[Set, ...], order: list[Any], breaks: Callable[[tuple[Set, ...]], bool], tries: int
) -> tuple[Set, ...]:
    """Shrink a counterexample: drop halves, quarters and so on while the law stays broken."""
    for k in range(len(case)):
        length, left = len(case[k]), 4 * tries
        while length and left > 0:
            members = [x for x in order if x in case[k]]
            for start in range(0, min(len(members), left * length), length):
                smaller = (
                    *case[:k],
                    case[k].difference(members[start : start + length]),
                    *case[k + 1 :],
                )
                case = smaller if breaks(smaller) else case
                left -= 1
            length = length // 2 if length > 1 or len(case[k]) == len(members) else 1
    return case
