"""Fitting a Candidate to the data: checking its keys, and filling in its loss and decision rule."""

from collections.abc import Iterator
from dataclasses import replace

from algorithms._objectives import OBJECTIVES
from runner._config.decision_keys import EACH
from runner._data.dataset import Dataset
from runner._data.schema import Schema
from runner._errors import ConfigError, did_you_mean
from runner._execution.goal import Goal
from runner._execution.target_checks import (
    check_logarithm,
    check_loss,
    described,
    or_as_number,
    require_two_classes,
)
from runner._io.cells.text import fold
from runner._keys import spell
from runner._models.candidate import Candidate
from runner._models.linear import DESCENT_SOLVERS
from runner._models.table import DEFAULT_MODELS


def adapted(candidate: Candidate, dataset: Dataset, goal: Goal) -> list[Candidate]:
    """The Candidates that one stands for on this data. Raises ConfigError if it does not suit."""
    schema, model = dataset.schema, candidate.model
    if not model.serves(schema.task):
        raise ConfigError(
            f"model={model.name} cannot do {schema.task}, the task of "
            f"'{schema.target}' in {dataset.name}. Use model={DEFAULT_MODELS[schema.task]}"
            f"{or_as_number(schema)}."
        )
    candidate = replace(candidate, settings=model.adapt(candidate.settings, schema))
    _check_decision(candidate, dataset)
    _check_preparation(candidate, dataset)
    if model.has_losses:
        candidate = _with_loss(candidate, dataset, goal)
    candidate = _with_rule(candidate, dataset, goal)
    preparation = replace(candidate.preparation, monotone=_monotone(candidate, dataset))
    return [
        replace(candidate, preparation=replace(preparation, without=columns))
        for columns in _column_choices(candidate, dataset)
    ]


def _with_loss(candidate: Candidate, dataset: Dataset, goal: Goal) -> Candidate:
    """The Candidate with the loss that `auto` stands for, and no setting that its loss lacks."""
    settings, preparation = dict(candidate.settings), candidate.preparation
    loss, power = settings.pop("loss"), settings.pop("power")
    if dataset.schema.classes:
        if loss != "auto" or power:
            typed = f"power={power:g}" if power else f"loss={loss}"
            raise ConfigError(
                f"{typed} needs a number, but {described(dataset)}. Leave it "
                f"out{or_as_number(dataset.schema)}."
            )
        return replace(candidate, settings=settings)
    if loss == "auto":
        loss = "tweedie" if power else goal.loss
        if goal.metric.name == "rmsle" and "prepare.log_target" not in candidate.asked:
            preparation = replace(preparation, log_target=True)
            candidate = replace(candidate, asked=(*candidate.asked, "prepare.log_target"))
        if preparation.log_target and loss not in ("absolute_error", "quantile"):
            loss = "squared_error"
    check_loss(f"loss={loss}", loss, dataset)
    if preparation.log_target and OBJECTIVES[loss].link == "log":
        raise ConfigError(f"loss={loss} fits a logarithm already. Leave out prepare.log_target.")
    if loss == "quantile" and not goal.user_metrics.quantile:
        raise ConfigError("loss=quantile needs the quantile. Add it, as in decision.quantile=0.8.")
    if power and loss != "tweedie" and goal.metric.loss != "tweedie":
        raise ConfigError(f"power={power:g} is a setting of loss=tweedie, not of loss={loss}.")
    settings["loss"] = loss
    if loss == "tweedie":
        settings["power"] = power or goal.user_metrics.power
    if loss == "quantile":
        settings["quantile"] = goal.user_metrics.quantile
    return replace(candidate, settings=settings, preparation=preparation)


def _with_rule(candidate: Candidate, dataset: Dataset, goal: Goal) -> Candidate:
    """The Candidate with the decision rule that the goal and its own settings call for."""
    rule, model, asked = candidate.decision, candidate.model, candidate.asked
    if not dataset.schema.classes:
        wants_mean = goal.metric.name != "rmsle" and OBJECTIVES[goal.metric.loss].is_smooth
        keeps_mean = candidate.preparation.log_target and wants_mean
        rule = replace(rule, keeps_mean=keeps_mean, quantile=goal.user_metrics.quantile)
    elif model.gives_probabilities(candidate.settings):
        has_stakes = bool(goal.user_metrics.costs or goal.user_metrics.top)
        is_weighted = model.weighs_classes(candidate.settings)
        rule = replace(rule, undoes_class_weights=is_weighted and not rule.calibrate)
        if goal.finds_rare and (has_stakes or not is_weighted):
            if dataset.schema.positive is None:
                rule = replace(rule, balances=True)
            else:
                rule, asked = replace(rule, threshold="auto"), (*asked, "decision.threshold")
    elif goal.finds_rare and (goal.user_metrics.costs or goal.user_metrics.top):
        key = "decision.costs" if goal.user_metrics.costs else "decision.top"
        raise ConfigError(
            f"{key} sets a threshold on probabilities, and model={model.name} gives none. Use a "
            "model that has predict_proba, or add decision.threshold=null to score its own labels."
        )
    return replace(candidate, decision=rule, asked=asked)


