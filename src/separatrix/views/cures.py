"""A change of training flags, as the code that makes it in the user's own library."""

from collections.abc import Iterator
from dataclasses import asdict
from itertools import pairwise
from typing import Any

from separatrix.core.options import TrainingOptions
from separatrix.core.user_model import Library
from separatrix.exporters.torch_module import TORCH_ACTIVATIONS
from separatrix.readers.sklearn_recipe import AUTO_BATCH_SIZE
from separatrix.training.plan import Plan

_TORCH_INITS = {
    "glorot": "nn.init.xavier_uniform_(layer.weight); nn.init.zeros_(layer.bias)",
    "he": 'nn.init.kaiming_normal_(layer.weight, nonlinearity="relu"); nn.init.zeros_(layer.bias)',
    "torch": "layer.reset_parameters()",
    "zeros": "nn.init.zeros_(layer.weight); nn.init.zeros_(layer.bias)",
}
_KERAS_ACTIVATIONS = {"leaky-relu": "keras.layers.LeakyReLU(0.01)", "identity": '"linear"'}
_KERAS_INITS = {
    "glorot": '"glorot_uniform"',
    "he": '"he_normal"',
    "torch": 'keras.initializers.VarianceScaling(1 / 3, "fan_in", "uniform")',
    "zeros": '"zeros"',
}
_OPTIMIZER_CLASSES = {"adam": "Adam", "sgd": "SGD", "rmsprop": "RMSprop", "lbfgs": "LBFGS"}
_OPTIMIZER_KEYS = {"optimizer", "lr", "momentum"}
_SCALING_KEYS = {"scale", "scale_target"}
_SCIKIT_LEARN_HAS = {
    "activation": {"relu", "tanh", "sigmoid", "identity"},
    "optimizer": {"adam", "sgd", "lbfgs"},
}


def cure_in_library_words(
    library: Library,
    changes: TrainingOptions,
    *,
    plan: Plan | None = None,
    rows: int | None = None,
    perceptron: bool = False,
) -> list[str]:
    """Lines of Python that make these changes. What no line can do is said in a comment.

    `l2` means what the flag does: l2 * w is added to each weight's gradient.

    Parameters
    ----------
    plan
        The plan with the changes made, which supplies what stays the same and what follows.
    rows
        The training rows, which limit the batch that scikit-learn divides its penalty by.
    perceptron
        The estimator is a perceptron, and so has few of these settings.
    """
    known = _settings(plan) | dict(changes) | {"rows": rows}
    changed = set(changes) - {"seeds", "seed"}
    if plan and "optimizer" in changed:
        changed |= {"epochs"} if known["optimizer"] == "lbfgs" else {"lr"}
    if "scale" in changed and "scale_target" not in changed and known.get("regression"):
        changed.add("scale_target")
        known["scale_target"] = known["scale"]
    match library:
        case "scikit-learn" | "separatrix":
            lines = list(_estimator(changed, known, library == "separatrix", perceptron))
        case "pytorch":
            lines = list(_pytorch(changed, known))
        case "keras":
            lines = list(_keras(changed, known))
        case "file":
            return []
    if changes.get("seeds", 1) > 1:
        lines.append(f"# Train {changes['seeds']} times from new starts, and keep the best.")
    return lines


def _settings(plan: Plan | None) -> dict[str, Any]:
    if plan is None:
        return {}
    architecture = plan.architecture
    return asdict(plan.recipe) | {
        "hidden": architecture.hidden,
        "activation": architecture.activations[0] if architecture.hidden else "relu",
        "output": architecture.output,
        "inputs": architecture.widths[0],
        "outputs": architecture.widths[-1],
        "regression": architecture.output == "identity" and plan.recipe.loss != "cross-entropy",
    }


def _hidden(known: dict[str, Any]) -> tuple[int, ...]:
    return tuple(width for width in known.get("hidden", ()) if width)


def _estimator(
    changed: set[str], known: dict[str, Any], ours: bool, perceptron: bool
) -> Iterator[str]:
    lacking = {"output", "loss", "init", "l1", *["dropout"] * (not ours)} & changed
    if not ours:
        limited = changed & _SCIKIT_LEARN_HAS.keys()
        lacking |= {key for key in limited if known[key] not in _SCIKIT_LEARN_HAS[key]}
    replaced = perceptron and bool(changed - _SCALING_KEYS)
    if replaced:
        changed = changed | ({"hidden", "batch_size", *_OPTIMIZER_KEYS} & known.keys())
    parameters = dict(_estimator_parameters(changed - lacking, known))
    scale_is_parameter = ours and (replaced or not perceptron)
    if scale_is_parameter and changed & _SCALING_KEYS:
        parameters["scale"] = known["scale" if "scale" in changed else "scale_target"]
    arguments = ", ".join(f"{name}={value!r}" for name, value in parameters.items())
    if replaced:
        yield f"model = MLPClassifier({arguments})"
    elif arguments:
        yield f"model.set_params({arguments})  # in a pipeline, on model[-1]"
    if not scale_is_parameter:
        yield from _pipeline_scaling(changed, known)
    for key in sorted(lacking):
        yield f"# This estimator has no setting for {key} = {known[key]}."


