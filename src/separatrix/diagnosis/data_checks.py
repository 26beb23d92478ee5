"""Things about the data that make a held-out score misleading."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from separatrix.core.arrays import Array
from separatrix.core.dataset import Column, Dataset
from separatrix.training.fit import row_scores
from separatrix.training.splits import Split
from separatrix.training.success import majority_share

_SAMPLE = 20_000
_GIVEAWAY = 0.99
_SHIFT_SIGNIFICANCE, _MIN_SHIFT = 0.001, 0.2


@dataclass(frozen=True)
class Caution:
    """`value` is a count of rows, a column's score by itself, a distance, or a class's recall."""

    kind: Literal["repeated-rows", "giveaway", "shifted", "rare-class"]
    value: float
    subject: str = ""


def _fingerprints(data: Dataset) -> Array:
    """Equal for equal rows, and almost surely different otherwise."""
    prints = np.zeros(data.rows, np.uint64)
    for column in (*data.inputs, data.target):
        bits = np.nan_to_num(column.values + 0.0, nan=np.inf).astype(float).view(np.uint64)
        prints = (prints ^ bits ^ (bits >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
        prints ^= prints >> np.uint64(29)
    return prints


def repeated_rows(data: Dataset, splits: tuple[Split, ...]) -> Iterator[Caution]:
    """Held-out rows that also occur among their split's training rows."""
    prints = _fingerprints(data)
    count = sum(int(np.isin(prints[split.test], prints[split.train]).sum()) for split in splits)
    if count > 0.02 * sum(len(split.test) for split in splits):
        yield Caution("repeated-rows", count)


def _nearest_row_answers(column: Column, targets: Array, train: Array, test: Array) -> Array:
    """The target of the training row that is nearest in this column alone."""
    values = np.nan_to_num(column.values.astype(float), nan=np.finfo(float).max / 4)
    order = train[np.argsort(values[train], kind="stable")]
    midpoints = values[order][:-1] / 2 + values[order][1:] / 2
    return np.asarray(targets[order[np.searchsorted(midpoints, values[test])]])


def giveaway_columns(data: Dataset, splits: tuple[Split, ...]) -> Iterator[Caution]:
    """A column that, alone among several, all but settles the target."""
    if len(data.inputs) < 3:
        return
    rows = np.concatenate([split.test[:_SAMPLE] for split in splits])
    goal = 1 - (1 - _GIVEAWAY) * (1 - majority_share(data))
    for column in data.inputs:
        answers = [
            _nearest_row_answers(column, data.target.values, s.train[:_SAMPLE], s.test[:_SAMPLE])
            for s in splits
        ]
        if (score := float(row_scores(data, np.concatenate(answers), rows).mean())) >= goal:
            yield Caution("giveaway", score, column.name)


def _distance(a: Array, b: Array, ordered: bool) -> float:
    """Kolmogorov and Smirnov's for numbers, and the largest change of share for categories."""
    levels, codes = np.unique(np.concatenate([a, b]), return_inverse=True)
    shares = [np.bincount(c, minlength=len(levels)) / len(c) for c in np.split(codes, [len(a)])]
    difference = shares[0] - shares[1]
    return float(np.abs(np.cumsum(difference) if ordered else difference).max())


def shifted_columns(data: Dataset, test: Dataset) -> Iterator[Caution]:
    """The column in which the test file differs most from the training file, if beyond chance."""
    pairs = zip((*data.inputs, data.target), (*test.inputs, test.target), strict=True)
    distances = {a.name: _distance(a.values, b.values, not a.categories) for a, b in pairs}
    chance = np.sqrt(
        np.log(2 * len(distances) / _SHIFT_SIGNIFICANCE) / 2 * (1 / data.rows + 1 / test.rows)
    )
    name = max(distances, key=lambda key: distances[key])
    if distances[name] > max(chance, _MIN_SHIFT):
        yield Caution("shifted", distances[name], name)


def class_recalls(data: Dataset, rows: Array, scores: Array) -> dict[str, float]:
    """The share of each class's held-out rows that is right."""
    codes = data.target.values[rows]
    counts, right = np.bincount(codes), np.bincount(codes, scores)
    return {str(data.labels[c]): float(right[c] / counts[c]) for c in np.flatnonzero(counts)}


def missed_class(recalls: Mapping[str, float], accuracy: float) -> Iterator[Caution]:
    """The class that accuracy hides most."""
    if recalls:
        label = min(recalls, key=lambda key: recalls[key])
        if recalls[label] < min(accuracy - 0.25, 0.7):
            yield Caution("rare-class", recalls[label], label)
