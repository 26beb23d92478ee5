"""Follow the perceptron rule until it converges, repeats itself or runs out of epochs."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import islice

from separatrix.core.progress import report_progress
from separatrix.core.steps import Cycle, Ending, Step


def follow(
    rule: Iterator[Step], start: tuple[Fraction, ...], rows: int, epochs: int
) -> tuple[list[Step], Ending, Cycle | None]:
    """`start` holds the first weights and then the bias."""
    steps: list[Step] = []
    updates = 0
    # Unchanged weights are no sign of convergence, as updates can cancel. A clean epoch is.
    seen = {start: (0, updates)}
    try:
        for epoch in range(1, epochs + 1):
            report_progress(f"Epoch {epoch:,}, {updates:,} updates")
            steps.extend(islice(rule, rows))
            mistakes = sum(step.updated for step in steps[-rows:])
            if not mistakes:
                return steps, "converged", None
            updates += mistakes
            state = (*steps[-1].weights, steps[-1].bias)
            then, updates_then = seen.setdefault(state, (epoch, updates))
            if then < epoch:
                return steps, "cycle", Cycle(then + 1, epoch - then, updates - updates_then)
    except KeyboardInterrupt:
        if not steps:
            raise
        return steps, "interrupted", None
    return steps, "epochs", None
