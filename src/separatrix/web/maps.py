"""Values on the grid, packed small for the page to colour."""

from base64 import b64encode
from typing import Any

import contourpy
import numpy as np

from separatrix.core.arrays import Array
from separatrix.web.plane import GRID, STRIDE

Map = dict[str, Any]


def _packed(numbers: Array) -> str:
    return b64encode(numbers.astype(np.uint8).tobytes()).decode()


def coloured_map(colours: Array, strengths: Array) -> Map:
    """A square of class codes, and of how strongly each shows, from 0 to 1."""
    levels = np.nan_to_num(strengths).clip(0, 1) * 255
    return {"size": len(colours), "colours": _packed(colours), "strengths": _packed(levels)}


def signed_map(values: Array) -> Map:
    """From -1, in the colour of class 0, to 1, in that of class 1."""
    return coloured_map(values > 0, np.abs(values))


def coarse(values: Array) -> Array:
    """From (GRID * GRID, units) to a small square for each unit."""
    return values.reshape(GRID, GRID, -1)[::STRIDE, ::STRIDE].transpose(2, 0, 1)


def unit_maps(values: Array, bounded: bool = False) -> list[Map]:
    """Unless they are `bounded` by 1, each unit's values are shown relative to its largest."""
    squares = coarse(values)
    if not bounded:
        squares = squares / np.fmax(np.abs(squares).max(axis=(1, 2), keepdims=True), 1e-300)
    return [signed_map(square) for square in squares]


def class_map(outputs: Array) -> Map:
    """The chosen class at each point of (GRID * GRID, outputs), as strong as its lead."""
    outputs = outputs.reshape(GRID, GRID, -1)
    if outputs.shape[2] == 1:
        return signed_map(2 * outputs[..., 0] - 1)
    ranked = np.sort(outputs, axis=2)
    return coloured_map(outputs.argmax(axis=2), ranked[..., -1] - ranked[..., -2])


def boundaries(sums: Array) -> list[list[float]]:
    """Where the class changes, from the last layer's sums: x, y, x, y, ... in axis shares."""
    sums = np.nan_to_num(sums).reshape(GRID, GRID, -1)
    leads = [-sums[..., 0]]  # Negated, since a contour counts ties as below it.
    if sums.shape[2] > 1:
        ranked, best = np.sort(sums, axis=2), sums.argmax(axis=2)
        leads = [
            sums[..., code] - np.where(best == code, ranked[..., -2], ranked[..., -1])
            for code in np.unique(best)
        ]
    across = np.linspace(0, 1, GRID)
    return [
        np.asarray(line).round(4).ravel().tolist()
        for lead in leads
        for line in contourpy.contour_generator(across, across[::-1], lead).lines(0)
    ]
