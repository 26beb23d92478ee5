"""A Boolean function, as the rows on which it matters."""

from dataclasses import dataclass

from separatrix.core.arrays import Array

DONT_CARE = -1


@dataclass(frozen=True, eq=False, repr=False)
class TruthTable:
    """Distinct rows of 0/1 `inputs` (rows, n) uint8, and `outputs` (rows, m) int8.

    An output is 0, 1 or DONT_CARE, and rows that are not listed are don't-cares. Whole tables run
    in counting order with the first input as the highest digit: 00, 01, 10, 11.
    `sampled` says that the listed rows are a sample of a function, and not all that matter of it.
    """

    name: str
    input_names: tuple[str, ...]
    output_names: tuple[str, ...]
    inputs: Array
    outputs: Array
    sampled: bool = False

    def __repr__(self) -> str:
        rows, inputs = self.inputs.shape
        outputs = len(self.output_names)
        return f"{self.name}: {rows:,} rows, {inputs} inputs, {outputs} output{'s' * (outputs > 1)}"
