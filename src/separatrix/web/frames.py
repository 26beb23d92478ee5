"""What the page shows of a run at one moment."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from separatrix.core.arrays import Array
from separatrix.core.network import Layer, Network, activate
from separatrix.training.threads import one_blas_thread
from separatrix.web import maps
from separatrix.web.plane import GRID, GRID_SHARES, Plane
from separatrix.web.run import Run

_BOUNDED = ("tanh", "sigmoid")


class Camera:
    """Takes frames of one run. The grid is encoded once."""

    def __init__(self, run: Run) -> None:
        self.run, self.plane = run, Plane(run.problem)
        with np.errstate(all="ignore"):
            self._grid = run.model.encoding.encode(run.problem.inputs_from(self.plane.grid))

    def frame(self) -> dict[str, Any]:
        run, notice = self.run, self.run.notice()
        # A run on its way to overflow is still drawn.
        with np.errstate(all="ignore"), one_blas_thread():
            return {
                "steps": run.steps,
                "finished": run.finished,
                "readings": [asdict(reading) for reading in run.readings()],
                "notice": notice and asdict(notice),
                **self._pictures(run.model.network),
                **run.details(),
            }

    def _pictures(self, network: Network) -> dict[str, Any]:
        *hidden, sums = _without_last_activation(network).layer_outputs(self._grid)
        # NumPy compares a few long columns far faster than many short rows.
        sums = np.asfortranarray(sums)
        outputs = activate(network.layers[-1].activation, sums)
        has_classes = self.run.problem.data.labels
        picture, last = self._classes(outputs, sums) if has_classes else self._numbers(outputs)
        bounded = network.layers[0].activation in _BOUNDED
        units = [*(maps.unit_maps(values, bounded) for values in hidden), last]
        return picture | {"layers": list(map(_layer, network.layers, units))}

    def _classes(self, outputs: Array, sums: Array) -> tuple[dict[str, Any], list[maps.Map]]:
        """The large plot, and the output units' maps."""
        wrong = np.flatnonzero(self.run.wrong()).tolist()
        picture = {"map": maps.class_map(outputs), "lines": maps.boundaries(sums), "wrong": wrong}
        return picture, maps.class_unit_maps(outputs)

    def _numbers(self, outputs: Array) -> tuple[dict[str, Any], list[maps.Map]]:
        plane, answers = self.plane, self.run.model.answers(outputs)[0]
        shades = plane.shades(answers)[:, None]
        picture: dict[str, Any] = {"map": None, "lines": [], "wrong": []}
        if plane.shows_curve:
            heights = np.nan_to_num(plane.y.shares(answers[:GRID])).clip(-1, 2)
            curve = np.column_stack([GRID_SHARES[0][0].round(4), heights])
            picture["lines"] = [curve.ravel().tolist()]
        else:
            picture["map"] = maps.signed_maps(shades)[0]
        return picture, maps.unit_maps(shades, bounded=True)


def _without_last_activation(network: Network) -> Network:
    *hidden, last = network.layers
    return replace(network, layers=(*hidden, replace(last, activation="identity")))


def _layer(layer: Layer, units: list[maps.Map]) -> dict[str, Any]:
    weights, biases = (np.asarray(part, float).tolist() for part in (layer.weights, layer.biases))
    return {"weights": weights, "biases": biases, "activation": layer.activation, "maps": units}
