"""Running one Job: preprocess, fit, predict and score."""

import logging
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from runner._analysis.metrics import score
from runner._analysis.predictions import Predictions
from runner._data.dataset import Dataset
from runner._data.preprocessing import learn_preprocessor
from runner._data.schema import Schema
from runner._execution.job import Job, Result
from runner._models.base import Fit, FitFailed, Model, Output, Training
from runner._threads import preparing_with

_log = logging.getLogger(__name__)
_BATCH_NUMBERS = 400_000  # small Fits are scored together, which is far cheaper than one by one


def evaluate(dataset: Dataset, job: Job, threads: int) -> list[Result]:
    """A Result for each of the Job's settings. A fit that fails never raises."""
    results: dict[int, Result] = {}
    try:
        _evaluate_into(results, dataset, job, threads)
    except Exception as error:
        _log.debug("A fit of %s failed", job.model.name, exc_info=True)
        failure = Result(failure=reason_for(error))
        return [results.get(position, failure) for position in range(len(job.grid))]
    return [results[position] for position in range(len(job.grid))]


def reason_for(error: BaseException) -> str:
    text = " ".join(str(error).split())[:500]
    return text if isinstance(error, FitFailed) else f"{type(error).__name__}: {text}"


def prepare_training(
    dataset: Dataset, rows: np.ndarray, model: Model, standardize: bool, seed: int, threads: int
) -> Training:
    encoding = model.encoding
    with preparing_with(threads):
        learned = learn_preprocessor(dataset, rows, encoding=encoding, standardize=standardize)
        features = learned.transform(dataset.features, rows)
    return Training(features, dataset.target[rows], dataset.schema, learned, seed, threads)


def _evaluate_into(results: dict[int, Result], dataset: Dataset, job: Job, threads: int) -> None:
    split = job.split
    training = prepare_training(dataset, split.train, job.model, job.standardize, job.seed, threads)
    with preparing_with(threads):
        test = training.preprocessor.transform(dataset.features, split.test)
    truth = dataset.target[split.test]
    room = max(1, _BATCH_NUMBERS // (len(split.train) * max(len(dataset.schema.classes), 1)))
    batch: dict[int, Fit] = {}
    for position, fit in job.model.fit(job.grid, training, test, job.exhibit):
        if isinstance(fit, FitFailed):
            results[position] = Result(failure=reason_for(fit))
            continue
        batch[position] = fit
        if len(batch) == room:
            results.update(_scored(batch, training, truth))
            batch = {}
    results.update(_scored(batch, training, truth))


def _scored(batch: dict[int, Fit], training: Training, truth: np.ndarray) -> dict[int, Result]:
    fits, schema = list(batch.values()), training.schema
    tested = _scores([fit.test for fit in fits], truth, schema, "")
    trained = _scores([fit.train for fit in fits], training.target, schema, "train_")
    left_out = _out_of_bag_scores(fits, training)
    results = {}
    for index, (position, fit) in enumerate(batch.items()):
        shares = fit.test.probabilities
        results[position] = Result(
            scores={**tested[index], **trained[index], **left_out[index], "fit_time": fit.seconds},
            values=fit.test.values.astype("int16" if schema.classes else "float64"),
            # Scores use full precision; the stored copy is for charts and resampling.
            probabilities=None if shares is None else shares.astype("float32"),
            effects=None if fit.effects is None else fit.effects.astype("float64"),
            columns=tuple(training.preprocessor.names),
            exhibits=fit.exhibits,
            warnings=fit.warnings,
            converged=fit.converged,
        )
    return results


def _out_of_bag_scores(fits: Sequence[Fit], training: Training) -> list[dict[str, float]]:
    by_rows: dict[bytes, dict[int, Output]] = defaultdict(dict)
    for index, fit in enumerate(fits):
        if fit.out_of_bag is not None and fit.voted is not None and fit.voted.any():
            by_rows[fit.voted.tobytes()][index] = fit.out_of_bag
    found: dict[int, dict[str, float]] = {}
    for voted, outputs in by_rows.items():
        truth = training.target[np.frombuffer(voted, dtype=bool)]
        scores = _scores(list(outputs.values()), truth, training.schema, "oob_")
        found.update(zip(outputs, scores, strict=True))
    return [found.get(index, {}) for index in range(len(fits))]


def _scores(
    outputs: Sequence[Output], truth: np.ndarray, schema: Schema, prefix: str
) -> list[dict[str, float]]:
    if not outputs:
        return []
    shares = [output.probabilities for output in outputs if output.probabilities is not None]
    predictions = Predictions(
        _stacked([output.values for output in outputs]), _stacked(shares) if shares else None
    )
    by_metric = score(truth, predictions, n_classes=len(schema.classes), positive=schema.positive)
    names = [prefix + name for name in by_metric]
    rows = np.array(list(by_metric.values())).T.tolist()
    return [dict(zip(names, row, strict=True)) for row in rows]


def _stacked(arrays: Sequence[np.ndarray]) -> np.ndarray:
    return arrays[0][None] if len(arrays) == 1 else np.stack(arrays)
