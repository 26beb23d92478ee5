"""The JAX peer: a whole run of Adam under `jit` and `lax.scan`, with `vmap` over seeds."""

from functools import partial
from itertools import pairwise

import jax
import jax.numpy as jnp

ACTIVATIONS = {"relu": jax.nn.relu, "tanh": jnp.tanh, "logistic": jax.nn.sigmoid}
ACTIVATIONS["sigmoid"] = jax.nn.sigmoid


def _start(key, widths):
    layers = []
    for inputs, units in pairwise(widths):
        key, own = jax.random.split(key)
        limit = (6 / (inputs + units)) ** 0.5
        weights = jax.random.uniform(own, (inputs, units), minval=-limit, maxval=limit)
        layers.append((weights, jnp.zeros(units)))
    return layers


def _logits(layers, x, activation):
    for weights, biases in layers[:-1]:
        x = ACTIVATIONS[activation](x @ weights + biases)
    return x @ layers[-1][0] + layers[-1][1]


def _loss(layers, x, y, activation):
    z = _logits(layers, x, activation)
    if z.shape[1] == 1:
        return jnp.mean(jax.nn.softplus(z[:, 0]) - z[:, 0] * y)
    return -jnp.mean(jnp.take_along_axis(jax.nn.log_softmax(z), y[:, None], axis=1))


def _train(key, x, y, orders, *, widths, activation, lr, epochs):
    """`orders` is (steps, batch) row numbers, or None for full batches."""

    def step(state, rows):
        layers, first, second, t = state
        batch = (x, y) if rows is None else (x[rows], y[rows])
        gradient = jax.grad(_loss)(layers, *batch, activation)
        first = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, first, gradient)
        second = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, second, gradient)
        rate = lr * jnp.sqrt(1 - 0.999**t) / (1 - 0.9**t)
        layers = jax.tree.map(
            lambda w, m, v: w - rate * m / (jnp.sqrt(v) + 1e-8), layers, first, second
        )
        return (layers, first, second, t + 1), None

    layers = _start(key, widths)
    zeros = jax.tree.map(jnp.zeros_like, layers)
    length = epochs if orders is None else None
    return jax.lax.scan(step, (layers, zeros, zeros, 1.0), orders, length)[0][0]


def accuracy(layers, x, y, activation):
    z = _logits(layers, x, activation)
    return jnp.mean((z[:, 0] >= 0 if z.shape[1] == 1 else z.argmax(axis=1)) == y)


def one_network(x, y, orders, **settings):
    """A function that trains one network. Its data and row orders are on the device already."""
    run, arguments = (
        jax.jit(partial(_train, **settings)),
        jax.device_put((jax.random.key(0), x, y, orders)),
    )
    return lambda: jax.block_until_ready(run(*arguments))


def many_seeds(x, y, seeds, **settings):
    """A function that trains every seed on full batches, and returns each one's accuracy."""

    def one(key):
        return accuracy(_train(key, x, y, None, **settings), x, y, settings["activation"])

    run, keys = jax.jit(jax.vmap(one)), jax.random.split(jax.random.key(0), seeds)
    return lambda: jax.block_until_ready(run(keys))
