"""Thresholds, calibration and conformal intervals, against scikit-learn and brute force."""

import numpy as np
import pytest
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

from runner._data.row_info import RowInfo
from runner._evaluation import confusion, thresholds
from runner._evaluation.user_metrics import precision_at_top, precision_at_top_influence
from runner._postfit.calibration import learn_calibration
from runner._postfit.conformal import learn_conformal
from runner._postfit.decision import best_threshold
from runner._postfit.out_of_fold import OutOfFold
from runner._predictions import Predictions


def once_each(outputs, target):
    """The OutOfFold of one Split, from probabilities or predicted numbers."""
    stored = Predictions(outputs) if outputs.ndim == 1 else Predictions.from_probabilities(outputs)
    return OutOfFold([[stored]], [np.arange(len(target))], target, RowInfo(), seed=0)


def risks(rows, seed=0):
    rng = np.random.default_rng(seed)
    risk = rng.beta(1, 3, rows)
    return risk, rng.random(rows) < risk


@pytest.mark.parametrize(
    ("formula", "oracle"),
    [
        (confusion.f1, metrics.f1_score),
        (confusion.mcc, metrics.matthews_corrcoef),
        (confusion.balanced_accuracy, metrics.balanced_accuracy_score),
    ],
)
def test_no_threshold_beats_the_tuned_one(formula, oracle):
    risk, happened = risks(150)
    risk = risk.round(1)
    found = best_threshold(risk, happened, lambda counts: formula(counts, 1))
    best = max(oracle(happened, risk >= threshold) for threshold in np.unique(risk))
    assert oracle(happened, thresholds.flagged(risk, found)) == pytest.approx(best)


def test_a_probability_at_the_threshold_is_flagged_in_either_precision():
    votes = np.arange(101) / 100
    for threshold in votes:
        for stored in (votes, votes.astype(np.float32)):
            np.testing.assert_array_equal(thresholds.flagged(stored, threshold), votes >= threshold)


def test_precision_at_top_is_the_mean_over_ways_of_breaking_ties():
    risk, happened = risks(100)
    assert precision_at_top(risk, happened, 0.07) == happened[risk.argsort()[-7:]].mean()
    tied, happened = np.array([0.9, 0.5, 0.5, 0.5, 0.1]), np.array([1, 1, 0, 0, 1]) == 1
    assert precision_at_top(tied, happened, 0.4) == pytest.approx((1 + 1 / 3) / 2)


def test_the_influence_on_precision_at_top_gives_its_sampling_error():
    samples = [risks(2000, seed) for seed in range(300)]
    seen = np.std([precision_at_top(*sample, 0.2) for sample in samples])
    foreseen = np.linalg.norm(precision_at_top_influence(*samples[0], 0.2))
    assert foreseen == pytest.approx(seen, rel=0.12)


def test_calibrating_two_classes_is_a_logistic_regression_on_both_logarithms():
    risk, happened = risks(50_000)
    skewed = np.column_stack([1 - risk**0.5, risk**0.5])
    # The prior is a ridge penalty toward no change, which so many rows outweigh.
    ours = learn_calibration(once_each(skewed, happened.astype(int))).apply(skewed)
    logs = np.log(skewed + 1e-3)
    theirs = LogisticRegression(C=1e9, tol=1e-8).fit(logs, happened).predict_proba(logs)
    np.testing.assert_allclose(ours, theirs, atol=3e-3)
    assert np.abs(ours[:, 1] - risk).mean() < 0.015 < 0.15 < np.abs(skewed[:, 1] - risk).mean()


def test_calibration_undoes_class_weights_among_several_classes():
    rng = np.random.default_rng(0)
    true = rng.dirichlet([4, 2, 1], 5000)
    truth = rng.multinomial(1, true).argmax(axis=1)
    weighted = true / true.mean(axis=0)
    weighted /= weighted.sum(axis=1, keepdims=True)
    assert (
        np.abs(learn_calibration(once_each(weighted, truth)).apply(weighted) - true).mean() < 0.015
    )
    assert learn_calibration(once_each(weighted[:0], truth[:0])) is None


def conformal_of(features, predicted, target):
    return learn_conformal(once_each(predicted, target), features, np.array([False, True, False]))


def test_with_few_rows_the_width_is_that_of_split_conformal_prediction():
    errors = np.random.default_rng(0).permutation(39) + 1.0
    found = conformal_of(np.zeros((39, 3)), errors, np.zeros(39))
    assert found.half_width(np.zeros((1, 3)), np.zeros(1), 0.9) == 36  # the ⌈40 × 0.9⌉th error
    assert found.highest_level == 39 / 40


def test_intervals_cover_both_the_quiet_rows_and_the_noisy_ones():
    rng = np.random.default_rng(0)
    features = np.column_stack([rng.random(12000), rng.integers(3, size=12000), rng.random(12000)])
    features[::7, 0] = np.nan
    predicted = rng.normal(size=12000)
    noise = (0.5 + np.nan_to_num(features[:, 0], nan=2)) * np.where(features[:, 1] == 1, 3, 1)
    target = predicted + noise * rng.normal(size=12000)
    found = conformal_of(features[:3000], predicted[:3000], target[:3000])
    covered = (np.abs(predicted - target) <= found.half_width(features, predicted, 0.9))[3000:]
    for part in (noise > 0, noise < 1, noise > 3):
        assert 0.86 < covered[part[3000:]].mean() < 0.94
