"""From the user's flags and the data to a network and a recipe, with the defaults filled in."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from separatrix.core.arrays import Array
from separatrix.core.dataset import Dataset
from separatrix.core.encoding import CategoryInput
from separatrix.core.errors import InputError, require_at_most
from separatrix.core.network import DEFAULT_LEAK, Activation, Architecture
from separatrix.core.options import TrainingOptions
from separatrix.core.recipe import Recipe, Stopping, usual_loss
from separatrix.core.user_model import UserModel
from separatrix.core.wording import counted

MAX_PARAMETERS = 50_000_000
USUAL_RATES = {"adam": 0.003, "rmsprop": 0.003, "sgd": 0.03, "lbfgs": 1.0}
_ACTIVATION_NAMES = {"relu": "ReLU", "leaky-relu": "leaky ReLU", "gelu": "GELU"}
_OPTIMIZER_NAMES = {"adam": "Adam", "sgd": "SGD", "rmsprop": "RMSprop", "lbfgs": "L-BFGS"}
# PyTorch's default for RMSprop's alpha, and for Adam's second beta.
_SQUARE_DECAYS = {"rmsprop": 0.99, "adam": 0.999}


@dataclass(frozen=True)
class Plan:
    """`preprocess` is a user's pipeline, as in UserModel."""

    architecture: Architecture
    recipe: Recipe
    preprocess: Callable[[Dataset, Array], Dataset] | None = None

    @property
    def network_text(self) -> str:
        *hidden, output = self.architecture.activations
        names = [_ACTIVATION_NAMES.get(name, name) for name in dict.fromkeys(hidden)]
        usual = "identity" if self.recipe.loss != "cross-entropy" else "sigmoid"
        usual = "softmax" if self.architecture.widths[-1] > 1 else usual
        if output != usual:
            names.append(f"{_ACTIVATION_NAMES.get(output, output)} output")
        return ", ".join([str(self.architecture), *names])

    @property
    def recipe_text(self) -> str:
        recipe = self.recipe
        if recipe.optimizer == "lbfgs":
            parts = [f"L-BFGS, {recipe.epochs:,} steps"]
        else:
            parts = [
                f"{_OPTIMIZER_NAMES[recipe.optimizer]} at {recipe.lr:g}",
                counted(recipe.epochs, "epoch"),
                f"batches of {recipe.batch_size:,}",
            ]
        parts += [f"{recipe.loss} loss", f"l2 {recipe.l2:g}", f"{recipe.init} start"]
        parts += [f"l1 {recipe.l1:g}"] if recipe.l1 else []
        parts += [f"dropout {recipe.dropout:g}"] if recipe.dropout else []
        parts += ["early stopping"] if recipe.validation_fraction else []
        return ", ".join([*parts, "scaled" if recipe.scale_inputs else "not scaled"])


def one_digit(number: float) -> float:
    """The nearest number that a person would type."""
    return float(f"{number:.0e}")


def input_width(data: Dataset) -> int:
    return sum(len(CategoryInput.of(c).names) if c.categories else 1 for c in data.inputs)


def epochs_for(steps: float, rows: int, batch_size: int) -> int:
    """A round number of epochs that makes about this many updates."""
    return max(int(float(f"{steps / -(-rows // batch_size):.1e}")), 1)


def usual_recipe(data: Dataset) -> Recipe:
    """What suits most tables of this size. A whole truth table has no noise to guard against."""
    loss = usual_loss(data, usual_output(data))
    if data.is_complete:
        batch_size = min(data.rows, 64)
        steps: float = 1_000 if data.rows <= 16 else 10_000
        return Recipe(
            loss, lr=0.02, epochs=epochs_for(steps, data.rows, batch_size), batch_size=batch_size
        )
    batch_size = min(data.rows, 32 if data.rows < 2_000 else 64 if data.rows < 100_000 else 256)
    steps = min(max(0.8 * data.rows, 2_000), 16_000)
    return Recipe(
        loss,
        lr=USUAL_RATES["adam"],
        epochs=epochs_for(steps, data.rows, batch_size),
        batch_size=batch_size,
        l2=min(one_digit(0.4 / data.rows), 1e-3),
    )


