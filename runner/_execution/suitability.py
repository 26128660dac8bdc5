"""Checking a Candidate's preparation and decision rule, and the metric, against the data."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from runner._config.decision_keys import EACH
from runner._data.dataset import Dataset
from runner._data.schema import Schema
from runner._errors import ConfigError, did_you_mean
from runner._evaluation.metrics import METRICS, Metric, metrics_of
from runner._io.cells.text import fold
from runner._keys import spell
from runner._models.candidate import Candidate
from runner._models.table import DEFAULT_MODELS


def adapted(candidate: Candidate, dataset: Dataset) -> list[Candidate]:
    """The Candidates that one stands for on this data. Raises ConfigError if it does not suit."""
    schema = dataset.schema
    if not candidate.model.serves(schema.task):
        raise ConfigError(
            f"model={candidate.model.name} cannot do {schema.task}, the task of "
            f"'{schema.target}' in {dataset.name}. Use model={DEFAULT_MODELS[schema.task]}"
            f"{_or_as_number(schema)}."
        )
    settings = candidate.model.adapt(candidate.settings, schema)
    _check_decision(candidate, dataset)
    if candidate.preparation.log_target:
        _check_logarithm("prepare.log_target=true", dataset)
    return [
        replace(
            candidate,
            settings=settings,
            preparation=replace(candidate.preparation, without=columns),
        )
        for columns in _column_choices(candidate, dataset)
    ]


def metric_for(
    name: str | None,
    own_metrics: Mapping[str, Metric],
    dataset: Dataset,
    candidates: Sequence[Candidate],
) -> Metric:
    task = dataset.schema.task
    for key in filter(None, (metric.needs for metric in own_metrics.values())):
        _require_two_classes(key, dataset)
    if name == "auto":
        name = _suitable_metric(candidates) if dataset.schema.classes else None
    name = name or ("accuracy" if task == "classification" else "rmse")
    metric = own_metrics.get(name) or METRICS[name]
    if metric.task != task:
        suitable = ", ".join(other.name for other in metrics_of(task))
        raise ConfigError(
            f"metric={name} does not suit {task}, the task of {dataset.name}. Use {suitable}"
            f"{_or_as_number(dataset.schema)}."
        )
    if name == "rmsle":
        _check_logarithm("metric=rmsle", dataset)
    if name == "mape" and not dataset.target.all():
        raise ConfigError(
            f"metric=mape divides by the target, but '{dataset.schema.target}' in {dataset.name} "
            f"is 0 in {(dataset.target == 0).sum():,} of its rows. Use metric=mae or rmsle."
        )
    return metric


def _suitable_metric(candidates: Sequence[Candidate]) -> str:
    """Log-loss tells models apart with the fewest rows, however rare a class is."""
    if any(candidate.decision.threshold is not None for candidate in candidates):
        return "f1"
    is_probable = all(own.model.gives_probabilities(own.settings) for own in candidates)
    return "log_loss" if is_probable else "balanced_accuracy"


def _or_as_number(schema: Schema) -> str:
    """The remedy for classes that are numbers, such as ratings."""
    has_numbers = bool(schema.classes) and schema.label_type in ("integer", "float")
    return (
        f"; or, to predict '{schema.target}' as a number, add dataset.task=regression" * has_numbers
    )


def _described(dataset: Dataset) -> str:
    classes = len(dataset.schema.classes)
    holds = f"has {classes} classes" if classes else "is a number"
    return f"'{dataset.schema.target}' in {dataset.name} {holds}"


def _require_two_classes(setting: str, dataset: Dataset) -> None:
    if dataset.schema.positive is None:
        raise ConfigError(f"{setting} needs two classes, but {_described(dataset)}. Leave it out.")


def _check_decision(candidate: Candidate, dataset: Dataset) -> None:
    rule, schema = candidate.decision, dataset.schema
    setting = "decision.calibrate=true"
    if rule.threshold is not None:
        _require_two_classes(setting := f"decision.threshold={spell(rule.threshold)}", dataset)
    elif not rule.calibrate:
        return
    if not schema.classes:
        raise ConfigError(f"{setting} needs classes, but {_described(dataset)}. Leave it out.")
    if not candidate.model.gives_probabilities(candidate.settings):
        raise ConfigError(
            f"{setting} needs probabilities, and model={candidate.model.name} gives none. "
            "Leave it out, or use a model that has predict_proba."
        )


def _check_logarithm(setting: str, dataset: Dataset) -> None:
    if dataset.schema.classes:
        raise ConfigError(
            f"{setting} needs a number, but {_described(dataset)}. Leave it out"
            f"{_or_as_number(dataset.schema)}."
        )
    if negative := int((dataset.target < 0).sum()):
        raise ConfigError(
            f"{setting} takes the logarithm of '{dataset.schema.target}', which is negative in "
            f"{negative:,} of the rows of {dataset.name} (down to {dataset.target.min():g}). Leave "
            "it out or, if such a value means missing, name it in dataset.missing."
        )


def _column_choices(candidate: Candidate, dataset: Dataset) -> Iterator[tuple[str, ...]]:
    """Each set of columns to do without, by their own names and in the table's order."""
    asked, columns = candidate.preparation.without, dataset.schema.input_columns
    if asked == (EACH,):
        choices = [set(), *({column} for column in columns)]
    else:
        choices = [{_input_column(column, dataset.schema) for column in asked}]
    for chosen in choices:
        if len(chosen) == len(columns):
            raise ConfigError(
                f"prepare.without={','.join(map(str, asked))} leaves no column of {dataset.name} "
                "to learn from. Keep at least one; the baseline is the score with none."
            )
        yield tuple(column for column in columns if column in chosen)


def _input_column(typed: str | int, schema: Schema) -> str:
    """By its name or else, as the other keys allow, by its position in the table."""
    ways = (
        [c for c in schema.inputs if c.name == str(typed)],
        [c for c in schema.inputs if fold(c.name) == fold(str(typed))],
        [c for c in schema.inputs if typed in (c.position, c.position - schema.width)],
    )
    for found in filter(lambda found: len(found) == 1, ways):
        return found[0].name
    names = schema.input_columns
    listing = f" They are {', '.join(names[:20])}{', and more' * (len(names) > 20)}."
    raise ConfigError(
        f"prepare.without names '{typed}', which is not one of the input columns."
        f"{did_you_mean(str(typed), names) or listing}"
    )
