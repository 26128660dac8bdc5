"""What a Problem aims at: the metric, and with it the loss and the rule that suit the target."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from runner._config.experiment import Experiment
from runner._data.dataset import Dataset
from runner._errors import ConfigError
from runner._evaluation.metrics import METRICS, Metric, metrics_of
from runner._evaluation.user_metrics import UserMetrics
from runner._execution.target_checks import (
    check_logarithm,
    check_loss,
    or_as_number,
    require_two_classes,
)
from runner._models.candidate import Candidate

RARE_SHARE = 0.2  # below this share of the rows, accuracy would reward ignoring a class


@dataclass(frozen=True)
class Goal:
    """The ranking metric, and what Candidates get where the user left it open.

    If it `finds_rare`, a classifier's threshold is tuned, or with more classes they are balanced.
    `loss` is what `loss=auto` stands for.
    """

    metric: Metric
    user_metrics: UserMetrics
    finds_rare: bool = False
    loss: str = "squared_error"


def goal_for(
    experiment: Experiment,
    scorers: Mapping[str, Metric],
    dataset: Dataset,
) -> Goal:
    """The Goal on this data. Raises ConfigError if the metric or a key does not suit it."""
    schema, user_metrics = dataset.schema, experiment.user_metrics
    for key, value in ("decision.costs", user_metrics.costs), ("decision.top", user_metrics.top):
        if value:
            require_two_classes(key, dataset)
    candidates = [c for c in experiment.candidates if c.model.serves(schema.task)]
    is_imbalanced = _is_imbalanced(dataset)
    name = experiment.metric
    if name is None or name == "auto":
        name = _suitable_metric(dataset, candidates, is_imbalanced, name == "auto")
    if name in METRICS and METRICS[name].on_request:
        powers = {
            c.settings["power"]
            for c in candidates
            if c.model.has_losses and c.settings.get("power")
        }
        user_metrics = replace(
            user_metrics, deviance=name, power=powers.pop() if len(powers) == 1 else 1.5
        )
    metric = scorers.get(name) or user_metrics.metric(name)
    _check_metric(metric, dataset)
    if not schema.classes:
        is_count = metric.name in ("rmse", "r2") and _is_count(dataset)
        return Goal(metric, user_metrics, loss="poisson" if is_count else metric.loss)
    finds_rare = is_imbalanced and metric.name not in ("accuracy", "precision", "recall")
    finds_rare = finds_rare or bool(user_metrics.costs or user_metrics.top)
    return Goal(metric, user_metrics, finds_rare and "decision.threshold" not in experiment.given)


def _suitable_metric(
    dataset: Dataset, candidates: Sequence[Candidate], is_imbalanced: bool, is_auto: bool
) -> str:
    """Under metric=auto log-loss is preferred, which tells models apart with the fewest rows."""
    if not dataset.schema.classes:
        losses = {c.settings["loss"] for c in candidates if c.model.has_losses}
        if len(losses) == 1 and (loss := losses.pop()) != "auto":
            return next(
                (name for name, m in METRICS.items() if m.loss == loss and not m.needs), "rmse"
            )
        if _is_count(dataset):
            return "poisson_deviance"
        has_rate = dataset.row_info.exposure is not None and dataset.target.min() == 0
        return "tweedie_deviance" if has_rate else "rmse"
    if is_auto and any(candidate.decision.threshold is not None for candidate in candidates):
        return "f1"
    if is_auto and all(c.model.gives_probabilities(c.settings) for c in candidates):
        return "log_loss"
    if is_imbalanced and dataset.schema.positive is not None:
        return "f1" if any(c.decision.threshold is not None for c in candidates) else "roc_auc"
    return "balanced_accuracy" if is_imbalanced or is_auto else "accuracy"


def _is_imbalanced(dataset: Dataset) -> bool:
    if not dataset.schema.classes:
        return False
    counts = np.bincount(dataset.target, dataset.row_info.weights)
    return bool(counts.max() > (1 - RARE_SHARE) * counts.sum())


def _is_count(dataset: Dataset) -> bool:
    """Whether the target counts events: whole numbers from 0, most of them small."""
    target = dataset.target
    if target.min() != 0 or (target % 1).any():
        return False
    if dataset.row_info.exposure is not None:
        return bool(np.median(target[target > 0]) < 100)
    return bool(np.median(target[target > 0]) <= 10 and target.mean() < target.max() / 2.5)


def _check_metric(metric: Metric, dataset: Dataset) -> None:
    task, name = dataset.schema.task, metric.name
    if metric.task != task:
        suitable = ", ".join(other.name for other in metrics_of(task))
        setting = "decision.quantile" if name == "pinball" else f"metric={name}"
        raise ConfigError(
            f"{setting} does not suit {task}, the task of {dataset.name}. Use {suitable}"
            f"{or_as_number(dataset.schema)}."
        )
    if name == "rmsle":
        check_logarithm("metric=rmsle", dataset)
    if name == "mape" and not dataset.target.all():
        raise ConfigError(
            f"metric=mape divides by the target, but '{dataset.schema.target}' in {dataset.name} "
            f"is 0 in {(dataset.target == 0).sum():,} of its rows. Use metric=mae or rmsle."
        )
    if task == "regression":
        check_loss(f"metric={name}", metric.loss, dataset)
