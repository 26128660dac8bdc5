"""Timing whole commands. Needs a POSIX system, for a child's peak memory."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.harness import print_table

ROOT = Path(__file__).resolve().parents[1]


@dataclass(frozen=True)
class Finished:
    seconds: float
    peak_bytes: int
    lines: list[tuple[float, str]]  # of standard output, each with the time that it appeared

    def first(self, start: str) -> tuple[float, str]:
        return next(line for line in self.lines if line[1].startswith(start))


def python(words: Sequence[str], folder: Path) -> Finished:
    environment = {**os.environ, "PYTHONPATH": str(ROOT)}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    start = time.perf_counter()
    with (folder / "errors.log").open("w+") as errors:
        process = subprocess.Popen(
            [sys.executable, *words],
            cwd=folder,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
        )
        assert process.stdout is not None
        lines = [(time.perf_counter() - start, line.strip()) for line in process.stdout]
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        errors.seek(0)
        if status or any("did not get" in line for line in errors):
            errors.seek(0)
            raise RuntimeError(f"{' '.join(words)} failed:\n{errors.read()}")
    return Finished(seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024), lines)


def sweep(words: Sequence[str], folder: Path) -> Finished:
    return python(["-m", "runner", *words, "-m"], folder)


def print_compiling(package: str) -> None:
    """Time a package's kernels in new processes: with an empty cache, then with what that left."""
    code = (
        "import os, time; os.environ['NUMBA_CACHE_DIR'] = '.'; start = time.perf_counter(); "
        f"from algorithms.{package}.compiling import compile_kernels; compile_kernels(); "
        "print(time.perf_counter() - start)"
    )
    with tempfile.TemporaryDirectory() as cache:
        seconds = [float(python(["-c", code], Path(cache)).lines[0][1]) for _ in range(2)]
    header = ["first run, compiling", "later runs, from the cache"]
    print_table(
        "Seconds to import the kernels and make them ready", header, [[f"{s:.2f}" for s in seconds]]
    )
