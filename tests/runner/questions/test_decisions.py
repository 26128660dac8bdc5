"""Whom should we call, and what is this worth, give or take?"""

import io

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import runner
from tests.support import customers, customers_file

COSTS = "decision.costs={fn:5,fp:1}"


@pytest.mark.full_report
def test_a_threshold_is_swept_without_fits_costed_and_saved(sweep, cli):
    words = (*customers_file(rows=600), "split.repeats=4", COSTS)
    sweep(*words)
    run = sweep(
        *words, "decision.threshold=0.5,0.15,auto", "save_model=logreg decision.threshold=0.15"
    )
    assert run.info["fitted"] == 0
    cost = run.summary.set_index("decision.threshold")["cost"]
    assert max(cost[0.15], cost["auto"]) < 0.8 * cost[0.5]
    said = run.predictions("logreg decision.threshold=0.15").query("split == 0")
    (_, fp), (fn, _) = metrics.confusion_matrix(
        said["actual"] == "yes", said["probability_yes"] >= 0.15
    )
    ours = run.scores.query("split == 0 and candidate.str.endswith('0.15')")["cost"].item()
    assert ours == pytest.approx((5 * fn + fp) / len(said))
    served = run.predict(customers(200, seed=1))
    assert ((served["prediction"] == "yes") == (served["probability_yes"] >= 0.15)).all()
    report = (run.path / "report.md").read_text("utf-8")
    for text in ("Of 1,000 rows", "Cost against the threshold", "Gains chart", "Calibration curve"):
        assert text in report
    assert cli("reproduce", "latest").status == 0


def test_precision_at_top_counts_the_likeliest_rows(sweep):
    run = sweep(*customers_file(rows=400), "split.repeats=1", "decision.top=0.5")
    top = run.predictions().nlargest(70, "probability_yes")
    assert run.summary["precision_at_top"].item() == pytest.approx((top["actual"] == "yes").mean())


def test_class_weights_move_the_labels_and_leave_true_probabilities(sweep):
    words = (*customers_file(rows=600), "split.repeats=4", "class_weight={yes:8,no:1}")
    run, new = sweep(*words), customers(2000, 1)
    assert (run.predict(new)["prediction"] == "yes").mean() > (new["churn"] == "yes").mean() + 0.1
    promised = run.predict(new)["probability_yes"].mean()
    assert promised == pytest.approx((new["churn"] == "yes").mean(), abs=0.04)


def houses(rows, seed):
    random = np.random.default_rng(seed)
    area = random.uniform(30, 300, rows)
    price = np.exp(10 + area / 100 + random.normal(0, 0.2, rows))
    return pd.DataFrame({"id": np.arange(rows), "area": area, "price": price})


@pytest.mark.parametrize("words", ["prepare.log_target=true", "model=forest min_samples_leaf=20"])
def test_intervals_cover_new_rows_and_widen_with_the_error(sweep, cli, words):
    houses(1200, 0).to_csv("train.csv", index=False)
    (new := houses(3000, 1)).drop(columns="price").to_csv("new.csv", index=False)
    run = sweep("dataset=train.csv", "dataset.target=price", "split.repeats=5", *words.split())
    done = cli("predict", "latest", "new.csv", "--keep", "id", "--interval", "0.9")
    out = pd.read_csv(io.StringIO(done.out))
    assert list(out) == ["id", "prediction", "prediction_low", "prediction_high"]
    assert 0.88 < new["price"].between(out["prediction_low"], out["prediction_high"]).mean() < 0.93
    width = out["prediction_high"] - out["prediction_low"]
    assert width[new["area"] > 250].mean() > 3 * width[new["area"] < 80].mean()
    np.testing.assert_allclose(run.predict(new, interval=0.9), out.iloc[:, 1:])
    assert "between 0 and 1" in cli("predict", "latest", "new.csv", "--interval", "90").text


def test_classes_have_no_interval(sweep):
    with pytest.raises(runner.ConfigError, match="numeric target"):
        sweep(*customers_file(), "split.repeats=1").predict(customers(), interval=0.9)


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("dataset=diabetes decision.threshold=0.3", "needs two classes"),
        ("dataset=iris decision.top=0.1", "needs two classes"),
        ("metric=cost", "needs decision.costs"),
        ("model=svm decision.calibrate=true", "needs probabilities"),
        ("prepare.log_target=true", "needs a number"),
        ("dataset=diabetes dataset.target=bmi prepare.without=agee", "Did you mean 'age'"),
        ("dataset=debts.csv dataset.target=price prepare.log_target=true", "is negative in"),
    ],
)
def test_a_bad_setting_is_refused_before_any_fit(here, cli, words, said):
    houses(50, 0).eval("price = price - 1e5").to_csv("debts.csv", index=False)
    done = cli(*words.split(), "tracking=none")
    assert (done.status, said in done.text) == (2, True), done.text
    assert not (here / "outputs").exists()
