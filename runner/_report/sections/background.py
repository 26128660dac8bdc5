"""What the answer rests on: the data, the method, and how to get the same numbers."""

import math
import shlex
from collections.abc import Iterator

from runner._evaluation.comparison import SIGNIFICANCE
from runner._report.abridging import joined
from runner._report.elements import Block, Bullets, Command, Paragraph, Row, Table
from runner._store.record import ProblemRecord, RunRecord
from runner._text import narration
from runner._wording import counted

_MOST_COLUMNS = 200
_MOST_UNFOLDED = 15

_TESTS = {
    "corrected_t": (
        "Each candidate is compared with the best by a one-sided paired t-test over the splits. "
        "Splits share rows, so the tests and the intervals use Nadeau and Bengio's corrected "
        "variance, or that of the test rows where it is larger."
    ),
    "row_bootstrap": (
        "No row was tested twice, so the intervals and each comparison with the best come from a "
        "paired bootstrap of the test rows. They do not show how another training set would differ."
    ),
    "paired_t": (
        "Each candidate is compared with the best by a one-sided paired t-test over whole groups "
        "or stretches of time, which are taken to be independent of each other."
    ),
}
_CHECKS = (
    "Before any fit, the rows were examined for an order in time, repeated subjects, copies and a "
    "column that gives the target away. Afterwards the checks looked for a model "
    "that flags nobody, "
    "overfitting, a score no better than the baseline, a best value at the grid's edge, and fits "
    "that did not converge."
)


def data(problem: ProblemRecord) -> Iterator[Block]:
    """What was read, and each input column."""
    yield Bullets(problem.description)
    shown, total = problem.columns[:_MOST_COLUMNS], len(problem.columns)
    yield Table(
        ["column", "kind", "missing", "values"],
        [Row([c["name"], c["kind"], f"{c['missing']:,}", c["summary"]]) for c in shown],
        numeric=[2],
        title=counted(total, "input column"),
        caption=f"Abridged to the first {len(shown)}." if len(shown) < total else "",
        style="columns compact",
        folded=len(shown) > _MOST_UNFOLDED,
    )


def method(problem: ProblemRecord) -> Iterator[Block]:
    """How the Candidates were split, compared and checked."""
    steps = [
        f"Every candidate was fitted on the same {narration.splits(problem)}, with seed "
        f"{problem.seed}, and ranked by its mean {problem.metric} on the test rows. "
        "Preprocessing is learned from the training rows alone."
    ]
    if problem.method == "none":
        steps.append("These splits support no sound test, so the best mean counts as the best.")
    else:
        within = "a stronger penalty, less depth, fewer trees"
        within = within if problem.margin_within_kind else "the better mean"
        steps += [
            f"{_TESTS[problem.method]} A candidate is worse if its p-value, adjusted for the "
            f"number of rivals, is below {SIGNIFICANCE:g}. Otherwise it is tied, which does "
            "not prove it equal.",
            "The recommendation is the simplest of the best and tied candidates within "
            f"{narration.margin(problem)} of the best, one that converged if there is one. From "
            f"simplest: {_kinds(problem)}; then {within}.",
        ]
    if not math.isnan(problem.expected_score["estimate"]):
        steps.append(
            "The best of several scores is partly luck. The expected score takes that out of the "
            f"mean of {problem.selected}, by picking a winner on a resample of the test "
            "predictions and scoring it on those left out (Tsamardinos, Greasidou and Borboudakis "
            "2018). It adds an estimate of what the model gains from a fit on more rows."
        )
    yield Bullets([*steps, _CHECKS])
    facts = {"data fingerprint": problem.fingerprint, "splits digest": problem.splits_digest}
    saved = "none"
    if problem.saved_model and problem.selection:
        saved = f"{problem.saved_model}, fitted on {counted(problem.selection.rows, 'row')}"
    yield _facts({**facts, "saved model": saved})


def _kinds(problem: ProblemRecord) -> str:
    simplest_first = sorted(problem.candidates, key=lambda candidate: candidate.complexity)
    return ", ".join(dict.fromkeys(candidate.model_class.title for candidate in simplest_first))


def reproduction(run: RunRecord) -> Iterator[Block]:
    """The commands that give the same numbers."""
    yield Paragraph("To fit everything again and compare every score:")
    yield Command(f"python -m runner reproduce {shlex.quote(run.name)}")
    yield Paragraph("The sweep's own command was:")
    yield Command(run.command)


def provenance(run: RunRecord) -> Iterator[Block]:
    """The code, packages and platform that made the Run."""
    made = run.provenance
    git = made["git"] or {"commit": "not in a repository", "dirty": False}
    packages = [f"{name} {found}" for name, found in made["packages"].items() if found]
    yield _facts(
        {
            "results": f"{run.fitted:,} fitted and {run.reused:,} reused, in {run.seconds:,.1f} s",
            "tabular-runner": f"{made['version']}, code digest {made['code']}",
            "git commit": joined(
                git["commit"] or "none yet", git["dirty"] and "with uncommitted changes"
            ),
            "platform": f"Python {made['python']} on {made['platform']}",
            "packages": ", ".join(packages),
            "estimators": ", ".join(f"{path} {found}" for path, found in made["classes"].items()),
        }
    )


def _facts(facts: dict[str, str]) -> Table:
    return Table(["", ""], [Row(pair) for pair in facts.items() if pair[1]], style="facts compact")
