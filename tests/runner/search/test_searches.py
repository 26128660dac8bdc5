"""Races, sampled searches and budgets, through the command line."""

import json
import time

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier

from runner._models.table import MODELS
from runner._report.setting_influence import influence
from runner._search.racing import stages
from runner._store.folder import read_run
from tests.support import customers_file, without_times, write

GRID = "C=0.001,0.01,0.1,1,3,10,30,100,300,1000,3000,10000"
RANGE = "C=tag(log,interval(0.001,1000))"
SMALL = ("dataset=wine", "metric=log_loss", "save_model=none")


def facts(run):
    return json.loads((run.path / "run.json").read_text())


@pytest.mark.parametrize("repeats", [4, 20])
def test_a_race_finds_the_grids_winner_with_half_the_fits(sweep, cli, repeats):
    words = (*SMALL, GRID, f"split.repeats={repeats}")
    race, grid = sweep(*words, "search=race"), sweep(*words)
    assert race.summary.candidate[0] == grid.summary.candidate[0]
    assert len(race.scores) <= len(grid.scores) / 2
    splits = race.scores.groupby("candidate").size()[race.summary.candidate].to_numpy()
    assert ((splits < repeats) == (race.summary.verdict == "dropped")).all()
    assert cli("reproduce", race.path).status == 0


def test_a_race_has_growing_stages_that_end_with_every_split():
    for splits in range(1, 200):
        ends = stages(splits)
        assert ends[-1] == splits and ends[0] >= 1 and (np.diff(ends) > 0).all()


@pytest.mark.parametrize("kind", ["tpe", "random"])
def test_samples_are_short_the_same_on_any_cores_and_extended_from_the_cache(sweep, cli, kind):
    words = (*SMALL, RANGE, f"search={kind}", "split.repeats=5")
    one = sweep(*words, "search.trials=16", "engine.workers=1", "cache=false")
    assert len(one.summary) == 16 and one.summary.C.between(0.001, 1000).all()
    assert all(float(f"{C:.2g}") == C for C in one.summary.C)
    fewer = sweep(*words, "search.trials=12", "engine.workers=2")
    two = sweep(*words, "search.trials=16", "engine.workers=2")
    assert facts(two)["reused"] == len(fewer.scores)
    assert two.scores.candidate.tolist() == one.scores.candidate.tolist()
    np.testing.assert_allclose(two.scores.log_loss, one.scores.log_loss, atol=1e-4)
    assert cli("reproduce", two.path).status == 0


def test_ranges_and_lists_of_an_outside_model_are_sampled(sweep):
    write("conf/model/near.yaml", "classifier: sklearn.neighbors.KNeighborsClassifier\np: 2")
    words = ("n_neighbors=int(interval(1,4))", "p=1,2", "--config-dir", "conf", "split.repeats=2")
    run = sweep(*SMALL, "model=near", "search=tpe", *words)
    tried = set(zip(run.summary.n_neighbors, run.summary.p, strict=True))
    assert tried == {(k, p) for k in (1, 2, 3, 4) for p in (1, 2)}


def test_the_best_sample_is_tried_without_each_column(sweep, cli):
    words = (RANGE, "search=random", "search.trials=4", "split.repeats=3", "prepare.without=each")
    run = sweep(*customers_file(), *words)
    assert set(run.summary["prepare.without"].dropna()) == {"age", "spend", "plan"}
    assert cli("reproduce", run.path).status == 0


class Slow(DummyClassifier):
    """A fit moves the test's clock on by some time for each row."""

    now, each = 0.0, 1e-3

    def fit(self, X, y):
        Slow.now += len(X) * Slow.each
        return super().fit(X, y)


@pytest.fixture
def slow(here, monkeypatch):
    monkeypatch.setattr(Slow, "now", 0.0)
    monkeypatch.setattr("sklearn.dummy.Slow", Slow, raising=False)
    for clock in ("time", "monotonic", "perf_counter"):
        start = getattr(time, clock)()
        monkeypatch.setattr(time, clock, lambda start=start: start + Slow.now)
    write("conf/model/slow.yaml", "classifier: sklearn.dummy.Slow\nrandom_state: 0")
    return "model=slow", "--config-dir", "conf", "engine.workers=1"


def test_a_budget_holds_says_what_it_cut_and_a_larger_one_goes_on(cli, slow):
    words = (*slow, "dataset=wdbc", "random_state=range(0,30)", "split.repeats=4", "tracking=none")
    short = cli(*words, "-m", "--json", "search.budget=6")
    assert 4 < Slow.now <= 6 * 1.15
    assert "s left" in short.text and "best so far" in short.text
    assert "of the 30 candidates could be tried" in short.text
    assert short.json["problems"][0]["saved_model"]
    longer = cli(*words, "-m", "--json", "search.budget=100")
    assert longer.json["reused"] == short.json["fitted"]
    assert longer.json["reused"] + longer.json["fitted"] == 30 * 4


