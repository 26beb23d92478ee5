"""Can one perceptron tell the positive rows from the rest? Floats look, and exact checks decide."""

import numpy as np

from separatrix.checks.separation import certificate_fault, separates
from separatrix.core.arrays import Array
from separatrix.core.budget import Budget
from separatrix.core.exact import ExactMatrix, smallest_integers
from separatrix.core.separation import Certificate, Separator
from separatrix.representation.linear.exact_search import certificate_among, search_exactly
from separatrix.representation.linear.float_search import SignedRows, propose
from separatrix.representation.linear.offsets import remove_offsets
from separatrix.representation.linear.rounding import short_separator


def decide_separability(
    inputs: ExactMatrix, positive: Array, *, bias: bool = True, budget: Budget | None = None
) -> Separator | Certificate:
    """Integer weights, or a certificate of at most columns + 2 rows. Both are checked exactly.

    `positive` holds a bool for each row. A budget that runs out raises BudgetSpentError.
    """
    positive = np.asarray(positive, dtype=bool)
    positives = np.count_nonzero(positive)
    if positives == len(positive):
        return Separator((0,) * inputs.shape[1], int(bias))
    if positives == 0 and bias:
        return Separator((0,) * inputs.shape[1], -1)
    with np.errstate(all="ignore"):  # An overflow only leaves the answer to exact arithmetic.
        answer = _search(inputs, positive, bias, budget)
    if isinstance(answer, Certificate) and (
        fault := certificate_fault(inputs, positive, answer, bias=bias)
    ):
        raise AssertionError(f"the search gave a false certificate: {fault}")
    return answer


def _search(
    inputs: ExactMatrix, positive: Array, bias: bool, budget: Budget | None
) -> Separator | Certificate:
    """Each way to a separator ends by checking it on every row."""
    table = SignedRows.of(inputs.floats, positive, bias)
    proposal = propose(table, budget)
    answer: Separator | Certificate | None
    if proposal.weights is None:
        answer = certificate_among(inputs, positive, proposal.support, bias, budget)
    else:
        answer = short_separator(inputs, positive, table, proposal)
    if answer is not None:
        return answer
    shifted, offsets = remove_offsets(inputs) if bias else (inputs, {})
    if not offsets:
        return search_exactly(inputs, positive, proposal.working, bias, budget)
    answer = _search(shifted, positive, bias, budget)
    if isinstance(answer, Separator):
        moved = answer.bias - sum(answer.weights[j] * offset for j, offset in offsets.items())
        *weights, last = smallest_integers([*answer.weights, moved])
        answer = Separator(tuple(weights), last)
        if not separates(inputs, positive, answer):
            raise AssertionError("the search gave a false separator")
    return answer
