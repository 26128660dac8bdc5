"""The answers beyond the ranking in plain words: whom to flag, and what columns and rows add."""

from collections.abc import Iterator

import numpy as np

from runner._store.record import CandidateRecord, ProblemRecord
from runner._wording import difference, difference_interval, figure, listed

COLUMN_VERDICTS = {
    "worse": "worth having",
    "close": "adds little",
    "better": "better without",
    "unclear": "cannot tell",
}


def flagging(problem: ProblemRecord, is_positive: np.ndarray, flagged: np.ndarray) -> Iterator[str]:
    """Whom the selected Candidate flags, from its test predictions."""
    rightly, wrongly, missed = (
        round(1000 * cell.mean(), 0 if cell.mean() >= 0.002 else 2)
        for cell in (flagged & is_positive, flagged & ~is_positive, ~flagged & is_positive)
    )
    yield (
        f"Of 1,000 rows, {rightly + wrongly:,g} are flagged as {problem.target} = "
        f"{problem.positive}, {rightly:,g} of them rightly, and {missed:,g} are missed."
    )
    chosen = problem.candidate(problem.selected)
    if problem.threshold is not None:
        tuned = chosen.settings.get("decision.threshold") == "auto"
        how = f", tuned for {problem.metric}" if tuned else ""
        yield f"A row is flagged from a probability of {problem.threshold:.3g}{how}."
    if problem.user_metrics.costs:
        yield f"That costs {figure(chosen.means['cost'])} a row."
    if top := problem.user_metrics.top:
        yield (
            f"Of the likeliest {1000 * top:,g} in 1,000, "
            f"{1000 * top * chosen.means['precision_at_top']:,.{0 if top >= 0.01 else 1}f} have "
            f"{problem.target} = {problem.positive}."
        )


def column_worth(problem: ProblemRecord) -> Iterator[str]:
    """Which columns are worth having, from the fits without each."""
    leads = {
        "worse": f"Worth having, since the {problem.metric} is worse without",
        "better": "Better left out",
        "close": "Adding little, given the other columns",
        "unclear": "Too little evidence to tell",
    }
    for verdict, lead in leads.items():
        names = [
            f"{problem.candidate(each.variant).spelled['prepare.without']}"
            + (f" (by {difference(abs(each.mean))})" if verdict in ("worse", "better") else "")
            for each in problem.column_worth
            if each.verdict == verdict
        ]
        if names:
            yield f"{lead}: {listed(names)}."


def row_worth(problem: ProblemRecord) -> Iterator[str]:
    """Whether more rows would help, from the fits on shares of them."""
    if not problem.row_worth:
        return
    step = problem.row_worth[-1]
    fewer, more = (
        training_rows(problem, problem.candidate(name)) for name in (step.variant, step.reference)
    )
    lead = {
        "worse": "The learning curve has not flattened, so more rows should help",
        "unclear": "The data cannot tell whether the learning curve has flattened",
    }.get(step.verdict, "The learning curve has flattened, so more rows would add little")
    bounds = difference_interval(step.low, step.high)
    within = "" if bounds == "-" else f" (95% interval of the gain {bounds})"
    yield (
        f"{lead}: from {fewer:,} to {more:,} training rows, the {problem.metric} "
        f"{'worsens' if step.mean < 0 else 'improves'} by {difference(abs(step.mean))}"
        f"{within}."
    )


def training_rows(problem: ProblemRecord, candidate: CandidateRecord) -> int:
    """How many of a Split's training rows a Candidate learns from."""
    return round(problem.split["train_rows"] * candidate.settings["prepare.train_share"])
