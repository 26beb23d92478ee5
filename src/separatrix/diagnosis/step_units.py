"""Hidden step units have no gradient, so for them only representation is judged."""

from separatrix.diagnosis.boolean_proofs import by_construction
from separatrix.diagnosis.lab import Lab
from separatrix.diagnosis.next_step import NextStep
from separatrix.diagnosis.proofs import settle_by_proof
from separatrix.diagnosis.represent import Question, Representation
from separatrix.diagnosis.result import Diagnosis
from separatrix.diagnosis.trial import Estimate
from separatrix.diagnosis.verdict import Gap
from separatrix.diagnosis.witness import train_step_witness

_WIDTHS = (2, 3, 4, 5, 6, 8, 12, 16, 32, 64)


def _settle(lab: Lab, question: Question) -> Representation | None:
    return settle_by_proof(question, by_construction) or train_step_witness(lab, question)


def _wider_network(lab: Lab, question: Question) -> NextStep | None:
    for width in _WIDTHS:
        changes = {"hidden": (width,)}
        plan = lab.plan_with(changes)
        if width > min(lab.plan.architecture.hidden) and lab.affords(0, "wider networks"):
            found = _settle(lab, Question(question.data, plan.architecture))
            if found and found.answer == "yes":
                return NextStep(changes, plan)
    return None


def diagnose_step_units(lab: Lab, question: Question) -> Diagnosis:
    unknown = question.answer(
        "unknown", "experiment", "no proof either way, and no network was found"
    )
    represent, nothing = _settle(lab, question) or unknown, Estimate(0.0)
    if represent.answer == "yes":
        return Diagnosis(
            lab.data, lab.plan, Gap("fits", "no-gap", nothing, basis="proof"), represent
        )
    gap = Gap("undecided", "nothing-fits", nothing)
    if represent.answer == "no":
        gap = Gap("capacity", "cannot-represent", nothing, basis=represent.basis)
    step = _wider_network(lab, question)
    return Diagnosis(
        lab.data, lab.plan, gap, represent, next_step=step, left_out=tuple(lab.left_out)
    )
