from dataclasses import replace

import numpy as np
import pytest

from separatrix.checks.whole_steps import computes_table, float_layers
from separatrix.core.network import Layer, Network
from separatrix.core.truth_table import all_rows
from tests.boolean_functions import table_of


def unit(weights, bias, activation="step"):
    return Network((Layer.exact([weights], [bias], activation),))


@pytest.mark.parametrize("size", [1, 2**22, 2**25, 2**49])
def test_a_difference_of_one_counts_at_any_size(size):
    layers = float_layers(unit([size, -size - 1], 0))
    assert computes_table(layers, table_of(all_rows(2), [1, 0, 1, 0]))
    assert not computes_table(layers, table_of(all_rows(2), [1, 0, 1, 1]))


@pytest.mark.parametrize(
    "network", [unit([2**53, 1], 0), unit(["1/3", 1], 0), unit([1, 1], 0, "tanh")]
)
def test_other_networks_are_left_to_the_general_check(network):
    assert float_layers(network) is None


def test_a_relu_that_grows_past_float32_is_read_in_float64():
    hidden = Layer.exact([[2**12 + 1, 0], [0, 2**12]], [0, 0], "relu")
    # On 11 the sum is (2^12 + 1)(1 - 2^12) + 2^24 - 2, which is -1.
    last = Layer.exact([[1 - 2**12, 2**12]], [-2], "sigmoid")
    layers = float_layers(Network((hidden, last)))
    assert layers[1].weights.dtype == np.float64
    assert computes_table(layers, table_of(all_rows(2), [0, 1, 0, 0]))


def test_one_wrong_cell_in_a_large_table_is_seen_unless_it_is_a_dont_care():
    rows = all_rows(17)
    table, layers = table_of(rows, rows.sum(axis=1) >= 9), float_layers(unit([1] * 17, -9))
    for last, is_right in [(1, True), (0, False), (-1, True)]:
        outputs = np.vstack([table.outputs[:-1], [[last]]])
        assert computes_table(layers, replace(table, outputs=outputs)) == is_right
