"""Results and values in a notebook: their text, and a picture where one helps."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from matplotlib.figure import Figure

from separatrix.core.dataset import Dataset
from separatrix.core.errors import InputError
from separatrix.core.model import Model
from separatrix.core.network import Network
from separatrix.core.result import Result
from separatrix.core.truth_table import TruthTable
from separatrix.diagnosis.result import Diagnosis
from separatrix.views.display import as_html
from separatrix.views.plots import constructions
from separatrix.views.plots.diagnosis import trials
from separatrix.views.plots.layers import layers
from separatrix.views.plots.losses import losses
from separatrix.views.plots.network import network
from separatrix.views.plots.proof import proof
from separatrix.views.plots.regions import regions
from separatrix.views.plots.saving import image_tag, picture_bytes
from separatrix.views.plots.sweep import sweep
from separatrix.views.plots.table import rows
from separatrix.views.plots.trace import trace
from separatrix.views.terminal import values


def _diagnosis(result: Diagnosis) -> Figure:
    if len(result.trials) > 1 or not result.train.model:
        return trials(result)
    return regions(result.train.model, result.data)


# By the name of a result's view.
_PICTURES: dict[str, Callable[[Any], Figure]] = {
    "approximation": constructions.approximation,
    "class_separations": proof,
    "diagnosis": _diagnosis,
    "learned_features": layers,
    "linear_pieces": constructions.pieces,
    "polygon_network": constructions.polygons,
    "sawtooth": constructions.sawtooth,
    "seed_runs": losses,
    "separation": proof,
    "sweep": sweep,
    "synthesis": network,
    "trace": trace,
    "train": regions,
}


def notebook_html(value: Result | Network | Model | Dataset | TruthTable) -> str:
    html = as_html(value if isinstance(value, Result) else values.render(value))
    with suppress(InputError):  # What cannot be drawn, such as overflowed weights, is still text.
        if figure := _picture(value):
            html += image_tag(picture_bytes(figure, "svg"), "svg+xml")
    return html


def _picture(value: object) -> Figure | None:
    if isinstance(value, Result):
        return _PICTURES[value.view](value) if value.view in _PICTURES else None
    if isinstance(value, Network | Model):
        return network(value)
    return rows(value) if isinstance(value, Dataset) else None
