"""Running Jobs in threads, under one budget for Jobs, trees and BLAS."""

import time
from collections.abc import Callable, Collection, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextvars import copy_context
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import TypeVar

from threadpoolctl import threadpool_limits

from runner._data.dataset import Dataset
from runner._execution.evaluate import evaluate
from runner._execution.job import Job, Result
from runner._models.base import Model, Note
from runner._models.kernels import load_kernels
from runner._threads import thread_budget

T = TypeVar("T")
Task = tuple[Dataset, Job]
_COPIES_BYTES = 4 * 2**30  # each running Job holds its own preprocessed copy of the data
_POLL_SECONDS = 0.2  # an untimed wait cannot be interrupted on Windows


def load_models(models: Collection[Model], note: Note) -> None:
    """Import and compile all that these models need, so that no fit is charged for it."""
    interruptibly(partial(load_kernels, {model.kernels for model in models if model.kernels}, note))
    for model in models:
        interruptibly(partial(model.prepare, note))


def run_locally(tasks: Sequence[Task], workers: int | None) -> Generator[tuple[int, list[Result]]]:
    """Yield each task's position and Results as it finishes."""
    budget, started = thread_budget(workers), time.monotonic()
    largest = max(dataset.features.nbytes for dataset, _ in tasks)
    at_once = max(1, min(budget, _COPIES_BYTES // max(largest, 1)))
    # The Jobs that would leave threads idle at the end go last, with more threads each.
    even = len(tasks) - len(tasks) % at_once
    for positions in (range(even), range(even, len(tasks))):
        if positions:
            width = min(at_once, len(positions))
            yield from _wave(tasks, positions, width, budget // width, started)


def _wave(
    tasks: Sequence[Task], positions: range, at_once: int, threads: int, started: float
) -> Iterator[tuple[int, list[Result]]]:
    def in_time_left(dataset: Dataset, job: Job) -> list[Result]:
        return evaluate(
            dataset, replace(job, seconds=job.seconds + started - time.monotonic()), threads
        )

    waiting = iter(positions)
    running: dict[Future[list[Result]], int] = {}
    pool = ThreadPoolExecutor(at_once)
    is_serial = any(tasks[position][1].model.needs_serial_blas for position in positions)
    try:
        with threadpool_limits(1 if is_serial else threads, user_api="blas"):
            while True:
                for position in islice(waiting, 3 * at_once - len(running)):
                    running[pool.submit(in_time_left, *tasks[position])] = position
                if not running:
                    return
                for future in wait(running, _POLL_SECONDS, FIRST_COMPLETED).done:
                    yield running.pop(future), future.result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def interruptibly(work: Callable[[], T]) -> T:
    """Do compiled work in another thread, so that Ctrl-C reaches this one at once."""
    pool = ThreadPoolExecutor(1)
    future = pool.submit(copy_context().run, work)
    pool.shutdown(wait=False)
    while not wait([future], _POLL_SECONDS).done:
        pass
    return future.result()