def _pipeline_scaling(changed: set[str], known: dict[str, Any]) -> Iterator[str]:
    wrappers = {
        "scale": "make_pipeline(StandardScaler(), model)",
        "scale_target": "TransformedTargetRegressor(model, transformer=StandardScaler())",
    }
    for key in sorted(changed & _SCALING_KEYS):
        yield f"model = {wrappers[key]}" if known[key] else f"# Do without {wrappers[key]}."


def _scaling(changed: set[str], known: dict[str, Any]) -> Iterator[str]:
    """In words that suit tensors and arrays alike."""
    for key in sorted(changed & _SCALING_KEYS):
        if not known[key]:
            yield f"# Leave the {'inputs' if key == 'scale' else 'target'} unscaled."
        elif key == "scale":
            yield "mean, std = X.mean(0), X.std(0) + 1e-12  # of the training rows; keep them"
            yield "X = (X - mean) / std"
        else:
            yield "y = (y - y.mean()) / y.std()  # undo this on predictions"


def _estimator_parameters(changed: set[str], known: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    if "hidden" in changed:
        yield "hidden_layer_sizes", _hidden(known)
    if "activation" in changed:
        yield "activation", "logistic" if known["activation"] == "sigmoid" else known["activation"]
    same = {"optimizer": "solver", "lr": "learning_rate_init", "epochs": "max_iter"}
    same |= {"batch_size": "batch_size", "early_stopping": "early_stopping", "dropout": "dropout"}
    yield from ((name, known[key]) for key, name in same.items() if key in changed)
    if "epochs" in changed and not known.get("early_stopping"):
        # Otherwise the run ends at the first plateau, however many epochs it is allowed.
        yield "n_iter_no_change", known["epochs"]
    if "momentum" in changed:
        yield "momentum" if known.get("optimizer") == "sgd" else "beta_1", known["momentum"]
    if "l2" in changed:
        # alpha is divided by the rows in a batch, and L-BFGS takes all rows as one.
        batch = known.get("batch_size", AUTO_BATCH_SIZE)
        rows = known["rows"] or batch
        per_batch = rows if known.get("optimizer") == "lbfgs" else min(batch, rows)
        yield "alpha", float(f"{known['l2'] * per_batch:.3g}")


def _pytorch(changed: set[str], known: dict[str, Any]) -> Iterator[str]:
    yield from _scaling(changed, known)
    rebuilt = bool(changed & {"hidden", "activation", "output", "loss", "dropout"})
    if rebuilt:
        yield from _torch_model(changed, known)
    if "init" in changed:
        yield "for layer in model.modules():"
        yield f"    if isinstance(layer, nn.Linear): {_TORCH_INITS[known['init']]}"
    if rebuilt or changed & {*_OPTIMIZER_KEYS, "l2"}:
        yield _torch_optimizer(known)
    if "l1" in changed:
        weights = "sum(p.abs().sum() for p in model.parameters() if p.ndim == 2)"
        yield f"# Add {known['l1']:g} * {weights} to each batch's loss."
    if "batch_size" in changed:
        size = known["batch_size"]
        yield f"loader = DataLoader(TensorDataset(X, y), batch_size={size}, shuffle=True)"
    if "epochs" in changed:
        yield f"epochs = {known['epochs']}"
    if "early_stopping" in changed:
        yield (
            "# Set a tenth of the rows aside, and keep the state_dict with the least loss on them."
            if known["early_stopping"]
            else "# Train to the last epoch, without early stopping."
        )


def _torch_model(changed: set[str], known: dict[str, Any]) -> Iterator[str]:
    output, loss = known.get("output", "identity"), known.get("loss")
    takes_logits = loss == "cross-entropy" and output in ("sigmoid", "softmax")
    activation = TORCH_ACTIVATIONS.get(known.get("activation", "relu"), "nn.ReLU()")
    if known.get("dropout"):
        activation += f", nn.Dropout({known['dropout']:g})"
    if "hidden" in known:
        widths = [known.get("inputs") or "X.shape[1]", *_hidden(known)]
        widths.append(known.get("outputs") or "outputs")
        linear = [f"nn.Linear({m}, {n})" for m, n in pairwise(widths)]
        ending = (
            "" if takes_logits or output == "identity" else f", {TORCH_ACTIVATIONS.get(output)}"
        )
        yield f"model = nn.Sequential({f', {activation}, '.join(linear)}{ending})"
    elif changed & {"activation", "dropout"}:
        yield f"# Put {activation} after each hidden layer."
    if "hidden" not in known and "output" in changed and not takes_logits:
        yield f"# End the model in {TORCH_ACTIVATIONS[output]}."
    if takes_logits:
        yield f"loss = nn.{'BCEWithLogitsLoss' if output == 'sigmoid' else 'CrossEntropyLoss'}()"
    elif loss is not None:
        names = {"squared": "MSELoss", "absolute": "L1Loss", "cross-entropy": "BCELoss"}
        yield f"loss = nn.{names[loss]}()"


def _torch_optimizer(known: dict[str, Any]) -> str:
    kind = known.get("optimizer", "adam")
    name, arguments = _OPTIMIZER_CLASSES[kind], ["model.parameters()"]
    if kind == "lbfgs":
        return 'optimizer = torch.optim.LBFGS(model.parameters(), line_search_fn="strong_wolfe")'
    if "lr" in known:
        arguments.append(f"lr={known['lr']:g}")
    momentum = known.get("momentum", 0.9)
    if kind == "sgd" and momentum:
        arguments.append(f"momentum={momentum:g}")
    elif kind == "adam" and momentum != 0.9:
        arguments.append(f"betas=({momentum:g}, 0.999)")
    if known.get("l2"):
        name = "AdamW" if known.get("l2_decoupled") and kind == "adam" else name
        arguments.append(f"weight_decay={known['l2']:g}")
    return f"optimizer = torch.optim.{name}({', '.join(arguments)})"


def _keras(changed: set[str], known: dict[str, Any]) -> Iterator[str]:
    yield from _scaling(changed, known)
    rebuilt = bool(changed & {"hidden", "activation", "output", "init", "l1", "l2", "dropout"})
    if rebuilt:
        yield from _keras_model(changed, known)
    if rebuilt or changed & {*_OPTIMIZER_KEYS, "loss"}:
        yield from _keras_compile(known)
    arguments = [f"{key}={known[key]}" for key in ("epochs", "batch_size") if key in changed]
    if known.get("early_stopping"):
        stopper = "keras.callbacks.EarlyStopping(patience=10, restore_best_weights=True)"
        arguments += ["validation_split=0.1", f"callbacks=[{stopper}]"]
    if arguments:
        yield f"model.fit(X, y, {', '.join(arguments)})"


def _keras_model(changed: set[str], known: dict[str, Any]) -> Iterator[str]:
    shared = ""
    if "init" in changed:
        shared += f", kernel_initializer={_KERAS_INITS[known['init']]}"
    # Keras adds its rate times w**2 to the loss, so the gradient has twice the rate.
    l1, l2 = known.get("l1", 0), 0 if known.get("l2_decoupled") else known.get("l2", 0) / 2
    if l1 or l2:
        penalty = f"L1L2({l1:g}, {l2:g})" if l1 else f"L2({l2:g})"
        shared += f", kernel_regularizer=keras.regularizers.{penalty}"

    def dense(units: object, key: str, default: str) -> str:
        name = known.get(key, default)
        activation = _KERAS_ACTIVATIONS.get(name, f'"{name}"')
        return f"keras.layers.Dense({units}, activation={activation}{shared})"

    last = dense(known.get("outputs") or "outputs", "output", "identity")
    if "hidden" in known:
        yield "model = keras.Sequential(["
        for width in _hidden(known):
            yield f"    {dense(width, 'activation', 'relu')},"
            if known.get("dropout"):
                yield f"    keras.layers.Dropout({known['dropout']:g}),"
        yield from (f"    {last},", "])")
    else:
        yield f"# Use {last if 'output' in changed else dense('units', 'activation', 'relu')}."


def _keras_compile(known: dict[str, Any]) -> Iterator[str]:
    kind = known.get("optimizer", "adam")
    if kind == "lbfgs":
        yield "# Keras has no L-BFGS."
        return
    arguments = [f"learning_rate={known['lr']:g}"] if "lr" in known else []
    momentum = known.get("momentum", 0.9)
    if kind == "sgd" and momentum:
        arguments.append(f"momentum={momentum:g}")
    elif kind == "adam" and momentum != 0.9:
        arguments.append(f"beta_1={momentum:g}")
    if known.get("l2") and known.get("l2_decoupled"):
        arguments.append(f"weight_decay={known['l2']:g}")
    entropy = "sparse_categorical" if (known.get("outputs") or 1) > 1 else "binary"
    names = {"squared": "mse", "absolute": "mae", "cross-entropy": f"{entropy}_crossentropy"}
    loss = f'"{names.get(known["loss"], known["loss"])}"' if "loss" in known else "model.loss"
    optimizer = f"keras.optimizers.{_OPTIMIZER_CLASSES[kind]}({', '.join(arguments)})"
    yield f"model.compile({optimizer}, loss={loss})"
