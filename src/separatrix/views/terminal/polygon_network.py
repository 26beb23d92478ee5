"""A network built from polygons, layer by layer."""

from rich.console import Group

from separatrix.api.polygon_network import PolygonNetwork
from separatrix.core.wording import counted
from separatrix.views.terminal.parts import text


def render(result: PolygonNetwork) -> Group:
    architecture = result.network.architecture
    holes = f", and {len(result.holes):,} more to cut out" if result.holes else ""
    return Group(
        text(f"An exact {architecture} network of step units draws this region.", "bold"),
        text(f"Layer 1: {counted(architecture.hidden[0], 'half-plane')}."),
        text(f"Layer 2: {counted(len(result.parts), 'convex part')}{holes}, each an AND of them."),
        text(f"Output: 1 in any part{' and in no hole' if result.holes else ''}."),
    )
