"""Workbooks, Parquet, ARFF, DataFrames and the built-in data sets."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets

from runner._data.splits import SplitOptions
from runner._errors import DataError
from runner._io import frames
from runner._io.options import DatasetOptions
from tests.support import load_dataset

ARFF = """% a comment
@RELATION weather
@attribute 'wind speed' numeric
@attribute sky {'clear, dry','it\\'s wet',晴}
@attribute level {1,2}
@attribute y {no,yes}
@data
1.5,'clear, dry',1,no
% between rows
?, 'it\\'s wet', 2, yes
-2,晴,?,yes
4,?,1,no
"""


def load_builtin(name, **options):
    return load_dataset(DatasetOptions(name, builtin=name, **options), SplitOptions("random"))


@pytest.fixture
def workbook(tmp_path):
    def save(sheets, **options):
        with pd.ExcelWriter(tmp_path / "book.xlsx") as writer:
            for name, frame in sheets.items():
                frame.to_excel(writer, sheet_name=name, index=False, **options)
        return tmp_path / "book.xlsx"

    return save


@pytest.mark.parametrize("options", [{}, {"startrow": 3, "startcol": 2}, {"na_rep": "n/a"}])
def test_workbook(load, workbook, customers, options):
    assert load(workbook({"Data": customers}, **options)).fingerprint == load(customers).fingerprint


def test_numbers_stored_as_text_in_a_workbook(load, workbook, customers):
    as_text = customers.assign(balance=customers.balance.map(lambda v: str(v).replace(".", ",")))
    assert load(workbook({"Data": as_text})).fingerprint == load(customers).fingerprint


def test_of_two_like_sheets_one_must_be_chosen(load, workbook, customers):
    notes = pd.DataFrame({"key": ["a", "b"], "meaning": ["c", "d"]})
    path = workbook({"Notes": notes, "2023": customers, "2024": customers[:20]})
    with pytest.raises(DataError, match=r"'2023', '2024' of book\.xlsx have the same columns"):
        load(path)
    assert [len(load(path, sheet=sheet).target) for sheet in (1, "2024", 2024)] == [40, 20, 20]
    with pytest.raises(DataError, match=r"no such sheet\. Did you mean 'Notes'"):
        load(path, sheet="Note")


def test_a_workbook_cites_the_row_that_excel_shows(load, workbook, customers):
    spoiled = customers.astype({"age": object})
    spoiled.loc[10, "age"] = "old"
    with pytest.raises(DataError, match=r"'old' in row 14 of book\.xlsx"):
        load(workbook({"Data": spoiled}, startrow=2))


def test_a_merged_cell_stands_for_each_of_its_rows(load, customers, tmp_path):
    table = customers.sort_values("city")[["city", "age", "balance", "y"]]
    # pandas merges the repeated cells of an index.
    table.set_index(["city", "age"]).to_excel(tmp_path / "book.xlsx", startrow=1, startcol=1)
    assert load(tmp_path / "book.xlsx").fingerprint == load(table).fingerprint


def test_parquet_in_several_batches_without_its_index(load, customers, tmp_path, monkeypatch):
    monkeypatch.setattr(frames, "CHUNK_CELLS", 50)
    saved = customers.astype({"city": "category"}).set_axis(np.arange(40) * 7 % 40)
    saved.to_parquet(tmp_path / "t.parquet")
    dataset = load(tmp_path / "t.parquet")
    assert (dataset.fingerprint, dataset.warnings) == (load(customers).fingerprint, ())


def test_arff(load):
    dataset = load(ARFF, "t.arff")
    assert [(f.name, f.categories) for f in dataset.schema.features] == [
        ("wind speed", ()),
        ("sky", ("clear, dry", "it's wet", "晴")),
        ("level", ("1", "2")),
    ]
    expected = [[1.5, 0, 0], [np.nan, 1, 1], [-2, 2, np.nan], [4, np.nan, 0]]
    np.testing.assert_array_equal(dataset.features, expected)


@pytest.mark.parametrize(
    ("content", "name", "options", "message"),
    [
        (ARFF + "1,2\n", "t.arff", {}, "Line 13 of t.arff has 2 fields"),
        (ARFF + "{9 1}\n", "t.arff", {}, "not a sparse row of positions from 0 to 3"),
        (ARFF.replace("numeric", "relational"), "t.arff", {}, "relational attribute"),
        (ARFF.partition("1.5")[0], "t.arff", {}, "no data rows"),
        (ARFF, "t.arff", {"sep": ";"}, "dataset.sep does not apply"),
        (ARFF, "t.xlsx", {}, "cannot be read as a workbook.*rename it"),
        (ARFF, "t.parquet", {}, "cannot be read as Parquet"),
        ("a,y\n1,2\n", "t.arff", {}, "is not ARFF"),
    ],
    ids=range(8),
)
def test_refusals(load, content, name, options, message):
    with pytest.raises(DataError, match=message):
        load(content, name, **options)


@pytest.mark.parametrize(
    "convert",
    [
        lambda frame: frame.convert_dtypes(),
        lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
        lambda frame: frame.astype(object),
        lambda frame: frame.astype({"city": "category", "y": "category"}),
        lambda frame: frame.assign(joined=frame.joined.dt.date),
        lambda frame: frame.assign(joined=frame.joined.dt.tz_localize("UTC")),
        lambda frame: frame.set_axis(["same"] * len(frame)),
    ],
)
def test_frames_of_any_dtype_agree_and_are_left_alone(load, customers, convert):
    frame = convert(customers)
    before = frame.copy()
    assert load(frame).fingerprint == load(customers).fingerprint
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize("option", [{"sep": ";"}, {"decimal": ","}, {"dayfirst": True}])
def test_options_about_text_are_refused_for_a_frame(load, customers, option):
    with pytest.raises(DataError, match="does not apply to"):
        load(customers, **option)


@pytest.mark.parametrize("name", ["wdbc", "iris", "wine", "digits", "diabetes"])
def test_built_in_data_sets_are_those_of_scikit_learn(name):
    loader = getattr(datasets, f"load_{name.replace('wdbc', 'breast_cancer')}")
    theirs, ours = loader(scaled=False) if name == "diabetes" else loader(), load_builtin(name)
    labels = theirs.target if name == "diabetes" else theirs.target_names[theirs.target]
    np.testing.assert_array_equal(ours.features, theirs.data)
    assert ours.schema.labels(ours.target).tolist() == labels.tolist()
    assert list(ours.schema.input_columns) == list(theirs.feature_names)
    assert ours.warnings == ()


def test_built_in_data_sets_take_options_about_columns_only():
    assert "positive: malignant" in load_builtin("wdbc").describe()[1]
    assert load_builtin("iris", target=0).schema.task == "regression"
    with pytest.raises(DataError, match=r"dataset\.sep does not apply to the built-in"):
        load_builtin("iris", sep=";")
    with pytest.raises(DataError, match="Did you mean 'iris'"):
        load_builtin("irs")


def test_preparing_data_imports_neither_scikit_learn_nor_scipy(request):
    script = (
        "import sys\n"
        "from runner._data import loading, preprocessing, splits; from runner._io import options\n"
        "wdbc = options.DatasetOptions('wdbc', builtin='wdbc')\n"
        "loading.load_table(wdbc, splits.SplitOptions('random'))\n"
        "sys.exit(bool({'sklearn', 'scipy'} & set(sys.modules)))"
    )
    subprocess.run([sys.executable, "-c", script], check=True, cwd=request.config.rootpath)
