from dataclasses import replace

import pytest

from runner._checks.scores import gap, result_checks
from runner._evaluation.metrics import METRICS
from runner._execution.candidate_record import CandidateRecord
from runner._text.notices import sentence


def candidate(mean, verdict="worse", train=None, kind="logreg", metric="accuracy", **settings):
    return CandidateRecord(
        position=0, name=str(settings), model=kind, kind=kind, settings=settings, complexity=[0],
        code="", verdict=verdict, means={metric: mean, "train_score": train or mean}, stds={},
        low=0, high=1, p_value=1, converged=True, warnings=[],
        failure="diverged" if verdict == "failed" else None,
    )  # fmt: skip


def about_results(ranked, metric="accuracy", trivial=0.5, beats_trivial=True, instability=1):
    overfits = gap(ranked[0], ranked, METRICS[metric], trivial, instability)
    found = [*result_checks(ranked, METRICS[metric], None if beats_trivial else "mean"), *overfits]
    return {notice.code: sentence(notice) for notice in found}


def line(key, values, verdicts=("best", "tied", "worse")):
    """Candidates that differ in one setting, best first."""
    pairs = enumerate(zip(values, verdicts, strict=True))
    return [candidate(0.9 - rank / 50, verdict, **{key: value}) for rank, (value, verdict) in pairs]


def test_no_better_than_the_baseline_replaces_advice_about_the_grid():
    ranked = line("C", [10, 1, 0.1])
    assert list(about_results(ranked, beats_trivial=False)) == ["baseline"]
    assert list(about_results(ranked)) == ["edge"]


@pytest.mark.parametrize(
    ("key", "values", "advice"),
    [
        ("C", [10, 1, 0.1], "larger"),
        ("C", [1, 2, 3], "smaller"),
        ("depth", [2, 5, None], "smaller"),
    ],
)
def test_a_best_value_at_the_edge_says_which_way_to_go(key, values, advice):
    assert f"add {advice} values" in about_results(line(key, values))["edge"]


@pytest.mark.parametrize(
    "ranked",
    [
        line("C", [1, 10, 0.1]),
        line("C", [10, 1, 0.1], ["best", "tied", "tied"]),
        line("C", [0, 1, 10]),
        line("depth", [1, 2, 3]),
        line("depth", [8, None, 2]),
        line("depth", [None, 8, 2]),
        line("max_features", [20, "auto", 30]),
        line("alpha", [1, 0.1, 10], ["best", "worse", "failed"]),
        [candidate(0.9, "best", C=10), candidate(0.9, "tied", C=1), candidate(0.5, C=0.1)],
        [candidate(0.9, "best", C=10, tol=0.1), candidate(0.5, C=1, tol=0.2)],
    ],
    ids=[
        "inside", "all tied", "no penalty", "a stump", "inside no limit", "no limit", "a word",
        "next value failed", "a plateau", "two settings differ",
    ],
)  # fmt: skip
def test_an_edge_with_nothing_to_gain_beyond_it_is_not_mentioned(ranked):
    assert not about_results(ranked)


def test_a_large_gap_in_a_score_comes_with_the_models_own_remedy():
    assert "a larger C" in about_results([candidate(0.6, train=0.96)])["gap"]
    assert "a smaller depth" in about_results([candidate(0.6, train=1, kind="tree")])["gap"]
    assert not about_results([candidate(0.8, train=1)])
    assert not about_results([candidate(0.6, train=1)], instability=0.2)


@pytest.mark.parametrize(
    ("train", "test", "fires"), [(10, 80, True), (10, 60, False), (80, 95, False)]
)
def test_a_gap_in_an_error_must_be_large_beside_the_training_and_trivial_errors(train, test, fires):
    ranked = [candidate(test, train=train, metric="rmse")]
    assert ("gap" in about_results(ranked, "rmse", trivial=100)) is fires


def test_fits_that_did_not_converge_are_listed_with_their_reason():
    ranked = [candidate(0.9, "tied", C=strength) for strength in range(6)]
    assert not about_results(ranked)
    ranked[1:] = [replace(one, converged=False, warnings=["Raise max_iter."]) for one in ranked[1:]]
    message = about_results(ranked)["convergence"]
    assert message.startswith(ranked[1].name)
    assert message.endswith("and 2 more did not converge. Raise max_iter.")
