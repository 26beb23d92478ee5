"""A model that the user brought, in our terms."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias

from separatrix.core.arrays import Array
from separatrix.core.dataset import Dataset, Task
from separatrix.core.network import Architecture, Network
from separatrix.core.recipe import Recipe

Library: TypeAlias = Literal["separatrix", "scikit-learn", "pytorch", "keras", "file"]


@dataclass(frozen=True, eq=False)
class UserModel:
    """What a diagnosis needs of someone's model. The original is never changed.

    architecture    a width of 0 for the inputs or outputs means that the data decides it
    recipe          as far as it is known; `assumed` names the fields that are only our defaults
    task            None where the model does not say
    fitted_answers  if it is fitted: its class codes or numbers (rows,) on a dataset, as it stands
    fitted_network  if it is fitted: its network, on the inputs that its first layer sees
    preprocess      pipeline steps besides scaling: (data, training rows) -> all rows, transformed
                    by a fresh copy of the steps that is fitted on the training rows alone
    approximations  what we follow only roughly, in sentences for the user
    """

    library: Library
    architecture: Architecture
    recipe: Recipe
    assumed: frozenset[str] = frozenset()
    task: Task | None = None
    fitted_answers: Callable[[Dataset], Array] | None = None
    fitted_network: Network | None = None
    preprocess: Callable[[Dataset, Array], Dataset] | None = None
    approximations: tuple[str, ...] = ()
