import pytest

from separatrix.web.server import playground


@pytest.fixture(scope="module")
def served():
    with playground(port=0, browser=False) as server:
        yield server
