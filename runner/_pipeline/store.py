"""Writing a sweep's Results into a Run folder."""

import shutil
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from runner._errors import StorageError
from runner._execution.candidate_record import CandidateRecord
from runner._execution.job import Result
from runner._execution.results import Results
from runner._files import write_file
from runner._store.coefficients import coefficients_frame
from runner._store.explanation import importance_frame
from runner._store.folder import write_candidates, write_run_json
from runner._store.frames import scores_frame, subgroups_frame, summary_frame, to_csv
from runner._store.record import FORMAT, Diagnostics, ProblemRecord, RunRecord
from runner._store.shared import rare_labels
from runner._store.tables import Rows, Tables


def store_results(
    run: RunRecord, config: str, results: Sequence[Results], scores: Sequence[pd.DataFrame]
) -> None:
    """Write everything but the saved model and the report. A failure leaves no folder behind."""
    try:
        write_file(run.path / "config.yaml", f"# A tabular-runner run, format {FORMAT}.\n{config}")
        for record, problem_results, table in zip(run.problems, results, scores, strict=True):
            _store_problem(run, record, problem_results, table)
        write_summary(run)
        write_file(run.path / "scores.csv", to_csv(scores_frame(run)))
        if any(problem.subgroups for problem in run.problems):
            write_file(run.path / "subgroups.csv", to_csv(subgroups_frame(run)))
        write_run_json(run)
    except StorageError:
        shutil.rmtree(run.path, ignore_errors=True)
        raise


def write_summary(run: RunRecord) -> None:
    """Write summary.csv, or replace it."""
    write_file(run.path / "summary.csv", to_csv(summary_frame(run)))


def write_model_tables(run: RunRecord) -> None:
    """Write importance.csv and coefficients.csv, where there is something to put in them."""
    if not (importances := importance_frame(run)).empty:
        write_file(run.path / "importance.csv", to_csv(importances))
    linear = []
    for problem in run.problems:
        saved = (
            coefficients_frame(run.model_folder(problem), trust=True)
            if problem.saved_model
            else None
        )
        if saved is not None:
            saved = saved.drop(columns="per_sd", errors="ignore")
            linear.append(saved.assign(dataset=problem.label))
    if linear:
        write_file(run.path / "coefficients.csv", to_csv(pd.concat(linear)))


def _store_problem(
    run: RunRecord, record: ProblemRecord, results: Results, scores: pd.DataFrame
) -> None:
    dataset, tables = results.problem.dataset, Tables(run.problem_folder(record))
    write_candidates(run, record)
    tables.write_scores(scores)
    rows = Rows(dataset.target, dataset.row_info, results.problem.splits)
    tables.write_rows(rows, dataset.source_rows)
    fitted = sorted(c.position for c in record.candidates if c.failure is None)
    if fitted:
        tables.write_predictions((position, results.predictions(position)) for position in fitted)
    tables.write_diagnostics(_diagnostics(record, results))
    tables.write_rare_labels(rare_labels(dataset))
    if record.selection is not None:
        fits = list(results.of(record.candidate(record.selected).position).values())
        if all(result.effects is not None for result in fits):
            tables.write_effects(_effects(fits, record.classes))


def _effects(fits: Sequence[Result], classes: Sequence[str]) -> pd.DataFrame:
    """A Candidate's coefficients or importances, summed up over its Splits.

    The Splits may differ in their columns, as rare categories come and go.
    """
    columns = list(dict.fromkeys(column for result in fits for column in result.columns))
    places = {column: place for place, column in enumerate(columns)}
    assert fits[0].effects is not None
    height = len(fits[0].effects)
    stacked = np.full((len(fits), height, len(columns)), np.nan)
    for effects, result in zip(stacked, fits, strict=True):
        effects[:, [places[column] for column in result.columns]] = result.effects
    by_split = pd.DataFrame(stacked.reshape(len(fits), -1))
    return pd.DataFrame(
        {
            "column": columns * height,
            "class": np.repeat(classes if height > 1 else [""], len(columns)),
            "mean": by_split.mean(),
            "std": by_split.std(),
            "low": by_split.min(),
            "high": by_split.max(),
        }
    )


def _diagnostics(record: ProblemRecord, results: Results) -> Diagnostics:
    """A tree, the longest out-of-bag curve, and one set of curves a model.

    The selected Candidate's come first, and then the best. A dropped one has none.
    """
    by_kind: dict[str, list[tuple[CandidateRecord, Any]]] = defaultdict(list)
    for candidate in sorted(record.candidates, key=lambda c: c.name != record.selected):
        if candidate.is_judged and results.has(candidate.position, 0):
            for kind, drawn in results.of(candidate.position)[0].diagnostics.items():
                by_kind[kind].append((candidate, drawn))
    trees, out_of_bag = (
        [{"candidate": candidate.name, **drawn} for candidate, drawn in by_kind[kind]]
        for kind in ("tree", "out_of_bag")
    )
    curves: dict[str, dict[str, Any]] = {}
    for candidate, drawn in by_kind["curves"]:
        if candidate.model not in curves:
            curves[candidate.model] = {"candidate": candidate.name, **drawn}
        # Curves of a single line, such as those of gradient descent, share a chart.
        if list(drawn["lines"]) == ["objective"]:
            curves[candidate.model].setdefault("by_candidate", {})[candidate.name] = [
                drawn["x"],
                drawn["lines"]["objective"],
            ]
    return Diagnostics(
        tree=next(iter(trees), None),
        out_of_bag=max(out_of_bag, key=lambda curve: curve["trees"][-1], default=None),
        curves=list(curves.values()),
    )
