import numpy as np
import pytest
from sklearn.metrics import r2_score

import separatrix as sx

X = np.random.default_rng(0).normal(size=(300, 4))
QUICK = {"hidden": 0, "budget": 1e-3}


def cautions(result):
    return {(caution.kind, caution.subject) for caution in result.cautions}


def test_a_leak_a_shift_and_shared_rows_are_pointed_out():
    x, y = X.copy(), (X[:, 0] > 0).astype(int)
    x[:, 3] += 20 * y
    test = np.r_[x[:50], x[50:100] + np.array([0, 9, 0, 0])]
    result = sx.diagnose(x, y, test=(test, y[:100]), **QUICK)
    names = [column.name for column in result.data.inputs]
    assert {("giveaway", names[3]), ("shifted", names[1]), ("repeated-rows", "")} <= cautions(
        result
    )


def test_a_rare_class_is_not_hidden_behind_accuracy():
    x = np.random.default_rng(0).normal(size=(1500, 2))
    result = sx.diagnose(x, (x**2).sum(axis=1) < 0.04, hidden=0)
    assert result.generalize.test_score > 0.97
    assert result.verdict == "capacity"
    assert [(c.kind, c.value) for c in result.cautions] == [("rare-class", 0)]


@pytest.mark.parametrize("rare", [0, 1])
def test_a_class_that_is_never_chosen_may_still_be_ranked(rare):
    random = np.random.default_rng(0)
    y = random.random(2000) < 0.03
    result = sx.diagnose(random.normal(size=(2000, 1)) + y[:, None], y == rare, **QUICK)
    # Two unit normals whose means are 1 apart have an area of 0.76.
    assert {c.kind: c.value for c in result.cautions}["ranked"] == pytest.approx(0.76, abs=0.06)


def test_copies_of_rows_do_not_pass_for_generalization():
    y = np.arange(60) % 2
    result = sx.diagnose(np.tile(X[:60], (4, 1)), np.tile(y, 4), budget=1e-3, lr=0.02)
    assert result.generalize.train_score > 0.95 and result.generalize.test_score < 0.65
    assert [(c.kind, c.value) for c in result.cautions] == [("copies", 180)]


def test_a_series_in_time_is_pointed_out_and_the_same_rows_shuffled_are_not():
    x, y = np.c_[np.arange(300) / 7, X[:, 0]], X[:, 1].cumsum()
    order = np.argsort(X[:, 2])
    result = sx.diagnose(x, y, **QUICK)
    assert cautions(result) == {("ordered", result.data.inputs[0].name)}
    assert not sx.diagnose(x[order], y[order], **QUICK).cautions


def test_an_outlier_flatters_no_score():
    y = X[:, 0].copy()
    y[0] = 1000
    result = sx.diagnose(X, y, hidden=0)
    assert [caution.kind for caution in result.cautions] == ["outliers"]
    assert result.generalize.interval[0] < r2_score(y, X[:, 0]) and result.next is None


def test_a_column_with_a_category_for_every_few_rows_is_pointed_out():
    frame = {"code": [f"c{row // 3}" for row in range(300)], "x": X[:, 0], "y": X[:, 1] > 0}
    result = sx.diagnose(pytest.importorskip("polars").DataFrame(frame), **QUICK)
    assert cautions(result) == {("sparse-categories", "code")}
