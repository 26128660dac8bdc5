from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from benchmarks.calibration import SCENARIOS, calibrate
from runner._data.row_info import RowInfo
from runner._data.splits import SCHEMES
from runner._evaluation.baseline import baseline, beats
from runner._evaluation.design import ScoredCandidate, TestDesign
from runner._evaluation.metrics import METRICS, score
from runner._evaluation.verdict import Verdict
from runner._predictions import Predictions

pytestmark = pytest.mark.filterwarnings("error")

ROWS = 600
CLASSES = (np.arange(ROWS) % 3 == 0).astype(int)
NUMBERS = np.random.default_rng(0).normal(size=ROWS)


def make_design(metric="accuracy", scheme="random", splits=20, groups=None, unit=1.0):
    rng = np.random.default_rng(0)
    tests = [np.sort(rng.permutation(ROWS)[:200]) for _ in range(splits)]
    if scheme == "time":
        tests = np.split(np.arange(ROWS // 2, ROWS), splits)
    if METRICS[metric].task == "regression":
        return TestDesign(
            METRICS[metric],
            SCHEMES[scheme],
            NUMBERS * unit,
            tests,
            0.5,
            RowInfo(groups),
            0,
            None,
            0,
        )
    return TestDesign(
        METRICS[metric], SCHEMES[scheme], CLASSES, tests, 0.5, RowInfo(groups), 2, 1, 0
    )


def candidate(design, values, complexity=0, converged=True):
    """One that predicts `values` for the rows, whichever Split they are tested in."""
    task = {"n_classes": design.n_classes, "positive": design.positive}
    scores = [
        score(design.target[rows], Predictions(values[None, rows]), **task)[design.metric.name][0]
        for rows in design.tests
    ]
    by_split = [Predictions(values[rows]) for rows in design.tests]
    return ScoredCandidate(np.array(scores), by_split, (complexity,), converged)


def erring(first, count):
    """The classes, wrong on a run of rows."""
    return CLASSES ^ np.isin(np.arange(ROWS), np.arange(first, first + count))


def close_candidates(design):
    """The best is the most complex, the next is about 0.02 behind, and the simplest is poor."""
    runs = {0: (200, 200), 2: (0, 60), 1: (100, 72)}
    return [candidate(design, erring(*run), complexity) for complexity, run in runs.items()]


def verdicts(judgement):
    return [standing.verdict for _, standing in sorted(judgement.standings.items())]


def trivial(design):
    return baseline(design, [np.setdiff1d(np.arange(ROWS), test) for test in design.tests])[1]


@pytest.mark.parametrize(("scheme", "splits"), [("random", 20), ("holdout", 1)])
def test_positions_refer_to_the_entrants_as_given(scheme, splits):
    design = make_design(scheme=scheme, splits=splits)
    candidates = close_candidates(design)
    judgement = Verdict(design, candidates, margin=0)
    assert verdicts(judgement) == ["worse", "best", "tied"]
    assert (judgement.ranking, judgement.recommended) == ([1, 2, 0], 1)
    for position, standing in judgement.standings.items():
        assert standing.low < candidates[position].scores.mean() < standing.high


@pytest.mark.parametrize(("margin", "recommended"), [(0.005, 1), (0.05, 2), (1, 2)])
def test_the_simplest_tied_entrant_within_the_margin_is_recommended(margin, recommended):
    design = make_design()
    assert Verdict(design, close_candidates(design), margin).recommended == recommended


def test_a_candidate_that_did_not_converge_gives_way_to_one_that_did():
    design = make_design()
    poor, best, simpler = close_candidates(design)
    assert Verdict(design, [poor, best, replace(simpler, converged=False)], 0.05).recommended == 1


def test_between_equal_scores_the_simplest_is_best():
    design = make_design()
    judgement = Verdict(design, [candidate(design, erring(0, 50), rank) for rank in (3, 1, 2)], 0)
    assert verdicts(judgement) == ["tied", "best", "tied"]
    assert judgement.ranking == [1, 2, 0]


@pytest.mark.parametrize("unit", [1e-20, 1, 1e20])
def test_the_margin_on_an_error_is_relative_and_units_do_not_matter(unit):
    design = make_design("rmse", unit=unit)
    signs = np.where(np.arange(ROWS) % 2, 1.0, 0.0)
    errors = [3 + signs, 1.04 * (1 - signs), signs]
    candidates = [
        candidate(design, design.target + unit * e, rank) for rank, e in enumerate(errors)
    ]
    assert Verdict(design, candidates, 0.01).ranking == [2, 1, 0]
    assert [Verdict(design, candidates, margin).recommended for margin in (0.01, 0.1)] == [2, 1]


def test_an_interval_stays_within_the_metrics_range():
    design = make_design()
    standing = Verdict(design, [candidate(design, erring(0, 1))], 0).standings[0]
    assert standing.low < standing.high == 1


def test_a_flawless_score_is_not_taken_for_certainty():
    design = make_design(scheme="holdout", splits=1)
    judgement = Verdict(design, [candidate(design, CLASSES)], 0)
    exact_binomial = pytest.approx(0.9817, abs=1e-4)  # no mistake in 200 rows
    assert judgement.standings[0].low == exact_binomial
    assert judgement.expected_score(0, np.nan).low == exact_binomial


def test_a_candidate_scored_on_a_few_lucky_splits_ranks_last():
    design = make_design()
    lucky = replace(candidate(design, CLASSES), scores=np.array([1, 1] + [np.nan] * 18))
    assert Verdict(design, [lucky, *close_candidates(design)], 0).ranking == [2, 3, 1, 0]


@pytest.mark.parametrize(
    "settings",
    [
        {"scheme": "time", "splits": 5},
        {"scheme": "time", "splits": 1},
        {"scheme": "group", "splits": 1, "groups": np.arange(ROWS) // 5},
    ],
)
def test_windows_blocks_of_time_and_the_groups_of_one_split_give_a_verdict(settings):
    design = make_design(**settings)
    rng = np.random.default_rng(0)
    candidates = [
        candidate(design, CLASSES ^ (rng.random(ROWS) < rate)) for rate in (0.4, 0.1, 0.1)
    ]
    judgement = Verdict(design, candidates, margin=0)
    assert verdicts(judgement)[0] == "worse"
    assert set(verdicts(judgement)[1:]) == {"best", "tied"}
    assert judgement.standings[1].low < 0.9 < judgement.standings[1].high


def test_under_time_splits_one_good_spell_does_not_vouch_for_itself():
    design = make_design(scheme="time", splits=5)
    candidates = [candidate(design, erring(300 + 60 * window, 60 - window)) for window in range(5)]
    as_rows = replace(design, scheme=SCHEMES["kfold"])
    by_time, by_row = Verdict(design, candidates, 0), Verdict(as_rows, candidates, 0)
    assert by_time.expected_score(by_time.ranking[0], np.nan).estimate < 0.65
    assert by_row.expected_score(by_row.ranking[0], np.nan).estimate > 0.7


def test_few_groups_widen_the_intervals():
    few, many = (make_design(groups=np.arange(ROWS) % groups) for groups in (4, 300))
    wide, narrow = (Verdict(t, close_candidates(t), 0).standings[1] for t in (few, many))
    assert wide.low < narrow.low


@pytest.mark.parametrize(("splits", "helps"), [(3, True), (20, False)])
def test_says_whether_more_splits_would_help(splits, helps):
    design = make_design(splits=splits)
    assert Verdict(design, close_candidates(design), 0).more_splits_help is helps


def test_the_baseline_learns_from_training_rows_only():
    target, rows = np.array([1, 1, 1, 0, 0, 0, 0, 1]), np.arange(8)

    def scored(name, n_classes):
        design = TestDesign(
            METRICS[name], SCHEMES["holdout"], target, [rows[4:]], 1, RowInfo(), n_classes, None, 0
        )
        return baseline(design, [rows[:4]])[1].scores[0]

    assert scored("accuracy", 2) == 0.25
    assert scored("roc_auc", 2) == 0.5
    assert scored("log_loss", 2) == pytest.approx(-np.log([0.25, 0.25, 0.25, 0.75]).mean())
    assert scored("mae", 0) == 0.75  # the median


@pytest.mark.parametrize("splits", [1, 20])
@pytest.mark.parametrize("metric", ["accuracy", "mcc", "precision"])
def test_skill_beats_the_baseline_and_guessing_does_not(metric, splits):
    design = make_design(metric, splits=splits)
    guesses = np.random.default_rng(1).permutation(CLASSES)
    assert beats(design, candidate(design, erring(0, 60)), trivial(design))
    assert not beats(design, candidate(design, guesses), trivial(design))


@pytest.mark.parametrize(("errors", "least", "most"), [(190, 0, 0.3), (60, 0.999, 1)])
def test_a_sampler_keeps_only_a_lead_that_luck_cannot_give(errors, least, most):
    design = make_design()
    each, floor = candidate(design, erring(0, errors)), trivial(design).scores.mean()
    typed, sampled = (
        Verdict(design, [replace(each, sampled=how)], None).expected_score(0, floor).estimate
        for how in (False, True)
    )
    assert least <= (sampled - floor) / (typed - floor) <= most


def test_a_lead_within_chance_does_not_beat_the_baseline():
    design = make_design()
    barely = candidate(design, erring(0, 190))
    assert barely.scores.mean() > trivial(design).scores.mean()
    assert not beats(design, barely, trivial(design))


@pytest.mark.parametrize(
    ("splits", "p_value", "passes"), [(20, 0.02, False), (20, 0.008, True), (3, 0.04, True)]
)
def test_a_winner_must_beat_the_baseline_clearly(splits, p_value, passes):
    design = make_design(splits=splits)
    floor = trivial(design)
    noise = stats.zscore(NUMBERS[:splits], ddof=1)
    lead = stats.t.isf(p_value, splits - 1) * np.sqrt(1 / splits + design.test_train_ratio)
    winner = replace(floor, scores=floor.scores + (lead + noise) / 100)
    assert beats(design, winner, floor) is passes


def test_calibration_holds_on_a_small_simulation():
    found = calibrate(SCENARIOS[0], tables=40)
    assert found.equal_called_worse <= 0.05
    assert found.weaker_caught >= 0.9
    assert abs(found.corrected_bias) < 0.01 < found.winner_bias
    assert min(found.interval_covers, found.corrected_covers) >= 0.9
