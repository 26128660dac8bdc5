"""Running independent pieces of work on threads."""

from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Outcome = TypeVar("Outcome")


def spans(count: int, longest: int, threads: int) -> list[range]:
    """Cut 0..count-1 into near-equal ranges, as many for each thread where the count allows."""
    rounds = -(-count // (max(longest, 1) * threads))
    pieces = min(count, rounds * threads)
    return [range(count * i // pieces, count * (i + 1) // pieces) for i in range(pieces)]


def stream_spans(
    work: Callable[[range], Outcome], pieces: Sequence[range], threads: int
) -> Generator[Outcome, None, None]:
    """The outcomes in order. An interrupt waits only for the pieces under way."""
    if threads == 1 or len(pieces) <= 1:
        yield from map(work, pieces)
    else:
        with ThreadPoolExecutor(threads) as pool:
            yield from pool.map(work, pieces)


def map_spans(work: Callable[[range], None], pieces: Sequence[range], threads: int) -> None:
    """Do the work on each piece, for its effect."""
    for _ in stream_spans(work, pieces, threads):
        pass
