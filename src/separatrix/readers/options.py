"""The flags that override what a reader would infer."""

from collections.abc import Sequence
from typing import TypedDict

from separatrix.core.dataset import Task


class DataOptions(TypedDict, total=False):
    """How to read a table.

    Attributes
    ----------
    target
        The column to predict, by name or by number from 1. The default is the last.
    drop
        Columns to leave out.
    categorical
        Number columns that stand for categories.
    task
        Whether the target holds classes or numbers.
    header
        Whether the first row names the columns.
    """

    target: str
    drop: Sequence[str]
    categorical: Sequence[str]
    task: Task
    header: bool
