"""The parameters of scikit-learn's MLPs in our terms. Nothing here imports scikit-learn."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from separatrix.core.network import Activation
from separatrix.core.recipe import Recipe, Stopping

AUTO_BATCH_SIZE = 200

_LOSSES: dict[str, Any] = {
    "log_loss": "cross-entropy",
    "squared_error": "squared",
    "absolute_error": "absolute",
    "poisson": "poisson",
}
_ENDLESS_PATIENCE = 2**31 - 1


def mlp_hidden(hidden_layer_sizes: Any) -> tuple[int, ...]:
    return tuple(int(width) for width in np.atleast_1d(hidden_layer_sizes))


def mlp_activation(name: Any) -> Activation:
    activation: Activation = "sigmoid" if name == "logistic" else name
    return activation


def mlp_recipe(parameters: Mapping[str, Any]) -> Recipe:
    """The recipe that `get_params()` describes. Without a `loss` it is a classifier's."""
    solver, batch_size = parameters["solver"], parameters["batch_size"]
    is_sgd = solver == "sgd"
    schedule = parameters["learning_rate"] if is_sgd else "constant"
    validates = parameters["early_stopping"] and solver != "lbfgs"
    patience = int(min(parameters["n_iter_no_change"], _ENDLESS_PATIENCE))
    return Recipe(
        loss=_LOSSES[parameters.get("loss", "log_loss")],
        optimizer=solver,
        lr=parameters["learning_rate_init"],
        epochs=parameters["max_iter"],
        batch_size=AUTO_BATCH_SIZE if batch_size == "auto" else batch_size,
        init="scikit-learn",
        l2=parameters["alpha"],
        l2_per_row=True,
        scale_inputs=False,
        scale_target=False,
        validation_fraction=parameters["validation_fraction"] if validates else 0.0,
        stopping=Stopping(patience, parameters["tol"], slow_down=schedule == "adaptive"),
        shuffle=parameters["shuffle"],
        momentum=parameters["momentum" if is_sgd else "beta_1"],
        nesterov=is_sgd and parameters["nesterovs_momentum"],
        square_decay=parameters["beta_2"],
        epsilon=parameters["epsilon"],
        epsilon_after_correction=False,
        lr_power=parameters["power_t"] if schedule == "invscaling" else 0.0,
    )
