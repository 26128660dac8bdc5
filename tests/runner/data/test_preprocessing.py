import numpy as np
import pandas as pd
import pytest
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import StandardScaler

from runner._data import blocks
from runner._data.encoders import categories
from runner._data.encoders.categories import check_expansion
from runner._errors import DataError
from tests.support import learn_preprocessor

NAN = np.nan
ENCODINGS = pytest.mark.parametrize("encoding", ["onehot", "native"])
SCALINGS = pytest.mark.parametrize("standardize", [True, False])


@pytest.fixture
def prepare(load):
    """Learn on the first `training` rows of the columns, and transform them all."""

    def learn_and_apply(columns, training, encoding="onehot", standardize=True):
        frame = pd.DataFrame(columns)
        dataset = load(frame.assign(y=np.arange(len(frame)) % 2), keep=tuple(frame))
        rows = np.arange(training)
        learned = learn_preprocessor(dataset, rows, encoding=encoding, standardize=standardize)
        return learned, learned.transform(dataset.inputs)

    return learn_and_apply


@SCALINGS
@pytest.mark.parametrize("seed", range(4))
def test_numbers_match_scikit_learn(prepare, monkeypatch, seed, standardize):
    monkeypatch.setattr(blocks, "_BLOCK_CELLS", 50)
    random = np.random.default_rng(seed)
    values = random.lognormal(size=(90, 4)) * [1, 1e-3, 1e4, -1] + [0, 5, 0, 1e3]
    values[:, 1:3][random.random((90, 2)) < 0.2] = NAN
    learned, ours = prepare(dict(zip("abcd", values.T, strict=True)), 60, standardize=standardize)
    if standardize:
        values = StandardScaler().fit(values[:60]).transform(values)
    theirs = SimpleImputer(add_indicator=True).fit(values[:60]).transform(values)
    np.testing.assert_allclose(ours, theirs, rtol=1e-9, atol=1e-9)
    assert learned.names == (*"abcd", "b is missing", "c is missing")


@ENCODINGS
@pytest.mark.parametrize("scale", [1e-300, 1e-10, 1e200, 5e307])
def test_standardizing_is_blind_to_scale(prepare, encoding, scale):
    values = np.array([-3, 1, 2, 0.5, 3, -1])
    _, scaled = prepare({"x": values * scale}, 4, encoding)
    np.testing.assert_allclose(scaled[:, 0], (values - values[:4].mean()) / values[:4].std())


def test_a_column_that_is_constant_in_training_becomes_zero(prepare):
    assert prepare({"x": [0.1, 0.1, 0.1, 9]}, 3)[1].tolist() == [[0]] * 4


@SCALINGS
def test_a_column_that_is_empty_in_training_gives_a_linear_model_nothing(prepare, standardize):
    learned, out = prepare(
        {"x": [NAN, NAN, 5, 7], "c": [None, None, "a", "b"]}, 2, "onehot", standardize
    )
    assert learned.names == ("x", "c is missing")
    assert out.tolist() == [[0, 1]] * 4


@pytest.mark.parametrize(
    ("cells", "names", "expected"),
    [
        (list("abca"), ("c = a", "c = b", "c = c"), [*np.eye(3), [1, 0, 0], [0.5, 0.25, 0.25]]),
        (list("abaa"), ("c = b",), [[0], [1], [0], [0], [0.25]]),
        (["a", "b", None, "a"], ("c = a", "c = b", "c is missing"), np.eye(3)[[0, 1, 2, 0, 2]]),
    ],
)
def test_one_hot_coding_and_an_unseen_category(prepare, cells, names, expected):
    learned, out = prepare({"c": [*cells, "new"]}, 4)
    assert learned.names == names
    np.testing.assert_array_equal(out, expected)


def test_rare_categories_are_pooled_for_linear_models_only(prepare):
    cells = ["a"] * 500 + ["b"] * 5 + ["c"] * 4 + ["d"]
    learned, out = prepare({"c": cells}, 510)
    assert dict(zip(learned.names, out.sum(axis=0), strict=True)) == {
        "c = a": 500,
        "c = b": 5,
        "c = (other)": 5,
    }
    assert prepare({"c": cells}, 510, "native")[0].categories == (tuple("abcd"),)


def test_trees_get_codes_and_gaps(prepare):
    columns = {"c": ["z", "b", None, "a"], "x": [2, NAN, 5, 1]}
    learned, out = prepare(columns, 3, "native", standardize=False)
    np.testing.assert_array_equal(out, [[1, 2], [0, NAN], [NAN, 5], [NAN, 1]])
    assert (learned.names, learned.categories) == (("c", "x"), (("b", "z"), ()))
    assert learned.categorical.tolist() == [True, False]


@ENCODINGS
@SCALINGS
def test_changing_test_rows_changes_nothing_that_a_model_is_fitted_on(
    load, customers, encoding, standardize
):
    train, test = np.arange(25), np.arange(25, 40)
    changed = customers.astype({"age": float})
    changed.loc[test, "age"] = [NAN, 1e9, -4] * 5
    changed.loc[test, "balance"] = 0
    changed.loc[test, "city"] = ["Aachen", None, "Oslo"] * 5
    changed.loc[test, "joined"] = pd.Timestamp("1999-01-01")
    changed.loc[test, "y"] = "yes"
    fits = []
    for dataset in map(load, (customers, changed)):
        learned = learn_preprocessor(dataset, train, encoding=encoding, standardize=standardize)
        inputs = learned.transform(dataset.inputs, train).tobytes()
        fits.append((inputs, dataset.target[train].tolist(), learned.names, learned.categories))
    assert fits[0] == fits[1]


@pytest.mark.parametrize(("limit", "value"), [("COLUMNS", 3), ("CELLS", 3 * 40)])
def test_too_wide_an_expansion_is_refused(load, customers, monkeypatch, limit, value):
    monkeypatch.setattr(categories, f"MAX_ONE_HOT_{limit}", value)
    check_expansion(load(customers))
    with pytest.raises(DataError, match=r"into 7 columns.*limit for 40 rows is 3.*drop=\[b,city\]"):
        check_expansion(load(customers.assign(b=list("pqrs") * 10)))
