"""What all three estimators share: how they meet the rest of the package."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any

from sklearn.base import BaseEstimator

from separatrix.core.encoding import ClassTarget, Encoding, NumberInput, NumberTarget
from separatrix.core.model import Model
from separatrix.core.network import Network
from separatrix.core.truth_table import numbered_inputs
from separatrix.core.user_model import UserModel


class Estimator(BaseEstimator):  # type: ignore[misc]
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _describe(self) -> UserModel:
        """This estimator, as `diagnose` takes it."""
        from separatrix.readers.models.scikit_learn import describe_estimator

        return describe_estimator(self, "separatrix")

    def _model(self, network: Network, targets: Sequence[ClassTarget | NumberTarget]) -> Model:
        """The weights already apply to raw columns, so the encoding only names them."""
        numbered = numbered_inputs(network.architecture.widths[0])
        inputs = map(NumberInput, getattr(self, "feature_names_in_", numbered))
        return Model(Encoding(tuple(inputs), tuple(targets)), deepcopy(network))

    def _forget(self, *attributes: str) -> None:
        for name in attributes:
            self.__dict__.pop(name, None)
