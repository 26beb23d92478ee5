import gzip
from base64 import b64decode

import numpy as np
import pytest
from scipy.special import softmax

import separatrix as sx
from separatrix.training.layout import parameters_of
from separatrix.web import gallery
from separatrix.web.plane import GRID
from tests.web.tab import Tab, mixed_table


def weights(tab):
    return parameters_of(tab.run.model.network).tolist()


@pytest.mark.parametrize("name", gallery.NAMES)
def test_everything_in_the_gallery_learns(name):
    tab = Tab(f"data={name}&noise=10")
    before = tab["frame"]["readings"][0]["loss"]
    assert tab.advance(20) is None
    assert tab["frame"]["readings"][0]["loss"] < before


def test_frames_do_not_change_the_run():
    stepped, leaped = Tab(), Tab()
    for _ in range(6):
        stepped.advance(1)
    leaped.advance(6)
    assert weights(stepped) == weights(leaped)


def test_the_map_and_its_line_are_where_the_network_puts_them():
    tab = Tab("data=moons&hidden=0&scale=false")
    for source, value in ((0, 2), (1, -3), (None, 0.5)):
        tab.do("weight", layer=0, unit=0, source=source, value=value)
    across, up = tab["scene"]["axes"]

    def z(x, y):
        x1 = across["low"] + x * (across["high"] - across["low"])
        return 2 * x1 - 3 * (up["low"] + y * (up["high"] - up["low"])) + 0.5

    levels = np.frombuffer(b64decode(tab["frame"]["map"]["levels"]), np.int8)
    grid = np.meshgrid(np.linspace(0, 1, GRID), np.linspace(1, 0, GRID))
    assert ((levels > 0) == (z(*grid) > 0).ravel()).all()
    assert levels == pytest.approx(127 * np.tanh(z(*grid) / 2).ravel(), abs=1.01)
    (line,) = tab["frame"]["lines"]
    assert z(np.array(line[::2]), np.array(line[1::2])) == pytest.approx(0, abs=2e-3)
    points = {key: np.array(values) for key, values in tab["scene"]["points"].items()}
    missed = (z(points["x"], points["y"]) >= 0) != points["value"]
    assert tab["frame"]["wrong"] == np.flatnonzero(missed).tolist()
    assert tab["frame"]["readings"][1]["score"] == pytest.approx(
        1 - missed[points["heldOut"]].mean()
    )


def test_the_map_of_many_classes_shows_the_likeliest_as_strong_as_its_lead():
    tab = Tab("data=pinwheel&hidden=0&scale=false")
    tab.advance(30)
    across, up = ([axis["low"], axis["high"]] for axis in tab["scene"]["axes"])
    grid = np.stack(np.meshgrid(np.linspace(*across, GRID), np.linspace(*up[::-1], GRID)), axis=2)
    (layer,) = tab["frame"]["layers"]
    chances = softmax(grid.reshape(-1, 2) @ np.transpose(layer["weights"]) + layer["biases"], 1)
    second, first = np.sort(chances)[:, -2:].T
    shown = {key: list(b64decode(text)) for key, text in tab["frame"]["map"].items()}
    assert shown["classes"] == chances.argmax(axis=1).tolist()
    assert shown["levels"] == pytest.approx(127 * (first - second), abs=1.01)


def test_a_new_rate_applies_in_mid_run_and_a_new_shape_starts_again():
    tab = Tab("optimizer=sgd&momentum=0")
    tab.advance(5)
    before = weights(tab)
    tab.set(lr=1e-9)
    tab.advance(5)
    assert tab["frame"]["steps"] == 10
    assert weights(tab) == pytest.approx(before, abs=1e-6)
    tab.set(hidden=(3,))
    assert (tab["frame"]["steps"], len(tab["frame"]["layers"][0]["maps"])) == (0, 3)


@pytest.mark.parametrize("penalty", ["l1", "l2"])
def test_a_penalty_shrinks_the_weights_in_mid_run(penalty):
    tab = Tab()
    tab.advance(30)
    tab.set(**{penalty: 1})
    tab.advance(100)
    assert max(abs(layer.weights).max() for layer in tab.run.model.network.layers) < 0.05


def test_other_axes_keep_the_run():
    tab = Tab("data=iris")
    assert tab["scene"]["axes"][0]["name"].startswith("petal")
    tab.advance(5)
    tab.set(axes=(1, 0))
    assert (tab["scene"]["axes"][0]["name"], tab["frame"]["steps"]) == ("sepal width (cm)", 5)


def test_a_visit_to_the_truth_table_keeps_the_run_unless_that_is_its_data():
    for data, steps in (("moons", 6), ("table", 1)):
        tab = Tab(f"data={data}")
        tab.advance(5)
        for changes in ({"mode": "logic"}, {"bits": "0111"}, {"mode": "network"}):
            assert tab.set(**changes) is None
        tab.advance(1)
        assert (tab["frame"]["steps"], tab["logic"]["bits"]) == (steps, "0111")


