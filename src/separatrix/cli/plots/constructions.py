"""Plots of networks that are built, and not trained."""

import math
from collections.abc import Callable
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from separatrix.cli.flags import TrainingFlags
from separatrix.cli.plots.drawing import OutFlag, drawing, keywords, write

_FUNCTIONS: dict[str, tuple[Callable[..., float], Any]] = {
    "sine": (math.sin, (0, 4 * math.pi)),
    "root": (math.sqrt, (0, 1)),
    "bump": (lambda x, y: math.exp(-x * x - y * y), [(-2, 2), (-2, 2)]),
    "product": (lambda x, y: x * y, [(-1, 1), (-1, 1)]),
}


def polygons(
    *outlines: Annotated[
        str, Parameter(allow_leading_hyphen=True, help='Each is a list of corners: "0,0 2,0 1,1".')
    ],
    out: OutFlag,
    hole: Annotated[
        list[str] | None,
        Parameter(allow_leading_hyphen=True, consume_multiple=False, help="An outline to cut out."),
    ] = None,
) -> None:
    """A region from polygons: half-planes, convex parts, and their union.

    Example: separatrix plot polygons "0,0 2,0 2,1 1,1 1,2 0,2" --out corner.png
    """
    from separatrix import plot, polygon_network

    with drawing(out):
        result = polygon_network(*map(_corners, outlines), holes=map(_corners, hole or ()))
    write(plot.polygons(result), out)


def _corners(outline: str) -> list[list[str]]:
    return [corner.split(",") for corner in outline.split()]


def approximation(
    function: Literal["sine", "root", "bump", "product"] = "sine",
    /,
    *,
    out: OutFlag,
    tolerance: float = 0.05,
    training: TrainingFlags = None,
) -> None:
    """One hidden layer built for a function, beside one of the same width that is trained.

    Example: separatrix plot approximation sine --tolerance 0.1 --out sine.png

    Parameters
    ----------
    function
        In Python, `separatrix.approximate` takes any function.
    tolerance
        The largest error that the built network may have.
    """
    from separatrix import approximate, plot

    with drawing(out):
        result = approximate(*_FUNCTIONS[function], tolerance, **keywords(training))
    write(plot.approximation(result), out)


def sawtooth(*, out: OutFlag, depth: int = 3) -> None:
    """One zigzag, built deep and built shallow.

    Example: separatrix plot sawtooth --depth 4 --out sawtooth.png

    Parameters
    ----------
    depth
        Layers of the deep network. The zigzag has 2^depth pieces.
    """
    import separatrix as sx

    with drawing(out):
        result = sx.sawtooth(depth)
    write(sx.plot.sawtooth(result), out)
