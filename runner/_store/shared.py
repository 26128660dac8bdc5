"""A Run as other people may see it, in the report and in MLflow.

They are shown no label that stands for only a few rows, which may be a person's name or address,
and no path outside the working folder.
"""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from runner._data.columns import FEW_ROWS
from runner._data.dataset import Dataset
from runner._store.record import ProblemRecord, RunRecord
from runner._store.tables import Tables

RARE_LABEL = "(a rare value)"
# The folders of a path that starts at the root, a drive, the home folder or a parent folder.
_OUTSIDE_FOLDERS = re.compile(
    r"""(?: (?<![^\s=,'"(\[]) (?: / | ~\w*/ | (?:\.\.[/\\])+ | [A-Za-z]:[/\\] )
          | (?<=sqlite:///)/ | (?<=file://)/ )
        (?: [^\s/\\,'"=]+ (?:\ [^\s/\\,'"=]+){0,3} [/\\]+ )* (?=[^\s/\\])""",
    re.VERBOSE,
)
_QUOTED = re.compile(r"""(['"])(.*?)\1""")


def rare_labels(dataset: Dataset) -> dict[str, list[str]]:
    """By column, the labels on fewer than FEW_ROWS rows. Two classes are always named."""
    schema = dataset.schema
    coded = [
        (feature.column, feature.categories, dataset.features[:, index])
        for index, feature in enumerate(schema.features)
        if feature.categories
    ]
    if len(schema.classes) > 2:
        coded.append((schema.target, schema.classes, dataset.target))
    found = {}
    for column, labels, codes in coded:
        counts = np.bincount(codes[~np.isnan(codes)].astype(int), minlength=len(labels))
        if rare := [labels[code] for code in np.flatnonzero(counts < FEW_ROWS)]:
            found[column] = rare
    return found


def shared_view(run: RunRecord) -> RunRecord:
    """The record, with rare labels and outside folders taken out of its texts."""
    return replace(
        run,
        command=without_folders(run.command),
        warnings=[],
        notices=[without_folders(text) for text in run.notices],
        problems=[_shared_problem(run, problem) for problem in run.problems],
    )


def without_folders(text: str) -> str:
    """The text, with only the last part of each path that lies outside the working folder."""
    return _OUTSIDE_FOLDERS.sub("…/", text)


def _shared_problem(run: RunRecord, problem: ProblemRecord) -> ProblemRecord:
    by_column = Tables(run.problem_folder(problem)).rare_labels()
    rare = {label for labels in by_column.values() for label in labels} - set(problem.features)
    rare_classes = set(by_column.get(problem.target, ()))
    candidates = [
        replace(
            candidate,
            failure=candidate.failure and _shared_text(candidate.failure, rare),
            warnings=[_shared_text(text, rare) for text in candidate.warnings],
        )
        for candidate in problem.candidates
    ]
    return replace(
        problem,
        classes=[
            f"(rare class {number})" if label in rare_classes else label
            for number, label in enumerate(problem.classes, start=1)
        ],
        swept={
            key: without_folders(value) if isinstance(value, str) else value
            for key, value in problem.swept.items()
        },
        description=[without_folders(text) for text in problem.description],
        notices=[without_folders(text) for text in problem.notices],
        remarks=[_shared_text(text, rare) for text in problem.remarks],
        candidates=candidates,
    )


def _shared_text(text: str, rare: Collection[str]) -> str:
    """Another library's message may quote a label."""
    text = _QUOTED.sub(lambda quoted: RARE_LABEL if quoted[2] in rare else quoted[0], text)
    return without_folders(text)
