"""Evidence about the linear pieces of a network with one input."""

from dataclasses import dataclass
from typing import TypeAlias

# The positions of three rows, from left to right, that no single linear piece can fit.
Bend: TypeAlias = tuple[int, int, int]


@dataclass(frozen=True)
class PieceProof:
    """Each bend costs a corner of its own, and the architecture has too few of them."""

    bends: tuple[Bend, ...]
    allowed: int

    @property
    def needed(self) -> int:
        """At least this many linear pieces."""
        return len(self.bends) + 1

    @property
    def rows(self) -> tuple[int, ...]:
        return tuple(sorted({row for bend in self.bends for row in bend}))
