"""`predict`: apply a model to new rows."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from separatrix.api.model_rows import as_model
from separatrix.api.prediction import Prediction
from separatrix.checks.float_bounds import nearest_floats
from separatrix.checks.network import wrong_rows
from separatrix.core.arrays import Array
from separatrix.core.dataset import Column
from separatrix.core.encoding import ClassTarget
from separatrix.core.errors import InputError
from separatrix.core.exact import to_fractions
from separatrix.core.model import Model
from separatrix.core.network import Activation, Layer, Network, choose_labels
from separatrix.exporters.csv import csv_text
from separatrix.exporters.files import check_output, write_atomically
from separatrix.readers.matching import load_rows
from separatrix.readers.model_file import plain_encoding
from separatrix.readers.options import DataOptions

# Last activations that choose the same label, without leaving the rational numbers.
_SAME_LABEL: dict[Activation, Activation] = {"sigmoid": "step", "softmax": "identity"}
_ROUNDING = 1e-9


def predict(
    model: Any,
    data: Any,
    *,
    probabilities: bool = False,
    out: str | os.PathLike[str] | None = None,
    **options: Unpack[DataOptions],
) -> Prediction:
    """A model's answer for each row, in the user's own labels or units.

    Parameters
    ----------
    model
        A model file, a `Model` or a `Network`, or what `train` or `synthesize` returned.
    data
        The rows. Columns are matched by name, or by position where they have no names.
    probabilities
        Also give the probability of each class.
    out
        Write the answers to this CSV file.
    **options
        The reading flags.
    """
    if out is not None:
        check_output(out, [model, data])
    held = as_model(model)
    chosen = Model(plain_encoding(held), held) if isinstance(held, Network) else held
    outcomes = _outcomes(chosen) if probabilities else ()
    rows = load_rows(data, chosen.encoding, with_targets=False, **options)
    with np.errstate(all="ignore"):
        outputs, answers = _outputs_and_answers(chosen, rows.inputs)
    if not (finite := np.isfinite(outputs).all(axis=1)).all():
        raise InputError.at(
            rows.name,
            row=int(rows.row_numbers[finite.argmin()]),
            expected="numbers of the size that the model was made for",
            found="some that make it overflow",
        )
    if outputs.shape[1] == 1:
        outputs = np.column_stack([1 - outputs, outputs])
    result = Prediction(
        rows.name,
        tuple(target.name for target in chosen.encoding.targets),
        tuple(answers),
        outcomes,
        outputs if probabilities else None,
        rows.inferences,
    )
    if out is not None:
        write_atomically(out, csv_text(result.header, result.records()))
    return result


def _outcomes(model: Model) -> tuple[str, ...]:
    """What each probability is of: every label of one target, or the positive label of several."""
    targets = [target for target in model.encoding.targets if isinstance(target, ClassTarget)]
    if len(targets) < len(model.encoding.targets):
        raise InputError("--probabilities: this model predicts numbers, not classes")
    architecture = model.network.architecture
    needed = "sigmoid" if architecture.widths[-1] == len(targets) else "softmax"
    if architecture.output != needed:
        expected = f"a model with a {needed} output"
        raise InputError.at("--probabilities", expected=expected, found=architecture.output)
    if len(targets) == 1:
        return tuple(map(str, targets[0].labels))
    return tuple(f"{target.name}={target.labels[1]}" for target in targets)


def _outputs_and_answers(model: Model, columns: Sequence[Column]) -> tuple[Array, list[Array]]:
    """Rounding can tip a step unit or a tie, so such rows are found and redone in fractions."""
    network = model.network
    outputs = replace(model, network=_in_floats(network)).outputs(columns)
    answers = model.answers(outputs)
    if not network.is_exact and "step" not in network.architecture.activations:
        return outputs, answers
    inputs, scaling = model.encoding.exact_inputs(columns), model.encoding.centers_and_scales
    targets = model.encoding.targets
    deciding = network
    if isinstance(targets[0], ClassTarget):
        codes = choose_labels(outputs if len(targets) == 1 else outputs[..., None])
        rows = wrong_rows(network, inputs, codes, scaling=scaling)
        if outputs.shape[1] == len(targets) or network.architecture.output == "softmax":
            deciding = _without_squashing(network)
    else:
        finite = np.nan_to_num(outputs, posinf=0, neginf=0)
        tolerance = _ROUNDING * float(np.median(np.abs(finite)) or 1)
        rows = wrong_rows(network, inputs, finite, scaling=scaling, tolerance=tolerance)
    if len(rows):
        exact = (inputs.fractions(rows) - to_fractions(scaling[0])) / to_fractions(scaling[1])
        outputs[rows] = nearest_floats(network(exact))
        for answer, redone in zip(answers, model.answers(deciding(exact)), strict=True):
            answer[rows] = redone
    return outputs, answers


def _in_floats(network: Network) -> Network:
    layers = (
        Layer(nearest_floats(layer.weights), nearest_floats(layer.biases), layer.activation)
        for layer in network.layers
    )
    return replace(network, layers=tuple(layers))


def _without_squashing(network: Network) -> Network:
    *hidden, last = network.layers
    last = replace(last, activation=_SAME_LABEL.get(last.activation, last.activation))
    return replace(network, layers=(*hidden, last))
