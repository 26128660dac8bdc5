"""Weights, exposure, quantiles and monotone effects, through the whole runner."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sklearn import metrics

import runner
from tests.support import write

pytestmark = [
    pytest.mark.usefixtures("here"),
    pytest.mark.filterwarnings("ignore::runner.RunnerWarning"),
]


def run_on(frame, *words):
    return runner.run(["dataset.target=y", "tracking=none", "split.repeats=3", *words], data=frame)


def policies(rows=3000, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 2)), columns=["age", "power"])
    frame["years"] = random.uniform(0.1, 1, rows)
    return frame.assign(y=random.poisson(frame["years"] * np.exp(-1 - 0.5 * frame["age"])))


def survey(rows=800):
    frame = policies(rows).drop(columns="years").assign(y=lambda t: (t.y > 0) * 1)
    return frame.assign(w=np.random.default_rng(1).gamma(2, 500, rows) * (1 + frame["y"]))


def test_relativities_and_their_intervals_equal_statsmodels():
    frame = policies()
    run = run_on(frame, "dataset.exposure=years", "C=0")
    ours = pd.read_csv(run.path / "coefficients.csv")
    inputs = sm.add_constant(frame[["age", "power"]])
    theirs = sm.GLM(frame["y"], inputs, sm.families.Poisson(), exposure=frame["years"]).fit(
        cov_type="HC0"
    )
    np.testing.assert_allclose(ours["coefficient"], theirs.params, atol=1e-6)
    np.testing.assert_allclose(
        ours[["relativity_low", "relativity_high"]][1:], np.exp(theirs.conf_int())[1:], rtol=1e-4
    )


@pytest.mark.parametrize(
    "model", ["linreg", "boost", "mlp", "forest min_samples_leaf=50", "hist_gb"]
)
def test_every_model_predicts_a_count_in_proportion_to_the_exposure(model):
    run, new = (
        run_on(policies(), "dataset.exposure=years", *f"model={model}".split()),
        policies(seed=1),
    )
    said = run.predict(new)
    np.testing.assert_allclose(said["prediction"], said["rate"] * new["years"])
    assert said["prediction"].min() >= 0
    assert said["prediction"].sum() == pytest.approx(new["y"].sum(), rel=0.15)


def test_weighted_scores_equal_scikit_learns():
    frame = survey()
    run = run_on(frame, "dataset.weight=w", "metric=roc_auc")
    said = run.predictions().query("split == 0")
    truth, weights = said["actual"], frame["w"].iloc[said["row"]]
    expected = {
        "roc_auc": metrics.roc_auc_score(truth, said["probability_1"], sample_weight=weights),
        "log_loss": metrics.log_loss(truth, said["probability_1"], sample_weight=weights),
        "f1": metrics.f1_score(truth, said["prediction"], sample_weight=weights),
    }
    assert run.scores.iloc[0][list(expected)].to_dict() == pytest.approx(expected)
    assert run.info["problems"][0]["features"] == ["age", "power"]


@pytest.mark.parametrize(
    "model", ["logreg", "boost", "mlp", "forest min_samples_leaf=50", "hist_gb max_iter=5"]
)
def test_weights_reach_the_fit_and_are_not_needed_to_predict(model):
    frame = survey(2000)
    run = run_on(frame, "dataset.weight=w", *f"model={model}".split())
    share = np.average(run.model.predict_proba(frame.drop(columns="w"))[:, 1], weights=frame["w"])
    assert share == pytest.approx(np.average(frame["y"], weights=frame["w"]), abs=0.04)


@pytest.mark.parametrize(
    ("change", "words", "message"),
    [
        ("w = w.where(index != 4, -1)", ["dataset.weight=w"], "row 5"),
        ("w = w", ["dataset.weight=w", "model=knn"], "weight"),
        ("y = y + power - w / 1000", ["loss=poisson"], "at least 0"),
        ("w = w", ["model=forest", "prepare.monotone={age:1}"], "monotone"),
    ],
)
def test_what_cannot_hold_is_refused_before_any_fit(here, change, words, message):
    with pytest.raises(runner.RunnerError, match=message):
        run_on(survey().eval(change, engine="python"), *words)
    assert not (here / "outputs").exists()


def amounts(seed):
    frame = policies(seed=seed).drop(columns="years")
    return frame.assign(y=np.random.default_rng(seed).gamma(2, np.exp(frame["age"] / 2)))


@pytest.mark.parametrize("model", ["linreg", "boost", "mlp", "forest min_samples_leaf=20"])
def test_a_quantile_covers_its_share_of_new_rows(model):
    run, new = run_on(amounts(3), "decision.quantile=0.8", *f"model={model}".split()), amounts(4)
    assert 0.76 <= (new["y"] <= run.model.predict(new)).mean() <= 0.84


def test_under_mae_an_amount_that_is_mostly_zero_is_no_worse_than_its_median():
    frame = policies().assign(y=lambda t: t.y * 1000 * t.years).drop(columns="years")
    run = run_on(frame, "metric=mae", "model=linreg,boost")
    assert (run.summary["mae"] < 1.02 * run.info["problems"][0]["baseline"]).all()


@pytest.mark.parametrize(
    "words",
    [
        "model=linreg",
        "model=boost prepare.derive=true",
        "model=linreg,boost search.ensemble=true save_model=ensemble",
    ],
)
def test_no_prediction_goes_against_a_monotone_column(words):
    frame = amounts(3).eval("y = y + 3 * sin(3 * power) + 3")
    run = run_on(frame, "prepare.monotone={power:-1}", *words.split())
    predictions = [
        run.predict(frame[:50].assign(power=frame["power"][:50] + step), force=True)["prediction"]
        for step in np.linspace(-2, 2, 15)
    ]
    assert np.diff(predictions, axis=0).max() <= 1e-12


def test_a_metric_and_a_step_come_from_yaml(sweep, cli):
    write(
        "conf/experiment/own.yaml",
        "metric: f2\nmetrics:\n  f2: {_target_: sklearn.metrics.fbeta_score, beta: 2}\n"
        "prepare:\n  step: {_target_: sklearn.decomposition.PCA, n_components: 3}\n",
    )
    words = ("experiment=own", "split.repeats=2", "explain.importance=false")
    run = sweep(*words, "--config-dir", "conf")
    said = run.predictions().query("split == 0")
    expected = metrics.fbeta_score(
        said["actual"], said["prediction"], beta=2, pos_label="malignant"
    )
    assert run.scores["f2"][0] == pytest.approx(expected)
    assert len(pd.read_csv(run.path / "coefficients.csv")) == 4
    trusted = "sklearn.decomposition.PCA,sklearn.metrics.fbeta_score"
    assert [cli("reproduce", "latest", *flags).status for flags in ([], ["--trust", trusted])] == [
        2,
        0,
    ]


@pytest.mark.parametrize(("name", "role"), [("sample_weight", "weight"), ("exposure", "exposure")])
def test_a_column_that_is_named_for_a_role_stops_the_run_until_it_is_settled(cli, name, role):
    random = np.random.default_rng(0)
    x, size = random.normal(size=200), random.uniform(0.2, 1, 200)
    table = pd.DataFrame({"x": x, name: size, "claims": random.poisson(size * np.exp(x))})
    table.to_csv("rows.csv", index=False)
    words = ("dataset=rows.csv", "dataset.target=claims", "--dry-run")
    stopped = cli(*words)
    assert stopped.status == 2
    for remedy in f"dataset.{role}={name}", f"dataset.keep=[{name}]", f"dataset.drop=[{name}]":
        assert remedy in stopped.text
        assert cli(*words, remedy).status == 0
    table.assign(**{name: size - 0.5}).to_csv("rows.csv", index=False)
    assert cli(*words).status == 0
