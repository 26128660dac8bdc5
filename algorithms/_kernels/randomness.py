"""Random numbers as pure functions of a key, so that no draw depends on the order of work.

A *key* is 64 bits. `derive(key, i)` is the i-th number of the SplitMix64 sequence that starts at
the key, and is itself a key. Tree t has the key `derive(seed, t)`; from that come the keys of its
sample and its root; from a node's key come its children's keys and its feature draws.
"""

import numpy as np

from algorithms._kernels.jit import signed, step, unsigned


@step
def derive(key: int, index: int) -> int:
    """Return the key's index-th random number, which is a key too."""
    bits = unsigned(key) + unsigned(index + 1) * unsigned(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> unsigned(30))) * unsigned(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> unsigned(27))) * unsigned(0x94D049BB133111EB)
    return signed(bits ^ (bits >> unsigned(31)))


@step
def draw_below(key: int, index: int, limit: int) -> int:
    """The key's index-th uniform draw from 0..limit-1, for a limit under 2**31."""
    bits = derive(key, index)
    high, low = (bits >> 32) & 0xFFFFFFFF, bits & 0xFFFFFFFF
    return (high * limit + ((low * limit) >> 32)) >> 32


@step
def count_draws(
    key: int, eligible: np.ndarray, size: int, bootstrap: bool, draws: np.ndarray
) -> None:
    """Set how often each row is in a tree's sample."""
    for row in range(draws.size):
        draws[row] = 0
    for i in range(size):
        drawn = draw_below(key, i, eligible.size) if bootstrap else i
        draws[eligible[unsigned(drawn)]] += 1
