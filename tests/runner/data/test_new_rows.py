"""Rows for `predict`, read under the training schema."""

import numpy as np
import pandas as pd
import pytest

from runner._data import new_rows
from runner._data.new_rows import Wanted, read_new_rows
from runner._errors import DataError
from runner._io.options import DatasetOptions
from tests.support import encode_frame

NAN = np.nan


@pytest.fixture
def read(write):
    def read_file(table, schema, keep=(), **options):
        path = write(table, "new.csv") if isinstance(table, str) else table
        return list(
            read_new_rows(path, schema, DatasetOptions("new", **options), Wanted(keep=keep))
        )

    return read_file


def features(chunks):
    return np.concatenate([chunk.inputs.features for chunk in chunks])


@pytest.mark.parametrize("seed", range(5))
def test_a_file_encodes_as_in_training_in_any_order_and_chunking(
    load, read, customers, tiny_chunks, monkeypatch, seed
):
    dataset, random = load(customers), np.random.default_rng(seed)
    order = random.permutation(40)
    table = customers.assign(extra="x", ticket=[f"{row:03}" for row in range(40)]).iloc[order]
    table = table[random.permutation(table.columns)].rename(columns=str.upper)
    tiny_chunks(int(random.integers(1, 400)))
    monkeypatch.setattr(new_rows, "EXPANDED_CELLS", 60)
    chunks = read(table.to_csv(index=False), dataset.schema, keep=["ticket"])
    np.testing.assert_array_equal(features(chunks), dataset.features[order])
    np.testing.assert_array_equal(np.concatenate([c.target for c in chunks]), dataset.target[order])
    assert [t for chunk in chunks for t in chunk.kept.TICKET] == [f"{row:03}" for row in order]
    assert max(len(chunk.inputs) for chunk in chunks) <= 7


def test_a_file_is_read_only_as_far_as_it_is_used(load, write, customers, tiny_chunks):
    tiny_chunks()
    path = write(customers.to_csv(index=False) + "ragged\n")
    chunks = read_new_rows(path, load(customers).schema, DatasetOptions("new"), Wanted())
    assert 0 < len(next(chunks).inputs) < 10
    with pytest.raises(DataError, match="Line 42"):
        list(chunks)


@pytest.mark.parametrize(
    "convert",
    [
        lambda frame: frame,
        lambda frame: frame.astype(object).where(frame.notna(), None),
        lambda frame: frame.astype({"age": float, "joined": str}),
        lambda frame: frame.astype(str),
        lambda frame: frame.convert_dtypes(),
        lambda frame: frame.assign(joined=frame.joined.dt.strftime("%Y-%m-%dT%H:%M:%S.000Z")),
    ],
)
def test_raw_frames_encode_as_in_training_whole_or_row_by_row(load, customers, convert):
    dataset = load(customers.to_csv(index=False))
    frame = convert(customers.drop(columns="y"))
    np.testing.assert_array_equal(
        encode_frame(frame, dataset.schema).inputs.features, dataset.features
    )
    alone = [encode_frame(frame[row : row + 1], dataset.schema) for row in range(12)]
    np.testing.assert_array_equal(features(alone), dataset.features[:12])


@pytest.mark.parametrize(
    ("trained", "options", "cells", "expected"),
    [
        (["1", "2"], {"categorical": ("a",)}, [2, 1.0, "2.0", None], [1, 0, 1, NAN]),
        (["007", "1.50"], {"categorical": ("a",)}, [7, 1.5, 8], [1, 0, NAN]),
        (["FALSE", "TRUE"], {}, [True, False, "true"], [1, 0, 1]),
        (["EU", "NA"], {"missing": ()}, ["NA", "eu ", ""], [1, 0, NAN]),
        (["1.5", "2.5"], {"missing": ("-200",)}, [-200, "-200.0", 3], [NAN, NAN, 3]),
        (["1.5", "2.5"], {}, ["2,5", "1.234", "1,234.5"], [2.5, 1.234, 1234.5]),
        (["1.000,5", "2"], {}, ["1.234", "2.5", 1.234], [1234, 2.5, 1.234]),
        (["5%", "7%"], {}, ["6%", 6], [6, 6]),
        (["13/01/1970", "14/01/1970"], {}, ["02/01/1970", "1970-02-01"], [1, 31]),
        (["1970-01-05", "1970-01-06"], {}, ["13/01/1970", "01/14/1970"], [12, 13]),
        (["06:00", "07:00"], {}, ["18:30", "2024-01-31 09:00", None], [18.5, 9, NAN]),
    ],
)
def test_a_cell_reads_the_same_alone_as_among_others(
    load_column, trained, options, cells, expected
):
    schema = load_column(trained, sep=";", **options).schema
    frame = pd.DataFrame({"a": pd.Series(cells, dtype=object), "b": 1})
    alone = [encode_frame(frame[row : row + 1].infer_objects(), schema) for row in frame.index]
    np.testing.assert_array_equal(encode_frame(frame, schema).inputs.features[:, 0], expected)
    np.testing.assert_array_equal(features(alone)[:, 0], expected)


