"""A range of values for a search to sample, typed in Hydra's grammar as `interval(LOW,HIGH)`."""

import math
import re
from dataclasses import dataclass
from typing import Any

from runner._config.hydra_api import parse_interval
from runner._errors import ConfigError
from runner._keys import Key

_INTERVAL = re.compile(r"\s*((tag\(.*|int\(|float\()\s*)*interval\(.*\)\s*")


@dataclass(frozen=True)
class Range:
    """The numbers from `low` to `high`, which may be `whole` or sampled by their `log`."""

    low: float
    high: float
    log: bool
    whole: bool

    def rounded(self, value: float) -> float:
        """To about two digits, so that a name can be read and typed, and still within the range."""
        span = self.high - self.low
        size = min(abs(value), span) if self.log else span
        digits = 1 - math.floor(math.log10(size))
        value = min(max(round(value, digits), self.low), self.high) + 0.0
        return round(value) if self.whole else value


def is_range(value: Any) -> bool:
    """A range stays the text that was typed, from the request to the Run's config.yaml."""
    return isinstance(value, str) and _INTERVAL.fullmatch(value) is not None


def read_range(name: str, text: str, key: Key) -> Range:
    """A setting's range. It is of whole numbers if it says so, or if the key takes no other."""
    low, high, tags = parse_interval(name, text)
    if not (math.isfinite(low) and math.isfinite(high) and low < high):
        raise ConfigError(f"{name}={text} is empty or endless. Give two numbers, the lower first.")
    if tags - {"log"}:
        raise ConfigError(f"{name}={text} has a tag that means nothing. The only tag is log.")
    if tags and low <= 0:
        raise ConfigError(f"{name}={text} is on a log scale, so it must start above 0.")
    whole = isinstance(low, int) or all(type(key.check(name, end)) is int for end in (low, high))
    kind = int if whole else float
    return Range(kind(low), kind(high), bool(tags), whole)
