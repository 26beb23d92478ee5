"""Count the linear pieces of a network with one input."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any, ClassVar

from separatrix.api.intervals import checked_box
from separatrix.checks.pieces import piece_bound
from separatrix.core.errors import InputError
from separatrix.core.exact import fraction_text
from separatrix.core.model import Model
from separatrix.core.network import Network
from separatrix.core.result import Result
from separatrix.representation.constructions.linear_pieces import find_corners


@dataclass(frozen=True, eq=False, repr=False)
class LinearPieces(Result):
    """`corners` are the exact inputs at which the slope changes, within `interval` if any."""

    view: ClassVar[str] = "linear_pieces"

    network: Network
    corners: tuple[Fraction, ...]
    interval: tuple[Fraction, Fraction] | None

    @property
    def count(self) -> int:
        return len(self.corners) + 1

    @property
    def bound(self) -> int:
        """No network of this architecture has more pieces."""
        return piece_bound(self.network.architecture)

    def to_json(self) -> dict[str, Any]:
        return {
            "count": self.count,
            "bound": self.bound,
            "corners": list(map(fraction_text, self.corners)),
            "interval": self.interval and list(map(fraction_text, self.interval)),
        }


def linear_pieces(network: Network | Model, interval: Any = None) -> LinearPieces:
    """The exact corners of a ReLU or leaky-ReLU network with one input.

    Parameters
    ----------
    network
        A network, or a model, whose corners are then in the units of its column. A curved output
        activation, such as a sigmoid, is left off.
    interval
        (low, high). The default is the whole line.
    """
    if isinstance(network, Model):
        network = network.network.to_exact().after_scaling(*network.encoding.centers_and_scales)
    if not isinstance(network, Network):
        raise InputError(f"expected a Network or a Model, found {type(network).__name__}")
    ends = None if interval is None else tuple(checked_box(interval, most_inputs=1)[0])
    corners = find_corners(network, *(ends or ()))
    return LinearPieces(network, tuple(corners), ends)
