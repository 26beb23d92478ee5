"""Writing files so that nothing is lost."""

import os
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

from separatrix.core.errors import InputError


def check_output(path: str | os.PathLike[str], inputs: Iterable[object] = ()) -> Path:
    """Refuse, before any work is done, an output that cannot be written or is one of `inputs`."""
    output = Path(path)
    if str(output) == "-":
        raise InputError("-: expected the name of a file. Only DATA can be given as -.")
    if output.is_dir() or not output.parent.is_dir():
        raise InputError(f"{output}: expected a file in a folder that exists")
    if not _is_writable(output):
        raise InputError(f"{output} cannot be written: no permission. Choose another output.")
    for source in inputs:
        # os.path.exists, unlike Path.exists, accepts an expression that is too long for a name.
        is_file = isinstance(source, str | os.PathLike) and os.path.exists(source)  # noqa: PTH110
        if is_file and output.exists() and output.samefile(str(source)):
            raise InputError(f"{output} is an input, and would be lost. Choose another output.")
    return output


def _is_writable(output: Path) -> bool:
    if output.exists() and not os.access(output, os.W_OK):
        return False
    return _is_stream(output) or os.access(output.resolve().parent, os.W_OK)


def _is_stream(output: Path) -> bool:
    """A pipe or a device, which is written to and cannot be replaced."""
    return output.exists() and not output.is_file()


def write_atomically(path: str | os.PathLike[str], content: str | bytes) -> None:
    """The file holds either what it held before or all of `content`, whatever happens."""
    data = content.encode() if isinstance(content, str) else content
    output = Path(path)
    if _is_stream(output):
        output.write_bytes(data)
        return
    output = output.resolve()
    with tempfile.TemporaryDirectory(dir=output.parent, prefix=".separatrix-") as folder:
        draft = Path(folder, "draft")
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if output.exists():
            shutil.copymode(output, draft)
        draft.replace(output)
