"""What a Search was asked for, and the Spaces that it may sample Candidates from."""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from runner._config.decision_keys import CANDIDATE_KEYS
from runner._config.keys import KEYS, short_name
from runner._config.options import Option, suggestion
from runner._config.parse import Request
from runner._config.ranges import Range, is_range, read_range
from runner._config.search_keys import DEFAULT_TRIALS, SAMPLERS
from runner._errors import ConfigError, did_you_mean
from runner._models.candidate import Candidate

Axis = Range | Sequence[Any]
Values = Mapping[str, Any]  # by the keys' full names


@dataclass(frozen=True)
class Space:
    """One model's Candidates. `build` makes one from a value for each axis.

    A `listed` Space is a portfolio's entry, and has no axes. `number` is its place among all.
    """

    number: int
    option: Option
    axes: Mapping[str, Axis]
    build: Callable[[Values], Candidate]
    listed: bool = False

    def candidate(self, draws: Values) -> Candidate:
        """`draws` has a number from each Range, and a place in each list of values."""
        values = {}
        for key, axis in self.axes.items():
            drawn = draws[key]
            if not isinstance(drawn, int | float):  # a stored Run's draws may have been edited
                raise ConfigError(f"The value drawn for {short_name(key)} is not a number.")
            values[key] = drawn if isinstance(axis, Range) else axis[int(drawn)]
        return replace(self.build(values), origin={"space": self.number, "draws": dict(draws)})

    def extremes(self) -> Iterator[Values]:
        """Points that hold every listed value and both ends of every Range, to validate them."""
        ends = {k: (a.low, a.high) if isinstance(a, Range) else a for k, a in self.axes.items()}
        first = {key: values[0] for key, values in ends.items()}
        yield first
        yield from ({**first, key: value} for key, values in ends.items() for value in values[1:])


@dataclass(frozen=True)
class SearchOptions:
    """With `chooses_splits`, the Search uses as many Splits as the rows and time call for."""

    kind: str = "grid"
    budget: float | None = None
    trials: int | None = None
    ensemble: bool = False
    spaces: tuple[Space, ...] = ()
    chooses_splits: bool = False

    @property
    def samples(self) -> bool:
        return self.kind in SAMPLERS

    @property
    def has_portfolio(self) -> bool:
        return any(space.listed for space in self.spaces)

    @property
    def is_plain_grid(self) -> bool:
        """Whether every Candidate of the grid runs on every Split, whatever the Results."""
        return self.kind == "grid" and self.budget is None


def search_options(
    run: Values,
    request: Request,
    models: Sequence[Option],
    build: Callable[[Option, Values], Candidate],
) -> SearchOptions:
    """From the checked search.* keys in `run`."""
    kind, budget = run["search.kind"], run.get("search.budget")
    axes = [_axes(option, request.asked, kind) for option in models]
    if kind not in SAMPLERS:
        return SearchOptions(kind, budget, None, run.get("search.ensemble", False))
    portfolio = run["search.portfolio"] or []
    if not (portfolio or any(axes) or len(models) > 1):
        raise ConfigError(
            f"search={kind} has nothing to sample. Give a range, as in "
            "C='tag(log,interval(0.001,100))', or take the ranges of experiment=auto."
        )
    spaces = [
        Space(number, option, own, partial(build, option))
        for number, (option, own) in enumerate(zip(models, axes, strict=True))
    ]
    for space, values in list(_portfolio(portfolio, spaces, request) if portfolio else ()):
        listed = build(space.option, values)
        spaces.append(Space(len(spaces), space.option, {}, partial(_constant, listed), True))
    trials = run["search.trials"] or (None if budget else DEFAULT_TRIALS)
    chooses = bool(portfolio) and not {"split.repeats", "split.folds"} & request.asked.keys()
    return SearchOptions(kind, budget, trials, run["search.ensemble"], tuple(spaces), chooses)


def _constant(candidate: Candidate, values: Values) -> Candidate:
    return candidate


def _asked(option: Option, asked: Mapping[str, list[Any]]) -> dict[str, list[Any]]:
    return option.axes(asked) | {key: asked[key] for key in CANDIDATE_KEYS if key in asked}


def _axes(option: Option, asked: Mapping[str, list[Any]], kind: str) -> dict[str, Axis]:
    """The keys that vary, whether a range was asked for or is in the model's YAML."""
    keys = {**KEYS, **option.keys}
    given = {key: [value] for key, value in option.values.items()} | _asked(option, asked)
    axes: dict[str, Axis] = {}
    for key, values in sorted(given.items()):
        name = short_name(key)
        if text := next(filter(is_range, values), None):
            if kind not in SAMPLERS:
                raise ConfigError(
                    f"{name}={text} is not a grid. List its values, use range(A,B,STEP), or "
                    "sample it with search=tpe."
                )
            if len(values) > 1:
                raise ConfigError(f"{name} has both a range and other values. Give one range.")
            axes[key] = read_range(name, text, keys[key])
        elif len(values) > 1:
            axes[key] = values
    return axes


def _portfolio(
    entries: Sequence[Values], spaces: Sequence[Space], request: Request
) -> Iterator[tuple[Space, Values]]:
    """Each entry's values, brought within what is asked. `model=` chooses among the entries."""
    by_name, known = {s.option.name: s for s in spaces}, request.groups.options("model")
    named = {entry["model"] for entry in entries}
    for entry in [*entries, *({"model": name} for name in by_name if name not in named)]:
        name = entry["model"]
        if name not in by_name and name not in known:
            raise ConfigError(
                f"search.portfolio names the model '{name}', which does not exist."
                + did_you_mean(name, known)
            )
        if space := by_name.get(name):
            asked = _asked(space.option, request.asked)
            own = _entry_values(entry, space.option)
            own = {
                key: value for key, value in own.items() if key not in asked or key in space.axes
            }
            defaults = {**request.defaults, **space.option.values}
            choices = {
                key: axis
                if key in CANDIDATE_KEYS and key not in own and not isinstance(axis, Range)
                else [_within(own.get(key, defaults.get(key)), axis)]
                for key, axis in space.axes.items()
            }
            for chosen in itertools.product(*choices.values()):
                yield space, own | dict(zip(choices, chosen, strict=True))


def _entry_values(entry: Values, option: Option) -> dict[str, Any]:
    allowed = {short_name(key): key for key in option.keys}
    allowed |= {key: key for key in CANDIDATE_KEYS if key.startswith("prepare.")}
    for key in entry.keys() - allowed.keys() - {"model"}:
        raise ConfigError(
            f"search.portfolio sets {key} for {option.name}, which has no such key."
            + suggestion(f"model.{key}", option.keys)
        )
    return {allowed[key]: value for key, value in entry.items() if key != "model"}


def _within(value: Any, axis: Axis) -> Any:
    """A value that is no number, such as auto, is outside no Range."""
    if not isinstance(axis, Range):
        return value if value in axis else axis[0]
    if is_range(value):
        return axis.low
    return min(max(value, axis.low), axis.high) if isinstance(value, int | float) else value
