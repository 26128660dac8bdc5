import numpy as np
import pandas as pd
import pytest
from scipy import stats

from runner._data.row_info import RowInfo
from runner._data.splits import SCHEMES
from runner._evaluation.comparison import compare, corrected_mean
from runner._evaluation.design import ScoredCandidate, TestDesign
from runner._evaluation.metrics import METRICS
from runner._evaluation.verdict import Verdict
from runner._predictions import Predictions

pytestmark = pytest.mark.filterwarnings("error")

NOISE = np.random.default_rng(0).normal(0, 0.01, size=(4, 20))


def design_of(name, target, tests, ratio=0.5, groups=None):
    classes = (2, 1) if METRICS[name].task == "classification" else (0, None)
    return TestDesign(
        METRICS[name], SCHEMES["random"], target, tests, ratio, RowInfo(groups), *classes, 0
    )


def compared(scores, metric="roc_auc", ratio=0.5, groups=None):
    """Of scores whose 200 test rows say nothing more."""
    table, rows = np.array(scores, float), np.arange(200)
    design = design_of(metric, rows % 2, [rows] * table.shape[1], ratio, groups and rows % groups)
    return compare(design, table, np.zeros((len(table), groups or 20)))


def on_rows(name, truth, values):
    """The Standings on one Split."""
    design = design_of(name, truth, [np.arange(len(truth))])
    answers = [[Predictions(np.array(each))] for each in values]
    candidates = [ScoredCandidate(design.scores(each), each, (0,), True) for each in answers]
    standings = Verdict(design, candidates, margin=0).standings
    return [standings[position] for position in range(len(candidates))]


def test_reproduces_the_published_statistics(public_data):
    folds = pd.read_csv(public_data / "fold_auc.csv")
    differences = (folds[["rbf"]].to_numpy() - folds[["linear", "3_poly", "2_poly"]].to_numpy()).T
    mean, error, _ = corrected_mean(differences, 10 / 90)
    assert mean / error == pytest.approx([0.750, 1.657, 4.565], abs=5e-4)
    mean, error, _ = corrected_mean(differences[0], 0)
    assert mean / error == pytest.approx(2.611, abs=5e-4)

    one = compared(differences[:1], ratio=10 / 90)
    interval = stats.t.interval(0.95, one.degrees_of_freedom[0], one.mean[0], one.standard_error[0])
    assert interval == pytest.approx([-0.0164, 0.0364], abs=5e-5)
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
    up, down = compared(scores), compared(-scores, "log_loss")
    assert up.best == down.best
    np.testing.assert_allclose(up.p_value, down.p_value)


def test_pairing_sees_a_small_steady_lead_through_noisy_splits():
    found = compared([10 * NOISE[0], 10 * NOISE[0] + NOISE[1] / 100 - 0.002])
    assert found.worse[1]
    assert found.mean[1] + found.standard_error[1] > found.mean[0]


def test_equal_scores_are_tied_even_if_rounded_differently():
    found = compared([[0.3] * 5, [0.1 + 0.2] * 5, [0.3] * 5, [0.29] * 5])
    assert found.best == 0
    assert found.worse.tolist() == [False, False, False, True]


def test_few_groups_widen_intervals_and_weaken_tests():
    scores = NOISE[:2] + np.array([[0.9], [0.878]])
    rows, groups = compared(scores), compared(scores, groups=3)
    assert rows.worse[1] and not groups.worse[1]
    assert (groups.degrees_of_freedom < rows.degrees_of_freedom).all()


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
    wilson = stats.binomtest(800, 1000).proportion_ci(method="wilson")
    assert (found[0].low, found[0].high) == pytest.approx(wilson, abs=1e-4)
    # 40 rows against 30 may be chance; 15 against none is not.
    assert found[1].p_value == pytest.approx(3 * stats.norm.sf(9.5 / np.sqrt(70)), abs=0.01)
    assert [standing.verdict for standing in found] == ["best", "tied", "worse", "tied"]


def test_one_holdout_ranks_errors_from_the_lowest():
    rng = np.random.default_rng(0)
    truth = rng.normal(size=200)
    found = on_rows("rmse", truth, truth + rng.normal(size=(2, 200)) * [[2], [1]])
    assert [standing.verdict for standing in found] == ["worse", "best"]


def test_one_test_row_supports_no_test():
    found = on_rows("accuracy", np.array([1]), [[1], [0]])
    assert [standing.verdict for standing in found] == ["best", None]
    assert np.isnan([[standing.low, standing.p_value] for standing in found]).all()


def test_one_row_of_difference_on_two_splits_is_not_certainty():
    scores = [[0.98, 0.97], [0.975, 0.965], [0.6, 0.59]]
    assert compared(scores, "accuracy", 0.54).worse.tolist() == [False, False, True]


def test_rivals_that_err_alike_count_as_one_and_unlike_ones_as_many():
    rng = np.random.default_rng(0)
    truth, noise = rng.normal(size=400), stats.zscore(rng.normal(size=(101, 400)), axis=1)
    behind = truth + 1.13 * noise[0]
    pair = on_rows("rmse", truth, [behind, truth + noise[1]])[0]
    alike = on_rows("rmse", truth, [behind, *(truth + noise[1] + noise[1:] / 1000)])[0]
    unlike = on_rows("rmse", truth, [behind, *(truth + noise[1:])])[0]
    assert alike.p_value == pytest.approx(pair.p_value, abs=0.01)
    assert (alike.verdict, unlike.verdict) == ("worse", "tied")


def test_more_splits_of_the_same_rows_never_make_a_score_surer_than_its_rows():
    rows, right = np.arange(100), np.arange(100) >= 20
    design = design_of("accuracy", np.ones(100, int), [rows] * 50)
    answers = [Predictions(right.astype(int))] * 50
    found = Verdict(design, [ScoredCandidate(design.scores(answers), answers, (0,), True)], 0)
    wilson = stats.binomtest(80, 100).proportion_ci(method="wilson")
    assert (found.standings[0].low, found.standings[0].high) == pytest.approx(wilson, abs=0.005)
