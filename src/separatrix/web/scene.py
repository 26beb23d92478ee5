"""What the page shows that training does not change."""

from dataclasses import asdict
from functools import cache
from typing import Any

import numpy as np

from separatrix.core.dataset import Column
from separatrix.views import palette
from separatrix.web import gallery, limits
from separatrix.web.features import FEATURES
from separatrix.web.maps import Map, unit_maps
from separatrix.web.plane import Plane
from separatrix.web.problem import Problem
from separatrix.web.run import Run
from separatrix.web.settings import CHOICES, Settings
from separatrix.web.sources import DRAWN_LABELS


@cache
def catalogue() -> dict[str, Any]:
    """What there is to choose from. It is sent once, when a tab connects."""
    return {
        "choices": CHOICES,
        "colours": palette.CLASS_COLOURS,
        "shapes": {name: _thumbnail(name) for name in (*gallery.SHAPES, *gallery.GATES)},
        "tables": gallery.TABLES,
        "drawnLabels": DRAWN_LABELS,
        "firstPoints": Settings.points,
        "limits": {
            "layers": limits.MAX_LAYERS,
            "units": limits.MAX_UNITS,
            "uploadBytes": limits.MAX_UPLOAD_BYTES,
            "tableInputs": limits.MAX_TABLE_INPUTS,
        },
    }


def _thumbnail(name: str) -> dict[str, Any]:
    data = gallery.gallery_data(name)
    return {"task": data.task, "points": Plane(Problem(data, Settings())).points()}


def scene(run: Run, plane: Plane) -> dict[str, Any]:
    problem = run.problem
    source, target = problem.source, problem.source.target.values
    return {
        "name": source.name,
        "task": source.task,
        "target": source.target.name,
        "labels": list(map(str, source.labels)),
        "range": None if source.labels else [float(target.min()), float(target.max())],
        "columns": [column.name for column in source.inputs],
        "classChoices": list(map(str, problem.original.labels)),
        "rows": {"train": len(problem.split.train), "test": len(problem.split.test)},
        "read": [inference.text for inference in source.inferences],
        "canHoldOut": problem.can_hold_out,
        "takesNoise": run.settings.data in gallery.SHAPES,
        "plotted": problem.axes,
        "axes": [asdict(plane.x), asdict(plane.y)],
        "points": plane.points(),
        "inputs": _input_nodes(run, plane),
        "inputNames": run.model.encoding.input_names,
        "isNewRun": not run.log,
        "stepName": run.step_name,
        "lossName": run.loss_name,
    }


def _input_nodes(run: Run, plane: Plane) -> list[dict[str, Any]]:
    """Columns and features that can be switched on, and the network's inputs that each feeds."""
    problem, encoding = run.problem, run.model.encoding
    ends = np.cumsum([len(spec.names) for spec in encoding.inputs]).tolist()
    feeds = {
        key: list(range(end - len(spec.names), end))
        for key, spec, end in zip(
            (*problem.kept, *problem.features), encoding.inputs, ends, strict=True
        )
    }
    positions = list(dict.fromkeys((*problem.axes, *range(len(plane.grid)))))
    plotted = problem.plotted(plane.grid)
    columns: dict[int | str, Column] = {
        **{j: plane.grid[j] for j in sorted(positions[: limits.MAX_COLUMNS_SHOWN])},
        **{key: FEATURES[key].column(plotted) for key in problem.offered},
    }
    return [
        {
            "key": key,
            "name": column.name,
            "derived": key in FEATURES,
            "on": key in feeds,
            "feeds": feeds.get(key, []),
            "map": _input_map(column),
        }
        for key, column in columns.items()
    ]


def _input_map(column: Column) -> Map:
    values = np.nan_to_num(column.values[:, None].astype(float)) / 2
    return unit_maps(values - values.min() / 2 - values.max() / 2)[0]
