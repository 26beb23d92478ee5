import numpy as np
import pytest

from separatrix.checks.width import as_cube, edge_bound, pattern_bound
from separatrix.core.truth_table import all_rows
from tests.boolean_functions import negated_parity, table_of


@pytest.mark.parametrize(("inputs", "bound"), [(2, 2), (3, 2), (4, 3), (11, 5)])
def test_parity_changes_along_every_edge(inputs, bound):
    # Edges over those that majority cuts: 4/2, 12/6, 32/12 and 11,264/2,772.
    assert edge_bound(as_cube(negated_parity(inputs))) == bound


@pytest.mark.parametrize("inputs", range(1, 9))
def test_one_plane_is_never_said_to_need_two(inputs):
    rows, rng = all_rows(inputs), np.random.default_rng(inputs)
    for weights in [np.ones(inputs), *rng.normal(size=(20, inputs))]:
        assert edge_bound(as_cube(table_of(rows, (rows - 0.5) @ weights >= 0))) <= 1


def test_an_edge_with_a_dont_care_needs_no_cut():
    assert edge_bound(as_cube(table_of(all_rows(2), [0, -1, -1, 1]))) == 0


def test_patterns_are_counted_where_every_output_matters():
    assert pattern_bound(table_of(all_rows(4), all_rows(4))) == 4
    unspecified = np.column_stack([all_rows(4), np.full(16, -1)])
    assert pattern_bound(table_of(all_rows(4), unspecified)) == 0


def test_a_thin_sample_is_never_expanded():
    assert as_cube(table_of(np.eye(200), np.ones(200))) is None
