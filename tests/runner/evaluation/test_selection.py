import numpy as np
import pytest

from runner._data.row_info import RowInfo
from runner._data.splits import SCHEMES
from runner._evaluation import bootstrap
from runner._evaluation.design import ScoredCandidate, TestDesign
from runner._evaluation.metrics import METRICS, score
from runner._evaluation.verdict import Verdict
from runner._predictions import Predictions

pytestmark = pytest.mark.filterwarnings("error")

TWO_CLASSES = {"n_classes": 2, "positive": 1}


def guessers(accuracies, rows, seed=0, copies=1):
    """Each is right on its each random rows, whichever Split they are tested in."""
    rng = np.random.default_rng(seed)
    target = rng.integers(2, size=rows)
    wrong = rng.random((len(accuracies), rows)) > np.array(accuracies)[:, None]
    target, values = target.repeat(copies), (target ^ wrong).repeat(copies, axis=1)
    tests = [np.flatnonzero(rng.random(len(target)) < 0.35) for _ in range(10)]
    return target, tests, [Predictions(values[:, test]) for test in tests]


def table(study, metric):
    target, tests, predictions = study
    pairs = zip(tests, predictions, strict=True)
    return np.array([score(target[t], p, **TWO_CLASSES)[metric] for t, p in pairs]).T


def contest(study, metric="accuracy", groups=None, seed=0):
    target, tests, predictions = study
    classes = (2, 1) if METRICS[metric].task == "classification" else (0, None)
    scheme = SCHEMES["random" if groups is None else "group"]
    design = TestDesign(
        METRICS[metric], scheme, target, tests, 0.54, RowInfo(groups), *classes, seed
    )
    answers = [[each[model] for each in predictions] for model in range(len(predictions[0].values))]
    return design, [ScoredCandidate(design.scores(each), each, (0,), True) for each in answers]


def corrected(*study, **settings):
    """The expected score of the best. Without a baseline, it has no gain from more rows."""
    verdict = Verdict(*contest(*study, **settings), margin=0)
    return verdict.expected_score(verdict.ranking[0], trivial=np.nan)


def best_mean(study, metric="accuracy"):
    return table(study, metric).mean(axis=1).max()


@pytest.mark.parametrize("metric", ["accuracy", "f1"])
def test_the_selection_bias_is_taken_out(metric):
    studies = [guessers([0.8] * 20, 150, seed) for seed in range(30)]
    assert np.mean([best_mean(study, metric) for study in studies]) > 0.85
    estimates = [corrected(study, metric).estimate for study in studies]
    assert np.mean(estimates) == pytest.approx(0.8, abs=0.012)


def test_a_clear_winner_keeps_its_score_and_gets_the_binomial_interval():
    study = guessers([0.5, 0.8, 0.55], 1000)
    found = corrected(study)
    assert found.estimate == pytest.approx(best_mean(study), abs=1e-3)
    # Rows are tested unequally often, which costs about a tenth in precision.
    binomial = 2 * 1.96 * np.sqrt(0.8 * 0.2 / 1000)
    assert found.high - found.low == pytest.approx(1.1 * binomial, rel=0.1)


def test_whole_groups_are_drawn_so_that_copies_cannot_vouch_for_each_other():
    studies = [guessers([0.7] * 20, 40, seed, copies=10) for seed in range(20)]
    groups = np.arange(400) // 10
    assert np.mean([corrected(study).estimate for study in studies]) > 0.78
    by_group = [corrected(study, groups=groups).estimate for study in studies]
    assert np.mean(by_group) == pytest.approx(0.7, abs=0.03)


def test_the_lowest_error_wins():
    rng = np.random.default_rng(0)
    target = rng.normal(size=300)
    values = target + rng.normal(size=(2, 300)) * [[3], [1]]
    found = corrected((target, [np.arange(300)], [Predictions(values)]), "rmse")
    assert found.estimate == pytest.approx(np.sqrt(((values[1] - target) ** 2).mean()))
    assert 0.8 < found.low < found.estimate < found.high < 1.2


def test_the_seed_decides_the_draws():
    study = guessers([0.8] * 5, 100)
    assert corrected(study, seed=1) == corrected(study, seed=1) != corrected(study, seed=2)


def test_pooling_many_rows_into_fewer_units_keeps_the_answer(monkeypatch):
    study = guessers([0.8] * 5, 1500)
    plain = corrected(study)
    monkeypatch.setattr(bootstrap, "MAX_UNITS", 300)
    pooled = corrected(study)
    assert pooled != plain
    assert vars(pooled) == pytest.approx(vars(plain), abs=0.006)


@pytest.mark.parametrize(("metric", "precision"), [("accuracy", 1e-9), ("mcc", 0.005)])
def test_the_totals_score_a_resample_as_the_metric_does(metric, precision):
    target, (rows, *_), (predicted, *_) = guessers([0.8, 0.6], 1500)
    rng = np.random.default_rng(0)
    totals = bootstrap.totals_of(*contest((target, [rows], [predicted]), metric), rng)
    counts = totals.draw(rng)[:10]
    for found, times in zip(totals.scores(counts), counts.astype(int), strict=True):
        resample = Predictions(predicted.values.repeat(times, axis=1))
        wanted = score(target[rows].repeat(times), resample, **TWO_CLASSES)[metric]
        assert found == pytest.approx(wanted, abs=precision)


def test_the_interval_from_a_few_groups_stays_within_the_metrics_range():
    found = corrected(guessers([0.95], 60), groups=np.arange(60) % 3)
    assert found.low < found.estimate < found.high <= 1


def test_an_undefined_metric_or_a_single_unit_gives_no_score():
    target, tests, _ = study = guessers([0.8], 50)
    never = [Predictions(np.zeros((1, len(test)), int)) for test in tests]
    assert np.isnan(corrected((target, tests, never), "precision").estimate)
    assert np.isnan(corrected(study, groups=np.zeros(50, int)).estimate)
