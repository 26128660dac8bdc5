"""The data sets that come with scikit-learn."""

from dataclasses import replace

import pandas as pd

from runner._data.options import BUILT_IN_DATASETS, DatasetOptions
from runner._data.readers.frames import open_frame
from runner._data.readers.source import Source
from runner._errors import DataError, did_you_mean

_TARGETS = {
    "diabetes": "progression",
    "digits": "digit",
    "iris": "species",
    "wdbc": "diagnosis",
    "wine": "cultivar",
}


def open_builtin(options: DatasetOptions) -> tuple[Source, DatasetOptions]:
    """The table, and the options with its own target and task where the user named none."""
    name = options.builtin or ""
    if name not in BUILT_IN_DATASETS:
        raise DataError(
            f"There is no built-in data set '{name}'.{did_you_mean(name, BUILT_IN_DATASETS)} "
            f"The choices are {', '.join(BUILT_IN_DATASETS)}."
        )
    source = open_frame(_load(name), name)
    target = _TARGETS[name] if options.target is None else options.target
    options = replace(options, target=target)
    if options.task is None and source.find(target, "dataset.target") == len(source.names) - 1:
        options = replace(options, task="regression" if name == "diabetes" else "classification")
    return source, options


def _load(name: str) -> pd.DataFrame:
    from sklearn import datasets

    if name == "diabetes":
        # The scaled version has been standardized on all rows, test rows included.
        bunch = datasets.load_diabetes(scaled=False)
    else:
        bunch = getattr(datasets, "load_breast_cancer" if name == "wdbc" else f"load_{name}")()
    frame = pd.DataFrame(bunch.data, columns=list(bunch.feature_names))
    labels = bunch.target if name == "diabetes" else bunch.target_names[bunch.target]
    return frame.assign(**{_TARGETS[name]: labels})
