"""Running one Job: prepare, fit, predict and score."""

import logging
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from runner._data.dataset import Dataset
from runner._data.row_info import RowInfo
from runner._data.schema import Schema
from runner._evaluation.metrics import score
from runner._execution.job import Job, Result
from runner._models.base import FitFailed
from runner._models.fitted import Fitted, fit_candidates
from runner._models.training import Training, prepare_training
from runner._predictions import Predictions
from runner._threads import preparing_with

_log = logging.getLogger(__name__)
_BATCH_NUMBERS = 12_000_000  # predictions held at once; a larger grid takes several passes


def evaluate(dataset: Dataset, job: Job, threads: int) -> list[Result]:
    """A Result for each of the Job's Candidates, or none if it is late. It never raises."""
    start = time.monotonic()
    if job.seconds <= 0:
        return []
    results: dict[int, Result] = {}
    failure = Result(failure="It was not fitted.")
    try:
        results.update(_results(dataset, job, threads, start + job.seconds))
    except Exception as error:
        if isinstance(error, TimeoutError) and time.monotonic() > start + job.seconds:
            return []
        _log.debug("A fit of %s failed", job.model.name, exc_info=True)
        failure = Result(failure=reason_for(error))
    for result in results.values():
        if not result.failure:
            result.scores["job_time"] = (time.monotonic() - start) / len(results)
    return [results.get(position, failure) for position in range(len(job.candidates))]


def reason_for(error: BaseException) -> str:
    """Return why a fit failed, in one short line."""
    text = " ".join(str(error).split())[:500]
    return text if isinstance(error, FitFailed) else f"{type(error).__name__}: {text}"


def _results(
    dataset: Dataset, job: Job, threads: int, deadline: float
) -> Iterator[tuple[int, Result]]:
    dataset = job.candidates[0].preparation.view(dataset)
    training = prepare_training(dataset, job.split.train, job.candidates[0], job.seed, threads)
    training = replace(training, deadline=deadline)
    sound: list[tuple[int, Fitted]] = []
    for position, outcome in enumerate(fit_candidates(job.candidates, training)):
        if isinstance(outcome, Fitted):
            sound.append((position, outcome))
        else:
            yield position, Result(failure=reason_for(outcome))
    with preparing_with(threads):
        test = training.preprocessor.transform(dataset.inputs, job.split.test)
    truth, row_info = dataset.target[job.split.test], dataset.row_info.take(job.split.test)
    room = max(1, _BATCH_NUMBERS // (len(training.target) * max(len(dataset.schema.classes), 1)))
    for start in range(0, len(sound), room):
        positions, fits = zip(*sound[start : start + room], strict=True)
        yield from zip(positions, _scored(fits, job, training, test, truth, row_info), strict=True)


def _scored(
    fits: Sequence[Fitted],
    job: Job,
    training: Training,
    test: np.ndarray,
    truth: np.ndarray,
    row_info: RowInfo,
) -> Iterator[Result]:
    """The Results of fits that are scored together, which is far cheaper than one by one."""
    predictors = [fitted.predictor for fitted in fits]
    restore = partial(training.scale.restore, exposure=training.row_info.exposure)
    tested = training.scale.restore(
        job.model.predict_each(predictors, test, training.threads), row_info.exposure
    )
    trained, out_of_bag = job.model.predict_training(predictors, training)
    on_test = _scores(tested, truth, row_info.weights, training.schema, "")
    on_training = _scores(
        restore(trained), training.actual, training.row_info.weights, training.schema, "train_"
    )
    left_out = _out_of_bag_scores(restore(out_of_bag), training) if out_of_bag else {}
    for index, predictor in enumerate(predictors):
        scores = {**on_test[index], **on_training[index], **left_out.get(index, {})}
        yield Result(
            scores={**scores, "fit_time": predictor.seconds},
            predictions=tested[index],
            effects=predictor.effects(),
            columns=training.preprocessor.names,
            diagnostics=predictor.diagnostics(training) if job.diagnose else {},
            learned=predictor.learned(),
            warnings=predictor.warnings,
            converged=predictor.converged,
            fitted=fits[index] if job.keeps_fits else None,
        )


def _out_of_bag_scores(stacked: Predictions, training: Training) -> dict[int, dict[str, float]]:
    by_rows: dict[bytes, list[int]] = defaultdict(list)
    for index, answered in enumerate(stacked.answered):
        if answered.any():
            by_rows[answered.tobytes()].append(index)
    found: dict[int, dict[str, float]] = {}
    for mask, indices in by_rows.items():
        rows = np.flatnonzero(np.frombuffer(mask, dtype=bool))
        own = stacked[np.array(indices)[:, None], rows]
        scores = _scores(
            own, training.actual[rows], training.row_info.weights_of(rows), training.schema, "oob_"
        )
        found.update(zip(indices, scores, strict=True))
    return found


def _scores(
    stacked: Predictions, truth: np.ndarray, weights: np.ndarray | None, schema: Schema, prefix: str
) -> list[dict[str, float]]:
    by_metric = score(
        truth, stacked, n_classes=len(schema.classes), positive=schema.positive, weights=weights
    )
    names = [prefix + name for name in by_metric]
    rows = np.array(list(by_metric.values())).T.tolist()
    return [dict(zip(names, row, strict=True)) for row in rows]
