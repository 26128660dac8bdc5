import re

import numpy as np
import pytest
from sklearn import metrics
from sklearn.calibration import calibration_curve

from runner._predictions import Predictions
from runner._report import curves
from runner._store.folder import read_run
from runner._store.tables import Tables


def sample(rows, decimals):
    rng = np.random.default_rng(rows)
    shares = rng.random(rows).round(decimals)
    return shares, rng.random(rows) < shares


@pytest.mark.parametrize(("rows", "decimals"), [(120, 9), (120, 1), (50_000, 9), (50_000, 3)])
def test_every_point_lies_on_scikit_learns_curves(rows, decimals):
    shares, truth = sample(rows, decimals)
    ours = curves.operating_points(shares, truth, np.ones(rows))
    false_rate, true_rate, thresholds = metrics.roc_curve(truth, shares, drop_intermediate=False)
    at = np.flatnonzero(np.isin(thresholds, ours.thresholds))
    assert ours.false_positive_rate == pytest.approx(false_rate[at])
    assert ours.recall == pytest.approx(true_rate[at])
    precision, _, ascending = metrics.precision_recall_curve(truth, shares)
    assert ours.precision == pytest.approx(precision[ascending.searchsorted(ours.thresholds)])

    assert len(at) <= 350
    area = np.trapezoid([0, *ours.recall], [0, *ours.false_positive_rate])
    assert area == pytest.approx(metrics.roc_auc_score(truth, shares), abs=1e-4)


@pytest.mark.parametrize(("rows", "decimals"), [(8, 9), (500, 1), (500, 9)])
def test_calibration_equals_scikit_learns(rows, decimals):
    shares, truth = sample(rows, decimals)
    ours = curves.calibration(shares, truth, np.ones(rows))
    observed, predicted = calibration_curve(truth, shares, n_bins=10)
    assert ours.observed == pytest.approx(observed)
    assert ours.predicted == pytest.approx(predicted)


def held_out(folder):
    run = read_run(folder)
    (problem,) = run.problems
    tables = Tables(run.problem_folder(problem))
    rows, own = tables.rows(), tables.predictions(problem.candidate(problem.recommended).position)
    truth = np.concatenate([rows.target[split.test] for split in rows.splits])
    pooled = Predictions.concatenate(list(own.values()))
    return truth, pooled.values, pooled.probabilities


@pytest.mark.parametrize("kind", ["descent", "forest"])
def test_the_confusion_matrix_shown_equals_scikit_learns(folder_of, blocks_of, kind):
    truth, predicted, _ = held_out(folder_of(kind))
    table = blocks_of(folder_of(kind))["Confusion matrix"]
    shown = [[int(cell.text) for cell in row.cells[1:]] for row in table.rows]
    run = read_run(folder_of(kind))
    tested = np.concatenate(
        [s.test for s in Tables(run.problem_folder(run.problems[0])).rows().splits]
    )
    expected = metrics.confusion_matrix(
        truth, predicted, sample_weight=1 / np.bincount(tested)[tested]
    )
    assert np.abs(shown - expected).max() < 1
    assert np.sum(shown) == len(set(tested))


def test_the_roc_curve_drawn_has_scikit_learns_area(make_run):
    folder = make_run("model=tree", "depth=1", "dataset.positive=benign")
    truth, _, shares = held_out(folder)
    paths = re.findall(
        r'<path d="([^"]*)"[^>]*stroke: #2563a8', (folder / "charts/1-roc.svg").read_text()
    )
    x, y = np.array(re.findall(r"[ML] (\S+) (\S+)", paths[0]), dtype=float).T
    area = np.trapezoid((y - y[0]) / (y[-1] - y[0]), (x - x[0]) / (x[-1] - x[0]))
    assert area == pytest.approx(metrics.roc_auc_score(truth == 0, shares[:, 0]), abs=1e-3)