def _check_preparation(candidate: Candidate, dataset: Dataset) -> None:
    preparation, model, info = candidate.preparation, candidate.model, dataset.row_info
    if preparation.log_target:
        check_logarithm("prepare.log_target=true", dataset)
    for key, values in ("weight", info.weights), ("exposure", info.exposure):
        if values is not None and not model.takes_weights(candidate.settings, dataset.schema.task):
            raise ConfigError(
                f"model={model.name} cannot take row weights, which dataset.{key} needs. Use a "
                "model whose fit has sample_weight."
            )
    for key in ("derive", "top", "step"):
        if getattr(preparation, key) and model.encoding == "frame":
            raise ConfigError(
                f"model={model.name} takes the raw frame, which prepare.{key} does not change. "
                "Leave it out, or make it a step of that pipeline."
            )


def _monotone(candidate: Candidate, dataset: Dataset) -> tuple[tuple[str, int], ...]:
    """The monotone columns by name, each with its direction."""
    asked, schema, model = candidate.preparation.monotone, dataset.schema, candidate.model
    if not asked:
        return ()
    if not model.keeps_monotone or candidate.settings.get("solver") in DESCENT_SOLVERS:
        raise ConfigError(
            f"model={model.name} cannot keep prepare.monotone. Use logreg or linreg with an exact "
            "solver, or boost."
        )
    if candidate.preparation.step:
        raise ConfigError("prepare.monotone cannot be kept through prepare.step. Leave one out.")
    if len(schema.classes) > 2:
        raise ConfigError(
            f"prepare.monotone needs a number or two classes, but {described(dataset)}."
        )
    kinds, found = {column.name: column.kind for column in schema.inputs}, []
    for typed, sign in asked:
        name = _input_column(typed, schema, "prepare.monotone")
        if kinds[name] not in ("number", "date"):
            raise ConfigError(
                f"prepare.monotone names '{name}', which holds no numbers and so has no "
                "order. Leave it out."
            )
        found.append((name, sign))
    return tuple(sorted(found))


def _check_decision(candidate: Candidate, dataset: Dataset) -> None:
    rule, schema = candidate.decision, dataset.schema
    setting = "decision.calibrate=true"
    if rule.threshold is not None:
        require_two_classes(setting := f"decision.threshold={spell(rule.threshold)}", dataset)
    elif not rule.calibrate:
        return
    if not schema.classes:
        raise ConfigError(f"{setting} needs classes, but {described(dataset)}. Leave it out.")
    if not candidate.model.gives_probabilities(candidate.settings):
        raise ConfigError(
            f"{setting} needs probabilities, and model={candidate.model.name} gives none. "
            "Leave it out, or use a model that has predict_proba."
        )


def _column_choices(candidate: Candidate, dataset: Dataset) -> Iterator[tuple[str, ...]]:
    """Each set of columns to do without, by their own names and in the table's order."""
    asked, columns = candidate.preparation.without, dataset.schema.input_columns
    if asked == (EACH,):
        choices = [set(), *({column} for column in columns)]
    else:
        choices = [{_input_column(column, dataset.schema, "prepare.without") for column in asked}]
    for chosen in choices:
        if len(chosen) == len(columns):
            raise ConfigError(
                f"prepare.without={','.join(map(str, asked))} leaves no column of {dataset.name} "
                "to learn from. Keep at least one; the baseline is the score with none."
            )
        yield tuple(column for column in columns if column in chosen)


def _input_column(typed: str | int, schema: Schema, key: str) -> str:
    """An input column's name, given that name or its position in the table."""
    ways = (
        [c for c in schema.inputs if c.name == str(typed)],
        [c for c in schema.inputs if fold(c.name) == fold(str(typed))],
        [c for c in schema.inputs if typed in (c.position, c.position - schema.width)],
    )
    for found in ways:
        if len(found) == 1:
            return found[0].name
    names = schema.input_columns
    listing = f" They are {', '.join(names[:20])}{', and more' if len(names) > 20 else ''}."
    raise ConfigError(
        f"{key} names '{typed}', which is not one of the input columns."
        f"{did_you_mean(str(typed), names) or listing}"
    )
