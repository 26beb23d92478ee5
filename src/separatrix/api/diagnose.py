"""`diagnose`: why a network does or does not fit the data."""

import os
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from separatrix.core.dataset import Dataset
from separatrix.core.errors import InputError
from separatrix.core.options import TrainingOptions
from separatrix.core.user_model import UserModel
from separatrix.diagnosis.lab import Lab
from separatrix.diagnosis.result import Diagnosis
from separatrix.diagnosis.run import run_diagnosis
from separatrix.readers.data import load_dataset
from separatrix.readers.options import DataOptions
from separatrix.training.options import split_options
from separatrix.training.plan import input_width


class DiagnoseOptions(DataOptions, TrainingOptions, total=False):
    """The reading flags and the training flags."""


def diagnose(
    data: Any,
    y: Any = None,
    *,
    model: Any = None,
    fitted: bool | None = None,
    test: Any = None,
    budget: float | None = None,
    **options: Unpack[DiagnoseOptions],
) -> Diagnosis:
    """Say why a network does or does not fit the data, and what to do next.

    Parameters
    ----------
    data, y
        Arrays (rows, columns) and (rows,), a data frame, a file, an expression or a built-in.
    model
        Your own model, fitted or not: ours, scikit-learn's, PyTorch's, Keras's, or a file. It is
        never changed. With a PyTorch model, `optimizer` and `loss` may be PyTorch's own objects.
    fitted
        Whether to judge the model's weights as they stand. By default, if they look trained.
    test
        Rows to score on, which choose nothing: a file, a frame, or a pair (X, y).
    budget
        Seconds to spend. Without it, work is counted, and the answer repeats exactly.
    **options
        The flags of the command, such as `hidden=(8, 4)`, `lr=0.01` or `target="species"`.
    """
    keywords: dict[str, Any] = dict(options)
    own_model = None
    if model is None and fitted is not None:
        raise InputError("--fitted and --no-fitted are about a model: give one with --model")
    if model is not None:
        from separatrix.readers.user_model import read_user_model

        objects = [
            key for key in ("optimizer", "loss") if not isinstance(keywords.get(key, ""), str)
        ]
        own_model = read_user_model(model, fitted=fitted, **{k: keywords.pop(k) for k in objects})
    training, reading = split_options(keywords)
    given = {key: value for key, value in reading.items() if value is not None}
    task: dict[str, Any] = {"task": own_model.task} if own_model and own_model.task else {}
    # Another library's model takes every column that it is given.
    keep_ids = own_model is not None and own_model.library != "file"
    dataset = load_dataset(data, y, keep_numeric_ids=keep_ids, **task | given)
    if own_model:
        own_model = _suited(own_model, dataset, changed=bool(training.keys() - {"seed", "seeds"}))
    held_out = None if test is None else _load_test(test, dataset, reading)
    result = run_diagnosis(Lab(dataset, training, own_model, budget), held_out)
    files = {"model": model, "test": test}
    paths = {key: os.fspath(v) for key, v in files.items() if isinstance(v, str | os.PathLike)}
    flags = {**paths, "fitted": fitted, **given, **training, "budget": budget}
    flags = {key: value for key, value in flags.items() if value is not None}
    return replace(result, options=flags, user_model=own_model)


def _suited(model: UserModel, data: Dataset, changed: bool) -> UserModel:
    """With training flags, the question is about a new run, and not about the fitted weights."""
    seen = model.preprocess(data, np.arange(data.rows)) if model.preprocess else data
    model = model.suited_to(data, input_width(seen))
    return replace(model, fitted_answers=None, fitted_network=None) if changed else model


def _load_test(test: Any, training: Dataset, reading: dict[str, Any]) -> Dataset:
    from separatrix.readers.matching import load_test_dataset

    rows, targets = test if isinstance(test, tuple) and len(test) == 2 else (test, None)
    held_out = load_test_dataset(rows, training, targets, **reading)
    if not held_out.labels and np.ptp(held_out.target.values) == 0:
        raise InputError(f"{held_out.name}: the target never varies, so R2 on it means nothing")
    return held_out
