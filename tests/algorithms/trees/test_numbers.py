"""Values at the edges of floating point, and data at the edges of size."""

import numpy as np
import pytest

from algorithms._trees.fitted import Forest
from tests.algorithms.trees.cases import as_matrix, grow, random_case

LARGEST = np.finfo(float).max


@pytest.mark.parametrize("start", [1.0, -1.0, -1e-323, 1e16, 1e308, -LARGEST])
def test_adjacent_floats_are_told_apart(start):
    values = [start]
    for _ in range(5):
        values.append(np.nextafter(values[-1], np.inf))
    y = [0, 1, 0, 1, 0, 1]
    assert grow(values, y).predict(as_matrix(values))[:, 1].tolist() == y


def test_huge_and_infinite_values_are_told_apart():
    values = [-np.inf, -LARGEST, -1e308, 1e308, LARGEST, np.inf, np.nan]
    y = [0, 1, 0, 1, 0, 1, 0]
    forest = Forest.from_arrays(dict(grow(values, y).to_arrays()))
    assert forest.predict(as_matrix(values))[:, 1].tolist() == y


def test_zero_and_minus_zero_are_one_value():
    assert "feature" not in grow([0.0, -0.0], [0, 1]).export_tree()


@pytest.mark.parametrize("power", [-1000, -200, 1020])
def test_the_target_s_scale_changes_no_split(power):
    case = random_case(0, 200)
    forest = case.grow(n_trees=20)
    scaled = grow(case.X, np.ldexp(case.y, power), **{**case.settings, "n_trees": 20})
    np.testing.assert_array_equal(scaled.batches[0].threshold, forest.batches[0].threshold)
    np.testing.assert_array_equal(scaled.predict(case.X), np.ldexp(forest.predict(case.X), power))
    grid = [None], [20]
    np.testing.assert_array_equal(scaled.importances_grid(*grid), forest.importances_grid(*grid))


@pytest.mark.parametrize(("offset", "step"), [(1e15, 1.0), (1.0, 1e-15), (0.0, 5e-324)])
def test_a_small_step_in_the_target_is_found(offset, step):
    x = np.arange(100.0)
    root = grow(x, offset + step * (x > 36), n_classes=0).export_tree()
    assert root["threshold"] == 36.5
    assert "feature" not in root["left"] and "feature" not in root["right"]


def test_an_outlier_does_not_hide_the_other_targets():
    x, y = np.arange(6.0), [1e-9, 2e-9, 3e-9, 4e-9, 5e-9, 1e100]
    assert grow(x, y, n_classes=0).predict(as_matrix(x))[:, 0].tolist() == y


def test_a_tree_can_be_deeper_than_python_s_stack():
    x = np.arange(3000)
    forest = grow(x, x % 2, criterion="gini")
    np.testing.assert_array_equal(forest.predict(as_matrix(x))[:, 1], x % 2)
    assert forest.predict_grid(as_matrix(x), [1500], [1])[0, 0, -1, 1] == 0.5
    assert forest.export_tree(0, None)["rows"] == 3000


@pytest.mark.parametrize("column", [[1.0], [1.0, 1.0], [np.nan, np.nan]])
def test_data_that_cannot_be_split_gives_a_leaf(column):
    y = np.arange(len(column)) + 2.0
    forest = grow(column, y, n_classes=0)
    assert forest.predict(as_matrix([5.0])) == y.mean()
    assert forest.importances_grid([None], [1]) == 0


@pytest.mark.parametrize(
    ("X", "y", "settings", "message"),
    [
        ([0, 1], [0, 1, 1], {}, "one value for each of 2 rows"),
        ([0, 1], [0, 2], {}, "class codes from 0 to 1"),
        ([0, 1], [0.0, 0.5], {}, "class codes from 0 to 1"),
        ([0, 1], [0, 1], {"n_classes": 70_000}, "at most 65,536 classes"),
        ([0, 1], [0, np.inf], {"n_classes": 0}, "must be finite"),
        ([0, 1], [0, 1], {"class_weight": [1, -1]}, "not negative"),
        ([0, 1], [0, 1], {"class_weight": [1]}, "each of 2 classes"),
        ([0, 1], [0, 0], {"class_weight": [0, 1]}, "weight of zero"),
        ([0, 1], [0, 1], {"categorical": [0]}, "one boolean"),
        ([0, 255], [0, 1], {"categorical": [True]}, "holds 255"),
        ([0, 0.5], [0, 1], {"categorical": [True]}, "holds 0.5"),
    ],
)
def test_what_the_kernels_could_not_read_is_refused(X, y, settings, message):
    with pytest.raises(ValueError, match=message):
        grow(X, y, **settings)
