"""Exact checks of argmax layers and of their certificates. A tie goes to the earlier class."""

from collections.abc import Iterator

import numpy as np

from separatrix.checks.separation import largest_weight, rounded_sums, wrong_row_batches
from separatrix.core.arrays import Array
from separatrix.core.exact import ExactMatrix, smallest_integers
from separatrix.core.separation import ArgmaxCertificate, ArgmaxSeparator, Separator


def lost_contests(
    inputs: ExactMatrix, codes: Array, layer: ArgmaxSeparator
) -> Iterator[tuple[int, Array]]:
    """Each class that beats some rows' own class, with those rows, the worst first."""
    units = [Separator(*unit) for unit in zip(layer.weights, layer.biases, strict=True)]
    size = max(map(largest_weight, units))
    own, own_errors = np.empty((2, len(codes)))
    for code, unit in enumerate(units):
        rows = np.flatnonzero(codes == code)
        own[rows], own_errors[rows] = rounded_sums(inputs.take(rows), unit, size)
    for rival, unit in enumerate(units):
        sums, errors = rounded_sums(inputs, unit, size)
        with np.errstate(all="ignore"):
            leads = own - sums
            doubtful = np.flatnonzero(~(leads > own_errors + errors) & (codes != rival))
        lost = []
        for code in np.unique(codes[doubtful]).tolist():
            rows = doubtful[codes[doubtful] == code]
            contest = _difference(units[min(code, rival)], units[max(code, rival)])
            is_earlier = np.full(len(rows), code < rival)
            lost += [rows[i] for i in wrong_row_batches(inputs.take(rows), is_earlier, contest)]
        if lost:
            rows = np.concatenate(lost)
            yield rival, rows[np.argsort(leads[rows], kind="stable")]


def _difference(first: Separator, second: Separator) -> Separator:
    weights = tuple(a - b for a, b in zip(first.weights, second.weights, strict=True))
    return Separator(weights, first.bias - second.bias)


def argmax_certificate_fault(
    inputs: ExactMatrix, codes: Array, certificate: ArgmaxCertificate, *, bias: bool = True
) -> str | None:
    """What fails, in words, or None if the certificate is a proof."""
    shares = np.array(smallest_integers(certificate.coefficients.values()), dtype=object)
    rows, rivals = np.array(list(certificate.coefficients), np.intp).reshape(-1, 2).T
    if (shares < 0).any():
        return "a coefficient is negative"
    if not (shares[rivals < codes[rows]] > 0).any():
        return "no row has to beat an earlier class, so a tie meets every inequality"
    part, columns = inputs.dense_part(rows)
    ones = np.full(len(rows), int(bias), object)
    cells = np.column_stack([part.integers(range(len(rows)))[0], ones])
    for code in np.union1d(codes[rows], rivals):
        signs = (codes[rows] == code).astype(int) - (rivals == code)
        used = np.flatnonzero(signs)
        for j in np.flatnonzero((shares[used] * signs[used]) @ cells[used])[:1]:
            term = "the bias" if j == len(columns) else f"weight {columns[j] + 1}"
            return f"{term} of class number {code + 1} does not cancel in the sum"
    return None
