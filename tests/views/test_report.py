import os
import shlex
from dataclasses import replace

import numpy as np
import pytest

import separatrix as sx
from separatrix.views import diagnosis_words as words
from separatrix.views.report import report_html
from tests.browser import LAPTOP, PHONE, browser, page  # noqa: F401
from tests.views.figures import AWKWARD_LABELS, AWKWARD_NAMES, awkward_table

X = np.random.default_rng(0).normal(size=(40, 3))
QUICK = {"seeds": 4, "epochs": 10, "hidden": (3,)}

TEXT_THAT_STICKS_OUT = """[...document.querySelectorAll("svg text")].filter(text => {
    const own = text.getBoundingClientRect(), frame = text.closest("svg").getBoundingClientRect();
    return own.left < frame.left - 1 || own.right > frame.right + 1
        || own.top < frame.top - 1 || own.bottom > frame.bottom + 1;
}).map(text => text.textContent)"""


def with_pipeline():
    from sklearn.decomposition import PCA
    from sklearn.linear_model import Perceptron
    from sklearn.pipeline import make_pipeline

    return sx.diagnose(X, X[:, 0] * X[:, 1] > 0, model=make_pipeline(PCA(2), Perceptron()), seeds=4)


@pytest.mark.parametrize(
    "diagnose",
    [
        pytest.param(lambda: sx.diagnose("xor", hidden=0, seeds=4), id="proof"),
        pytest.param(lambda: sx.diagnose("xor", hidden=(1,), activation="step"), id="step units"),
        pytest.param(
            lambda: sx.diagnose(X, X[:, 0], optimizer="sgd", lr=1e9, **QUICK), id="diverged"
        ),
        pytest.param(with_pipeline, id="pipeline"),
    ],
)
def test_every_kind_of_diagnosis_has_its_words_and_three_pictures(diagnose):
    result = diagnose()
    html = report_html(result)
    assert html.count("<svg") >= 3
    assert html.index(words.verdict_sentence(result)) < html.index("<svg")


def test_the_report_of_a_large_table_is_small():
    inputs = np.random.default_rng(0).normal(size=(100_000, 2))
    labels = np.hypot(*inputs.T) > 1
    result = sx.diagnose(inputs[:40], labels[:40], **QUICK)
    html = report_html(replace(result, data=sx.read(inputs, labels)))
    assert len(html) < 700_000
    assert "sx.diagnose(X," in html


def test_a_file_name_that_is_not_text_still_gives_a_page():
    result = sx.diagnose("xor", hidden=0, seeds=4)
    html = report_html(replace(result, data=replace(result.data, name=os.fsdecode(b"b\xff.csv"))))
    assert rb"b\xff.csv" in html.encode()


def test_in_a_browser(cli, page, tmp_path):  # noqa: F811
    report, table = tmp_path / "report.html", awkward_table(tmp_path)
    answer = cli("diagnose", table, "--hidden", 0, "--seeds", 8, "--json", "--report", report).json
    page.goto(report.as_uri())

    assert page.inner_text("main").startswith(f"Verdict: {answer['verdict']}")
    drawn = page.locator("svg text").all_text_contents()
    assert set(AWKWARD_NAMES + AWKWARD_LABELS) <= set(drawn)
    assert page.locator("script, i, link[rel=stylesheet]").count() == 0
    ids = page.eval_on_selector_all("[id]", "elements => elements.map(element => element.id)")
    assert len(ids) == len(set(ids))
    assert shlex.split(page.text_content("#next")) == ["separatrix", *answer["next"]]
    assert cli(*shlex.split(page.text_content("#command"))[1:], "--json").json == answer

    for size, media in ((LAPTOP, "screen"), (PHONE, "screen"), (LAPTOP, "print")):
        page.set_viewport_size(size)
        page.emulate_media(media=media)
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]
        assert page.evaluate(TEXT_THAT_STICKS_OUT) == []
