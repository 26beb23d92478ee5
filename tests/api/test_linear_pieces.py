from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest

from separatrix.api.linear_pieces import linear_pieces
from separatrix.api.sawtooth import sawtooth
from separatrix.core.encoding import Encoding, NumberInput, NumberTarget
from separatrix.core.errors import InputError
from separatrix.core.model import Model
from separatrix.core.network import Layer, Network


def one_layer(weights, biases, outputs, activation="relu"):
    hidden = Layer.exact([[w] for w in weights], biases, activation)
    return Network((hidden, Layer.exact([outputs], [0], "identity")))


def test_corners_that_cancel_are_not_counted():
    assert linear_pieces(one_layer([1, -1], [0, 0], [1, -1])).count == 1
    assert linear_pieces(one_layer([1, -1], [0, 0], [1, 1])).corners == (0,)


def test_a_models_corners_are_in_the_units_of_its_column():
    encoding = Encoding((NumberInput("x", 10, 0.3),), (NumberTarget("y"),))
    result = linear_pieces(Model(encoding, one_layer([3], [-1], [1])))
    assert result.to_json()["corners"] == ["101/10"]
    assert "Exactly 2 linear pieces on the whole line" in repr(result)


@pytest.mark.parametrize("activation", ["relu", "leaky-relu"])
@pytest.mark.parametrize("output", ["identity", "relu"])
def test_the_exact_forward_pass_bends_at_the_corners_and_nowhere_else(activation, output):
    random = np.random.default_rng(0)
    for _ in range(15):
        shapes = [(4, 1, activation), (3, 4, activation), (1, 3, output)]
        network = Network(
            tuple(
                Layer.exact(random.integers(-3, 4, (m, n)), random.integers(-3, 4, m), kind)
                for m, n, kind in shapes
            )
        )
        result = linear_pieces(network)
        knots = [Fraction(-(10**12)), *result.corners, Fraction(10**12)]
        slopes = []
        for low, high in pairwise(knots):
            x = np.array([low + (high - low) * Fraction(i, 6) for i in range(7)])
            (slope,) = set(np.diff(network(x[:, None])[:, 0]) / np.diff(x))
            slopes.append(slope)
        assert all(before != after for before, after in pairwise(slopes))
        assert result.count <= result.bound


@pytest.mark.parametrize("depth", [1, 2, 5, 8])
def test_both_sawteeth_are_the_same_zigzag(depth):
    result = sawtooth(depth)
    assert result.deep.architecture.hidden == (2,) * depth
    assert result.deep_pieces.corners == tuple(Fraction(i, 2**depth) for i in range(1, 2**depth))
    assert result.shallow_pieces.corners == result.deep_pieces.corners
    x = np.random.default_rng(0).random((200, 1))
    zigzag = 1 - abs(x * 2**depth % 2 - 1)
    np.testing.assert_allclose(result.deep(x), zigzag, atol=1e-8)
    np.testing.assert_allclose(result.shallow(x), zigzag, atol=1e-8)
    assert f"at least {2**depth - 1} ReLU" in repr(result)
    assert result.to_json()["shallow"]["pieces"] == 2**depth


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sawtooth(0), "1 or more"),
        (lambda: sawtooth(2.5), "whole number"),
        (lambda: sawtooth(40), "limit"),
        (lambda: linear_pieces(one_layer([1], [0], [1], "tanh")), "hidden units that are ReLU"),
        (lambda: linear_pieces(one_layer([1], [0], [1]), (1, 0)), "low below high"),
        (lambda: linear_pieces(3), "a Model, a Network"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()
