"""Class labels to codes, and class weights to row weights."""

from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets, type_of_target, unique_labels

from separatrix.core.arrays import Array
from separatrix.core.errors import InputError

# Labels from 0 to below this are counted, which is faster than sorting them.
_SMALL_LABELS = 1024


def check_labels(y: Any, *, multilabel: bool = False) -> Array:
    """Labels (rows,) or, if `multilabel` allows them, indicators (rows, labels)."""
    if type(y) is np.ndarray and y.ndim == 1:
        if y.dtype.kind in "biuU":
            return y
        if y.dtype.kind == "f" and np.abs(y).max(initial=0) < 2**53 and (y == np.rint(y)).all():
            return y
    y = check_array(y, accept_sparse="csr", ensure_2d=False, dtype=None, input_name="y")
    labels: Array = y.toarray() if issparse(y) else y
    if labels.ndim == 2 and (labels.shape[1] == 1 or not multilabel):
        labels = column_or_1d(labels, warn=True)
    check_classification_targets(labels)
    if labels.ndim == 2 and not _are_indicators(labels):
        raise InputError("Multioutput target data is not supported: use one column, or 0 and 1")
    return labels


def _are_indicators(labels: Array) -> bool:
    """scikit-learn takes any two whole numbers for them, and cannot learn 1 against 2."""
    return bool(type_of_target(labels) == "multilabel-indicator" and np.abs(labels).max() <= 1)


def find_classes(labels: Array) -> tuple[Array, Array]:
    """The sorted classes, and each row's position among them."""
    if labels.dtype.kind in "biuf" and labels.min() >= 0 and labels.max() < _SMALL_LABELS:
        numbers = labels.astype(np.intp, copy=False)
        present = np.bincount(numbers) > 0
        codes = numbers if present.all() else (np.cumsum(present) - 1)[numbers]
        return np.flatnonzero(present).astype(labels.dtype), codes
    classes = np.unique(labels)
    return classes, np.searchsorted(classes, labels)


def codes_among(classes: Array, labels: Array) -> Array:
    if (classes.dtype.kind in "biuf") == (labels.dtype.kind in "biuf"):
        codes: Array = classes.searchsorted(labels)
        if (classes.take(codes, mode="clip") == labels).all():
            return codes
    raise InputError(
        f"`y` has classes not in `self.classes_`. `self.classes_` has {classes}. "
        f"'y' has {np.unique(labels)}."
    )


def declare_classes(estimator: Any, classes: Any) -> None:
    """Take the `classes` of a call to partial_fit. The first call must name them all."""
    known = getattr(estimator, "classes_", None)
    if known is None:
        if classes is None:
            raise InputError("classes must be passed on the first call to partial_fit.")
        estimator.classes_ = unique_labels(classes)
    elif classes is not None and not (
        np.array_equal(known, classes) or np.array_equal(known, unique_labels(classes))
    ):
        raise InputError(
            f"`classes={classes!r}` is not the same as on last call to partial_fit, was: {known!r}"
        )


def class_weights(estimator: Any, labels: Array, weights: Array | None, *, stream: bool) -> Array:
    """A weight for each of the estimator's classes."""
    if stream and estimator.class_weight == "balanced":
        raise InputError(
            "class_weight 'balanced' is not supported for partial_fit, which sees only part of y. "
            "Pass a dict, such as one from sklearn.utils.compute_class_weight."
        )
    by_class: Array = compute_class_weight(
        estimator.class_weight, classes=estimator.classes_, y=labels, sample_weight=weights
    )
    if weights is not None and estimator.class_weight == "balanced":
        by_class[np.isinf(by_class)] = 0  # The class has only rows of weight 0.
    if not (np.isfinite(by_class).all() and by_class.min() >= 0 and by_class.any()):
        found = repr(estimator.class_weight)
        raise InputError.at("class_weight", expected="weights of 0 or more, not all 0", found=found)
    return by_class
