"""The second file of split=holdout."""

from dataclasses import replace

import numpy as np
import pandas as pd

from runner._data.dataset import Dataset
from runner._data.new_files import open_like_training
from runner._data.new_rows import Encoder, NewRows
from runner._data.target import missing_target_warning
from runner._data.values.categories import match_categories, merge_warning
from runner._errors import DataError
from runner._io.formats import options_for_second_file
from runner._io.options import DatasetOptions
from runner._io.rows import read_rows
from runner._wording import abridge, counted, quote


def append_holdout(dataset: Dataset, path: str | None, options: DatasetOptions) -> Dataset:
    """The Dataset with the test file's rows after its own, read under its schema."""
    if path is None:
        raise DataError("split=holdout needs split.test_path, the file of test rows.")
    schema = dataset.schema
    options = options_for_second_file(path, options)
    source, options = open_like_training(path, schema, options, every_row=False)
    encoder = Encoder(source, schema, options)
    read = read_rows(source, encoder.as_text, encoder.real_labels)
    new = encoder.conclude(encoder.encode(read.frame))
    warnings = [*new.warnings, *read.warnings]
    if new.target is None or np.isnan(new.target).all():
        raise DataError(
            f"{source.label} has no values for the target {quote(schema.target)}, so it cannot be "
            "scored. Choose another split.test_path, or use the predict command on this file."
        )
    column = encoder.column(read.frame, schema.target_column)
    if schema.task == "classification":
        if (strangers := new.target < 0).any():
            raise DataError(
                f"{column.cite(int(strangers.argmax()))}, a class that the training file lacks. "
                f"Its classes are {abridge(map(quote, schema.classes))}. Correct the label, or "
                "move some rows of that class to the training file."
            )
        warnings += merge_warning(column, match_categories(column, schema.classes)[2])
    missing = np.isnan(new.target)
    warnings += missing_target_warning(column, missing, schema.task)
    used = np.flatnonzero(~missing)
    return replace(
        dataset,
        features=np.concatenate([dataset.features, new.features[used]]),
        target=np.concatenate([dataset.target, new.target[used].astype(dataset.target.dtype)]),
        source_rows=np.concatenate([dataset.source_rows, used]),
        frame=None if new.frame is None else _joined(dataset, new.frame.iloc[used]),
        holdout_start=len(dataset.target),
        warnings=(
            *dataset.warnings,
            *warnings,
            *_unseen_warning(new, source.label),
        ),
        notes=(*dataset.notes, f"Test rows: the {counted(len(used), 'row')} of {source.label}"),
    )


def _joined(dataset: Dataset, tests: pd.DataFrame) -> pd.DataFrame:
    both = pd.concat([dataset.frame, tests], ignore_index=True)
    return both.astype(tests.select_dtypes("category").dtypes.to_dict())


def _unseen_warning(new: NewRows, label: str) -> list[str]:
    if not new.unseen:
        return []
    examples = (f"{quote(min(labels))} in {quote(name)}" for name, labels in new.unseen.items())
    return [
        f"{label} has categories that the training file lacks, such as {abridge(examples, 3)}, "
        "which count as missing; check their spelling."
    ]
