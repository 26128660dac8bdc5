"""The stored arrays: what an earlier release wrote still loads, and damage is refused."""

import io
import pickle
from pathlib import Path

import numpy as np
import pytest

from algorithms._trees import fitted, fitting, memory, storage
from algorithms._trees.fitted import Forest
from tests.algorithms.trees.cases import assert_same_forest, random_case, stored


def format_1():
    """Two trees, written out from the manual. Later releases must go on reading this."""
    return {
        "format": np.array(1, np.int64),
        "n_classes": np.array(3, np.int64),
        "categorical": np.array([False, True]),
        "oob_shares": np.array([0.25, 0.5]),
        "tree_size": np.array([1, 5], np.int32),
        "feature": np.array([-1, 0, 1, -1, -1, -1], np.int32),
        "threshold": np.array([0, 2.5, 0, 0, 0, 0]),
        "missing_left": np.array([False, True, False, False, False, False]),
        "right": np.array([-1, 4, 3, -1, -1, -1], np.int32),
        "rows": np.array([4, 4, 2, 1, 1, 2], np.int32),
        "gain": np.array([0, 3.0, 1.0, 0, 0, 0]),
        "value_count": np.array([1, 3, 2, 1, 1, 1], np.int32),
        "value_output": np.array([0, 0, 1, 2, 0, 1, 0, 1, 2], np.int32),
        "value": np.array([1, 0.25, 0.25, 0.5, 0.5, 0.5, 1, 1, 1]),
        "category_sets": np.array([[0, 2] + [0] * 30], np.uint8),
    }


def format_2():
    """The same trees, with their details."""
    return {
        **{name: format_1()[name] for name in ("n_classes", "categorical", "oob_shares")},
        "format": np.array(2, np.int64),
        "tree_size": np.array([1, 5], np.uint8),
        "kind": np.array([0, 2, 1, 0, 0, 0], np.uint8),
        "feature": np.array([0, 1], np.uint8),
        "threshold": np.array([2.5, 0]),
        "category_sets": format_1()["category_sets"],
        "leaf_count": np.array([1, 1, 1, 1], np.uint8),
        "leaf_class": np.array([0, 0, 1, 2], np.uint8),
        "leaf_value": np.ones(4),
        "inner_count": np.array([3, 2], np.uint8),
        "inner_class": np.array([0, 1, 2, 0, 1], np.uint8),
        "inner_value": np.array([0.25, 0.25, 0.5, 0.5, 0.5]),
        "rows": np.array([4, 4, 2, 1, 1, 2], np.uint8),
        "gain": np.array([3.0, 1.0]),
    }


@pytest.mark.parametrize("arrays", [format_1, format_2])
def test_each_format_is_read(arrays):
    forest = Forest.from_arrays(arrays())
    X = np.array([[2.5, 9], [np.nan, 8], [0, np.nan], [2.6, 9]])
    assert forest.predict(X).tolist() == [[1, 0, 0], [0.5, 0.5, 0], [0.5, 0.5, 0], [0.5, 0, 0.5]]
    assert forest.importances_grid([None], [2]).tolist() == [[[0.75, 0.25]]]
    np.testing.assert_equal(stored(forest), format_2())
    swapped = {name: a.astype(a.dtype.newbyteorder()) for name, a in arrays().items()}
    assert_same_forest(Forest.from_arrays(swapped), forest)


def test_estimators_pickled_by_release_1_0_0_open_whole_and_are_grown_alike():
    file = Path(__file__).parents[2] / "fixtures" / "release-1.0.0" / "forests.pickle"
    for old, X, y, outputs, importances, rules in pickle.loads(file.read_bytes()):
        for forest in old, type(old)(**old.get_params()).fit(X, y):
            predict = getattr(forest, "predict_proba", forest.predict)
            np.testing.assert_array_equal(predict(X), outputs)
            np.testing.assert_allclose(forest.feature_importances_, importances, rtol=1e-13)
            assert forest.rules(2) == rules


