"""A table with typed columns and one target, before any scaling or filling."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np

from separatrix.core.arrays import Array
from separatrix.core.exact import ExactMatrix
from separatrix.core.result import Displayed
from separatrix.core.wording import counted

Label: TypeAlias = str | int | float | bool
Task: TypeAlias = Literal["classification", "regression"]

GAP_CODE = -1


@dataclass(frozen=True, eq=False)
class Column:
    """Numbers (floats, NaN for a gap) or categories (integer codes, GAP_CODE for a gap).

    `written` holds a number column's exact cells, and only where floats would lose digits.
    """

    name: str
    values: Array
    categories: tuple[Label, ...] | None = None
    written: Array | None = None

    @property
    def gaps(self) -> Array:
        missing: Array = self.values == GAP_CODE if self.categories else np.isnan(self.values)
        return missing

    def take(self, rows: Array) -> "Column":
        written = None if self.written is None else self.written[rows]
        return replace(self, values=self.values[rows], written=written)


@dataclass(frozen=True)
class Inference:
    """Something that a reader decided, and the flag that overrides it."""

    text: str
    flag: str = ""

    def __str__(self) -> str:
        return f"{self.text} ({self.flag})" if self.flag else self.text


@dataclass(frozen=True, eq=False, repr=False)
class Dataset(Displayed):
    """Inputs and a target with no gaps. With two classes, code 1 is the positive one.

    name           the DATA argument as the user gave it, or "data" for arrays and frames
    row_numbers    each row's number in the source: from 1, header excluded
    given_columns  input columns in the source, before encoding or inferred drops
    block          the inputs as one (rows, columns) array, where the user passed one
    exhaustive     the source lists every row that matters, as a PLA with don't-cares does
    """

    name: str
    inputs: tuple[Column, ...]
    target: Column
    row_numbers: Array
    given_columns: int
    inferences: tuple[Inference, ...] = ()
    block: Array | None = None
    exhaustive: bool = False

    @property
    def rows(self) -> int:
        return len(self.target.values)

    @property
    def task(self) -> Task:
        return "regression" if self.target.categories is None else "classification"

    @property
    def labels(self) -> tuple[Label, ...]:
        return self.target.categories or ()

    @cached_property
    def target_spread(self) -> float:
        """The target's standard deviation. Dividing first keeps its squares within range."""
        values = self.target.values.astype(float)
        size = float(np.abs(values).max()) or 1.0
        return float((values / size).std()) * size

    @cached_property
    def is_complete(self) -> bool:
        """Whether this is a whole truth table, which leaves no rows to hold out."""
        if self.exhaustive:
            return True
        if self.task == "regression" or not self.inputs or self.rows < 2 ** len(self.inputs):
            return False
        patterns = np.zeros(self.rows, dtype=np.int64)
        for column in self.inputs:
            high = column.values == column.values.max()
            if column.gaps.any() or not (high | (column.values == column.values.min())).all():
                return False
            patterns = 2 * patterns + high
        labelled = patterns * len(self.labels) + self.target.values
        return len(np.unique(patterns)) == len(np.unique(labelled)) == 2 ** len(self.inputs)

    def take(self, rows: Array) -> "Dataset":
        return replace(
            self,
            inputs=tuple(column.take(rows) for column in self.inputs),
            target=self.target.take(rows),
            row_numbers=self.row_numbers[rows],
            block=None,
            exhaustive=False,
        )

    def __repr__(self) -> str:
        goal = f"{len(self.labels)} classes" if self.labels else "a numeric target"
        inputs = counted(len(self.inputs), "input")
        return f"{self.name}: {self.rows:,} rows, {inputs}, {goal}"


@dataclass(frozen=True, eq=False)
class ExactRows:
    """The rows that a proof may rest on: those with no gap in a number column.

    `inputs` has the columns as written, with categories as 0/1 indicators, and `names` names them.
    `kept` gives each row's position in the dataset.
    """

    inputs: ExactMatrix
    names: tuple[str, ...]
    kept: Array
