"""One granule, and an approximation by both pairs."""

from dataclasses import dataclass
from typing import Any

from roughkit.spaces.space import Approximation
from roughkit.summary import Summary, TextTable, counted


@dataclass(frozen=True)
class Granule:
    """A cluster of two or more objects."""

    label: int
    members: list[Any]
    representatives: list[Any]
    """By falling rank."""
    intension: dict[str, Any] | None
    """The primary representative's values, if the objects are rows of a table."""

    @property
    def primary(self) -> Any:
        """The first representative."""
        return self.representatives[0]


@dataclass(frozen=True, repr=False)
class TwoPairs(Approximation):
    """The classical approximation of a set, and how far that through representatives differs."""

    representatives: Approximation
    lower_difference: int
    """How many objects are in just one of the two lower approximations."""
    upper_difference: int

    def summary(self) -> Summary:
        """The size of each region under both pairs."""
        pairs = self, self.representatives
        rows = [
            [name, *(f"{len(getattr(it, name)):,}" for it in pairs)]
            for name in ("lower", "upper", "boundary", "negative")
        ]
        if self.accuracy is not None:
            rows.append(["accuracy", *(f"{it.accuracy:.4g}" for it in pairs)])
        return Summary(
            f"The lower approximations differ in {counted(self.lower_difference, 'object')}, "
            f"and the upper in {self.upper_difference:,}",
            [TextTable(["region", "classical", "through representatives"], rows)],
        )
