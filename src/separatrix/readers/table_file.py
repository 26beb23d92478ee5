"""A file that holds a table."""

import polars as pl

from separatrix.readers.frames import frame_table
from separatrix.readers.options import DataOptions
from separatrix.readers.source import read_bytes
from separatrix.readers.table import Table


def read_table_file(name: str, options: DataOptions) -> Table:
    frame = pl.read_csv(
        read_bytes(name), has_header=options.get("header", True), infer_schema_length=None
    )
    table = frame_table(frame, name)
    assert table
    return table
