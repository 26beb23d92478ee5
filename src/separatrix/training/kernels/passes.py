"""One pass over the rows: load a chunk, go forward, take the loss, go backward, step."""

from typing import Any

from separatrix.training.kernels.activations import activate, drop_out
from separatrix.training.kernels.compiler import inlined, kernel
from separatrix.training.kernels.dense import add_gradient, backward, forward
from separatrix.training.kernels.gather import gather, prefetch_rows, spread
from separatrix.training.kernels.losses import apply_loss, count_errors
from separatrix.training.kernels.optimizers import GRADIENT, begin_step, update
from separatrix.training.kernels.pointers import lanes_of, scalars
from separatrix.training.kernels.records import KNOBS
from separatrix.training.kernels.simd import at_least, filled, total
from separatrix.training.kernels.sparse import add_sparse_gradient, sparse_forward

RATE, L2, RANDOM_BITS, MEAN_LOSS, ERROR_TOTAL, WEIGHT_TOTAL = range(KNOBS)


@inlined
def _load_chunk(
    layers: Any,
    rows: Any,
    sparse: Any,
    work: Any,
    seeds: int,
    shuffled: bool,
    start: int,
    count: int,
    slots: int,
) -> None:
    """Put `count` rows and their targets in the lanes. Lanes that are left over get no weight."""
    width, outputs, lanes = layers[0].inputs, layers[len(layers) - 1].units, lanes_of(work.values)
    values, targets, picks = work.values, work.targets, work.picks
    if seeds > 1 and not shuffled:
        spread(rows.inputs + start * width, width, values, slots)
        if rows.has_targets:
            spread(rows.targets + start * (outputs + 1), outputs + 1, targets, slots)
    else:
        used = count * seeds
        for i in range(slots * lanes):
            position = start * seeds + min(i, used - 1)
            picks[i] = work.order[position] if shuffled else position
        if sparse is None:
            gather(rows.inputs, width, picks, values, slots)
        if rows.has_targets:
            gather(rows.targets, outputs + 1, picks, targets, slots)
            for i in range(used, slots * lanes):
                scalars(targets + outputs * slots)[i] = 0
        if shuffled and sparse is None and rows.count_ * width > 1 << 16:
            following = work.order + (start + count) * seeds
            ahead = min(count, rows.count_ - start - count) * seeds
            prefetch_rows(rows.inputs, width, following, ahead)
            prefetch_rows(rows.targets, outputs + 1, following, ahead)
    if rows.has_scaling:
        for column in range(width):
            center, factor = rows.scaling[column], rows.scaling[width + column]
            for i in range(column * slots, (column + 1) * slots):
                values[i] = (values[i] - center) * factor


@kernel
def _add_exactly(sum_: Any, lost: Any, term: Any) -> Any:
    """Kahan's summation, since float32 would lose a long table's last terms."""
    term -= lost
    grown = sum_ + term
    return grown, (grown - sum_) - term


@kernel
def _copy_outputs(
    values: Any, outputs: Any, seeds: int, rows: int, units: int, count: int, slots: int
) -> None:
    """From [unit][row][seed] to [seed][row][unit]."""
    stride = slots * lanes_of(values)
    for seed in range(seeds):
        for row in range(count):
            source, place = scalars(values) + (row * seeds + seed), (seed * rows + row) * units
            for unit in range(units):
                outputs[place + unit] = source[unit * stride]


@inlined
def _forward(
    settings: Any,
    layers: Any,
    block: Any,
    rows: Any,
    sparse: Any,
    work: Any,
    slots: int,
    learn: bool,
) -> None:
    for depth in range(len(layers)):
        layer = layers[depth]
        inputs, ones_at = work.values + layer.values_at * slots, layer.inputs * slots
        units_at = (layer.values_at + layer.inputs + 1) * slots
        z, slopes = work.values + units_at, work.slopes + units_at
        if sparse is not None and depth == 0:
            line, count = scalars(work.slopes + units_at), slots * lanes_of(z)
            sparse_forward(
                layer, scalars(block), rows.inputs, sparse, work.picks, scalars(z), line, count
            )
        else:
            for slot in range(slots):
                inputs[ones_at + slot] = filled(inputs[0], 1.0)
            forward(layer, block, inputs, z, slots)
        if depth < len(layers) - 1 and not layer.fused:
            activate(layer.activation, layer.leak, z, slopes, layer.units * slots)
            if learn and settings.dropout > 0:
                bits = work.knobs + RANDOM_BITS
                drop_out(settings.dropout, bits, z, slopes, layer.units * slots)


