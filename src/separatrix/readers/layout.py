"""Where a table sits in a text: its delimiter, the title above it, and its header."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from separatrix.core.errors import InputError
from separatrix.readers.header import is_header, is_value
from separatrix.readers.limits import LIMITS
from separatrix.readers.options import DataOptions
from separatrix.readers.table import Notes, quoted

BLANK = " "

_DELIMITERS = ("\t", ";", "|", ",", BLANK)
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "blank": BLANK, "space": BLANK, "semicolon": ";"}
_SAMPLE_CELLS = 5_000
_MIN_SAMPLE_ROWS = 30
_MAX_SAMPLE_ROWS = 400
_TITLE_ROWS = 100
_CLOSE_CALL = 0.75
# Another delimiter, a quote, a comma that no blank follows, or two numbers side by side.
_UNCUT = re.compile(r'[\t;|"]|,(?! )|^[-+]?[\d.]+%? +[-+]?[\d.]+( |$)')
_ONE_NUMBER = re.compile(
    r"[^\w,;|\t]*(\d{1,3}([., '\xa0]\d{3})+|\d+)([.,]\d+)?([eE][-+]?\d+)?[^\w,;|\t]*"
)
_LINE = re.compile(r"[^\n]*\n|[^\n]+")


class Record(NamedTuple):
    cells: list[str]
    start: int
    end: int


@dataclass(frozen=True)
class Layout:
    """`start` is where the first row of data begins, and `sample` holds the first few."""

    delimiter: str
    width: int
    header: list[str] | None
    start: int
    sample: list[list[str]]


def records(text: str, start: int, delimiter: str, strict: bool = False) -> Iterator[Record]:
    """Rows of cells, with where each stands in the text."""
    end = start
    after_quote = re.compile(f'" +(?={re.escape(delimiter)}|$)')

    def lines() -> Iterator[str]:
        nonlocal end
        for line in _LINE.finditer(text, start):
            end = line.end()
            if delimiter == BLANK:
                yield line[0].replace("\t", " ").strip(" \n") + "\n"
            else:
                yield after_quote.sub('"', line[0]) if '" ' in line[0] else line[0]

    begin = start
    for cells in csv.reader(lines(), delimiter=delimiter, skipinitialspace=True, strict=strict):
        yield Record(cells, begin, end)
        begin = end


def fits(cells: list[str], width: int) -> bool:
    """Empty cells at the end of a row are no part of it."""
    return len(cells) >= width and not "".join(cells[width:]).strip()


def find_layout(text: str, name: str, options: DataOptions, notes: Notes) -> Layout:
    start = sum(len(line[0]) for line in islice(_LINE.finditer(text), options.get("skip") or 0))
    delimiter = _given_delimiter(options.get("delimiter"))
    if hint := re.compile(r'"?sep=([^"\n])"?\n').match(text, start):  # A spreadsheet's own note.
        delimiter, start = delimiter or hint[1], hint.end()
    delimiter = delimiter or _best_delimiter(text, start, notes)
    sample = _sample(text, start, delimiter)
    if not sample:
        found = f"none after --skip {options['skip']}" if options.get("skip") else "an empty file"
        raise InputError.at(name, expected="rows of values", found=found)
    width = _width(sample)
    LIMITS.require(1, width)
    if options.get("skip") is None and (titles := _count_titles(sample, width)):
        notes.say(f"title {quoted(sample[0].cells[0])} skipped", "--skip")
        sample = sample[titles:]
    first, *body = (_without_hash(record.cells, width) for record in sample)
    header = options.get("header")
    if header is None:
        header = _has_header(name, first, body, width, notes)
    if not header:
        return Layout(delimiter, width, None, sample[0].start, [first, *body])
    if not fits(first, width):
        expected = f"{width} names, one for each column"
        raise InputError.at(f"{name}, header", expected=expected, found=str(len(first)))
    return Layout(delimiter, width, first[:width], sample[0].end, body)


def _given_delimiter(given: str | None) -> str | None:
    if given is None:
        return None
    delimiter = _DELIMITER_NAMES.get(str(given), str(given))
    if len(delimiter.encode()) != 1 or delimiter in '"\r\n\0':
        raise InputError.at(
            "--delimiter", expected="one character, tab or blank", found=repr(given)
        )
    return delimiter


def _sample(text: str, start: int, delimiter: str) -> list[Record]:
    sample: list[Record] = []
    size = 0
    try:
        for record in records(text, start, delimiter):
            cells = [cell.strip() for cell in record.cells]
            if any(cells):
                sample.append(record._replace(cells=cells))
                size += len(cells)
            enough = _SAMPLE_CELLS if len(sample) >= _MIN_SAMPLE_ROWS else 3 * LIMITS.columns
            if size > enough or len(sample) == _MAX_SAMPLE_ROWS:
                break
    except csv.Error:
        pass  # Under the right delimiter, reading the rows meets this again and reports it.
    return sample


def _usual_length(sample: list[Record]) -> tuple[int, float]:
    """The most common number of cells in a row, and the share of rows that have it."""
    lengths = Counter(len(record.cells) for record in sample if len(record.cells) > 1)
    length, count = lengths.most_common(1)[0] if lengths else (1, 0)
    return length, count / max(len(sample), 1)


def _best_delimiter(text: str, start: int, notes: Notes) -> str:
    """The one that gives rows of one length, and leaves no sign of another in their cells."""

    def rank(delimiter: str) -> tuple[float, bool, float]:
        sample = _sample(text, start, delimiter)
        share = _usual_length(sample)[1]
        if share < 1 / 3:
            return (0 if delimiter == BLANK else share), delimiter != BLANK, 0
        uncut = sum(any(map(_looks_uncut, record.cells)) for record in sample) / len(sample)
        cells = [cell for record in sample for cell in record.cells]
        return share * (2 - uncut), delimiter != BLANK, sum(map(is_value, cells)) / len(cells)

    ranks = {delimiter: rank(delimiter) for delimiter in _DELIMITERS}
    best, second, *_ = sorted(ranks, key=ranks.__getitem__, reverse=True)
    if ranks[second][0] > _CLOSE_CALL * ranks[best][0]:
        notes.say(f"cells split at {best!r}", "--delimiter")
    return best


def _looks_uncut(cell: str) -> bool:
    return bool(_UNCUT.search(cell)) and not _ONE_NUMBER.fullmatch(cell)


def _width(sample: list[Record]) -> int:
    """The usual length of a row, less the columns at its end that are empty in every row."""
    width = _usual_length(sample)[0]
    rows = [record.cells for record in sample if len(record.cells) == width]
    while width > 1 and not any(row[width - 1] for row in rows):
        if any(len(record.cells) > width - 1 and record.cells[width - 1] for record in sample):
            break
        width -= 1
    return width


def _count_titles(sample: list[Record], width: int) -> int:
    """Rows above the table. Unless a header follows, they must be plainly no rows of data."""
    rows = [_without_hash(record.cells, width) for record in sample]
    count = 0
    for cells in rows[: min(_TITLE_ROWS, len(rows) - 1)]:
        filled = len(cells) - cells.count("")
        sparse = width > 1 and cells[0] and filled <= (2 if width > 4 else 1)
        if (fits(cells, width) and not sparse) or is_value(cells[0]):
            break
        count += 1
    first, *body = [cells[:width] for cells in rows[count:] if fits(cells, width)] or [[]]
    if not count or is_header(first, body):
        return count
    titles = (record.cells for record in sample[:count])
    plain = (
        cells[0].startswith("#") or (len(cells) != 2 and not any(cells[1:])) for cells in titles
    )
    return count if all(plain) else 0


def _without_hash(cells: list[str], width: int) -> list[str]:
    """NumPy writes its header as a comment."""
    if cells[0] == "#" and len(cells) == width + 1:
        return cells[1:]
    return [cells[0].removeprefix("# "), *cells[1:]]


def _has_header(
    name: str, first: list[str], body: list[list[str]], width: int, notes: Notes
) -> bool:
    if not fits(first, width):
        return not any(map(is_value, first))
    header = is_header(first[:width], [cells[:width] for cells in body if fits(cells, width)])
    if header is None:
        raise InputError(
            f"{name}: the first row has both words and numbers above columns of numbers."
            " Say whether it names the columns with --header or --no-header."
        )
    if not header:
        notes.say("no header", "--header")
    elif not any(is_value(cell) for cells in body for cell in cells) or any(map(is_value, first)):
        notes.say("names in the first row", "--no-header")
    return header
