"""Scores and success rates, in words."""

from separatrix.core.dataset import Dataset
from separatrix.core.evidence import SuccessRate
from separatrix.core.wording import percent


def score_name(data: Dataset) -> str:
    return "accuracy" if data.labels else "R2"


def score_text(score: float, data: Dataset) -> str:
    if data.labels:
        return percent(score, 1)
    return f"{score:z.3f}" if score > -1000 else "< -1000"


def interval_text(rate: SuccessRate) -> str:
    low, high = rate.interval
    return f"{100 * low:.1f} to {high:.1%}"


def success_meaning(data: Dataset) -> str:
    if data.is_complete:
        return "A seed succeeds if it gets every row right."
    return (
        f"A seed succeeds if its training {score_name(data)} is close to that of the best run of "
        "the same network, however good that is."
    )
