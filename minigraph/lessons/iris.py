"""Fisher's iris measurements (1936), from the copy in scikit-learn (BSD-3-Clause)."""

import numpy as np
from numpy.typing import NDArray

from minigraph.lessons.extra import require


def load_iris() -> NDArray[np.float64]:
    """150 rows of sepal length, sepal width, petal length and petal width, in centimetres."""
    # Importing scikit-learn would take longer than the whole lesson, so read its file.
    file = require("sklearn") / "datasets" / "data" / "iris.csv"
    return np.loadtxt(file, delimiter=",", skiprows=1, usecols=range(4))
