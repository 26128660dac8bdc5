from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from runner._data.splits import SplitOptions
from runner._io import delimited_body, row_check
from runner._io.options import DatasetOptions
from runner._text.notices import sentences
from tests.support import load_dataset

RANDOM = SplitOptions("random", repeats=3, test_size=0.35, stratify=True)


def worded(dataset):
    """The Dataset, with its warnings as the sentences that a user reads."""
    return replace(dataset, warnings=tuple(sentences(dataset.warnings)))


@pytest.fixture
def write(tmp_path):
    def write_file(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_file


@pytest.fixture
def load(write):
    """Load a DataFrame, a path, or the content of a file."""

    def load_any(table, name="table.csv", split=RANDOM, target="y", **options):
        if isinstance(table, pd.DataFrame):
            options = DatasetOptions("table", target=target, **options)
            return worded(load_dataset(options, split, table))
        path = write(table, name) if isinstance(table, str | bytes) else table
        options = DatasetOptions("table", path=str(path), target=target, **options)
        return worded(load_dataset(options, split))

    return load_any


@pytest.fixture
def load_column(load):
    """Load a table whose first column, `a`, cycles through the given cells."""

    def load_cells(cells, sep=",", rows=24, **options):
        lines = [
            sep.join([cells[row % len(cells)], str(row * 7 % 11), "pq"[row % 3 == 0]])
            for row in range(rows)
        ]
        return load("\n".join([sep.join("aby"), *lines, ""]), **options)

    return load_cells


@pytest.fixture
def customers():
    random, rows = np.random.default_rng(0), 40
    balance = random.normal(0, 3000, rows).round(2)
    balance[[3, 9]] = np.nan
    return pd.DataFrame(
        {
            "age": random.integers(18, 80, rows),
            "balance": balance,
            "city": random.choice(["Zürich", "New York", "北京"], rows),
            "joined": pd.Timestamp("2023-01-01")
            + pd.to_timedelta(random.integers(0, 600, rows), "D"),
            "y": random.choice(["yes", "no"], rows),
        }
    )


@pytest.fixture
def tiny_chunks(monkeypatch):
    """Make a small file take the path of a large one."""

    def shrink(characters=40, blocks=2):
        monkeypatch.setattr(row_check, "BLOCK_CHARACTERS", characters)
        monkeypatch.setattr(delimited_body, "BLOCKS_PER_CHUNK", blocks)

    return shrink
