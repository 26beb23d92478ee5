"""A diagnosis from start to end. It spends its budget on what could change the verdict."""

from collections.abc import Sequence
from dataclasses import replace

from separatrix.diagnosis import searches
from separatrix.diagnosis.as_given import AsGiven, run_as_given
from separatrix.diagnosis.boolean_proofs import by_construction
from separatrix.diagnosis.causes import Cause, find_causes
from separatrix.diagnosis.data_checks import Caution, misleading_data, missed_class
from separatrix.diagnosis.held_out import describe_generalization
from separatrix.diagnosis.lab import Lab
from separatrix.diagnosis.next_step import find_next_step
from separatrix.diagnosis.proofs import settle_by_proof
from separatrix.diagnosis.remedies import Remedy, network_remedies, recipe_remedies
from separatrix.diagnosis.represent import Question, Representation
from separatrix.diagnosis.result import Diagnosis, Training
from separatrix.diagnosis.searches import Sizes
from separatrix.diagnosis.step_units import diagnose_step_units
from separatrix.diagnosis.verdict import Evidence, Judge
from separatrix.diagnosis.witness import train_witness, witness_in
from separatrix.training.success import RELIABLE_SHARE

# Shares of seeds that succeed.
_SOMETIMES, _MOSTLY = 0.05, 0.4


def run_diagnosis(lab: Lab) -> Diagnosis:
    """After Ctrl-C the work is gone through once more, and the lab gives only what it has."""
    question = Question(lab.prepared(lab.whole), lab.plan.architecture)
    given = None if "step" in lab.plan.architecture.activations[:-1] else run_as_given(lab)

    def conclude() -> Diagnosis:
        return _investigate(lab, question, given) if given else diagnose_step_units(lab, question)

    result = lab.budget.despite_one_interrupt(conclude)
    return replace(result, left_out=tuple(lab.left_out), interrupted=lab.budget.interrupted)


def _investigate(lab: Lab, question: Question, given: AsGiven) -> Diagnosis:
    remedies = recipe_remedies(lab, given.symptoms)
    evidence = _gather_evidence(lab, question, given, remedies)
    judge = Judge(evidence)
    verdict = judge.decision.verdict
    causes = _find_causes(lab, judge, remedies) if verdict == "optimization" else ()
    sizes = Sizes()
    if verdict == "capacity" and evidence.larger:
        sizes = searches.size_up(lab, remedies, evidence.larger, judge.matter)
    trials = [*evidence.trials, *sizes.trials]
    if causes:
        trials += lab.trials([causes[0].with_it.changes], "the cure", essential=True)
    next_step, trials = find_next_step(lab, judge, trials)
    generalize = describe_generalization(lab, judge)
    cautions: tuple[Caution, ...] = ()
    if generalize:
        cautions = lab.once("to find flaws in the data", lambda: misleading_data(lab)) or ()
        cautions += missed_class(lab, given, generalize.recalls, generalize.test_score)
    return Diagnosis(
        lab.data,
        lab.plan,
        judge.decision,
        evidence.represent,
        Training.of(judge, causes),
        generalize,
        next_step,
        sizes,
        tuple({trial.plan: trial for trial in trials}.values()),
        cautions,
        standing_score=given.standing_score,
    )


def _prove(question: Question, given: AsGiven) -> Representation | None:
    proved = settle_by_proof(question)
    if proved or given.trial.holds_out:
        return proved
    return witness_in(question, given.seeds) or by_construction(question)


def _gather_evidence(
    lab: Lab, question: Question, given: AsGiven, remedies: Sequence[Remedy]
) -> Evidence:
    proved = lab.once("to find a proof", lambda: _prove(question, given))
    evidence = Evidence(lab.data, proved or question.unsettled(), given)
    hopeless = lab.data.is_complete and evidence.represent.answer == "no"
    if not hopeless and Judge(evidence).could_train_better:
        evidence = replace(evidence, recipes=tuple(searches.better_recipes(lab, remedies)))
    if Judge(evidence).could_fit_more:
        evidence = replace(evidence, larger=tuple(searches.larger_networks(lab, remedies)))
    found = {searches.OTHER_RECIPES: evidence.recipes, searches.LARGER_NETWORKS: evidence.larger}
    searched = all(trials or purpose not in lab.left_out for purpose, trials in found.items())
    represent = proved or train_witness(lab, question, evidence.trials) or evidence.represent
    return replace(evidence, represent=represent, searched=searched)


def _find_causes(lab: Lab, judge: Judge, remedies: Sequence[Remedy]) -> tuple[Cause, ...]:
    given = judge.given
    share = float((given.seeds.train_scores >= judge.cure_goal).mean())
    if given.standing_score is not None and share >= RELIABLE_SHARE:
        return ()  # The recipe works, so the fitted model was not trained as it says.
    remedies = [*remedies, *network_remedies(lab, given.symptoms, share > _SOMETIMES)]
    return find_causes(lab, remedies, judge.cure_goal, mostly_works=share > _MOSTLY)
