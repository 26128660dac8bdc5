"""From a Request to an Experiment: the whole grid, expanded and validated."""

import itertools
import math
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from runner._config.decision_keys import CANDIDATE_KEYS, preparation_and_rule, ranking_metric
from runner._config.experiment import Engine, Experiment, ProblemOptions, Tracking
from runner._config.interpolation import pin_plain_values, resolve, secrets_in
from runner._config.keys import (
    GROUPS,
    KEYS,
    MOST_CANDIDATES,
    MOST_SPLITS,
    PROBLEM_KEYS,
    RUN_KEYS,
    UNGROUPED_KEYS,
    metric_key,
    short_name,
)
from runner._config.model_choice import with_implied_model, without_uninstalled
from runner._config.model_keys import model_key_warnings
from runner._config.namesakes import refuse_namesakes, unread_files
from runner._config.options import Option, load_option
from runner._config.parse import Request
from runner._config.saved_config import joined_configs, stored_config
from runner._config.spaces import SearchOptions, search_options
from runner._config.unknown import refuse_unknown_keys
from runner._data.splits import SplitOptions
from runner._errors import ConfigError
from runner._evaluation.metrics import METRICS
from runner._evaluation.user_metrics import MetricFunction, UserMetrics
from runner._io.options import DatasetOptions, is_address
from runner._keys import spell
from runner._models.candidate import Candidate
from runner._models.outside.recipe import built
from runner._secrets import passwords_in, scrub

Point = tuple[dict[str, Any], dict[str, str]]  # checked values, and what to store for secrets
_SHARED = {
    "problems": "data, splits or seed",
    "metric": "metric",
    "user_metrics": "decision keys",
    "margin": "margin",
    "save_model": "save_model",
    "search": "search",
}
_RUN_GROUPS = ("search", "engine", "tracking")


def resolve_request(request: Request) -> Experiment:
    """The Experiment: the Candidates of all the Request's grids, with everything else in common."""
    first, *others = (_resolve_one(replace(part, others=[])) for part in request.parts)
    if not others:
        return first
    for other in others:
        for name, meaning in _SHARED.items():
            if getattr(first, name) != getattr(other, name):
                raise ConfigError(
                    f"These grids or experiments differ in their {meaning}, so their "
                    "candidates cannot "
                    "be compared. Give that once for all, or run each on its own."
                )
    if first.search.samples:
        raise ConfigError(
            f"search={first.search.kind} samples from one set of ranges. Run each grid or "
            "experiment on its own."
        )
    parts = [first, *others]
    return replace(
        first,
        candidates=tuple({c.identity: c for part in parts for c in part.candidates}.values()),
        config=joined_configs([part.config for part in parts]),
        secrets={secret: stand_in for part in parts for secret, stand_in in part.secrets.items()},
        given=frozenset().union(*(part.given for part in parts)),
        request=replace(first.request, others=[part.request for part in others]),
    )


def _resolve_one(request: Request) -> Experiment:
    request = without_uninstalled(with_implied_model(request))
    refuse_namesakes(request)
    options = {
        group: [
            load_option(request.groups, group, choice, request.emptied)
            for choice in request.choices(group)
        ]
        for group in GROUPS
    }
    refuse_unknown_keys(request, options)
    options = pin_plain_values(request, options)
    config = stored_config(request, options)
    secrets = secrets_in(config)
    for option in options["dataset"]:
        for path in (option.values.get("dataset.path"), *request.asked.get("dataset.path", ())):
            secrets |= passwords_in(str(path)) if is_address(path or "") else {}
    try:
        return _Grid(request, options).experiment(config, secrets)
    except ConfigError as error:
        raise ConfigError(scrub(str(error), secrets)) from None


