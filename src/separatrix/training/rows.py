"""Rows as the estimators get them: raw arrays, with weights."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from separatrix.core.arrays import Array
from separatrix.core.errors import InputError


@dataclass(frozen=True, eq=False)
class Rows:
    """`inputs` is a contiguous float array or a CSR matrix. No `weights` means equal ones."""

    inputs: Any
    targets: Array
    weights: Array | None = None

    @property
    def count(self) -> int:
        return len(self.targets)

    @property
    def is_sparse(self) -> bool:
        return not isinstance(self.inputs, np.ndarray)

    def take(self, rows: Array | slice) -> "Rows":
        weights = None if self.weights is None else self.weights[rows]
        return Rows(self.inputs[rows], self.targets[rows], weights)

    def set_aside(self, share: float, seed: int, classes: Array | None) -> tuple["Rows", "Rows"]:
        """Training and validation rows. Each class gives its share, and rows of weight 0 none."""
        order = np.random.default_rng(seed).permutation(self.count)
        if self.weights is not None:
            order = order[self.weights[order] > 0]
        if classes is not None:
            order = order[np.argsort(classes[order], kind="stable")]
        count = math.ceil(share * len(order))
        if not 2 <= count < len(order):
            raise InputError(
                f"The validation set is too {'small' if count < 2 else 'large'}: {count} of "
                f"{len(order)} rows. Change validation_fraction, or turn early_stopping off."
            )
        aside = np.zeros(self.count, bool)
        aside[order[(2 * np.arange(count) + 1) * len(order) // (2 * count)]] = True
        return self.take(~aside), self.take(aside)
