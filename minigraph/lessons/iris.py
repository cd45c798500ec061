"""Fisher's iris measurements (1936). The credit is at the top of iris.csv."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray


def load_iris() -> NDArray[np.float64]:
    """150 rows of sepal length, sepal width, petal length and petal width, in centimetres."""
    return np.loadtxt(Path(__file__).with_suffix(".csv"), delimiter=",")
