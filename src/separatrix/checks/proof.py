"""Check the claims of a proof file against the data, with no solver."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from separatrix.checks.argmax import argmax_certificate_fault, lost_contests
from separatrix.checks.fingerprint import data_change
from separatrix.checks.separation import certificate_fault, exact_sums, misclassified
from separatrix.core.arrays import Array
from separatrix.core.exact import brief_number, over_common_denominator
from separatrix.core.labelled_rows import LabelledRows
from separatrix.core.proof import ArgmaxClaim, ClassClaim, ClosestClaim, Plane, Proof
from separatrix.core.separation import ArgmaxCertificate, ArgmaxSeparator, Certificate, Separator


class _FaultError(Exception):
    """The first thing that is wrong with one claim."""


def proof_faults(proof: Proof, rows: LabelledRows) -> Iterator[str]:
    """Everything that fails. The proof's labels must stand for the rows' labels, in order."""
    if len(rows.names) != (columns := len(proof.fingerprint.columns)):
        yield f"the proof is about {columns:,} columns, and the data has {len(rows.names):,}"
        return
    checker = _Checker(proof, rows)
    for claim in (*proof.claims, proof.argmax):
        try:
            if isinstance(claim, ClassClaim):
                checker.check_class(claim)
            elif claim:
                checker.check_argmax(claim)
        except _FaultError as fault:
            part = f"class {claim.positive!r}" if isinstance(claim, ClassClaim) else "argmax"
            yield f"{part}: {fault}" if len(proof.claims) > 1 else str(fault)
    if change := data_change(rows, proof.fingerprint):
        yield change


@dataclass(frozen=True, eq=False)
class _Checker:
    proof: Proof
    rows: LabelledRows

    def check_class(self, claim: ClassClaim) -> None:
        labels = self.proof.fingerprint.labels
        positive = self.rows.members(
            None if claim.positive is None else labels.index(claim.positive)
        )
        if isinstance(claim.evidence, Plane):
            self._check_plane(claim.evidence, positive)
        else:
            self._check_certificate(claim.evidence, positive)
        if claim.closest:
            self._check_closest(claim.closest, positive)

    def check_argmax(self, claim: ArgmaxClaim) -> None:
        inputs, codes, labels = self.rows.inputs, self.rows.codes, self.proof.fingerprint.labels
        if isinstance(claim.evidence, tuple):
            units, _ = self._separators(claim.evidence)
            layer = ArgmaxSeparator(tuple(u.weights for u in units), tuple(u.bias for u in units))
            for rival, lost in lost_contests(inputs, codes, layer):
                row, own = self.rows.numbers[lost[0]], labels[codes[lost[0]]]
                raise _FaultError(f"on row {row}, {labels[rival]!r} beats its own class {own!r}")
            return
        shares = {
            (self._position(number), labels.index(rival)): share
            for (number, rival), share in claim.evidence.items()
        }
        certificate = ArgmaxCertificate(shares)
        if fault := argmax_certificate_fault(inputs, codes, certificate, bias=self.proof.with_bias):
            raise _FaultError(fault)

    def _check_plane(self, plane: Plane, positive: Array) -> None:
        (separator,), unit = self._separators([plane])
        wrong = misclassified(self.rows.inputs, positive, separator)
        if len(wrong):
            (z,), denominator = exact_sums(self.rows.inputs, separator, wrong[:1])
            need = "positive and needs z >= 0" if positive[wrong[0]] else "negative and needs z < 0"
            raise _FaultError(
                f"row {self.rows.numbers[wrong[0]]} is {need}, but the weights give"
                f" z = {brief_number(Fraction(z, denominator * unit))}"
                + (f" ({len(wrong):,} rows are wrong in all)" if len(wrong) > 1 else "")
            )

    def _check_certificate(self, shares: Mapping[int, Fraction], positive: Array) -> None:
        certificate = Certificate({self._position(number): c for number, c in shares.items()})
        inputs, names = self.rows.inputs, self.rows.stored_names
        bias = self.proof.with_bias
        if fault := certificate_fault(inputs, positive, certificate, bias=bias, names=names):
            raise _FaultError(fault)

    def _check_closest(self, claim: ClosestClaim, positive: Array) -> None:
        for shares in claim.certificates:
            self._check_certificate(shares, positive)
        uses = Counter(number for shares in claim.certificates for number in shares)
        for number, count in uses.most_common(1):
            if count > 1:
                raise _FaultError(f"row {number} is in two certificates that must share no row")
        (separator,), _ = self._separators([claim.plane])
        if (wrong := len(misclassified(self.rows.inputs, positive, separator))) != claim.mistakes:
            raise _FaultError(
                f"the closest weights' mistakes number {wrong:,}, not {claim.mistakes:,}"
            )

    def _position(self, number: int) -> int:
        for position in np.flatnonzero(self.rows.numbers == number):
            return int(position)
        raise _FaultError(f"the certificate uses row {number}, which is missing or has a gap")

    def _separators(self, planes: Sequence[Plane]) -> tuple[list[Separator], int]:
        """All multiplied by one number, which comes last, so that the weights are integers."""
        if not self.proof.with_bias and any(plane.bias for plane in planes):
            raise _FaultError("the proof is about units with no bias, but a bias is not 0")
        stored = self.rows.stored.tolist()
        numbers = (x for p in planes for x in (*(p.weights[j] for j in stored), p.bias))
        integers, unit = over_common_denominator(x.as_integer_ratio() for x in numbers)
        table = np.array(integers, dtype=object).reshape(len(planes), -1)
        return [Separator(tuple(row[:-1]), row[-1]) for row in table], unit
