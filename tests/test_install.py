import re
import zipfile
from email import message_from_bytes
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).resolve().parents[1]


def test_the_wheel_holds_the_whole_package_and_needs_no_framework(tmp_path):
    (built,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(built) as wheel:
        names = set(wheel.namelist())
        (metadata,) = (wheel.read(name) for name in names if name.endswith("/METADATA"))
    files = {
        path.relative_to(ROOT / "src").as_posix()
        for path in (ROOT / "src" / "separatrix").rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    assert "separatrix/web/static/index.html" in files
    assert not files - names
    needs = message_from_bytes(metadata).get_all("Requires-Dist")
    base = {re.match(r"[\w-]+", need)[0] for need in needs if "extra ==" not in need}
    assert "numpy" in base
    assert not base & {"torch", "jax", "jaxlib", "keras"}
