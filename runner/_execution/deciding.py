"""What follows a fit and needs no other: decision rules, the user's metrics, and intervals."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from runner._evaluation.metrics import METRICS, score
from runner._evaluation.thresholds import NEUTRAL, best_threshold
from runner._execution.job import Result
from runner._execution.problem import Problem
from runner._models.candidate import DecisionRule, Preparation
from runner._postfit.calibration import learn_calibration
from runner._postfit.conformal import Conformal, learn_conformal
from runner._postfit.cross_fitting import CrossFitting, plan_cross_fitting
from runner._predictions import Predictions

_NO_PROBABILITIES = "It gives no probabilities, which decision.threshold and .calibrate need."
_SCORER_QUANTILES = np.linspace(0, 1, 41)  # a scorer is too slow to try at every threshold


def cross_fitting(problem: Problem, splits: Collection[int]) -> CrossFitting:
    dataset = problem.dataset
    return plan_cross_fitting(
        [problem.splits[split].test for split in splits],
        problem.options.seed,
        dataset.row_info,
        classes=dataset.target if dataset.schema.classes else None,
    )


def decided(problem: Problem, rule: DecisionRule, fits: dict[int, Result]) -> dict[int, Result]:
    """A Candidate's Results by Split, after its decision rule and with the stakes' metrics."""
    said = {split: result.predictions for split, result in fits.items() if result.predictions}
    ruled = rule != DecisionRule()
    if not said or len(said) < len(fits) or not (ruled or problem.own_metrics):
        return fits
    if ruled and not all(own.answered.all() for own in said.values()):
        return dict.fromkeys(fits, Result(failure=_NO_PROBABILITIES))
    target, schema = problem.dataset.target, problem.dataset.schema
    classes, positive = len(schema.classes), schema.positive
    # The training rows' predictions are not kept, so a score of them that the rule changes goes.
    changed = [name for name, m in METRICS.items() if rule.calibrate or not m.needs_probabilities]
    stale = {f"{rows}_{name}" for rows in ("train", "oob") for name in changed if ruled}
    results = {}
    for (split, result), own in zip(fits.items(), _applied(problem, rule, said), strict=True):
        rows = problem.splits[split].test
        fresh = (
            score(target[rows], own[None], n_classes=classes, positive=positive) if ruled else {}
        )
        for name, metric in problem.own_metrics.items():
            fresh[name] = metric.score(target, rows, own[None], classes, positive)
        scores = {name: value for name, value in result.scores.items() if name not in stale}
        scores |= {name: float(values[0]) for name, values in fresh.items()}
        results[split] = replace(result, predictions=own, scores=scores)
    return results


def final_rule(
    problem: Problem, rule: DecisionRule, said: Mapping[int, Predictions]
) -> DecisionRule:
    """The rule as all of the model's test predictions teach it, for the saved model."""
    if not rule.is_learned:
        return rule
    rows = np.concatenate([problem.splits[split].test for split in said])
    return _learned(problem, rule, Predictions.concatenate(list(said.values())), rows)


def final_conformal(
    problem: Problem, preparation: Preparation, said: Mapping[int, Predictions]
) -> Conformal:
    """A regressor's prediction intervals, on the scale that it was fitted on."""
    dataset, scale = preparation.view(problem.dataset), preparation.scale(problem.dataset)
    predicted = np.concatenate([own.values for own in said.values()])
    learned = learn_conformal(
        cross_fitting(problem, said),
        scale.forward(predicted),
        scale.forward(dataset.target),
        dataset.features,
        np.array([feature.kind == "category" for feature in dataset.schema.features]),
    )
    never_negative = dataset.target.min() >= 0 and (scale.offset or not scale.logarithm)
    return replace(learned, floor=0.0) if never_negative else learned


def _applied(
    problem: Problem, rule: DecisionRule, said: Mapping[int, Predictions]
) -> list[Predictions]:
    positive = problem.dataset.schema.positive
    if not rule.is_learned:
        return [rule.apply(own, positive) for own in said.values()]
    plan, pooled = cross_fitting(problem, said), Predictions.concatenate(list(said.values()))
    places, parts = [], []
    for teaching, own in plan:
        learned = _learned(problem, rule, pooled[teaching], plan.rows[teaching])
        places.append(own)
        parts.append(learned.apply(pooled[own], positive))
    joined = Predictions.concatenate(parts)
    return [joined[entries] for entries in plan.by_split(np.argsort(np.concatenate(places)))]


def _learned(
    problem: Problem, rule: DecisionRule, said: Predictions, rows: np.ndarray
) -> DecisionRule:
    probabilities, calibration, threshold = said.probabilities, None, rule.threshold
    assert probabilities is not None
    if rule.calibrate:
        distinct = int(np.count_nonzero(np.bincount(rows)))
        calibration = learn_calibration(probabilities, problem.dataset.target[rows], distinct)
    if threshold == "auto":
        probabilities = calibration.apply(probabilities) if calibration else probabilities
        threshold = _tuned(problem, Predictions.from_probabilities(probabilities), rows)
    return replace(rule, threshold=threshold, calibration=calibration)


def _tuned(problem: Problem, said: Predictions, rows: np.ndarray) -> float:
    metric, positive = problem.metric, problem.dataset.schema.positive
    assert said.probabilities is not None
    chances = said.probabilities[:, positive]
    if metric.of_rows is None:
        is_positive = problem.dataset.target[rows] == positive
        return best_threshold(chances, is_positive, metric.merit_of_counts)
    tried = [NEUTRAL, *np.unique(np.quantile(chances, _SCORER_QUANTILES)).tolist()]
    merits = [metric.of_rows(rows, DecisionRule(each).apply(said, positive)) for each in tried]
    return float(tried[np.nan_to_num(merits, nan=-np.inf).argmax()])
