"""Hidden step units have no gradient, so for them only representation is judged."""

from separatrix.diagnosis.boolean_proofs import by_construction
from separatrix.diagnosis.lab import Lab
from separatrix.diagnosis.next_step import NextStep
from separatrix.diagnosis.proofs import settle_by_proof
from separatrix.diagnosis.represent import Question, Representation
from separatrix.diagnosis.result import Diagnosis
from separatrix.diagnosis.verdict import Gap
from separatrix.diagnosis.witness import train_step_witness

_WIDTHS = (2, 3, 4, 5, 6, 8, 12, 16, 32, 64)


def _settle(lab: Lab, question: Question, purpose: str) -> Representation:
    def search() -> Representation | None:
        return settle_by_proof(question, by_construction) or train_step_witness(lab, question)

    return lab.once(purpose, search, question.architecture) or question.unsettled()


def _wider_network(lab: Lab, question: Question) -> NextStep | None:
    purpose = "wider networks"
    for width in _WIDTHS:
        if width <= min(lab.plan.architecture.hidden) or not lab.affords(0, purpose):
            continue
        changes = {"hidden": (width,)}
        plan = lab.plan_with(changes)
        if _settle(lab, Question(question.data, plan.architecture), purpose).answer == "yes":
            return NextStep(changes, plan)
    return None


def diagnose_step_units(lab: Lab, question: Question) -> Diagnosis:
    represent = _settle(lab, question, "to find a proof")
    gap = {
        "yes": Gap("fits", "no-gap", basis="proof"),
        "no": Gap("capacity", "cannot-represent", basis=represent.basis),
        "unknown": Gap("undecided", "nothing-fits"),
    }[represent.answer]
    width_may_help = represent.answer == "unknown" or represent.limits_architecture
    step = _wider_network(lab, question) if width_may_help else None
    return Diagnosis(lab.data, lab.plan, gap, represent, next_step=step)
