import pytest

from separatrix.core.errors import MissingExtraError
from tests.doc_pages import PAGES, linked_files, python_blocks, run_page

OPTIONAL = {"dask", "distributed", "jax", "keras", "onnx", "onnxruntime", "pandas", "torch"}


def name(page):
    return page.name


@pytest.mark.parametrize("page", [*filter(python_blocks, PAGES)], ids=name)
def test_the_code_of_a_page_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    try:
        run_page(page)
    except MissingExtraError as error:
        pytest.skip(str(error))
    except ModuleNotFoundError as error:
        if error.name not in OPTIONAL:
            raise
        pytest.skip(f"{page.name} needs {error.name}")
    if page.name == "tutorial.md":
        shown = {file.name for file in linked_files(page) if file.parent.name == "images"}
        assert shown == {file.name for file in tmp_path.glob("*.png")}


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_the_links_of_a_page_lead_somewhere(page):
    assert [file for file in linked_files(page) if not file.exists()] == []
