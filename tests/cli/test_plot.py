import shlex
from dataclasses import replace

import pytest

import separatrix as sx
from tests.command_line import commands, example
from tests.doc_pages import copy_examples

SIGNATURES = {".png": b"\x89PNG", ".svg": b"<?xml", ".pdf": b"%PDF", ".gif": b"GIF8"}
EXAMPLES = [shlex.join(example(name)[1:]) for name in commands() if name.startswith("plot ")]
OTHER_FLAGS = [
    "trace or --ties mistake --epochs 1 --out a.pdf",
    "regions xor --model xor.json --no-lines --out a.svg",
    "network --model xor.json --out a.svg",
    "polygons '-1,-1 4,0 2,3' --hole '1,1 2,1 2,3/2' --out a.svg",
]


@pytest.fixture
def folder(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cli("synthesize", "xor", "--out", "xor.json")
    copy_examples()
    return tmp_path


@pytest.mark.parametrize("command", EXAMPLES + OTHER_FLAGS)
def test_a_kind_writes_its_file(cli, folder, command):
    run, name = cli("plot", *shlex.split(command)), command.split()[-1]
    assert run.status == 0, run.err
    assert run.out.startswith(f"Wrote {name}")
    assert (folder / name).read_bytes().startswith(SIGNATURES[name[-4:]])


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("proof xor --out a.gif", ".png or .svg or .pdf"),
        ("proof xor --out missing/a.png", "folder"),
        ("regions xor --model xor.json --hidden 3 --out a.png", "either --model or training flags"),
        ("network --out a.png", "give DATA"),
        ("firing and --hidden 0 --out a.png", "no hidden layer"),
        ("learning-curve xor --seeds 4 --out a.png", "no learning curve"),
        ("polygons '0,0 1,x 2,2' --out a.png", "corners"),
        ("pieces xor --out a.png", "one input"),
    ],
)
def test_bad_input_gets_one_message_and_no_file(cli, folder, command, message):
    run = cli("plot", *shlex.split(command))
    assert run.status == 2
    assert message in run.err
    assert not list(folder.glob("a.*"))


def test_a_run_that_ctrl_c_cut_short_is_not_drawn(cli, folder, monkeypatch):
    cut_short = replace(sx.train("xor", epochs=1), interrupted=True)
    monkeypatch.setitem(vars(sx), "train", lambda *_, **__: cut_short)
    assert cli("plot", "regions", "xor", "--out", "a.png").status == 130
    assert not (folder / "a.png").exists()


def test_an_input_is_never_replaced(cli, folder):
    (table := folder / "table.svg").write_text("a,y\n0,0\n1,1\n")
    assert cli("plot", "rows", table, "--out", table).status == 2
    assert table.read_text() == "a,y\n0,0\n1,1\n"
