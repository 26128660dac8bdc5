"""linreg and l1_ratio as a user meets them, and the choice of models that nobody named."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn import linear_model
from sklearn.datasets import load_diabetes
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import runner
from tests.support import ROOT, customers_file, write

QUICK = "split.repeats=2", "save_model=none"


def houses():
    """A square metre is worth 2,000, a garden 15,000, and the number on the door nothing."""
    rng = np.random.default_rng(0)
    area, garden = rng.uniform(30, 200, 200).round(1), rng.random(200) < 0.5
    price = 2000 * area + 15_000 * garden + rng.normal(0, 100, 200)
    door, garden = rng.integers(1, 60, 200), np.where(garden, "yes", "no")
    pd.DataFrame({"area": area, "door": door, "garden": garden, "price": price}).to_csv(
        "houses.csv", index=False
    )
    return "dataset=houses.csv", "dataset.target=price", "dataset.keep=[area]", "split.repeats=3"


def models_of(run):
    return list(run.summary["model"].unique())


def test_a_numeric_target_gets_linreg_which_predicts_as_scikit_learn_does(sweep, cli):
    run = sweep("dataset=diabetes", "C=500", "l1_ratio=0.9", "split.repeats=2")
    X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    peer = linear_model.ElasticNet(500 / len(y), l1_ratio=0.9, tol=1e-12)
    wanted = make_pipeline(StandardScaler(), peer).fit(X, y).predict(X)
    assert (models_of(run), run.info["warnings"]) == (["linreg"], [])
    np.testing.assert_allclose(run.predict(X)["prediction"], wanted, 1e-8)
    assert cli("reproduce", "latest").status == 0


def test_each_data_set_gets_the_default_model_of_its_task(sweep):
    summary = sweep("dataset=iris,diabetes", *QUICK).summary
    assert dict(summary[["dataset", "model"]].values) == {"iris": "logreg", "diabetes": "linreg"}


@pytest.mark.parametrize("standardize", ["true", "false"])
@pytest.mark.full_report
def test_the_report_gives_coefficients_in_the_users_units(sweep, standardize):
    words = (*houses(), "l1_ratio=1", "C=10000", f"standardize={standardize}")
    sweep(*words)
    report = (sweep(*words).path / "report.md").read_text("utf-8")  # from the cache
    rows = [
        line.split(" | ")
        for line in report.partition("Coefficients")[2].replace(",", "").splitlines()
    ]
    per_unit = {row[0]: row[1].strip(" |") for row in reversed(rows) if len(row) > 1}
    assert float(per_unit["| area"]) == pytest.approx(2000, rel=0.01)
    assert float(per_unit["| garden = yes"]) == pytest.approx(15_000, rel=0.05)
    if standardize == "true":
        assert "The lasso dropped 1 of 3 columns: door." in report


@pytest.mark.full_report
def test_the_lasso_is_simpler_than_ridge_and_drops_a_column_only_for_all_classes(sweep):
    run = sweep("dataset=iris", "C=4", "l1_ratio=0,1", "margin=0.1", "split.repeats=3")
    assert run.info["problems"][0]["recommended"] == "logreg l1_ratio=1"
    report = (run.path / "report.md").read_text("utf-8")
    dropped = next(line for line in report.splitlines() if line.startswith("The lasso"))
    assert "sepal length" in dropped
    assert "petal length" not in dropped


def test_glob_leaves_out_what_cannot_run_here_and_a_named_model_is_refused(cli, sweep):
    write("mine/model/lacking.yaml", "regressor: no_such_package.Regressor\n")
    words = "--config-dir", "mine", "dataset=diabetes", *QUICK
    run = sweep(*words, "model=glob([l*reg,lacking])")
    notes = " ".join(run.info["warnings"])
    assert models_of(run) == ["linreg"]
    assert "model=lacking is left out: no_such_package is not installed." in notes
    assert "model=logreg cannot do regression" in notes
    assert "Cannot import" in cli(*words, "model=linreg,lacking", "-m").text


def test_a_table_too_wide_for_one_hot_coding_goes_to_the_other_models(cli, monkeypatch):
    monkeypatch.setattr("runner._data.encoders.categories.MAX_ONE_HOT_COLUMNS", 2)
    done = cli(*customers_file(), "model=mlp,tree", "-m", "--dry-run", "--json")
    assert done.json["problems"][0]["candidates"] == ["tree"]
    assert "left out: One-hot coding" in done.json["warnings"][-1]
    with pytest.raises(runner.DataError, match="One-hot coding"):
        runner.run([*customers_file(), "model=mlp", "tracking=none"])


@pytest.mark.slow
def test_ridge_needs_neither_numba_nor_scikit_learn(here):
    runs = [[*words, "tracking=none", *QUICK] for words in (houses(), customers_file())]
    script = f"""if True:
        import sys, warnings
        sys.path.insert(0, {str(ROOT)!r})
        import runner
        warnings.simplefilter("ignore")
        print([runner.run(words).summary.model[0] for words in {runs!r}])
        print(sorted({{"numba", "sklearn"}} & set(sys.modules)))
    """
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.splitlines() == ["['linreg', 'logreg']", "[]"], done.stderr
