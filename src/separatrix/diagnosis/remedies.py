"""The changes that might mend a run, and how suspect each of the user's settings is."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from separatrix.core.recipe import usual_loss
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


def rates_for(plan: Plan) -> list[float]:
    """From the likeliest. SGD's steps grow with its momentum."""
    recipe = plan.recipe
    usual = USUAL_RATES[recipe.optimizer]
    if recipe.optimizer == "sgd":
        usual *= 10 * (1 - recipe.momentum)
    factors = () if recipe.optimizer == "lbfgs" else (10 / 3, 1, 10, 1 / 3)
    return [one_digit(usual * factor) for factor in factors] or [recipe.lr]


def steps_of(plan: Plan, rows: int) -> float:
    recipe = plan.recipe
    return recipe.epochs * (5 if recipe.optimizer == "lbfgs" else -(-rows // recipe.batch_size))


def lasting(lab: Lab, changes: Changes, length: float) -> dict[str, Any]:
    """The changes, with `length` times the usual number of updates if a trial can afford that."""
    rows = lab.data.rows
    steps = length * steps_of(replace(lab.plan, recipe=usual_recipe(lab.data)), rows)
    plan = lab.plan_with({**changes, "epochs": 1})
    affordable = _MAX_ALLOWANCES * lab.allowance / (lab.cost(plan) / 2) / lab.fewest_seeds(plan)
    epochs = min(steps / steps_of(plan, rows), affordable)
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
    hidden = lab.plan.architecture.activations[:-1]
    start = {"init": "he" if len(hidden) > 2 and hidden[0] in ("relu", "leaky-relu") else "glorot"}
    if lab.plan.recipe.init == "zeros":
        yield Remedy("init", "symmetric (zero) start", 9, start)
    elif len(hidden) > 2 and lab.plan.recipe.init != start["init"]:
        cause = "exploding gradients" if symptoms.exploding else "vanishing gradients"
        yield Remedy("init", cause, 1.5 if symptoms.exploding or symptoms.vanishing else 0.1, start)


def recipe_remedies(lab: Lab, symptoms: Symptoms) -> list[Remedy]:
    """Together these turn any recipe into a sound one, and leave the architecture as it is."""
    plan, rows = lab.plan, lab.data.rows
    recipe, usual = plan.recipe, usual_recipe(lab.data)
    middle_rate = math.sqrt(min(rates_for(plan)) * max(rates_for(plan)))
    rate_off = math.log10(recipe.lr / middle_rate)
    shortfall = math.log10(steps_of(replace(plan, recipe=usual), rows) / steps_of(plan, rows))
    remedies = [
        Remedy("lr", "rate", max(abs(rate_off) - 0.4, 0.05) + symptoms.diverged),
        Remedy("epochs", "too few epochs", shortfall - 0.4),
        *_scaling_remedies(lab),
        *_start_remedy(lab, symptoms),
    ]
    if recipe.optimizer != "adam" or recipe.momentum > 0.95:
        cause = "poor optimizer" if recipe.momentum <= 0.95 else "too much momentum"
        remedies.append(Remedy("optimizer", cause, 0.0, {"optimizer": "adam", "momentum": 0.9}))
    batch_off = abs(math.log10(min(recipe.batch_size, rows) / usual.batch_size))
    if batch_off > 0.35 or recipe.optimizer == "lbfgs":
        changes = {"batch_size": usual.batch_size}
        remedies.append(Remedy("batch_size", "poor batch size", batch_off / 3, changes))
    if recipe.loss != (loss := usual_loss(lab.data, plan.architecture.output)):
        unfit = recipe.loss == "cross-entropy"  # It has no gradient outside (0, 1).
        remedies.append(Remedy("loss", "poor loss", 3 if unfit else 0.5, {"loss": loss}))
    l2 = recipe.l2 / (min(recipe.batch_size, rows) if recipe.l2_per_row else 1)
    if l2 > usual.l2:
        excess = math.log10(l2 / (0.1 if recipe.l2_decoupled else 1e-3))
        remedies.append(Remedy("l2", "too much weight decay", excess, {"l2": usual.l2}))
    if recipe.l1:
        excess = math.log10(recipe.l1 / 1e-4)
        remedies.append(Remedy("l1", "too much weight decay", excess, {"l1": 0.0}))
    if recipe.dropout:
        remedies.append(Remedy("dropout", "too much dropout", 2 * recipe.dropout, {"dropout": 0.0}))
    if recipe.stopping:
        remedies.append(
            Remedy("early_stopping", "stopped too early", -0.2, {"early_stopping": False})
        )
    return remedies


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
        remedies.append(Remedy("activation", "dead ReLUs", -2, {"activation": "leaky-relu"}))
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
        return [{**changes, "lr": lr} for lr in rates_for(lab.plan_with(changes))]
    return [changes]
