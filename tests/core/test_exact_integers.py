from fractions import Fraction

import numpy as np
import pytest

from separatrix.core.exact import ExactMatrix, brief_number, exact_text, smallest_integers


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_integers_are_the_fractions_over_a_denominator(dtype):
    floats = np.array(
        [[0.1, 3, 1e23, 1], [-0.0, -7, 2.0**62, 1], [1e-30, 0, 2.0**25 + 8, 1]], dtype
    )
    matrix = ExactMatrix(floats, {3: np.array(["1.00000000000000000001", "1", Fraction(1)])})
    numerators, denominators = matrix.integers([2, 0, 1])
    assert {type(x) for x in numerators.flat} == {int}
    assert (numerators == matrix.fractions([2, 0, 1]) * denominators).all()


def test_smallest_integers_keep_the_direction():
    assert smallest_integers([Fraction(-2, 3), 0, 4]) == [-1, 0, 6]
    assert smallest_integers([0, 0]) == [0, 0]


@pytest.mark.parametrize(
    ("number", "exact", "brief"),
    [
        (Fraction(-3, 10), "-0.3", "-0.3"),
        (Fraction(1200), "1200", "1200"),
        (Fraction(1, 1024), "0.0009765625", "0.0009765625"),
        (Fraction(2, 3), "2/3", "2/3"),
        (Fraction(1, 3000001), "1/3000001", "~3.33333e-7"),
        (Fraction(10**400), "1" + "0" * 400, "1e+400"),
    ],
)
def test_spellings(number, exact, brief):
    assert (exact_text(number), brief_number(number)) == (exact, brief)
