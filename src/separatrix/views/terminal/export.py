"""What was exported, and how to call it."""

from rich.console import Group

from separatrix.api.export import Export
from separatrix.views.terminal.parts import text

_NAMES = {"onnx": "an ONNX graph", "torch": "a PyTorch module", "verilog": "a Verilog module"}


def render(result: Export) -> Group:
    headline = f"Wrote {result.path}: the {result.architecture} network as {_NAMES[result.to]}."
    return Group(text(headline, "bold"), *map(text, result.notes))
