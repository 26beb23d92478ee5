import json

import numpy as np
import pytest

import separatrix as sx
from tests.ctrl_c import ctrl_c_at


@pytest.mark.parametrize("search", ["Fewest mistakes", "Looking for the largest margin"])
def test_ctrl_c_in_one_search_ends_them_all(search):
    network = sx.synthesize("xor")
    with ctrl_c_at(search), pytest.raises(KeyboardInterrupt):
        sx.learned_features(network)


def test_xor_becomes_separable_with_the_margin_worked_out_by_hand():
    # The hidden layer sends the rows to (0, 0), (1, 0) and (2, 1). The middle one is
    # 1 / sqrt(5) from the line through the others.
    hidden = sx.Layer.exact([[1, 1], [1, 1]], [0, -1], "relu")
    network = sx.Network((hidden, sx.Layer.exact([[1, -2]], [0], "identity")))
    result = sx.learned_features(network, "xor")
    inputs, layer = result.layers
    assert (inputs.separable, inputs.mistakes, inputs.margin) == (False, (1, 1), None)
    assert (layer.separable, layer.margin) == (True, pytest.approx(0.5 / 5**0.5))
    assert "not separable, 1 mistake" in repr(result)
    assert json.loads(json.dumps(result.to_json()))["layers"][1]["mistakes"] == [0, 0]


def test_the_margin_of_many_classes_is_that_of_the_closest_pair():
    network = sx.Network((sx.Layer(np.ones((3, 1)), np.zeros(3), "softmax"),))
    result = sx.learned_features(network, [[0], [4], [5], [6.5]], ["a", "b", "b", "c"])
    assert result.layers[0].margin == pytest.approx(0.75)


def test_the_last_layer_is_never_said_to_need_more_mistakes_than_the_model_makes():
    fitted = sx.train("iris", hidden=(2,))
    inputs, last = sx.learned_features(fitted).layers
    assert inputs.separable is False
    assert 1 <= inputs.mistakes[1] <= 3
    assert last.mistakes[1] <= round(150 * (1 - fitted.train_score))


def test_a_numeric_target_gets_the_score_of_a_linear_fit():
    x = np.linspace(-1, 1, 41)[:, None]
    hidden = sx.Layer.exact([[1], [-1], [0]], [0, 0, 0], "relu")
    network = sx.Network((hidden, sx.Layer.exact([[1, 1, 0]], [0], "identity")))
    scores = [layer.score for layer in sx.learned_features(network, x, abs(x[:, 0])).layers]
    assert scores == pytest.approx([0, 1], abs=1e-9)


def test_a_dead_layer_loses_the_smaller_class():
    dead = sx.Layer(np.zeros((3, 2)), np.zeros(3), "relu")
    network = sx.Network((dead, sx.Layer(np.ones((1, 3)), np.zeros(1), "sigmoid")))
    result = sx.learned_features(network, "and")
    assert [layer.mistakes for layer in result.layers] == [(0, 0), (1, 1)]
    assert len(sx.plot.layers(result).axes) == 2


def test_a_saved_model_and_an_estimator_are_read(tmp_path):
    sx.synthesize("xor", out=tmp_path / "xor.json")
    assert sx.learned_features(tmp_path / "xor.json", "xor").layers[1].separable
    X = np.random.default_rng(0).normal(size=(40, 2))
    estimator = sx.MLPClassifier((8,), max_iter=2_000).fit(X, X[:, 0] > 0)
    assert sx.learned_features(estimator, X, X[:, 0] > 0).layers[0].separable
