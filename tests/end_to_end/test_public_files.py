"""Every public file with a target, with only the options that it needs."""

import pytest

from benchmarks.accuracy import BREIMAN

FILES = {
    "wdbc.data": (569, "dataset.target=1"),
    "iris.data": (150, "dataset.target=4"),
    "breast-cancer-wisconsin.data": (699, "dataset.target=10", "dataset.drop=[0]"),
    "adult.data": (32561, "dataset.target=14"),
    "adult.test": (16281, "dataset.target=14"),
    "winequality-red.csv": (1599, "dataset.target=quality"),
    "titanic_train.csv": (891, "dataset.target=Survived"),
    "titanic.parquet": (891, "dataset.target=Survived"),
    "penguins.csv": (344, "dataset.target=species"),
    "pima-indians-diabetes.csv": (768, "dataset.target=8"),
    "german.data": (1000, "dataset.target=20"),
    "letter-recognition.data": (20000, "dataset.target=0"),
    "magic04.data": (19020, "dataset.target=10"),
    "binary.csv": (400, "dataset.target=admit"),
    "Telco-Customer-Churn.csv": (7043, "dataset.target=Churn"),
    "watermelon3_0_utf8bom.csv": (17, "dataset.target=好瓜"),
    "watermelon_3_gbk.csv": (17, "dataset.target=好瓜", "dataset.encoding=gbk"),
    "credit-g.arff": (1000, "dataset.target=class"),
    "vote.arff": (435, "dataset.target=Class"),
    "AirQualityUCI.csv": (8991, "dataset.target=C6H6(GT)", "dataset.keep=[PT08.S2(NMHC)]"),
    "AirQualityUCI.xlsx": (8991, "dataset.target=C6H6(GT)", "dataset.keep=[PT08.S2(NMHC)]"),
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.slow
def test_it_runs_with_both_models_and_predicts_its_own_rows(public_data, sweep, cli, name):
    rows, *options = FILES[name]
    path, quick = public_data / name, ("n_estimators=10", "split.repeats=2")
    run = sweep(f"dataset={path}", *options, "model=logreg,forest", *quick)
    (problem,) = run.info["problems"]
    assert problem["rows"] == rows
    models = {"forest"} if problem["task"] == "regression" else {"forest", "logreg"}
    assert set(run.summary["model"]) == models
    done = cli("predict", "latest", path, *(word for word in options if "encoding" in word))
    assert done.status == 0, done.err
    assert len(done.out.splitlines()) == 1 + (9357 if "Air" in name else rows)


@pytest.mark.parametrize("name", BREIMAN)
@pytest.mark.slow
def test_the_forest_is_near_breimans_error(public_data, sweep, name):
    published, options = BREIMAN[name]
    protocol = ("split.test_size=0.1", "split.repeats=40", "save_model=none")
    run = sweep(f"dataset={public_data / name}", *options, "model=forest", *protocol)
    assert 100 * (1 - run.summary["accuracy"].item()) == pytest.approx(published, abs=2.5)


@pytest.mark.slow
def test_the_forest_beats_c45_on_adults_own_test_file(public_data, sweep):
    files = (f"dataset={public_data}/adult.data", f"split.test_path={public_data}/adult.test")
    run = sweep(*files, "dataset.target=14", "split=holdout", "model=forest", "save_model=none")
    assert 1 - run.summary["accuracy"].item() < 0.1554
