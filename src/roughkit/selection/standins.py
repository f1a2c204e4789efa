"""Attributes that could take the place of a chosen one, and predict as well."""

import numpy as np

from roughkit.arrays import NONE
from roughkit.execution import report
from roughkit.selection.design import Design
from roughkit.selection.rating import Regression
from roughkit.selection.study import Study

_AS_STRONG, _PART_LOST, _WHOLE_LOST = 0.8, 0.2, 0.01


def stand_ins(study: Study, kept: list[str], supported: list[str]) -> dict[str, list[str]]:
    """For each supported attribute that is kept, the other supported ones that can replace it.

    Alone, a stand-in explains at least 80% of what the attribute does. In its place, it loses at
    most a fifth of what the attribute adds to the others, and 1% of what the whole set explains.
    """
    places, is_supported = (
        {name: a for a, name in enumerate(study.names)},
        set(supported).__contains__,
    )
    design = Design(study, study.order, NONE, [places[it] for it in kept])
    regression, names = Regression(design), [study.names[a] for a in design.attributes]
    singles, chosen = np.eye(len(names), dtype=bool), np.isin(names, kept)
    others = np.flatnonzero(np.isin(names, supported) & ~chosen)
    alone, found = regression.around(np.zeros(len(names), bool), singles), dict[str, list[str]]()
    for name in filter(is_supported, kept):
        report("Looking for stand-ins", len(found), len(kept))
        without = chosen & ~singles[a := names.index(name)]
        whole, rest, *swapped = regression.around(
            without, np.vstack((chosen, without, without | singles[others]))
        )
        least = whole - min(_PART_LOST * (whole - rest), _WHOLE_LOST * whole)
        found[name] = [
            names[b]
            for share, b in sorted(zip(swapped, others, strict=True), reverse=True)
            if share >= min(least, whole - 1e-9)
            and alone[b] >= _AS_STRONG * abs(alone[a])
            and share > rest
        ]
    return found
