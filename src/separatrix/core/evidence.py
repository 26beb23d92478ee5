"""What a claim rests on."""

import math
from dataclasses import dataclass
from typing import Literal, TypeAlias

# A proof is checked in exact arithmetic, a solver searched exhaustively, an experiment trained.
Basis: TypeAlias = Literal["proof", "solver", "experiment"]

Z_95 = 1.959964


@dataclass(frozen=True)
class SuccessRate:
    successes: int
    trials: int

    @property
    def rate(self) -> float:
        return self.successes / self.trials

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval."""
        pull = Z_95**2 / self.trials
        middle = (self.rate + pull / 2) / (1 + pull)
        half = math.sqrt(pull * self.rate * (1 - self.rate) + pull**2 / 4) / (1 + pull)
        low = middle - half if self.successes else 0.0
        return low, middle + half if self.successes < self.trials else 1.0
