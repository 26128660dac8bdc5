"""All that a Run says describes the model that it saves."""

import json
import math

import numpy as np
import pandas as pd
import pytest

import runner
from tests.support import customers, customers_file

TWO_ANSWERS = ("C=10,30", "margin=0.05", "metric=f1", "decision.threshold=auto", "split.repeats=5")


def test_the_threshold_importances_and_predictions_are_the_saved_models(cli):
    done = cli(*TWO_ANSWERS, "save_model=best", "tracking=none", "-m")
    run = runner.load()
    (problem,) = run.info["problems"]
    assert problem["saved_model"] == problem["best"] != problem["recommended"]

    saved = json.loads((run.path / "model" / "1" / "model.json").read_bytes())
    assert problem["threshold"] == saved["decision"]["threshold"]
    assert f"probability of {problem['threshold']:.3g}" in done.text
    assert f"Use: {problem['best']}. Expect an f1" in done.text
    assert done.text.count("Expect") == 1
    assert run.summary.query("saved")["candidate"].tolist() == [problem["best"]]
    pd.testing.assert_frame_equal(run.predictions(), run.predictions(problem["best"]))

    cli("C=10", *TWO_ANSWERS[2:], "tracking=none")
    pd.testing.assert_frame_equal(run.importance, runner.load().importance)


@pytest.mark.full_report
def test_the_coefficients_give_the_saved_models_probabilities(sweep):
    customers().dropna().to_csv("rows.csv", index=False)
    run = sweep("dataset=rows.csv", "dataset.target=churn", "split.repeats=3")
    table = pd.read_csv(run.path / "coefficients.csv").set_index("column")
    weights, row = table["coefficient"], customers().dropna().iloc[:1]
    log_odds = weights["(intercept)"] + weights[f"plan = {row['plan'].item()}"]
    log_odds += weights["age"] * row["age"].item() + weights["spend"] * row["spend"].item()
    assert run.predict(row)["probability_yes"].item() == pytest.approx(
        1 / (1 + math.exp(-log_odds))
    )
    np.testing.assert_allclose(table["odds_ratio"], np.exp(weights))
    report = (run.path / "report.html").read_text("utf-8")
    assert f"{weights['age']:.4f}" in report and "odds ratio" in report


def test_the_answer_counts_the_rows_that_the_model_was_fitted_on(cli):
    done = cli(*customers_file(), "prepare.train_share=0.5", "split.repeats=2", "tracking=none")
    assert "after a fit on about 80 of the 160" in done.text
