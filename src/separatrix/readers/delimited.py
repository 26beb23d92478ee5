"""Delimited text as a table.

Polars splits the text a piece at a time. Columns of plain numbers go straight to floats, so that
only the other columns are ever held as text.
"""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from separatrix.core.arrays import Array
from separatrix.core.errors import InputError
from separatrix.core.progress import report_progress
from separatrix.readers import numerals
from separatrix.readers.array_cells import CheckedFloats
from separatrix.readers.layout import BLANK, Layout, find_layout, fits, records
from separatrix.readers.options import DataOptions, DecimalMark
from separatrix.readers.table import Cells, Notes, Table, distinct_names, require_size
from separatrix.readers.text_cells import TextCells

PIECE_SIZE = 2**23
_CELLS_THAT_SHOW_THE_MARK = 200_000


@dataclass(frozen=True)
class Grid:
    """Pieces of UTF-8 in which each line is a row of `width` cells, with no stray quote."""

    pieces: list[bytes]
    delimiter: str
    width: int
    rows: int

    def cells(self, piece: bytes, columns: Sequence[int]) -> pl.DataFrame:
        schema = {str(j): pl.String for j in range(self.width)}
        frame = pl.scan_csv(piece, has_header=False, separator=self.delimiter, schema=schema)
        return frame.select(str(j) for j in columns).collect()

    def stacked(self, piece: bytes, columns: Sequence[int]) -> pl.Series:
        """One column after another, so that the cost of a step does not grow with their number."""
        return pl.concat(self.cells(piece, columns).get_columns(), rechunk=True).str.strip_chars()


def split_text(text: str, name: str, options: DataOptions, notes: Notes) -> tuple[Layout, Grid]:
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    layout = find_layout(text, name, options, notes)
    grid = _grid_as_written(text, layout) or _rewritten_grid(text, name, layout, notes)
    if not grid.rows:
        raise InputError.at(name, expected="rows of values", found="only a header")
    return layout, grid


def _grid_as_written(text: str, layout: Layout) -> Grid | None:
    """None unless the text is tidy: Polars would pad a short row, and trip on a stray quote."""
    mark = rf"\x{ord(layout.delimiter):02x}"
    bare = r'[^"\s]+' if layout.delimiter == BLANK else f'[^"{mark}]*'
    cell = f'(?:"(?:[^"]|"")*"|{bare})'
    line = pl.col("line")
    unquoted = line.str.replace_all('"[^"]*"', "") if '"' in text else line
    tidy = unquoted.str.count_matches(layout.delimiter, literal=True) == layout.width - 1
    tidy &= line.str.contains(rf'[^"\s{mark}]')
    if '"' in text or layout.delimiter == BLANK:
        tidy &= line.str.contains(f"^{cell}(?:{mark}{cell})*$")
    pieces, rows = [], 0
    for piece in _pieces(text, layout.start):
        count, is_tidy = pl.scan_lines(piece).select(pl.len(), tidy.all()).collect().row(0)
        if not is_tidy:
            return None
        pieces.append(piece)
        rows += count
        require_size(rows, layout.width)
    return Grid(pieces, layout.delimiter, layout.width, rows)


def _pieces(text: str, start: int) -> Iterator[bytes]:
    while start < len(text):
        end = text.find("\n", start + PIECE_SIZE) + 1 or len(text)
        piece = text[start:end].rstrip("\n") if end == len(text) else text[start:end]
        if piece:
            yield _guarded(piece)
        start = end


def _guarded(piece: str) -> bytes:
    """Polars takes bytes that begin with x^ for a compressed file."""
    return (f" {piece}" if piece.startswith("x") else piece).encode()


