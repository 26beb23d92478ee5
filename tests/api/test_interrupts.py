import signal

import pytest

import separatrix as sx
from separatrix.api import separate as module
from separatrix.api.separation import Separation


@pytest.fixture
def handlers(monkeypatch):
    """What Ctrl-C would do during the yes or no, and during the optional searches."""
    seen = {}

    def watch(owner, name):
        function = getattr(owner, name)

        def watched(*arguments, **keywords):
            seen[name] = signal.getsignal(signal.SIGINT)
            return function(*arguments, **keywords)

        monkeypatch.setattr(owner, name, watched)

    watch(module, "decide_separability")
    watch(Separation, "work_out")
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield seen
    signal.signal(signal.SIGINT, before)


@pytest.mark.parametrize("data", ["xor", "iris"])
def test_ctrl_c_ends_the_command_only_while_there_is_nothing_to_keep(cli, handlers, data):
    assert cli("separate", data).status == 0
    assert handlers["decide_separability"] is signal.SIG_DFL
    assert handlers["work_out"] is signal.default_int_handler


def test_a_python_callers_process_is_never_ended(handlers):
    sx.separate("xor")
    assert handlers["decide_separability"] is signal.default_int_handler


def test_an_ignored_ctrl_c_stays_ignored(cli, handlers):
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    cli("separate", "xor")
    assert handlers["decide_separability"] is signal.SIG_IGN
