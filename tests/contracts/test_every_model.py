"""What every Model in the table, and an outside class, must do."""

from dataclasses import replace

import numpy as np
import pytest

from runner._config.parse import parse_request
from runner._config.resolve import resolve_request
from runner._files import write_file
from runner._models.fitted import fit_candidates
from runner._models.table import MODELS
from runner._models.training import prepare_training
from runner._pipeline.bind import bind
from runner._records import to_document
from runner._store.model_files import load_fitted, model_files
from tests.support import customers

# A small grid of the settings that share a fit, for any model that has these keys.
AXES = {"C": "0.1,10", "depth": "2,4", "n_estimators": "10,20"}
TARGETS = {"classification": "churn", "many classes": "plan", "regression": "age"}
TRAIN, TEST = np.arange(200), np.arange(200, 300)


@pytest.fixture(params=[*MODELS, "hist_gb"])
def name(request):
    return request.param


@pytest.fixture(params=TARGETS)
def problem(request, name):
    model = MODELS.get(name)
    if model and request.param.replace("many classes", "classification") not in model.tasks:
        pytest.skip("it does not serve this task")
    words = (
        [f"{k}={v}" for k, v in AXES.items() if k in model.KEYS]
        if model
        else ["max_iter=4", "learning_rate=0.5"]
    )
    asked = parse_request([f"model={name}", *words], multirun=True)
    asked.asked["dataset"] = [{"path": None, "target": TARGETS[request.param]}]
    table = customers(300).assign(tier=lambda t: np.where(t.age > 50, t.plan, "none"))
    _, (problem,) = bind(resolve_request(asked), table)
    problem.candidates[0].model.prepare(print)
    return problem


def fit(problem, candidates, threads=1, dataset=None):
    training = prepare_training(dataset or problem.dataset, TRAIN, candidates[0], 7, threads)
    return fit_candidates(candidates, training), training


def numbers(predictions):
    return predictions.values if predictions.probabilities is None else predictions.probabilities


@pytest.mark.full_report
def test_the_contract(problem, tmp_path):
    dataset, last = problem.dataset, problem.candidates[-1]
    model, rows, truth = last.model, dataset.inputs.take(TEST), dataset.target[TEST]
    sharing = [
        c for c in problem.candidates if model.shared(c.settings) == model.shared(last.settings)
    ]
    together, training = fit(problem, sharing)
    predictors = [fitted.predictor for fitted in together]
    scored = model.predict_each(predictors, training.preprocessor.transform(rows), 1)
    close = {"rtol": model.tolerance, "atol": model.tolerance}

    for place, (candidate, fitted) in enumerate(zip(sharing, together, strict=True)):
        predicted = fitted.predict(rows)
        # What is scored is what predicts, whatever shared its fit and on any number of threads.
        np.testing.assert_allclose(numbers(scored[place]), numbers(predicted), rtol=1e-9)
        ((alone,), _) = fit(problem, [candidate], threads=2)
        np.testing.assert_allclose(numbers(alone.predict(rows, 2)), numbers(predicted), **close)
        # It is saved exactly.
        for file, content in model_files(fitted, candidate, candidate.settings).items():
            write_file(tmp_path / file, content, durable=False)
        loaded = load_fitted(tmp_path, True, print)
        np.testing.assert_array_equal(numbers(loaded.predict(rows)), numbers(predicted))
        assert not loaded.predictor.warnings

    # A row's answer depends on no other row, and no rows have no answers.
    np.testing.assert_allclose(
        numbers(loaded.predict(rows.take(np.arange(len(TEST))[::-3]))),
        numbers(predicted)[::-3],
        **close,
    )
    assert len(loaded.predict(rows.take(TEST[:0])).values) == 0
    # It has learned something, and its probabilities are probabilities.
    if dataset.schema.classes:
        assert predicted.probabilities.shape == (len(TEST), len(dataset.schema.classes))
        np.testing.assert_allclose(predicted.probabilities.sum(axis=1), 1, rtol=1e-6)
        assert (predicted.values == truth).mean() > np.bincount(truth).max() / len(truth)
    else:
        assert np.mean((predicted.values - truth) ** 2) < truth.var()
    # What it shows fits the columns, and can be stored.
    effects = fitted.predictor.effects()
    assert effects is None or effects.shape[1] == len(training.preprocessor.names)
    shown = to_document(fitted.predictor.diagnostics(training))
    assert set(shown) <= {"curves", "out_of_bag", "tree"}
    # Rows outside training never reach the fit.
    features, target = dataset.features.copy(), dataset.target.copy()
    features[TEST], target[TEST] = np.nan, target[0]
    blind, _ = fit(problem, sharing, dataset=replace(dataset, features=features, target=target))
    np.testing.assert_array_equal(numbers(blind[-1].predict(rows)), numbers(predicted))


@pytest.mark.parametrize("kind", MODELS)
def test_its_yaml_gives_every_key_a_valid_default(kind):
    (candidate,) = resolve_request(parse_request([f"model={kind}"])).candidates
    assert candidate.model.kind == kind
    assert set(candidate.settings) <= set(MODELS[kind].KEYS)
    assert MODELS[kind].content and MODELS[kind].title != "other estimators"