@pytest.mark.parametrize("details", [False, True])
@pytest.mark.parametrize("seed", range(10))
def test_a_forest_survives_a_file(monkeypatch, seed, details):
    monkeypatch.setattr(storage, "BATCH_NODES", 100)
    case, file = random_case(seed, 150), io.BytesIO()
    forest = case.grow(n_trees=7)
    np.savez(file, **stored(forest, details))
    file.seek(0)
    loaded = Forest.from_arrays(np.load(file, allow_pickle=False))
    np.testing.assert_equal(stored(loaded, details), stored(forest, details))
    grid = [2, None][not details :], [3, 7]
    expected = forest.predict_grid(case.X, *grid)
    np.testing.assert_array_equal(loaded.predict_grid(case.X, *grid), expected)


@pytest.mark.parametrize("seed", range(5))
def test_a_lean_forest_predicts_alike_and_refuses_what_needs_details(monkeypatch, seed):
    case, how = random_case(seed, 1100), {"n_trees": 3, "max_depth": None, "bootstrap": True}
    whole, grid = case.grow(**how), ([None], [1, 3])
    expected = whole.predict_training_grid(case.X, *grid)
    monkeypatch.setattr(fitting, "_ROWS_PER_CALL", 1)
    monkeypatch.setattr(fitted, "KEPT_NODES", 1)
    monkeypatch.setattr(memory, "_OWN_PAGES_BYTES", 1)
    lean = case.grow(**how, detailed=False)
    np.testing.assert_array_equal(lean.predict_training_grid(case.X, *grid, threads=2), expected)
    np.testing.assert_array_equal(lean.importances_grid(*grid), whole.importances_grid(*grid))
    assert lean.export_tree(0) == whole.export_tree(0)
    for use in (
        lambda: lean.predict_grid(case.X, [1], [3]),
        lambda: lean.importances_grid([1], [3]),
        lambda: lean.export_tree(1),
    ):
        with pytest.raises(ValueError, match="does not hold the details"):
            use()


def test_a_regression_forest_is_stored_in_twenty_four_bytes_a_leaf():
    arrays = stored(random_case(0, 500).grow(max_depth=None, min_samples_leaf=1), details=False)
    assert sum(array.nbytes for array in arrays.values()) < 24 * arrays["leaf_value"].size


@pytest.mark.parametrize(
    ("arrays", "name"), [(a, name) for a in (format_1, format_2) for name in a() if name != "right"]
)
def test_a_missing_misshapen_or_mistyped_array_is_refused(arrays, name):
    array = arrays()[name]
    for damaged in array[None], array.astype(str), array.ravel()[:-1]:
        with pytest.raises(ValueError, match="damaged"):
            Forest.from_arrays({**arrays(), name: damaged})
    with pytest.raises(ValueError, match=f"{name} is missing"):
        Forest.from_arrays({key: a for key, a in arrays().items() if key != name})


@pytest.mark.parametrize(
    ("name", "index", "value", "message"),
    [
        ("format", (), 3, "has format 3; this release reads 1 to 2"),
        ("n_classes", (), 2**31, "n_classes is out of range"),
        ("n_classes", (), 2, "a class is out of range"),
        ("kind", 0, 1, "a tree ends in a split"),
        ("kind", 3, 1, "a split lacks a child"),
        ("kind", slice(1, 5), [0, 1, 1, 0], "a node has no parent"),
        ("feature", 0, 2, "a feature is out of range"),
        ("feature", 0, 1, "category_sets has the wrong shape"),
        ("threshold", 0, np.nan, "a threshold is not a number"),
        ("leaf_value", 0, 0.5, "do not add up to 1"),
        ("inner_class", 1, 0, "out of order"),
    ],
)
def test_a_wrong_entry_is_named(name, index, value, message):
    arrays = format_2()
    arrays[name][index] = value
    with pytest.raises(ValueError, match=message):
        Forest.from_arrays(arrays)


def test_after_any_flipped_bit_the_forest_is_refused_or_still_predicts_shares():
    case, rng = random_case(13, 30), np.random.default_rng(0)
    whole, refused = stored(case.grow()), 0
    for name in list(whole) * 50:
        damaged = whole[name].copy()
        content = damaged.reshape(-1).view(np.uint8)
        content[rng.integers(content.size)] ^= 1 << int(rng.integers(8))
        try:
            forest = Forest.from_arrays({**whole, name: damaged})
        except ValueError:
            refused += 1
            continue
        np.testing.assert_allclose(forest.predict(case.X).sum(axis=1), 1, atol=1e-5)
        assert np.isfinite(forest.importances_grid([None], [2])).all()
    assert 0 < refused < 50 * len(whole)
