import numpy as np
import pandas as pd

from runner._data import blocks
from runner._data.splits import SplitOptions
from runner._io import delimited_body
from runner._io.options import DatasetOptions
from runner._threads import preparing_with
from tests.support import customers, learn_preprocessor, load_dataset


def test_threads_and_pieces_change_nothing_that_is_read(tmp_path, monkeypatch):
    path = tmp_path / "large.csv"
    customers(70_000).drop(columns="id").to_csv(path, index=False)
    options = DatasetOptions("large", path=str(path), target="churn")
    with preparing_with(1):
        whole = load_dataset(options, SplitOptions("random"))
    monkeypatch.setattr(delimited_body, "BLOCKS_PER_CHUNK", 1)
    with preparing_with(3):
        pieces = load_dataset(options, SplitOptions("random"))
    assert pieces.fingerprint == whole.fingerprint
    np.testing.assert_array_equal(pieces.features[:, :2], pd.read_csv(path)[["age", "spend"]])


def test_threads_change_no_bit_of_the_preprocessing(monkeypatch):
    monkeypatch.setattr(blocks, "_BLOCK_CELLS", 30)
    frame, rows = customers(3_000).drop(columns="id"), np.arange(0, 3_000, 2)
    dataset = load_dataset(DatasetOptions("frame", target="churn"), SplitOptions("random"), frame)
    outputs = []
    for threads in (1, 3):
        with preparing_with(threads):
            learned = learn_preprocessor(dataset, rows, encoding="onehot", standardize=True)
            outputs.append(learned.transform(dataset.inputs))
    assert outputs[0].tobytes() == outputs[1].tobytes()
    numbers = frame[["age", "spend"]]
    expected = (numbers - numbers.iloc[rows].mean()) / numbers.iloc[rows].std(ddof=0)
    np.testing.assert_allclose(outputs[1][:, :2], expected.fillna(0), atol=1e-12)
