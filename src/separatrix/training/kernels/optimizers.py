"""Each optimizer, as one fused pass over the flat parameters. Both layouts use these."""

import math
from typing import Any

from separatrix.training.kernels.compiler import kernel
from separatrix.training.kernels.simd import filled, if_above, sqrt

OPTIMIZERS = ("adam", "sgd", "rmsprop", "lbfgs")
ADAM, SGD, RMSPROP, LBFGS = range(len(OPTIMIZERS))

# A block's memory is these planes, each with one entry per parameter.
WEIGHTS, GRADIENT, VELOCITY, SQUARES, KEPT = range(5)
PLANES = 5


@kernel
def begin_step(settings: Any, run: Any, rate: Any) -> Any:
    """The step's rate and epsilon. Worked out early, their root and division overlap other work."""
    if settings.optimizer != ADAM:
        return rate, settings.epsilon
    run.momentum_power *= settings.momentum
    run.square_power *= settings.square_decay
    correction = math.sqrt(1 - run.square_power)
    epsilon = settings.epsilon * (correction if settings.epsilon_after_correction else 1.0)
    return rate * (correction / (1 - run.momentum_power)), epsilon


@kernel
def update(
    settings: Any, block: Any, penalized: Any, step: Any, l2: Any, shrink: Any, mean_factor: Any
) -> Any:
    """Take one step and clear the gradient. Returns the penalty before the step, lane by lane.

    `mean_factor` turns the gradient's sum over rows into a mean, and `shrink` is AdamW's
    decay. L-BFGS takes its steps elsewhere, and here only has its gradient finished.
    """
    size, kind = settings.plane_vectors, settings.optimizer
    weights, gradient = block + WEIGHTS * size, block + GRADIENT * size
    velocity, squares = block + VELOCITY * size, block + SQUARES * size
    rate, epsilon = step
    zero = filled(rate, 0.0)
    momentum, square_decay = settings.momentum, settings.square_decay
    l1, nesterov, any_penalty = settings.l1, settings.nesterov, settings.any_penalty
    penalty = zero
    for i in range(size):
        w, g = weights[i], gradient[i] * mean_factor
        if any_penalty:
            size_of_w = w * penalized[i]
            sign = if_above(size_of_w, 0.0, l1, 0.0) - if_above(-size_of_w, 0.0, l1, 0.0)
            g += l2 * size_of_w + sign
            penalty += (0.5 * l2 * size_of_w + sign) * size_of_w
            w -= shrink * size_of_w
        if kind == LBFGS:
            gradient[i] = g
            continue
        gradient[i] = zero
        if kind == SGD:
            v = velocity[i] = momentum * velocity[i] - rate * g
            weights[i] = w + (momentum * v - rate * g if nesterov else v)
            continue
        s = squares[i] = square_decay * squares[i] + (1 - square_decay) * g * g
        if kind == ADAM:
            g = velocity[i] = momentum * velocity[i] + (1 - momentum) * g
        weights[i] = w - rate * g / (sqrt(s) + epsilon)
    return penalty
