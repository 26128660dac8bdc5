"""Timing and printing shared by the benchmarks."""

import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Options:
    """What `python -m benchmarks` was asked for."""

    data: Path  # the folder of public files; a data set that is absent from it is skipped
    repeats: int = 3
    threads: int = 1

    def rounds_on(self, rows: int) -> int:
        """Small data gets more rounds, since its times and scores vary more."""
        return self.repeats * max(1, 10_000 // rows)


@dataclass(frozen=True)
class Timing:
    seconds: list[float]
    value: Any  # what the last call returned

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)

    def speedup_over(self, peer: "Timing") -> float:
        """The median of the round-by-round ratios."""
        pairs = zip(peer.seconds, self.seconds, strict=True)
        return statistics.median(theirs / ours for theirs, ours in pairs)


def race(entrants: Mapping[str, Callable[[], Any]], repeats: int) -> dict[str, Timing]:
    """Time the entrants in turn, round by round, so that a busy spell slows them alike."""
    seconds: dict[str, list[float]] = {name: [] for name in entrants}
    values = {}
    for _ in range(repeats):
        for name, entrant in entrants.items():
            start = time.perf_counter()
            values[name] = entrant()
            seconds[name].append(time.perf_counter() - start)
    return {name: Timing(seconds[name], values[name]) for name in entrants}


def installed(modules: Mapping[str, str]) -> list[str]:
    """The libraries whose modules can be imported; the others are named and skipped."""
    libraries = [name for name, module in modules.items() if find_spec(module.split(".")[0])]
    for absent in sorted(modules.keys() - libraries):
        print(f"Skipping {absent}: it is not installed.")
    return libraries


def print_table(title: str, header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Print Markdown, ready for the manual."""
    print(f"\n### {title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(str(cell) for cell in row) + " |", flush=True)
