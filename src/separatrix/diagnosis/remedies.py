"""The changes that might mend a run, and how suspect each of the user's settings is."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from separatrix.core.recipe import Recipe, usual_loss
from separatrix.diagnosis.lab import Lab
from separatrix.diagnosis.symptoms import Symptoms, decades_off_scale, inputs_off_scale
from separatrix.diagnosis.trial import Changes
from separatrix.training.plan import (
    USUAL_RATES,
    Plan,
    epochs_for,
    one_digit,
    usual_output,
    usual_recipe,
)

# A setting this many powers of ten from the usual is an obvious suspect.
SUSPECT = 0.7
# Up to this many, it is ordinary.
_ORDINARY = 0.4
_HUGE_BATCH = 0.9
_USUAL_MOMENTUM, _HIGH_MOMENTUM = 0.9, 0.95
LONG_RUN = 4
_MAX_ALLOWANCES = 2.5


@dataclass(frozen=True)
class Remedy:
    """`cause` is what it means if this change is needed. `suspicion` is roughly in powers of ten.

    The rate and the epochs have no fixed `changes`, since good values depend on the other settings.
    """

    name: str
    cause: str
    suspicion: float
    changes: Changes = field(default_factory=dict)


def _rates_for(recipe: Recipe) -> list[float]:
    """From the likeliest. SGD's steps grow with its momentum."""
    usual = USUAL_RATES[recipe.optimizer]
    if recipe.optimizer == "sgd":
        usual *= 10 * (1 - recipe.momentum)
    factors = () if recipe.optimizer == "lbfgs" else (10 / 3, 1, 10, 1 / 3)
    return [one_digit(usual * factor) for factor in factors] or [recipe.lr]


