import os
import signal
import subprocess
import sys
from importlib.metadata import version

import pytest

import separatrix as sx
from separatrix.cli.parser import COMMANDS, make_app


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help_with_an_example(cli, command):
    run = cli(command, "--help")
    assert run.status == 0
    assert f"separatrix {command}" in run.out.partition("Example")[2]


def test_version_and_completion(cli):
    assert cli("--version").out.strip() == version("separatrix")
    assert "diagnose" in make_app().generate_completion(shell="bash")


def test_every_top_level_name_loads():
    assert all(getattr(sx, name) is not None for name in sx.__all__)


@pytest.mark.parametrize("command", ["separate", "trace", "synthesize"])
def test_quick_commands_load_no_heavy_library_and_print_plain_text_in_a_pipe(command):
    arguments = [sys.executable, "-X", "importtime", "-m", "separatrix", command, "xor"]
    run = subprocess.run(arguments, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert not imported & {"numba", "sklearn", "matplotlib", "polars", "torch"}
    assert "\x1b" not in run.stdout


def test_ctrl_c_stops_a_compiled_loop():
    program = (
        "import separatrix as sx; from separatrix.core.progress import listening\n"
        "with listening(lambda message: print(message, flush=True)):\n"
        "    sx.diagnose('digits', hidden=(256, 256), epochs=1_000_000, seeds=2)"
    )
    process = subprocess.Popen(
        [sys.executable, "-c", program], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )
    try:
        next(line for line in process.stdout if line.startswith("Training"))
        process.send_signal(signal.SIGINT)
        assert "KeyboardInterrupt" in process.communicate(timeout=60)[1]
    finally:
        process.kill()


@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize(
    ("arguments", "status"), [(["trace", "xor"], 0), (["verify", "proof.json", "a or b"], 1)]
)
def test_a_closed_pipe_is_quiet_and_keeps_the_status(tmp_path, arguments, status, unbuffered):
    sx.separate("a and b", proof=tmp_path / "proof.json")
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as pipe:
        run = subprocess.run(
            [sys.executable, "-m", "separatrix", *arguments],
            stdout=pipe,
            stderr=subprocess.PIPE,
            cwd=tmp_path,
            env={**os.environ, "PYTHONUNBUFFERED": unbuffered},
        )
    assert (run.returncode, run.stderr) == (status, b"")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["separate", "model.json"], "A model or a proof is not DATA"),
        (["plot", "network", "model.json", "--out", "a.png"], "A model or a proof is not DATA"),
        (["verify", "rows.csv", "model.json"], "found 'a,b,y'. A model or a proof goes here"),
        (["predict", "rows.csv", "model.json"], "found 'a,b,y'. A model or a proof goes here"),
        (["predict", "proof.json", "rows.csv"], "expected a model, found a proof"),
        (["export", "proof.json", "--out", "a.py"], "expected a model, found a proof"),
        (["separate", "a", "xor", "b"], "too many arguments: xor b. Put quotes"),
        (["separate", ""], "DATA: expected a file"),
        (["separate", "rows.csv", "--skip", "9"], "none after --skip 9"),
    ],
)
def test_a_mix_up_is_named_in_one_line(cli, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rows.csv").write_text("a,b,y\n0,0,0\n0,1,1\n1,0,1\n1,1,0\n")
    sx.separate("rows.csv", proof="proof.json")
    sx.synthesize("rows.csv", out="model.json")
    run = cli(*arguments)
    assert (run.status, run.out, run.err.count("\n")) == (2, "", 1)
    assert message in run.err
