"""The answer in plain words, the same in the terminal, the report, MLflow and a notebook."""

import math

from runner._data.splits import MADE_UP, SCHEMES
from runner._execution.candidate_record import CandidateRecord
from runner._keys import spell
from runner._store.record import ProblemRecord, Selection
from runner._text import search_narration
from runner._wording import counted, estimate, figure, interval, listed, rounded


def mark(problem: ProblemRecord) -> str:
    """The word that marks the selected Candidate in a table."""
    return "saved" if problem.saved_model else "selected"


def verdict(problem: ProblemRecord, candidate: CandidateRecord) -> str:
    """A Candidate's verdict, with what else a reader should see beside it."""
    words = [candidate.verdict] if candidate.verdict else []
    if candidate.name == problem.selected:
        words.append(mark(problem))
    if not candidate.converged:
        words.append("not converged")
    return ", ".join(words) or "-"


def headline(problem: ProblemRecord) -> str:
    """The answer: one model, with one score and one interval."""
    if problem.selection is None:
        return f"No candidate has a score for {problem.metric}."
    if "baseline" in problem.objections and problem.candidate(problem.selected).verdict == "worse":
        return (
            f"{problem.selected} does not beat the baseline ({problem.baseline_name}), and is not "
            f"recommended. Expect {promise(problem)}."
        )
    if "baseline" in problem.objections:
        return (
            f"No model beats the baseline ({problem.baseline_name}), so none is recommended. "
            f"For {problem.selected}, expect {promise(problem)}."
        )
    return f"Use: {problem.selected}. Expect {promise(problem)}."


def promise(problem: ProblemRecord) -> str:
    """The selected Candidate's expected score. A Run of release 1.0.0 has only its mean."""
    score, name = problem.expected_score, problem.metric
    article = (
        "an" if name.startswith(("a", "e", "i", "o", "f1", "mae", "mcc", "r2", "rms")) else "a"
    )
    if math.isnan(score["estimate"]):
        return (
            f"{article} {name} of about {figure(problem.candidate(problem.selected).means[name])}"
        )
    return f"{article} {name} of about {estimate(score['estimate'], score['low'], score['high'])}"


def objections(problem: ProblemRecord) -> list[str]:
    """The checks that void the answer, which a reader must see with it."""
    return [check["message"] for check in problem.checks if check["code"] in problem.objections]


def explanation(problem: ProblemRecord) -> list[str]:
    """Sentences on the baseline, on why it is that model, and on how sure that is."""
    if problem.selection is None:
        return []
    parts = [
        _against_baseline(problem),
        _why(problem, problem.selection),
        _basis(problem, problem.selection),
        _surer(problem),
    ]
    return [part for part in parts if part]


def _against_baseline(problem: ProblemRecord) -> str:
    if math.isnan(problem.baseline):
        return ""
    width = problem.expected_score["high"] - problem.expected_score["low"]
    return (
        f"Without a model ({problem.baseline_name}) it would be {rounded(problem.baseline, width)}."
    )


def _why(problem: ProblemRecord, selection: Selection) -> str:
    judged = [candidate for candidate in problem.candidates if candidate.is_judged]
    tied = [candidate.name for candidate in judged if candidate.verdict == "tied"]
    if len(judged) == 1:
        return (
            ""
            if len(problem.candidates) == 1
            else f"{selection.candidate} is the only candidate with a score."
        )
    if selection.reason == "named":
        return f"save_model chose this model. The best mean is that of {problem.best}."
    if selection.reason == "ensemble":
        return "The ensemble is tied with the best single candidate, whose lead is partly luck."
    if selection.reason == "simplest":
        return (
            f"{selection.candidate} is simpler than {problem.best}, which has the best mean, and "
            "scores about the same."
        )
    if problem.method == "none":
        return (
            f"{selection.candidate} has the best mean. There is no verdict: the splits are not "
            "enough for a test."
        )
    if not tied:
        return (
            f"{selection.candidate} has the best score, and every other candidate is worse by "
            "more than chance."
        )
    if len(tied) == 1 and not problem.is_sampled:
        return f"{selection.candidate} has the best score, and {tied[0]} scores about the same."
    verb = "scores" if len(tied) == 1 else "score"
    return (
        f"{selection.candidate} has the best score, and {counted(len(tied), 'other')} "
        f"{verb} about the same."
    )


