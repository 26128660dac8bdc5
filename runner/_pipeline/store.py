"""Writing a sweep's Results into a Run folder."""

import shutil
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from runner._errors import StorageError
from runner._execution.job import Result
from runner._execution.problems import Problem
from runner._execution.sweep import Grid
from runner._files import write_file
from runner._pipeline.assess import predictions_of
from runner._runs.folder import to_json, write_candidates, write_run_json
from runner._runs.frames import scores_frame, summary_frame, to_csv
from runner._runs.record import FORMAT, ProblemRecord, RunRecord
from runner._runs.tables import Rows, Tables


def store_results(
    run: RunRecord,
    config: str,
    problems: Sequence[Problem],
    grids: Sequence[Grid],
    scores: Sequence[pd.DataFrame],
) -> None:
    """Everything but the saved model and the report. A failure leaves no folder behind."""
    try:
        write_file(run.path / "config.yaml", f"# A tabular-runner Run, format {FORMAT}.\n{config}")
        for record, problem, grid, table in zip(run.problems, problems, grids, scores, strict=True):
            _store_problem(run, record, problem, grid, table)
        write_file(run.path / "summary.csv", to_csv(summary_frame(run)))
        write_file(run.path / "scores.csv", to_csv(scores_frame(run)))
        write_run_json(run)
    except StorageError:
        shutil.rmtree(run.path, ignore_errors=True)
        raise


def _store_problem(
    run: RunRecord, record: ProblemRecord, problem: Problem, grid: Grid, scores: pd.DataFrame
) -> None:
    dataset, tables = problem.dataset, Tables(run.problem_folder(record))
    write_candidates(run, record)
    tables.write_scores(scores)
    tables.write_rows(Rows(dataset.target, dataset.groups, problem.splits), dataset.source_rows)
    fitted = sorted(c.position for c in record.candidates if c.failure is None)
    if fitted:
        tables.write_predictions(problem.splits, ((p, predictions_of(grid[p])) for p in fitted))
    write_file(tables.folder / "exhibits.json", to_json(_exhibits(record, grid)))
    if record.recommended is not None:
        results = grid[record.candidate(record.recommended).position]
        if all(result.effects is not None for result in results):
            tables.write_effects(_effects(results, record.classes))


def _exhibits(record: ProblemRecord, grid: Grid) -> dict[str, Any]:
    """Every loss curve, a tree, and the longest out-of-bag curve; the recommended one's first."""
    in_order = sorted(record.candidates, key=lambda c: c.name != record.recommended)
    shown = {c.name: grid[c.position][0].exhibits for c in in_order if c.failure is None}
    curves = {name: own["loss_curve"] for name, own in shown.items() if "loss_curve" in own}
    trees, out_of_bag = (
        [{"candidate": name, **own[kind]} for name, own in shown.items() if kind in own]
        for kind in ("tree", "out_of_bag")
    )
    longest = max(out_of_bag, key=lambda curve: curve["trees"][-1], default=None)
    return {"loss_curves": curves, "tree": next(iter(trees), None), "out_of_bag": longest}


def _effects(results: Sequence[Result], classes: Sequence[str]) -> pd.DataFrame:
    """Splits may differ in their columns, as rare categories come and go."""
    places: dict[str, int] = defaultdict(lambda: len(places))
    by_split = [[places[column] for column in result.columns] for result in results]
    assert results[0].effects is not None
    height = len(results[0].effects)
    stacked = np.full((len(results), height, len(places)), np.nan)
    for layer, result, columns in zip(stacked, results, by_split, strict=True):
        layer[:, columns] = result.effects
    over_splits = pd.DataFrame(stacked.reshape(len(results), -1))
    return pd.DataFrame(
        {
            "column": list(places) * height,
            "class": np.repeat(classes if height > 1 else [""], len(places)),
            "mean": over_splits.mean(),
            "std": over_splits.std(),
            "low": over_splits.min(),
            "high": over_splits.max(),
        }
    )
