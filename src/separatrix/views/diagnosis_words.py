"""A diagnosis in plain words. The terminal and the report lay out the same sentences."""

import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, cast

from separatrix.core.evidence import SuccessRate
from separatrix.core.options import TrainingOptions, as_flags
from separatrix.core.wording import counted, percent, row_list
from separatrix.diagnosis.causes import Cause
from separatrix.diagnosis.data_checks import Caution
from separatrix.diagnosis.next_step import NextStep
from separatrix.diagnosis.result import Diagnosis
from separatrix.training.splits import MIN_ROWS_TO_HOLD_OUT
from separatrix.views.cures import cure_in_library_words

_ROWS_SHOWN = 6
_PYTHON_DATA = "data"


@dataclass(frozen=True)
class Answer:
    question: str
    short: str
    basis: str
    evidence: str


def score_text(result: Diagnosis, score: float) -> str:
    if result.data.labels:
        return percent(score)
    return "R2 below -1,000" if score < -1000 else f"R2 {score:.{3 if score > 0.99 else 2}f}"


def _rate_text(rate: SuccessRate) -> str:
    return f"{rate.successes:,} of {counted(rate.trials, 'seed')}"


def verdict_sentence(result: Diagnosis) -> str:
    gap, better = result.gap, result.gap.better
    points = f"{100 * min(gap.cost.value, 1):.0f} points"
    match gap.reason:
        case "no-gap" if result.basis == "proof":
            return "This network can compute the data. Step units have no gradient to train by."
        case "no-gap" if result.represent.answer == "no":
            return "It cannot represent every row, but nothing that was tried does clearly better."
        case "no-gap":
            return "No gap matters: nothing that was tried does clearly better."
        case "cannot-represent":
            return "This network cannot represent the data, however it is trained."
        case "larger-is-better" if better:
            return f"It fell short under every recipe, and {better.plan.architecture} does better."
        case "recipe":
            return "This network can do clearly better than this recipe makes it do."
        case "as-it-stands":
            return "This architecture can do clearly better than these weights do."
        case "unreliable":
            often = "rarely finds" if result.train.rate.rate < 0.5 else "does not reliably find"
            able = "compute the data" if result.represent.answer == "yes" else "do well"
            return f"This network can {able}, but training {often} the weights."
        case "overfit":
            return "The training rows are fitted, and rows held out are clearly worse."
        case "overlap":
            return f"A gap of {points} may be chance. More rows, or a --test file, would settle it."
        case "budget":
            return "The budget ran out first. A larger --budget would settle it."
        case "nothing-learned":
            return "Nothing that was tried beats a constant guess. More rows or other columns may."
    return "No network that was tried gets every row. A larger --budget or network may settle it."


def _represent(result: Diagnosis) -> Answer:
    represent = result.represent
    evidence = represent.statement
    if rows := represent.rows:
        evidence += f" ({row_list(rows, _ROWS_SHOWN)})"
    if represent.rows_left_out and represent.basis != "experiment":
        evidence += f"; rows with gaps are left out ({represent.rows_left_out:,})"
    return Answer("Represent", represent.answer, represent.basis, evidence)


def _train(result: Diagnosis) -> Answer:
    train = result.train
    if train.goal is None or train.best_score is None:
        return Answer("Train", "-", "", "step units have no gradient")
    low, high = train.rate.interval
    evidence = f"{_rate_text(train.rate)} ({percent(low)[:-1]} to {percent(high)})"
    if result.data.is_complete:
        evidence += " get every row"
    else:
        goal, best = (score_text(result, score) for score in (train.goal, train.best_score))
        evidence += f" reach {goal}; the best run got {best}"
    if result.standing_score is not None:
        evidence = (
            f"your weights get {score_text(result, result.standing_score)}; retrained, {evidence}"
        )
    return Answer("Train", percent(train.rate.rate), "experiment", evidence)


def _generalize(result: Diagnosis) -> Answer:
    general = result.generalize
    if general is None:
        reason = "the table is complete, so there is nothing to hold out"
        if not result.data.is_complete:
            few = f"fewer than {MIN_ROWS_TO_HOLD_OUT} rows are too few to hold any out"
            reason = few if result.train.seeds else "there is no training to test"
        return Answer("Generalize", "-", "", reason)
    low, high = (score_text(result, end).removeprefix("R2 ") for end in general.interval)
    guess = "the commonest class" if result.data.labels else "the mean"
    evidence = (
        f"{low} to {high} by {general.method}, against {score_text(result, general.train_score)} "
        f"in training; a linear model gets {score_text(result, general.linear_score)}, "
        f"and {guess} {score_text(result, general.majority_score)}"
    )
    return Answer("Generalize", score_text(result, general.test_score), "experiment", evidence)


def answers(result: Diagnosis) -> list[Answer]:
    return [_represent(result), _train(result), _generalize(result)]


