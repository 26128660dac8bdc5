"""Working through a large matrix a block of rows at a time, on several threads."""

from collections.abc import Callable
from typing import TypeVar

from runner._threads import in_threads

R = TypeVar("R")

_BLOCK_CELLS = 1 << 16  # a block stays in the processor's cache through several passes
_BLOCKS_AT_A_TIME = 32  # for a thread


def map_blocks(work: Callable[[slice], R], rows: int, width: int) -> list[R]:
    """The blocks and their order do not depend on the threads, so neither do sums over them."""
    step = max(1, _BLOCK_CELLS // max(1, width))
    blocks = [slice(start, start + step) for start in range(0, rows, step)]
    if len(blocks) <= _BLOCKS_AT_A_TIME:
        return list(map(work, blocks))
    spans = (blocks[at : at + _BLOCKS_AT_A_TIME] for at in range(0, len(blocks), _BLOCKS_AT_A_TIME))
    return [each for span in in_threads(lambda span: list(map(work, span)), spans) for each in span]
