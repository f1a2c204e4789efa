"""The properties of a binary relation, each with a witness if it fails."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from roughkit.approximation.universe import Universe
from roughkit.arrays import Mask

PROPERTIES = (
    "reflexive", "symmetric", "transitive", "equivalence", "serial", "inverse_serial", "euclidean"
)  # fmt: skip


@dataclass(frozen=True)
class Verdict:
    """Whether a relation has a property. Its truth value is `holds`.

    Attributes:
        holds: Whether the relation has the property.
        witness: The objects that break the property, as (x,), (x, y) or (x, y, z) in the letters of
            the definitions under `Relation.properties`. None if the property holds.

    Examples:
        >>> import roughkit as rk
        >>> verdict = rk.Relation.from_pairs([(1, 2), (2, 3)]).properties["transitive"]
        >>> bool(verdict), verdict.witness
        (False, (1, 2, 3))
    """

    holds: bool
    witness: tuple[Any, ...] | None = None

    def __bool__(self) -> bool:
        return self.holds


def properties_of(objects: Universe, forward: Any) -> dict[str, Verdict]:
    """The verdicts on a dense or sparse matrix. None stands for an equivalence, which has all."""
    if forward is None:
        return dict.fromkeys(PROPERTIES, Verdict(True))
    backward, everything = forward.transposed(), np.ones(len(objects), bool)
    found = {
        "reflexive": _first(~forward.diagonal()),
        "symmetric": forward.first_outside(backward),
        "serial": _first(~backward.union(everything)),
        "inverse_serial": _first(~forward.union(everything)),
        "transitive": None,
        "euclidean": None,
    }
    if ends := forward.then(forward).first_outside(forward):
        between = np.intersect1d(forward.members(ends[0]), backward.members(ends[1]))
        found["transitive"] = ends[0], between[0], ends[1]
    if ends := backward.then(forward).first_outside(forward):
        found["euclidean"] = np.intersect1d(*map(backward.members, ends))[0], *ends
    found["equivalence"] = found["reflexive"] or found["symmetric"] or found["transitive"]
    return {
        name: Verdict(False, tuple(objects.labels(np.array(found[name]))))
        if found[name]
        else Verdict(True)
        for name in PROPERTIES
    }


def _first(flags: Mask) -> tuple[int] | None:
    return (int(flags.argmax()),) if flags.any() else None
