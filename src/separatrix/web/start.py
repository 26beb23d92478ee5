"""From settings to a run. The page does this, and so does a script that repeats its run."""

from separatrix.core.dataset import Dataset
from separatrix.web.network_run import NetworkRun
from separatrix.web.perceptron_run import PerceptronRun
from separatrix.web.problem import Problem
from separatrix.web.run import Run
from separatrix.web.settings import Settings
from separatrix.web.sources import source_data


def start_run(settings: Settings, own: Dataset | None = None) -> Run:
    """`own` is the user's data, for settings that choose it."""
    problem = Problem(source_data(settings, own), settings)
    return (PerceptronRun if settings.mode == "perceptron" else NetworkRun)(problem, settings)
