from fractions import Fraction

import numpy as np
import pytest

from separatrix.checks.separation import certificate_fault, misclassified
from separatrix.core.exact import ExactMatrix, smallest_integers
from separatrix.core.separation import Certificate, Separator
from tests.hard_tables import decimals

XOR = ExactMatrix(np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]])), np.array([0, 1, 1, 0], bool)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("size", [1e-42, 1, 1e37])
def test_rows_within_rounding_of_the_plane_are_judged_exactly(dtype, size):
    rng = np.random.default_rng(0)
    floats = (rng.normal(size=(200, 3)).round(2) * size).astype(dtype)
    floats[:, 2] = floats[:, 0] + floats[:, 1]
    sums = decimals(floats) @ [1, 1, -1]
    wrong = misclassified(ExactMatrix(floats), np.ones(200, bool), Separator((1, 1, -1)))
    assert wrong.tolist() == np.flatnonzero(sums < 0).tolist()


def test_weights_beyond_the_range_of_floats():
    inputs = ExactMatrix(np.array([[1e-300, 1e300], [1e-300, 1.1e300], [1.7e308, 1.7e308]]))
    separator = Separator(tuple(smallest_integers([10**600, -1])))
    assert misclassified(inputs, np.ones(3, bool), separator).tolist() == [1]


@pytest.mark.parametrize(
    ("shares", "fault"),
    [
        ("1/2 1/2 1/2 1/2", None),
        ("0 0 0 0", "the coefficients of the negative rows sum to 0, not 1"),
        ("1/2 1 1 1/2", "the coefficients of the positive rows sum to 2, not 1"),
        ("2 1/2 1/2 -1", "a coefficient is negative"),
        ("1/2 1 0 1/2", "in column 1, the positive and negative rows' sums differ by -0.5"),
    ],
)
def test_a_certificate_fails_with_its_first_wrong_sum(shares, fault):
    certificate = Certificate(dict(enumerate(map(Fraction, shares.split()))))
    assert certificate_fault(*XOR, certificate) == fault
