"""The plain sentences of a report: what to keep, what that costs, and what to be careful of."""

import numpy as np

from roughkit.data.table import Table
from roughkit.reducts.result import Reduct
from roughkit.selection.assess import Assessment
from roughkit.selection.evidence import RISK, spell_p
from roughkit.selection.groups import Grouped, repeating
from roughkit.selection.heldout import spell_score
from roughkit.selection.select import Selection
from roughkit.selection.tradeoff import Point, Tradeoff
from roughkit.summary import TextTable, counted, percent
from roughkit.workflows.findings import Findings

_FEW_UNITS, _FEW_OF_A_CLASS = 100, 20
_WIDE_INTERVAL = 0.1
_MEANINGS = {
    "AUC": "the AUC: the chance that two rows with different outcomes are put in the right order",
    "balanced accuracy": "the share that is predicted correctly, each outcome counting equally",
    "R²": "R²: the share of the variation in {target} that is predicted",
}


def joined(names: list[str]) -> str:
    """All of some names, as in a sentence."""
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def advice(result: Reduct | Selection | Tradeoff, found: Findings) -> str:
    """The sentence that introduces the columns for prediction."""
    count, kept = counted(len(result.candidates), "column"), len(found.kept)
    subject = f"To predict {result.target} for new rows"
    if not kept and found.supported and isinstance(result, Tradeoff) and result.budget is not None:
        return f"{subject}, no column within the budget can be recommended."
    if not kept:
        return f"{subject}, none of the {count} can be recommended on the evidence of these rows."
    if kept == len(result.candidates):
        return f"{subject}, keep {'all ' + count if kept > 1 else 'the one column'}:"
    if isinstance(result, Tradeoff) and result.has_costs:
        own, whole = (it.spelled(found.metric)[0] for it in (result.choice, result.points[-1]))
        price = f"at a cost of {own} instead of {whole}"
        return f"{subject}, keep {kept:,} of the {count}, {price}:"
    return f"{subject}, keep {kept:,} of the {count}:"


def scores(found: Findings) -> TextTable:
    """The held-out scores of the sets that the page offers, and of all columns."""
    everything, rows = found.points[-1], {}
    for label, point in ("to predict", found.choice), ("to describe", found.exact):
        if point and point.attributes and point is not everything:
            rows[f"the {len(point.attributes):,} {label if found.exact else 'kept'}"] = point
    rows[f"all {len(everything.attributes):,}"] = everything
    lines = [[label, *point.spelled(found.metric)[1:]] for label, point in rows.items()]
    guess = ["none (guessing)", spell_score(found.metric, found.chance), ""]
    return TextTable(["columns", "score", "95% interval"], [*lines, guess])


def loss(found: Findings) -> str:
    """How the sets that the page offers compare with all columns, in words."""
    assert found.choice
    own, everything = found.choice, found.points[-1]
    if everything.low <= found.chance and own.low <= found.chance:
        return "Even all columns together do not clearly predict better than guessing."
    if not own.attributes:
        unclear = ", but it is not clear which of them matter" * (not found.supported)
        return f"All columns together predict better than guessing{unclear}."
    if not found.exact or found.exact is everything or not found.exact.attributes:
        return (
            "Nothing, since no column is left out."
            if own is everything
            else _against_all("The kept set", own, found)
        )
    first = "" if own is everything else _against_all("The set for prediction", own, found)
    return f"{first} {_against_all('The set for description', found.exact, found)}".strip()


def _against_all(subject: str, own: Point, found: Findings) -> str:
    everything, is_percent = found.points[-1], found.metric == "balanced accuracy"
    digits, scale, unit = (1, 100, " points") if is_percent else (3, 1, "")
    gap = round(everything.score * scale, digits) - round(own.score * scale, digits)
    if round(gap, digits) <= 0:
        return f"{subject} scores at least as well on new rows as all columns do."
    noise = "within the noise" if own.high >= everything.score else "more than noise"
    return f"{subject} scores {gap:.{digits}f}{unit} lower on new rows than all, which is {noise}."


def meaning(found: Findings, target: str | None) -> str:
    """What the score means."""
    return f"The score, on held-out rows, is {_MEANINGS[found.metric].format(target=target)}."


