"""SciPy's BLAS, called from compiled loops."""

from functools import cache
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import get_cython_function_address, intrinsic

from separatrix.training.kernels.simd import INT32


@cache
def gemm_address(dtype: np.dtype[Any]) -> int:
    """Kernels take the address as an argument, since one that is compiled in cannot be cached."""
    name = "sgemm" if dtype == np.float32 else "dgemm"
    return int(get_cython_function_address("scipy.linalg.cython_blas", name))


def blas_product(*, add: bool, transpose_left: bool, transpose_right: bool) -> Any:
    """An intrinsic f(address, out, left, right, rows, columns, depth), as `tiled_product` is."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address, out, left, right = arguments[:4]
        rows, columns, depth = (builder.trunc(size, INT32) for size in arguments[4:])
        real, letter = out.type.pointee, ir.IntType(8)
        # BLAS is column-major, so it computes the transposed product, right before left.
        values = [
            letter(ord("T" if transpose_right else "N")),
            letter(ord("T" if transpose_left else "N")),
            *(columns, rows, depth, real(1)),
            *(right, depth if transpose_right else columns),
            *(left, rows if transpose_left else depth),
            *(real(int(add)), out, columns),
        ]
        pointers = [
            value if value.type.is_pointer else cgutils.alloca_once_value(builder, value)
            for value in values
        ]
        gemm = ir.FunctionType(ir.VoidType(), [pointer.type for pointer in pointers])
        builder.call(builder.inttoptr(address, gemm.as_pointer()), pointers)

    @intrinsic
    def product(
        typing: Any, gemm: Any, out: Any, left: Any, right: Any, rows: Any, columns: Any, depth: Any
    ) -> Any:
        return types.void(types.intp, out, left, right, types.intp, types.intp, types.intp), emit

    return product
