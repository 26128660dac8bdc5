"""Ways in which new rows, or a file in the way, could get a pass that they do not deserve."""

import stat
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score

import runner

QUICK = ("dataset=old.csv", "dataset.target=y", "split.repeats=5", "explain.importance=false")


@pytest.fixture
def checked(sweep, cli):
    def check(old, new, *words):
        old.to_csv("old.csv", index=False)
        new.to_csv("new.csv", index=False)
        run = sweep(*QUICK, *words)
        return run, cli("check", "latest", "new.csv", "--json").json

    return check


def survey(seed):
    """The heavy rows are easy to predict, and the light ones are noise."""
    random = np.random.default_rng(seed)
    x, w = random.normal(size=1500), random.choice([1.0, 10.0], 1500, p=[0.7, 0.3])
    return pd.DataFrame({"x": x, "w": w, "y": np.where(w > 1, x > 0, random.random(1500) < 0.5)})


def test_a_weighted_promise_is_held_against_a_score_of_its_kind(checked, cli):
    new = survey(1)
    run, found = checked(survey(0), new, "dataset.weight=w")
    expected = accuracy_score(new["y"], run.model.predict(new), sample_weight=new["w"])
    assert (found["score"]["score"], found["failures"]) == (pytest.approx(expected), [])
    assert f"{expected:.4f}" in cli("predict", "latest", "new.csv", "-o", "p.csv").text
    _, found = checked(survey(0), new.drop(columns="w"), "dataset.weight=w")
    unweighted = accuracy_score(survey(0)["y"], survey(0)["x"] > 0)
    assert found["score"]["reference"] == pytest.approx(unweighted, abs=0.02)
    assert not found["failures"]
    assert "not weighted" in found["warnings"][0]
    new.assign(w=new["w"].mask(new.index == 3)).to_csv("new.csv", index=False)
    assert "is missing in line 5" in cli("check", "latest", "new.csv").text


def reviews(seed, share):
    random = np.random.default_rng(seed)
    is_bad, words = random.random(600) < share, ["box", "cable", "day", "works", "size", "fit"]
    texts = [" ".join([*random.choice(words, 8), "awful" if bad else "great"]) for bad in is_bad]
    return pd.DataFrame({"review": texts, "y": is_bad ^ (random.random(600) < 0.1)})


@pytest.mark.parametrize(("share", "drifted"), [(0.3, []), (1.0, ["review"])])
def test_a_text_whose_content_changes_has_drifted(checked, share, drifted):
    _, found = checked(reviews(0, 0.3), reviews(1, share).drop(columns="y"))
    assert [each["column"] for each in found["drift"]] == drifted
    assert (bool(found["failures"]), found["untested"]) == (bool(drifted), "no_target")


def claims(seed, rate):
    random = np.random.default_rng(seed)
    x = random.normal(size=3000)
    return pd.DataFrame({"x": x, "y": random.poisson(rate * np.exp(x / 2))})


@pytest.mark.parametrize(("rate", "failures"), [(0.3, []), (0.15, ["total"])])
def test_a_count_that_has_halved_fails_although_its_deviance_falls(checked, rate, failures):
    assert checked(claims(0, 0.3), claims(1, rate))[1]["failures"] == failures


def test_labels_that_are_all_alike_are_no_pass(checked):
    old = claims(0, 0.1).assign(y=lambda frame: frame["y"] > 0)
    _, found = checked(old, claims(1, 0.1).assign(y=False))
    assert (found["score"], found["untested"], found["failures"]) == (None, "undefined", ["labels"])


def test_rows_that_equal_training_rows_by_chance_are_scored(checked):
    old, new = (claims(seed, 0.3).assign(x=lambda f: f["x"].round(3)) for seed in (0, 1))
    assert checked(old, new)[1]["score"]["rows"] == len(new)
    assert checked(old, old)[1]["score"] is None


def patients(seed, rows=400):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"kg": random.normal(70, 12, rows), "smokes": random.integers(0, 2, rows)})
    return frame.assign(y=frame["kg"] + 20 * frame["smokes"] + random.normal(size=rows))


