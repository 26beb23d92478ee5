"""`MLPClassifier` and `train_seeds` beside scikit-learn, PyTorch and JAX."""

import itertools
import os
import warnings
from itertools import pairwise

import numpy as np
import torch
from sklearn.neural_network import MLPClassifier

import separatrix as sx
from benchmarks import jax_peer
from benchmarks.timing import best_times, geometric_mean, print_table

# Widths, rows, epochs, batch size, activation.
SHAPES = [
    ((2, 8, 8, 1), 500, 100, 10, "relu"),
    ((20, 32, 1), 20_000, 5, 32, "relu"),
    ((64, 100, 10), 1_800, 50, 200, "relu"),
    ((54, 128, 64, 7), 20_000, 3, 200, "relu"),
    ((784, 256, 10), 20_000, 1, 200, "relu"),
]
NEARBY_SHAPES = [
    ((3, 11, 5, 1), 700, 80, 7, "tanh"),
    ((17, 45, 1), 15_000, 6, 25, "logistic"),
    ((71, 93, 9), 2_100, 40, 150, "tanh"),
    ((47, 150, 50, 5), 18_000, 3, 120, "logistic"),
    ((600, 300, 12), 15_000, 1, 250, "tanh"),
]
SEED_SHAPES = [(2, 2, "relu"), (2, 16, "relu"), (6, 16, "relu")]
NEARBY_SEED_SHAPES = [(3, 5, "tanh"), (5, 11, "sigmoid")]
SEEDS, STEPS = 1024, 500


def teacher_table(widths, rows):
    random = np.random.default_rng(0)
    x = random.normal(size=(rows, widths[0])).astype(np.float32)
    hidden = np.tanh(x @ random.normal(size=(widths[0], 8)) / widths[0] ** 0.5)
    return x, (hidden @ random.normal(size=(8, max(widths[-1], 2)))).argmax(axis=1)


def train_in_pytorch(x, y, widths, epochs, batch, activation):
    unit = {"relu": torch.nn.ReLU, "tanh": torch.nn.Tanh, "logistic": torch.nn.Sigmoid}[activation]
    modules = [m for a, b in pairwise(widths) for m in (torch.nn.Linear(a, b), unit())]
    network = torch.nn.Sequential(*modules[:-1])
    optimizer = torch.optim.Adam(network.parameters(), fused=True)
    x, y = torch.from_numpy(x), torch.from_numpy(y)
    loss = torch.nn.CrossEntropyLoss()
    if widths[-1] == 1:
        loss, y = torch.nn.BCEWithLogitsLoss(), y[:, None].float()
    for _ in range(epochs):
        for rows in torch.randperm(len(x)).split(batch):
            optimizer.zero_grad()
            loss(network(x[rows]), y[rows]).backward()
            optimizer.step()


def product_rate():
    """Operations a second in a large float32 matrix product."""
    a = np.ones((2000, 2000), np.float32)
    return 2 * 2000**3 / best_times({"product": lambda: a @ a})["product"][0]


def time_one_network(widths, rows, epochs, batch, activation):
    x, y = teacher_table(widths, rows)
    settings = {
        "activation": activation,
        "batch_size": batch,
        "max_iter": epochs,
        "random_state": 0,
    }
    settings |= {"hidden_layer_sizes": widths[1:-1], "alpha": 0.0, "n_iter_no_change": epochs}
    random = np.random.default_rng(0)
    orders = np.concatenate([random.permutation(rows) for _ in range(epochs)]).reshape(-1, batch)
    peer = {"widths": widths, "activation": activation, "lr": 0.001, "epochs": epochs}
    times = best_times(
        {
            "ours": lambda: sx.MLPClassifier(**settings).fit(x, y),
            "JAX": jax_peer.one_network(x, y, orders, **peer),
            "scikit-learn": lambda: MLPClassifier(**settings).fit(x, y),
            "PyTorch": lambda: train_in_pytorch(x, y, widths, epochs, batch, activation),
        },
        rounds=9,
        seconds=1.0,
    )
    assert times["ours"][1].n_iter_ == epochs
    accuracies = [times[name][1].score(x, y) for name in ("ours", "scikit-learn")]
    accuracies.append(jax_peer.accuracy(times["JAX"][1], x, y, activation))
    return {name: seconds for name, (seconds, _) in times.items()}, accuracies


def one_network(shapes):
    rate, rows, leads = product_rate(), [], []
    for shape in shapes:
        widths, count, epochs, batch, activation = shape
        times, accuracies = time_one_network(*shape)
        ours = times.pop("ours")
        leads.append(min(times.values()) / ours)
        weights = [a * b for a, b in pairwise(widths)]
        operations = 2 * count * epochs * (3 * sum(weights) - weights[0])
        rows.append(
            [
                f"{'-'.join(map(str, widths))}, {activation}",
                f"{count:,} x {epochs}, {batch}",
                f"{1000 * ours:.1f}",
                *(f"{seconds / ours:.1f}x" for seconds in times.values()),
                f"{operations / ours / rate:.0%}",
                " / ".join(f"{100 * accuracy:.0f}" for accuracy in accuracies),
            ]
        )
    header = ["Network", "Rows x epochs, batch", "Ours, ms", *times, "Of product rate"]
    print_table([*header, "Accuracy, %: ours / scikit-learn / JAX"], rows)
    print(f"\nOver the fastest peer, as a geometric mean: {geometric_mean(leads):.1f}x.")


def time_many_seeds(inputs, hidden, activation):
    x = np.array(list(itertools.product((0, 1), repeat=inputs)), np.float32)
    y = x.sum(axis=1).astype(int) % 2
    settings = {"activation": activation, "lr": 0.05, "epochs": STEPS}
    own = {"hidden": (hidden,), "batch_size": len(x), "scale": False, "l2": 0.0, "init": "glorot"}
    times = best_times(
        {
            "ours": lambda: sx.train_seeds(x, y, seeds=SEEDS, **settings, **own).successes,
            "JAX": jax_peer.many_seeds(x, y, SEEDS, widths=(inputs, hidden, 1), **settings),
        },
        rounds=9,
    )
    return times["ours"], (times["JAX"][0], int((times["JAX"][1] == 1).sum()))


def many_seeds(shapes):
    rows, leads = [], []
    for inputs, hidden, activation in shapes:
        (ours, successes), (theirs, their_successes) = time_many_seeds(inputs, hidden, activation)
        leads.append(theirs / ours)
        network = f"{inputs}-{hidden}-1, {activation}"
        rows.append(
            [
                network,
                2**inputs,
                f"{1000 * ours:.1f}",
                f"{leads[-1]:.1f}x",
                f"{successes} / {their_successes}",
            ]
        )
    print_table(["Network", "Rows", "Ours, ms", "JAX", "Seeds that learn parity: ours / JAX"], rows)
    print(f"\nOver JAX, as a geometric mean: {geometric_mean(leads):.1f}x.")


def main():
    warnings.simplefilter("ignore")
    torch.set_num_threads(len(os.sched_getaffinity(0)))
    for shapes in (SHAPES, NEARBY_SHAPES):
        one_network(shapes)
    for shapes in (SEED_SHAPES, NEARBY_SEED_SHAPES):
        many_seeds(shapes)


if __name__ == "__main__":
    main()
