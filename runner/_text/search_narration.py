"""What tables and sentences say of a Search."""

from runner._execution.candidate_record import CandidateRecord
from runner._store.record import ProblemRecord
from runner._wording import counted

_MOST_SAMPLES = 8


def shortlist(problem: ProblemRecord, most: int) -> list[CandidateRecord]:
    """The rows of a ranked table: the leaders or, of a long sample, the best of each model.

    The selected Candidate is among them wherever it stands.
    """
    named = {problem.selected}
    if problem.is_sampled and len(by_model := best_of_each(problem)) > 1:
        named |= {candidate.name for candidate in by_model}
        if simplest := simplest_tied(problem):
            named.add(simplest.name)
        most = 0
    elif problem.is_sampled:
        most = min(most, _MOST_SAMPLES)
    return [c for place, c in enumerate(problem.candidates) if place < most or c.name in named]


def best_of_each(problem: ProblemRecord) -> list[CandidateRecord]:
    """The best Candidate of each model."""
    best: dict[str, CandidateRecord] = {}
    for candidate in problem.candidates:
        best.setdefault(candidate.model, candidate)
    return list(best.values())


def simplest_tied(problem: ProblemRecord) -> CandidateRecord | None:
    """The best of the simplest kind of model that the data cannot tell from the best."""
    tied = [candidate for candidate in problem.candidates if candidate.verdict in ("best", "tied")]
    return min(tied, key=lambda c: (not c.converged, c.complexity[:1]), default=None)


def summary(problem: ProblemRecord) -> str:
    """What the search tried, or nothing for a grid that ran whole."""
    if problem.search == "grid" and problem.budget is None:
        return ""
    tried = [candidate for candidate in problem.candidates if not candidate.members]
    dropped = sum(candidate.verdict == "dropped" for candidate in tried)
    timed = f" in a budget of {problem.budget:g} s" if problem.budget else ""
    early = f", and dropped {dropped:,} of them before the last split" if dropped else ""
    count = counted(len(tried), "candidate")
    return f"search={problem.search} tried {count}{timed}{early}."


def blend(ensemble: CandidateRecord, problem: ProblemRecord) -> str:
    """An ensemble's weights, summed by model."""
    shares: dict[str, float] = {}
    for name, weight in ensemble.members.items():
        model = problem.candidate(name).model
        shares[model] = shares.get(model, 0) + weight
    parts = (f"{share:.0%} {model}" for model, share in sorted(shares.items(), key=lambda s: -s[1]))
    return f"The ensemble is {', '.join(parts)}."


def notes(problem: ProblemRecord) -> list[str]:
    """The sentences about the search that go under the ranked table."""
    found = [summary(problem), *(blend(c, problem) for c in problem.candidates if c.members)]
    if problem.is_sampled and len(best_of_each(problem)) > 1:
        found.append("The table has the best of each model.")
    simplest = simplest_tied(problem)
    if problem.is_sampled and simplest and simplest.name != problem.selected:
        found.append(f"The simplest that is tied with the best is {simplest.name}.")
    return list(filter(None, found))
