"""Tables and recipes whose diagnosis is known by construction.

A case starts from a healthy recipe, and then has its faults planted. A large fresh sample, which
the diagnosis never sees, confirms that the healthy recipe is near the noise ceiling and that each
fault hurts by itself. A draw that fails this is thrown away before anything is diagnosed.
"""

from dataclasses import dataclass, field

import numpy as np

from separatrix.diagnosis.held_out import joined
from separatrix.readers.data import load_dataset
from separatrix.training.fit import EncodedSplit, fit
from separatrix.training.plan import make_plan

FRESH_ROWS = 3000
HURTS = 0.08


def _shape(name, x, random):
    """A noiseless value for each row, from the first few columns."""
    a, b = x[:, 0], x[:, 1]
    if name == "ring":
        return a**2 + b**2
    if name == "saddle":
        return a * b
    if name == "wave":
        return np.sin(2.2 * a) + 0.6 * b
    if name == "ridges":
        return np.abs(x[:, :3] @ random.normal(size=(x[:, :3].shape[1], 3))).sum(axis=1)
    return x @ random.normal(size=x.shape[1])


@dataclass
class Problem:
    x: np.ndarray
    y: np.ndarray
    rows: int
    task: str
    ceiling: float
    description: str

    def scores(self, options, seeds=range(500, 505)):
        """Median training and fresh-sample scores, and the worst seed's fresh score."""
        both = load_dataset(self.x, self.y, task=self.task)
        data, fresh = both.take(np.arange(self.rows)), both.take(np.arange(self.rows, both.rows))
        plan = make_plan(data, {k: v for k, v in options.items() if k != "task"})
        both, split = joined(data, fresh)
        trained = fit(EncodedSplit(both, plan, split), plan, seeds)
        fresh = trained.test_scores
        return np.median(trained.train_scores), np.median(fresh), fresh.min()


def draw_problem(random, shapes, rows, columns):
    x = random.uniform(-1.7, 1.7, (rows + FRESH_ROWS, columns))
    shape = random.choice(shapes)
    value = _shape(shape, x, random)
    if random.random() < 0.35:
        noise = random.choice([0.05, 0.2, 0.35])
        y = (value - value.mean()) / value.std() + noise * random.normal(size=len(x))
        return Problem(x, y, rows, "regression", 1 / (1 + noise**2), f"{shape}, noise {noise}")
    cuts = [[0.5], [0.5], [0.7], [0.85], [1 / 3, 2 / 3]][random.integers(5)]
    y = np.searchsorted(np.quantile(value, cuts), value)
    noise = random.choice([0, 0, 0.03, 0.1])
    flipped = random.random(len(y)) < noise
    y[flipped] = (y[flipped] + random.integers(1, len(cuts) + 1, flipped.sum())) % (len(cuts) + 1)
    description = f"{shape}, cuts {np.round(cuts, 2)}, flips {noise}"
    return Problem(x, y, rows, "classification", 1 - noise, description)


def draw_recipe(random, rows):
    optimizer = str(random.choice(["adam", "adam", "sgd", "rmsprop"]))
    batch_size = int(random.choice([16, 32, 64]))
    return {
        "hidden": [(12,), (16,), (32,), (16, 8), (12, 12)][random.integers(5)],
        "activation": str(random.choice(["relu", "relu", "tanh", "gelu"])),
        "optimizer": optimizer,
        "lr": float(random.choice([0.02, 0.05] if optimizer == "sgd" else [0.003, 0.005, 0.01])),
        "batch_size": batch_size,
        "epochs": int(random.integers(2000, 5000) * batch_size / rows),
        "l2": float(random.choice([0, 1e-4, 5e-4])),
    }


def _unscaled_inputs(problem, recipe, random):
    columns = problem.x.shape[1]
    x = problem.x * 10 ** random.uniform(-3, 4, columns) + 10 ** random.uniform(1, 4, columns)
    return {"x": x}, {"scale": False, "scale_target": True}


def _unscaled_target(problem, recipe, random):
    y = problem.y * 10 ** random.uniform(2, 5) + 10 ** random.uniform(4, 6)
    return ({"y": y}, {"scale_target": False}) if problem.task == "regression" else None