def test_a_table_too_large_for_the_budget_is_learned_in_part(cli, slow, monkeypatch):
    monkeypatch.setattr(Slow, "each", 2e-4)
    done = cli(*customers_file(rows=60_000), *slow, "search.budget=10", "tracking=none", "--json")
    assert Slow.now <= 10 * 1.15
    assert "of the rows. Raise search.budget" in done.text
    assert "prepare.train_share" in done.json["problems"][0]["saved_model"]
    assert cli("reproduce", "latest", "--trust", "sklearn.dummy.Slow").status == 0


@pytest.fixture
def turns(sweep, monkeypatch):
    """The models of a portfolio, in the order in which a budget tries them."""

    def tried(data, portfolio, *words):
        fitted, names = [], [entry.split(",")[0] for entry in portfolio]
        for model in {MODELS[name] for name in names}:

            def noted(self, *given, fit=model.fit):
                fitted.append(self.kind)
                return fit(self, *given)

            monkeypatch.setattr(model, "fit", noted)
        listed = ",".join(f"{{model:{entry}}}" for entry in portfolio)
        words += (f"search.portfolio=[{listed}]", f"model={','.join(dict.fromkeys(names))}")
        words += ("search=random", "search.trials=1", "search.budget=1000", "engine.workers=1")
        sweep(f"dataset={data}", "metric=log_loss", "split.repeats=1", *words)
        return fitted[: len(portfolio)]

    return tried


@pytest.mark.parametrize(("data", "first"), [("wine", "boost"), ("digits", "tree")])
def test_with_many_classes_a_booster_waits_for_its_turn(turns, data, first):
    assert turns(data, ["boost", "tree"], "n_estimators=2", "depth=interval(1,3)")[0] == first


def test_a_model_that_is_far_behind_waits_for_its_turn(turns):
    portfolio = ["logreg,C:1", "tree,depth:1", "tree,depth:2", "logreg,C:2"]
    assert turns("wine", portfolio, RANGE) == ["logreg", "tree", "logreg", "tree"]


def test_a_budget_that_is_ample_changes_nothing(sweep):
    words = (*SMALL, "model=tree", "depth=1,2,3", "split.repeats=3")
    plain, timed = sweep(*words), sweep(*words, "search.budget=1000")
    assert without_times(plain.scores).equals(without_times(timed.scores))


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["C=interval(1,2)"], "sample it with search=tpe"),
        (["search=tpe"], "nothing to sample"),
        (["search=tpe", "C=interval(2,1)"], "the lower first"),
        (["search=tpe", "C=tag(log,interval(0,1))"], "must start above 0"),
        (["search=tpe", "l1_ratio=interval(0,2)"], "l1_ratio=2 is not valid"),
        (["search=tpe", "C=interval(1,2)", "save_model=logreg"], "before a search has sampled"),
        (["search.trials=5"], "It belongs to search=random and search=tpe"),
        (["search.budget=0"], "seconds above 0"),
        (["search=race,grid", "-m"], "cannot be swept"),
        (["model=auto"], "experiment=auto"),
        (["search=tpe", "search.portfolio=[{model:logreg,depth:3}]"], "has no such key"),
    ],
)
def test_a_search_that_cannot_be_made_is_refused(cli, words, said):
    done = cli(*words, "tracking=none")
    assert done.status == 2 and said in done.text


def test_influence_tells_a_setting_that_matters_from_one_that_does_not():
    rng = np.random.default_rng(0)
    matters, idle = rng.random((2, 200))
    losses = (matters - 0.3) ** 2 + rng.normal(0, 0.01, 200)
    assert influence(matters.tolist(), losses) > 0.7
    assert influence(idle.tolist(), losses) < 0.05
    assert influence((matters > 0.6).tolist(), losses) > 0.5


@pytest.mark.parametrize("paused_fit", [1, 3, 6])
def test_a_pause_at_any_point_still_leaves_an_answer(cli, slow, monkeypatch, paused_fit):
    fits, usual = iter(range(1, 1000)), Slow.fit

    def fit(self, X, y):
        Slow.now += 100 * (next(fits) == paused_fit)
        return usual(self, X, y)

    monkeypatch.setattr(Slow, "fit", fit)
    words = (*slow, "random_state=range(0,6)", "search=race", "search.budget=8", "tracking=none")
    done = cli(*words, "split.repeats=4", "-m", "--json")
    assert (done.status, bool(done.json["problems"][0]["saved_model"])) == (0, True)


def test_each_data_set_keeps_its_ensemble_however_long_the_next_one_takes(sweep, slow):
    words = ("dataset=wdbc,wine", "model=logreg,tree,slow", *slow[1:], "random_state=range(0,60)")
    words += ("depth=3", "C=100", "metric=log_loss", "search.ensemble=true", "search.budget=6")
    run = sweep(*words, "split.repeats=3", "save_model=ensemble")
    assert len(read_run(run.path).problems[0].candidate("ensemble").members) > 1
