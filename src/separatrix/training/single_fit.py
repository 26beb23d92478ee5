"""One network trained on raw arrays, over one call or many. The MLP estimators are built on it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from separatrix.core.arrays import Array
from separatrix.core.errors import DivergenceError, require_at_most
from separatrix.core.network import Architecture
from separatrix.core.recipe import Recipe
from separatrix.training.engine import History, Trainer, work_of
from separatrix.training.examples import Examples, Scoring
from separatrix.training.health import BLOW_UP, STALLED_SHARE, constant_loss, divergence
from separatrix.training.kernels.records import CONVERGED, DIVERGED, RUNNING
from separatrix.training.plan import MAX_PARAMETERS
from separatrix.training.rows import Rows
from separatrix.training.scaling import Scaling, fold

# A stream's first batch may be one row, so its scaling goes on learning for this many.
ROWS_TO_SETTLE_SCALING = 10_000
# A stretch of epochs takes a few hundredths of a second, so an interrupt loses little.
_STRETCH_WORK, _STRETCH_EPOCHS = 4 * 10**8, 10_000
# A loss below this has not blown up, whatever it started from.
_HARMLESS_LOSS = 10.0
_PROBE_ROWS = 64


@dataclass(frozen=True)
class Setup:
    architecture: Architecture
    recipe: Recipe
    scoring: Scoring
    seed: int
    dtype: np.dtype[Any]

    def continues(self, earlier: "Setup") -> bool:
        """Whether the optimizer's state and the scaling still mean the same."""
        return (
            self.architecture == earlier.architecture
            and self.dtype == earlier.dtype
            and self.recipe.optimizer == earlier.recipe.optimizer
            and self.recipe.scale_inputs == earlier.recipe.scale_inputs
        )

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
        # Where the run began, and where the latest call to `train` did.
        self._start = self._before = self.trainer.parameters()
        # The last and the highest loss of that call.
        self.loss = self._peak = math.nan
        # What `raw_parameters` gave, until the trainer's weights change.
        self._raw: Array | None = None

    def _measure(self, rows: Rows) -> tuple[Scaling | None, Scaling | None]:
        recipe, inputs, targets = self.setup.recipe, None, None
        if recipe.scale_inputs:
            inputs = Scaling.standard(rows.inputs, rows.weights)
        if recipe.scale_target and self.setup.scoring == "number":
            targets = Scaling.standard(rows.targets, rows.weights)
            if self.setup.architecture.output == "exp":
                targets = targets.uncentered()
        return inputs, targets

    @property
    def converged(self) -> bool:
        return bool(self.trainer.runs[0]["status"] == CONVERGED)

    def raw_parameters(self) -> Array:
        """Flat parameters that apply to the user's own columns."""
        raw: Array = self.trainer.parameters()[0]
        if self.inputs or self.targets:
            pairs = (scaling.pair if scaling else None for scaling in (self.inputs, self.targets))
            raw = fold(self.setup.architecture, raw, *pairs).astype(self._raw_dtype, copy=False)
        self._raw = raw
        return raw.copy()

    def stands_at(self, raw: Array) -> bool:
        """Whether these are the `raw_parameters` that it last gave, and it has not moved since."""
        return self._raw is not None and np.array_equal(raw, self._raw)

    @property
    def _raw_dtype(self) -> np.dtype[Any]:
        if self.setup.dtype == np.float32 and all(
            scaling.folds_in_float32 for scaling in (self.inputs, self.targets) if scaling
        ):
            return self.setup.dtype
        return np.dtype(float)

    def set_raw_parameters(self, raw: Array, *, keep_optimizer: bool) -> None:
        pairs = (
            scaling.inverse_pair if scaling else None for scaling in (self.inputs, self.targets)
        )
        self._start, self._raw = fold(self.setup.architecture, raw, *pairs)[None], None
        self._scaling_is_open = False
        if not keep_optimizer:
            self.trainer = self.setup.new_trainer()
        self.trainer.set_parameters(self._start)

    def go_on(self, setup: Setup, rows: Rows, *, streaming: bool) -> None:
        """Get ready for more training, on any rows, with a setup that `continues` this one."""
        self._raw = None
        if setup is not self.setup and setup.recipe != self.setup.recipe:
            self.setup, self.trainer.recipe = setup, setup.recipe
            self.trainer.runs["lr"], self.trainer.runs["l2"] = setup.recipe.lr, setup.recipe.l2
        if rows.is_sparse and self.inputs and self.inputs.centered:
            raw, self.inputs = self.raw_parameters(), self.inputs.uncentered()
            self.set_raw_parameters(raw, keep_optimizer=True)
        if streaming:
            if self._scaling_is_open:
                self._learn_scaling(rows)
            # A stream's plateaus count across calls, until a fit or a plateau has chosen weights.
            starts_anew = self.trainer.runs[0]["has_kept"]
        else:
            self._scaling_is_open = False
            self.trainer.runs["lr"] = setup.recipe.lr
            starts_anew = self.converged or not self._can_resume_search(rows)
        if starts_anew:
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
        run, stretch = self.trainer.runs[0], 1
        if epochs > 1 and not singly:
            work = work_of(self.setup.architecture, training.rows, self.setup.recipe.batch_size)
            stretch = min(max(_STRETCH_WORK // work, 1), _STRETCH_EPOCHS)
        goal = int(run["epochs"]) + epochs
        self._before, self._peak = self.trainer.parameters(), 0.0
        while (done := int(run["epochs"])) < goal and run["status"] == RUNNING:
            self._raw = None
            history = self.trainer.advance(training, min(stretch, goal - done), validation)
            if run["status"] == DIVERGED:
                raise self.divergence(run["loss"])
            made = int(run["epochs"]) - done
            history = History(*[c[0, :made] for c in vars(history).values() if c is not None])
            # L-BFGS takes no step from a point that is good enough.
            losses = history.loss.tolist() or [float(run["best_loss"])]
            self.loss, self._peak = losses[-1], max(self._peak, *losses)
            yield history

    def divergence(self, loss: float) -> DivergenceError:
        """The error to raise. The optimizer's moments are spoilt, so they are dropped."""
        error = divergence(self.setup.recipe, int(self.trainer.runs[0]["epochs"]), loss)
        self.trainer, self._raw = self.setup.new_trainer(), None
        return error

    def has_stalled(self, training: Examples) -> bool:
        floor = constant_loss(training, self.setup.architecture.output)
        return floor > 0 and self.loss > STALLED_SHARE * floor

    def require_sound(self, training: Examples, rows: Rows | None) -> None:
        """Raise if training blew up. With its `rows`, the very last step's effect counts too."""
        last, peak = self.loss, self._peak
        # A few rows raise the suspicion cheaply, but they may be unlike the rest.
        if rows and self._loss_has_leapt(self.examples(rows.take(slice(_PROBE_ROWS)))):
            now = float(self.trainer.evaluate(training).loss[0])
            if not now <= BLOW_UP * last:
                last = peak = max(now, peak)
        if peak < _HARMLESS_LOSS:
            return
        floor = constant_loss(training, self.setup.architecture.output)
        if not math.isfinite(peak) or (
            last > STALLED_SHARE * floor and peak > BLOW_UP * max(self._fair_loss(training), floor)
        ):
            raise self.divergence(peak)

    def _loss_has_leapt(self, examples: Examples) -> bool:
        return not self.trainer.evaluate(examples).loss[0] <= BLOW_UP * self.loss

    def _fair_loss(self, training: Examples) -> float:
        """What these rows cost before training. Rows that surprise a network are no blow-up.

        A stream can also blow up a little in each call, and then its weights show it.
        """
        size = np.abs(self.trainer.parameters()).max()
        has_run_away = size > BLOW_UP**2 * np.abs(self._start).max()
        starts = [self._start] if has_run_away else [self._start, self._before]
        return max(self._epoch_loss(start, training) for start in starts)

    def _epoch_loss(self, parameters: Array, training: Examples) -> float:
        """The loss of an epoch that stood still here. Each of its batches pays the penalty."""
        trainer, recipe = self.setup.new_trainer(), self.setup.recipe
        trainer.set_parameters(parameters)
        loss = float(trainer.evaluate(training).loss[0])
        penalty = float(trainer.gradient(training)[0][0]) - loss
        return loss + max(penalty, 0) * math.ceil(training.rows / recipe.batch_size)
