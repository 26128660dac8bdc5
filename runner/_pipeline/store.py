"""Writing a sweep's Results into a Run folder."""

import shutil
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import pandas as pd

from runner._errors import StorageError
from runner._execution.results import Results
from runner._files import write_file
from runner._pipeline.effects import effects_over_splits
from runner._store.folder import write_candidates, write_run_json
from runner._store.frames import scores_frame, summary_frame, to_csv
from runner._store.record import FORMAT, CandidateRecord, Diagnostics, ProblemRecord, RunRecord
from runner._store.tables import Rows, Tables


def store_results(
    run: RunRecord, config: str, results: Sequence[Results], scores: Sequence[pd.DataFrame]
) -> None:
    """Write everything but the saved model and the report. A failure leaves no folder behind."""
    try:
        write_file(run.path / "config.yaml", f"# A tabular-runner run, format {FORMAT}.\n{config}")
        for record, own, table in zip(run.problems, results, scores, strict=True):
            _store_problem(run, record, own, table)
        write_file(run.path / "summary.csv", to_csv(summary_frame(run)))
        write_file(run.path / "scores.csv", to_csv(scores_frame(run)))
        write_run_json(run)
    except StorageError:
        shutil.rmtree(run.path, ignore_errors=True)
        raise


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
    if record.recommended is not None:
        chosen = record.candidate(record.recommended)
        own = list(results.of(chosen.position).values())
        if all(result.effects is not None for result in own):
            are_slopes = chosen.model_class.effects_are_slopes
            tables.write_effects(effects_over_splits(own, record.classes, are_slopes))


def _diagnostics(record: ProblemRecord, results: Results) -> Diagnostics:
    """Every loss curve, a tree, the longest out-of-bag curve, and one set of curves a model.

    The recommended Candidate's come first, and then the best.
    """
    by_kind: dict[str, list[tuple[CandidateRecord, Any]]] = defaultdict(list)
    for candidate in sorted(record.candidates, key=lambda c: c.name != record.recommended):
        if candidate.failure is None and results.has(candidate.position, 0):
            for kind, drawn in results.of(candidate.position)[0].diagnostics.items():
                by_kind[kind].append((candidate, drawn))
    trees, out_of_bag = (
        [{"candidate": candidate.name, **drawn} for candidate, drawn in by_kind[kind]]
        for kind in ("tree", "out_of_bag")
    )
    curves: dict[str, dict[str, Any]] = {}
    for candidate, drawn in by_kind["curves"]:
        curves.setdefault(candidate.model, {"candidate": candidate.name, **drawn})
    return Diagnostics(
        loss_curves={candidate.name: drawn for candidate, drawn in by_kind["loss_curve"]},
        tree=next(iter(trees), None),
        out_of_bag=max(out_of_bag, key=lambda curve: curve["trees"][-1], default=None),
        curves=list(curves.values()),
    )