class _Grid:
    def __init__(self, request: Request, options: Mapping[str, Sequence[Option]]) -> None:
        self.request, self.options = request, options
        written = KEYS["metrics"].check("metrics", request.asked.get("metrics", [None])[0]) or {}
        self.scorers = {
            **{name: _metric_function(name, written[name]) for name in written},
            **request.scorers,
        }
        self.keys = {**KEYS, "metric": metric_key(*self.scorers)}
        self._used: set[str] = set()
        self._unused: dict[str, str] = {}
        # What a ${...} may refer to: every key, at its first value.
        self.context = {key: value for key, value in request.defaults.items() if key in KEYS}
        for group in GROUPS:
            self.context.update(options[group][0].values)
        self.context.update({k: v[0] for k, v in request.asked.items() if k not in GROUPS})

    def experiment(self, config: str, secrets: Mapping[str, str]) -> Experiment:
        run, written = self._run_values()
        search = search_options(run, self.request, self.options["model"], self._drawn)
        self._refuse_oversize(search)
        candidates = self._candidates(search)
        warnings = [*self.request.warnings, *unread_files(self.request)]
        warnings += model_key_warnings(self.request.asked, self.options["model"])
        engine = Engine(**_section(run, "engine"))
        if engine.address and engine.workers:
            raise ConfigError(
                f"engine.workers={engine.workers} cannot size the running cluster at "
                "engine.address. Leave one of the two out."
            )
        given = self._given()
        if "tracking.experiment" not in given and (
            name := os.environ.get("MLFLOW_EXPERIMENT_NAME")
        ):
            run["tracking.experiment"] = name
        tracking = _tracking(run, written)
        save_model = run["save_model"] or "none"
        save_model = "none" if save_model.lower() in ("none", "false") else save_model
        if tracking and tracking.register and save_model == "none":
            raise ConfigError("tracking.register needs a saved model. Leave out save_model=none.")
        user_metrics = UserMetrics(
            run["decision.costs"],
            run["decision.top"],
            tuple(self.scorers),
            run["decision.quantile"],
        )
        return Experiment(
            problems=self._problems(),
            candidates=candidates,
            search=search,
            metric=ranking_metric(run["metric"], user_metrics, candidates),
            user_metrics=user_metrics,
            run_name=written.get("run_name", run["run_name"]),
            margin=run["margin"],
            save_model=save_model,
            scorers=self.scorers,
            tags={name: spell(value) for name, value in (run["tags"] or {}).items()},
            explains=run["explain.importance"],
            explains_by=run["explain.by"] or (),
            output_dir=Path(run["output_dir"]).expanduser().absolute(),
            cache=run["cache"],
            engine=engine,
            tracking=tracking,
            config=config,
            secrets={**secrets, **passwords_in((tracking and tracking.uri) or "")},
            warnings=tuple(warnings),
            given=given,
            request=self.request,
        )

    def _given(self) -> frozenset[str]:
        keys = set(self.request.given)
        for group in GROUPS:
            for choice in self.request.choices(group):
                if isinstance(choice, str) or group in self.request.given:
                    keys.update(self.request.groups.users_keys(group, choice))
        return frozenset(map(short_name, keys))

    def _points(
        self, options: Sequence[Option], more: Sequence[str], **fixed: Any
    ) -> Iterator[Point]:
        """Each grid point of these options and `more` keys, over the axes that are not `fixed`."""
        keys = {key: self.keys[key] for key in more}
        base: dict[str, Any] = {}
        asked = self.request.asked
        found = {key: asked[key] for key in more if key in asked}
        for option in options:
            keys.update(option.keys)
            base.update(option.values)
            found.update(option.axes(asked))
        base = {**{k: v for k, v in self.request.defaults.items() if k in keys}, **base}
        axes = {key: found[key] for key in asked if key in found} | found
        axes |= {key: [value] for key, value in fixed.items()}
        for chosen in itertools.product(*axes.values()):
            point = {**base, **dict(zip(axes, chosen, strict=True))}
            written: dict[str, str] = {}
            if "${" in spell(point):
                resolved, written = resolve({**self.context, **point})
                # A portfolio's values are resolved when its Candidates are made, and only then.
                point |= {key: resolved[key] for key in point if key != "search.portfolio"}
            for key in point.keys() & keys.keys():
                point[key] = keys[key].check(short_name(key), point[key])
            plain = {key for key in keys if keys[key].plain}
            yield point, {key: written[key] for key in written if key in point and key not in plain}

    def _refuse_oversize(self, search: SearchOptions) -> None:
        def count(group: str) -> int:
            asked = self.request.asked
            sizes = (map(len, option.axes(asked).values()) for option in self.options[group])
            return sum(map(math.prod, sizes))

        others = (len(self.request.asked.get(key, [0])) for key in ("seed", *CANDIDATE_KEYS))
        total = count("dataset") * count("split") * math.prod(others)
        total *= 1 if search.samples else count("model")
        if total > MOST_CANDIDATES:
            raise ConfigError(
                f"This sweep has {total:,} candidates, and the limit is {MOST_CANDIDATES:,}. "
                "Sweep a coarser grid first, then a finer one near its best."
            )

    def _run_values(self) -> Point:
        for key, values in self.request.asked.items():
            if len(values) > 1 and (key in RUN_KEYS or key in _RUN_GROUPS):
                raise ConfigError(
                    f"{key}={','.join(map(spell, values))} cannot be swept: it holds for the "
                    "whole run. Give one value."
                )
        options = [self.options[group][0] for group in _RUN_GROUPS]
        return next(self._points(options, [key for key in UNGROUPED_KEYS if key in RUN_KEYS]))

    def _candidates(self, search: SearchOptions) -> tuple[Candidate, ...]:
        if search.samples:
            made = [space.build(point) for space in search.spaces for point in space.extremes()]
        else:
            made = [
                self._candidate(option, *point)
                for option in self.options["model"]
                for point in self._points([option], list(CANDIDATE_KEYS))
            ]
        for key in self._unused.keys() - self._used:
            raise ConfigError(self._unused[key])
        candidates: dict[str, Candidate] = {}
        for candidate in made:
            candidates.setdefault(candidate.identity, candidate)
        return tuple(candidates.values())

    def _drawn(self, option: Option, values: Mapping[str, Any]) -> Candidate:
        return self._candidate(
            option, *next(self._points([option], list(CANDIDATE_KEYS), **values))
        )

    def _candidate(
        self, option: Option, point: dict[str, Any], written: dict[str, str]
    ) -> Candidate:
        model = option.model
        assert model is not None
        given = _section({k: v for k, v in point.items() if k in option.keys}, "model")
        settings = model.resolve(given)
        self._used.update(settings)
        for key in given.keys() - settings.keys():
            if given[key] is not None:
                why = model.why_unused(key, settings)
                self._unused[key] = f"{key}={spell(given[key])} would be ignored: {why}"
        return Candidate(
            model,
            settings,
            *preparation_and_rule(point, point["standardize"] and model.scale_matters),
            written=_section(written, "model"),
            asked=tuple(key for key in CANDIDATE_KEYS if key in self.request.asked),
        )

    def _problems(self) -> tuple[ProblemOptions, ...]:
        swept = [k for k, values in self.request.asked.items() if len(values) > 1]
        problems: dict[str, ProblemOptions] = {}
        for dataset, split in itertools.product(self.options["dataset"], self.options["split"]):
            for point, written in self._points([dataset, split], ["seed"]):
                shown = {**point, **written, "split": split.name}
                problem = ProblemOptions(
                    self._dataset_options(point, written),
                    _split_options(point),
                    point["seed"],
                    {k: shown[k] for k in swept if k in shown and k in (*PROBLEM_KEYS, "split")},
                    written,
                )
                problems.setdefault(repr((problem.dataset, problem.split, problem.seed)), problem)
        return tuple(problems.values())

    def _dataset_options(self, point: dict[str, Any], written: Mapping[str, str]) -> DatasetOptions:
        given = {key: val for key, val in _section(point, "dataset").items() if val is not None}
        if "path" in given:
            if given.pop("builtin", None) and "dataset.name" not in self.request.asked:
                given.pop("name", None)  # the name of the bundled set that the file replaces
            if is_address(given["path"]):
                given.setdefault("name", given.get("table", "query"))
            else:
                given["path"] = str(Path(given["path"]).expanduser())
            stem = Path(written.get("dataset.path", given["path"])).name
            stem = re.sub(r"[-_]?[*?].*", "", stem) or Path(given["path"]).absolute().parent.name
            given.setdefault("name", stem if "${" in stem else stem.partition(".")[0] or stem)
        given["name"] = written.get("dataset.name") or given.get("name") or given.get("builtin")
        return DatasetOptions(**{**given, "name": given["name"] or "data"})