@pytest.mark.parametrize(
    ("trained", "cells", "message"),
    [
        (["1.5", "2"], ["1,234.5", "1,234"], "'1,234' in row 2.*thousands or decimals"),
        (["1.5", "2"], ["3", "many"], "'many' in row 2 of the DataFrame, which is not a number"),
        (["1.5", "2"], [1, np.inf], "infinite"),
        (["2024-01-05", "2024-01-06"], ["13/01/2024", "01/02/2024"], "row 2.*dataset.dayfirst"),
        (["2024-01-05", "2024-01-06"], ["18:30"], "'18:30' in row 1.*not a date"),
    ],
)
def test_other_rows_never_settle_a_doubtful_cell(load_column, trained, cells, message):
    with pytest.raises(DataError, match=message):
        encode_frame(pd.DataFrame({"a": cells, "b": 1}), load_column(trained).schema)


def test_surprises_are_counted(load, customers):
    rows = customers[:4].assign(
        age=[None, 30, None, 40],
        city=["Oslo", "Oslo", None, "北京"],
        y=["no", "maybe", None, "yes"],
    )
    new = encode_frame(rows, load(customers).schema)
    assert {c.column.name: c.unseen for c in new.columns if c.unseen} == {"city": {"Oslo": 2}}
    np.testing.assert_array_equal(new.target, [0, -1, NAN, 1])


def test_frames_with_no_rows_or_no_values(load, customers):
    schema = load(customers).schema
    assert encode_frame(customers[:0], schema).inputs.features.shape == (0, len(schema.features))
    for gap in (None, NAN):
        blank = pd.DataFrame([dict.fromkeys(customers, gap)])
        assert np.isnan(encode_frame(blank, schema).inputs.features).all()


@pytest.mark.parametrize("characters", [1, 1000])
def test_empty_rows_among_the_data_keep_their_place(load_column, read, tiny_chunks, characters):
    tiny_chunks(characters)
    chunks = read("a,b\n,\n1,2\n\n,\n,\n3,4\n,\n", load_column(["1", "5"]).schema)
    np.testing.assert_array_equal(features(chunks)[:, 0], [NAN, 1, NAN, NAN, 3])


def test_empty_rows_keep_their_place_in_one_column_and_in_a_sheet(load_column, read, tmp_path):
    schema = load_column(["1", "5"], drop=("b",)).schema
    frame = pd.DataFrame({"a": [NAN, 1, NAN, 3]})
    frame.to_excel(tmp_path / "new.xlsx", index=False)
    for table in ("a\n\n1\n\n3\n\n", frame.to_csv(index=False), tmp_path / "new.xlsx"):
        np.testing.assert_array_equal(features(read(table, schema)), frame)


@pytest.mark.parametrize("row", ["7,no,2.5,b", "7,2.5,b", "2.5,b"])
def test_a_headerless_file_is_matched_by_position(load, read, row):
    schema = load("1,no,1.5,a\n2,yes,3,b\n3,no,2,b\n4,yes,1,a\n", target=1, drop=(0,)).schema
    assert features(read(row, schema)).tolist() == [[2.5, 1]]


@pytest.mark.parametrize(
    ("content", "keep", "message"),
    [
        ("a,bb\n1,2\n", (), "lacks a column that the model needs: 'b'. Did you mean 'bb'"),
        ("a,b,a\n1,2,3\n", (), "duplicate column names: 'a'"),
        ("a,b\n", (), "no data rows"),
        ("a,b\n1,2\n", ("id",), "columns to keep names 'id'"),
        ("1,2,3,4,5\n", (), "has 5 columns where training had 3"),
    ],
)
def test_refusals(load_column, read, content, keep, message):
    with pytest.raises(DataError, match=message):
        read(content, load_column(["1", "5"]).schema, keep)
