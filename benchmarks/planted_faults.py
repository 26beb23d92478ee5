"""Tables and recipes whose diagnosis is known by construction.

A case starts from a healthy recipe, and then has its faults planted. A large fresh sample, which
the diagnosis never sees, confirms that the healthy recipe is near the noise ceiling and that the
faults hurt, each by itself and all together. A draw that fails this is thrown away before anything
is diagnosed.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from benchmarks.problems import Problem, draw_problem, draw_recipe

HURTS = 0.08
# Some faults seldom hurt, and some cannot go together.
DRAWS_FOR_ONE_FAULT, DRAWS_FOR_SEVERAL = 300, 30


@dataclass(frozen=True)
class Plant:
    """`fault` changes the recipe, and `table` the rows.

    setting     what the fault needs in order to bite. The healthy recipe has it too.
    stand_ins   changes that must not cure the fault, or they could as well be called the cause
    claims      settings that no other fault may touch, as a change there could cancel this one
    some_seeds  it leaves the best seed healthy, and hurts at least a quarter of the others
    """

    fault: dict
    table: dict = field(default_factory=dict)
    setting: dict = field(default_factory=dict)
    stand_ins: tuple = ()
    claims: tuple = ()
    some_seeds: bool = False


def _unscaled_inputs(problem, recipe, random):
    columns = problem.x.shape[1]
    x = problem.x * 10 ** random.uniform(-3, 4, columns) + 10 ** random.uniform(1, 4, columns)
    return Plant({"scale": False}, {"x": x})


def _unscaled_target(problem, recipe, random):
    y = problem.y * 10 ** random.uniform(2, 5) + 10 ** random.uniform(4, 6)
    return Plant({"scale_target": False}, {"y": y}) if problem.task == "regression" else None


def _saturation(problem, recipe, random):
    x = problem.x * 10 ** random.uniform(2, 4)
    return Plant({"scale": False}, {"x": x}, setting={"activation": "tanh"})


def _vanishing_gradients(problem, recipe, random):
    width = recipe["hidden"][0]
    setting = {"hidden": (width, width), "activation": "sigmoid", "optimizer": "sgd", "lr": 0.2}
    return Plant({"hidden": (width,) * int(random.integers(8, 13))}, setting=setting)


def _exploding_gradients(problem, recipe, random):
    """He's start doubles the variance at each layer, to make up for a ReLU that is not there."""
    if not problem.description.startswith("plane"):
        return None
    deep = {"hidden": (12,) * int(random.integers(16, 21)), "activation": "identity"}
    short = {"optimizer": "sgd", "lr": 0.003, "epochs": max(recipe["epochs"] // 4, 3)}
    return Plant({"init": "he"}, setting=deep | short)


def _dead_relus(problem, recipe, random):
    """In a narrow stack, a whole layer is often off for every row."""
    if not problem.description.startswith("plane"):
        return None
    narrow = {"hidden": (2,) * int(random.integers(2, 5)), "activation": "leaky-relu"}
    setting = narrow | {"optimizer": "adam", "lr": 0.01, "l2": 0.0}
    return Plant({"activation": "relu"}, setting=setting, some_seeds=True)


def _unlucky_seeds(problem, recipe, random):
    """Just enough units to draw the shape."""
    if not problem.description.startswith(("ring", "saddle")):
        return None
    fault = {"hidden": (int(random.integers(3, 6)),)}
    longer = {"epochs": 4 * recipe["epochs"]}
    stand_ins = (longer | {"optimizer": "adam", "lr": 0.02},)
    return Plant(fault, stand_ins=stand_ins, some_seeds=True)


def _poor_optimizer(problem, recipe, random):
    setting = {"hidden": (12, 12), "activation": "sigmoid", "optimizer": "adam", "lr": 0.01}
    fault = {"optimizer": "sgd", "momentum": 0.0, "lr": 0.3}
    return Plant(fault, setting=setting | {"l2": 0.0}, stand_ins=({"lr": 1.0}, {"lr": 3.0}))


def _too_much_momentum(problem, recipe, random):
    sgd = {"optimizer": "sgd", "lr": recipe["lr"] if recipe["optimizer"] == "sgd" else 0.03}
    return Plant({"momentum": 0.9999}, setting=sgd, claims=("lr",))


def _poor_loss(problem, recipe, random):
    if problem.task == "regression":
        return None
    if random.random() < 0.5:  # It gives up on a rare class.
        return Plant({"loss": "absolute"})
    return Plant({"loss": "cross-entropy"}, setting={"output": "identity", "loss": "squared"})


def _bounded_output(problem, recipe, random):
    output = str(random.choice(["sigmoid", "relu", "tanh"]))
    return Plant({"output": output}, {"y": 3 * problem.y}) if problem.task == "regression" else None


# Each takes the problem, the recipe and a generator. It gives None where it does not apply.
COMMON_FAULTS = {
    "rate too high": lambda p, r, rng: Plant({"lr": r["lr"] * 10 ** rng.uniform(2, 3.5)}),
    "rate too low": lambda p, r, rng: Plant({"lr": r["lr"] / 10 ** rng.uniform(2, 4)}),
    "too few epochs": lambda p, r, rng: Plant({"epochs": int(rng.integers(1, 3))}),
    "symmetric (zero) start": lambda p, r, rng: Plant({"init": "zeros"}),
    "too much weight decay": lambda p, r, rng: Plant({"l2": 10 ** rng.uniform(-1, 1)}),
    "too much dropout": lambda p, r, rng: Plant({"dropout": rng.uniform(0.8, 0.95)}),
    "too much momentum": _too_much_momentum,
    "unscaled inputs": _unscaled_inputs,
    "unscaled target": _unscaled_target,
    "vanishing gradients": _vanishing_gradients,
    "poor batch size": lambda p, r, rng: Plant({"batch_size": p.rows}, claims=("epochs", "lr")),
    "poor loss": _poor_loss,
}
# These need a network of their own, and are planted alone.
LONE_FAULTS = {
    "saturation": _saturation,
    "exploding gradients": _exploding_gradients,
    "dead ReLUs": _dead_relus,
    "unlucky seeds": _unlucky_seeds,
    "poor optimizer": _poor_optimizer,
}
CAPACITY_FAULTS = {
    "no hidden layer": lambda p, r, rng: Plant({"hidden": (0,)}),
    "no activation": lambda p, r, rng: Plant({"activation": "identity"}),
    "too narrow": lambda p, r, rng: Plant({"hidden": (1,)}),
    "bottleneck": lambda p, r, rng: Plant({"hidden": (1, 16)}),
    "bounded output": _bounded_output,
}
FAULTS = COMMON_FAULTS | LONE_FAULTS | CAPACITY_FAULTS


def root_cause(fault):
    """Units do not saturate by themselves: here it is large inputs that drive them there."""
    return "unscaled inputs" if fault == "saturation" else fault


@dataclass(frozen=True)
class Case:
    verdict: str
    problem: Problem
    healthy: dict
    options: dict
    faults: tuple = ()

    @property
    def causes(self):
        """The names that a right diagnosis gives."""
        return set(map(root_cause, self.faults)) if self.verdict == "optimization" else set()


def _planted(problem, recipe, plants):
    for plant in plants:
        problem, recipe = replace(problem, **plant.table), recipe | plant.fault
    return problem, recipe


def _clash(plants):
    """Whether one fault would overwrite or cancel another."""
    keys = [key for plant in plants for key in (*plant.fault, *plant.claims)]
    return len(set(keys)) < len(keys)


def _is_healthy(problem, trained):
    train, fresh = np.median(trained.train_scores), np.median(trained.test_scores)
    near_ceiling = min(fresh - 0.01, trained.test_scores.min()) >= problem.ceiling - 0.035
    return near_ceiling and train - fresh <= 0.035


def _hurts(plant, problem, recipe, healthy_score, verdict):
    """A lack of capacity has to hurt even the best seed."""
    share = 1.0 if verdict == "capacity" else 0.25 if plant.some_seeds else 0.5
    problem, recipe = _planted(problem, recipe, [plant])
    for stand_in in ({}, *plant.stand_ins):
        scores = problem.fit(recipe | stand_in, range(500, 508)).test_scores
        if np.quantile(scores, share) > healthy_score - HURTS:
            return False
        if plant.some_seeds and not stand_in and scores.max() < healthy_score - 0.02:
            return False
    return True


def _draw_overfit(random):
    rows, columns = int(random.integers(60, 250)), int(random.integers(30, 150))
    problem = draw_problem(random, ["wave", "saddle", "ring", "plane"], rows, columns)
    recipe = draw_recipe(random, rows) | {"hidden": (int(random.choice([24, 48, 64])),), "l2": 0.0}
    recipe["epochs"] = min(recipe["epochs"], 300)
    trained = problem.fit(recipe)
    overfits = np.median(trained.train_scores) > 0.98 and np.median(trained.test_scores) < 0.75
    return Case("generalization", problem, recipe, recipe) if overfits else None


def _draw_plants(random, verdict, names):
    """A problem and a recipe to which all of these faults apply, if there is one."""
    shapes = ["ring", "saddle", "wave", "ridges"] + ["plane"] * (verdict != "capacity")
    for _ in range(50):
        rows = random.choice(
            [300, 500, 900, 1500, 3000, 6000], p=[0.2, 0.25, 0.3, 0.15, 0.05, 0.05]
        )
        problem = draw_problem(random, shapes, int(rows), int(random.integers(2, 7)))
        recipe = draw_recipe(random, rows)
        plants = [FAULTS[name](problem, recipe, random) for name in names]
        if None not in plants:
            break
    return problem, recipe, plants


def _draw(random, verdict, names):
    if verdict == "generalization":
        return _draw_overfit(random)
    problem, recipe, plants = _draw_plants(random, verdict, names)
    if None in plants or _clash(plants):
        return None
    for plant in plants:
        recipe |= plant.setting
    trained = problem.fit(recipe)
    score = np.median(trained.test_scores)
    if not _is_healthy(problem, trained) or not all(
        _hurts(plant, problem, recipe, score, verdict) for plant in plants
    ):
        return None
    faulty, options = _planted(problem, recipe, plants)
    if len(plants) > 1 and faulty.fresh_score(options) > score - HURTS:
        return None
    return Case(verdict, faulty, recipe, options, tuple(names))


def draw_case(seed):
    """Of each eight: 2 healthy, 2 with several faults, 2 in training, 1 of capacity, 1 overfit."""
    random = np.random.default_rng(seed)
    several = 2 + seed // 8 % 2
    verdict, pool, count = [
        ("fits", {}, 0),
        ("optimization", COMMON_FAULTS, 1),
        ("optimization", COMMON_FAULTS, 2),
        ("capacity", CAPACITY_FAULTS, 1),
        ("fits", {}, 0),
        ("optimization", LONE_FAULTS if several == 2 else COMMON_FAULTS, 1),
        ("optimization", COMMON_FAULTS, several),
        ("generalization", {}, 0),
    ][seed % 8]
    while True:
        names = [str(name) for name in random.permutation(list(pool))[:count]]
        for _ in range(DRAWS_FOR_SEVERAL if count > 1 else DRAWS_FOR_ONE_FAULT):
            if case := _draw(random, verdict, names):
                return case
