"""The Python API. It takes the same road as the command line, but prints nothing."""

import html
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from runner._config.expand import expand
from runner._config.request import read_request
from runner._errors import ConfigError, DataError, RunnerWarning
from runner._observer import Observer
from runner._pipeline.make_run import make_run
from runner._runs import narration
from runner._runs.folder import find_run, read_json, read_run
from runner._runs.frames import scores_frame, summary_frame
from runner._runs.record import ProblemRecord
from runner._runs.saved_model import SavedModel, saved_model_folder
from runner._threads import thread_budget
from runner._tracking.tracker import tracker_for

_MOST_ROWS_SHOWN = 20


class Run:
    """A finished Run. Get one from `runner.run` or `runner.load`."""

    def __init__(self, folder: Path) -> None:
        self._record = read_run(folder)
        self._models: dict[tuple[Path, frozenset[str]], SavedModel] = {}

    @property
    def path(self) -> Path:
        """The Run's folder."""
        return self._record.path

    @property
    def name(self) -> str:
        return self._record.name

    @property
    def info(self) -> dict[str, Any]:
        """The content of run.json: provenance, warnings, and each Problem's verdict."""
        return dict(read_json(self.path / "run.json"))

    @property
    def summary(self) -> pd.DataFrame:
        """A row for each Candidate, best first, as in summary.csv."""
        return summary_frame(self._record)

    @property
    def scores(self) -> pd.DataFrame:
        """A row for each Candidate and Split, as in scores.csv."""
        return scores_frame(self._record)

    def predict(
        self, frame: pd.DataFrame, *, problem: int | str | None = None, trust: Sequence[str] = ()
    ) -> pd.DataFrame:
        """`prediction`, and `probability_<class>` for each class, with the frame's index.

        `problem` is a number or label, needed if the Run has several. `trust` names the types
        that skops may load for an estimator from another package.
        """
        _require_frame(frame, "predict")
        key = (saved_model_folder(self._record, problem), frozenset(trust))
        if key not in self._models:
            self._models[key] = SavedModel(key[0], trust, thread_budget(None))
        table, notices = self._models[key].predict(frame)
        for text in notices:
            warnings.warn(text, RunnerWarning, stacklevel=2)
        return table

    def __repr__(self) -> str:
        answers = (f"\n{p.label}. {narration.headline(p)}" for p in self._record.problems)
        return f"Run {self.name}{''.join(answers)}"

    def _repr_html_(self) -> str:
        parts = [*map(_problem_html, self._record.problems)]
        parts += [_paragraph(f"Warning: {text}") for text in self._record.warnings]
        report = _paragraph(f"Report: {self.path / 'report.html'}")
        # These classes keep a notebook from reading $...$ as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}{report}</div>'


def run(
    overrides: Sequence[str] = (),
    data: pd.DataFrame | None = None,
    *,
    config_dir: str | Path | None = None,
    config_name: str | None = None,
) -> Run:
    """Run a sweep, given as on the command line: `run(["model=logreg", "C=0.1,1,10"])`.

    Lists of values need no `-m`. With `data`, name its target: "dataset.target=COLUMN".
    Raises a RunnerError for a request that cannot be carried out. What the command line would
    warn of is issued as a RunnerWarning; a Candidate that fails has the verdict "failed".
    """
    if isinstance(overrides, str) or not all(isinstance(word, str) for word in overrides):
        raise ConfigError('overrides must be a list of texts, such as ["model=tree", "depth=3"].')
    words = [word for word in overrides if word not in ("-m", "--multirun")]
    request = read_request(words, multirun=True, config_dir=config_dir, config_name=config_name)
    if data is not None:
        _require_frame(data, "data=")
        request.asked.setdefault("dataset", [{"path": None}])
    experiment = expand(request)
    command = _as_typed(words, data is not None, config_dir=config_dir, config_name=config_name)
    with tracker_for(experiment) as tracker:
        outcome = make_run(experiment, command, Observer(), tracker, data)
    notices = list(outcome.run.warnings)
    if outcome.delivery and outcome.delivery.failure:
        notices.append(
            f"MLflow did not get this Run: {outcome.delivery.failure} Nothing is lost; "
            "`python -m runner sync` sends it later."
        )
    for text in notices:
        warnings.warn(text, RunnerWarning, stacklevel=2)
    return Run(outcome.run.path)


def load(run: str | Path = "latest", *, output_dir: str | Path = "outputs") -> Run:
    """Open a Run by its folder, or by its name or "latest" within `output_dir`."""
    return Run(find_run(run, Path(output_dir).expanduser()))


def _as_typed(words: list[str], has_data: bool, **others: object) -> str:
    named = [f"{name}={str(value)!r}" for name, value in others.items() if value]
    return f"runner.run({', '.join([repr(words), *['data=frame'] * has_data, *named])})"


def _require_frame(frame: object, user: str) -> None:
    if not isinstance(frame, pd.DataFrame):
        raise DataError(f"{user} takes a pandas DataFrame, not {type(frame).__name__}.")


def _problem_html(problem: ProblemRecord) -> str:
    rows = [narration.table_row(problem, c) for c in problem.candidates[:_MOST_ROWS_SHOWN]]
    table = pd.DataFrame(
        [*rows, narration.baseline_row(problem)], columns=narration.header(problem)
    )
    more = len(problem.candidates) - len(rows)
    notes = [*narration.notes(problem), *([f"`summary` has {more:,} more."] if more else [])]
    return (
        f"<h4>{html.escape(f'{problem.label}. {narration.headline(problem)}')}</h4>"
        f"{_paragraph(' '.join(narration.explanation(problem)))}"
        f"{table.to_html(index=False, border=0)}{_paragraph(' '.join(notes))}"
    )


def _paragraph(text: str) -> str:
    return f"<p>{html.escape(text)}</p>"
