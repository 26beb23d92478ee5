"""The page's slow questions. Each is put to the library about a run's settings and data."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from separatrix.api.diagnose import diagnose
from separatrix.api.separate import separate
from separatrix.api.train_seeds import train_seeds
from separatrix.core.errors import InputError
from separatrix.core.options import TrainingOptions
from separatrix.core.wording import counted, percent
from separatrix.training.engine import work_of
from separatrix.training.plan import make_plan
from separatrix.views import diagnosis_words as words
from separatrix.web.messages import Message
from separatrix.web.problem import Problem
from separatrix.web.settings import TRAINING, Settings, as_text

SEEDS = 1_000
_MIN_UPDATES = 1_000
_MAX_EPOCHS = 5_000
_MAX_WORK_FOR_ONE_SEED = 10**8
_BARS = 25


def _epochs(problem: Problem, settings: Settings, steps: int) -> int:
    """As many as the page has trained for, within bounds that make a fair and quick test."""
    updates_per_epoch = -(-len(problem.split.train) // settings.batch_size)
    return min(max(steps, -(-_MIN_UPDATES // updates_per_epoch)), _MAX_EPOCHS)


def why_stuck(problem: Problem, settings: Settings, steps: int) -> Message:
    epochs = _epochs(problem, settings, steps)
    result = diagnose(problem.data, **settings.training | TrainingOptions(epochs=epochs))
    rows = [(a.question, a.short, a.evidence, a.basis) for a in words.answers(result)]
    rows += [("Cause", "", sentence, "") for sentence in words.causes(result)]
    rows += [("Note", "", sentence, "") for sentence in words.notes(result)]
    if sentence := words.next_sentence(result):
        rows.append(("Next", "", sentence, ""))
    return {
        "title": f"Verdict: {result.verdict}",
        "text": words.verdict_sentence(result),
        "rows": rows,
        "footnote": f"From fresh starts of {result.plan.network_text}. {result.plan.recipe_text}.",
        "remedy": result.next_step and _as_settings(result.next_step.changes, settings),
    }


def _as_settings(changes: Mapping[str, Any], settings: Settings) -> dict[str, str] | None:
    """A suggestion as the page's settings, if it can follow it. It trains for as long as asked."""
    texts = {name: as_text(value) for name, value in changes.items() if name != "epochs"}
    try:
        settings.changed(texts)
    except InputError:
        return None
    return texts if texts and texts.keys() <= set(TRAINING) else None


def try_seeds(problem: Problem, settings: Settings, steps: int) -> Message:
    data = problem.training_data
    architecture = make_plan(data, settings.training).architecture
    affordable = _MAX_WORK_FOR_ONE_SEED // work_of(architecture, data.rows, settings.batch_size)
    epochs = max(min(_epochs(problem, settings, steps), affordable), 1)
    runs = train_seeds(data, **settings.training | TrainingOptions(epochs=epochs, seeds=SEEDS))
    low, high = map(percent, runs.success_rate.interval)
    measure, best = "accuracy" if data.labels else "R²", runs.best
    score = percent(best.score) if data.labels else f"{best.score:.3g}"
    goal = "gets every row right" if data.is_complete else "comes close to the best one"
    diverged = f" {counted(int(runs.diverged.sum()), 'seed')} diverged." * bool(runs.diverged.any())
    scores = runs.scores.clip(0, 1)
    counts, edges = np.histogram(scores, _BARS, (min(np.floor(10 * scores.min()) / 10, 0.9), 1))
    return {
        "title": f"{runs.successes:,} of {SEEDS:,} seeds succeed",
        "text": f"The success rate is {low} to {high} (95% interval). A seed succeeds if it {goal}."
        f" The best is seed {best.seed}, with {measure} {score}.{diverged}",
        "histogram": {
            "name": f"training {measure}" + ", from 0" * bool(runs.scores.min() < 0),
            "counts": counts.tolist(),
            "edges": edges.tolist(),
        },
        "footnote": f"{runs.plan.network_text}. {runs.plan.recipe_text}.",
        "remedy": {"seed": str(best.seed)} if runs.successes else None,
        "remedyLabel": f"Watch seed {best.seed}",
    }


def can_it_stop(problem: Problem, settings: Settings, steps: int) -> Message:
    result = separate(problem.training_data, bias=settings.bias)
    title, text = "It can never stop", "No weights get every training row right."
    if result.separable:
        title = "It is not stuck for good"
        text = "Some weights get every training row right, so the rule can end, given the time."
    return {"title": title, "text": text, "report": repr(result)}


QUESTIONS: dict[str, Callable[[Problem, Settings, int], Message]] = {
    "diagnose": why_stuck,
    "seeds": try_seeds,
    "separate": can_it_stop,
}
