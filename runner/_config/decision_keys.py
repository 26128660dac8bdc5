"""The keys of a Candidate's preparation and decision rule, and of the user's metrics."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from runner._errors import ConfigError
from runner._evaluation.metrics import METRICS
from runner._evaluation.user_metrics import UserMetrics
from runner._keys import Key, as_number, as_text, flag, number, require, spell, whole
from runner._models.candidate import Candidate, Preparation
from runner._models.step import make_step
from runner._postfit.decision import DecisionRule

EACH = "each"
_ONE_SIDED = ("precision", "recall")  # best where one row is flagged, or all


def _as_columns(value: Any) -> tuple[str | int, ...]:
    items = value if isinstance(value, list | tuple) else [value]
    require(not any(isinstance(item, bool) for item in items))
    return tuple(item if isinstance(item, int) else as_text(item) for item in items)


def _as_threshold(value: Any) -> float | str:
    require(value == "auto" or 0 <= as_number(value) <= 1)
    return "auto" if value == "auto" else as_number(value)


def _as_directions(value: Any) -> tuple[tuple[str, int], ...]:
    require(isinstance(value, dict) and all(as_number(sign) in (1, -1) for sign in value.values()))
    return tuple((as_text(column), int(as_number(sign))) for column, sign in value.items())


def _as_step(value: Any) -> str:
    require(isinstance(value, dict) and "_target_" in value)
    written = json.dumps(value, sort_keys=True)
    make_step(written)
    return written


def _as_costs(value: Any) -> dict[str, float]:
    require(isinstance(value, dict) and {"fn", "fp"} <= set(value) <= {"fn", "fp", "tp", "tn"})
    costs = {cell: as_number(value[cell]) for cell in sorted(value)}
    require(min(costs.values()) >= 0 and max(costs.values()) > 0)
    return costs


# Sweeping one of these makes several Candidates of each model.
CANDIDATE_KEYS = {
    "prepare.without": Key(
        "columns to do without; each tries every one in turn",
        "a column, a list of columns (in quotes, in YAML), or each",
        _as_columns,
        nullable=True,
        shape="list",
    ),
    "prepare.train_share": number(
        "share of the training rows to use", "above 0 and at most 1", lambda share: 0 < share <= 1
    ),
    "prepare.log_target": flag("fit the target's logarithm, and score in its own units"),
    "prepare.monotone": Key(
        "columns with which the prediction never falls (1) or never rises (-1)",
        "columns with 1 or -1, in quotes: 'prepare.monotone={age:1,debt:-1}'",
        _as_directions,
        nullable=True,
        shape="mapping",
        plain=True,
    ),
    "prepare.derive": flag("add differences, ratios, products and crosses of the main columns"),
    "prepare.top": whole("use only so many of the most useful columns", 1, nullable=True),
    "prepare.step": Key(
        "a transformer of your own, before any model",
        "a class with its settings, as in 'prepare.step={_target_:sklearn.decomposition.PCA}'",
        _as_step,
        nullable=True,
    ),
    "decision.threshold": Key(
        "the probability from which a row is flagged; auto tunes it",
        "a probability from 0 to 1, or auto",
        _as_threshold,
        nullable=True,
        choices=("auto",),
        plain=True,
    ),
    "decision.calibrate": flag("repair the probabilities"),
}

USER_METRIC_KEYS = {
    "decision.costs": Key(
        "what a miss (fn) and a false alarm (fp) cost",
        "costs of at least 0, in quotes: 'decision.costs={fn:5,fp:1}' (tp and tn may be added)",
        _as_costs,
        nullable=True,
        shape="mapping",
        plain=True,
    ),
    "decision.top": number(
        "share of the rows flagged, for precision_at_top",
        "a share between 0 and 1",
        lambda share: 0 < share < 1,
        nullable=True,
    ),
    "decision.quantile": number(
        "predict the value that this share of rows lies under",
        "a share between 0 and 1",
        lambda share: 0 < share < 1,
        nullable=True,
    ),
}


def preparation_and_rule(
    values: Mapping[str, Any], standardize: bool
) -> tuple[Preparation, DecisionRule]:
    """From the checked values of CANDIDATE_KEYS."""
    preparation = Preparation(
        standardize,
        values["prepare.without"] or (),
        values["prepare.train_share"],
        values["prepare.log_target"],
        values["prepare.monotone"] or (),
        values["prepare.derive"],
        values["prepare.top"],
        values["prepare.step"],
    )
    return preparation, DecisionRule(values["decision.threshold"], values["decision.calibrate"])


def ranking_metric(
    name: str | None, user_metrics: UserMetrics, candidates: Sequence[Candidate]
) -> str | None:
    """The metric that was named, or that the user's keys define. None is the task's own."""
    if name in (None, "auto"):
        name = next((own for own in user_metrics.metrics if own not in user_metrics.scorers), name)
    if name is None or name == "auto" or name in user_metrics.scorers:
        return name
    metric = user_metrics.metric(name)
    if metric.needs and name not in user_metrics.metrics:
        examples = {"cost": "'decision.costs={fn:5,fp:1}'", "pinball": "decision.quantile=0.8"}
        example = examples.get(name, "decision.top=0.1")
        raise ConfigError(f"metric={name} needs {metric.needs}. Add it, as in {example}.")
    tuned = any(candidate.decision.threshold == "auto" for candidate in candidates)
    if tuned and name in _ONE_SIDED and not user_metrics.top:
        others = [n for n, m in METRICS.items() if m.of_counts and n not in _ONE_SIDED]
        raise ConfigError(
            f"decision.threshold=auto tunes the threshold for the metric, but {name} is best at "
            "an extreme one. "
            f"Give a probability, or use metric={', '.join(others)} or cost."
        )
    return name


def shown_choices(candidate: Candidate) -> Mapping[str, Any]:
    """The values of those CANDIDATE_KEYS that the request names, or that are not the default."""
    sections = {"prepare": candidate.preparation, "decision": candidate.decision}
    shown = {}
    for key in CANDIDATE_KEYS:
        section, _, field = key.partition(".")
        value = getattr(sections[section], field)
        if key in candidate.asked or value != getattr(type(sections[section]), field):
            shown[key] = _shown(field, value)
    return shown


def _shown(field: str, value: Any) -> Any:
    if field == "without":
        return spell(value[0] if len(value) == 1 else value) if value else None
    if field == "monotone":
        return spell(dict(value)) if value else None
    if field == "step" and value:
        settings = json.loads(value)
        return settings.pop("_target_").rpartition(".")[2] + (spell(settings) if settings else "")
    return value
