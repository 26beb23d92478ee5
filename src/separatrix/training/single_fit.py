"""One network trained on raw arrays, over one call or many. The MLP estimators are built on it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from separatrix.core.arrays import Array
from separatrix.core.errors import require_at_most
from separatrix.core.network import Architecture
from separatrix.core.recipe import Recipe
from separatrix.training.engine import History, Trainer, work_of
from separatrix.training.examples import Examples, Scoring
from separatrix.training.health import BLOW_UP, STALLED_SHARE, constant_loss, divergence
from separatrix.training.plan import MAX_PARAMETERS
from separatrix.training.rows import Rows
from separatrix.training.scaling import Scaling, fold

# A stream's first batch may be one row, so its scaling goes on learning for this many.
ROWS_TO_SETTLE_SCALING = 10_000
# A stretch of epochs takes a few hundredths of a second, so an interrupt loses little.
_STRETCH_WORK, _STRETCH_EPOCHS = 4 * 10**8, 10_000
# A loss below this has not blown up, whatever it started from.
_HARMLESS_LOSS = 10.0


@dataclass(frozen=True)
class Setup:
    architecture: Architecture
    recipe: Recipe
    scoring: Scoring
    seed: int
    dtype: np.dtype[Any]

    def continues(self, earlier: "Setup") -> bool:
        """Whether the optimizer's state and the scaling still mean the same."""
        mine, theirs = (
            (s.architecture, s.dtype, s.recipe.optimizer, s.recipe.scale_inputs)
            for s in (self, earlier)
        )
        return mine == theirs

    def new_trainer(self) -> Trainer:
        require_at_most(self.architecture.parameters, MAX_PARAMETERS, "weights in one network")
        return Trainer(
            self.architecture,
            self.recipe,
            [self.seed],
            scoring=self.scoring,
            dtype=self.dtype,
            alone=True,
        )