# Each gives (changes to the problem, changes to the recipe), or None where it does not apply.
TRAINING_FAULTS = {
    "rate too high": lambda p, r, rng: ({}, {"lr": r["lr"] * 10 ** rng.uniform(2, 3.5)}),
    "rate too low": lambda p, r, rng: ({}, {"lr": r["lr"] / 10 ** rng.uniform(2, 4)}),
    "too few epochs": lambda p, r, rng: ({}, {"epochs": int(rng.integers(1, 3))}),
    "symmetric (zero) start": lambda p, r, rng: ({}, {"init": "zeros"}),
    "too much weight decay": lambda p, r, rng: ({}, {"l2": 10 ** rng.uniform(-1, 1)}),
    "unscaled inputs": _unscaled_inputs,
    "unscaled target": _unscaled_target,
    "vanishing gradients": lambda p, r, rng: (
        ({}, {"hidden": (r["hidden"][0],) * int(rng.integers(8, 13)), "activation": "sigmoid"})
        if r["optimizer"] == "sgd"
        else None
    ),
}
CAPACITY_FAULTS = {
    "no hidden layer": lambda p, r, rng: ({}, {"hidden": (0,)}),
    "no activation": lambda p, r, rng: ({}, {"activation": "identity"}),
    "too narrow": lambda p, r, rng: ({}, {"hidden": (1,)}),
    "bottleneck": lambda p, r, rng: ({}, {"hidden": (1, 16)}),
    "bounded output": lambda p, r, rng: (
        ({"y": 3 * p.y}, {"output": str(rng.choice(["sigmoid", "relu", "tanh"]))})
        if p.task == "regression"
        else None
    ),
}


@dataclass
class Case:
    verdict: str
    problem: Problem
    healthy: dict
    options: dict
    faults: list = field(default_factory=list)


def _planted(problem, recipe, plants):
    for problem_changes, recipe_changes in plants:
        problem = Problem(**vars(problem) | problem_changes)
        recipe = recipe | recipe_changes
    return problem, recipe


def _draw_overfit(random):
    rows, columns = int(random.integers(60, 250)), int(random.integers(30, 150))
    problem = draw_problem(random, ["wave", "saddle", "ring", "plane"], rows, columns)
    recipe = draw_recipe(random, rows) | {"hidden": (int(random.choice([24, 48, 64])),), "l2": 0.0}
    recipe["epochs"] = min(recipe["epochs"], 300)
    train, fresh, _ = problem.scores(recipe)
    return (
        Case("generalization", problem, recipe, recipe) if train > 0.98 and fresh < 0.75 else None
    )


def _draw(random, verdict, names):
    if verdict == "generalization":
        return _draw_overfit(random)
    shapes = ["ring", "saddle", "wave", "ridges"] + ["plane"] * (verdict != "capacity")
    rows = int(
        random.choice([300, 500, 900, 1500, 3000, 6000], p=[0.2, 0.25, 0.3, 0.15, 0.05, 0.05])
    )
    problem = draw_problem(random, shapes, rows, int(random.integers(2, 7)))
    recipe = draw_recipe(random, rows)
    plants = [(TRAINING_FAULTS | CAPACITY_FAULTS)[name](problem, recipe, random) for name in names]
    if None in plants:
        return None
    train, fresh, worst = problem.scores(recipe)
    if worst < problem.ceiling - 0.035 or fresh < problem.ceiling - 0.025 or train - fresh > 0.035:
        return None
    for plant in plants:
        faulty, options = _planted(problem, recipe, [plant])
        if faulty.scores(options)[1] > fresh - HURTS:
            return None
    faulty, options = _planted(problem, recipe, plants)
    return Case(verdict, faulty, recipe, options, list(names))


def draw_case(seed):
    """Of each eight: 2 healthy, 2 with several faults, 2 in training, 1 of capacity, 1 overfit."""
    random = np.random.default_rng(seed)
    several = 2 + seed // 8 % 2
    verdict, count = [
        ("fits", 0), ("optimization", 1), ("optimization", 2), ("capacity", 1),
        ("fits", 0), ("optimization", 1), ("optimization", several), ("generalization", 0),
    ][seed % 8]  # fmt: skip
    pool = list(CAPACITY_FAULTS if verdict == "capacity" else TRAINING_FAULTS)
    while True:
        names = [str(name) for name in random.choice(pool, count, replace=False)]
        if {"rate too high", "rate too low"} <= set(names):
            continue
        for _ in range(30):
            if case := _draw(random, verdict, names):
                return case
