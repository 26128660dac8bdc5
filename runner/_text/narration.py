"""The answer in plain words, the same in the terminal, the report, MLflow and a notebook."""

import math

from runner._data.splits import SCHEMES
from runner._store.record import CandidateRecord, ProblemRecord
from runner._text import search_narration
from runner._wording import counted, figure, interval, listed


def verdict(problem: ProblemRecord, candidate: CandidateRecord) -> str:
    """With what else a reader should see beside it."""
    remarks = {
        candidate.verdict or "": candidate.verdict,
        "recommended": candidate.name == problem.recommended,
        "not converged": not candidate.converged,
    }
    return ", ".join(text for text, holds in remarks.items() if holds) or "-"


def headline(problem: ProblemRecord) -> str:
    """The answer, with the score to expect of the model that is saved."""
    if problem.recommended is None:
        return f"No candidate has a score for {problem.metric}."
    name, score = problem.expected_for, problem.expected_score
    if name is None:
        mean = figure(problem.candidate(problem.recommended).means[problem.metric])
        return f"Recommended: {problem.recommended} ({problem.metric} {mean})"
    expected = f"expected {problem.metric} {figure(score['estimate'])}"
    if not math.isnan(score["low"]):
        expected += f", 95% interval {interval(score['low'], score['high'])}"
    if name == problem.recommended:
        return f"Recommended: {name} ({expected})"
    return f"Saved: {name} ({expected}). Recommended: {problem.recommended}"


def explanation(problem: ProblemRecord) -> list[str]:
    """Sentences that say why, how sure that is, and what would make it surer."""
    if problem.recommended is None:
        return []
    parts = (_why, _simplest, _why_blend, _honest_score, _surer)
    return list(filter(None, (said(problem) for said in parts)))


def _why_blend(problem: ProblemRecord) -> str:
    saved = problem.expected_for and problem.candidate(problem.expected_for)
    if not (saved and saved.members and saved.verdict == "tied"):
        return ""
    return "The ensemble is tied with the best, whose lead is partly luck, and is the safer bet."


def _simplest(problem: ProblemRecord) -> str:
    """After a sampled search, where the recommended one is seldom simple."""
    simplest = search_narration.simplest_tied(problem)
    if not (problem.is_sampled and simplest) or simplest.name == problem.recommended:
        return ""
    score = figure(simplest.means[problem.metric])
    return f"The simplest that is tied with the best is {simplest.name} ({problem.metric} {score})."


def _why(problem: ProblemRecord) -> str:
    verdicts = [c.verdict for c in problem.candidates if c.is_judged]
    tied = verdicts.count("tied")
    # The headline names two candidates when another one is saved.
    it = "It" if problem.expected_for in (None, problem.recommended) else "The recommended one"
    if problem.method == "none":
        return f"{it} has the best mean. There is no verdict: the splits are not enough for a test."
    if len(verdicts) == 1:
        return f"{it} is the only candidate with a score, so there is nothing to compare."
    if problem.recommended != problem.best:
        simplest = "the simplest candidate"
        if not problem.margin_within_kind:
            simplest = "the best of the simplest kind of model"
        return (
            f"{it} is {simplest} that the data cannot tell from the best "
            f"({problem.best}), and is within the margin of {margin(problem)}."
        )
    if not tied:
        return f"{it} has the best score, and every other candidate is worse by more than chance."
    simpler = "simpler" if problem.margin_within_kind else "a simpler kind of model"
    return (
        f"{it} has the best score. The data cannot tell {counted(tied, 'other')} from it, "
        f"but none is both {simpler} and within the margin of {margin(problem)}."
    )


def margin(problem: ProblemRecord) -> str:
    return f"{problem.margin:g}" if problem.higher_is_better else f"{100 * problem.margin:g}%"