def _cause_sentence(result: Diagnosis, cause: Cause) -> str:
    trials = cause.with_it, cause.without_it
    with_it, without = (score_text(result, trial.train_score) for trial in trials)
    outcome = f"training gets {with_it} with it, and {without} without"
    if result.data.is_complete or cause.without_it.train_score >= cause.goal:
        with_it, without = (percent(trial.share_reaching(cause.goal)) for trial in trials)
        outcome = f"{with_it} of seeds succeed with it, and {without} without"
    return f"{cause.name}. Tested by {shlex.join(as_flags(cause.changes))}: {outcome}."


def causes(result: Diagnosis) -> list[str]:
    return [_cause_sentence(result, cause) for cause in result.train.findings]


def _caution(caution: Caution) -> str:
    match caution.kind:
        case "repeated-rows":
            return (
                f"{caution.value:,.0f} held-out rows occur in training too, and flatter the score."
            )
        case "giveaway":
            return f"Column {caution.subject!r} alone gives the target away. Is it a leak?"
        case "shifted":
            return f"The test file is unlike the training file, most in {caution.subject!r}."
    return f"Class {caution.subject!r} gets {percent(caution.value)} of its held-out rows right."


def _symptoms(result: Diagnosis) -> Iterator[str]:
    symptoms = result.train.symptoms
    if symptoms.diverged:
        yield "the loss overflowed"
    if symptoms.dead:
        yield f"{percent(symptoms.dead_share)} of a layer's ReLUs were dead"
    if symptoms.saturated:
        yield f"{percent(symptoms.saturated_share)} of a layer's outputs were saturated"
    if symptoms.vanishing or symptoms.exploding:
        yield f"the first layer's gradient began at {symptoms.gradient_ratio:.0e} of the last's"


def notes(result: Diagnosis) -> Iterator[str]:
    sizes, general = result.sizes, result.generalize
    if result.verdict == "optimization" and (seen := list(_symptoms(result))):
        yield f"In the worst run, {', and '.join(seen)}."
    if sizes.bottleneck:
        yield f"Hidden layer {sizes.bottleneck} is a bottleneck: widening it alone closes the gap."
    if sizes.smallest:
        depth = {True: " Depth helped.", False: " Depth did not help.", None: ""}[
            sizes.depth_helped
        ]
        smallest = sizes.smallest.plan.network_text
        yield f"The smallest network seen to do the job is {smallest}.{depth}"
    if general and general.learning_curve and result.verdict in ("generalization", "undecided"):
        half, whole = (
            score_text(result, point.test_score) for point in general.learning_curve[-2:]
        )
        advice = "should help" if general.more_rows_help else "may not help"
        yield f"More rows {advice}: half of them give {half} held out, and all of them {whole}."
    if result.verdict == "generalization" and not result.next_step:
        yield "Weight decay, early stopping and a smaller network were tried, and did not help."
    yield from map(_caution, result.cautions)
    yield from result.user_model.approximations if result.user_model else ()
    if result.interrupted:
        yield f"Ctrl-C came before trying {'; '.join(result.left_out)}."
    elif result.left_out:
        yield f"The budget did not cover trying {'; '.join(result.left_out)}. See --budget."


def _change_text(result: Diagnosis, step: NextStep) -> str:
    if not step.changes:
        return "trained afresh"
    if step.changes.keys() == {"hidden"} and len(hidden := step.plan.architecture.hidden) == 1:
        return f"with {hidden[0]} hidden units"
    return f"with {shlex.join(as_flags(step.changes))}"


def next_sentence(result: Diagnosis) -> str | None:
    step = result.next_step
    if step is None:
        return None
    outcome = "a network gets every row, checked exactly"
    if step.successes:
        outcome = f"{_rate_text(step.successes)} succeed"
    elif step.score:
        rows = "held-out" if result.generalize else "training"
        outcome = f"{rows} rows get about {score_text(result, step.score.value)}"
    return f"{_change_text(result, step)}, {outcome}."


def next_lines(result: Diagnosis) -> list[str]:
    """What to paste: a command, a Python call, or lines for the library of the user's model."""
    step, model = result.next_step, result.user_model
    if step is None or result.next is None or result.next_options is None:
        return []
    if model and "model" not in result.options:
        changes, rows = cast(TrainingOptions, step.changes), result.data.rows
        return cure_in_library_words(
            model.library, changes, plan=step.plan, rows=rows, perceptron=model.is_perceptron
        )
    return [_call(result, result.next_options)]


def repeat_line(result: Diagnosis) -> str:
    """The command or the Python call that gives this diagnosis again."""
    return _call(result, result.options)


def _call(result: Diagnosis, options: Mapping[str, Any]) -> str:
    own_model = ["model=model"] if result.user_model and "model" not in options else []
    if result.data.name != _PYTHON_DATA and not own_model:
        return shlex.join(["separatrix", "diagnose", result.data.name, *as_flags(options)])
    data = "X, y" if result.data.name == _PYTHON_DATA else repr(result.data.name)
    keywords = [f"{key}={value!r}" for key, value in options.items()]
    return f"sx.diagnose({', '.join([data, *own_model, *keywords])})"