def margin(problem: ProblemRecord) -> str:
    """How far behind the best a simpler Candidate may be: in points, or as a share of an error."""
    return f"{problem.margin:g}" if problem.higher_is_better else f"{100 * problem.margin:g}%"


def _basis(problem: ProblemRecord, selection: Selection) -> str:
    if any(check["code"] == "few_positives" for check in problem.checks):
        return "There are too few rows of the rare class to rely on any of these scores."
    if math.isnan(selection.expected_score["estimate"]):
        return ""
    rows = f"all {problem.rows:,}"
    if selection.rows < problem.rows:
        rows = f"about {selection.rows:,} of the {problem.rows:,}"
    basis = f"The score and its 95% interval are for {_new_rows(problem)}, after a fit on {rows}"
    if sum(candidate.verdict != "failed" for candidate in problem.candidates) > 1:
        return f"{basis}, and allow for the luck of being picked."
    return f"{basis}."


def _new_rows(problem: ProblemRecord) -> str:
    column = problem.split.get("column")
    if problem.horizon:
        return f"rows up to {problem.horizon} ahead"
    if SCHEMES[problem.split["scheme"]].unit == "group" and column not in MADE_UP:
        return f"rows of a new {'group' if isinstance(column, int) else spell(column)}"
    return "new rows"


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
    """How many Splits there are, of what kind and size."""
    split = problem.split
    kind = f"{SCHEMES[split['scheme']].title} split"
    return (
        f"{counted(split['count'], kind)} of "
        f"{split['train_rows']:,.0f} training and {split['test_rows']:,.0f} test rows"
    )


def baseline(problem: ProblemRecord) -> str:
    """The name of the trivial rule that the Candidates are held against."""
    return f"baseline ({problem.baseline_name})"


def header(problem: ProblemRecord) -> list[str]:
    """The ranked table's header."""
    return ["candidate", problem.metric, "95% interval", "verdict"]


def table_row(problem: ProblemRecord, candidate: CandidateRecord) -> list[str]:
    """A Candidate's row in the ranked table."""
    score = figure(candidate.means[problem.metric])
    bounds = interval(candidate.low, candidate.high)
    if candidate.verdict == "dropped":  # its mean is over other Splits than the rest's
        score, bounds = "-", f"after {counted(candidate.splits or 0, 'split')}"
    return [candidate.name, score, bounds, verdict(problem, candidate)]


def baseline_row(problem: ProblemRecord) -> list[str]:
    """The ranked table's last row."""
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
            meant = [model for model, note in by_model.items() if note == text]
            notes.append(text if len(meant) == len(by_model) else f"In {listed(meant)}, {text}")
    return notes


def warnings(problem: ProblemRecord) -> list[str]:
    """The checks, then what the fits said, with Candidates that said the same named together."""
    by_text: dict[str, list[str]] = {}
    for candidate in problem.candidates:
        if candidate.failure:
            by_text.setdefault(f"failed: {candidate.failure}", []).append(candidate.name)
            continue
        for text in candidate.warnings[0 if candidate.converged else 1 :]:
            by_text.setdefault(f"warned: {text}", []).append(candidate.name)
        if math.isnan(candidate.means[problem.metric]):
            text = f"cannot be ranked: {problem.metric} is undefined there. Use another metric."
            by_text.setdefault(text, []).append(candidate.name)
    checks = [check["message"] for check in problem.checks]
    return checks + problem.remarks + [f"{listed(names)} {text}" for text, names in by_text.items()]