@pytest.mark.parametrize(
    ("column", "change"),
    [
        ("kg", lambda kg: kg.mask(kg.index < 3, kg * 1000)),
        ("kg", lambda kg: kg * 0),
        ("kg", lambda kg: -kg),
        ("smokes", lambda smokes: smokes + 1),
    ],
    ids=["grams in a few rows", "zeros", "other sign", "recoded"],
)
def test_numbers_that_are_written_another_way_stop_a_prediction(sweep, cli, column, change):
    patients(0).to_csv("old.csv", index=False)
    sweep(*QUICK)
    patients(1).assign(**{column: lambda f: change(f[column])}).to_csv("new.csv", index=False)
    done = cli("predict", "latest", "new.csv")
    assert (done.status, done.out, f"'{column}'" in done.err) == (2, "", True)


def test_data_whose_last_column_is_called_prediction_is_not_replaced(sweep, cli):
    patients(0).rename(columns={"y": "prediction"}).to_csv("old.csv", index=False)
    patients(1).to_csv("new.csv", index=False)
    sweep(*QUICK, "dataset.target=prediction")
    before = Path("old.csv").read_bytes()
    assert cli("predict", "latest", "new.csv", "-o", "old.csv").status == 2
    assert Path("old.csv").read_bytes() == before
    for kept in ("--keep", "kg"), ():
        assert cli("predict", "latest", "new.csv", "-o", "ours.csv", *kept).status == 0


@pytest.mark.tracking_process
def test_what_mlflow_stores_of_a_private_file_is_private(cli):
    patients(0).to_csv("old.csv", index=False)
    Path("old.csv").chmod(0o600)
    assert cli(*QUICK).status == 0
    stored = [Path("outputs/mlflow.db"), *Path("outputs/mlartifacts").rglob("*")]
    stored = [path for path in stored if path.suffix != ".py"]  # our own code keeps its mode
    assert len(stored) > 10
    assert [path for path in stored if path.stat().st_mode & stat.S_IROTH] == []


def days(start, count, seed, warmer=0):
    random, dates = np.random.default_rng(seed), pd.date_range(start, periods=count)
    season = np.cos(2 * np.pi * dates.day_of_year / 365)
    temp = 10 - 12 * season + random.normal(0, 2, count) + warmer
    noise = random.normal(size=count).cumsum() + random.normal(0, 5, count)
    return pd.DataFrame({"date": dates, "temp": temp, "y": 200 + 10 * temp + noise})


@pytest.mark.parametrize(("warmer", "failures"), [(0, []), (10, ["drift"])])
def test_a_season_that_training_had_is_no_drift(checked, warmer, failures):
    july = days("2023-07-01", 31, 1, warmer).drop(columns="y")
    _, found = checked(days("2020-01-01", 1096, 0), july, "split=time", "split.column=date")
    assert found["failures"] == failures


def test_an_exposure_in_another_unit_stops_a_prediction_and_a_whole_year_does_not(sweep, cli):
    old = claims(0, 0.3).assign(years=np.random.default_rng(2).uniform(0.01, 1, 3000))
    old.to_csv("old.csv", index=False)
    model = sweep(*QUICK, "dataset.exposure=years").model
    assert model.predict(old.assign(years=1.0)).mean() > model.predict(old).mean()
    for rows in old.assign(years=old["years"] * 365), {"x": 0.1, "years": 200}:
        with pytest.raises(runner.DataError, match="'years' is about"):
            model.predict(rows)


def test_a_rival_without_probabilities_is_compared_by_its_labels(sweep, cli):
    old, new = (patients(seed).assign(y=lambda f: f["y"] > 80) for seed in (0, 1))
    old.to_csv("old.csv", index=False)
    new.to_csv("new.csv", index=False)
    weak = sweep(*QUICK, "metric=log_loss", "dataset.only=[smokes]")
    done = cli(
        "check", weak.name, "new.csv", "--against", sweep(*QUICK, "model=svm").name, "--json"
    )
    assert (done.json["comparison"]["metric"], done.json["failures"]) == (
        "accuracy",
        ["challenger"],
    )


def test_a_code_that_only_rows_without_a_target_had_is_missing_in_new_rows(sweep):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(20, 3, (200, 3)), columns=["a", "b", "y"])
    table["y"] += table["a"] + table["b"]
    table.loc[:19, ["a", "y"]] = -999
    table.to_csv("old.csv", index=False)
    run = sweep(*QUICK)
    pd.testing.assert_frame_equal(run.predict(table), run.predict(table.replace(-999, np.nan)))
