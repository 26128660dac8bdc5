"""What a Candidate's Splits decide about its fit on all rows, which is saved."""

import math
from dataclasses import replace

import numpy as np

from runner._digest import digest, source_digest
from runner._execution.deciding import final_rule, out_of_fold
from runner._execution.plan import code_versions
from runner._execution.results import Results
from runner._models.candidate import Candidate
from runner._models.fitted import Fitted
from runner._postfit.conformal import Conformal, learn_conformal
from runner._predictions import Predictions, spread_of

_SPLITS_FOR_EACH_EXPLAINED, _MOST_EXPLAINED = 7, 5
_EXPLAINED_ROWS = 600


def fit_key(results: Results, candidate: Candidate) -> str:
    """A digest of all that decides a complete Candidate's fits, and what is learned from them."""
    problem, dataset = results.problem, results.problem.dataset
    return digest(
        [
            dataset.fingerprint,
            dataset.schema.to_json(),
            dataset.frame is not None and dataset.frame_digest,
        ],
        [problem.options.seed, [split.digest for split in problem.splits]],
        [candidate.identity, sorted(candidate.written.items())],
        [
            code_versions(candidate.model),
            source_digest("runner/_store", "runner/_pipeline/refit.py"),
        ],
    )


def final_candidate(results: Results, position: int, weight: float = 1) -> Candidate:
    """The Candidate, with the settings and the rule that its fits on the Splits call for."""
    problem, candidate, fits = results.problem, results.candidates[position], results.of(position)
    learned = [result.learned for result in fits.values() if not result.failure]
    growth = len(problem.dataset.target) / np.mean([len(problem.splits[s].train) for s in fits])
    settings = candidate.model.final_settings(candidate.settings, learned, float(growth), weight)
    decision = final_rule(problem, candidate.decision, results.undecided(position))
    return replace(candidate, settings=settings, decision=decision)


def final_conformal(results: Results, position: int, fitted: Fitted) -> Conformal:
    """The prediction intervals of a regressor that was `fitted` on all rows."""
    problem, scale = results.problem, fitted.scale.for_errors
    dataset = results.candidates[position].preparation.view(problem.dataset)
    by_split = {
        split: Predictions(scale.forward(predictions.values))
        for split, predictions in results.predictions(position).items()
    }
    scaled = replace(out_of_fold(problem, [by_split]), target=scale.forward(dataset.target))
    features = dataset.schema.features
    is_category = np.array([feature.kind == "category" for feature in features])
    # New rows may lack a column that the model does not use, and a text's code means nothing.
    unusable = [f.kind == "text" or f.column not in fitted.used_columns for f in features]
    table = np.where(unusable, np.nan, dataset.features) if any(unusable) else dataset.features
    conformal = learn_conformal(scaled, table, is_category)
    never_negative = dataset.target.min() >= 0 and (scale.offset or not scale.logarithm)
    return replace(conformal, floor=0.0) if never_negative else conformal


def with_test_predictions(fitted: Fitted, results: Results, position: int) -> Fitted:
    """The Fitted with how its Candidate's test predictions were spread, to judge new rows by."""
    outputs = Predictions.concatenate(list(results.predictions(position).values())[:5]).outputs
    typical = np.quantile(outputs[:, -1], (np.arange(100) + 0.5) / 100, method="nearest")
    return replace(fitted, spread=spread_of(outputs), typical=tuple(typical.tolist()))


def explained_splits(splits: int, test_rows: int) -> int:
    """On how many Splits a Candidate is fitted again to be explained: more, if they are small."""
    wanted = max(splits // _SPLITS_FOR_EACH_EXPLAINED, math.ceil(_EXPLAINED_ROWS / test_rows))
    return min(wanted, splits, _MOST_EXPLAINED)
