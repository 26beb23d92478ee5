"""Any form of DATA as exact rows with classes, and the choice of the positive class."""

from typing import Any

import numpy as np

from separatrix.core.arrays import Array
from separatrix.core.dataset import Label
from separatrix.core.encoding import exact_rows
from separatrix.core.errors import InputError
from separatrix.core.labelled_rows import LabelledRows
from separatrix.core.wording import listed
from separatrix.readers.data import load_dataset
from separatrix.readers.labels import truth_value
from separatrix.readers.options import DataOptions
from separatrix.readers.table import quoted


def load_labelled_rows(
    data: Any, y: Any, options: DataOptions, positive: Label | None = None
) -> LabelledRows:
    """Naming a `positive` label says that the target holds classes."""
    if positive is not None:
        options = options | {"task": options.get("task") or "classification"}
    filled = _filled_columns(data) if y is not None and set(options) <= {"task"} else None
    dataset = load_dataset(
        data if filled is None else data.tocsc()[:, filled], y, keep_numeric_ids=True, **options
    )
    if dataset.task == "regression":
        raise InputError.at(
            dataset.name,
            column=dataset.target.name,
            expected="classes",
            found="a numeric target",
            advice="Choose another with --target, or give --task classification.",
        )
    exact = exact_rows(dataset)
    if not len(exact.kept):
        advice = "A proof cannot rest on a filled number: leave such columns out with --drop."
        raise InputError.at(dataset.name, expected="a row with no gap", found="none", advice=advice)
    codes, numbers = dataset.target.values, dataset.row_numbers
    left_out = numbers[:0]
    if len(exact.kept) < dataset.rows:
        left_out = np.delete(numbers, exact.kept)
        codes, numbers = codes[exact.kept], numbers[exact.kept]
    return LabelledRows(
        dataset.name,
        exact.inputs,
        exact.names if filled is None else tuple(f"x{j + 1}" for j in range(data.shape[1])),
        np.arange(len(exact.names)) if filled is None else filled,
        dataset.target.name,
        dataset.labels,
        codes,
        numbers,
        left_out,
        dataset.inferences,
    )


def _filled_columns(data: Any) -> Array | None:
    """The columns of a sparse matrix that hold anything; the others need no dense copy."""
    if not hasattr(data, "tocsc") or data.ndim != 2 or not data.nnz:
        return None
    return np.flatnonzero(np.diff(data.tocsc().indptr))


def label_code(labels: tuple[Label, ...], wanted: object) -> int | None:
    """The label's position, whether it is given as itself or as text."""
    for spelling in (lambda x: x, str, _number_or_word):
        found = [code for code, label in enumerate(labels) if spelling(label) == spelling(wanted)]
        if len(found) == 1:
            return found[0]
    return None


def _number_or_word(label: object) -> float | str:
    try:
        return float(str(label))
    except ValueError:
        return str(label).casefold()


def positive_code(rows: LabelledRows, wanted: Label | None) -> int | None:
    """The class that the unit fires on: by default the last. None if the only label is a no."""
    if wanted is None:
        is_all_negative = len(rows.labels) == 1 and truth_value(rows.labels[0]) == 0
        return None if is_all_negative else len(rows.labels) - 1
    code = label_code(rows.labels, wanted) if np.ndim(wanted) == 0 else None
    if code is None:
        expected = f"one of the labels {listed([quoted(label) for label in rows.labels], 12)}"
        raise InputError.at(f"{rows.source}, --positive", expected=expected, found=quoted(wanted))
    return code