@inlined
def _backward(
    settings: Any, layers: Any, block: Any, rows: Any, sparse: Any, work: Any, slots: int
) -> None:
    gradient = block + GRADIENT * settings.plane_vectors
    for depth in range(len(layers) - 1, -1, -1):
        layer = layers[depth]
        inputs_at = layer.values_at * slots
        units_at = inputs_at + (layer.inputs + 1) * slots
        inputs, deltas = work.values + inputs_at, work.slopes + units_at
        if sparse is not None and depth == 0:
            line, count = scalars(work.values + units_at), slots * lanes_of(deltas)
            add_sparse_gradient(
                layer,
                scalars(gradient),
                rows.inputs,
                sparse,
                work.picks,
                scalars(deltas),
                line,
                count,
            )
        else:
            add_gradient(layer, gradient, inputs, deltas, slots)
        if depth > 0:
            slopes = work.slopes + inputs_at
            backward(
                layer, layers[depth - 1], block, deltas, slopes, -settings.value_vectors, slots
            )


@inlined
def run_pass(
    settings: Any,
    layers: Any,
    run: Any,
    block: Any,
    penalized: Any,
    rows: Any,
    sparse: Any,
    work: Any,
    learn: bool,
    shuffled: bool,
    still_loaded: bool,
    outputs: Any,
    keep_outputs: bool,
) -> None:
    """Train on every row once or, unless `learn`, only score them. Sums go to `work.knobs`.

    A batch goes through in chunks that fit the cache, and its gradient adds up across them.
    `still_loaded` says that the last pass was on the same rows, in the same order.
    """
    seeds, lanes, last = settings.seeds_per_block, lanes_of(block), layers[len(layers) - 1]
    batch_size = settings.batch_size if learn else rows.count_
    chunk_rows = settings.chunk_slots * (1 if seeds > 1 else lanes)
    zero = filled(block[0], 0.0)
    losses = errors = weights = losses_lost = errors_lost = weights_lost = zero
    for batch_start in range(0, rows.count_, batch_size):
        batch_end = min(batch_start + batch_size, rows.count_)
        weight, step = zero, (zero, 0.0)
        if learn:
            step = begin_step(settings, run, work.knobs[RATE])
        for start in range(batch_start, batch_end, chunk_rows):
            if work.stop[0]:
                return
            count = min(chunk_rows, batch_end - start)
            slots = (count * seeds + lanes - 1) // lanes
            if not (still_loaded and count == rows.count_):
                _load_chunk(layers, rows, sparse, work, seeds, shuffled, start, count, slots)
            _forward(settings, layers, block, rows, sparse, work, slots, learn)
            outputs_at = (last.values_at + last.inputs + 1) * slots
            values, deltas = work.values + outputs_at, work.slopes + outputs_at
            loss = apply_loss(
                settings.loss, last.activation, values, deltas, work.targets, last.units, slots
            )
            losses, losses_lost = _add_exactly(losses, losses_lost, loss * settings.loss_scale)
            chunk_weight = zero
            for slot in range(slots):
                chunk_weight += work.targets[last.units * slots + slot]
            weight += chunk_weight
            weights, weights_lost = _add_exactly(weights, weights_lost, chunk_weight)
            if learn:
                _backward(settings, layers, block, rows, sparse, work, slots)
                continue
            wrong = count_errors(settings.scoring, values, work.targets, last.units, slots)
            errors, errors_lost = _add_exactly(errors, errors_lost, wrong)
            if keep_outputs:
                place = outputs + start * last.units
                _copy_outputs(values, place, seeds, rows.count_, last.units, count, slots)
        if learn:
            weight = at_least(weight if seeds > 1 else total(weight), 1e-20)
            l2 = work.knobs[L2] / weight if settings.l2_per_row else work.knobs[L2]
            mean_factor = settings.loss_scale / weight
            l2, shrink = (zero, work.knobs[RATE] * l2) if settings.l2_decoupled else (l2, zero)
            penalty = update(settings, block, penalized, step, l2, shrink, mean_factor)
            if settings.any_penalty:
                losses, losses_lost = _add_exactly(losses, losses_lost, penalty * weight)
    if seeds == 1:
        losses, errors, weights = total(losses), total(errors), total(weights)
    work.knobs[MEAN_LOSS], work.knobs[ERROR_TOTAL] = losses / weights, errors
    work.knobs[WEIGHT_TOTAL] = weights
