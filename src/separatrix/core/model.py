"""A network together with the encoding that connects it to the user's columns."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from separatrix.core.arrays import Array
from separatrix.core.blockwise import outputs_in_blocks
from separatrix.core.dataset import Column, Label
from separatrix.core.encoding import ClassTarget, Encoding
from separatrix.core.network import Network, choose_labels
from separatrix.core.result import Displayed


def _label_array(labels: Sequence[Label]) -> Array:
    """NumPy would turn labels of several types into one."""
    return np.array(labels, dtype=None if len(set(map(type, labels))) == 1 else object)


@dataclass(frozen=True, eq=False)
class Model(Displayed):
    encoding: Encoding
    network: Network

    def outputs(self, columns: Sequence[Column]) -> Array:
        """The last layer's values (rows, outputs)."""
        blocks = self.encoding.encode_blocks(columns)
        return np.concatenate([outputs_in_blocks(self.network, block) for _, block in blocks])

    def answers(self, outputs: Array) -> list[Array]:
        """For each target, the user's own labels or numbers that these outputs stand for."""
        targets = self.encoding.targets
        parts = np.split(outputs, len(targets), axis=1)
        return [
            _label_array(target.labels)[choose_labels(part)]
            if isinstance(target, ClassTarget)
            else target.center + target.scale * part[:, 0]
            for target, part in zip(targets, parts, strict=True)
        ]

    def __repr__(self) -> str:
        targets = ", ".join(target.name for target in self.encoding.targets)
        return f"Model({len(self.encoding.inputs)} columns -> {targets}, {self.network!r})"
