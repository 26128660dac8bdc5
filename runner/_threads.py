"""How many threads the program may use, and sharing array work among them."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from joblib import cpu_count

T = TypeVar("T")
R = TypeVar("R")

_MOST_FOR_PREPARING = 4  # each holds a piece of the data, and memory's bandwidth is the limit
_preparing: ContextVar[int | None] = ContextVar("preparing", default=None)


def thread_budget(workers: int | None) -> int:
    """joblib's count respects CPU affinity and a container's quota."""
    return workers or int(cpu_count())


@contextmanager
def preparing_with(workers: int | None) -> Iterator[None]:
    """Within this, reading and preprocessing use at most so many threads."""
    token = _preparing.set(workers)
    try:
        yield
    finally:
        _preparing.reset(token)


def preparing_threads() -> int:
    """Return how many threads reading and preprocessing may use now."""
    return min(thread_budget(_preparing.get()), _MOST_FOR_PREPARING)


def in_threads(work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """For reading and preprocessing. Results are in order, and few items are drawn ahead."""
    if (threads := preparing_threads()) == 1:
        return list(map(work, items))
    started: list[Future[R]] = []
    with ThreadPoolExecutor(threads) as pool:
        for item in items:
            started.append(pool.submit(work, item))
            if len(started) > threads:
                started[-threads - 1].result()
        return [future.result() for future in started]
