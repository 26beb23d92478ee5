"""Training saves a model that does what the report says, and the held-out score is honest."""

import numpy as np
import pytest

from separatrix import InputError, load_model, predict, read, train
from separatrix.training.engine import Trainer

RANDOM = np.random.default_rng(0)
POINTS = RANDOM.normal(size=(120, 8))


def test_the_saved_model_has_the_reported_training_score(cli, tmp_path):
    out = tmp_path / "moons.json"
    report = cli("train", "moons", "--hidden", 2, "--epochs", 3, "--out", out, "--json").json
    right = predict(out, "moons").predictions == read("moons").target.values
    assert 0.5 < report["train_score"] == pytest.approx(right.mean())
    assert report["held_out"] == {"score": report["test_score"], "rows": 400, "folds": 5}
    assert load_model(out).encoding.inputs[0].center == pytest.approx(
        read("moons").block[:, 0].mean()
    )


def test_noise_is_fitted_but_not_predicted():
    result = train(POINTS, RANDOM.permutation(120) % 2, seeds=4, lr=0.02, epochs=150, l2=0)
    assert result.train_score > 0.95
    assert result.test_score < 0.65


def test_regression_in_the_users_units():
    y = 1000 + 50 * POINTS[:, 0]
    result = train(POINTS, y, hidden=0, lr=0.03, epochs=100, l2=0)
    assert result.test_score > 0.99
    assert predict(result, POINTS).predictions == pytest.approx(y, abs=1)
    assert "R2 1.000" in repr(result)


def test_the_best_seed_is_kept():
    result = train("xor", hidden=2, seeds=64)
    assert predict(result, "xor").predictions.tolist() == [0, 1, 1, 0]
    assert result.test_score is None
    assert "nothing to hold out" in repr(result)


def test_divergence_leaves_the_old_file(tmp_path):
    (out := tmp_path / "model.json").write_text("old")
    with pytest.raises(InputError, match=r"diverged\. Try --lr"):
        train(POINTS, POINTS[:, 0], optimizer="sgd", lr=1e4, activation="identity", out=out)
    assert out.read_text() == "old"


def test_the_output_may_not_be_the_input(cli, tmp_path):
    (path := tmp_path / "table.csv").write_text("x,y\n0,a\n1,b\n")
    assert cli("train", path, "--out", path).status == 2
    assert path.read_text() == "x,y\n0,a\n1,b\n"


def test_an_interrupted_run_is_saved_as_it_stands(cli, tmp_path, monkeypatch):
    advance = Trainer.advance

    def interrupted(self, examples, epochs, validation):
        advance(self, examples, 5, validation)
        raise KeyboardInterrupt

    expected = train("moons", epochs=5).model.network.layers[0].weights
    monkeypatch.setattr(Trainer, "advance", interrupted)
    run = cli("train", "moons", "--out", tmp_path / "model.json")
    assert run.status == 130
    assert "stopped after 5 epochs" in run.out
    assert load_model(tmp_path / "model.json").network.layers[0].weights == pytest.approx(expected)
    (tmp_path / "model.json").write_text("a finished model")
    assert "model.partial.json" in cli("train", "moons", "--out", tmp_path / "model.json").out
    assert (tmp_path / "model.json").read_text() == "a finished model"


@pytest.mark.parametrize("name", ["test.csv", "model.onnx"])
def test_a_name_that_promises_another_format_is_refused(name, tmp_path):
    with pytest.raises(InputError, match=r"expected a \.json file"):
        train("xor", out=tmp_path / name)


def test_lbfgs_trains_on_all_rows_and_claims_no_dropout():
    options = {"optimizer": "lbfgs", "epochs": 5, "hidden": 3}
    plain, asked = (
        train("iris", **options),
        train("iris", **options, dropout=0.5, early_stopping=True),
    )
    assert repr(asked) == repr(plain)
