"""Time and memory of whole commands on CSV files of 50 columns, at one size and at ten times it."""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.timing import print_table

COMMANDS = (
    "separate table.csv --proof proof.json",
    "verify proof.json table.csv",
    "train table.csv --out model.json",
    "predict model.json table.csv --out answers.csv",
    "verify model.json table.csv",
    "diagnose table.csv",
    "diagnose table.csv --report report.html",
    "sweep table.csv --vary hidden=8,32 --seeds 2",
    "plot rows table.csv --out rows.png",
    "plot regions table.csv --model model.json --out regions.png",
)
SIZES = (100_000, 1_000_000)


def write_table(path, rows):
    random = np.random.default_rng(0)
    x = random.normal(size=(rows, 50)).round(5)
    y = x[:, 0] * x[:, 1] + x[:, 2:].mean(axis=1) + 0.1 * random.normal(size=rows) > 0
    pl.DataFrame(x).with_columns(label=y).write_csv(path)


def measure(command, folder):
    started = time.perf_counter()
    arguments = [sys.executable, "-m", "separatrix", *command.split()]
    process = subprocess.Popen(arguments, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert os.waitstatus_to_exitcode(status) in (0, 1), command  # 1: a model is not perfect.
    return f"{time.perf_counter() - started:.1f} s, {usage.ru_maxrss / 1e6:.1f} GB"


def main():
    columns = []
    with tempfile.TemporaryDirectory() as folder:
        for rows in SIZES:
            with ProcessPoolExecutor(1) as pool:  # A child's peak memory starts at its parent's.
                pool.submit(write_table, Path(folder, "table.csv"), rows).result()
            columns.append([measure(command, folder) for command in COMMANDS])
    names = [f"`{command}`" for command in COMMANDS]
    print_table(
        ["Command", *(f"{rows:,} rows" for rows in SIZES)], zip(names, *columns, strict=True)
    )


if __name__ == "__main__":
    main()
