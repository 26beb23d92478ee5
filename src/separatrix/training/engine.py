"""The one training engine. Fits, sweeps, diagnoses and the playground all advance a Trainer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from itertools import pairwise
from typing import Any

import numpy as np

from separatrix.core.arrays import Array
from separatrix.core.network import Architecture, Network
from separatrix.core.recipe import Recipe
from separatrix.training.examples import Examples, Scoring
from separatrix.training.kernels.epochs import DIFFERENTIATE, EVALUATE, TRAIN, run_blocks
from separatrix.training.kernels.lbfgs import MEMORY, SEARCH, take_lbfgs_steps
from separatrix.training.kernels.optimizers import GRADIENT, KEPT, PLANES, WEIGHTS
from separatrix.training.kernels.records import (
    ABSENT,
    CONVERGED,
    DIVERGED,
    RUN,
    RUNNING,
)
from separatrix.training.layout import (
    MAX_PARAMETERS_IN_SEED_LANES,
    Layout,
    aligned_zeros,
    layout_for,
    network_from,
)
from separatrix.training.settings import kernel_settings
from separatrix.training.starts import starting_parameters
from separatrix.training.threads import one_blas_thread, run_tasks, stop_flag, thread_count

# Work is counted in parameters times rows. Less than this is over before a thread has started.
_WORK_WORTH_SHARING = 10**7
# Less than this takes a few hundredths of a second, so Ctrl-C can wait for it.
_WORK_WORTH_WATCHING = 5 * 10**8
_ROW_OVERHEAD = 40
_POWERS = ["momentum_power", "square_power"]
_NO_HISTORY = np.empty((0, 0, 0, 0))


def work_of(architecture: Architecture, rows: int, batch_size: int) -> int:
    """One seed's epoch, in multiplications of a weight by a row. A step costs like 12 rows."""
    return (architecture.parameters + _ROW_OVERHEAD) * (rows + 12 * -(-rows // batch_size))


@dataclass(frozen=True, eq=False)
class History:
    """(seeds, epochs) each, for one call of `advance`. NaN after a seed has stopped."""

    loss: Array
    validation_loss: Array | None = None
    validation_error: Array | None = None


@dataclass(frozen=True, eq=False)
class Evaluation:
    """For each seed: the mean loss, and the share of wrong rows or the mean squared error."""

    loss: Array
    error: Array
    outputs: Array | None


class Trainer:
    """The state of training for some seeds of one architecture. It can be pickled in mid-run.

    A seed's run repeats bit for bit, whatever runs beside it and however its epochs are split
    between calls. `alone` marks a single fit, which is faster with rows in the lanes and so
    rounds differently. `runs` has a record for each seed, whose `lr` and `l2` may be changed.
    """

    def __init__(
        self,
        architecture: Architecture,
        recipe: Recipe,
        seeds: Sequence[int] | Array,
        *,
        scoring: Scoring,
        dtype: Any = np.float32,
        alone: bool = False,
        sparse: bool = False,
    ) -> None:
        self.architecture, self.recipe, self.scoring = architecture, recipe, scoring
        self.seeds = np.asarray(seeds, np.int64)
        self.dtype, self._alone = np.dtype(dtype), alone
        self._seeds_in_lanes = architecture.parameters <= MAX_PARAMETERS_IN_SEED_LANES and not (
            alone or sparse or recipe.optimizer == "lbfgs"
        )
        self._allocate()
        runs = self.runs
        runs["seed"], runs["lr"], runs["l2"] = self.seeds, recipe.lr, recipe.l2
        self.set_parameters(starting_parameters(architecture, recipe.init, self.seeds))

    def _allocate(self) -> None:
        layout = self._layout
        blocks, size = -(-len(self.seeds) // layout.seeds_per_block), layout.plane_size
        self._blocks = aligned_zeros((blocks, PLANES, size), self.dtype)
        self._runs = np.zeros((blocks, layout.seeds_per_block), RUN)
        self._runs["status"] = ABSENT
        self._runs[_POWERS] = 1, 1
        searching = blocks if self.recipe.optimizer == "lbfgs" else 0
        self._searches = np.zeros(searching, SEARCH)
        self._pairs = np.zeros((searching, MEMORY, 2, size), self.dtype)

    def __getstate__(self) -> dict[str, Any]:
        """Seed by seed, as the machine that loads it may have vectors of another length."""
        runs = self._runs.copy()
        runs[_POWERS] = self._runs[:, :1][_POWERS]
        return {name: value for name, value in vars(self).items() if name != "_layout"} | {
            "_runs": runs.reshape(-1)[: len(self.seeds)],
            "_blocks": [self._by_seed(self._blocks[:, plane]) for plane in range(PLANES)],
            "_pairs": self._pairs[..., : self.architecture.parameters],
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._allocate()
        self.runs[:], self._searches[:] = state["_runs"], state["_searches"]
        for power in _POWERS:  # Seeds that still run have taken the most steps.
            self._runs[power][:, 0] = self._runs[power].min(axis=1)
        for plane, values in enumerate(state["_blocks"]):
            self._fill_plane(plane, values)
        self._pairs[..., : self.architecture.parameters] = state["_pairs"]

    def _by_seed(self, planes: Array) -> Array:
        """A copy (seeds, parameters) of one plane of each block."""
        values = self._layout.by_seed(planes).copy()
        return values.reshape(self._runs.size, -1)[: len(self.seeds)]

    def _fill_plane(self, plane: int, values: Array) -> None:
        planes = self._layout.by_seed(self._blocks[:, plane])
        padded = np.zeros((self._runs.size, planes.shape[2]), self.dtype)
        padded[: len(self.seeds)] = values
        planes[...] = padded.reshape(planes.shape)

    @cached_property
    def _layout(self) -> Layout:
        return layout_for(self.architecture, self.dtype, self._seeds_in_lanes)

    @property
    def runs(self) -> Array:
        return self._runs.reshape(-1)[: len(self.seeds)]

    @property
    def diverged(self) -> Array:
        return np.asarray(self.runs["status"] == DIVERGED)

    @property
    def converged(self) -> Array:
        return np.asarray(self.runs["status"] == CONVERGED)

    def parameters(self) -> Array:
        """(seeds, parameters): where a seed stopped or did best on validation, else where it is."""
        return self._by_seed(self._chosen_weights())

    def network(self, index: int = 0) -> Network:
        block, lane = divmod(index, self._runs.shape[1])
        plane = KEPT if self._runs[block, lane]["has_kept"] else WEIGHTS
        parameters = self._layout.by_seed(self._blocks[:, plane])[block, lane]
        return network_from(self.architecture, parameters.copy())

    def first(self, count: int) -> "Trainer":
        """A new Trainer that starts where the first `count` seeds stand."""
        seeds, kind = self.seeds[:count], {"scoring": self.scoring, "dtype": self.dtype}
        trainer = Trainer(self.architecture, self.recipe, seeds, **kind, alone=self._alone)
        trainer.set_parameters(self.parameters()[:count])
        return trainer

    def set_parameters(self, parameters: Array) -> None:
        """Go on from these weights, with the optimizer's moments as they are."""
        self._fill_plane(WEIGHTS, parameters)
        runs = self.runs
        runs["status"], runs["has_kept"] = RUNNING, 0
        runs["best_loss"], runs["stalled_epochs"] = np.inf, 0
        self._searches[:] = 0

    def advance(
        self, examples: Examples, epochs: int, validation: Examples | None = None
    ) -> History:
        """Train each seed that has not stopped for up to this many more epochs."""
        if self.recipe.optimizer == "lbfgs":
            return self._advance_lbfgs(examples, epochs)
        before = self.runs["epochs"].copy()
        blocks, seeds = self._runs.shape
        history = np.empty((blocks, seeds, 3 if validation else 1, epochs))
        if (self.runs["status"] == RUNNING).any():
            self._run(TRAIN, self._runs, self._blocks, examples, validation, history)
        curves = history.reshape(blocks * seeds, -1, epochs)[: len(before)].transpose(1, 0, 2)
        if (done := self.runs["epochs"] - before).min() < epochs:
            curves[:, np.arange(epochs) >= done[:, None]] = np.nan
        return History(*curves)

    def evaluate(self, examples: Examples, *, outputs: bool = False) -> Evaluation:
        """Score `parameters()` on any rows. The outputs are (seeds, rows, outputs)."""
        runs, count = self._runs.copy(), len(self.seeds)
        blocks = self._blocks
        if runs["has_kept"].any():
            blocks = aligned_zeros(blocks.shape, self.dtype)
            blocks[:, WEIGHTS] = self._chosen_weights()
        shape = (*runs.shape, examples.rows * outputs, self.architecture.widths[-1])
        values = np.empty(shape, self.dtype)
        self._run(EVALUATE, runs, blocks, examples, outputs=values)
        scored = runs.reshape(-1)[:count]
        kept = values.reshape(runs.size, *shape[2:])[:count] if outputs else None
        return Evaluation(scored["loss"], scored["error"], kept)

    def gradient(self, examples: Examples) -> tuple[Array, Array]:
        """The penalized loss over all rows (seeds,), and its gradient (seeds, parameters)."""
        runs, blocks = self._runs.copy(), aligned_zeros(self._blocks.shape, self.dtype)
        blocks[:, WEIGHTS] = self._chosen_weights()
        self._run(DIFFERENTIATE, runs, blocks, examples)
        return runs.reshape(-1)["loss"][: len(self.seeds)], self._by_seed(blocks[:, GRADIENT])

    def _chosen_weights(self) -> Array:
        kept = self._runs["has_kept"]
        if not kept.any():
            return self._blocks[:, WEIGHTS]
        planes = self._blocks.reshape(len(kept), PLANES, -1, kept.shape[1])
        chosen = np.where(kept[:, None, :], planes[:, KEPT], planes[:, WEIGHTS])
        return chosen.reshape(len(kept), -1)

    def _advance_lbfgs(self, examples: Examples, epochs: int) -> History:
        goals = self.runs["epochs"] + epochs
        losses = np.full((len(goals), epochs), np.nan)
        tolerance = float(self.recipe.stopping.tolerance) if self.recipe.stopping else 0.0
        state = self._runs, self._searches, self._blocks, self._pairs
        while True:
            self._run(DIFFERENTIATE, self._runs, self._blocks, examples)
            if not take_lbfgs_steps(*state, tolerance, goals, losses):
                return History(losses)

    def _run(
        self,
        job: int,
        runs: Array,
        blocks: Array,
        examples: Examples,
        validation: Examples | None = None,
        history: Array = _NO_HISTORY,
        outputs: Array | None = None,
    ) -> None:
        """Share the blocks among threads, if the job is long enough to gain from it."""
        validation = validation or examples.nothing
        self._require_matching(examples, job)
        self._require_matching(validation, job)
        layout, recipe = self._layout, self.recipe
        if job == DIFFERENTIATE and recipe.optimizer != "lbfgs":
            recipe = replace(recipe, optimizer="lbfgs")
        settings = kernel_settings(layout, recipe, self.scoring, bool(runs["l2"].any()))
        layers = layout.layers if recipe.dropout or examples.sparse else layout.fused_layers
        results = np.empty(0, self.dtype) if outputs is None else outputs

        def run_part(part: slice) -> None:
            stop = stop_flag()
            run_blocks(
                *(job, settings, layers, runs[part], blocks[part]),
                layout.penalized(recipe.l2_on_biases),
                *(examples.dense, examples.sparse, validation.dense, validation.sparse),
                (*layout.scratch(examples.rows if job == TRAIN else 0), stop),
                history[part],
                results[part].reshape(-1),
            )
            if stop[0]:
                raise KeyboardInterrupt

        epochs = max(history.shape[3], 1)
        work = runs.size * epochs * work_of(self.architecture, examples.rows, recipe.batch_size)
        shares = min(len(runs), 4 * thread_count()) if thread_count() > 1 else 1
        with one_blas_thread(layout.uses_blas and not self._alone):
            if work < (_WORK_WORTH_SHARING if shares > 1 else _WORK_WORTH_WATCHING):
                run_part(slice(None))
                return
            edges = [len(runs) * share // shares for share in range(shares + 1)]
            tasks = [partial(run_part, slice(*edge)) for edge in pairwise(edges)]
            run_tasks(tasks, self._progress(epochs) if job == TRAIN else None)

    def _progress(self, epochs: int) -> Callable[[int], str]:
        start = self.runs["epochs"].mean()
        return lambda _: (
            f"Training {self.architecture}: {(self.runs['epochs'].mean() - start) / epochs:.0%}"
        )

    def _require_matching(self, examples: Examples, job: int) -> None:
        """Kernels check no bounds."""
        widths = self.architecture.widths
        outputs = (widths[-1], 0) if job == EVALUATE else (widths[-1],)
        if (
            (examples.width, examples.dtype) != (widths[0], self.dtype)
            or examples.outputs not in outputs
            or (examples.sparse is not None and self._seeds_in_lanes)
        ):
            raise ValueError(
                f"these examples do not suit a {self.dtype} {self.architecture} network"
            )


@cache
def compile_engine(dtype: np.dtype[Any]) -> None:
    """Compile or load the kernels now, so that a budget of seconds does not pay for that."""
    architecture = Architecture((1, 1), ("identity",))
    trainer = Trainer(architecture, Recipe("squared"), [0], scoring="number", dtype=dtype)
    trainer.evaluate(Examples.of(np.zeros((1, 1)), dtype=dtype))
