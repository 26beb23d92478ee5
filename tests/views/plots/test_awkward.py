"""Tables that are hard to draw."""

import io
import warnings

import matplotlib.style
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from PIL import Image

import separatrix as sx
from separatrix.views.plots.lettering import plain_names
from separatrix.views.plots.saving import picture_bytes
from tests.views.figures import is_whole, painted_classes, words

X = np.random.default_rng(0).normal(size=(200, 2))
QUADRANTS = (X[:, 0] * X[:, 1] > 0).astype(int)
LINE = sx.Network((sx.Layer.exact([[1, 0]], [0], "step"),))


@pytest.mark.filterwarnings("ignore:Glyph")
@pytest.mark.parametrize("letter", ["W", "鸢"])
def test_wide_letters_stay_in_the_figure(letter):
    table = pd.DataFrame(X, columns=[letter * 50, letter * 60])
    table[letter * 70] = [f"{letter * 40}{code}" for code in QUADRANTS]
    fitted = sx.train(table, hidden=(3,), epochs=2)
    assert is_whole(sx.plot.regions(fitted))
    assert is_whole(diagram := sx.plot.network(fitted))
    assert diagram.axes[0].bbox.width / diagram.dpi > 2.5


@pytest.mark.parametrize(
    "pattern", ["{} " + "x" * 40, "x" * 40 + " {}", "x" * 40 + " {} of the many"]
)
def test_shortened_names_stay_apart(pattern):
    names = plain_names(map(pattern.format, range(10, 30)), 20)
    assert len(set(names)) == 20
    assert max(map(len, names)) < 28


def test_letters_that_no_font_has_get_one_warning_and_none_in_svg(tmp_path):
    figure = sx.plot.rows(X, np.array(["\U00013000", "\U00013001"])[QUADRANTS])
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        sx.plot.save(figure, tmp_path / "a.svg")
        sx.plot.save(figure, tmp_path / "a.png")
    assert ["write an .svg" in str(warning.message) for warning in caught] == [True]


def test_classes_at_one_spot_do_not_hide_each_other():
    figure = sx.plot.rows([[0, 0]] * 5 + [[1, 1]], [0, 0, 0, 1, 1, 0])
    below, above = figure.axes[0].collections
    assert below.get_offsets().tolist() == [[0, 0], [1, 1]]
    shared, alone = below.get_sizes()
    assert shared > 1.5 * max(alone, *above.get_sizes())


def test_a_far_row_does_not_squeeze_the_others():
    figure = sx.plot.regions(LINE, np.vstack([X, [1e6, 0]]), [*QUADRANTS, 1])
    assert max(figure.axes[0].get_xlim()) < 5
    assert "Out of view: 1 far row." in words(figure)
    assert "Out of view" not in words(sx.plot.rows(X, QUADRANTS))


def test_huge_heights_are_written_out_and_not_put_under_the_title():
    figure = sx.plot.rows(X * [1, 1e6] + [0, 2e9], QUADRANTS)
    assert "2,000,000,000" in words(figure)
    assert not figure.axes[0].yaxis.get_offset_text().get_text()


def test_numbers_too_large_for_an_axis_are_refused():
    with pytest.raises(sx.InputError, match="cannot be drawn"):
        sx.plot.rows([[1e308, 1], [-1e308, 2], [0, 3]], [0, 1, 0])


def test_the_legend_stays_on_a_figure_without_a_layout():
    assert is_whole(sx.plot.rows(X, QUADRANTS, ax=Figure().subplots()))


def test_a_dark_style_does_not_put_dark_text_on_black():
    with matplotlib.style.context("dark_background"):
        image = Image.open(io.BytesIO(picture_bytes(sx.plot.rows(X, QUADRANTS), "png", 30)))
    assert np.median(image.convert("L")) == 255


def test_a_crowded_legend_still_explains_the_rings_and_lines():
    fitted = sx.train(X, [f"c{i % 40}" for i in range(200)], hidden=(3,), epochs=1)
    assert "and 11 more wrong hidden units' lines" in words(sx.plot.regions(fitted))


def test_among_many_columns_the_picture_finds_the_two_that_the_model_reads():
    inputs = np.random.default_rng(1).normal(size=(200, 40))
    first = sx.Layer(np.eye(40)[[7, 21]] * [[2], [1]], np.zeros(2), "step")
    both = sx.Network((first, sx.Layer(np.ones((1, 2)), np.array([-2.0]), "step")))
    figure = sx.plot.regions(both, inputs, (inputs[:, [7, 21]] >= 0).all(axis=1), lines=False)
    assert painted_classes(figure, [(2, 2), (2, -2), (-2, 2)]).tolist() == [1, 0, 0]
    assert "may differ" not in words(figure)


def test_firing_shows_every_class_of_a_long_sorted_table():
    inputs, labels = np.repeat([[-1, 0], [1, 0]], 500, axis=0), ["left"] * 500 + ["right"] * 500
    first = sx.Layer(np.array([[1.0, 0]]), np.zeros(1), "relu")
    last = sx.Layer(np.ones((1, 1)), np.array([-0.5]), "step")
    figure = sx.plot.firing(sx.Network((first, last)), inputs, labels)
    assert figure.axes[0].collections[0].get_array().ravel().tolist() == [0] * 128 + [1] * 128
    assert "left right" in words(figure)
