"""`separate`, certificate included, beside SciPy's `linprog`: python -m benchmarks.separability"""

import argparse
import itertools
import tracemalloc

import numpy as np
from scipy.optimize import linprog

import separatrix as sx
from benchmarks.timing import best_times, print_table

LINPROG_SECONDS = 12
SHAPES = ((200_000, 10), (200_000, 30), (20_000, 100))
THRESHOLD_FUNCTIONS = {1: 4, 2: 14, 3: 104, 4: 1_882, 5: 94_572}  # OEIS A000609


def tables(rows, columns):
    """Labels by a plane; with a slight overlap; and with one label in twenty flipped."""
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(rows, columns))
    sums = inputs @ rng.normal(size=columns) / columns**0.5 - 0.1
    yield "separable", inputs, sums > 0
    yield "slight overlap", inputs, sums + 0.02 * rng.normal(size=rows) > 0
    yield "5% flipped", inputs, (sums > 0) ^ (rng.random(rows) < 0.05)


def by_linprog(inputs, labels):
    signed = np.where(labels, -1.0, 1.0)[:, None] * np.column_stack([inputs, np.ones(len(labels))])
    costs, limit = np.zeros(signed.shape[1]), {"time_limit": LINPROG_SECONDS}
    result = linprog(costs, signed, -np.ones(len(labels)), bounds=(None, None), options=limit)
    return {0: True, 2: False}.get(result.status)


def extra_memory(inputs, labels):
    """The peak of what Python and NumPy allocate, in multiples of the input array."""
    tracemalloc.start()
    sx.separate(inputs, labels)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / inputs.nbytes


def compare(name, inputs, labels):
    times = best_times(
        {
            "ours": lambda: sx.separate(inputs, labels).separable,
            "linprog": lambda: by_linprog(inputs, labels),
        }
    )
    (ours, answer), (theirs, their_answer) = times["ours"], times["linprog"]
    return (
        "{:,} x {}".format(*inputs.shape),
        name,
        "yes" if answer else "no",
        f"{ours:.3f}",
        f"{theirs:.2f}"
        if answer == their_answer
        else "no answer"
        if their_answer is None
        else "wrong",
        f"{theirs / ours:.0f}x" if answer == their_answer else "",
        f"{extra_memory(inputs, labels):.2f}x",
    )


def tiny_time(labels, calls=200):
    inputs = cube(len(labels).bit_length() - 1)
    loop = {"ours": lambda: [sx.separate(inputs, labels) for _ in range(calls)]}
    return f"{1000 * best_times(loop)['ours'][0] / calls:.2f}"


def cube(inputs):
    return np.array(list(itertools.product((0, 1), repeat=inputs)))


def monotone_functions(inputs):
    """Truth tables that no rising input turns off."""
    if inputs == 0:
        return [np.array([0]), np.array([1])]
    halves = monotone_functions(inputs - 1)
    return [np.append(low, high) for low in halves for high in halves if (low <= high).all()]


def count_threshold_functions(inputs):
    """Each is a monotone one with some of the inputs that matter negated, in just one way."""
    rows, total = cube(inputs), 0
    for labels in monotone_functions(inputs):
        if sx.separate(rows, labels).separable:
            table = labels.reshape((2,) * inputs)
            total += 2 ** sum(np.diff(table, axis=axis).any() for axis in range(inputs))
    return int(total)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="toy sizes, to see that it runs")
    quick = parser.parse_args(arguments).quick
    shapes = [(500, 5)] if quick else SHAPES
    print_table(
        ["Rows x columns", "Labels", "Separable", "Ours (s)", "linprog (s)", "Ratio", "Memory"],
        (compare(*table) for shape in shapes for table in tables(*shape)),
    )
    tiny = {"and": [0, 0, 0, 1], "xor": [0, 1, 1, 0], "majority:5": cube(5).sum(axis=1) > 2}
    print_table(
        ["Tiny table", "ms per call"],
        ((name, tiny_time(np.array(labels), 2 if quick else 200)) for name, labels in tiny.items()),
    )
    print_table(
        ["Inputs", "Threshold functions counted", "Published"],
        (
            (inputs, f"{count_threshold_functions(inputs):,}", f"{published:,}")
            for inputs, published in list(THRESHOLD_FUNCTIONS.items())[: 3 if quick else None]
        ),
    )


if __name__ == "__main__":
    main()
