"""Exact linear algebra on object arrays of Python integers, done by FLINT."""

import numpy as np
from flint import fmpz_mat, nmod_mat

from separatrix.core.arrays import Array
from separatrix.core.exact import smallest_integers

_PRIME = 2**61 - 1


def to_flint(matrix: Array) -> fmpz_mat:
    return fmpz_mat(*matrix.shape, matrix.ravel().tolist())


def from_flint(matrix: fmpz_mat) -> Array:
    entries = np.array([int(x) for x in matrix.entries()], dtype=object)
    return entries.reshape(matrix.nrows(), matrix.ncols())


def product(left: Array, right: Array) -> Array:
    return from_flint(to_flint(left) * to_flint(right))


def _pivots(echelon: fmpz_mat | nmod_mat, rank: int) -> list[int]:
    pivots, column = [], 0
    for row in range(rank):
        while echelon[row, column] == 0:
            column += 1
        pivots.append(column)
    return pivots


def independent_columns(matrix: Array) -> list[int]:
    """The first columns that are independent. They span the rest, unless the prime is unlucky."""
    return _pivots(*nmod_mat(to_flint(matrix), _PRIME).rref())


def null_space(matrix: Array) -> Array:
    """A basis, in columns, of the w with matrix @ w = 0."""
    basis, size = to_flint(matrix).nullspace()
    vectors = [smallest_integers(vector) for vector in from_flint(basis).T[:size]]
    return np.array(vectors, dtype=object).reshape(size, matrix.shape[1]).T


def vanishing_mix(rows: Array) -> dict[int, int] | None:
    """Positive shares of some rows that sum them to 0, if the first dependent rows have such."""
    echelon, denominator, rank = to_flint(rows[:, (rows != 0).any(axis=0)].T).rref()
    pivots = _pivots(echelon, rank)
    sign = 1 if denominator > 0 else -1
    for free in sorted(set(range(len(rows))) - set(pivots)):
        shares = {pivot: -sign * int(echelon[i, free]) for i, pivot in enumerate(pivots)}
        shares[free] = abs(int(denominator))
        if min(shares.values()) >= 0:
            return {row: share for row, share in shares.items() if share}
    return None
