"""The stored arrays: what an earlier release wrote still loads, and damage is refused."""

import io

import numpy as np
import pytest

from algorithms._trees.fitted import Forest
from tests.algorithms.trees.cases import assert_same_forest, random_case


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


def test_format_1_is_read():
    forest = Forest.from_arrays(format_1())
    X = np.array([[2.5, 9], [np.nan, 8], [0, np.nan], [2.6, 9]])
    assert forest.predict(X).tolist() == [[1, 0, 0], [0.5, 0.5, 0], [0.5, 0.5, 0], [0.5, 0, 0.5]]
    assert forest.importances_grid([None], [2]).tolist() == [[[0.75, 0.25]]]


def test_arrays_of_the_other_byte_order_are_read():
    swapped = {name: a.astype(a.dtype.newbyteorder()) for name, a in format_1().items()}
    assert_same_forest(Forest.from_arrays(swapped), Forest.from_arrays(format_1()))


@pytest.mark.parametrize("seed", range(10))
def test_a_forest_survives_a_file(seed):
    case, file = random_case(seed, 150), io.BytesIO()
    forest = case.grow()
    np.savez(file, **forest.to_arrays())
    file.seek(0)
    loaded = Forest.from_arrays(np.load(file, allow_pickle=False))
    assert loaded.to_arrays().keys() == format_1().keys()
    assert_same_forest(loaded, forest)
    np.testing.assert_array_equal(loaded.predict(case.X), forest.predict(case.X))


@pytest.mark.parametrize("name", format_1())
def test_a_missing_misshapen_or_mistyped_array_is_refused(name):
    array = format_1()[name]
    for damaged in array[None], array.astype(str), array.ravel()[:-1]:
        with pytest.raises(ValueError, match="damaged"):
            Forest.from_arrays({**format_1(), name: damaged})
    with pytest.raises(ValueError, match=f"{name} is missing"):
        Forest.from_arrays({key: a for key, a in format_1().items() if key != name})


@pytest.mark.parametrize(
    ("name", "index", "value", "message"),
    [
        ("format", (), 2, "has format 2; this release reads 1"),
        ("n_classes", (), 2**31, "n_classes is out of range"),
        ("n_classes", (), 2, "value_output is out of range"),
        ("right", 2, 0, "a child is out of place"),
        ("right", 1, 5, "a child is out of place"),
        ("right", 1, 3, "no parent, or several"),
        ("feature", 1, 2, "a feature is out of range"),
        ("feature", 1, 1, "category_sets has the wrong shape"),
        ("threshold", 1, np.nan, "a threshold is not a number"),
        ("value", 0, 0.5, "do not add up to 1"),
        ("value_output", 2, 0, "out of order"),
    ],
)
def test_a_wrong_entry_is_named(name, index, value, message):
    arrays = format_1()
    arrays[name][index] = value
    with pytest.raises(ValueError, match=message):
        Forest.from_arrays(arrays)


def test_after_any_flipped_bit_the_forest_is_refused_or_still_predicts_shares():
    case, rng = random_case(13, 30), np.random.default_rng(0)
    whole, refused = case.grow().to_arrays(), 0
    for name in list(whole) * 100:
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
    assert 0 < refused < 100 * len(whole)
