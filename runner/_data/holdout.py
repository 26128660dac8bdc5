"""The second file of split=holdout."""

from dataclasses import replace

import numpy as np
import pandas as pd

from runner._data.dataset import Dataset
from runner._data.loading import LoadedTable
from runner._data.new_files import open_like_training
from runner._data.new_rows import NewRows, RowReader, Wanted
from runner._data.row_info import RowInfo
from runner._data.target import missing_target_warning
from runner._data.values.categories import match_categories, merge_warning
from runner._data.weights import read_sizes
from runner._errors import DataError
from runner._io.cells.raw_column import RawColumn
from runner._io.formats import options_for_second_file
from runner._io.rows import RealLabels, read_rows
from runner._wording import abridge, counted, quote


def append_holdout(table: LoadedTable, path: str, force: bool) -> tuple[Dataset, NewRows]:
    """The Dataset with the test file's rows after its own, and those rows as they were read."""
    dataset, schema = table.dataset, table.dataset.schema
    options = options_for_second_file(path, table.options)
    source, options = open_like_training(path, schema, options, None, every_row=False)
    reader = RowReader(source, schema, options, Wanted(force=force))
    read = read_rows(source, reader.as_text, reader.real_labels)
    new = reader.read(read.frame)
    warnings = [*new.warnings, *read.warnings]
    if new.target is None or np.isnan(new.target).all():
        raise DataError(
            f"{source.label} has no values for the target {quote(schema.target)}, so it cannot be "
            "scored. Choose another split.test_path, or use the predict command on this file."
        )
    column = reader.column(read.frame, schema.target_column)
    if schema.task == "classification":
        if (strangers := new.target < 0).any():
            raise DataError(
                f"{column.cite(int(strangers.argmax()))}, a class that the training file lacks. "
                f"Its classes are {abridge(map(quote, schema.classes))}. Correct the label, or "
                "move some rows of that class to the training file."
            )
        warnings += merge_warning(column, match_categories(column, schema.classes)[2])
    missing = np.isnan(new.target)
    warnings += missing_target_warning(column, missing)
    used, weights = np.flatnonzero(~missing), None
    if (position := table.roles.weight) is not None:
        own = source.find(table.column(position).reference, "dataset.weight")
        weights = np.zeros(len(missing))
        weights[used] = read_sizes(
            source.column(read.frame.iloc[used], own, options), "weight"
        ).values
        used = np.flatnonzero(weights)
    tests, test_info = (
        new.inputs.take(used),
        RowInfo(weights=weights, exposure=new.inputs.exposure).take(used),
    )
    texts = {}
    for name, tokens in dataset.texts.items():
        from scipy import sparse

        tests.features[:, schema.first_features[name]] += tokens.shape[0]
        texts[name] = sparse.vstack([tokens, tests.texts[name]], format="csr")
    facts = dataset.row_info.arrays().items()
    joined = replace(
        dataset,
        features=np.concatenate([dataset.features, tests.features]),
        target=np.concatenate([dataset.target, new.target[used].astype(dataset.target.dtype)]),
        source_rows=np.concatenate([dataset.source_rows, used]),
        row_info=RowInfo(**{name: np.append(own, getattr(test_info, name)) for name, own in facts}),
        texts=texts,
        frame=None if tests.frame is None else _joined(dataset, tests.frame),
        holdout_start=len(dataset.target),
        warnings=(*dataset.warnings, *warnings),
        notes=(*dataset.notes, f"Test rows: the {counted(len(used), 'row')} of {source.label}"),
    )
    return joined, new


def _joined(dataset: Dataset, tests: pd.DataFrame) -> pd.DataFrame:
    both = pd.concat([dataset.frame, tests], ignore_index=True)
    return both.astype(tests.select_dtypes("category").dtypes.to_dict())


def holdout_column(table: LoadedTable, dataset: Dataset, path: str, column: RawColumn) -> RawColumn:
    """Any column of the training table, with the test file's cells after its own."""
    options = options_for_second_file(path, table.options)
    source, options = open_like_training(path, table.dataset.schema, options, None, every_row=False)
    position = source.find(column.reference, "explain.by")
    rows = read_rows(source, {position}, RealLabels({})).frame
    cells = rows[position].iloc[dataset.source_rows[dataset.holdout_start :]]
    return replace(column, values=pd.concat([column.values.astype(object), cells.astype(object)]))
