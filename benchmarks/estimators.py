"""More of the estimators' methods beside scikit-learn's: predict, partial_fit, L-BFGS."""

import warnings
from functools import partial

import numpy as np
from sklearn import linear_model, neural_network
from sklearn.exceptions import ConvergenceWarning

import separatrix as sx
from benchmarks.perceptron import noisy_table
from benchmarks.timing import best_times, print_table

KINDS = {
    "MLPClassifier": (neural_network.MLPClassifier, sx.MLPClassifier),
    "Perceptron": (linear_model.Perceptron, sx.Perceptron),
}
CALLS = 200


def predicting(model, x, y, rows):
    """Each job is a function to time, and how many calls of the method it makes."""
    model.set_params(max_iter=2).fit(x, y)
    calls = CALLS if rows < 1000 else 1
    return lambda: [model.predict(x[:rows]) for _ in range(calls)], calls


def streaming(model, x, y, rows):
    batches = [(x[i : i + rows], y[i : i + rows]) for i in range(0, CALLS * rows, rows)]
    classes = np.unique(y)
    return lambda: [model.partial_fit(*batch, classes=classes) for batch in batches], CALLS


def fitting(model, x, y):
    return lambda: model.fit(x, y), 1


SMALL, WIDE = {"hidden_layer_sizes": (32,)}, {"hidden_layer_sizes": (128, 64)}
LBFGS = {"solver": "lbfgs", "max_iter": 100, "tol": 0}
TALL = (100_000, 20, 3)
# What is timed, the estimator, its parameters, the table, and the job.
CASES = [
    ("predict, 1 row", "MLPClassifier", SMALL, TALL, partial(predicting, rows=1)),
    ("predict, 100 rows", "MLPClassifier", SMALL, TALL, partial(predicting, rows=100)),
    ("predict, 100,000 rows", "MLPClassifier", SMALL, TALL, partial(predicting, rows=100_000)),
    ("predict, 100,000 rows", "MLPClassifier", WIDE, TALL, partial(predicting, rows=100_000)),
    ("partial_fit, 32 rows", "MLPClassifier", SMALL, TALL, partial(streaming, rows=32)),
    ("fit, 100 L-BFGS steps", "MLPClassifier", SMALL | LBFGS, (500, 20, 3), fitting),
    ("fit, 100 L-BFGS steps", "MLPClassifier", WIDE | LBFGS, (5_000, 50, 5), fitting),
    ("fit, sparse", "MLPClassifier", SMALL | {"max_iter": 3}, (20_000, 5_000, 4, 0.004), fitting),
    ("predict, 1 row", "Perceptron", {}, TALL, partial(predicting, rows=1)),
    ("partial_fit, 32 rows", "Perceptron", {}, TALL, partial(streaming, rows=32)),
    ("fit, default stopping", "Perceptron", {}, (150, 4, 3), fitting),
    ("fit, default stopping", "Perceptron", {}, TALL, fitting),
]


def compare(name, kind, parameters, shape, make_job):
    x, y = noisy_table(*shape)
    models = [estimator(random_state=0, **parameters) for estimator in KINDS[kind]]
    (peer, calls), (own, _) = (make_job(model, x, y) for model in models)
    seconds = [time for time, _ in best_times({"theirs": peer, "ours": own}).values()]
    cells = [
        f"{1000 * time / calls:.3g} ({model.score(x, y):.1%})"
        for time, model in zip(seconds, models, strict=True)
    ]
    widths = "-".join(map(str, (shape[1], *parameters.get("hidden_layer_sizes", ()), shape[2])))
    return f"{kind} {widths}", name, *cells, f"{seconds[0] / seconds[1]:.1f}x"


def main():
    print("\nOther methods: milliseconds a call, and training accuracy.")
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        header = ["Estimator", "Call", "scikit-learn", "Separatrix", "Ratio"]
        print_table(header, (compare(*case) for case in CASES))


if __name__ == "__main__":
    main()
