"""Delimited text in pieces that Polars splits rightly.

Polars would pad a short row, and trip on a stray quote. So a piece that is not tidy goes through
the csv module first, which takes several times as long.
"""

import csv
import io
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from separatrix.core.arrays import Array
from separatrix.core.errors import InputError
from separatrix.core.progress import report_progress
from separatrix.readers import numerals
from separatrix.readers.layout import Layout
from separatrix.readers.limits import SizeLimits
from separatrix.readers.options import DecimalMark
from separatrix.readers.records import BLANK, fits, records
from separatrix.readers.table import Notes

PIECE_SIZE = 2**22

_NEWLINE, _QUOTE = b'\n"'
_SWAP_MARKS = bytes.maketrans(b",.", b".,")


@dataclass(frozen=True, eq=False)
class Piece:
    """UTF-8 lines of equally many cells, after an empty line.

    That line keeps Polars from taking a first cell such as x^ for the mark of a compressed file.
    `short` says for each column whether a float gives back any number that its cells can hold.
    """

    content: bytes
    delimiter: str
    rows: int
    short: Array

    def cells(self, columns: Sequence[int]) -> pl.DataFrame:
        return self._read(self.content, self.delimiter, columns, pl.String)

    def stacked(self, columns: Sequence[int]) -> pl.Series:
        """One column after another, so that the cost of a step does not grow with their number."""
        return pl.concat(self.cells(columns).get_columns(), rechunk=True).str.strip_chars()

    def floats(self, columns: Sequence[int], mark: DecimalMark) -> Array | None:
        """(columns, rows), or None unless each cell is a gap or a plain, finite number."""
        content, delimiter = self.content, self.delimiter
        if mark == "comma":  # Polars' own option would read 1.234 as a decimal too.
            content, delimiter = content.translate(_SWAP_MARKS), delimiter.translate(_SWAP_MARKS)
        try:
            frame = self._read(content, delimiter, columns, pl.Float64, null_values=numerals.GAPS)
        except pl.exceptions.ComputeError:
            return None
        floats = frame.to_numpy().T
        gaps = sum(frame.null_count().row(0))
        return floats if np.count_nonzero(np.isfinite(floats)) + gaps == floats.size else None

    def _read(
        self, content: bytes, delimiter: str, columns: Sequence[int], kind: Any, **options: Any
    ) -> pl.DataFrame:
        schema = {str(j): kind for j in range(len(self.short))}
        scan = pl.scan_csv(
            content, has_header=False, separator=delimiter, skip_lines=1, schema=schema, **options
        )
        return scan.select(str(j) for j in columns).collect()


class _Lines:
    """Where cells end in some whole lines, found without a step in Python for each."""

    def __init__(self, text: str, layout: Layout) -> None:
        self._delimiter, self._width = layout.delimiter, layout.width
        self._content = b"".join((b"\n", text.encode(), b"" if text.endswith("\n") else b"\n"))
        self._bytes = np.frombuffer(self._content, np.uint8)
        self._is_end = (self._bytes == ord(layout.delimiter)) | (self._bytes == _NEWLINE)
        self._has_quotes = _QUOTE in self._content
        if self._has_quotes:
            self._is_end &= ~np.logical_xor.accumulate(self._bytes == _QUOTE)
        self._ends = np.flatnonzero(self._is_end)

    def are_tidy(self) -> bool:
        """Whether each line is a whole row, is not empty, and has quotes only around cells."""
        if not self._is_end[-1] or (self._has_quotes and not self._quotes_enclose_cells()):
            return False
        line_ends = self._ends[:: self._width]
        if not np.array_equal(line_ends, self._ends[self._bytes[self._ends] == _NEWLINE]):
            return False
        if self._delimiter == BLANK and (b"\t" in self._content or not self._lengths.all()):
            return False
        # Past ASCII there are blanks too, and as signed bytes these count for none.
        is_visible = (self._bytes.view(np.int8) > _QUOTE) & (self._bytes != ord(self._delimiter))
        return bool(np.logical_or.reduceat(is_visible, line_ends[:-1]).all())

    def piece(self) -> Piece:
        lengths = self._lengths.reshape(-1, self._width)
        short = (lengths.max(axis=0) <= numerals.SAFE_DIGITS) & (not self._has_long_exponent())
        return Piece(self._content, self._delimiter, len(lengths), short)

    @cached_property
    def _lengths(self) -> Array:
        return np.diff(self._ends) - 1

    def _quotes_enclose_cells(self) -> bool:
        """A doubled quote inside a cell counts as one that closes and one that opens."""
        quotes = np.flatnonzero(self._bytes == _QUOTE)
        outside = np.concatenate((quotes[::2] - 1, quotes[1::2] + 1))
        return bool((self._is_end[outside] | (self._bytes[outside] == _QUOTE)).all())

    def _has_long_exponent(self) -> bool:
        """As in 1e-999, which a float would take for 0."""
        if b"e" not in self._content and b"E" not in self._content:
            return False
        is_e, is_minus = self._bytes[:-4] | 32 == ord("e"), self._bytes[1:-3] == ord("-")
        return bool((is_e & is_minus & (self._bytes[4:] - ord("0") < 10)).any())


def split_text(
    text: str, layout: Layout, name: str, notes: Notes, limits: SizeLimits
) -> list[Piece]:
    pieces: list[Piece] = []
    empty_after: list[int] = []
    start, rows = layout.start, 0
    while start < len(text):
        report_progress(f"Reading {name}: {rows:,} rows")
        end = text.find("\n", start + PIECE_SIZE) + 1 or len(text)
        lines = _Lines(text[start:end], layout)
        if not lines.are_tidy():
            tidied, end = _tidied(text, range(start, end), layout, name, rows, empty_after)
            if not tidied:
                start = end
                continue
            lines = _Lines(tidied, layout)
        pieces.append(lines.piece())
        start, rows = end, rows + pieces[-1].rows
        limits.require(rows, layout.width)
    if not rows:
        raise InputError.at(name, expected="rows of values", found="only a header")
    if empty := sum(row < rows for row in empty_after):
        notes.say(f"empty rows skipped: {empty:,}")
    return pieces


def _tidied(
    text: str, span: range, layout: Layout, name: str, rows: int, empty_after: list[int]
) -> tuple[str, int]:
    """The rows that start in `span`, and where they end. `rows` came before them."""
    tidied, end = io.StringIO(), span.stop
    writer = csv.writer(tidied, delimiter=layout.delimiter, lineterminator="\n")
    try:
        for cells, start, end in records(text, span.start, layout.delimiter, strict=True):
            if not any(map(str.strip, cells)):
                empty_after.append(rows)
            elif not fits(cells, layout.width):
                raise _ragged(name, rows + 1, len(cells), layout.width)
            else:
                rows += 1
                if text.find('"', start, end) < 0:  # The writer is slower than the reader.
                    tidied.write(f"{layout.delimiter.join(cells[: layout.width])}\n")
                else:
                    writer.writerow(cells[: layout.width])
            if end >= span.stop:
                break
    except csv.Error as error:
        expected = f"cells of at most {csv.field_size_limit():,} characters, with quotes in pairs"
        raise InputError.at(name, row=rows + 1, expected=expected, found=f"({error})") from None
    return tidied.getvalue(), end


def _ragged(name: str, row: int, found: int, width: int) -> InputError:
    advice = "Mend the row, or check --delimiter and --skip."
    return InputError.at(name, row=row, expected=f"{width} cells", found=str(found), advice=advice)
