"""What the page needs of a run, whether it trains a network or follows the perceptron rule."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

from separatrix.core.arrays import Array
from separatrix.core.errors import InputError
from separatrix.core.model import Model
from separatrix.core.network import Network
from separatrix.web import limits
from separatrix.web.problem import Problem
from separatrix.web.settings import Settings


@dataclass(frozen=True)
class Reading:
    """On some rows: the loss, and the accuracy or R2."""

    loss: float
    score: float


@dataclass(frozen=True)
class Notice:
    """Something about a run that needs words. `remedy` holds settings that should mend it."""

    kind: str
    title: str
    text: str
    remedy: dict[str, str] = field(default_factory=dict)
    remedy_label: str = ""


class Run(ABC):
    """`log` holds each call that changed the run, so that a script can repeat it exactly."""

    step_name: ClassVar[str]
    loss_name: str
    model: Model

    def __init__(self, problem: Problem, settings: Settings) -> None:
        self.problem = problem
        self.settings = self.first_settings = settings
        self.steps = 0
        self.finished = False
        self.log: list[tuple[str, dict[str, Any]]] = []

    def advance(self, steps: int) -> None:
        """Train for up to this many more epochs, or updates."""
        if self.finished:
            return
        before = self.steps
        self._advance(steps)
        if done := self.steps - before:
            if self.log and self.log[-1][0] == "advance":
                done += self.log.pop()[1]["steps"]
            self.log.append(("advance", {"steps": done}))

    def retune(self, **changes: Any) -> None:
        """Go on from the present weights, with other values for some tunable settings."""
        self.settings = replace(self.settings, **changes)
        self._retune()
        self.log.append(("retune", changes))

    def look_along(self, settings: Settings) -> None:
        """Plot other columns. Without derived features, that changes nothing that is learned."""
        self.problem, self.settings = Problem(self.problem.original, settings), settings

    def set_weight(self, layer: int, unit: int, source: int | None, value: float) -> None:
        """Positions count from 0. With no source, it is the unit's bias."""
        if not abs(value) <= limits.LARGEST_WEIGHT:
            raise InputError(f"A weight can be {limits.LARGEST_WEIGHT:,.0f} in size at most.")
        layers = list(self.model.network.layers)
        units, sources = layers[layer].weights.shape if 0 <= layer < len(layers) else (0, 0)
        if not (0 <= unit < units and 0 <= (source or 0) < sources):
            raise InputError("This network has no such weight.")
        weights, biases = layers[layer].weights.copy(), layers[layer].biases.copy()
        if source is None:
            biases[unit] = value
        else:
            weights[unit, source] = value
        layers[layer] = replace(layers[layer], weights=weights, biases=biases)
        self._go_on_from(replace(self.model.network, layers=tuple(layers)))
        self.log.append(
            ("set_weight", {"layer": layer, "unit": unit, "source": source, "value": value})
        )

    @abstractmethod
    def affordable(self, steps: int) -> int:
        """As many of these steps as fit in one frame, and at least one."""

    @abstractmethod
    def readings(self) -> list[Reading]:
        """On the training rows, and then on the held-out rows if there are any."""

    @abstractmethod
    def wrong(self) -> Array:
        """For each row that is shown, whether its class is missed."""

    @abstractmethod
    def notice(self) -> Notice | None: ...

    @abstractmethod
    def details(self) -> dict[str, Any]:
        """What only this kind of run has to show."""

    @abstractmethod
    def _advance(self, steps: int) -> None: ...

    @abstractmethod
    def _retune(self) -> None: ...

    @abstractmethod
    def _go_on_from(self, network: Network) -> None: ...
