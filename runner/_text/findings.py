"""The answers beyond the ranking in plain words: whom to flag, and what columns and rows add."""

import math
from collections import Counter
from collections.abc import Iterator

import numpy as np

from runner._execution.candidate_record import CandidateRecord
from runner._explain.explanation import Explanation
from runner._explain.subgroups import Subgroup
from runner._store.record import ProblemRecord
from runner._wording import (
    counted,
    difference,
    difference_interval,
    estimate,
    listed,
    rounded,
)

_CELLS = {"tp": "a right flag", "tn": "a right pass"}
COLUMN_VERDICTS = {
    "worse": "worth having",
    "close": "adds little",
    "better": "better without",
    "unclear": "cannot tell",
}


def flagging(
    problem: ProblemRecord, is_positive: np.ndarray, flagged: np.ndarray, weights: np.ndarray | None
) -> Iterator[str]:
    """Whom the selected Candidate flags, from its test predictions."""
    rightly = _per_thousand(flagged & is_positive, weights)
    wrongly = _per_thousand(flagged & ~is_positive, weights)
    missed = _per_thousand(~flagged & is_positive, weights)
    yield (
        f"Of 1,000 rows, {rightly + wrongly:,g} are flagged as {problem.target} = "
        f"{problem.positive}, {rightly:,g} of them rightly, and {missed:,g} are missed."
    )
    chosen = problem.candidate(problem.selected)
    if problem.threshold is not None:
        tuned = chosen.settings.get("decision.threshold") == "auto"
        how = f", {_purpose(problem)}" if tuned else ""
        yield f"A row is flagged from a probability of {problem.threshold:.3g}{how}."
    if costs := problem.user_metrics.costs:
        cost = chosen.means["cost"]
        others = [f"{name} {costs[cell]:,g}" for cell, name in _CELLS.items() if costs.get(cell)]
        *first, last = f"A miss costs {costs['fn']:,g}", f"a false alarm {costs['fp']:,g}", *others
        yield f"{', '.join(first)} and {last}, so that costs {cost:,.3g} a row."
        if problem.metric == "cost" and cost < problem.baseline:
            yield (
                f"It saves {problem.baseline - cost:,.3g} a row "
                f"({1 - cost / problem.baseline:.0%}) against the "
                f"best rule without a model ({problem.baseline_name})."
            )
    if top := problem.user_metrics.top:
        yield (
            f"Of the likeliest {1000 * top:,g} in 1,000, "
            f"{1000 * top * chosen.means['precision_at_top']:,.{0 if top >= 0.01 else 1}f} have "
            f"{problem.target} = {problem.positive}."
        )


def _per_thousand(rows: np.ndarray, weights: np.ndarray | None) -> float:
    share = float(np.average(rows, weights=weights))
    return round(1000 * share, 0 if share >= 0.002 else 2)


def _purpose(problem: ProblemRecord) -> str:
    if problem.user_metrics.top and problem.metric != "cost":
        return "to flag the share that was asked for"
    counts_labels = (
        problem.metric in problem.user_metrics.scorers
        or problem.user_metrics.metric(problem.metric).of_counts
    )
    return (
        f"tuned for {problem.metric}" if counts_labels else "tuned to find the rarer class (by f1)"
    )


def coverage(share: float) -> str:
    """How often a predicted quantile was enough."""
    return f"{share:.0%} of the test rows lie at or under their prediction."


def few_columns(problem: ProblemRecord) -> Iterator[str]:
    """Under a sweep of prepare.top, how few columns are as good as the best."""
    sizes = {c.settings.get("prepare.top") for c in problem.candidates}
    tied = [
        c.settings.get("prepare.top") for c in problem.candidates if c.verdict in ("best", "tied")
    ]
    if len(sizes) > 1 and tied:
        fewest = min(size or math.inf for size in tied)
        if fewest < len(problem.features):
            yield (
                f"{counted(int(fewest), 'column')} of the {len(problem.features):,} will do as "
                "well as the best, as far as the data can tell."
            )
        else:
            yield "Fewer columns are clearly worse than all of them."


def subgroups(problem: ProblemRecord) -> Iterator[str]:
    """Which gaps between the groups of explain.by are more than chance."""
    told: set[tuple[str, str]] = set()
    sizes = Counter(group.column for group in problem.subgroups)
    for group in sorted(problem.subgroups, key=lambda group: group.rows):
        gaps = []
        for name in group.differs:
            if sizes[group.column] > 2 or (group.column, name) not in told:
                told.add((group.column, name))
                gaps.append(_gap(name, group))
        if gaps:
            yield (
                f"Where {group.column} is {group.value}, {' and '.join(gaps)}. That is "
                "more than chance."
            )
    if problem.subgroups and not told:
        yield f"No gap between the groups of {listed(list(sizes))} is more than chance."
    if small := [
        f"{group.column} = {group.value}" for group in problem.subgroups if group.is_too_small
    ]:
        yield f"Too small to tell: {listed(small)}."


def _gap(name: str, group: Subgroup) -> str:
    if name not in group.rates:
        width = group.high - group.low
        return (
            f"the {name} is {rounded(group.score, width)} against "
            f"{rounded(group.others[name], width)} elsewhere"
        )
    title = "share flagged" if name == "flagged" else name.replace("_", " ")
    return f"the {title} is {group.rates[name]:.1%} against {group.others[name]:.1%} elsewhere"


def subgroup_table(problem: ProblemRecord) -> tuple[list[str], list[list[str]]]:
    """The header and rows of the groups' scores. A star marks a gap that is more than chance."""
    rates = ["flagged", "false pos.", "false neg."] if problem.positive is not None else []
    rows = []
    for group in problem.subgroups:
        cells = {problem.metric: estimate(group.score, group.low, group.high)}
        cells |= {
            name: "-" if math.isnan(rate) else f"{rate:.1%}" for name, rate in group.rates.items()
        }
        marked = [f"{cell} *" if name in group.differs else cell for name, cell in cells.items()]
        rows.append([f"{group.column} = {group.value}", f"{group.rows:,}", *marked])
    return ["group", "rows", problem.metric, *rates], rows


def unseen_values(problem: ProblemRecord, explanation: Explanation | None) -> Iterator[str]:
    """The score on new values of a category that the model leans on."""
    for each in explanation.unseen if explanation else ():
        if math.isfinite(each.unseen) and math.isfinite(each.seen):
            width = max(abs(each.unseen - each.seen), 0.1 * abs(each.seen))
            yield (
                f"The model leans on {each.column}. On a sample of test rows, the "
                f"{problem.metric} goes from {rounded(each.seen, width)} to "
                f"{rounded(each.unseen, width)} if it has not seen their value."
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
