"""The metrics, computed for many Candidates at once. One that is undefined is NaN."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from runner._evaluation import areas, confusion
from runner._evaluation.outcomes import Outcomes, batches
from runner._predictions import Predictions

_LEAST_MEAN = 1e-6  # as a share of the target's mean

Measure = Callable[[Outcomes], np.ndarray]
RowLoss = Callable[[np.ndarray, np.ndarray], np.ndarray]  # of predicted numbers, and the truth
# The rows whose number limits how sure a score of classes can be.
Evidence = Literal["all rows", "rarest class", "positives"]


@dataclass(frozen=True)
class Metric:
    """A way to score predictions, with all that other code needs to know about it.

    `compute` gives the score of each Candidate. `influence` serves the bootstraps: it gives, for
    each Candidate and row, the derivative of the score in that row's weight. `of_counts` is its
    formula, if it counts predicted classes. A regression's ensemble minimises `row_loss`, or else
    the squared error. `pools_splits` says that scoring the Splits together removes a bias.

    One that `needs` a key is only a name until `UserMetrics` define it. A user's scorer has
    `of_rows` in place of both: the score of one Candidate's predictions for some of the rows.
    """

    name: str
    compute: Measure = field(repr=False, compare=False)
    influence: Measure = field(repr=False, compare=False)
    task: str = "classification"
    higher_is_better: bool = True
    needs_probabilities: bool = False
    bounds: tuple[float, float] = (0.0, 1.0)
    in_target_units: bool = False
    of_counts: confusion.Formula | None = field(default=None, repr=False, compare=False)
    needs: str = ""
    of_rows: Callable[[np.ndarray, Predictions], float] | None = field(default=None, repr=False)
    row_loss: RowLoss | None = field(default=None, repr=False, compare=False)
    evidence: Evidence = "positives"
    pools_splits: bool = True
    loss: str = "squared_error"  # the Objective that fits what a regression's metric measures
    quantile: float = 0.5  # for that Objective
    on_request: bool = False  # it is computed only where it ranks

    def score(
        self,
        target: np.ndarray,
        rows: np.ndarray,
        stacked: Predictions,
        n_classes: int,
        positive: int | None,
        weights: np.ndarray | None = None,
    ) -> np.ndarray:
        """Each Candidate's score, from their predictions for these rows of the Dataset."""
        if self.of_rows:
            return np.array([self.of_rows(rows, stacked[i]) for i in range(len(stacked.values))])
        own = None if weights is None else weights[rows]
        scores = score(
            target[rows], stacked, n_classes=n_classes, positive=positive, weights=own, only=self
        )
        return scores[self.name]

    def merit_of_counts(self, counts: confusion.Counts) -> np.ndarray:
        """The score of two classes, the second being positive, turned so that higher is better."""
        assert self.of_counts is not None
        return self.of_counts(counts, 1) * (1 if self.higher_is_better else -1)


def counting(
    formula: confusion.Formula, lowest: float = 0.0, evidence: Evidence = "positives"
) -> Metric:
    """The Metric of a formula on counts of classes, under the formula's name."""

    def compute(outcomes: Outcomes) -> np.ndarray:
        return formula(outcomes.counts, outcomes.truth.positive)

    def influence(outcomes: Outcomes) -> np.ndarray:
        truth, counts = outcomes.truth, outcomes.counts
        return confusion.influence(formula, counts, truth.positive, truth.values, outcomes.values)

    return Metric(
        formula.__name__,
        compute,
        influence,
        bounds=(lowest, 1.0),
        of_counts=formula,
        evidence=evidence,
    )


def _of_ranks(name: str, compute: Measure, of_class: Callable[..., np.ndarray]) -> Metric:
    def influence(outcomes: Outcomes) -> np.ndarray:
        classes, total = outcomes.truth.members, np.zeros(outcomes.values.shape)
        for code, members in classes.items():
            total += of_class(outcomes.rank_scores[..., code], members, outcomes.truth.weights)
        return total / len(classes)

    return Metric(name, compute, influence, needs_probabilities=True)


def _mean_loss(name: str, losses: Measure, highest: float = np.inf) -> Metric:
    """The mean of a loss on each row's probabilities."""
    return Metric(
        name,
        compute=lambda outcomes: outcomes.truth.mean(losses(outcomes)),
        influence=lambda outcomes: _influence_on_mean(losses(outcomes), outcomes),
        higher_is_better=False,
        needs_probabilities=True,
        bounds=(0.0, highest),
        evidence="all rows",
    )


def _mean_error(
    name: str, row_loss: RowLoss, root: bool = False, in_target_units: bool = False
) -> Metric:
    """The mean of a loss on each predicted number, or the root of that mean."""

    def compute(outcomes: Outcomes) -> np.ndarray:
        mean = outcomes.truth.mean(row_loss(outcomes.values, outcomes.truth.values))
        return np.sqrt(mean) if root else mean

    def influence(outcomes: Outcomes) -> np.ndarray:
        losses = row_loss(outcomes.values, outcomes.truth.values)
        if not root:
            return _influence_on_mean(losses, outcomes)
        scores = np.sqrt(outcomes.truth.mean(losses))[:, None]
        return np.where(scores == 0, 0, _influence_on_mean(losses, outcomes) / (2 * scores))

    return Metric(
        name,
        compute,
        influence,
        task="regression",
        higher_is_better=False,
        bounds=(0.0, np.inf),
        in_target_units=in_target_units,
        row_loss=row_loss,
    )


