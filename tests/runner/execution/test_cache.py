import shutil
from pathlib import Path

import pandas as pd
import pytest

import runner
from runner._execution import plan
from tests.support import ROOT, customers, customers_file, program, without_times

BASE = ("split.repeats=2", "save_model=none")


def counts(run):
    return run.info["fitted"], run.info["reused"]


def test_only_what_is_new_is_fitted(sweep):
    first = sweep("C=1,10", "split.repeats=2")
    again = sweep("C=1,10", "split.repeats=2")
    assert (counts(first), counts(again)) == ((4, 0), (0, 4))
    pd.testing.assert_frame_equal(first.scores, again.scores)
    assert counts(sweep("C=1,10,100", "split.repeats=2")) == (2, 4)
    grown = sweep("C=1,10,100", "split.repeats=3", "metric=f1")
    assert counts(grown) == (3, 6)
    fresh = sweep("C=1,10,100", "split.repeats=3", "metric=f1", "cache=false")
    assert counts(fresh) == (9, 0)
    pd.testing.assert_frame_equal(without_times(grown.scores), without_times(fresh.scores))


def test_a_forest_grid_grows_without_refitting(sweep):
    assert counts(sweep("model=forest", "depth=2", "n_estimators=3", *BASE)) == (2, 0)
    assert counts(sweep("model=forest", "depth=2,3", "n_estimators=3,5", *BASE)) == (6, 2)


@pytest.mark.parametrize(
    "change",
    [
        "C=2",
        "tol=1e-3",
        "class_weight=balanced",
        "standardize=false",
        "seed=1",
        "split.test_size=0.3",
        "split.stratify=false",
        "dataset.drop=[age]",
        "dataset.categorical=[age]",
        "dataset.positive=no",
    ],
)
def test_a_changed_setting_is_never_served_stale(sweep, change):
    data = customers_file()
    sweep(*data, *BASE)
    assert counts(sweep(*data, *BASE, change)) == (2, 0)


def test_the_datas_content_counts_and_its_place_does_not(sweep):
    sweep(*customers_file(), *BASE)
    assert counts(sweep(*customers_file("elsewhere.csv"), *BASE)) == (0, 2)
    edited = customers()
    edited.loc[150, "age"] += 1
    edited.to_csv("customers.csv", index=False)
    assert counts(sweep("dataset=customers.csv", "dataset.target=churn", *BASE)) == (2, 0)


def test_another_library_version_is_never_served_stale(sweep, monkeypatch):
    sweep(*BASE)
    installed = plan._runner_versions()
    monkeypatch.setattr(plan, "_runner_versions", lambda: {**installed, "numpy": "9.9"})
    assert counts(sweep(*BASE)) == (2, 0)


@pytest.mark.slow
def test_edited_source_is_never_served_stale_and_is_named_by_reproduce(sweep, here):
    first = sweep(*BASE)
    for name in ("runner", "algorithms", "conf"):
        shutil.copytree(ROOT / name, here / "copy" / name, ignore=shutil.ignore_patterns("*.nb?"))
    how = {"env": {"PYTHONPATH": str(here / "copy")}}
    assert program(*BASE, "tracking=none", "--json", **how).json["reused"] == 2
    with Path("copy/algorithms/_linear/fitting.py").open("a") as source:
        source.write(
            "\n_plain = fit_path\n"
            "def fit_path(X, y, k, C, **how): return _plain(X, y, k, [9 * c for c in C], **how)\n"
        )
    assert program(*BASE, "tracking=none", "--json", **how).json["reused"] == 0
    done = program("reproduce", first.path, **how)
    assert done.status == 1
    assert "the code of tabular-runner" in done.text


def test_a_failure_is_not_cached(cli):
    words = ("alpha=0.1,1e9", *BASE, "tracking=none", "-m", "--json")
    cli(*words)
    again = cli(*words).json
    assert (again["fitted"], again["reused"]) == (2, 2)


@pytest.mark.parametrize(
    "damage",
    [
        lambda content, other: b"",
        lambda content, other: content[:-9],
        lambda content, other: content[:99] + bytes([content[99] ^ 1]) + content[100:],
        lambda content, other: other,
    ],
)
def test_a_damaged_entry_is_fitted_again(sweep, damage):
    first = sweep(*BASE, "explain.importance=false")
    entry, other = sorted(Path("outputs/cache").rglob("*.entry"))
    entry.write_bytes(damage(entry.read_bytes(), other.read_bytes()))
    again = sweep(*BASE)
    assert counts(again) == (1, 1)
    pd.testing.assert_frame_equal(without_times(first.scores), without_times(again.scores))


def test_cache_false_stores_nothing(sweep):
    sweep("split.repeats=2", "cache=false")
    assert not Path("outputs/cache").exists()


def test_clean_frees_the_cache_and_a_run_does_not_need_it(sweep, cli):
    run = sweep(*customers_file(), "split.repeats=2")
    before = {path: path.read_bytes() for path in run.path.rglob("*") if path.is_file()}
    assert "takes" in cli("clean", "--dry-run").text
    assert list(Path("outputs/cache").rglob("*.entry"))
    assert "kB" in cli("clean").text
    assert not list(Path("outputs/cache").iterdir())
    assert cli("report", "latest").status == 0
    assert {path: path.read_bytes() for path in before} == before
    assert len(runner.load().predict(customers())) == 160
