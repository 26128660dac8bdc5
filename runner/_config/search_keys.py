"""The `search.*` keys."""

from typing import Any

from runner._keys import Key, flag, number, require, whole

SAMPLERS = ("tpe", "random")
KINDS = ["grid", "race", *SAMPLERS]  # `_search.register` adds to it
DEFAULT_TRIALS = 50


def _as_kind(value: Any) -> str:
    require(value in KINDS)
    return str(value)


def _as_portfolio(value: Any) -> list[dict[str, Any]]:
    require(isinstance(value, list))
    require(all(isinstance(entry, dict) and isinstance(entry.get("model"), str) for entry in value))
    return list(value)


SEARCH_KEYS = {
    "search.kind": Key(
        "how candidates are chosen",
        f"one of {', '.join(KINDS)}",
        _as_kind,
        choices=tuple(KINDS),
        plain=True,
    ),
    "search.budget": number(
        "seconds for each problem, the saved model's fit included",
        "a number of seconds above 0",
        lambda seconds: seconds > 0,
        nullable=True,
    ),
    "search.trials": whole(
        f"candidates to sample; {DEFAULT_TRIALS} if there is no budget either",
        1,
        10_000,
        nullable=True,
    ),
    "search.ensemble": flag("add a weighted mean of the candidates"),
    "search.portfolio": Key(
        "candidates to try before any is sampled",
        "a list such as [{model:forest,depth:8},{model:boost}]",
        _as_portfolio,
        nullable=True,
    ),
}
