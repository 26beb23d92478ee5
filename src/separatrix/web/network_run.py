"""A network that the library's engine trains, a few epochs at a time."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from separatrix.core.arrays import Array
from separatrix.core.errors import InputError
from separatrix.core.network import Network, choose_labels
from separatrix.training.engine import History, work_of
from separatrix.training.fit import EncodedSplit, Fit, start_trainer
from separatrix.training.layout import parameters_of
from separatrix.training.plan import USUAL_RATES, make_plan, one_digit
from separatrix.training.threads import one_blas_thread
from separatrix.web.problem import Problem
from separatrix.web.run import Notice, Reading, Run
from separatrix.web.settings import Settings

_WORK_PER_FRAME = 10**8
# A loss this many times the first one is on its way to overflow, or to killing every unit.
_BLOWN_UP = 20


class NetworkRun(Run):
    """After a divergence, `model` stays the last network whose loss was finite."""

    step_name = "epoch"

    def __init__(self, problem: Problem, settings: Settings) -> None:
        super().__init__(problem, settings)
        self.plan = make_plan(problem.data, settings.training)
        self.loss_name = f"{self.plan.recipe.loss} loss"
        self._encoded = EncodedSplit(problem.data, self.plan, problem.split)
        self._trainer = start_trainer(self._encoded, self.plan, [settings.seed], alone=True)
        self._fit = Fit(self._encoded, self._trainer, History(np.empty((1, 0))))
        if not self._take_stock():
            raise InputError(
                f"{problem.data.name} holds numbers too large to train on. Turn scaling on."
            )
        self._first_loss = self._readings[0].loss

    def affordable(self, steps: int) -> int:
        rows, batch_size = self._encoded.training.rows, self.settings.batch_size
        epoch = work_of(self.plan.architecture, rows, batch_size)
        return max(1, min(steps, _WORK_PER_FRAME // epoch))

    def readings(self) -> list[Reading]:
        return self._readings

    def wrong(self) -> Array:
        answers = choose_labels(self.model.network(self._shown_inputs))
        return np.asarray(answers != self.problem.data.target.values[self.problem.shown])

    def details(self) -> dict[str, Any]:
        return {"dead": [np.flatnonzero(layer).tolist() for layer in self._dead]}

    @cached_property
    def _shown_inputs(self) -> Array:
        return self.model.encoding.encode(self.problem.data.take(self.problem.shown).inputs)

    @cached_property
    def _training_inputs(self) -> Array:
        return self.model.encoding.encode(self.problem.training_data.inputs)

    def notice(self) -> Notice | None:
        if self.finished:
            return self._overshoot(
                "Training diverged",
                "The weights grew until they overflowed. The pictures show the network as it "
                f"was before that, at epoch {self.steps:,}.",
            )
        if (growth := self._readings[0].loss / max(self._first_loss, 1e-3)) > _BLOWN_UP:
            return self._overshoot(
                "Training is diverging",
                f"The loss is about {one_digit(growth):g} times what it was at the start.",
            )
        for number, dead in enumerate(self._dead, 1):
            if dead.all():
                title = f"Every unit in layer {number} is dead"
                text = (
                    "Each is off on every training row, so no gradient passes through the layer. "
                    "A rate that is too high can do that, and so can an unlucky start."
                )
                remedy = {"activation": "leaky-relu"}
                return Notice("stuck", title, text, remedy, "Start again with leaky ReLU")
        return None

    def _overshoot(self, title: str, symptom: str) -> Notice:
        settings = self.settings
        rate = one_digit(min(settings.lr / 10, USUAL_RATES[settings.optimizer]))
        cause = f"At a rate of {settings.lr:g}, the steps overshoot."
        remedy, label = {"lr": str(max(rate, 1e-9))}, f"Start again at rate {rate:g}"
        if not settings.scale:
            remedy["scale"], label = "true", f"{label}, with scaling"
        return Notice("diverged", title, f"{cause} {symptom}", remedy, label)

    def _advance(self, steps: int) -> None:
        self._trainer.advance(self._encoded.training, steps)
        if self._trainer.diverged[0] or not self._take_stock():
            self.finished = True
        else:
            self.steps += steps

    def _take_stock(self) -> bool:
        """Keep the trainer's network and its readings, unless they have overflowed."""
        parts = [self._encoded.training]
        if len(self.problem.split.test):
            parts.append(self._encoded.test)
        results = [self._trainer.evaluate(part) for part in parts]
        losses = [float(result.loss[0]) for result in results]
        if not (all(map(math.isfinite, losses)) and np.isfinite(self._trainer.parameters()).all()):
            return False
        scores = [float(self._fit.scores_of(result.error)[0]) for result in results]
        self._readings = list(map(Reading, losses, scores))
        self.model = self._fit.model()
        self._dead = self._dead_units()
        return True

    def _dead_units(self) -> list[Array]:
        """For each hidden layer of ReLUs, whether each unit is off on every training row."""
        if self.settings.activation != "relu" or not self.settings.hidden:
            return []
        with np.errstate(all="ignore"), one_blas_thread():
            hidden = self.model.network.layer_outputs(self._training_inputs)[:-1]
        return [np.asarray(~values.any(axis=0)) for values in hidden]

    def _retune(self) -> None:
        self.plan = make_plan(self.problem.data, self.settings.training)
        self._trainer.recipe = recipe = self.plan.recipe
        self._trainer.runs["lr"], self._trainer.runs["l2"] = recipe.lr, recipe.l2
        self._excuse_loss()

    def _go_on_from(self, network: Network) -> None:
        if self.finished:
            raise InputError("This run has diverged. Reset it, and then edit its weights.")
        self._trainer.set_parameters(parameters_of(network))
        if not self._take_stock():
            self._trainer.set_parameters(parameters_of(self.model.network))
            raise InputError("With that weight, the network's sums would overflow.")
        self._excuse_loss()

    def _excuse_loss(self) -> None:
        """A loss that an edit or earlier settings caused is no sign that these settings diverge."""
        self._first_loss = max(self._first_loss, self._readings[0].loss)
