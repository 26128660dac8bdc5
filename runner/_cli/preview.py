"""What a sweep would do."""

import sys
from dataclasses import replace

from runner._cli.terminal import Terminal
from runner._config.experiment import Experiment
from runner._execution.cache import Cache
from runner._execution.plan import PlannedJob, plan_jobs
from runner._execution.problem import Problem, named
from runner._execution.results import Results
from runner._observer import Observer
from runner._pipeline.run import understand
from runner._search.base import Grid
from runner._search.origins import listed_candidates
from runner._store.folder import to_json
from runner._wording import counted

_MOST_LISTED = 200


def preview(experiment: Experiment, observer: Observer, terminal: Terminal, as_json: bool) -> None:
    """Print what a sweep would do, and fit nothing."""
    experiment, problems, warnings = understand(experiment, observer)
    cache = Cache(experiment.output_dir) if experiment.cache else None
    plans = []
    for problem in problems:
        if experiment.search.samples:
            listed = named(listed_candidates(problem, experiment.search))
            problem = replace(problem, candidates=tuple(listed))
        names, splits = [candidate.name for candidate in problem.candidates], len(problem.splits)
        jobs = [work.job for work in _planned(problem, None)]
        fits = sum(job.model.count_fits([c.settings for c in job.candidates]) for job in jobs)
        results = len(names) * splits
        cached = results - sum(work.size for work in _planned(problem, cache))
        terminal.say()
        terminal.say(
            f"{problem.label}: {counted(len(names), 'candidate')} x {counted(splits, 'split')} = "
            f"{counted(results, 'result')} from {counted(fits, 'fit')}; {cached:,} cached",
            "bold",
        )
        _print_columns(terminal, problem)
        for name in names[:_MOST_LISTED]:
            terminal.say(name, indent="  ")
        if len(names) > _MOST_LISTED:
            terminal.say(f"and {len(names) - _MOST_LISTED:,} more", indent="  ")
        if not experiment.search.is_plain_grid:
            more = ", and then samples others" if experiment.search.samples else ""
            terminal.say(f"search={experiment.search.kind} makes at most these fits{more}.")
        counts = {"splits": splits, "fits": fits, "cached": cached}
        plans.append(
            {
                "dataset": problem.dataset.name,
                "candidates": names,
                "columns": problem.dataset.column_summary(),
                **counts,
            }
        )
    terminal.say("Nothing was fitted.")
    if as_json:
        planned = {"status": "planned", "warnings": warnings, "problems": plans}
        sys.stdout.write(to_json(planned, ascii_only=True))


def _print_columns(terminal: Terminal, problem: Problem) -> None:
    columns = problem.dataset.column_summary()
    rows = [[c["name"], c["kind"], f"{c['missing']:,}", c["summary"]] for c in columns]
    terminal.table(["column", "kind", "missing", "values"], rows, right=[2], folded=3)
    terminal.say(
        f"split={problem.options.split.scheme}, metric={problem.metric.name}, and these candidates:"
    )


def _planned(problem: Problem, cache: Cache | None) -> list[PlannedJob]:
    results = Results(problem)
    return plan_jobs(results, Grid().propose(results), cache)
