"""Checking X, weights and seeds as scikit-learn does, with a short cut for plain arrays."""

import math
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils import assert_all_finite, check_random_state
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from separatrix.core.arrays import Array
from separatrix.core.errors import InputError

FLOATS = (np.float64, np.float32)


def is_finite(array: Array) -> bool:
    """One pass at memory speed. Huge entries count as infinite, so a no needs a second look."""
    return math.isfinite(np.vdot(array, array))


def require_finite(estimator: Any, X: Any) -> None:
    assert_all_finite(X, input_name="X", estimator_name=type(estimator).__name__)


def check_inputs(estimator: Any, X: Any, *, reset: bool, scan: bool = True) -> Any:
    """X as a contiguous float array or a CSR matrix. Without `scan`, the caller looks for NaN."""
    if (
        type(X) is np.ndarray
        and X.ndim == 2
        and X.size
        and X.dtype in FLOATS
        and not hasattr(estimator, "feature_names_in_")
        and (reset or X.shape[1] == getattr(estimator, "n_features_in_", None))
    ):
        X = np.ascontiguousarray(X)
        if scan and not is_finite(X):
            require_finite(estimator, X)
        if reset:
            estimator.n_features_in_ = X.shape[1]
        return X
    X = validate_data(estimator, X, accept_sparse="csr", dtype=FLOATS, order="C", reset=reset)
    if not isinstance(X, np.ndarray):
        # Kernels check no bounds. The check may replace attributes, so it gets a shallow copy.
        type(X)((X.data, X.indices, X.indptr), X.shape).check_format()
    return X


def require_fitted(estimator: Any) -> None:
    if not estimator.__sklearn_is_fitted__():
        check_is_fitted(estimator)


def require_target(estimator: Any, y: Any) -> None:
    if y is None:
        raise InputError(
            f"This {type(estimator).__name__} estimator requires y to be passed, but the target y "
            "is None."
        )


def require_whole_validation_set(X_val: Any, y_val: Any, sample_weight_val: Any) -> None:
    given = [part is not None for part in (X_val, y_val, sample_weight_val)]
    if any(given) and not all(given[:2]):
        raise InputError("a validation set needs both X_val and y_val")


def require_same_length(X: Any, y: Array) -> None:
    if X.shape[0] != len(y):
        raise InputError(
            f"Found input variables with inconsistent numbers of samples: [{X.shape[0]}, {len(y)}]"
        )


def check_weights(sample_weight: Any, X: Any) -> Array | None:
    if sample_weight is None:
        return None
    weights: Array = _check_sample_weight(sample_weight, X, dtype=float, ensure_non_negative=True)
    return weights


def seed_from(random_state: Any) -> int:
    if isinstance(random_state, Integral):
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31 - 1))
