"""Reading tables and arrays, beside pandas and NumPy. `python -m benchmarks.reading [ROWS]`."""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from sklearn.utils import check_X_y

import separatrix as sx
from benchmarks.timing import best_times, print_table

COLUMNS = 50


def tables(rows):
    """A name, a frame, and how to write it."""
    random = np.random.default_rng(0)
    numbers = random.normal(size=(rows, COLUMNS))
    label = pl.Series("label", random.integers(2, size=rows))
    short = pl.DataFrame(numbers.round(4)).with_columns(label)
    colours = pl.Series(["red", "green", "light, blue"])
    mixed = short.with_columns(
        colours.gather(random.integers(3, size=rows)).alias(name) for name in short.columns[:10]
    )
    yield "4 decimals", short, {}
    yield "17 digits", pl.DataFrame(numbers).with_columns(label), {}
    yield "10 text columns, quoted", mixed, {}
    yield "semicolons, decimal commas", short, {"separator": ";", "decimal_comma": True}


def file_rows(rows, folder):
    path = Path(folder, "table.csv")
    for name, frame, style in tables(rows):
        frame.write_csv(path, **style)
        same = {"sep": ";", "decimal": ","} if style else {}
        # Only round_trip gives the float nearest to each decimal, as we do.
        peer = partial(pd.read_csv, path, float_precision="round_trip", **same)
        times = best_times({"ours": partial(sx.read, path), "pandas": peer})
        (ours, data), (theirs, expected) = times["ours"], times["pandas"]
        assert (data.inputs[-1].values == expected.iloc[:, -2]).all()
        size = path.stat().st_size / 1e6
        yield name, f"{size:,.0f}", f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.1f}x"


def array_rows(rows):
    random = np.random.default_rng(0)
    for shape in ((4, 2), (rows, 30)):
        inputs, y = random.normal(size=shape), np.arange(shape[0]) % 2
        contenders = {"ours": partial(sx.read, inputs, y), "peer": partial(check_X_y, inputs, y)}
        times = best_times(contenders, rounds=50)
        yield f"{shape[0]:,} x {shape[1]}", *(f"{1e3 * time:.3f}" for time, _ in times.values())


def main(rows=200_000):
    header = [f"{rows:,} x {COLUMNS} file", "MB", "Separatrix (s)", "pandas (s)", "Ratio"]
    with tempfile.TemporaryDirectory() as folder:
        print_table(header, file_rows(rows, folder))
    print_table(["Array", "Separatrix (ms)", "scikit-learn's check_X_y (ms)"], array_rows(rows))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
