import numpy as np
import pandas as pd
import pytest
from scipy import stats

from runner._analysis.comparison import compare, compare_on_rows, corrected_mean
from runner._analysis.metrics import METRICS, score
from runner._predictions import Predictions

pytestmark = pytest.mark.filterwarnings("error")

NOISE = np.random.default_rng(0).normal(0, 0.01, size=(4, 20))


def compared(scores, higher_is_better=True, ratio=0.5, **settings):
    table = np.array(scores, float)
    return compare(table, higher_is_better=higher_is_better, test_train_ratio=ratio, **settings)


def on_rows(name, truth, values):
    n_classes = 2 if METRICS[name].task == "classification" else 0
    predictions = Predictions(np.array(values))
    scores = score(truth, predictions, n_classes=n_classes, positive=None)[name][:, None]
    return compare_on_rows(
        METRICS[name], truth, scores, predictions, n_classes=n_classes, positive=None, seed=0
    )


def test_reproduces_the_published_statistics(public_data):
    folds = pd.read_csv(public_data / "fold_auc.csv")
    differences = (folds[["rbf"]].to_numpy() - folds[["linear", "3_poly", "2_poly"]].to_numpy()).T
    mean, error, _ = corrected_mean(differences, 10 / 90)
    assert mean / error == pytest.approx([0.750, 1.657, 4.565], abs=5e-4)
    mean, error, _ = corrected_mean(differences[0], 0)
    assert mean / error == pytest.approx(2.611, abs=5e-4)

    interval = compared(differences[:1], ratio=10 / 90)
    assert [*interval.low, *interval.high] == pytest.approx([-0.0164, 0.0364], abs=5e-5)
    pair = compared(folds[["rbf", "linear"]].T, ratio=10 / 90)
    assert pair.p_value[1] == pytest.approx(0.227, abs=5e-4)
    assert compared(folds.T, ratio=10 / 90).worse.tolist() == [False, False, False, True]


def test_p_is_one_sided_corrected_and_multiplied_by_the_number_of_rivals():
    scores = NOISE + np.array([[0.86], [0.9], [0.875], [0.89]])
    found = compared(scores)
    plain = stats.ttest_rel(scores[1], scores[0]).statistic
    assert found.best == 1
    assert found.p_value[0] == pytest.approx(3 * stats.t.sf(plain / np.sqrt(1 + 20 * 0.5), 19))
    assert found.worse.tolist() == (found.p_value < 0.05).tolist() == [True, False, False, False]


def test_lower_is_better_mirrors_the_test():
    scores = NOISE + np.array([[0.8], [0.9], [0.89], [0.7]])
    up, down = compared(scores), compared(-scores, higher_is_better=False)
    assert up.best == down.best
    np.testing.assert_allclose(up.p_value, down.p_value)


def test_pairing_sees_a_small_steady_lead_through_noisy_splits():
    found = compared([10 * NOISE[0], 10 * NOISE[0] + NOISE[1] / 100 - 0.002])
    assert found.worse[1]
    assert found.high[1] > found.mean[0]


def test_equal_scores_are_tied_even_if_rounded_differently():
    found = compared([[0.3] * 5, [0.1 + 0.2] * 5, [0.3] * 5, [0.29] * 5])
    assert found.best == 0
    assert found.worse.tolist() == [False, False, False, True]


def test_few_groups_widen_intervals_and_weaken_tests():
    scores = NOISE[:2] + np.array([[0.9], [0.878]])
    rows, groups = compared(scores), compared(scores, groups=3)
    assert rows.worse[1] and not groups.worse[1]
    assert (groups.low < rows.low).all()


def test_splits_with_an_undefined_score_are_left_out_of_the_pair():
    scores = NOISE[:2] + np.array([[0.9], [0.88]])
    holed = scores.copy()
    holed[1, :4] = np.nan
    assert compared(holed).p_value[1] == pytest.approx(compared(scores[:, 4:]).p_value[1])


def test_a_few_lucky_splits_cannot_win():
    found = compared([[1, 1] + [np.nan] * 18, 0.8 + NOISE[0]])
    assert (found.best, found.worse.tolist()) == (1, [True, False])


@pytest.mark.parametrize(("splits", "helps"), [(3, True), (10, True), (20, False)])
def test_more_splits_help_only_while_there_are_few(splits, helps):
    assert compared(NOISE[:, :splits]).more_splits_help is helps


def test_one_holdout_has_the_binomial_interval_and_the_paired_test():
    truth, rows = np.zeros(1000, int), np.arange(1000)
    wrong = [rows < 200, (rows >= 30) & (rows < 240), rows < 215, rows < 200]
    found = on_rows("accuracy", truth, np.array(wrong, int))
    assert found.best == 0
    assert found.mean == pytest.approx([0.8, 0.79, 0.785, 0.8])
    assert [found.low[0], found.high[0]] == pytest.approx([0.775, 0.825], abs=0.004)
    # 40 rows against 30 may be chance; 15 against none is not.
    assert found.p_value[1] == pytest.approx(3 * stats.norm.sf(10 / np.sqrt(70)), abs=0.05)
    assert found.worse.tolist() == [False, False, True, False]


def test_one_holdout_ranks_errors_from_the_lowest():
    rng = np.random.default_rng(0)
    truth = rng.normal(size=200)
    found = on_rows("rmse", truth, truth + rng.normal(size=(2, 200)) * [[2], [1]])
    assert (found.best, found.worse.tolist()) == (1, [True, False])


def test_one_test_row_supports_no_test():
    found = on_rows("accuracy", np.array([1]), [[1], [0]])
    assert np.isnan([*found.low, *found.p_value]).all()
    assert not found.worse.any()


def test_one_row_of_difference_on_two_splits_is_not_certainty():
    scores = np.array([[0.98, 0.97], [0.975, 0.965], [0.6, 0.59]])
    compared = compare(scores, higher_is_better=True, test_train_ratio=0.54, step=1 / 200)
    assert compared.worse.tolist() == [False, False, True]
