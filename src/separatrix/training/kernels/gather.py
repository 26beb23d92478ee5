"""Loading rows of a row-major table into the lanes, as [column][slot]."""

from typing import Any

from numba import types
from numba.extending import intrinsic

from separatrix.training.kernels.compiler import kernel
from separatrix.training.kernels.pointers import lanes_of, prefetch
from separatrix.training.kernels.simd import (
    filled,
    load_part,
    shuffle,
)


def _transposed(builder: Any, square: list[Any]) -> list[Any]:
    """Swap the off-diagonal blocks of size 1, then 2, then 4."""
    lanes = len(square)
    for size in (1 << level for level in range(lanes.bit_length() - 1)):
        upper = [lanes + j - size if j & size else j for j in range(lanes)]
        lower = [lanes + j if j & size else j + size for j in range(lanes)]
        square = [
            shuffle(builder, square[i & ~size], square[i | size], lower if i & size else upper)
            for i in range(lanes)
        ]
    return square


@intrinsic
def _load_square(
    typing: Any, table: Any, width: Any, picks: Any, columns: Any, out: Any, stride: Any
) -> Any:
    """out[c * stride][lane] = table[picks[lane] * width + c], for up to LANES columns c."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        table, width, picks, columns, out, stride = arguments
        kind, number = out.type.pointee, width.type
        square = []
        for lane in range(kind.count):
            row = builder.sext(builder.load(builder.gep(picks, [number(lane)])), number)
            start = builder.gep(table, [builder.mul(row, width)])
            square.append(load_part(builder, kind, start, columns))
        for c, column in enumerate(_transposed(builder, square)):
            with builder.if_then(builder.icmp_signed("<", number(c), columns)):
                builder.store(column, builder.gep(out, [builder.mul(number(c), stride)]))

    return types.void(table, types.intp, picks, types.intp, out, types.intp), emit


@kernel
def gather(table: Any, width: int, picks: Any, out: Any, slots: int) -> None:
    """Lane k of slot s gets the row picks[s * LANES + k]."""
    lanes = lanes_of(out)
    for slot in range(slots):
        for column in range(0, width, lanes):
            place = out + (column * slots + slot)
            _load_square(table + column, width, picks + slot * lanes, width - column, place, slots)


@kernel
def spread(table: Any, width: int, out: Any, slots: int) -> None:
    """Every lane of slot s gets row s: seeds that take the rows in the same order."""
    for column in range(width):
        for slot in range(slots):
            out[column * slots + slot] = filled(out[0], table[slot * width + column])


@kernel
def prefetch_rows(table: Any, width: int, rows: Any, count: int) -> None:
    """Shuffled rows defeat the processor's own prefetcher, but it does follow a long row."""
    for i in range(count):
        start = table + rows[i] * width
        for column in range(0, min(width, 64), 16):
            prefetch(start + column)
        prefetch(start + (width - 1))
