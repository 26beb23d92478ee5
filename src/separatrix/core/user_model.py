"""A model that the user brought, in our terms."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from separatrix.core.arrays import Array
from separatrix.core.dataset import Dataset, Task
from separatrix.core.errors import InputError
from separatrix.core.network import Activation, Architecture, Network
from separatrix.core.recipe import Recipe, usual_loss

Library: TypeAlias = Literal["separatrix", "scikit-learn", "pytorch", "keras", "file"]


@dataclass(frozen=True, eq=False)
class UserModel:
    """What a diagnosis needs of someone's model. The original is never changed.

    architecture    a width of 0 for the inputs or outputs means that the data decides it
    recipe          as far as it is known; `assumed` names the fields that are only our defaults,
                    and holds "output" if the task decides the last layer's activation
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
    is_perceptron: bool = False

    def suited_to(self, data: Dataset, inputs: int) -> "UserModel":
        """With what was left to the data filled in. `inputs` counts the encoded columns."""
        own_inputs, *hidden, outputs = self.architecture.widths
        if own_inputs not in (0, inputs):
            raise InputError.at(
                data.name, expected=f"the {own_inputs} inputs of the model", found=str(inputs)
            )
        classes = len(data.labels)
        needed = classes if classes > 2 else 1
        outputs = outputs or needed
        if outputs < needed or (outputs > 1 and not classes):
            goal = f"{classes} classes" if classes else "a numeric target"
            raise InputError.at(
                "model", expected=f"{needed} outputs for {goal}", found=str(outputs)
            )
        output: Activation = self.architecture.output
        if "output" in self.assumed and classes:
            output = "softmax" if outputs > 1 else "sigmoid"
        recipe = self.recipe
        if "loss" in self.assumed:
            recipe = replace(recipe, loss=usual_loss(data, output))
        architecture = replace(
            self.architecture,
            widths=(inputs, *hidden, outputs),
            activations=(*self.architecture.activations[:-1], output),
        )
        return replace(self, architecture=architecture, recipe=recipe)
