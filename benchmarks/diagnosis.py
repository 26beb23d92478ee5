"""The diagnosis of planted faults: `python -m benchmarks.diagnosis [FIRST COUNT]`.

Seeds below 100,000 were used while tuning. The default range was not.
"""

import sys
from collections import Counter

import numpy as np
from scipy.optimize import linprog

import separatrix as sx
from benchmarks.planted_faults import draw_case
from benchmarks.timing import print_table
from separatrix.core.network import choose_labels

VERDICTS = ("fits", "capacity", "optimization", "generalization", "undecided")


def proof_is_false(result, x, y):
    """Judged apart from the product's own checks, by a plain forward pass or by an LP."""
    represent = result.represent
    if represent.witness is not None and result.data.labels:
        return bool((choose_labels(represent.witness(x)) != y).any())
    if represent.certificate is not None:
        signed = np.c_[(x - x.mean(axis=0)) / x.std(axis=0), np.ones(len(x))] * (1 - 2 * y)[:, None]
        return linprog(
            np.zeros(signed.shape[1]), signed, -np.ones(len(x)), bounds=(None, None)
        ).success
    return False


def next_shortfall(case, result):
    """How far the next step is, on fresh seeds and fresh rows, below the best that was seen."""
    if result.next_options is None:
        return np.inf
    leaders = sorted(result.trials, key=lambda trial: -trial.test_score)[:2]
    rivals = [case.healthy, *(case.options | dict(trial.changes) for trial in leaders)]
    best = max(case.problem.scores(options)[1] for options in rivals)
    return best - case.problem.scores(result.next_options, range(900, 905))[1]


def run_case(seed):
    case = draw_case(seed)
    problem = case.problem
    x, y = problem.x[: problem.rows], problem.y[: problem.rows]
    result = sx.diagnose(x, y, task=problem.task, **case.options)
    cured = case.verdict in ("capacity", "optimization")
    outcome = {
        "truth": case.verdict,
        "verdict": result.verdict,
        "planted": set(case.faults) if case.verdict == "optimization" else set(),
        "named": set(result.train.causes),
        "false_proof": proof_is_false(result, x, y),
        "shortfall": next_shortfall(case, result) if cured else None,
    }
    missed = (outcome["shortfall"] or 0) > 0.02 or outcome["planted"] != outcome["named"]
    if missed or result.verdict != case.verdict:
        print(f"seed {seed}, {x.shape}, {problem.description}: {outcome}", file=sys.stderr)
    return outcome


def _share(hits, total):
    return f"{hits} of {total} ({hits / max(total, 1):.1%})"


def main(first=100_000, count=272):
    outcomes = [run_case(seed) for seed in range(first, first + count)]
    table = Counter((o["truth"], o["verdict"]) for o in outcomes)
    print_table(
        ["Planted", *VERDICTS],
        [[truth, *(table[truth, v] for v in VERDICTS)] for truth in VERDICTS[:4]],
    )
    trained = [o for o in outcomes if o["planted"]]
    found = sum(len(o["planted"] & o["named"]) for o in outcomes)
    shortfalls = [o["shortfall"] for o in outcomes if o["shortfall"] is not None]
    figures = {
        "Verdicts right": _share(sum(o["truth"] == o["verdict"] for o in outcomes), count),
        "Planted causes that were named": _share(found, sum(len(o["planted"]) for o in outcomes)),
        "Named causes that were planted": _share(found, sum(len(o["named"]) for o in outcomes)),
        "Cases with exactly the planted causes": _share(
            sum(o["planted"] == o["named"] for o in trained), len(trained)
        ),
        "Next step within two points of the best": _share(
            sum(gap <= 0.02 for gap in shortfalls), len(shortfalls)
        ),
        "False proofs": sum(o["false_proof"] for o in outcomes),
    }
    print_table(["Measure", "Result"], figures.items())


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
