"""The time that a Search has for one Problem."""

import time
from collections.abc import Callable

from runner._search.constants import STARTUP_SECONDS


class Budget:
    """Seconds on a `clock`, which start to run when they are first asked for.

    `cores` are this machine's, and `workers` the Jobs that run at once. `spent` seconds are gone.
    """

    def __init__(
        self,
        seconds: float,
        cores: int,
        spent: float = 0.0,
        clock: Callable[[], float] = lambda: time.monotonic(),
    ) -> None:
        self.seconds, self.cores, self.workers, self._clock = seconds, cores, cores, clock
        self._available = seconds - spent - min(STARTUP_SECONDS, max(seconds - 5, 0) / 5)
        self._start: float | None = None

    @property
    def left(self) -> float:
        """The seconds that remain; negative once they are overrun."""
        if self._start is None:
            self._start = self._clock()
        return self._available - (self._clock() - self._start)

    def excuse(self, seconds: float) -> None:
        """Give back time that went to compiling, which happens once on a machine."""
        self._available += seconds
