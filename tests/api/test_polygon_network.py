import json
from fractions import Fraction

import numpy as np
import pytest
from matplotlib.path import Path

from separatrix.api.polygon_network import polygon_network
from separatrix.core.errors import InputError

SQUARE = [(0, 0), (4, 0), (4, 4), (0, 4)]
COMB = [
    (0, 0),
    (5, 0),
    (5, 2),
    (4, 2),
    (4, 1),
    (3, 1),
    (3, 2),
    (2, 2),
    (2, 1),
    (1, 1),
    (1, 2),
    (0, 2),
]


def agrees_with_matplotlib(corners, random):
    points = random.uniform(np.min(corners) - 1, np.max(corners) + 1, (2_000, 2))
    answers = polygon_network(corners).network(points)[:, 0]
    return np.array_equal(answers == 1, Path(corners).contains_points(points))


def test_a_convex_polygon_takes_one_unit_for_each_edge():
    closed_clockwise = [(0, 0), (0, 2), (0, 4), (4, 4), (4, 0), (0, 0)]
    assert str(polygon_network(closed_clockwise).network.architecture) == "2-4-1-1"


def test_polygons_that_are_not_convex():
    random = np.random.default_rng(0)
    assert agrees_with_matplotlib(COMB, random)
    for count in range(5, 45):
        turns = np.exp(2j * np.pi * np.arange(count) / count) * random.uniform(1, 5, count)
        assert agrees_with_matplotlib(np.column_stack([turns.real, turns.imag]).round(2), random)


def test_polygons_with_many_corners_in_line():
    random = np.random.default_rng(1)
    for _ in range(40):
        tops, bottoms = random.integers(1, 4, 9), -random.integers(0, 3, 9)
        corners = [*enumerate(bottoms.tolist()), *[*enumerate(tops.tolist())][::-1]]
        assert agrees_with_matplotlib(corners, random)


def test_edges_belong_to_the_region_exactly():
    network = polygon_network([(0, 0), (0.3, 0), (0, 0.3)]).network
    edge = [Fraction(1, 10), Fraction(2, 10)]
    beyond = [edge[0], edge[1] + Fraction(1, 10**30)]
    assert network(np.array([edge, beyond]))[:, 0].tolist() == [1, 0]


def test_overlaps_and_holes():
    result = polygon_network(SQUARE, COMB, holes=[[(0.2, 0.2), (0.8, 0.2), (0.5, 0.8)]])
    points = [(0.5, 0.4), (2.5, 0.5), (4.5, 1.5), (4.5, 3)]
    assert result.network(points)[:, 0].tolist() == [0, 1, 1, 0]
    assert json.loads(json.dumps(result.to_json()))["holes"][0][0] == ["1/5", "1/5"]
    assert "in no hole" in repr(result)


@pytest.mark.parametrize(
    ("polygons", "message"),
    [
        ([], "at least one"),
        ([[(0, 0), (1, 1), (2, 2)]], "not on one line"),
        ([[(0, 0), (0, 0)]], "not on one line"),
        ([SQUARE, [(0, 0), (1, 1), (1, 0), (0, 1)]], "polygon 2: expected a simple outline"),
        ([[(0, 0), (3, 0), (2, 0), (1, 1)]], "simple outline"),
        ([[(0, 0), (1, float("nan")), (1, 0)]], "corners"),
        ([[(0, 0), (1,), (1, 0)]], "corners"),
        (["square"], "corners"),
        ([np.zeros((1_001, 2))], "too many corners"),
    ],
)
def test_bad_polygons_are_refused(polygons, message):
    with pytest.raises(InputError, match=message):
        polygon_network(*polygons)