def _influence_on_mean(terms: np.ndarray, outcomes: Outcomes) -> np.ndarray:
    return (terms - outcomes.truth.mean(terms)[:, None]) / terms.shape[1]


def squared_error(predicted: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Each row's squared error."""
    return (predicted - truth) ** 2


def _absolute_error(predicted: np.ndarray, truth: np.ndarray) -> np.ndarray:
    return np.abs(predicted - truth)


def _relative_error(predicted: np.ndarray, truth: np.ndarray) -> np.ndarray:
    return np.abs((predicted - truth) / np.where(truth == 0, np.nan, truth))


def _squared_log_error(predicted: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """A negative prediction counts as 0, which no target here is below."""
    logs = np.log1p(np.where(truth < 0, np.nan, truth))
    return (np.log1p(np.maximum(predicted, 0)) - logs) ** 2


def deviance(loss: str, power: float) -> Metric:
    """The mean Tweedie deviance of a power from 1 (Poisson) to 2 (gamma)."""

    def row_loss(predicted: np.ndarray, truth: np.ndarray) -> np.ndarray:
        # A forest may predict 0 where an event then occurs, which must not void its whole score.
        mean = np.maximum(predicted, _LEAST_MEAN * truth.mean())
        if power == 1:
            return 2 * (truth * np.log(np.where(truth > 0, truth / mean, 1)) - truth + mean)
        if power == 2:
            return 2 * (np.log(mean / truth) + truth / mean - 1)
        below, above = 1 - power, 2 - power
        return 2 * (
            truth**above / (below * above) - truth * mean**below / below + mean**above / above
        )

    return replace(_mean_error(f"{loss}_deviance", row_loss), loss=loss, on_request=True)


def pinball(quantile: float) -> Metric:
    """The mean pinball loss, which is least for predictions of this quantile."""

    def row_loss(predicted: np.ndarray, truth: np.ndarray) -> np.ndarray:
        return (predicted - truth) * ((predicted > truth) - quantile)

    return replace(
        _mean_error("pinball", row_loss, in_target_units=True), loss="quantile", quantile=quantile
    )


def undefined(outcomes: Outcomes) -> np.ndarray:
    """NaN for each Candidate: the stand-in of a metric that the user has yet to define."""
    return np.full(len(outcomes.values), np.nan)


def _r2(outcomes: Outcomes) -> np.ndarray:
    return 1 - outcomes.truth.mean(outcomes.squared_errors) / outcomes.truth.mean(
        outcomes.truth.squared_deviations
    )


def _r2_influence(outcomes: Outcomes) -> np.ndarray:
    deviations = outcomes.truth.squared_deviations
    unexplained = 1 - _r2(outcomes)[:, None]
    return (unexplained * deviations - outcomes.squared_errors) / (
        outcomes.truth.mean(deviations) * len(deviations)
    )


METRICS: dict[str, Metric] = {
    metric.name: metric
    for metric in (
        counting(confusion.accuracy, evidence="all rows"),
        counting(confusion.balanced_accuracy, evidence="rarest class"),
        counting(confusion.precision),
        counting(confusion.recall),
        counting(confusion.f1),
        replace(
            _of_ranks("roc_auc", lambda outcomes: outcomes.areas.roc, areas.roc_influence),
            evidence="rarest class",
            pools_splits=False,
        ),
        _of_ranks(
            "average_precision",
            lambda outcomes: outcomes.areas.precision_recall,
            areas.precision_recall_influence,
        ),
        _mean_loss("log_loss", Outcomes.log_losses),
        _mean_loss("brier", Outcomes.brier_losses, highest=1.0),
        counting(confusion.mcc, lowest=-1.0),
        Metric(
            "cost",
            undefined,
            undefined,
            higher_is_better=False,
            needs="decision.costs",
            evidence="all rows",
        ),
        Metric(
            "precision_at_top",
            undefined,
            undefined,
            needs_probabilities=True,
            needs="decision.top",
        ),
        _mean_error("rmse", squared_error, root=True, in_target_units=True),
        replace(_mean_error("mae", _absolute_error, in_target_units=True), loss="absolute_error"),
        Metric("r2", _r2, _r2_influence, "regression", bounds=(-np.inf, 1.0)),
        replace(_mean_error("mape", _relative_error), loss="relative_error"),
        _mean_error("rmsle", _squared_log_error, root=True),
        deviance("poisson", 1.0),
        deviance("gamma", 2.0),
        deviance("tweedie", 1.5),
        replace(pinball(0.5), needs="decision.quantile"),
    )
}


def metrics_of(task: str) -> list[Metric]:
    """The metrics that every Candidate of this task gets."""
    return [
        metric
        for metric in METRICS.values()
        if metric.task == task and not (metric.needs or metric.on_request)
    ]


def score(
    truth: np.ndarray,
    predictions: Predictions,
    *,
    n_classes: int,
    positive: int | None,
    weights: np.ndarray | None = None,
    only: Metric | None = None,
) -> dict[str, np.ndarray]:
    """Every metric of the task, or `only` one, each (candidates,). Regression has 0 classes."""
    task = "classification" if n_classes else "regression"
    metrics = [only] if only else metrics_of(task)
    scores = {metric.name: np.full(len(predictions.values), np.nan) for metric in metrics}
    with np.errstate(all="ignore"):  # 0 / 0 is how an undefined metric becomes NaN
        for batch, outcomes in batches(truth, predictions, n_classes, positive, weights):
            for metric in metrics:
                scores[metric.name][batch] = metric.compute(outcomes)
    return scores