class SingleFit:
    """A trainer, and the scalings between it and the user's columns."""

    def __init__(self, setup: Setup, rows: Rows, *, streaming: bool) -> None:
        self.setup, self.trainer = setup, setup.new_trainer()
        self.inputs, self.targets = self._measure(rows)
        self._scaling_is_open = streaming
        self._start = self.trainer.parameters()
        # The last and the highest loss of the latest call to `train`.
        self.loss = self._peak = math.nan

    def _measure(self, rows: Rows) -> tuple[Scaling | None, Scaling | None]:
        recipe, inputs, targets = self.setup.recipe, None, None
        if recipe.scale_inputs:
            inputs = Scaling.standard(rows.inputs, rows.weights)
        if recipe.scale_target and self.setup.scoring == "number":
            targets = Scaling.standard(rows.targets, rows.weights)
            if self.setup.architecture.output == "exp":
                targets = targets.uncentered()
        return inputs, targets

    def raw_parameters(self) -> Array:
        """Flat parameters that apply to the user's own columns."""
        parameters: Array = self.trainer.parameters()[0]
        if not (self.inputs or self.targets):
            return parameters
        pairs = (scaling.pair if scaling else None for scaling in (self.inputs, self.targets))
        raw = fold(self.setup.architecture, parameters, *pairs)
        return raw.astype(self._raw_dtype, copy=False)

    @property
    def _raw_dtype(self) -> np.dtype[Any]:
        needs_digits = any(s and s.has_large_offsets for s in (self.inputs, self.targets))
        return np.dtype(float) if needs_digits else self.setup.dtype

    def set_raw_parameters(self, raw: Array, *, keep_optimizer: bool) -> None:
        pairs = (
            scaling.inverse_pair if scaling else None for scaling in (self.inputs, self.targets)
        )
        self._start = fold(self.setup.architecture, raw, *pairs)[None]
        self._scaling_is_open = False
        if not keep_optimizer:
            self.trainer = self.setup.new_trainer()
        self.trainer.set_parameters(self._start)

    def go_on(self, setup: Setup, rows: Rows, *, streaming: bool) -> None:
        """Get ready for more training, on any rows, with a setup that `continues` this one."""
        if setup.recipe != self.setup.recipe:
            self.setup, self.trainer.recipe = setup, setup.recipe
            self.trainer.runs["lr"], self.trainer.runs["l2"] = setup.recipe.lr, setup.recipe.l2
        if rows.is_sparse and self.inputs and self.inputs.centered:
            raw, self.inputs = self.raw_parameters(), self.inputs.uncentered()
            self.set_raw_parameters(raw, keep_optimizer=True)
        if not streaming:
            self._scaling_is_open = False
            self.trainer.runs["lr"] = setup.recipe.lr
        elif self._scaling_is_open:
            self._learn_scaling(rows)
        # A plateau of the last fit says nothing about this one, but a stream's plateaus count.
        if self.trainer.converged[0] or not (streaming or self._can_resume_search(rows)):
            self.trainer.set_parameters(self.trainer.parameters())

    def _learn_scaling(self, rows: Rows) -> None:
        inputs, targets = self._measure(rows)
        if self.inputs and inputs and inputs.centered == self.inputs.centered:
            self.inputs = self.inputs.merged(inputs, self.setup.dtype)
        if self.targets and targets:
            self.targets = self.targets.merged(targets, rows.targets.dtype)
        self._scaling_is_open = self.trainer.runs["rows_seen"][0] < ROWS_TO_SETTLE_SCALING

    def _can_resume_search(self, rows: Rows) -> bool:
        """L-BFGS may keep its memory only if the function that it minimizes is the same."""
        if self.setup.recipe.optimizer != "lbfgs":
            return False
        loss, _ = self.trainer.gradient(self.examples(rows))
        return bool(loss[0] == self.trainer.runs["best_loss"][0])

    def examples(self, rows: Rows) -> Examples:
        inputs, targets, pair = rows.inputs, rows.targets, self.inputs.pair if self.inputs else None
        if self.targets:
            targets = (targets - self.targets.centers) / self.targets.scales
        if pair and rows.is_sparse:
            entries = inputs.data / pair[1][inputs.indices]
            inputs = type(inputs)((entries, inputs.indices, inputs.indptr), inputs.shape)
            pair = None
        return Examples.of(
            inputs, targets, weights=rows.weights, scaling=pair, dtype=self.setup.dtype
        )

    def outputs(self, inputs: Array) -> Array:
        """The last layer's values (rows, outputs) on dense rows, in the user's own units."""
        scaling = self.inputs.pair if self.inputs else None
        examples = Examples.of(inputs, scaling=scaling, dtype=self.setup.dtype)
        outputs = self.trainer.evaluate(examples, outputs=True).outputs
        assert outputs is not None
        outputs = outputs.astype(self._raw_dtype, copy=False)
        if self.targets:
            outputs *= self.targets.scales
            outputs += self.targets.centers
        return np.asarray(outputs[0])

    def train(
        self, training: Examples, epochs: int, validation: Examples | None, *, singly: bool
    ) -> Iterator[History]:
        """Train until the stopping rule says so. Each History holds some epochs, as flat arrays."""
        work = work_of(self.setup.architecture, training.rows, self.setup.recipe.batch_size)
        stretch = 1 if singly else min(max(_STRETCH_WORK // work, 1), _STRETCH_EPOCHS)
        run = self.trainer.runs[0]
        goal, self._peak = int(run["epochs"]) + epochs, 0.0
        while (before := int(run["epochs"])) < goal and not self.trainer.converged[0]:
            history = self.trainer.advance(training, min(stretch, goal - before), validation)
            done = int(run["epochs"]) - before
            if self.trainer.diverged[0]:
                raise divergence(self.setup.recipe, int(run["epochs"]), run["loss"])
            history = History(*(c[0, :done] for c in vars(history).values() if c is not None))
            # L-BFGS takes no step from a point that is good enough.
            losses = history.loss.tolist() or [float(run["best_loss"])]
            self.loss, self._peak = losses[-1], max(self._peak, *losses)
            yield history

    def has_stalled(self, training: Examples) -> bool:
        floor = constant_loss(training, self.setup.architecture.output)
        return floor > 0 and self.loss > STALLED_SHARE * floor

    def require_sound(self, training: Examples, probe: Rows | None) -> None:
        """Raise if training blew up. A few `probe` rows show the very last step's effect."""
        last, peak = self.loss, self._peak
        if probe:
            now = float(self.trainer.evaluate(self.examples(probe)).loss[0])
            if now > BLOW_UP * last or math.isnan(now):
                last = peak = max(now, peak)
        if peak < _HARMLESS_LOSS:
            return
        untrained = self.setup.new_trainer()
        untrained.set_parameters(self._start)
        floor = constant_loss(training, self.setup.architecture.output)
        start = max(float(untrained.evaluate(training).loss[0]), floor)
        if not math.isfinite(peak) or (peak > BLOW_UP * start and last > STALLED_SHARE * floor):
            raise divergence(self.setup.recipe, int(self.trainer.runs["epochs"][0]), peak)
