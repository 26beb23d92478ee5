"""A stack of fully connected layers, with float or exact weights."""

from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import numpy as np

from separatrix.core.arrays import Array
from separatrix.core.exact import to_fraction, to_fractions
from separatrix.core.result import Displayed

HiddenActivation: TypeAlias = Literal[
    "relu", "leaky-relu", "gelu", "tanh", "sigmoid", "identity", "step"
]
OutputActivation: TypeAlias = Literal["identity", "sigmoid", "softmax", "tanh", "relu"]
Activation: TypeAlias = HiddenActivation | OutputActivation | Literal["exp"]

RATIONAL_ACTIVATIONS = frozenset({"relu", "leaky-relu", "identity", "step"})
DEFAULT_LEAK = 0.01


def fires(z: Any) -> Any:
    """A step unit fires at z >= 0."""
    return z >= 0


def activate(activation: Activation, z: Array, leak: float = DEFAULT_LEAK) -> Array:
    """Apply an activation to z (rows, units). Fractions stay exact under the rational ones."""
    exact = z.dtype == object
    if exact and activation not in RATIONAL_ACTIVATIONS:
        z = z.astype(float)
    result: Array
    match activation:
        case "identity":
            result = z
        case "step":
            result = fires(z).astype(int).astype(z.dtype)
        case "relu":
            result = np.maximum(z, 0)
        case "leaky-relu":
            result = np.where(z > 0, z, z * (to_fraction(leak) if exact else leak))
        case "tanh":
            result = np.tanh(z)
        case "sigmoid":
            small = np.exp(-np.abs(z))
            result = np.where(z >= 0, 1, small) / (1 + small)
        case "gelu":
            from scipy.special import ndtr

            result = z * ndtr(z)
        case "exp":
            result = np.exp(z)
        case "softmax":
            powers = np.exp(z - z.max(axis=-1, keepdims=True))
            result = powers / powers.sum(axis=-1, keepdims=True)
    return result


def choose_labels(outputs: Array) -> Array:
    """Class numbers from outputs (..., units): one unit says 1 from 1/2 up; else argmax."""
    if outputs.shape[-1] == 1:
        return np.asarray(2 * outputs[..., 0] >= 1, dtype=np.intp)
    return np.asarray(outputs.argmax(axis=-1))


@dataclass(frozen=True)
class Architecture:
    """The shape of a network: `widths` from inputs to outputs, and one activation per layer."""

    widths: tuple[int, ...]
    activations: tuple[Activation, ...]
    leak: float = DEFAULT_LEAK

    @property
    def hidden(self) -> tuple[int, ...]:
        return self.widths[1:-1]

    @property
    def output(self) -> Activation:
        return self.activations[-1]

    @property
    def parameters(self) -> int:
        return sum((m + 1) * n for m, n in zip(self.widths, self.widths[1:], strict=False))

    def __str__(self) -> str:
        return "-".join(map(str, self.widths))


@dataclass(frozen=True, eq=False)
class Layer:
    """`weights` (units, inputs) and `biases` (units,): floats, or objects when exact."""

    weights: Array
    biases: Array
    activation: Activation

    @classmethod
    def exact(cls, weights: Any, biases: Any, activation: Activation) -> "Layer":
        """A layer of Fractions, from integers, text such as "-3/2", or floats."""
        return cls(to_fractions(weights), to_fractions(biases), activation)


@dataclass(frozen=True, eq=False)
class Network(Displayed):
    """Layers from first to last. `leak` is the slope of leaky ReLUs below zero."""

    layers: tuple[Layer, ...]
    leak: float = DEFAULT_LEAK

    @property
    def architecture(self) -> Architecture:
        widths = (self.layers[0].weights.shape[1], *(len(layer.biases) for layer in self.layers))
        return Architecture(widths, tuple(layer.activation for layer in self.layers), self.leak)

    @property
    def is_exact(self) -> bool:
        return all(layer.weights.dtype == object for layer in self.layers)

    def to_exact(self) -> "Network":
        layers = (Layer.exact(la.weights, la.biases, la.activation) for la in self.layers)
        return replace(self, layers=tuple(layers))

    def layer_outputs(self, inputs: Any) -> list[Array]:
        """What each layer outputs, (rows, units) each. Exact if the inputs are an object array."""
        values = np.asarray(inputs)
        network = self.to_exact() if values.dtype == object else self
        outputs = []
        for layer in network.layers:
            kind = object if values.dtype == object else float
            z = values @ np.asarray(layer.weights, kind).T + np.asarray(layer.biases, kind)
            values = activate(layer.activation, z, self.leak)
            outputs.append(values)
        return outputs

    def __call__(self, inputs: Any) -> Array:
        return self.layer_outputs(inputs)[-1]

    def after_scaling(self, centers: Array, scales: Array) -> "Network":
        """The network that gives on x what this one gives on (x - centers) / scales."""
        first = self.layers[0]
        if self.is_exact:
            centers, scales = to_fractions(centers), to_fractions(scales)
        weights = first.weights / scales
        folded = Layer(weights, first.biases - weights @ centers, first.activation)
        return replace(self, layers=(folded, *self.layers[1:]))

    def __repr__(self) -> str:
        activations = ", ".join(layer.activation for layer in self.layers)
        return f"Network({self.architecture}, {activations}{', exact' if self.is_exact else ''})"
