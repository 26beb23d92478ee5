import csv

import numpy as np
import pytest
from sklearn.datasets import load_iris


@pytest.fixture(scope="session")
def iris():
    return load_iris(return_X_y=True)


@pytest.fixture(scope="session")
def penguins(shared):
    """The four measurements, body mass last, and the species."""
    with (shared / "tables" / "penguins.csv").open() as file:
        rows = [row for row in list(csv.reader(file))[1:] if row[2] != "NA"]
    return np.array([row[2:6] for row in rows], float), np.array([row[0] for row in rows])