def _rewritten_grid(text: str, name: str, layout: Layout, notes: Notes) -> Grid:
    pieces, rows, empty, trailing = [], 0, 0, 0
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    try:
        for cells, _, _ in records(text, layout.start, layout.delimiter, strict=True):
            if not any(map(str.strip, cells)):
                trailing += 1
                continue
            if not fits(cells, layout.width):
                raise _ragged(name, rows + 1, len(cells), layout.width)
            writer.writerow(cells[: layout.width])
            rows, empty, trailing = rows + 1, empty + trailing, 0
            if buffer.tell() > PIECE_SIZE:
                require_size(rows, layout.width)
                report_progress(f"Reading {name}: {rows:,} rows")
                pieces.append(_guarded(buffer.getvalue()))
                buffer.seek(0)
                buffer.truncate()
    except csv.Error as error:
        expected = f"cells of at most {csv.field_size_limit():,} characters, with quotes in pairs"
        raise InputError.at(name, row=rows + 1, expected=expected, found=f"({error})") from None
    if empty:
        notes.say(f"empty rows skipped: {empty:,}")
    if buffer.tell():
        pieces.append(_guarded(buffer.getvalue()))
    return Grid(pieces, ",", layout.width, rows)


def _ragged(name: str, row: int, found: int, width: int) -> InputError:
    advice = "Mend the row, or check --delimiter and --skip."
    return InputError.at(name, row=row, expected=f"{width} cells", found=str(found), advice=advice)


def grid_table(name: str, layout: Layout, grid: Grid, options: DataOptions, notes: Notes) -> Table:
    names = distinct_names([" ".join(n.split()) for n in layout.header or [""] * grid.width])
    mark = options.get("decimal") or _decimal_mark(name, layout, grid, notes)
    numbers = _plain_columns(name, grid, _maybe_plain(layout), mark)
    others = [j for j in range(grid.width) if j not in numbers]
    if others:
        frames = (grid.cells(piece, others) for piece in grid.pieces)
        texts = pl.concat(frames, rechunk=True).select(pl.all().str.strip_chars())
    dates, keep_case = options.get("dates"), options.get("keep_case") or False
    columns: list[Cells] = [
        CheckedFloats(name, column, numbers[j], whole=True)
        if j in numbers
        else TextCells(name, column, texts[str(j)], mark, dates, keep_case)
        for j, column in enumerate(names)
    ]
    return Table(name, columns, grid.rows, named=layout.header is not None, notes=notes)


def _decimal_mark(name: str, layout: Layout, grid: Grid, notes: Notes) -> DecimalMark:
    cells = grid.stacked(grid.pieces[0], range(grid.width))
    step = len(cells) // _CELLS_THAT_SHOW_THE_MARK + 1
    mark = numerals.decimal_mark(cells.gather_every(step), layout.delimiter, name)
    if mark == "comma":
        notes.say("decimal commas", "--decimal")
    return mark


def _maybe_plain(layout: Layout) -> list[int]:
    """Columns whose first cells rule nothing out. Codes such as 007 must keep their zeros."""
    plain = re.compile(r"(?!0\d)[\d.,eE+-]+|" + "|".join(map(re.escape, numerals.GAPS)))
    columns = zip(*(row for row in layout.sample if len(row) >= layout.width), strict=False)
    usable = (all(map(plain.fullmatch, column)) for column in columns)
    return [j for j, is_plain in zip(range(layout.width), usable, strict=False) if is_plain]


def _plain_columns(
    name: str, grid: Grid, columns: list[int], mark: DecimalMark
) -> dict[int, Array]:
    """Those of `columns` whose every cell is a gap, or a number that its float gives back."""
    values = {j: np.empty(grid.rows) for j in columns}
    start = 0
    for piece in grid.pieces:
        if not values:
            break
        report_progress(f"Reading {name}: {start:,} of {grid.rows:,} rows")
        floats, plain = _plain_floats(grid.stacked(piece, list(values)), mark)
        floats, plain = floats.reshape(len(values), -1), plain.reshape(len(values), -1)
        end = start + floats.shape[1]
        for j, part, is_plain in zip(list(values), floats, plain, strict=True):
            if is_plain.all():
                values[j][start:end] = part
            else:
                del values[j]
        start = end
    return values


def _plain_floats(text: pl.Series, mark: DecimalMark) -> tuple[Array, Array]:
    if mark == "comma":
        text = text.str.replace_many([",", "."], [".", ","])
    floats = numerals.nearest_floats(text)
    plain = np.isfinite(floats)
    odd = np.flatnonzero(~plain)
    plain[odd] = text.gather(odd).is_in(numerals.GAPS).fill_null(True).to_numpy()
    plain[numerals.loses_digits(text, floats)] = False
    return floats, plain
