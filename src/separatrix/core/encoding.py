"""How a table's columns become a network's inputs, and its outputs become answers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from separatrix.core.arrays import Array
from separatrix.core.blockwise import row_blocks
from separatrix.core.dataset import Column, Dataset, ExactRows, Label
from separatrix.core.exact import ExactMatrix

_BLOCK_CELLS = 2**18
_MIN_BLOCK_ROWS = 1024


@dataclass(frozen=True)
class NumberInput:
    """One input: (x - center) / scale, where a gap stands for `fill`."""

    name: str
    center: float = 0.0
    scale: float = 1.0
    fill: float | None = None

    @classmethod
    def fit(cls, name: str, values: Array, scale: bool) -> "NumberInput":
        known = values[~np.isnan(values)].astype(float, copy=False)
        if not len(known):
            return cls(name, fill=0.0)
        low, high = float(known.min()), float(known.max())
        if low == high:
            return cls(name, center=low if scale else 0.0, fill=low)
        size = max(-low, high)  # Dividing first keeps squares inside the range of floats.
        unit = known / size
        mean = float(unit.mean()) * size
        return cls(name, mean, float(unit.std()) * size, mean) if scale else cls(name, fill=mean)

    @property
    def names(self) -> tuple[str, ...]:
        return (self.name,)

    def encode(self, column: Column) -> Array:
        values = column.values.astype(float, copy=False)
        if self.fill is not None:
            values = np.where(np.isnan(values), self.fill, values)
        return np.asarray((values - self.center) / self.scale)[:, None]


@dataclass(frozen=True)
class CategoryInput:
    """A 0/1 input for each category; None is the category of gaps. Two categories share one."""

    name: str
    categories: tuple[Label | None, ...]

    @classmethod
    def of(cls, column: Column) -> "CategoryInput":
        gap = (None,) if column.gaps.any() else ()
        return cls(column.name, (*(column.categories or ()), *gap))

    @property
    def indicated(self) -> tuple[Label | None, ...]:
        return self.categories[1:] if len(self.categories) == 2 else self.categories

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(f"{self.name}={'(gap)' if c is None else c}" for c in self.indicated)

    def encode(self, column: Column) -> Array:
        position = {category: i for i, category in enumerate(self.indicated)}
        # GAP_CODE is -1, so it picks the None at the end.
        positions = np.array([position.get(c, -1) for c in (*(column.categories or ()), None)])
        indicators: Array = positions[column.values][:, None] == np.arange(len(position))
        return indicators


@dataclass(frozen=True)
class ClassTarget:
    """One of `labels`: one output for two labels, or an output for each."""

    name: str
    labels: tuple[Label, ...]

    def encode(self, column: Column, outputs: int) -> Array:
        classes = np.array([1]) if outputs == 1 else np.arange(outputs)
        indicators: Array = column.values[:, None] == classes
        return indicators


@dataclass(frozen=True)
class NumberTarget:
    """A number: center + scale * output."""

    name: str
    center: float = 0.0
    scale: float = 1.0

    def encode(self, column: Column, outputs: int = 1) -> Array:
        return np.asarray((column.values.astype(float) - self.center) / self.scale)[:, None]


@dataclass(frozen=True)
class Encoding:
    """Several targets take one output each: a Boolean function's outputs, for example."""

    inputs: tuple[NumberInput | CategoryInput, ...]
    targets: tuple[ClassTarget | NumberTarget, ...]

    @classmethod
    def fit(
        cls,
        data: Dataset,
        rows: Array | slice = slice(None),
        *,
        scale_inputs: bool = True,
        scale_target: bool = True,
    ) -> "Encoding":
        """Scaling and filling are learned from `rows` alone."""
        inputs = tuple(
            CategoryInput.of(column)
            if column.categories
            else NumberInput.fit(column.name, column.values[rows], scale_inputs)
            for column in data.inputs
        )
        if data.labels:
            return cls(inputs, (ClassTarget(data.target.name, data.labels),))
        target = NumberInput.fit(data.target.name, data.target.values[rows], scale_target)
        return cls(inputs, (NumberTarget(target.name, target.center, target.scale),))

    @property
    def input_names(self) -> tuple[str, ...]:
        return tuple(name for spec in self.inputs for name in spec.names)

    @property
    def centers_and_scales(self) -> tuple[Array, Array]:
        """For each input of the network, in the form that `Network.after_scaling` takes."""
        pairs = [
            (spec.center, spec.scale) if isinstance(spec, NumberInput) else (0.0, 1.0)
            for spec in self.inputs
            for _ in spec.names
        ]
        centers, scales = np.array(pairs).reshape(-1, 2).T
        return centers, scales

    def encode(self, columns: Sequence[Column], dtype: Any = np.float64) -> Array:
        """The network's inputs (rows, inputs), from one column for each of `self.inputs`."""
        encoded = np.empty((len(columns[0].values) if columns else 0, self._width), dtype)
        for rows, block in self.encode_blocks(columns, dtype):
            encoded[rows] = block
        return encoded

    def encode_blocks(
        self, columns: Sequence[Column], dtype: Any = np.float64
    ) -> Iterator[tuple[slice, Array]]:
        """The same inputs, so few rows at a time that columns turn into rows inside the cache."""
        count = len(columns[0].values) if columns else 0
        for rows in row_blocks(count, self._width, _BLOCK_CELLS, least_rows=_MIN_BLOCK_ROWS):
            transposed = np.empty((self._width, rows.stop - rows.start), dtype)
            start = 0
            for spec, column in zip(self.inputs, columns, strict=True):
                encoded = spec.encode(Column(column.name, column.values[rows], column.categories)).T
                transposed[start : start + len(encoded)] = encoded
                start += len(encoded)
            yield rows, transposed.T

    def exact_inputs(self, columns: Sequence[Column]) -> ExactMatrix:
        """The inputs as written: not scaled, and with gaps filled where a fill is known."""
        unscaled = tuple(
            NumberInput(spec.name, fill=spec.fill) if isinstance(spec, NumberInput) else spec
            for spec in self.inputs
        )
        written, start = {}, 0
        for spec, column in zip(self.inputs, columns, strict=True):
            if isinstance(spec, NumberInput) and column.written is not None:
                written[start] = column.written
                if spec.fill is not None and column.gaps.any():
                    written[start] = np.where(column.gaps, spec.fill, column.written.astype(object))
            start += len(spec.names)
        return ExactMatrix(Encoding(unscaled, ()).encode([*map(_in_float64, columns)]), written)

    @cached_property
    def _width(self) -> int:
        return len(self.input_names)


def _in_float64(column: Column) -> Column:
    """A float32 stands for its own shortest decimal, which plain widening would not keep."""
    if column.values.dtype != np.float32:
        return column
    return Column(column.name, column.values.astype(str).astype(float))


def exact_rows(data: Dataset) -> ExactRows:
    """The data as proofs see it: unscaled, and without the rows that training would fill."""
    specs = tuple(
        CategoryInput.of(column) if column.categories else NumberInput(column.name)
        for column in data.inputs
    )
    encoding = Encoding(specs, ())
    inputs = encoding.exact_inputs(data.inputs) if data.block is None else ExactMatrix(data.block)
    floats, kept = inputs.floats, np.arange(data.rows)
    if floats.size and np.isnan(floats.min()):
        kept = np.flatnonzero(~np.isnan(floats).any(axis=1))
        inputs = inputs.take(kept)
    return ExactRows(inputs, encoding.input_names, kept)
