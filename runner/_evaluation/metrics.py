"""The metrics, computed for many Candidates at once. One that is undefined is NaN."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from runner._evaluation import confusion, ranking
from runner._evaluation.outcomes import Outcomes, batches
from runner._predictions import Predictions

Measure = Callable[[Outcomes], np.ndarray]


@dataclass(frozen=True)
class Metric:
    """`compute` gives the score of each Candidate.

    `influence` serves the bootstraps. It gives, for each Candidate and row, the derivative of
    the score in that row's weight. `of_counts` is its formula, if it counts predicted classes.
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

    def score(
        self,
        target: np.ndarray,
        rows: np.ndarray,
        stacked: Predictions,
        n_classes: int,
        positive: int | None,
    ) -> np.ndarray:
        """Each Candidate's score, from their predictions for these rows of the Dataset."""
        if self.of_rows:
            return np.array([self.of_rows(rows, stacked[i]) for i in range(len(stacked.values))])
        scores = score(target[rows], stacked, n_classes=n_classes, positive=positive, only=self)
        return scores[self.name]

    def merit_of_counts(self, counts: confusion.Counts) -> np.ndarray:
        """The score of two classes, the second being positive, turned so that higher is better."""
        assert self.of_counts is not None
        return self.of_counts(counts, 1) * (1 if self.higher_is_better else -1)


def counting(formula: confusion.Formula, lowest: float = 0.0) -> Metric:
    def compute(outcomes: Outcomes) -> np.ndarray:
        return formula(outcomes.counts, outcomes.truth.positive)

    def influence(outcomes: Outcomes) -> np.ndarray:
        truth, counts = outcomes.truth, outcomes.counts
        return confusion.influence(formula, counts, truth.positive, truth.values, outcomes.values)

    return Metric(formula.__name__, compute, influence, bounds=(lowest, 1.0), of_counts=formula)


def _of_ranks(
    name: str, compute: Measure, of_class: Callable[[np.ndarray, np.ndarray], np.ndarray]
) -> Metric:
    def influence(outcomes: Outcomes) -> np.ndarray:
        classes, total = outcomes.truth.members, np.zeros(outcomes.values.shape)
        for code, members in classes.items():
            total += of_class(outcomes.rank_scores[..., code], members)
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


def _root_mean(name: str, squares: Measure) -> Metric:
    def compute(outcomes: Outcomes) -> np.ndarray:
        return np.sqrt(squares(outcomes).mean(axis=1))

    def influence(outcomes: Outcomes) -> np.ndarray:
        root = compute(outcomes)[:, None]
        return np.where(root == 0, 0, _influence_on_mean(squares(outcomes)) / (2 * root))

    return Metric(name, compute, influence, "regression", False, bounds=(0, np.inf))


def _relative_errors(outcomes: Outcomes) -> np.ndarray:
    truth = outcomes.truth.values
    return np.abs(outcomes.errors / np.where(truth == 0, np.nan, truth))


def _squared_log_errors(outcomes: Outcomes) -> np.ndarray:
    """A negative prediction counts as 0, which no target here is below."""
    truth = outcomes.truth.values
    logs = np.log1p(np.where(truth < 0, np.nan, truth))
    return (np.log1p(np.maximum(outcomes.values, 0)) - logs) ** 2


def undefined(outcomes: Outcomes) -> np.ndarray:
    return np.full(len(outcomes.values), np.nan)


def _r2(outcomes: Outcomes) -> np.ndarray:
    return 1 - outcomes.squared_errors.sum(axis=1) / outcomes.truth.squared_deviations.sum()


def _r2_influence(outcomes: Outcomes) -> np.ndarray:
    deviations = outcomes.truth.squared_deviations
    unexplained = 1 - _r2(outcomes)[:, None]
    return (unexplained * deviations - outcomes.squared_errors) / deviations.sum()


METRICS: dict[str, Metric] = {
    metric.name: metric
    for metric in (
        counting(confusion.accuracy),
        counting(confusion.balanced_accuracy),
        counting(confusion.precision),
        counting(confusion.recall),
        counting(confusion.f1),
        _of_ranks("roc_auc", lambda outcomes: outcomes.areas.roc, ranking.roc_influence),
        _of_ranks(
            "average_precision",
            lambda outcomes: outcomes.areas.precision_recall,
            ranking.precision_recall_influence,
        ),
        _mean_loss("log_loss", Outcomes.log_losses, "classification"),
        _mean_loss("brier", Outcomes.brier_losses, "classification", highest=1.0),
        counting(confusion.mcc, lowest=-1.0),
        Metric("cost", undefined, undefined, higher_is_better=False, needs="decision.costs"),
        Metric(
            "precision_at_top",
            undefined,
            undefined,
            needs_probabilities=True,
            needs="decision.top",
        ),
        replace(_root_mean("rmse", lambda outcomes: outcomes.squared_errors), in_target_units=True),
        replace(
            _mean_loss("mae", lambda outcomes: np.abs(outcomes.errors), "regression"),
            in_target_units=True,
        ),
        Metric("r2", _r2, _r2_influence, "regression", bounds=(-np.inf, 1.0)),
        _mean_loss("mape", _relative_errors, "regression"),
        _root_mean("rmsle", _squared_log_errors),
    )
}


def metrics_of(task: str) -> list[Metric]:
    """Those that every Candidate of this task gets."""
    return [metric for metric in METRICS.values() if metric.task == task and not metric.needs]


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
    metrics = [only] if only else metrics_of(task)
    scores = {metric.name: np.full(len(predictions.values), np.nan) for metric in metrics}
    with np.errstate(all="ignore"):  # 0 / 0 is how an undefined metric becomes NaN
        for batch, outcomes in batches(truth, predictions, n_classes, positive):
            for metric in metrics:
                scores[metric.name][batch] = metric.compute(outcomes)
    return scores
