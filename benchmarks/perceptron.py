"""`Perceptron.fit` beside scikit-learn's: 5 shuffled epochs in float64, input checks included."""

import numpy as np
from scipy.sparse import random_array
from sklearn.linear_model import Perceptron

import separatrix as sx
from benchmarks.timing import best_times, print_table
from separatrix.training.threads import thread_count

# Rows, columns, classes, and the share of entries that are not zero.
SHAPES = [(200_000, 20, 2, 1), (100_000, 100, 2, 1), (20_000, 784, 10, 1)]
NEARBY_SHAPES = [(150_000, 37, 2, 1), (30_000, 301, 7, 1), (50_000, 20_000, 2, 0.002)]


def noisy_table(rows, columns, classes, density=1):
    """A random linear rule, with noise that keeps every epoch busy."""
    random = np.random.default_rng(0)
    if density == 1:
        x = random.normal(size=(rows, columns))
    else:
        x = random_array((rows, columns), density=density, rng=random, data_sampler=random.normal)
        x = x.tocsr()
    scores = x @ random.normal(size=(columns, classes))
    return x, (scores + 0.2 * scores.std() * random.normal(size=scores.shape)).argmax(axis=1)


def compare(shape, jobs):
    x, y = noisy_table(*shape)
    options = {"max_iter": 5, "tol": None, "n_jobs": jobs}
    (theirs, peer), (ours, model) = best_times(
        {
            "scikit-learn": lambda: Perceptron(**options).fit(x, y),
            "separatrix": lambda: sx.Perceptron(**options).fit(x, y),
        }
    ).values()
    rows, columns, classes, density = shape
    return (
        f"{rows:,} x {columns:,}{', sparse' * (density < 1)}, {classes}",
        f"{theirs:.3f} ({peer.score(x, y):.1%})",
        f"{ours:.3f} ({model.score(x, y):.1%})",
        f"{theirs / ours:.1f}x",
    )


def main():
    header = ["Rows x columns, classes", "scikit-learn", "Separatrix", "Ratio"]
    print("\nThe perceptron: seconds, and training accuracy.")
    print_table(header, (compare(shape, jobs=thread_count()) for shape in SHAPES + NEARBY_SHAPES))


if __name__ == "__main__":
    main()
