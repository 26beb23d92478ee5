"""The experiments that look for something better: another recipe, another network, less overfit."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from separatrix.diagnosis.lab import Lab
from separatrix.diagnosis.remedies import LONG_RUN, Remedy, applied, lasting, shallower
from separatrix.diagnosis.trial import Changes, Trial
from separatrix.training.plan import one_digit, usual_hidden, usual_output, usual_recipe

OTHER_RECIPES, LARGER_NETWORKS = "other recipes", "larger networks"
OVERFIT_CURES = "cures for overfitting"
_LADDER = (2, 4, 8, 16, 32, 64)


def _trains_best(trials: Sequence[Trial]) -> Trial:
    return max(trials, key=lambda t: t.best_train_score + t.seed_scores.clip(-1).mean())


def better_recipes(lab: Lab, remedies: Sequence[Remedy]) -> list[Trial]:
    """This architecture under a sound recipe of the usual length, and under a long one."""
    purpose, fewer_layers = OTHER_RECIPES, shallower(lab.plan)
    trials: list[Trial] = []
    for network in ({}, fewer_layers) if fewer_layers else ({},):
        sound = [{**changes, **network} for changes in applied(lab, remedies, length=1)]
        probes = lab.probes([lasting(lab, changes, 1) for changes in sound], purpose)
        if probes:
            best = _trains_best(probes).changes
            # A long run settles better at a lower rate.
            slower = {**best, "lr": one_digit(lab.plan_with(best).recipe.lr / 3.2)}
            long = lab.probes([lasting(lab, c, LONG_RUN) for c in (best, slower)], purpose)
            finalists = [best, *([_trains_best(long).changes] if long else [])]
            trials += lab.trials(finalists, purpose, essential=True)
    return trials


def _unrestricted(lab: Lab) -> dict[str, Any]:
    """The changes that lift any limit which the activations set."""
    architecture, changes = lab.plan.architecture, dict[str, Any]()
    usual = usual_output(lab.data)
    two_unit_softmax = architecture.output == "softmax" and architecture.widths[-1] > 1
    if architecture.output != usual and not two_unit_softmax:
        changes |= {"output": usual, "loss": usual_recipe(lab.data).loss}
    if set(architecture.activations[:-1]) == {"identity"}:
        changes["activation"] = "relu"
    return changes


def _sound(lab: Lab, remedies: Sequence[Remedy], network: Changes) -> Changes:
    """A network under a sound recipe. Wide layers take a lower rate."""
    changes = {**applied(lab, remedies)[0], **network}
    wide = max(lab.plan_with(changes).architecture.hidden, default=0) >= 64
    return lasting(lab, {**changes, "lr": 0.003 if wide else 0.01}, 1)


def larger_networks(lab: Lab, remedies: Sequence[Remedy]) -> list[Trial]:
    """With the right activations, then wider, then wider and deeper."""
    hidden, freed = lab.plan.architecture.hidden, _unrestricted(lab)
    usual = usual_hidden(lab.data)[0]
    width = max(usual, min(2 * max(hidden, default=0), 256))
    deep = max(min(2 * usual, 64), min(max(hidden, default=0), 128))
    # ReLU is the easiest to train, so it best shows what a larger network can do.
    wider = {**freed, "hidden": (width,)}
    deeper = {**freed, "hidden": (deep, deep), "activation": "relu"}
    networks = [*([freed] if freed else []), wider, deeper]
    candidates = [_sound(lab, remedies, network) for network in networks]
    trials = lab.trials(candidates, LARGER_NETWORKS, essential=True)
    if trials and _trains_best(trials).train_score < 0.995:
        longer = lasting(lab, _trains_best(trials).changes, LONG_RUN)
        trials += lab.trials([longer], "longer runs of larger networks")
    return trials


@dataclass(frozen=True, eq=False)
class Sizes:
    """What the job takes. `bottleneck` is a hidden layer, from 1, that holds the rest back."""

    trials: tuple[Trial, ...] = ()
    smallest: Trial | None = None
    depth_helped: bool | None = None
    bottleneck: int | None = None


def _widened(
    lab: Lab, remedies: Sequence[Remedy], hidden: tuple[int, ...], layer: int
) -> list[Trial]:
    """With this one layer as wide as the widest."""
    opened = {"hidden": (*hidden[:layer], max(hidden), *hidden[layer + 1 :])}
    candidates = [opened, _sound(lab, remedies, opened)]
    return lab.trials(candidates, "a wider bottleneck", essential=True)


def _ladder(lab: Lab, remedies: Sequence[Remedy], enough: float) -> list[Trial]:
    """One hidden layer, wider and wider until it scores `enough`."""
    freed, hidden = _unrestricted(lab), lab.plan.architecture.hidden
    too_narrow = hidden[0] if len(hidden) == 1 and not freed else 0
    trials: list[Trial] = []
    for width in (width for width in _LADDER if width > too_narrow):
        network = {**freed, "hidden": (width,)}
        trials += lab.trials([network, _sound(lab, remedies, network)], "the smallest network")
        if any(trial.expected_rows.mean() >= enough for trial in trials):
            break
    return trials


def _depth_helped(trials: Sequence[Trial], matter: float) -> bool | None:
    shallow = [t.test_score for t in trials if len(t.plan.architecture.hidden) <= 1]
    deep = [t.test_score for t in trials if len(t.plan.architecture.hidden) > 1]
    return max(deep) > max(shallow) + matter if shallow and deep and trials[0].holds_out else None


def size_up(lab: Lab, remedies: Sequence[Remedy], larger: Sequence[Trial], matter: float) -> Sizes:
    """Look for the smallest network that comes within `matter` of the best of `larger`."""
    best = max(larger, key=lambda trial: trial.expected_rows.mean())

    def will_do(trial: Trial) -> bool:
        if lab.data.is_complete:
            return trial.best_train_score == 1
        return trial.test_score >= best.test_score - matter

    shape = {key: best.changes[key] for key in ("hidden", "activation") if key in best.changes}
    trials = lab.trials([_unrestricted(lab) | shape], "the larger network under the same recipe")
    hidden, bottleneck = lab.plan.architecture.hidden, None
    if len(hidden) > 1 and 2 * min(hidden) < max(hidden):
        narrowest = hidden.index(min(hidden))
        widened = _widened(lab, remedies, hidden, narrowest)
        bottleneck = narrowest + 1 if any(map(will_do, widened)) else None
        trials += widened
    trials += _ladder(lab, remedies, best.expected_rows.mean() - matter / 3)
    tried = [*larger, *trials]
    able = filter(will_do, tried)
    smallest = min(able, key=lambda trial: trial.plan.architecture.parameters, default=None)
    return Sizes(tuple(trials), smallest, _depth_helped(tried, matter), bottleneck)


def surer_networks(lab: Lab, recipe: Changes) -> list[Trial]:
    """On a whole table: wider and wider networks, until every seed gets every row."""
    hidden, trials = lab.plan_with(recipe).architecture.hidden, list[Trial]()
    for width in (*_LADDER, 128):
        if width > min(hidden, default=0):
            wider = tuple(max(width, own) for own in hidden[:2] or (0,))
            changes = {**recipe, **_unrestricted(lab), "hidden": wider}
            trials += lab.trials([changes], "wider networks")
            if trials and trials[-1].share_reaching(1) == 1:
                break
    return trials


def overfit_cures(lab: Lab) -> list[Trial]:
    plan = lab.plan
    hidden, l2 = plan.architecture.hidden, 0.0 if plan.recipe.l2_per_row else plan.recipe.l2
    l2 = max(l2, 0.2 / lab.data.rows)
    first: list[Changes] = [{"l2": one_digit(10 * l2)}, {"early_stopping": True}]
    later: list[Changes] = [{"l2": one_digit(factor * l2)} for factor in (50, 3)]
    if max(hidden, default=0) > 3:
        first.append({"hidden": (max(min(hidden[0] // 4, 8), 2),)})
    if lab.model is None and len(lab.data.inputs) >= 10:  # L1 drops columns that do not matter.
        first.append({"l1": one_digit(0.5 / lab.data.rows)})
    trials = lab.trials(first, OVERFIT_CURES, essential=True)
    return trials + lab.trials(later, "more weight decays")
