"""A model's outputs and answers. Those of exact networks and step units are exact."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from separatrix.checks.float_bounds import nearest_floats
from separatrix.checks.network import wrong_rows
from separatrix.core.arrays import Array
from separatrix.core.dataset import Column
from separatrix.core.encoding import ClassTarget
from separatrix.core.exact import ExactMatrix, to_fractions
from separatrix.core.model import Model
from separatrix.core.network import RATIONAL_ACTIVATIONS, Layer, Network, activate, choose_labels

_ROUNDING = 1e-9


def outputs_and_answers(model: Model, columns: Sequence[Column]) -> tuple[Array, list[Array]]:
    """Rounding can tip a step unit or a tie, so such rows are found and redone in fractions."""
    network = model.network
    outputs = replace(model, network=_in_floats(network)).outputs(columns)
    answers = model.answers(outputs)
    if not network.is_exact and "step" not in network.architecture.activations:
        return outputs, answers
    inputs = model.encoding.exact_inputs(columns)
    overflowed = np.flatnonzero(~np.isfinite(outputs).all(axis=1))
    rows = np.union1d(_tipped_rows(model, inputs, outputs), overflowed)
    if len(rows):
        centers, scales = map(to_fractions, model.encoding.centers_and_scales)
        outputs[rows], deciding = _exact_outputs(model, (inputs.fractions(rows) - centers) / scales)
        for answer, redone in zip(answers, model.answers(deciding), strict=True):
            answer[rows] = redone
    return outputs, answers


def _tipped_rows(model: Model, inputs: ExactMatrix, outputs: Array) -> Array:
    targets, scaling = model.encoding.targets, model.encoding.centers_and_scales
    if isinstance(targets[0], ClassTarget):
        codes = choose_labels(outputs if len(targets) == 1 else outputs[..., None])
        return wrong_rows(model.network, inputs, codes, scaling=scaling)
    finite = np.nan_to_num(outputs, posinf=0, neginf=0)
    tolerance = _ROUNDING * float(np.median(np.abs(finite)) or 1)
    return wrong_rows(model.network, inputs, finite, scaling=scaling, tolerance=tolerance)


def _exact_outputs(model: Model, inputs: Array) -> tuple[Array, Array]:
    """The outputs in floats, and values that give the same answers without any rounding."""
    network, targets = model.network, model.encoding.targets
    *hidden, last = network.layers
    sums = replace(network, layers=(*hidden, replace(last, activation="identity")))(inputs)
    if last.activation in RATIONAL_ACTIVATIONS:
        exact = activate(last.activation, sums, network.leak)
        return nearest_floats(exact), exact
    outputs = activate(last.activation, nearest_floats(sums))
    if isinstance(targets[0], ClassTarget) and sums.shape[1] > len(targets):
        return outputs, outputs if last.activation == "gelu" else sums
    is_bit = isinstance(targets[0], ClassTarget) and last.activation == "sigmoid"
    return outputs, activate("step", sums) if is_bit else outputs


def _in_floats(network: Network) -> Network:
    layers = (
        Layer(nearest_floats(layer.weights), nearest_floats(layer.biases), layer.activation)
        for layer in network.layers
    )
    return replace(network, layers=tuple(layers))
