"""No row, group or later time is scored by something that was learned from it."""

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from runner._data.row_info import RowInfo
from runner._postfit.out_of_fold import FOLDS, OutOfFold
from runner._predictions import Predictions


def repeated_tests(rng, rows=60, repeats=20):
    return [np.sort(rng.choice(rows, rows // 4, replace=False)) for _ in range(repeats)]


def out_of_fold(tests, target, **row_info):
    """Of a model whose test predictions are noise."""
    rng = np.random.default_rng(0)
    stored = [Predictions(rng.normal(size=len(test))) for test in tests]
    return OutOfFold([stored], tests, target, RowInfo(**row_info), seed=0)


@pytest.mark.parametrize("grouped", [False, True])
def test_a_unit_that_is_tested_many_times_is_never_learned_from_and_scored(grouped):
    rng = np.random.default_rng(0)
    units = rng.integers(12, size=60) if grouped else np.arange(60)
    everything = out_of_fold(repeated_tests(rng), np.zeros(60), groups=units if grouped else None)

    def remembered(training, fold):
        assert len(training.rows) + len(fold.rows) == len(everything.rows)
        return Predictions(np.isin(units[fold.rows], units[training.rows]))

    found = Predictions.concatenate(everything.cross_fit(lambda training: training, remembered))
    assert found.values.shape == everything.rows.shape and not found.values.any()


def test_predictions_equal_those_of_scikit_learn_on_the_same_folds():
    rng = np.random.default_rng(1)
    tests, target = repeated_tests(rng), rng.normal(size=60)
    everything = out_of_fold(tests, target)
    ours = everything.cross_fit(
        lambda part: LinearRegression().fit(part.predictions().values[:, None], part.truth),
        lambda model, fold: Predictions(model.predict(fold.predictions().values[:, None])),
    )
    x = np.concatenate([predictions.values for predictions in everything.stored[0]])[:, None]
    y, folds = target[np.concatenate(tests)], PredefinedSplit(everything.folds)
    theirs = cross_val_predict(LinearRegression(), x, y, cv=folds).reshape(len(tests), -1)
    np.testing.assert_allclose([predictions.values for predictions in ours], theirs)


@pytest.mark.parametrize("windows", [1, 2, 8])
def test_in_time_order_only_earlier_times_are_learned_from(windows):
    times = np.random.default_rng(2).integers(40, size=300)
    spans = np.array_split(np.arange(16, 40), windows)
    tests = [np.flatnonzero(np.isin(times, span)) for span in spans]
    everything, seen = out_of_fold(tests, np.zeros(300), times=times), []

    def note(training, fold):
        seen.append((training.entries, times[fold.rows].min()))
        return fold.predictions()

    everything.cross_fit(lambda training: training, note)
    assert len(seen) >= FOLDS
    for entries, start in seen:
        np.testing.assert_array_equal(entries, np.flatnonzero(times[everything.rows] < start))


def test_a_rare_class_is_spread_over_the_folds():
    classes = (np.arange(100) % 20 == 0).astype(int)
    stored = Predictions.from_probabilities(np.full((100, 2), 0.5))
    folds = OutOfFold([[stored]], [np.arange(100)], classes, RowInfo(), seed=3).folds
    assert sorted(folds[classes == 1]) == list(range(FOLDS))
