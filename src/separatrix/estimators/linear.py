"""What a fitted Perceptron does with its `coef_` and `intercept_`."""

from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, issparse
from sklearn.base import ClassifierMixin

from separatrix.core.arrays import Array
from separatrix.core.encoding import ClassTarget
from separatrix.core.model import Model
from separatrix.core.network import Layer, Network, fires
from separatrix.core.steps import Ties
from separatrix.estimators.base import Estimator
from separatrix.estimators.inputs import check_inputs, require_fitted


def dense(matrix: Any) -> Array:
    return np.asarray(matrix.toarray() if issparse(matrix) else matrix)


class LinearClassifier(ClassifierMixin, Estimator):  # type: ignore[misc]
    coef_: Any
    intercept_: Array
    classes_: Array
    ties: Ties

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "coef_")

    def decision_function(self, X: Any) -> Array:
        """z = w.x + b: (n_samples,) for two classes, and otherwise (n_samples, n_classes)."""
        require_fitted(self)
        weights = self.coef_ if issparse(self.coef_) else np.atleast_2d(self.coef_)
        z: Array = dense(check_inputs(self, X, reset=False) @ weights.T) + self.intercept_
        return z[:, 0] if z.shape[1] == 1 else z

    def predict(self, X: Any) -> Array:
        """Labels (n_samples,). At z = 0, only `ties="positive"` answers the second class."""
        z = self.decision_function(X)
        if z.ndim == 2:
            return np.asarray(self.classes_.take(z.argmax(axis=1)))
        return self.classes_.take(fires(z) if self.ties == "positive" else z > 0)

    def sparsify(self) -> Self:
        """Store `coef_` as a sparse matrix."""
        require_fitted(self)
        self.coef_ = csr_array(self.coef_)
        return self

    def densify(self) -> Self:
        """Store `coef_` as an array."""
        require_fitted(self)
        self.coef_ = dense(self.coef_)
        return self

    def to_model(self) -> Model:
        """The fitted model, as `export`, `verify` and the plots take it.

        A step unit fires at z = 0. So unless ties are positive, it fires for the first class.
        """
        require_fitted(self)
        weights, labels = np.atleast_2d(dense(self.coef_)), tuple(self.classes_.tolist())
        if len(weights) > 1:
            layer = Layer(weights, self.intercept_, "identity")
        elif self.ties == "positive":
            layer = Layer(weights, self.intercept_, "step")
        else:
            layer, labels = Layer(-weights, -self.intercept_, "step"), labels[::-1]
        return self._model(Network((layer,)), [ClassTarget("y", labels)])
