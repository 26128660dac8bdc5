"""Sweeps in memory, for the benchmarks that make hundreds and need no Run folder."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from benchmarks.public import TARGET
from runner._config.experiment import Experiment
from runner._config.parse import parse_request
from runner._config.resolve import resolve_request
from runner._data.new_rows import Wanted, read_frame
from runner._evaluation.metrics import METRICS, score
from runner._execution.plan import fit_seed
from runner._execution.results import Results
from runner._models.fitted import fit_candidates
from runner._models.training import prepare_training
from runner._observer import Observer
from runner._pipeline.assess import assess
from runner._pipeline.bind import bind
from runner._search.adaptive import search_for
from runner._search.sweep import run_sweep
from runner._store.record import ProblemRecord


@dataclass(frozen=True)
class Swept:
    experiment: Experiment
    results: Results

    def judged(self, metric: str | None = None) -> ProblemRecord:
        """What a Run would record, had it ranked by this metric."""
        results = self.results
        if metric:
            goal = replace(results.problem.goal, metric=METRICS[metric])
            results.problem = replace(results.problem, goal=goal)
        return assess(1, results, results.frame(), self.experiment)

    def true_scores(self, new: pd.DataFrame, split: int | None = None) -> dict[str, np.ndarray]:
        """Each Candidate's scores on new rows, once fitted on one Split's rows or on all."""
        problem, candidates = self.results.problem, self.results.candidates
        dataset, schema = problem.dataset, problem.dataset.schema
        rows = np.arange(len(dataset.target)) if split is None else problem.splits[split].train
        encoded, seed = read_frame(new, schema, Wanted()), fit_seed(problem.options.seed, split)
        known = encoded.target >= 0 if schema.classes else slice(None)
        truth = encoded.target[known].astype(dataset.target.dtype)
        sharing: dict[object, list[int]] = {}
        for position, own in enumerate(candidates):
            sharing.setdefault((own.model, own.model.shared(own.settings)), []).append(position)
        scores = {name: np.full(len(candidates), np.nan) for name in METRICS}
        for positions in sharing.values():
            grid = [candidates[position] for position in positions]
            training = prepare_training(dataset, rows, grid[0], seed, 1)
            predictors = [fitted.predictor for fitted in fit_candidates(grid, training)]
            inputs = training.preprocessor.transform(
                encoded.inputs.take(np.arange(len(encoded.inputs))[known])
            )
            said = grid[0].model.predict_each(predictors, inputs, 1)
            found = score(truth, said, n_classes=len(schema.classes), positive=schema.positive)
            for name, values in found.items():
                scores[name][positions] = values
        return scores


def sweep(frame: pd.DataFrame, is_regression: bool, words: Sequence[str], threads: int) -> Swept:
    task = "regression" if is_regression else "classification"
    words = [*words, f"dataset.target={TARGET}", f"dataset.task={task}"]
    if not (is_regression or "metric=null" in words):
        words.append("metric=accuracy")  # so that no threshold is tuned
    request = parse_request([*words, f"engine.workers={threads}"], multirun=True)
    request.asked["dataset"] = [{"path": None}]
    experiment, (problem,) = bind(resolve_request(request), frame)
    searches = [(problem, search_for(experiment, 0))]
    return Swept(experiment, run_sweep(searches, experiment.engine, None, Observer()).results[0])


def small_grid(is_regression: bool) -> list[str]:
    """Four linear models and three forests, as a careful user might type them."""
    models = f"model={'linreg' if is_regression else 'logreg'},forest"
    return [models, "C=0.1,1,10,100", "depth=4,8,null", "n_estimators=50"]
