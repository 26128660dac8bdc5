"""The public files, against the counts that their publishers give."""

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer

from runner._data.new_rows import Wanted, read_new_rows
from runner._data.splits import SplitOptions
from runner._io.options import DatasetOptions

# The target, other options, rows, input columns, missing cells, and the rows of the last class.
FILES = {
    "wdbc.data": (1, {}, 569, 30, 0, 212),
    "iris.data": (4, {}, 150, 4, 0, 50),
    "breast-cancer-wisconsin.data": (10, {}, 699, 9, 16, 241),
    "adult.data": (14, {}, 32561, 14, 4262 + 159, 7841),
    "adult.test": (14, {}, 16281, 14, 2203 + 85, 3846),
    "winequality-red.csv": ("quality", {}, 1599, 11, 0, 18),
    "titanic_train.csv": ("Survived", {}, 891, 10, 866, 342),
    "titanic.parquet": ("Survived", {}, 891, 10, 866, 342),
    "penguins.csv": ("species", {}, 344, 7, 19, 124),
    "pima-indians-diabetes.csv": (8, {}, 768, 8, 0, 268),
    "german.data": (20, {}, 1000, 20, 0, 300),
    "letter-recognition.data": (0, {}, 20000, 16, 0, 734),
    "magic04.data": (10, {}, 19020, 10, 0, 6688),
    "binary.csv": ("admit", {"categorical": ("rank",)}, 400, 3, 0, 127),
    "Telco-Customer-Churn.csv": ("Churn", {}, 7043, 19, 11, 1869),
    "watermelon3_0_utf8bom.csv": ("好瓜", {}, 17, 8, 0, 8),
    "watermelon_3_gbk.csv": ("好瓜", {"encoding": "gbk"}, 17, 8, 0, 8),
    "credit-g.arff": ("class", {}, 1000, 20, 0, 700),
    "vote.arff": ("Class", {}, 435, 16, 392, 168),
}


@pytest.mark.parametrize("name", FILES)
def test_counts(load, public_data, name):
    target, options, *expected = FILES[name]
    dataset = load(public_data / name, target=target, **options)
    gaps = np.isnan(dataset.features).sum()
    assert [*dataset.features.shape, gaps, np.bincount(dataset.target)[-1]] == expected


def test_wdbc_equals_the_copy_in_scikit_learn(load, public_data):
    dataset = load(public_data / "wdbc.data", target=1)
    np.testing.assert_array_equal(dataset.features, load_breast_cancer().data)


def test_air_quality_reads_alike_from_text_and_from_the_workbook(load, public_data):
    text, book = (
        load(public_data / f"AirQualityUCI.{suffix}", target="C6H6(GT)", missing=("-200",))
        for suffix in ("csv", "xlsx")
    )
    assert len(text.target) == 9357 - 366
    assert [f.name for f in text.schema.features] == [f.name for f in book.schema.features]
    np.testing.assert_allclose(text.features, book.features, atol=0.51)  # the text is rounded


def test_adult_is_tested_on_its_own_file(load, public_data):
    split = SplitOptions("holdout", test_path=str(public_data / "adult.test"))
    dataset = load(public_data / "adult.data", target=14, split=split)
    assert np.bincount(dataset.target[dataset.holdout_start :]).tolist() == [12435, 3846]


def test_titanic_test_rows(load, public_data):
    schema = load(public_data / "titanic_train.csv", target="Survived").schema
    path = public_data / "titanic_test.csv"
    (new,) = read_new_rows(path, schema, DatasetOptions("new"), Wanted(keep=["PassengerId"]))
    assert new.kept.PassengerId.tolist() == [str(number) for number in range(892, 1310)]
    assert new.target is None
