"""LightGBM, XGBoost and CatBoost. These skip where a library is absent; .ci/run installs them."""

import numpy as np
import pandas as pd
import pytest

import runner
from tests.support import customers, customers_file, stored_splits, stored_table

CLASSES = {"lightgbm": "LGBM", "xgboost": "XGB", "catboost": "CatBoost"}
QUIET = {"lightgbm": {"verbose": -1}, "catboost": {"verbose": 0, "allow_writing_files": False}}
SEEDS = {"lightgbm": "random_state", "xgboost": "random_state", "catboost": "random_seed"}
THREADS = {"lightgbm": "n_jobs", "xgboost": "n_jobs", "catboost": "thread_count"}
FEW = ("n_estimators=15", "split.repeats=2")


@pytest.fixture(params=CLASSES)
def name(request):
    pytest.importorskip(request.param)
    return request.param


def direct(name, task, table, rows, target):
    """The library's own way with categories, and the inputs that it then takes."""
    inputs, settings = table.drop(columns=["id", target]), QUIET.get(name, {})
    texts = list(inputs.select_dtypes(exclude="number"))
    if name == "catboost":
        settings = {**settings, "cat_features": texts}
    else:
        inputs = inputs.astype(dict.fromkeys(texts, "category"))
    if name == "xgboost":
        settings = {"enable_categorical": True}
    made = getattr(pytest.importorskip(name), CLASSES[name] + task)
    answers = table[target] if task == "Regressor" else table[target].factorize(sort=True)[0]
    model = made(n_estimators=15, **{SEEDS[name]: 3}, **settings)
    return model.fit(inputs.iloc[rows], answers[rows]), inputs


@pytest.mark.parametrize("target", ["churn", "plan", "age"])
def test_it_predicts_as_a_direct_call_does(sweep, name, target):
    words = (customers_file()[0], f"dataset.target={target}", f"{SEEDS[name]}=3")
    run, task = (
        sweep(*words, f"model={name}", *FEW),
        "Regressor" if target == "age" else "Classifier",
    )
    (train, test), table = stored_splits(run)[1], customers()
    stored = stored_table(run, "predictions").query("split == 1")
    for rows, asked, ours in (
        (train, test, stored.filter(regex="^p_" if task == "Classifier" else "predicted")),
        (table.index, table.index, run.predict(table).iloc[:, int(task == "Classifier") :]),
    ):
        model, inputs = direct(name, task, table, rows, target)
        theirs = getattr(model, "predict_proba", model.predict)(inputs.iloc[asked])
        np.testing.assert_allclose(np.squeeze(ours.to_numpy()), theirs, rtol=1e-6)


def test_categories_are_not_taken_for_ordered_numbers(sweep, name):
    codes = np.arange(1200) % 24
    pd.DataFrame({"shop": [f"s{c:02}" for c in codes], "y": codes % 2}).to_csv("t.csv", index=False)
    small = {"lightgbm": "num_leaves=2", "xgboost": "max_depth=1", "catboost": "depth=1"}[name]
    words = ("dataset=t.csv", "dataset.target=y", "save_model=none", small)
    assert sweep(*words, f"model={name}", *FEW).summary["accuracy"].item() == 1


def test_it_is_silent_and_predicts_without_trust(here, name, capfd):
    from runner._cli.main import main

    words = [*customers_file(), f"model={name}", *FEW, f"{THREADS[name]}=1", "tracking=none"]
    run = runner.run([*words, "dataset.drop=[id]"])
    assert capfd.readouterr() == ("", "")
    assert run.summary["note"].isna().all()
    assert sorted(path.name for path in here.iterdir()) == ["customers.csv", "outputs"]
    customers(5).assign(plan=["new", None, "plus", "plus", "basic"]).to_csv("new.csv", index=False)
    assert main(["predict", "latest", "new.csv"]) == 0
    assert len(capfd.readouterr().out.splitlines()) == 6


def test_it_stops_early_on_its_training_rows(sweep, name):
    words = (*customers_file(rows=400), f"model={name}", "learning_rate=0.3", "split.repeats=2")
    run = sweep(*words, "n_estimators=auto,300", "metric=log_loss")
    loss = run.summary.set_index("n_estimators")["log_loss"]
    assert loss["auto"] < 0.9 * loss[300]
    assert run.summary["note"].isna().all()
    assert (run.model.predict(customers()) == customers()["churn"]).mean() > 0.7


@pytest.mark.parametrize("library", ["xgboost", "catboost"])
def test_scale_pos_weight_favours_the_positive_class_wherever_it_sorts(sweep, library):
    pytest.importorskip(library)
    frame = customers(600)
    frame["churn"] = np.where((frame["churn"] == "yes") & (frame["spend"] > 40), "fraud", "ok")
    frame.to_csv("fraud.csv", index=False)
    words = ("dataset=fraud.csv", "dataset.target=churn", "metric=recall", "split.repeats=2")
    run = sweep(*words, f"model={library}", "n_estimators=10", "scale_pos_weight=1,30")
    recalls = run.summary.set_index("scale_pos_weight")["recall"]
    assert recalls[30] > recalls[1]


def test_lightgbms_subsample_has_an_effect(sweep):
    pytest.importorskip("lightgbm")
    run = sweep("model=lightgbm", "n_estimators=5", "subsample=0.5,1", "split.repeats=2")
    assert run.summary["log_loss"].nunique() == 2