def test_a_derived_feature_lets_one_unit_do_xor():
    tab = Tab("data=quadrants&hidden=0&features=xy&off=0,1")
    tab.advance(100)
    assert tab["scene"]["inputNames"] == ["x1*x2"]
    assert tab["frame"]["readings"][0]["score"] > 0.97


def test_each_class_of_a_small_table_gives_its_share_of_held_out_rows():
    tab = Tab(given=sx.read(np.arange(20.0)[:, None] ** 2, np.arange(20) // 10))
    points = tab["scene"]["points"]
    assert np.bincount(points["value"], points["heldOut"]).tolist() == [3, 3]


def test_a_copy_of_a_training_row_is_not_held_out():
    inputs = np.tile(np.random.default_rng(0).normal(size=(50, 2)), (2, 1))
    tab = Tab(given=sx.read(inputs, inputs[:, 0] > 0))
    held_out = tab["scene"]["points"]["heldOut"]
    assert (held_out[:50], sum(held_out)) == (held_out[50:], 30)


def test_divergence_is_explained_and_its_remedy_works():
    tab = Tab("data=slope&activation=identity&optimizer=sgd&lr=10")
    tab.advance(20)
    frame = tab["frame"]
    assert (frame["finished"], frame["notice"]["title"]) == (True, "Training diverged")
    assert any(b64decode(frame["map"]["levels"]))
    tab.do("set", texts=frame["notice"]["remedy"], restart=True)
    tab.advance(50)
    assert tab["frame"]["notice"] is None
    assert tab["frame"]["readings"][0]["score"] > 0.99


@pytest.mark.parametrize(("rate", "steps_kept"), [(2.1, 3), (1e6, 0)])
def test_a_new_rate_is_not_blamed_for_the_old_one(rate, steps_kept):
    tab = Tab(f"data=slope&hidden=0&optimizer=sgd&momentum=0&batch_size=8&lr={rate}")
    tab.do("weight", layer=0, unit=0, source=0, value=1)
    tab.advance(3)
    assert f"At a rate of {rate:g}" in tab["frame"]["notice"]["text"]
    tab.set(lr=0.01)
    assert (tab["frame"]["notice"], tab["frame"]["steps"]) == (None, steps_kept)


def test_an_edit_is_not_taken_for_divergence():
    tab = Tab()
    tab.do("weight", layer=2, unit=0, source=None, value=5000)
    assert tab["frame"]["readings"][0]["loss"] > 1000
    assert tab["frame"]["notice"] is None


def test_a_relu_that_never_fires_is_marked():
    tab = Tab("activation=relu&hidden=3")
    tab.do("weight", layer=0, unit=1, source=None, value=-100)
    assert tab["frame"]["dead"] == [[1]]
    assert tab["frame"]["notice"] is None
    for unit in (0, 2):
        tab.do("weight", layer=0, unit=unit, source=None, value=-100)
    assert tab["frame"]["notice"]["title"] == "Every unit in layer 1 is dead"


@pytest.mark.parametrize(("rate", "unit"), [(1, [2, 1, -3]), (0.1, [0.2, 0.1, -0.3])])
def test_the_perceptron_rule_on_and_is_the_textbook_run(rate, unit):
    tab = Tab(f"mode=perceptron&data=and&rate={rate}")
    tab.advance(100)
    (layer,) = tab["frame"]["layers"]
    assert [*layer["weights"][0], *layer["biases"]] == unit
    assert tab["frame"]["notice"]["title"] == "Converged after 11 updates"


def test_the_perceptron_rule_on_xor_is_seen_to_cycle():
    tab = Tab("mode=perceptron&data=xor")
    tab.advance(20)
    assert "every 4 updates" in tab["frame"]["notice"]["text"]


def test_a_perceptron_without_a_bias_cannot_be_given_one():
    tab = Tab("mode=perceptron&data=and&bias=false")
    assert "stays 0" in tab.do("weight", layer=0, unit=0, source=None, value=-1)


def test_the_perceptron_takes_one_class_against_the_rest():
    tab = Tab("mode=perceptron&data=iris")
    tab.advance(50)
    assert tab["scene"]["labels"] == ["not setosa", "setosa"]
    assert tab["frame"]["finished"]


@pytest.mark.parametrize(
    ("bits", "least"), [("0001", 0), ("0110", 2), ("011-", 0), ("01101001", 3), ("11", 0)]
)
def test_both_exact_networks_compute_the_edited_table(bits, least):
    tab = Tab(f"mode=logic&data=table&bits={bits}")
    networks = tab["logic"]["networks"]
    assert f": {least} hidden" in networks["least"]["title"]
    for row, bit in enumerate(bits):
        assert np.flatnonzero(networks["lookup"]["fires"][row][0]).tolist() == [row]
        assert bit == "-" or all(n["fires"][row][-1] == [int(bit)] for n in networks.values())


def test_an_upload_can_change_its_target():
    tab = Tab()
    assert tab.upload(mixed_table()) is None
    assert tab["scene"]["labels"] == ["<b>cat</b>", "dog", "emu"]
    assert tab.set(data="upload", target="<i>size</i>") is None
    assert (tab["scene"]["task"], sum(tab["scene"]["rows"].values())) == ("regression", 59)


def test_an_upload_with_a_bad_last_column_waits_for_a_target():
    tab = Tab()
    assert tab.upload(gzip.compress(mixed_table().encode()), name="first.csv.gz") is None
    table = "x,y,name\n" + "".join(f"{row / 8},{row % 2},n{row}\n" for row in range(40))
    assert "Target and Task are under Data" in tab.upload(table)
    assert tab.set(hidden=(3,)) is None
    assert tab["scene"]["name"] == "first.csv.gz"
    assert tab["settings"]["upload"]["columns"] == ["x", "y", "name"]
    assert tab.set(data="upload", target="y") is None
    assert tab["scene"]["name"] == "table.csv"


@pytest.mark.parametrize(
    "table",
    [
        "x,y\n1e300,0\n-1e300,1\n2e300,0\n",
        "x,z,y\n5,1,0.5\n5,2,0.25\n5,3,1e100\n",
        "a,b,y\nred,on,1\nblue,off,0\n,on,1\ngreen,,0\nred,off,1\n",
        "x,z,w,y\n1e-300,1,,0\n2e-300,1,,1\n3e-300,1,4,1\n",
    ],
)
def test_awkward_tables_are_drawn(table):
    tab = Tab()
    assert tab.upload(table) is None
    assert tab.advance(3) is None
    points = tab["scene"]["points"]
    assert all(0 < share < 1 for share in points["x"] + points["y"])


def test_no_path_that_a_request_names_is_read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("wine", "mine.csv"):
        (tmp_path / name).write_text("private,y\n1,0\n2,1\n")
    gallery.gallery_data.cache_clear()
    tab = Tab()
    assert "expected one of" in tab.set(data=tmp_path / "mine.csv")
    assert tab.set(data="wine") is None
    assert tab["scene"]["columns"][0] == "alcohol"
    assert tab.upload("sent,y\n1,0\n2,1\n", name="mine.csv") is None
    assert tab["scene"]["columns"] == ["sent"]


@pytest.mark.parametrize(
    ("verb", "arguments", "words"),
    [
        ("set", {"texts": {"off": "0,1"}}, "at least one input"),
        ("set", {"texts": {"data": "hills", "mode": "perceptron"}}, "needs classes"),
        ("set", {"texts": {"lr": 1}}, "does not know"),
        ("advance", {"steps": 10**9}, "does not know"),
        ("weight", {"layer": -1, "unit": 0, "source": 0, "value": 1}, "no such weight"),
        ("weight", {"layer": 0, "unit": 0, "source": 0, "value": float("nan")}, "at most"),
        ("upload", {"name": "x", "content": "é"}, "damaged"),
        ("upload", {"name": "empty.csv", "content": ""}, "empty.csv"),
        ("export", {"what": "../secrets"}, "does not know"),
    ],
)
def test_a_refused_command_changes_nothing(verb, arguments, words):
    tab = Tab()
    tab.advance(2)
    before = weights(tab), tab["settings"]
    assert words in tab.do(verb, **arguments)
    assert (weights(tab), tab["settings"]) == before


@pytest.mark.parametrize(
    ("query", "words", "followed"),
    [
        ("data=upload&hidden=3&off=0,1", "Load the file again", "hidden=3"),
        ("data=moons&hidden=99&lr=0.3", "found '99'", "data=moons&lr=0.3"),
        ("utm_source=mail&data=moons", "no setting 'utm_source'", "data=moons"),
        ("data=mons&hidden=3", "found 'mons'", "hidden=3"),
        ("data=hills&mode=perceptron", "needs classes", "mode=perceptron"),
    ],
)
def test_a_link_is_followed_as_far_as_it_can_be(query, words, followed):
    tab = Tab(query)
    assert words in tab.opening_error
    assert tab["settings"]["query"] == followed


def test_a_link_that_does_not_suit_the_given_data_leaves_that_data():
    tab = Tab("mode=perceptron", given=gallery.gallery_data("hills"))
    assert "needs classes" in tab.opening_error
    assert tab["scene"]["name"] == "hills"
