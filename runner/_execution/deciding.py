"""What follows a fit and needs no other: a Candidate's decision rule, and the user's metrics."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from runner._evaluation.metrics import METRICS, score
from runner._execution.job import Result
from runner._execution.problem import Problem
from runner._postfit.decision import DecisionRule, learn_rule
from runner._postfit.out_of_fold import OutOfFold
from runner._predictions import Predictions

_NO_PROBABILITIES = "It gives no probabilities, which decision.threshold and .calibrate need."


def out_of_fold(problem: Problem, models: Sequence[Mapping[int, Predictions]]) -> OutOfFold:
    """The OutOfFold of these models' test predictions, which are for the same Splits."""
    return OutOfFold(
        [list(by_split.values()) for by_split in models],
        [problem.splits[split].test for split in models[0]],
        problem.dataset.target,
        problem.dataset.row_info,
        problem.options.seed,
    )


def decided(problem: Problem, rule: DecisionRule, fits: dict[int, Result]) -> dict[int, Result]:
    """A Candidate's Results by Split, after its decision rule and with the user's metrics."""
    by_split = {split: result.predictions for split, result in fits.items() if result.predictions}
    has_rule = rule != DecisionRule()
    if not by_split or len(by_split) < len(fits) or not (has_rule or problem.own_metrics):
        return fits
    if has_rule and not all(predictions.answered.all() for predictions in by_split.values()):
        return dict.fromkeys(fits, Result(failure=_NO_PROBABILITIES))
    target, schema = problem.dataset.target, problem.dataset.schema
    results = {}
    for split, predictions in zip(fits, _cross_fitted(problem, rule, by_split), strict=True):
        scores = dict(fits[split].scores)
        if has_rule:
            scores = _without_outdated(scores, rule) | split_scores(problem, split, predictions)
        rows, stacked = problem.splits[split].test, predictions[None]
        for name, metric in problem.own_metrics.items():
            (value,) = metric.score(
                target,
                rows,
                stacked,
                len(schema.classes),
                schema.positive,
                problem.dataset.row_info.weights,
            )
            scores[name] = float(value)
        results[split] = replace(fits[split], predictions=predictions, scores=scores)
    return results


def final_rule(
    problem: Problem, rule: DecisionRule, by_split: Mapping[int, Predictions]
) -> DecisionRule:
    """The saved model's rule, learned from all of these test predictions."""
    if not rule.is_learned:
        return rule
    return _learned(problem, rule, out_of_fold(problem, [by_split]))


def _learned(problem: Problem, rule: DecisionRule, tested: OutOfFold) -> DecisionRule:
    positive, top = problem.dataset.schema.positive, problem.user_metrics.top
    return learn_rule(tested, rule, problem.metric, positive, top)


def split_scores(problem: Problem, split: int, predictions: Predictions) -> dict[str, float]:
    """Every metric of the task, for predictions of one Split's test rows."""
    truth, schema = problem.dataset.target[problem.splits[split].test], problem.dataset.schema
    scores = score(
        truth,
        predictions[None],
        n_classes=len(schema.classes),
        positive=schema.positive,
        weights=problem.dataset.row_info.weights_of(problem.splits[split].test),
    )
    return {name: float(value) for name, (value,) in scores.items()}


def _cross_fitted(
    problem: Problem, rule: DecisionRule, by_split: Mapping[int, Predictions]
) -> list[Predictions]:
    positive = problem.dataset.schema.positive
    if not rule.is_learned:
        return [rule.apply(predictions, positive) for predictions in by_split.values()]
    return out_of_fold(problem, [by_split]).cross_fit(
        partial(_learned, problem, rule),
        lambda learned, fold: learned.apply(fold.predictions(), positive),
    )


def _without_outdated(scores: Mapping[str, float], rule: DecisionRule) -> dict[str, float]:
    """Training rows' predictions are not kept, so a score of them that the rule changes goes."""
    changed = [
        name for name, m in METRICS.items() if rule.changes_outputs or not m.needs_probabilities
    ]
    outdated = {f"{rows}_{name}" for rows in ("train", "oob") for name in changed}
    return {name: value for name, value in scores.items() if name not in outdated}
