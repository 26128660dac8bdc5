from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from runner._checks.data import data_checks
from runner._checks.scores import gap, result_checks
from runner._data.loading import load_dataset
from runner._data.splits import SplitOptions, make_splits
from runner._evaluation.metrics import METRICS
from runner._io.options import DatasetOptions
from runner._store.record import CandidateRecord

RANDOM = SplitOptions("random", repeats=3, test_size=0.35, stratify=True)
BY_PATIENT = replace(RANDOM, scheme="group", stratify=None, column="patient")


def table(rows=400, share=0.5):
    rng = np.random.default_rng(0)
    y = (rng.permutation(rows) < share * rows).astype(int)
    return pd.DataFrame({"a": y + rng.normal(size=rows), "b": rng.normal(size=rows), "y": y})


def about_data(frame, metric="accuracy", split=RANDOM):
    dataset = load_dataset(DatasetOptions("table", target="y"), split, frame)
    return dict(data_checks(dataset, make_splits(dataset, split, 0), metric, memorizes=True))


def candidate(mean, verdict="worse", train=None, kind="logreg", metric="accuracy", **settings):
    return CandidateRecord(
        position=0, name=str(settings), model=kind, kind=kind, settings=settings, complexity=[0],
        code="", verdict=verdict, means={metric: mean, "train_score": train or mean}, stds={},
        low=0, high=1, p_value=1, converged=True, warnings=[],
        failure="diverged" if verdict == "failed" else None,
    )  # fmt: skip


def about_results(ranked, metric="accuracy", trivial=0.5, beats_trivial=True, instability=1):
    overfits = gap(ranked[0], ranked, METRICS[metric], trivial, instability)
    return dict([*result_checks(ranked, METRICS[metric], beats_trivial), *overfits])


def line(key, values, verdicts=("best", "tied", "worse")):
    """Candidates that differ in one setting, best first."""
    pairs = enumerate(zip(values, verdicts, strict=True))
    return [candidate(0.9 - rank / 50, verdict, **{key: value}) for rank, (value, verdict) in pairs]


@pytest.mark.parametrize("name", ["wdbc", "iris", "wine", "digits", "diabetes"])
def test_the_built_in_data_sets_raise_nothing(name):
    dataset = load_dataset(DatasetOptions(name, builtin=name), RANDOM)
    metric = "accuracy" if dataset.schema.classes else "rmse"
    assert not list(data_checks(dataset, make_splits(dataset, RANDOM, 0), metric, memorizes=True))


def test_imbalance_matters_from_three_to_one_and_under_accuracy_only():
    assert "metric=balanced_accuracy" in about_data(table(share=0.25))["imbalance"]
    assert not about_data(table(share=0.26))
    assert not about_data(table(share=0.1), "balanced_accuracy")


@pytest.mark.parametrize(
    "leak",
    [
        lambda frame: frame.y + frame.b / 10,
        lambda frame: frame.y.map({0: "kept", 1: "lost"}),
        lambda frame: frame.b.where(frame.y == 1),
        lambda frame: frame.y * np.sign(frame.b) * 9 + frame.b,
    ],
    ids=["number", "category", "missing", "both tails"],
)
def test_a_column_that_gives_the_class_away_is_named(leak):
    frame = table()
    found = about_data(frame.assign(**{"paid (late)": leak(frame)}))
    assert "dataset.drop=['paid (late)']" in found["leak"]


def test_a_column_that_gives_a_number_away_is_named_and_a_strong_one_is_not():
    frame = table()
    assert "'a'" in about_data(frame.assign(y=np.exp(frame.a)), "rmse")["leak"]
    assert not about_data(frame.assign(y=frame.a + frame.b / 2), "rmse")


def test_neither_few_rows_nor_a_table_sorted_by_class_make_a_leak():
    assert not about_data(table(20).assign(b=lambda frame: frame.y + frame.b / 100))
    assert not about_data(table().assign(c=lambda frame: frame.b > 0).sort_values("y"))


def test_a_trait_of_a_group_is_no_leak_but_a_copy_of_its_target_is():
    visits = table(60).rename_axis("patient").reset_index().loc[np.arange(60).repeat(40)]
    visits["pulse"] = np.random.default_rng(0).normal(size=len(visits))
    assert not about_data(visits, split=BY_PATIENT)
    assert "'b'" in about_data(visits.assign(b=visits.y + visits.b / 100), split=BY_PATIENT)["leak"]


def test_copied_rows_are_noticed():
    frame = table()
    assert "duplicate" in about_data(pd.concat([frame, frame[:200]]))["duplicates"]
    assert not about_data(pd.concat([frame, frame[:2]]))


def test_copies_in_different_groups_get_their_own_remedy():
    frame = pd.concat([table()] * 2).assign(patient=np.arange(800) // 4)
    assert "one group" in about_data(frame, split=BY_PATIENT)["duplicates"]


def test_rows_that_repeat_by_chance_are_not_copies():
    frame = table()
    assert not about_data(frame.assign(a=frame.a > 0.5, b=frame.b > 0))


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
