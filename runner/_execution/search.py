"""A Search: given the Results so far, it proposes what to fit next."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from runner._execution.results import Results
from runner._models.candidate import Candidate


@dataclass(frozen=True)
class Proposal:
    """A Candidate, and the numbers of the Splits to fit it on."""

    candidate: Candidate
    splits: Sequence[int]


class Search(ABC):
    """Of one Problem. Its proposals depend on the seed and the Results alone, so that it can
    retrace its steps from the cache.
    """

    @abstractmethod
    def propose(self, results: Results) -> Sequence[Proposal]:
        """The next round of fits. The Search is over when it proposes nothing."""


class Grid(Search):
    """Every Candidate of the Problem on every Split, at once."""

    def propose(self, results: Results) -> Sequence[Proposal]:
        problem = results.problem
        splits = range(len(problem.splits))
        return [] if results.candidates else [Proposal(c, splits) for c in problem.candidates]


@dataclass(frozen=True)
class Replay(Search):
    """The fits that a Run made, whatever Search chose them."""

    proposals: Sequence[Proposal]

    def propose(self, results: Results) -> Sequence[Proposal]:
        return [] if results.candidates else self.proposals