def _metric_function(name: str, written: Mapping[str, Any]) -> MetricFunction:
    if name in METRICS or name in KEYS:
        raise ConfigError(
            f"metrics.{name} has the name of a metric or a key of ours. Choose another."
        )
    keywords = {**written, "_partial_": True}
    greater_is_better = keywords.pop("greater_is_better", True)
    if not isinstance(greater_is_better, bool):
        raise ConfigError(f"metrics.{name}.greater_is_better must be true or false.")
    return MetricFunction(built(keywords), greater_is_better)


def _tracking(run: Mapping[str, Any], written: Mapping[str, str]) -> Tracking | None:
    if run["tracking.kind"] == "none":
        return None
    uri = run["tracking.uri"] or os.environ.get("MLFLOW_TRACKING_URI") or None
    named = (run["tracking.experiment"], run["tracking.register"])
    return Tracking(uri, *named, _section(written, "tracking"))


def _split_options(point: Mapping[str, Any]) -> SplitOptions:
    given = _section(point, "split")
    for key, example in (("column", "COLUMN"), ("test_path", "FILE")):
        if given.get(key, example) is None and given["scheme"] != "auto":
            raise ConfigError(f"split={given['scheme']} needs split.{key}={example}.")
    for key in ("repeats", "folds"):
        if given.get(key, 1) is None and given["scheme"] != "auto":
            raise ConfigError(f"split={given['scheme']} needs a number for split.{key}.")
    if (given.get("folds") or 1) * (given.get("repeats") or 1) > MOST_SPLITS:
        raise ConfigError(
            f"split.folds={given['folds']} with split.repeats={given['repeats']} makes more than "
            f"{MOST_SPLITS:,} splits. Lower one of them."
        )
    if "test_path" in given:
        given["test_path"] = str(Path(given["test_path"]).expanduser())
    return SplitOptions(**given)


def _section(values: Mapping[str, Any], group: str) -> dict[str, Any]:
    prefix = f"{group}."
    return {k.removeprefix(prefix): v for k, v in values.items() if k.startswith(prefix)}
