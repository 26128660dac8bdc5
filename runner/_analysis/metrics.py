"""The metrics, computed for many Candidates at once. One that is undefined is NaN."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from runner._analysis import confusion, ranking
from runner._analysis.outcomes import Outcomes, batches
from runner._predictions import Predictions

Measure = Callable[[Outcomes], np.ndarray]


@dataclass(frozen=True)
class Metric:
    """`compute` gives the score of each Candidate.

    `influence` serves the bootstraps. It gives, for each Candidate and row, the derivative of
    the score in that row's weight.
    """

    name: str
    compute: Measure = field(repr=False, compare=False)
    influence: Measure = field(repr=False, compare=False)
    task: str = "classification"
    higher_is_better: bool = True
    needs_probabilities: bool = False
    bounds: tuple[float, float] = (0.0, 1.0)


def _of_counts(formula: confusion.Formula, lowest: float = 0.0) -> Metric:
    def compute(outcomes: Outcomes) -> np.ndarray:
        return formula(outcomes.counts, outcomes.truth.positive)

    def influence(outcomes: Outcomes) -> np.ndarray:
        truth, counts = outcomes.truth, outcomes.counts
        return confusion.influence(formula, counts, truth.positive, truth.values, outcomes.values)

    return Metric(formula.__name__, compute, influence, bounds=(lowest, 1.0))


def _of_ranks(
    name: str, compute: Measure, of_class: Callable[[np.ndarray, np.ndarray], np.ndarray]
) -> Metric:
    def influence(outcomes: Outcomes) -> np.ndarray:
        classes, total = outcomes.truth.members, np.zeros(outcomes.values.shape)
        for code, members in classes.items():
            total += of_class(outcomes.probabilities[..., code], members)
        return total / len(classes)

    return Metric(name, compute, influence, needs_probabilities=True)


def _mean_loss(name: str, losses: Measure, task: str, highest: float = np.inf) -> Metric:
    return Metric(
        name,
        compute=lambda outcomes: losses(outcomes).mean(axis=1),
        influence=lambda outcomes: _influence_on_mean(losses(outcomes)),
        task=task,
        higher_is_better=False,
        needs_probabilities=task == "classification",
        bounds=(0.0, highest),
    )


def _influence_on_mean(terms: np.ndarray) -> np.ndarray:
    return (terms - terms.mean(axis=1, keepdims=True)) / terms.shape[1]


def _rmse(outcomes: Outcomes) -> np.ndarray:
    return np.sqrt(outcomes.squared_errors.mean(axis=1))


def _rmse_influence(outcomes: Outcomes) -> np.ndarray:
    rmse = _rmse(outcomes)[:, None]
    return np.where(rmse == 0, 0, _influence_on_mean(outcomes.squared_errors) / (2 * rmse))


def _r2(outcomes: Outcomes) -> np.ndarray:
    return 1 - outcomes.squared_errors.sum(axis=1) / outcomes.truth.squared_deviations.sum()


def _r2_influence(outcomes: Outcomes) -> np.ndarray:
    deviations = outcomes.truth.squared_deviations
    unexplained = 1 - _r2(outcomes)[:, None]
    return (unexplained * deviations - outcomes.squared_errors) / deviations.sum()


METRICS: dict[str, Metric] = {
    metric.name: metric
    for metric in (
        _of_counts(confusion.accuracy),
        _of_counts(confusion.balanced_accuracy),
        _of_counts(confusion.precision),
        _of_counts(confusion.recall),
        _of_counts(confusion.f1),
        _of_ranks("roc_auc", lambda outcomes: outcomes.areas.roc, ranking.roc_influence),
        _of_ranks(
            "average_precision",
            lambda outcomes: outcomes.areas.precision_recall,
            ranking.precision_recall_influence,
        ),
        _mean_loss("log_loss", Outcomes.log_losses, "classification"),
        _mean_loss("brier", Outcomes.brier_losses, "classification", highest=1.0),
        _of_counts(confusion.mcc, lowest=-1.0),
        Metric(
            "rmse", _rmse, _rmse_influence, "regression", higher_is_better=False, bounds=(0, np.inf)
        ),
        _mean_loss("mae", lambda outcomes: np.abs(outcomes.errors), "regression"),
        Metric("r2", _r2, _r2_influence, "regression", bounds=(-np.inf, 1.0)),
    )
}


def score(
    truth: np.ndarray,
    predictions: Predictions,
    *,
    n_classes: int,
    positive: int | None,
    only: Metric | None = None,
) -> dict[str, np.ndarray]:
    """Every metric of the task, or `only` one, each (candidates,). Regression has 0 classes."""
    task = "classification" if n_classes else "regression"
    metrics = [only] if only else [metric for metric in METRICS.values() if metric.task == task]
    scores = {metric.name: np.full(len(predictions.values), np.nan) for metric in metrics}
    with np.errstate(all="ignore"):  # 0 / 0 is how an undefined metric becomes NaN
        for batch, outcomes in batches(truth, predictions, n_classes, positive):
            for metric in metrics:
                scores[metric.name][batch] = metric.compute(outcomes)
    return scores
