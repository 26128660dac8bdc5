"""Whole commands on two cores against one, on 30,000 rows. Needs Linux, to choose the cores."""

import os
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.harness import Options, print_table, race
from benchmarks.processes import python, sweep

DATA = ["dataset=credit_card_default.csv", "dataset.target=default_payment_next_month"]
CASES = {
    "a booster": ["model=boost", "leaves=16,64"],
    "a network": ["model=mlp"],
    "forests": ["model=forest", "depth=8,null"],
    "`experiment=auto`, 4 trials": ["experiment=auto", "search.budget=null", "search.trials=4"],
}


def on_cores(count: int, words: list[str], folder: Path) -> None:
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:count])
    try:
        sweep([*DATA, *words, "tracking=none", "cache=false"], folder)
    finally:
        os.sched_setaffinity(0, allowed)


def main(options: Options) -> None:
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "credit_card_default.csv").symlink_to(options.data / "credit_card_default.csv")
        python(["-m", "runner", "warmup"], folder)
        for name, words in CASES.items():
            entrants = {str(count): partial(on_cores, count, words, folder) for count in (1, 2)}
            one, two = race(entrants, options.repeats).values()
            seconds = [f"{timing.median:.1f}" for timing in (one, two)]
            rows.append([name, *seconds, f"{two.speedup_over(one):.2f}x"])
    print_table("Two cores against one", ["command", "one, s", "two, s", "ratio"], rows)
