"""Whole commands, start-up included, beside the scripts that they must beat."""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial

from benchmarks.timing import best_times, print_table

PYTORCH_XOR = """
import torch
x, y = torch.tensor([[0., 0], [0, 1], [1, 0], [1, 1]]), torch.tensor([[0.], [1], [1], [0]])
network = torch.nn.Sequential(torch.nn.Linear(2, 2), torch.nn.ReLU(), torch.nn.Linear(2, 1))
optimizer = torch.optim.Adam(network.parameters(), lr=0.05)
for _ in range(500):
    optimizer.zero_grad()
    torch.nn.functional.binary_cross_entropy_with_logits(network(x), y).backward()
    optimizer.step()
"""
PEERS = {"PyTorch trains XOR once": PYTORCH_XOR, "`import sklearn.base`": "import sklearn.base"}
TRAINING, IMPORT = PEERS
COMMANDS = {
    "diagnose xor --hidden 2": TRAINING,
    "separate xor": IMPORT,
    "trace xor": IMPORT,
    "synthesize xor": IMPORT,
}

# These have no peer. Each may use the files that those before it wrote.
OTHER_COMMANDS = (
    "--help",
    "train iris --out model.json",
    "predict model.json iris",
    "verify model.json iris",
    "export model.json --to onnx --out model.onnx",
    "export model.json --to torch --out model.py",
    "synthesize parity:8 --out parity.json",
    "export parity.json --to verilog --out parity.v",
    "sweep xor --vary hidden=2,4,8",
    "diagnose moons --report report.html",
    "plot regions moons --out regions.png",
    "plot trace and --out trace.gif",
)


def python(*arguments, folder=None, **environment):
    command = [sys.executable, *arguments]
    run = subprocess.run(command, capture_output=True, cwd=folder, env=os.environ | environment)
    assert run.returncode in (0, 1) and b"Traceback" not in run.stderr, run.stderr


def other_rows():
    with tempfile.TemporaryDirectory() as folder:
        for line in OTHER_COMMANDS:
            run = partial(python, "-m", "separatrix", *line.split(), folder=folder)
            yield f"`{line}`", f"{best_times({line: run}, rounds=3)[line][0]:.2f}"


def main():
    ours = {line: partial(python, "-m", "separatrix", *line.split()) for line in COMMANDS}
    peers = {name: partial(python, "-c", script) for name, script in PEERS.items()}
    times = {name: pair[0] for name, pair in best_times(ours | peers, seconds=10).items()}
    rows = [
        [f"`{line}`", f"{times[line]:.2f}", peer, f"{times[peer]:.2f}"]
        for line, peer in COMMANDS.items()
    ]
    print_table(["Command", "Seconds", "Peer", "Its seconds"], rows)
    print_table(["Command", "Seconds"], other_rows())
    with tempfile.TemporaryDirectory() as empty_cache:
        started = time.perf_counter()
        ours[next(iter(COMMANDS))](NUMBA_CACHE_DIR=empty_cache)
        print(
            f"\nThe first `diagnose` ever, which compiles: {time.perf_counter() - started:.0f} s."
        )


if __name__ == "__main__":
    main()
