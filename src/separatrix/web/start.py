"""From settings to a run. The page does this, and so does a script that repeats its run."""

from separatrix.core.dataset import Dataset
from separatrix.web.network_run import NetworkRun
from separatrix.web.perceptron_run import PerceptronRun
from separatrix.web.problem import Problem
from separatrix.web.run import Run
from separatrix.web.settings import Settings
from separatrix.web.sources import Upload, source_data


def start_run(
    settings: Settings, given: Dataset | None = None, upload: Upload | None = None
) -> Run:
    problem = Problem(source_data(settings, given, upload), settings)
    return (PerceptronRun if settings.mode == "perceptron" else NetworkRun)(problem, settings)
