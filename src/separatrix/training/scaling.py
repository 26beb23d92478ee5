"""Standardizing the columns of an array, and folding that into a network's weights."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from separatrix.core.arrays import Array
from separatrix.core.network import Architecture
from separatrix.training.examples import read_only
from separatrix.training.kernels.compiler import entry_point

# A spread below this share of the mean is rounding noise.
_NOISE = 2e-15
_SMALLEST_SQUARE = 1e-290
# Folding in an offset of more than this many spreads costs more digits than float32 can spare.
_LARGE_OFFSET = 100
# Past this scale, or below its inverse, folded weights come near the ends of float32's range.
_EXTREME_SCALE = 1e30


@entry_point
def _measure_columns(entries: Any, weights: Any, moments: Any) -> bool:
    """Fill in means and deviations, in one pass. Returns whether floats held the squares.

    Sums are taken about one of the rows, so that a large offset cancels before it is squared.
    """
    means, deviations, origin = moments[0], moments[1], moments[2]
    width, total = len(means), 0.0
    for row in range(len(entries) // width):
        weight, values = weights[row] if len(weights) else 1.0, entries[row * width :]
        if total == 0:
            for j in range(width):
                origin[j] = values[j]
        total += weight
        for j in range(width):
            offset = values[j] - origin[j]
            means[j] += weight * offset
            deviations[j] += weight * offset * offset
    in_range = True
    for j in range(width):
        mean, square = means[j] / total, deviations[j] / total
        in_range &= square < np.inf and (square > _SMALLEST_SQUARE or mean == 0)
        means[j], deviations[j] = origin[j] + mean, np.sqrt(max(square - mean * mean, 0.0))
    return in_range


def _moments(table: Array, weights: Array | None) -> tuple[Array, Array]:
    moments = np.zeros((3, table.shape[1]))
    counts = read_only(np.empty(0) if weights is None else np.ascontiguousarray(weights, float))
    if not _measure_columns(read_only(table), counts, moments):
        moments[:] = 0
        with np.errstate(all="ignore"):
            sizes = np.maximum(np.abs(table).max(axis=0), np.finfo(table.dtype).tiny)
            _measure_columns(read_only(table / sizes), counts, moments)
            moments *= sizes
    return moments[0], moments[1]


@dataclass(frozen=True, eq=False)
class Scaling:
    """(x - centers) / scales, for each column. `weight` is that of the rows it was measured on."""

    centers: Array
    spreads: Array
    weight: float = 0.0
    centered: bool = True

    @classmethod
    def standard(cls, table: Any, weights: Array | None = None) -> "Scaling":
        """Centering would cost a CSR matrix its zeros, so it is divided by its entries' size."""
        weight = table.shape[0] if weights is None else float(weights.sum())
        if isinstance(table, np.ndarray):
            means, deviations = _moments(table, weights)
            deviations[deviations < np.finfo(table.dtype).tiny] = 0  # Their inverses overflow.
            # Rounded as the engine will round them, or folding would move the network.
            return cls(means.astype(table.dtype).astype(float), deviations, weight)
        columns, width = table.indices, table.shape[1]
        shares = (table.data != 0).astype(float)
        if weights is not None:
            shares *= np.repeat(weights, np.diff(table.indptr))
        with np.errstate(invalid="ignore"):
            shares /= np.maximum(np.bincount(columns, shares, width), 1e-300)[columns]
            sizes = np.bincount(columns, shares * np.abs(table.data), width).astype(float)
        return cls(np.zeros(width), sizes, weight, centered=False)

    @cached_property
    def scales(self) -> Array:
        return np.where(self.spreads > _NOISE * np.abs(self.centers), self.spreads, 1.0)

    @cached_property
    def folds_in_float32(self) -> bool:
        is_near = np.abs(self.centers) / _LARGE_OFFSET <= self.scales
        is_moderate = (self.scales > 1 / _EXTREME_SCALE) & (self.scales < _EXTREME_SCALE)
        return bool((is_near & is_moderate).all())

    def merged(self, other: "Scaling", dtype: np.dtype[Any]) -> "Scaling":
        """The scaling of both sets of rows together."""
        weight = self.weight + other.weight
        if not self.centered:
            return Scaling(self.centers, np.maximum(self.spreads, other.spreads), weight, False)
        share, shift = other.weight / weight, other.centers - self.centers
        within = np.hypot((1 - share) ** 0.5 * self.spreads, share**0.5 * other.spreads)
        spreads = np.hypot(within, (share * (1 - share)) ** 0.5 * shift)
        return Scaling((self.centers + share * shift).astype(dtype).astype(float), spreads, weight)

    def uncentered(self) -> "Scaling":
        """Division by the root mean square."""
        sizes = np.hypot(self.centers, self.spreads)
        return Scaling(np.zeros(len(sizes)), sizes, self.weight, centered=False)

    @property
    def pair(self) -> tuple[Array, Array]:
        return self.centers, self.scales

    @property
    def inverse_pair(self) -> tuple[Array, Array]:
        return -self.centers / self.scales, 1 / self.scales


def fold(
    architecture: Architecture,
    parameters: Array,
    inputs: tuple[Array, Array] | None,
    targets: tuple[Array, Array] | None,
) -> Array:
    """Flat parameters for raw columns, from those for columns scaled by (centers, scales).

    An exp output takes no center. Folding in the inverse scalings undoes this.
    """
    raw, widths = parameters.astype(float), architecture.widths
    if inputs:
        first = raw[: (widths[0] + 1) * widths[1]].reshape(-1, widths[1])
        first[:-1] /= inputs[1][:, None]
        first[-1] -= inputs[0] @ first[:-1]
    if targets:
        last = raw[-(widths[-2] + 1) * widths[-1] :].reshape(-1, widths[-1])
        if architecture.output == "exp":
            last[-1] += np.log(targets[1])
        else:
            last *= targets[1]
            last[-1] += targets[0]
    return raw
