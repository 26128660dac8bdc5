"""No row, group or later time teaches what scores it."""

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from runner._data.row_info import RowInfo
from runner._postfit.cross_fitting import FOLDS, plan_cross_fitting


def repeated_tests(rng, rows=60, repeats=20):
    return [np.sort(rng.choice(rows, rows // 4, replace=False)) for _ in range(repeats)]


@pytest.mark.parametrize("grouped", [False, True])
def test_a_unit_that_is_tested_many_times_never_teaches_itself(grouped):
    rng = np.random.default_rng(0)
    units = rng.integers(12, size=60) if grouped else np.arange(60)
    plan = plan_cross_fitting(repeated_tests(rng), 0, RowInfo(units if grouped else None))
    pooled = units[plan.rows]
    remembered = plan.predict(lambda known: pooled[known], lambda m, own: np.isin(pooled[own], m))
    assert remembered.shape == pooled.shape
    assert not remembered.any()
    assert all(len(teaching) + len(own) == len(pooled) for teaching, own in plan)


def test_predictions_equal_those_of_scikit_learn_on_the_same_folds():
    rng = np.random.default_rng(1)
    tests = repeated_tests(rng)
    plan = plan_cross_fitting(tests, 0, RowInfo())
    x, y = rng.normal(size=(len(plan.rows), 2)), rng.normal(size=60)[plan.rows]
    ours = plan.predict(
        lambda known: LinearRegression().fit(x[known], y[known]),
        lambda model, own: model.predict(x[own]),
    )
    theirs = cross_val_predict(LinearRegression(), x, y, cv=PredefinedSplit(plan.folds))
    np.testing.assert_allclose(ours, theirs)
    np.testing.assert_array_equal(plan.by_split(plan.rows), tests)


@pytest.mark.parametrize("windows", [1, 2, 8])
def test_in_time_order_only_earlier_times_teach(windows):
    times = np.random.default_rng(2).integers(40, size=300)
    spans = np.array_split(np.arange(16, 40), windows)
    plan = plan_cross_fitting(
        [np.flatnonzero(np.isin(times, s)) for s in spans], 0, RowInfo(times=times)
    )
    pooled = times[plan.rows]
    assert len(list(plan)) >= FOLDS
    for teaching, own in plan:
        np.testing.assert_array_equal(teaching, np.flatnonzero(pooled < pooled[own].min()))


def test_a_rare_class_is_spread_over_the_folds():
    classes = (np.arange(100) % 20 == 0).astype(int)
    plan = plan_cross_fitting([np.arange(100)], 3, RowInfo(), classes=classes)
    assert sorted(plan.folds[classes == 1]) == list(range(FOLDS))
