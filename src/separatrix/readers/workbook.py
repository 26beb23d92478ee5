"""One sheet of a workbook, as comma-separated text."""

import csv
import io
import zipfile

from python_calamine import CalamineError, CalamineWorkbook

from separatrix.core.errors import InputError, require_at_most
from separatrix.readers.source import MAX_FILE_BYTES
from separatrix.readers.table import Notes, listing, quoted


def sheet_text(content: bytes, name: str, wanted: str | int | None, notes: Notes) -> str:
    """The sheet that --sheet names, or else the first that holds anything."""
    try:
        if zipfile.is_zipfile(io.BytesIO(content)):
            size = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist())
            require_at_most(size, MAX_FILE_BYTES, f"bytes in {name}, once unpacked")
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        titles = book.sheet_names if wanted is None else [_title(book.sheet_names, wanted, name)]
        sheet = next((s for s in map(book.get_sheet_by_name, titles) if s.height), None)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"{name}: not a workbook that can be read ({error})") from None
    if sheet is None:
        raise InputError.at(name, expected="rows of values", found="an empty sheet")
    if len(titles) > 1:
        notes.say(f"sheet {sheet.name}", "--sheet")
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows(map(_as_typed, row) for row in sheet.to_python())
    return text.getvalue()


def _as_typed(cell: object) -> object:
    """A workbook stores 2024 as a float."""
    return int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15 else cell


def _title(titles: list[str], wanted: str | int, name: str) -> str:
    choices = {str(number): title for number, title in enumerate(titles, 1)}
    if isinstance(wanted, str):
        choices |= {title.casefold(): title for title in titles}
    if title := choices.get(str(wanted).casefold()):
        return title
    expected = f"one of the sheets {listing(titles, 12)}, or its number"
    raise InputError.at(f"{name}, --sheet", expected=expected, found=quoted(wanted))