def cautions(grouped: Grouped, found: Findings, assessment: Assessment | None) -> list[str]:
    """What could make the result mislead, the gravest first."""
    table, lines = grouped.table, []
    if leaks := found.leaks:
        verb, it = ("comes", "it is") if len(leaks) == 1 else ("each come", "one is")
        lines.append(
            f"{joined(leaks)} {verb} close to deciding the outcome alone, at least for some rows. "
            f"If {it} only known afterwards, it is a leak, and the scores are too good: leave it "
            "out and start again."
        )
    if weak := [name for name in found.kept if found.evidence[name] > RISK]:
        lines.append(
            f"Kept with too little evidence: {joined(weak)}. That does not rule out an effect, but "
            "these rows do not show one."
        )
    units = len(table) if grouped.codes is None else len(np.unique(grouped.codes))
    if grouped.codes is not None:
        lines.append(
            f"The {len(table):,} rows belong to {counted(units, 'group')}"
            + (f" (values of {grouped.name})" if grouped.name else "")
            + ". Each counts once as evidence, and the scores are for new groups."
        )
    else:
        lines += [
            f"{it.name} repeats, but each row was counted as independent. If rows with the same "
            f"{it.name} are alike, the scores are too good."
            for it in repeating(table)
        ]
    if units < _FEW_UNITS:
        what = "row" if grouped.codes is None else "group"
        lines.append(f"With only {counted(units, what)}, other data may well give other columns.")
    elif found.choice and found.choice.high - found.choice.low > _WIDE_INTERVAL:
        lines.append("There is little data for this question, so the intervals are wide.")
    lines += _rare_classes(table, found.metric) if found.metric not in ("R²", "") else []
    if assessment and (names := assessment.telling_holes):
        lines.append(
            f"Whether a value is missing in {joined(names)} says something about {table.target}. "
            "That holds for new rows only if they are recorded in the same way."
        )
    if table.dropped:
        lines.append(
            f"Left out, for lack of a value of {table.target}: {counted(table.dropped, 'row')}."
        )
    if table.relative_weights is not None:
        lines.append("The rows have weights, so the scores are for the population they stand for.")
    return lines


def _rare_classes(table: Table, metric: str) -> list[str]:
    decision = table.required_decision()
    sizes = zip(decision.labels(), decision.counts[1:].tolist(), strict=True)
    rare = [f"{label} ({counted(n, 'row')})" for label, n in sizes if n < _FEW_OF_A_CLASS]
    effect = " Each counts as much as any other, which can hold the scores down." * (
        metric != "AUC"
    )
    return [f"Little can be said about rare outcomes: {joined(rare)}.{effect}"] * bool(rare)


def options(found: Findings, has_costs: bool) -> TextTable:
    """Every point of the curve, with all its columns."""
    rows = []
    for it in found.points:
        names = "all" if it is found.points[-1] else ", ".join(it.attributes) or "none"
        rows.append([*it.spelled(found.metric), names])
    return TextTable(["cost" if has_costs else "number", "score", "95% interval", "columns"], rows)


def verdicts(found: Findings) -> TextTable:
    """Every supported column with its p-value, and whether it is kept."""
    names = [*found.kept, *(it for it in found.supported if it not in found.kept)]
    rows = [
        [
            name,
            "kept" if name in found.kept else "left out",
            "supported" if found.evidence[name] <= RISK else "too little",
            spell_p(found.evidence[name]),
        ]
        for name in names
    ]
    return TextTable(["column", "to predict", "evidence", "adjusted p"], rows)


def on_reduct(reduct: Reduct, assessment: Assessment | None) -> list[TextTable | str]:
    """The technical account of a reduct. Its in-sample figure stands beside the chance level."""
    shares = (
        f"The certain rows are those {reduct.certainty()}. In-sample, "
        f"{percent(reduct.dependency)} of the rows{' by weight' * reduct.weighted} are certain "
        f"with this set, and {percent(reduct.full_dependency)} with all columns."
    )
    terms = "A core column cannot be made up for by all the others together." * reduct.monotone
    if reduct.radii:
        terms += " Numbers within the radius look alike, unless a cut lies between them."
    if reduct.directions:
        terms += " The directions hold for the reduct alone, not for the held-out scores."
    return [
        *reduct.claims()[not reduct.attributes :],
        shares + (f" {assessment.chance()}" if assessment else ""),
        reduct.step_table(shares=False),
        f"{terms} Model: {reduct.model}; preserves {reduct.preserve}.".strip(),
    ]
