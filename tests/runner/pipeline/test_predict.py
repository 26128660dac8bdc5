import io
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import runner
from tests.support import customers, customers_file, write

FEW = "split.repeats=2"


def predicted(cli, *words):
    done = cli("predict", "latest", *words)
    assert done.status == 0, done.err
    return pd.read_csv(io.StringIO(done.out), float_precision="round_trip"), done


def test_the_saved_model_is_refitted_on_all_rows(sweep):
    table = customers()
    run = sweep(*customers_file(), "dataset.drop=[id,spend,plan]", "C=4", FEW)
    oracle = make_pipeline(StandardScaler(), LogisticRegression(C=0.25, tol=1e-12))
    oracle.fit(table[["age"]], table["churn"])
    ours = run.predict(table)
    np.testing.assert_allclose(ours.iloc[:, 1:], oracle.predict_proba(table[["age"]]), atol=1e-6)
    assert ours["prediction"].tolist() == oracle.predict(table[["age"]]).tolist()


def test_a_file_is_predicted_row_for_row_with_its_identifiers_and_scores(sweep, cli):
    run = sweep(*customers_file(), FEW)
    new = customers(50, seed=1).assign(id=[f"{n:04}" for n in range(50)], extra="ignored")
    new.loc[3, ["plan", "age"]] = "never seen", np.nan
    new[new.columns[::-1]].to_csv("new.csv", sep=";", decimal=",", index=False)
    done = cli("predict", run.name, "new.csv", "--keep", "id", "-o", "out.csv")
    written = pd.read_csv("out.csv", dtype={"id": str})
    assert list(written) == ["id", "prediction", "probability_no", "probability_yes"]
    assert written["id"].tolist() == new["id"].tolist()
    with pytest.warns(runner.RunnerWarning):
        np.testing.assert_allclose(written["probability_yes"], run.predict(new)["probability_yes"])
    assert f"accuracy {(written['prediction'] == new['churn']).mean():.4f}" in done.text
    assert "'never seen'" in done.text
    assert "'age' is missing in 1 row" in done.text


def test_a_missing_column_is_named_and_no_file_is_left(sweep, cli):
    sweep(*customers_file(), FEW)
    customers().drop(columns="spend").to_csv("new.csv", index=False)
    done = cli("predict", "latest", "new.csv", "-o", "out.csv")
    assert (done.status, Path("out.csv").exists()) == (2, False)
    assert "'spend'" in done.text
    assert "would replace" in cli("predict", "latest", "customers.csv", "-o", "customers.csv").text


def test_text_cannot_become_a_formula(sweep, cli):
    table = customers().replace({"churn": {"yes": "=1+1", "no": "@no"}})
    table = table.assign(id=["+cmd|x", "-5"] * 80).rename(columns={"id": "=id"})
    table.to_csv("=odd.csv", index=False)
    run = sweep("dataset==odd.csv", "dataset.target=churn", FEW)
    written, _ = predicted(cli, "=odd.csv", "--keep", "=id")
    assert set(written["prediction"]) == {"'=1+1", "'@no"}
    assert set(written["'=id"]) == {"'+cmd|x", "-5"}
    assert set(run.predict(table)["prediction"]) == {"=1+1", "@no"}
    assert pd.read_csv(run.path / "summary.csv")["dataset"].item() == "'=odd"


def test_regression_and_the_choice_of_problem_and_candidate(sweep, cli):
    data = (customers_file()[0], "dataset.target=age,churn", "dataset.drop=[id]")
    run = sweep(*data, "model=tree", "depth=1,4", "save_model=tree depth=4", FEW)
    assert [p["saved_model"] for p in run.info["problems"]] == ["tree depth=4"] * 2
    assert "--problem" in cli("predict", "latest", "customers.csv").text
    assert list(predicted(cli, "customers.csv", "--problem", "2")[0])[1] == "probability_no"
    run = sweep(data[0], "dataset.target=spend", "model=tree", "depth=2", FEW)
    written, done = predicted(cli, "customers.csv")
    error = np.sqrt(np.nanmean((written["prediction"] - customers()["spend"]) ** 2))
    assert (list(written), len(written)) == (["prediction"], 160)
    assert f"rmse {error:.2f}" in done.text


def test_the_refit_can_be_skipped(sweep):
    run = sweep("save_model=none", FEW)
    assert not (run.path / "model").exists()
    with pytest.raises(runner.StorageError, match="no saved model"):
        run.predict(customers())


@pytest.mark.parametrize(
    ("name", "change", "said"),
    [
        ("model/1/arrays.npz", lambda content: content[:-20], "damaged"),
        ("model/1/model.json", lambda content: content[:-20], "damaged"),
        ("model/1/model.json", lambda content: content.replace(b'"yes"', b'"yep"'), "damaged"),
        ("model/1/model.json", lambda c: c.replace(b'"format": ', b'"format": 9', 1), "newer"),
        ("run.json", lambda content: content.replace(b'"format": ', b'"format": 9'), "newer"),
        ("run.json", lambda content: content.replace(b'"finished"', b'"running"'), "unfinished"),
        ("problems/1/candidates.json", lambda content: b"[{}]", "damaged"),
    ],
)
def test_a_damaged_or_newer_file_gets_a_message(sweep, cli, name, change, said):
    run = sweep(*customers_file(), FEW)
    (run.path / name).write_bytes(change((run.path / name).read_bytes()))
    done = cli("predict", run.path, "customers.csv")
    assert (done.status, done.out) == (2, "")
    assert said in done.text


def test_a_run_holds_no_pickle(sweep):
    run = sweep("model=forest", "n_estimators=3", FEW)
    kinds = {path.suffix for path in run.path.rglob("*") if path.is_file()}
    assert kinds <= {".json", ".yaml", ".csv", ".parquet", ".npz", ".html", ".md", ".svg", ".bin"}
    with zipfile.ZipFile(run.path / "model/1/arrays.npz") as archive:
        for name in archive.namelist():
            assert not np.load(archive.open(name), allow_pickle=False).dtype.hasobject


def test_a_damaged_run_does_not_hide_later_ones(sweep):
    write(sweep(FEW).path / "run.json", "{")
    assert sweep(FEW).name == runner.load("latest").name


def test_titanic(public_data, sweep, cli):
    train = f"dataset={public_data / 'titanic_train.csv'}"
    sweep(train, "dataset.target=Survived", "model=logreg,forest", FEW)
    written, _ = predicted(cli, public_data / "titanic_test.csv", "--keep", "PassengerId,Sex")
    assert written["PassengerId"].tolist() == list(range(892, 1310))
    assert (written["prediction"] == (written["Sex"] == "female")).mean() > 0.75
