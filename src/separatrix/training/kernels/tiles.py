"""A matrix product whose sums stay in registers, written as LLVM code for each tile shape.

BLAS spends longer packing a small matrix than multiplying it, and cannot put seeds in the lanes.
The same code serves both layouts, because a matrix may hold vectors or plain floats: a float that
is read fills every lane, and a vector that is added to a float is first summed over its lanes.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from separatrix.training.kernels.simd import constant, multiply_add, shuffle, splat

# For each width, the heights to try. A tile of 3 x 4 sums and its operands fill 16 registers.
_TILES = {4: (3, 2, 1), 2: (6, 2, 1), 1: (8, 2, 1)}

Store = Literal["set", "add", "multiply"]


@dataclass
class _Matrix:
    builder: Any
    start: Any
    row_stride: Any
    column_stride: Any

    def at(self, row: Any, column: Any) -> Any:
        b = self.builder
        return b.gep(
            self.start, [b.add(b.mul(row, self.row_stride), b.mul(column, self.column_stride))]
        )

    def vector(self, row: Any, column: Any, kind: Any) -> Any:
        value = self.builder.load(self.at(row, column))
        return value if value.type == kind else splat(self.builder, value, kind.count)


@contextmanager
def _while_it_fits(builder: Any, cursor: Any, size: int, end: Any) -> Iterator[list[Any]]:
    """Loop over the next `size` indices from `cursor`, for as long as that many are left."""
    first = builder.load(cursor)
    steps = builder.udiv(builder.sub(end, first), end.type(size))
    with cgutils.for_range(builder, steps) as loop:
        start = builder.add(first, builder.mul(loop.index, end.type(size)))
        yield [builder.add(start, end.type(offset)) for offset in range(size)]
    builder.store(builder.add(first, builder.mul(steps, end.type(size))), cursor)


def _lane_sums(builder: Any, sums: list[Any]) -> Any:
    """A short vector of each vector's sum. Adding neighbours in pairs shares the shuffles."""
    count, lanes = len(sums), sums[0].type.count

    def add_halves(a: Any, b: Any, evens: list[int], gap: int) -> Any:
        odds = [i + gap for i in evens]
        return builder.fadd(shuffle(builder, a, b, evens), shuffle(builder, a, b, odds))

    # Shuffles are cheapest inside each group of four lanes.
    groups = range(0, lanes, 4)
    evens = [group + i for group in groups for i in (0, 2, lanes, lanes + 2)]
    sums = (sums * 4)[:4]
    low, high = add_halves(sums[0], sums[1], evens, 1), add_halves(sums[2], sums[3], evens, 1)
    merged = add_halves(low, high, evens, 1)
    while (half := merged.type.count // 2) >= 4:
        merged = add_halves(merged, merged, list(range(half)), half)
    return shuffle(builder, merged, merged, range(count))


def _store_row(
    builder: Any, out: _Matrix, row: Any, columns: list[Any], sums: list[Any], how: Store
) -> None:
    places = [out.at(row, column) for column in columns]
    alignment = None
    if out.start.type.pointee != sums[0].type:
        sums = [_lane_sums(builder, sums)]
        places, alignment = [builder.bitcast(places[0], sums[0].type.as_pointer())], 4
    for place, value in zip(places, sums, strict=True):
        if how != "set":
            combine = builder.fadd if how == "add" else builder.fmul
            value = combine(value, builder.load(place, align=alignment))
        builder.store(value, place, align=alignment)


def _tile_sums(
    builder: Any,
    left: _Matrix,
    right: _Matrix,
    rows: list[Any],
    columns: list[Any],
    depth: Any,
) -> list[list[Any]]:
    kind = right.start.type.pointee
    sums = [[cgutils.alloca_once_value(builder, constant(kind, 0)) for _ in columns] for _ in rows]
    with cgutils.for_range(builder, depth) as loop:
        lefts = [left.vector(row, loop.index, kind) for row in rows]
        for j, column in enumerate(columns):
            factor = right.vector(loop.index, column, kind)
            for i, other in enumerate(lefts):
                term = multiply_add(builder, other, factor, builder.load(sums[i][j]))
                builder.store(term, sums[i][j])
    return [[builder.load(slot) for slot in row] for row in sums]


def tiled_product(how: Store, *, transpose_left: bool, transpose_right: bool) -> Callable[..., Any]:
    """An intrinsic f(out, left, right, rows, columns, depth) on dense row-major matrices.

    It sets, adds to or multiplies each entry of `out` by that of left @ right, and `right` holds
    vectors. A transposed operand is stored the other way round.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        rows, columns, depth = arguments[3:]
        one = rows.type(1)
        out = _Matrix(builder, arguments[0], columns, one)
        left = _Matrix(builder, arguments[1], *((one, rows) if transpose_left else (depth, one)))
        right = _Matrix(
            builder, arguments[2], *((one, depth) if transpose_right else (columns, one))
        )
        builder.assume(builder.icmp_signed(">", depth, rows.type(0)))
        column_cursor = cgutils.alloca_once_value(builder, rows.type(0))
        for width, heights in _TILES.items():
            with _while_it_fits(builder, column_cursor, width, columns) as tile_columns:
                row_cursor = cgutils.alloca_once_value(builder, rows.type(0))
                for height in heights:
                    with _while_it_fits(builder, row_cursor, height, rows) as tile_rows:
                        sums = _tile_sums(builder, left, right, tile_rows, tile_columns, depth)
                        for row, row_sums in zip(tile_rows, sums, strict=True):
                            _store_row(builder, out, row, tile_columns, row_sums, how)

    @intrinsic
    def product(
        typing: Any, out: Any, left: Any, right: Any, rows: Any, columns: Any, depth: Any
    ) -> Any:
        return types.void(out, left, right, types.intp, types.intp, types.intp), emit

    return product  # type: ignore[no-any-return]