def usual_hidden(data: Dataset) -> tuple[int, ...]:
    if data.is_complete:
        return (16,) if data.rows <= 8 else (32,) if data.rows <= 256 else (64,)
    if input_width(data) <= 3:  # With so few inputs, what is hard is the shape of the boundary.
        return (32, 32)
    return (32,) if data.rows < 2_000 else (64,) if len(data.labels) <= 10 else (128,)


def usual_output(data: Dataset) -> Activation:
    return "identity" if not data.labels else "sigmoid" if len(data.labels) == 2 else "softmax"


def _architecture(
    data: Dataset, options: TrainingOptions, own: Architecture | None
) -> Architecture:
    hidden = tuple(options.get("hidden", own.hidden if own else usual_hidden(data)))
    hidden = () if hidden == (0,) else hidden
    activations = own.activations[:-1] if own else ()
    if "activation" in options or len(activations) != len(hidden):
        activations = (options.get("activation", (*activations, "relu")[0]),) * len(hidden)

    output = options.get("output", own.output if own else usual_output(data))
    classes = len(data.labels)
    outputs = 1 if not classes or (classes == 2 and output != "softmax") else classes
    if own and "output" not in options:
        outputs = own.widths[-1]
    widths = (own.widths[0] if own else input_width(data), *hidden, outputs)
    return Architecture(widths, (*activations, output), own.leak if own else DEFAULT_LEAK)


def _recipe(data: Dataset, options: TrainingOptions, base: Recipe, output: Activation) -> Recipe:
    changes: dict[str, Any] = {k: v for k, v in options.items() if hasattr(base, k)}
    if "output" in options:
        changes.setdefault("loss", usual_loss(data, output))
    if (optimizer := options.get("optimizer", base.optimizer)) != base.optimizer:
        changes.setdefault("lr", USUAL_RATES[optimizer])
        changes.setdefault("momentum", 0.9)
        changes |= {"square_decay": _SQUARE_DECAYS.get(optimizer, 0.0), "lr_power": 0.0}
        if optimizer == "lbfgs":
            changes.setdefault("epochs", 200)
    if "l2" in options:
        changes |= {"l2_per_row": False, "l2_decoupled": False}
    if "scale" in options:
        changes["scale_inputs"] = options["scale"]
        changes.setdefault("scale_target", options["scale"])
    recipe = replace(base, **changes)
    if optimizer == "lbfgs":  # Its line search needs one fixed loss, and stops by itself.
        return replace(recipe, dropout=0.0, validation_fraction=0.0)
    if options.get("early_stopping"):
        # Patience is counted in updates, as an epoch of a small table is too short to tell.
        patience = max(epochs_for(400, data.rows, recipe.batch_size), 5)
        return replace(recipe, validation_fraction=0.1, stopping=Stopping(patience, 0.0))
    if "early_stopping" in options:
        return replace(recipe, validation_fraction=0.0, stopping=None)
    return recipe


def make_plan(data: Dataset, options: TrainingOptions, model: UserModel | None = None) -> Plan:
    """Checked `options` come first, then the model (`suited_to` the data), then the defaults."""
    if len(data.labels) == 1 or (
        not data.labels and data.target.values.min() == data.target.values.max()
    ):
        raise InputError(
            f"{data.name}: the target {data.target.name!r} is the same on every row, so there is "
            "nothing to learn. Choose another with --target."
        )
    architecture = _architecture(data, options, model.architecture if model else None)
    require_at_most(architecture.parameters, MAX_PARAMETERS, "weights in one network")
    base = usual_recipe(data)
    if model:
        base = replace(
            model.recipe, **{k: getattr(base, k) for k in model.assumed & {"epochs", "batch_size"}}
        )
    recipe = _recipe(data, options, base, architecture.output)
    return Plan(architecture, recipe, model.preprocess if model else None)
