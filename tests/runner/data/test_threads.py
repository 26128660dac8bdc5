import numpy as np
import pandas as pd

from runner._data.loading import load_dataset
from runner._data.options import DatasetOptions, SplitOptions
from runner._data.readers import delimited_body
from runner._threads import reading_with
from tests.support import customers


def test_threads_and_pieces_change_nothing_that_is_read(tmp_path, monkeypatch):
    path = tmp_path / "large.csv"
    customers(70_000).drop(columns="id").to_csv(path, index=False)
    options = DatasetOptions("large", path=str(path), target="churn")
    with reading_with(1):
        whole = load_dataset(options, SplitOptions("random"))
    monkeypatch.setattr(delimited_body, "BLOCKS_PER_CHUNK", 1)
    with reading_with(3):
        pieces = load_dataset(options, SplitOptions("random"))
    assert pieces.fingerprint == whole.fingerprint
    np.testing.assert_array_equal(pieces.features[:, :2], pd.read_csv(path)[["age", "spend"]])
