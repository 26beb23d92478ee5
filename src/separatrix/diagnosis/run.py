"""A diagnosis from start to end. It spends its budget on what could change the verdict."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from separatrix.core.dataset import Dataset
from separatrix.core.evidence import SuccessRate
from separatrix.core.progress import report_progress
from separatrix.diagnosis import data_checks, searches
from separatrix.diagnosis.boolean_proofs import by_construction
from separatrix.diagnosis.causes import Cause, find_causes
from separatrix.diagnosis.data_checks import Caution
from separatrix.diagnosis.held_out import describe_generalization, joined, trial_on_file
from separatrix.diagnosis.lab import Lab
from separatrix.diagnosis.next_step import NextStep, best_on_held_out, surest
from separatrix.diagnosis.proofs import settle_by_proof
from separatrix.diagnosis.remedies import network_remedies, recipe_remedies
from separatrix.diagnosis.represent import Question
from separatrix.diagnosis.result import Diagnosis, Generalization, Training
from separatrix.diagnosis.searches import Sizes
from separatrix.diagnosis.step_units import diagnose_step_units
from separatrix.diagnosis.symptoms import measure_symptoms
from separatrix.diagnosis.trial import FLOOR, Estimate
from separatrix.diagnosis.verdict import Evidence, FileTest, Judge
from separatrix.diagnosis.witness import train_witness, witness_in
from separatrix.training.fit import Fit, row_scores
from separatrix.training.success import RELIABLE_SHARE

_USUAL_MOST_SEEDS = 1_000
# The share of the budget that goes to seeds of the user's own recipe.
_SEEDS_SHARE = 0.12
_CURVES, _CURVE_POINTS = 60, 200
# A cure has closed the gap when it has won back this much of it.
_CLOSED = 0.85


def run_diagnosis(lab: Lab, test: Dataset | None) -> Diagnosis:
    plan, data = lab.plan, lab.data
    seen = plan.preprocess(data, np.arange(data.rows)) if plan.preprocess else data
    question = Question(seen, plan.architecture)
    if "step" in plan.architecture.activations[:-1]:
        return diagnose_step_units(lab, question)
    return _Investigation(lab, question, test).run()


class _Investigation:
    def __init__(self, lab: Lab, question: Question, test: Dataset | None) -> None:
        self.lab, self.question, self.test, self.data = lab, question, test, lab.data
        self.seeds = self._train_many_seeds()
        self.symptoms = measure_symptoms(self.seeds, lab.plan)
        self.remedies = recipe_remedies(lab, self.symptoms)
        count = min(lab.seeds_for(lab.plan), len(self.seeds.trainer.seeds))
        self.user = lab.trials([{}], "your own recipe", seeds=count, always=True)[0]
        self.trials = [self.user]
        if self.user.holds_out:  # Now, so that it is there even after Ctrl-C.
            lab.trials([searches.linear_baseline(lab)], "the linear baseline", always=True)

    def run(self) -> Diagnosis:
        lab = self.lab
        judge = Judge(self._gather_evidence())
        verdict = judge.decision.verdict
        causes = self._find_causes(judge) if verdict == "optimization" else ()
        sizes = Sizes()
        if verdict == "capacity" and judge.evidence.larger:
            sizes = searches.size_up(lab, self.remedies, judge.evidence.larger, judge.matter)
            self.trials += sizes.trials
        next_step = self._next_step(judge, causes)
        generalize = describe_generalization(lab, judge, self.test)
        return Diagnosis(
            self.data,
            lab.plan,
            judge.decision,
            judge.evidence.represent,
            self._describe_training(judge, causes),
            generalize,
            next_step,
            sizes,
            tuple({trial.plan: trial for trial in self.trials}.values()),
            tuple(self._cautions(generalize)) if generalize else (),
            standing_score=judge.evidence.standing_score,
            left_out=tuple(lab.left_out),
            interrupted=lab.budget.interrupted,
        )

    def _train_many_seeds(self) -> Fit:
        lab, plan, split = self.lab, self.lab.plan, self.lab.splits[0]
        work = lab.budget.work * _SEEDS_SHARE
        count = lab.options.get("seeds") or max(lab.seeds_within(plan, work, _USUAL_MOST_SEEDS), 2)
        spent = lab.budget.spent
        trained = lab.run_all([lambda: lab.fit(plan, split, count)], "your own recipe")[0]
        # However much the user's own run asks for, the search keeps its share.
        lab.budget.spent = min(lab.budget.spent, spent + work)
        lab.record(plan, split, trained, min(lab.seeds_for(plan), count))
        return trained

    def _gather_evidence(self) -> Evidence:
        lab, question = self.lab, self.question
        report_progress("Looking for a proof")
        proved = settle_by_proof(question)
        if not proved and not self.user.holds_out:
            proved = witness_in(question, self.seeds) or by_construction(question)
        pending = question.answer("unknown", "experiment", "")
        standing, file_test = self._score_as_given()
        scores = self.seeds.train_scores
        evidence = Evidence(
            self.data,
            proved or pending,
            self.user,
            scores,
            self.seeds.test_scores if self.user.holds_out else None,
            standing_score=standing,
            file_test=file_test,
        )
        hopeless = self.data.is_complete and evidence.represent.answer == "no"
        if not hopeless and Judge(evidence).could_train_better:
            evidence = replace(evidence, recipes=tuple(searches.better_recipes(lab, self.remedies)))
        if Judge(evidence).could_fit_more:
            evidence = replace(evidence, larger=tuple(searches.larger_networks(lab, self.remedies)))
        self.trials += [*evidence.recipes, *evidence.larger]
        found = {
            searches.OTHER_RECIPES: evidence.recipes,
            searches.LARGER_NETWORKS: evidence.larger,
        }
        searched = all(trials or purpose not in lab.left_out for purpose, trials in found.items())
        represent = proved or train_witness(lab, question, self.trials)
        return replace(evidence, represent=represent, searched=searched)

    def _score_as_given(self) -> tuple[float | None, FileTest | None]:
        """A fitted model's own score, and the scores with a test file."""
        lab, test = self.lab, self.test
        answers = lab.model.fitted_answers if lab.model else None
        if answers is None:
            if test is None:
                return None, None
            trial = trial_on_file(lab, test, {})
            return None, FileTest(trial.train_score, trial.test_score, trial.typical_rows)
        score = float(row_scores(self.data, answers(self.data), np.arange(self.data.rows)).mean())
        if test is None:
            return score, None
        rows = row_scores(test, answers(test), np.arange(test.rows))
        return score, FileTest(score, float(rows.mean()), rows)

    def _find_causes(self, judge: Judge) -> tuple[Cause, ...]:
        goal, better = judge.success_goal, judge.decision.better
        if better and not self.data.is_complete:
            start = max(judge.train_score, 0.0 if better.train_score > 0.2 else FLOOR)
            level = max(judge.reach(better, better.train_score), (start + better.train_score) / 2)
            goal = start + _CLOSED * (level - start)
        scores = self.seeds.train_scores
        share = float((scores >= goal).mean())
        if judge.evidence.standing_score is not None and share >= RELIABLE_SHARE:
            return ()  # The recipe works, so the fitted model was not trained as it says.
        remedies = [*self.remedies, *network_remedies(self.lab, self.symptoms, share > 0.05)]
        return find_causes(self.lab, remedies, goal, mostly_works=share > 0.4)

    def _next_step(self, judge: Judge, causes: tuple[Cause, ...]) -> NextStep | None:
        lab, verdict = self.lab, judge.decision.verdict
        if verdict == "fits":
            return None
        cure = causes[0].with_it.changes if causes else {}
        self.trials += lab.trials([cure], "the cure", essential=True) if cure else []
        if self.data.is_complete:
            return self._surest_step()
        retrain = judge.decision.reason == "as-it-stands"
        if verdict in ("capacity", "optimization"):
            floor = judge.train_score - judge.matter
            candidates = [
                t for t in self.trials if t.train_score > floor and (t.changes or retrain)
            ]
        else:
            self.trials += searches.overfit_cures(lab) if self.user.holds_out else []
            ceiling = judge.train_score + judge.matter if verdict == "generalization" else np.inf
            candidates = [t for t in self.trials if t.train_score < ceiling]
        step = best_on_held_out(candidates or self.trials, judge.matter / 3)
        no_gain = step.score is not None and step.score.value <= self.user.expected_rows.mean()
        if not retrain and (not step.changes or (no_gain and verdict != "optimization")):
            return None
        if self.test and not lab.budget.interrupted:
            on_file = trial_on_file(lab, self.test, step.changes)
            return replace(step, score=Estimate(on_file.test_score))
        return step

    def _surest_step(self) -> NextStep | None:
        lab = self.lab
        for recipe in ({}, surest(self.trials).changes):
            if surest(self.trials).share_reaching(1) < 1:
                self.trials += searches.surer_networks(lab, recipe)
        best = surest(self.trials)
        if not best.changes and not lab.model:
            return None
        count = lab.options.get("seeds") or lab.seeds_within(
            best.plan, lab.budget.work * _SEEDS_SHARE, _USUAL_MOST_SEEDS
        )
        confirmed = lab.trials(
            [best.changes], "the next step on more seeds", seeds=count, essential=True
        )
        scores = next(iter(confirmed), best).seed_scores
        return NextStep(
            best.changes, best.plan, successes=SuccessRate(int((scores == 1).sum()), scores.size)
        )

    def _describe_training(self, judge: Judge, causes: tuple[Cause, ...]) -> Training:
        scores, losses = self.seeds.train_scores, self.seeds.history.loss
        epochs = np.unique(np.linspace(0, losses.shape[1] - 1, _CURVE_POINTS).astype(int))
        median = int(np.argsort(scores, kind="stable")[len(scores) // 2])
        return Training(
            len(scores),
            judge.successes.successes,
            causes,
            judge.success_goal,
            judge.best_run,
            self.symptoms,
            scores,
            epochs + 1,
            losses[:_CURVES, epochs],
            None if self.lab.plan.preprocess else self.seeds.model(median),
        )

    def _cautions(self, generalize: Generalization) -> Iterator[Caution]:
        data, splits = self.data, self.lab.splits
        if self.test:
            yield from data_checks.shifted_columns(data, self.test)
            data, split = joined(data, self.test)
            splits = (split,)
        yield from data_checks.giveaway_columns(data, splits)
        yield from data_checks.repeated_rows(data, splits)
        yield from data_checks.missed_class(generalize.recalls, generalize.test_score)
