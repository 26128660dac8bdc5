"""The data sets that come with scikit-learn, read from its files: importing it takes a second."""

from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd

from runner._data.options import BUILT_IN_DATASETS, DatasetOptions
from runner._data.readers.frames import open_frame
from runner._data.readers.source import Source
from runner._errors import DataError, did_you_mean

_NUCLEUS = (
    *("radius", "texture", "perimeter", "area", "smoothness", "compactness", "concavity"),
    *("concave points", "symmetry", "fractal dimension"),
)
# The last of each is the target.
_COLUMNS = {
    "diabetes": ("age", "sex", "bmi", "bp", *(f"s{n}" for n in range(1, 7)), "progression"),
    "digits": (*(f"pixel_{row}_{column}" for row in range(8) for column in range(8)), "digit"),
    "iris": (
        *(f"{part} {size} (cm)" for part in ("sepal", "petal") for size in ("length", "width")),
        "species",
    ),
    "wdbc": (
        *(form.format(name) for form in ("mean {}", "{} error", "worst {}") for name in _NUCLEUS),
        "diagnosis",
    ),
    "wine": (
        *("alcohol", "malic_acid", "ash", "alcalinity_of_ash", "magnesium", "total_phenols"),
        *("flavanoids", "nonflavanoid_phenols", "proanthocyanins", "color_intensity", "hue"),
        *("od280/od315_of_diluted_wines", "proline", "cultivar"),
    ),
}
# The first line of these files holds two sizes and then the names of the classes.
_FILES_WITH_CLASSES = {"iris": "iris.csv", "wdbc": "breast_cancer.csv", "wine": "wine_data.csv"}


def open_builtin(options: DatasetOptions) -> tuple[Source, DatasetOptions]:
    """The table, and the options with its own target and task where the user named none."""
    name = options.builtin or ""
    if name not in BUILT_IN_DATASETS:
        raise DataError(
            f"There is no built-in data set '{name}'.{did_you_mean(name, BUILT_IN_DATASETS)} "
            f"The choices are {', '.join(BUILT_IN_DATASETS)}."
        )
    source = open_frame(_load(name), name)
    target = _COLUMNS[name][-1] if options.target is None else options.target
    options = replace(options, target=target)
    if options.task is None and source.find(target, "dataset.target") == len(source.names) - 1:
        options = replace(options, task="regression" if name == "diabetes" else "classification")
    return source, options


def _load(name: str) -> pd.DataFrame:
    package = find_spec("sklearn")
    assert package is not None and package.origin is not None
    folder, columns = Path(package.origin).parent / "datasets" / "data", _COLUMNS[name]
    if name == "diabetes":
        # scikit-learn's loader standardizes on all rows, test rows included. These are raw.
        parts = [np.loadtxt(folder / f"diabetes_{part}.csv.gz") for part in ("data_raw", "target")]
        return pd.DataFrame(np.column_stack(parts), columns=columns)
    if name == "digits":
        return pd.read_csv(folder / "digits.csv.gz", names=columns)
    first, *lines = (folder / _FILES_WITH_CLASSES[name]).read_text("utf-8").splitlines()
    frame = pd.DataFrame(np.loadtxt(lines, delimiter=","), columns=columns)
    classes = np.array(first.split(",")[2:])
    return frame.assign(**{columns[-1]: classes[frame[columns[-1]].to_numpy(np.intp)]})