def _honest_score(problem: ProblemRecord) -> str:
    if any(check["code"] == "few_positives" for check in problem.checks):
        return "There are too few rows of the rare class to rely on any of these scores."
    score = problem.selection_score
    scored = [c for c in problem.candidates if c.verdict != "failed"]
    if problem.expected_for is not None:
        picked = ", and allows for the luck of being picked" * (len(scored) > 1)
        return f"The expected score is for new rows, after a fit on all {problem.rows:,}{picked}."
    if math.isnan(score["estimate"]) or len(scored) == 1:
        return ""
    return (
        "Corrected for having been picked, the best should score about "
        f"{figure(score['estimate'])} (95% interval {interval(score['low'], score['high'])})."
    )


def _surer(problem: ProblemRecord) -> str:
    if problem.method == "none" or all(c.verdict != "tied" for c in problem.candidates):
        return ""
    if SCHEMES[problem.split["scheme"]].unit == "time":
        return "Only a longer history would narrow the intervals."
    if problem.more_splits_help or problem.split["count"] == problem.split.get("repeats") == 1:
        key = "search.budget" if problem.budget else "split.repeats"
        return f"More splits would narrow the intervals: raise {key}."
    if problem.method == "row_bootstrap":
        return "Only more test rows would narrow the intervals."
    return "More splits would hardly narrow the intervals; only more data would."


def splits(problem: ProblemRecord) -> str:
    split = problem.split
    count, kind = split["count"], SCHEMES[split["scheme"]].title
    return (
        f"{count:,} {kind} split{'s' * (count > 1)} of "
        f"{split['train_rows']:,.0f} training and {split['test_rows']:,.0f} test rows"
    )


def baseline(problem: ProblemRecord) -> str:
    return "baseline (majority class)" if problem.classes else "baseline (mean)"


def header(problem: ProblemRecord) -> list[str]:
    return ["candidate", problem.metric, "95% interval", "verdict"]


def table_row(problem: ProblemRecord, candidate: CandidateRecord) -> list[str]:
    score = figure(candidate.means[problem.metric])
    bounds = interval(candidate.low, candidate.high)
    if candidate.verdict == "dropped":  # its mean is over other Splits than the rest's
        score, bounds = "-", f"after {counted(candidate.splits or 0, 'split')}"
    return [candidate.name, score, bounds, verdict(problem, candidate)]


def baseline_row(problem: ProblemRecord) -> list[str]:
    return [baseline(problem), figure(problem.baseline), "", ""]


def notes(problem: ProblemRecord) -> list[str]:
    """What a reader of the ranked table needs to know."""
    found = [] if problem.higher_is_better else [f"Lower {problem.metric} is better."]
    return found + search_narration.notes(problem) + _footnotes(problem)


def _footnotes(problem: ProblemRecord) -> list[str]:
    """What our models say of their keys. It names them if another has a key of that name."""
    by_key: dict[str, dict[str, str]] = {}
    for candidate in problem.candidates:
        for name in candidate.settings:
            key = candidate.model_class.KEYS.get(name)
            by_key.setdefault(name, {})[candidate.model] = key.footnote if key else ""
    notes = []
    for by_model in by_key.values():
        for text in filter(None, dict.fromkeys(by_model.values())):
            meant = [model for model, own in by_model.items() if own == text]
            notes.append(text if len(meant) == len(by_model) else f"In {listed(meant)}, {text}")
    return notes


def warnings(problem: ProblemRecord) -> list[str]:
    """The checks, then what the fits said, with Candidates that said the same named together."""
    said: dict[str, list[str]] = {}
    for candidate in problem.candidates:
        if candidate.failure:
            said.setdefault(f"failed: {candidate.failure}", []).append(candidate.name)
            continue
        for text in candidate.warnings[0 if candidate.converged else 1 :]:
            said.setdefault(f"warned: {text}", []).append(candidate.name)
        if math.isnan(candidate.means[problem.metric]):
            text = f"cannot be ranked: {problem.metric} is undefined there. Use another metric."
            said.setdefault(text, []).append(candidate.name)
    checks = [check["message"] for check in problem.checks]
    return checks + problem.remarks + [f"{listed(names)} {text}" for text, names in said.items()]
