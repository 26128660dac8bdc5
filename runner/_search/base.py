"""A Search: given the Results so far, it proposes what to fit next."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from runner._execution.job import Proposal
from runner._execution.results import Results
from runner._notices import Notice
from runner._search.budget import Budget


class Conclusion(NamedTuple):
    """The Candidates that an ensemble must do without, and what the Search had to leave undone."""

    unblended: Sequence[int] = ()
    notices: Sequence[Notice] = ()


class Search(ABC):
    """Chooses the fits of one Problem.

    Without a `budget`, its proposals depend on the seed and the scores alone, so that it can
    retrace its steps from the cache. With one, they also depend on how long the fits took.
    One that `is_stepwise` has many small rounds. If it `blends`, an ensemble follows.
    """

    is_stepwise = False
    blends = False
    budget: Budget | None = None

    def status(self) -> str:
        """Of one that is stepwise: how far it has come. Any thread may ask."""
        return ""

    @abstractmethod
    def propose(self, results: Results) -> Sequence[Proposal]:
        """The next round of fits. The Search is over when it proposes nothing."""

    def conclude(self, results: Results) -> Conclusion:
        """Settle which Splits and Candidates make up the answer, once it has proposed nothing."""
        return Conclusion()


@dataclass
class Grid(Search):
    """Every Candidate of the Problem on every Split, at once."""

    blends: bool = False

    def propose(self, results: Results) -> Sequence[Proposal]:
        problem = results.problem
        splits = range(len(problem.splits))
        return [] if results.candidates else [Proposal(c, splits) for c in problem.candidates]


@dataclass
class Replay(Search):
    """The fits that a Run made, whatever Search chose them."""

    proposals: Sequence[Proposal]
    blends: bool = False
    unblended: list[int] = field(default_factory=list)

    def propose(self, results: Results) -> Sequence[Proposal]:
        return [] if results.candidates else self.proposals

    def conclude(self, results: Results) -> Conclusion:
        return Conclusion(self.unblended)
