"""Rosenblatt's perceptron rule, as the textbook has it, in fractions."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import count

from separatrix.core.network import fires
from separatrix.core.steps import Rule, Step, Ties


def predict(z: Fraction, ties: Ties) -> int | None:
    """The unit's output. Where a tie counts as a mistake, z = 0 is neither label."""
    if z == 0 and ties != "positive":
        return 0 if ties == "negative" else None
    return int(fires(z))


def perceptron_steps(
    rows: Sequence[Sequence[Fraction]],
    labels: Sequence[int],
    weights: tuple[Fraction, ...],
    bias: Fraction,
    rule: Rule,
) -> Iterator[Step]:
    """Visit the rows in order, epoch after epoch, for as long as the caller asks."""
    for epoch in count(1):
        for row, (x, label) in enumerate(zip(rows, labels, strict=True)):
            z = sum((w * xi for w, xi in zip(weights, x, strict=True)), bias)
            prediction = predict(z, rule.ties)
            if prediction != label:
                move = rule.rate if label == 1 else -rule.rate
                weights = tuple(w + move * xi for w, xi in zip(weights, x, strict=True))
                if rule.bias:
                    bias += move
            yield Step(epoch, row, z, prediction, label, weights, bias)