def _steps_of(recipe: Recipe, rows: int) -> float:
    return recipe.epochs * (5 if recipe.optimizer == "lbfgs" else -(-rows // recipe.batch_size))


def lasting(lab: Lab, changes: Changes, length: float) -> dict[str, Any]:
    """The changes, with `length` times the usual number of updates if a trial can afford that."""
    rows = lab.data.rows
    steps = length * _steps_of(usual_recipe(lab.data), rows)
    plan = lab.plan_with({**changes, "epochs": 1})
    affordable = _MAX_ALLOWANCES * lab.allowance / (lab.cost(plan) / 2) / lab.fewest_seeds(plan)
    epochs = min(steps / _steps_of(plan.recipe, rows), affordable)
    return {**changes, "epochs": epochs_for(epochs, 1, 1)}


def _scaling_remedies(lab: Lab) -> Iterator[Remedy]:
    recipe, data = lab.plan.recipe, lab.data
    if not recipe.scale_inputs and (off := inputs_off_scale(data)) > 0.5:
        changes = {"scale": True} | ({} if data.labels else {"scale_target": recipe.scale_target})
        yield Remedy("scale", "unscaled inputs", 1 + off, changes)
    if (
        not (data.labels or recipe.scale_target)
        and (off := decades_off_scale(data.target.values)) > 0.5
    ):
        yield Remedy("scale_target", "unscaled target", 1 + off, {"scale_target": True})


def _start_remedy(lab: Lab, symptoms: Symptoms) -> Iterator[Remedy]:
    hidden, own = lab.plan.architecture.activations[:-1], lab.plan.recipe.init
    deep = len(hidden) > 2
    start = "he" if deep and hidden[0] in ("relu", "leaky-relu", "gelu") else "glorot"
    if own == "zeros":
        yield Remedy("init", "symmetric (zero) start", 9, {"init": start})
    elif deep and own != start:
        # He's start has the largest weights of all.
        cause = "exploding gradients" if own == "he" else "vanishing gradients"
        lopsided = abs(math.log10(symptoms.gradient_ratio))
        yield Remedy("init", cause, min(0.7 * lopsided, 1.5), {"init": start})


def _optimizer_remedies(lab: Lab, symptoms: Symptoms) -> Iterator[Remedy]:
    recipe = lab.plan.recipe
    if recipe.optimizer in ("adam", "sgd") and recipe.momentum > _HIGH_MOMENTUM:
        excess = math.log10((1 - _USUAL_MOMENTUM) / (1 - recipe.momentum))
        yield Remedy("momentum", "too much momentum", excess, {"momentum": _USUAL_MOMENTUM})
        recipe = replace(recipe, momentum=_USUAL_MOMENTUM)  # The rate is not to blame for it too.
    rates = _rates_for(recipe)
    rate_off = math.log10(recipe.lr / math.sqrt(min(rates) * max(rates)))
    yield Remedy("lr", "rate", max(abs(rate_off) - _ORDINARY, 0.05) + symptoms.diverged)
    if recipe.optimizer != "adam":
        changes = {"optimizer": "adam", "momentum": _USUAL_MOMENTUM}
        yield Remedy("optimizer", "poor optimizer", 0.0, changes)


def _length_remedies(lab: Lab) -> Iterator[Remedy]:
    """Too few updates are blamed on the epochs, except for what huge batches take away."""
    recipe, usual, rows = lab.plan.recipe, usual_recipe(lab.data), lab.data.rows
    shortfall = math.log10(_steps_of(usual, rows) / _steps_of(recipe, rows))
    batch_off = math.log10(min(recipe.batch_size, rows) / usual.batch_size)
    huge = recipe.optimizer != "lbfgs" and batch_off >= _HUGE_BATCH
    by_batches = max(min(batch_off, shortfall), 0) if huge else 0
    yield Remedy("epochs", "too few epochs", shortfall - by_batches - _ORDINARY)
    if abs(batch_off) > 0.35 or recipe.optimizer == "lbfgs":
        suspicion = max(abs(batch_off) / 3, by_batches - _ORDINARY)
        yield Remedy("batch_size", "poor batch size", suspicion, {"batch_size": usual.batch_size})


def _restraint_remedies(lab: Lab) -> Iterator[Remedy]:
    recipe, usual = lab.plan.recipe, usual_recipe(lab.data)
    l2 = recipe.l2 / (min(recipe.batch_size, lab.data.rows) if recipe.l2_per_row else 1)
    if l2 > usual.l2:
        excess = math.log10(l2 / (0.1 if recipe.l2_decoupled else 1e-3))
        yield Remedy("l2", "too much weight decay", excess, {"l2": usual.l2})
    if recipe.l1:
        yield Remedy("l1", "too much weight decay", math.log10(recipe.l1 / 1e-4), {"l1": 0.0})
    if recipe.dropout:
        yield Remedy("dropout", "too much dropout", 2 * recipe.dropout, {"dropout": 0.0})
    if recipe.stopping:
        yield Remedy("early_stopping", "stopped too early", -0.2, {"early_stopping": False})


def _loss_remedy(lab: Lab) -> Iterator[Remedy]:
    own, usual = lab.plan.recipe.loss, usual_loss(lab.data, lab.plan.architecture.output)
    if own != usual:
        unfit = own == "cross-entropy"  # It has no gradient outside (0, 1).
        yield Remedy("loss", "poor loss", 3 if unfit else 0.5, {"loss": usual})


def recipe_remedies(lab: Lab, symptoms: Symptoms) -> list[Remedy]:
    """Together these turn any recipe into a sound one, and leave the architecture as it is."""
    return [
        *_optimizer_remedies(lab, symptoms),
        *_length_remedies(lab),
        *_scaling_remedies(lab),
        *_start_remedy(lab, symptoms),
        *_loss_remedy(lab),
        *_restraint_remedies(lab),
    ]


def shallower(plan: Plan) -> Changes | None:
    """Whatever two layers of the narrowest width can do, more such layers can do too."""
    hidden = plan.architecture.hidden
    return {"hidden": (min(hidden),) * 2} if len(hidden) > 2 else None


def network_remedies(lab: Lab, symptoms: Symptoms, sometimes_succeeds: bool) -> list[Remedy]:
    """Changes to a network that could do the job, but is hard to train."""
    architecture, remedies = lab.plan.architecture, []
    if architecture.output != usual_output(lab.data) and architecture.output != "softmax":
        changes = {"output": usual_output(lab.data), "loss": usual_recipe(lab.data).loss}
        remedies.append(Remedy("output", "poor output activation", 0.8, changes))
    if not architecture.hidden:
        return remedies
    if fewer := shallower(lab.plan):
        cause = "exploding gradients" if symptoms.exploding else "vanishing gradients"
        remedies.append(Remedy("depth", cause, 1.2 if symptoms.vanishing else -1, fewer))
    if symptoms.dead:
        # Nothing passes a layer that is wholly dead, which says more than bad luck does.
        suspicion = 0.65 if symptoms.dead_share == 1 and sometimes_succeeds else -2
        remedies.append(Remedy("activation", "dead ReLUs", suspicion, {"activation": "leaky-relu"}))
    elif symptoms.saturated:
        remedies.append(Remedy("activation", "saturation", -2, {"activation": "relu"}))
    if min(architecture.hidden) < 32:
        wider = {"hidden": tuple(max(4 * width, 16) for width in architecture.hidden[:2])}
        remedies.append(Remedy("width", "unlucky seeds", 0.6 if sometimes_succeeds else -3, wider))
    return remedies


def applied(lab: Lab, remedies: Iterable[Remedy], length: float = LONG_RUN) -> list[Changes]:
    """The flags that make these changes: one set for each rate worth trying."""
    by_name = {remedy.name: remedy for remedy in remedies}
    changes: dict[str, Any] = {}
    for remedy in by_name.values():
        changes |= remedy.changes
    if "epochs" in by_name:
        longer = lasting(lab, changes, length)
        own = lab.plan_with(changes)
        costly = lab.cost(own) > _MAX_ALLOWANCES * lab.allowance
        changes = longer if costly or longer["epochs"] > own.recipe.epochs else changes
    if by_name.keys() & {"lr", "optimizer"}:
        return [{**changes, "lr": lr} for lr in _rates_for(lab.plan_with(changes).recipe)]
    return [changes]
