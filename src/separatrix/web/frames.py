"""What the page shows of a run at one moment."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from separatrix.core.arrays import Array
from separatrix.core.network import Layer, Network, activate
from separatrix.training.threads import one_blas_thread
from separatrix.web.maps import boundaries, class_map, coarse, coloured_map, signed_map, unit_maps
from separatrix.web.plane import GRID, Plane
from separatrix.web.run import Run

_BOUNDED = ("tanh", "sigmoid")


class Camera:
    """Takes frames of one run. The grid and the drawn rows are encoded once."""

    def __init__(self, run: Run, plane: Plane) -> None:
        self.run, self.plane = run, plane
        problem, encoding = run.problem, run.model.encoding
        with np.errstate(all="ignore"):
            self._grid = encoding.encode(problem.inputs_from(plane.grid))
        self._training = encoding.encode(problem.training_data.inputs)

    def frame(self) -> dict[str, Any]:
        run = self.run
        network, notice = run.model.network, run.notice()
        # A run on its way to overflow is still drawn.
        with np.errstate(all="ignore"), one_blas_thread():
            *hidden, sums = _without_last_activation(network).layer_outputs(self._grid)
            outputs = activate(network.layers[-1].activation, sums)
            picture = (
                self._classes(outputs, sums) if run.problem.data.labels else self._numbers(sums)
            )
            maps = [unit_maps(values, run.settings.activation in _BOUNDED) for values in hidden]
            dead = self._dead_units(network, hidden)
        maps.append(picture.pop("units"))
        return {
            "steps": run.steps,
            "finished": run.finished,
            "readings": [asdict(reading) for reading in run.readings()],
            "notice": notice and asdict(notice),
            "layers": list(map(_layer, network.layers, maps)),
            "dead": dead,
            **picture,
            **run.details(),
        }

    def _classes(self, outputs: Array, sums: Array) -> dict[str, Any]:
        squares = coarse(outputs)
        units = [signed_map(2 * squares[0] - 1)]
        if len(squares) > 1:
            units = [coloured_map(np.full(s.shape, code), s) for code, s in enumerate(squares)]
        return {
            "map": class_map(outputs),
            "units": units,
            "lines": boundaries(sums),
            "wrong": np.flatnonzero(self.run.wrong(self.plane.rows)).tolist(),
        }

    def _numbers(self, outputs: Array) -> dict[str, Any]:
        plane, answers = self.plane, self.run.model.answers(outputs)[0]
        shades = plane.shades(answers)
        picture = {"units": [signed_map(coarse(shades)[0])], "wrong": []}
        if not plane.shows_curve:
            return picture | {"map": signed_map(shades.reshape(GRID, GRID)), "lines": []}
        heights = np.nan_to_num(plane.y.shares(answers[:GRID])).clip(-1, 2)
        curve = np.column_stack([np.linspace(0, 1, GRID).round(4), heights])
        return picture | {"map": None, "lines": [curve.ravel().tolist()]}

    def _dead_units(self, network: Network, hidden: list[Array]) -> list[tuple[int, int]]:
        """(layer, unit) for each ReLU that is off on every training row."""
        if not hidden or network.layers[0].activation != "relu":
            return []
        return [
            (layer, int(unit))
            for layer, values in enumerate(network.layer_outputs(self._training)[:-1])
            for unit in np.flatnonzero(~values.any(axis=0))
        ]


def _without_last_activation(network: Network) -> Network:
    *hidden, last = network.layers
    return replace(network, layers=(*hidden, replace(last, activation="identity")))


def _layer(layer: Layer, maps: list[dict[str, Any]]) -> dict[str, Any]:
    weights, biases = (np.asarray(part, float).tolist() for part in (layer.weights, layer.biases))
    return {"weights": weights, "biases": biases, "activation": layer.activation, "maps": maps}
