"""Rows in the form that the kernels read."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from separatrix.core.arrays import Array

# How a row's outputs are judged: the largest names its class, each is a yes or no, or numbers.
Scoring = Literal["one-of", "each", "number"]


def read_only(array: Array) -> Array:
    """A flat read-only view, so that users' read-only arrays need no second compilation."""
    view = array.reshape(-1)
    view.flags.writeable = False
    return view


def sparse_index(matrix: Any) -> tuple[Array, Array]:
    """Where a CSR matrix's rows start, and its entries' columns, which seldom need a copy."""
    columns = np.ascontiguousarray(matrix.indices, np.int32)
    return read_only(matrix.indptr.astype(np.int64)), read_only(columns)


@dataclass(frozen=True, eq=False)
class Examples:
    """Build these with `of`. `dense` and `sparse` are the kernels' arguments."""

    rows: int
    width: int
    outputs: int
    dense: tuple[Array, Array, Array, int]
    sparse: tuple[Array, Array] | None

    @classmethod
    def of(
        cls,
        inputs: Any,
        targets: Array | None = None,
        *,
        weights: Array | None = None,
        scaling: tuple[Array, Array] | None = None,
        dtype: Any = np.float32,
    ) -> "Examples":
        """From `inputs` (rows, width), an array or a CSR matrix, and `targets` (rows, outputs).

        Contiguous inputs of this dtype are not copied. `scaling` is (centers, scales) for dense
        inputs, and is applied as rows are loaded.
        """
        rows, width = inputs.shape
        sparse = None
        if not isinstance(inputs, np.ndarray):
            sparse, inputs = sparse_index(inputs), inputs.data
        weighted = factors = np.empty((0, 1), dtype)
        if targets is not None:
            weighted = np.empty((rows, targets.shape[1] + 1), dtype)
            weighted[:, :-1] = targets
            weighted[:, -1] = 1 if weights is None else weights
        if scaling is not None:
            factors = np.array([scaling[0], 1 / scaling[1]], dtype)
        entries = np.ascontiguousarray(inputs, dtype)
        dense = read_only(entries), read_only(weighted), read_only(factors), rows
        return cls(rows, width, weighted.shape[1] - 1, dense, sparse)

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.dense[0].dtype

    @property
    def nothing(self) -> "Examples":
        """No rows, in the same types."""
        return Examples(0, self.width, self.outputs, (*self.dense[:3], 0), self.sparse)
