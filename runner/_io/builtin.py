"""The built-in data sets, which are the files in `tables/`."""

from dataclasses import replace
from pathlib import Path

import pyarrow.csv

from runner._errors import DataError, did_you_mean
from runner._io.frames import open_frame
from runner._io.options import BUILT_IN_DATASETS, DatasetOptions
from runner._io.source import Source

_TABLES = Path(__file__).with_name("tables")


def open_builtin(options: DatasetOptions) -> tuple[Source, DatasetOptions]:
    """The table, and the options with its own target and task where the user named none."""
    name = options.builtin or ""
    if name not in BUILT_IN_DATASETS:
        raise DataError(
            f"There is no built-in data set '{name}'.{did_you_mean(name, BUILT_IN_DATASETS)} "
            f"The choices are {', '.join(BUILT_IN_DATASETS)}."
        )
    source = open_frame(pyarrow.csv.read_csv(_TABLES / f"{name}.csv.gz").to_pandas(), name)
    target = source.names[-1] if options.target is None else options.target
    options = replace(options, target=target)
    if options.task is None and source.find(target, "dataset.target") == len(source.names) - 1:
        options = replace(options, task="regression" if name == "diabetes" else "classification")
    return source, options
