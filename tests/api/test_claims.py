"""Whatever `separate` or `synthesize` claims, `verify` accepts, and only for the same data."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import separatrix as sx

CELLS = st.integers(-2, 2) | st.floats(-1e30, 1e30) | st.sampled_from([0.1, 0.2, 0.3, 1e-300])
TABLES = st.integers(1, 3).flatmap(
    lambda columns: st.lists(
        st.tuples(st.lists(CELLS, min_size=columns, max_size=columns), st.integers(0, 2)),
        min_size=2,
        max_size=8,
    )
)
FUNCTIONS = st.integers(1, 4).flatmap(lambda n: st.text("01", min_size=2**n, max_size=2**n))


@given(TABLES, st.booleans())
def test_every_separation_is_accepted(table, bias):
    inputs, labels = np.array([row for row, _ in table], float), [label for _, label in table]
    proof = sx.separate(inputs, labels, bias=bias).to_proof()
    assert sx.verify(json.loads(json.dumps(proof)), inputs, labels).accepted


@pytest.mark.parametrize("method", ["auto", "lookup"])
@given(FUNCTIONS, st.sampled_from(["step", "relu", "sigmoid", "tanh"]))
def test_every_synthesized_network_is_accepted(tmp_path_factory, method, bits, activation):
    model = tmp_path_factory.getbasetemp() / "claimed.json"
    sx.synthesize(f"bits:{bits}", method=method, activation=activation, out=model)
    assert sx.verify(model, f"bits:{bits}").accepted
    assert not sx.verify(model, f"bits:{1 - int(bits[0])}{bits[1:]}").accepted
