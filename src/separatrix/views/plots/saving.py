"""Figures as the bytes of a file, or as markup for a page."""

import base64
import io
import os
import re
import warnings
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

from separatrix.core.errors import InputError
from separatrix.exporters.files import check_output, write_atomically

# Without a date, the same picture gives the same bytes.
_METADATA: dict[str, dict[str, None]] = {
    "png": {},
    "svg": dict.fromkeys(["Date", "Creator", "Format", "Type"]),
    "pdf": {"CreationDate": None},
}
FORMATS = tuple(_METADATA)


@dataclass(frozen=True)
class Animation:
    gif: bytes = field(repr=False)

    def _repr_html_(self) -> str:
        return image_tag(self.gif, "gif")


def save(picture: Figure | Animation, path: str | os.PathLike[str]) -> None:
    """Write a figure as .png, .svg or .pdf, or an animation as .gif."""
    kind = format_of(check_output(path), ["gif"] if isinstance(picture, Animation) else FORMATS)
    content = picture.gif if isinstance(picture, Animation) else picture_bytes(picture, kind)
    write_atomically(path, content)


def format_of(path: Path, formats: Collection[str] = FORMATS) -> str:
    if (kind := path.suffix.lower().removeprefix(".")) not in formats:
        expected = f"a name that ends in {' or '.join(f'.{each}' for each in formats)}"
        raise InputError.at(str(path), expected=expected, found=path.suffix or "no ending")
    return kind


def image_tag(content: bytes, kind: str) -> str:
    source = f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
    return f'<img alt="A picture of the result" style="max-width:100%" src="{source}">'


def picture_bytes(figure: Figure, kind: str, dpi: int = 150, salt: str = "separatrix") -> bytes:
    """Text stays text in SVG and PDF. `salt` keeps the ids of two SVGs in one page apart."""
    buffer = io.BytesIO()
    settings = {"svg.fonttype": "none", "svg.hashsalt": salt, "pdf.fonttype": 42}
    with rc_context(settings), warnings.catch_warnings():  # type: ignore[arg-type]
        if kind == "svg":  # The viewer's own fonts draw the text.
            warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure.savefig(buffer, format=kind, dpi=dpi, metadata=_METADATA[kind])
    return buffer.getvalue()


def inline_svg(figure: Figure, salt: str) -> str:
    """An <svg> element, without the ids that every figure repeats or digits that no eye can see."""
    document = picture_bytes(figure, "svg", dpi=130, salt=salt).decode()
    element = re.sub(r'<g id="[^"]*"', "<g", document[document.index("<svg") :])
    return re.sub(r'<path d="[^"]*"', lambda path: _shortened(path[0]), element)


def _shortened(path: str) -> str:
    return " ".join(re.sub(r"(\.\d)\d+", r"\1", path).split())
