"""The Python API. It takes the same road as the command line, but prints nothing."""

import html
import warnings
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from runner._api.estimator import Estimator, checked_inputs
from runner._config.keys import GROUPS, KEYS, NAME, SECTIONS
from runner._config.parse import parse_request
from runner._config.resolve import resolve_request
from runner._errors import ConfigError, DataError, RunnerWarning
from runner._evaluation.metrics import METRICS
from runner._explain.shapley import shapley_values
from runner._observer import Observer
from runner._pipeline.run import make_run
from runner._secrets import safe_argument
from runner._store.explanation import importance_frame
from runner._store.folder import find_run, read_json, read_run
from runner._store.frames import OWN_COLUMNS, scores_frame, subgroups_frame, summary_frame
from runner._store.record import ProblemRecord
from runner._store.row_predictions import predictions_frame
from runner._store.saved_model import SavedModel, choose_problem, saved_model_folder
from runner._text import narration
from runner._text.notices import sentences
from runner._threads import thread_budget
from runner._tracking.tracker import tracker_for

_MOST_ROWS_SHOWN = 20


class Run:
    """A finished Run. Get one from `runner.run` or `runner.load`."""

    def __init__(self, folder: Path, *, _is_own: bool = False) -> None:
        self._record = read_run(folder)
        self._is_own = _is_own  # this process fitted it, so its code has run here already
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

    @property
    def importance(self) -> pd.DataFrame:
        """A row for each input column, as in importance.csv. It is empty if none was measured."""
        return importance_frame(self._record)

    @property
    def subgroups(self) -> pd.DataFrame:
        """A row for each group of explain.by, as in subgroups.csv."""
        return subgroups_frame(self._record)

    def predictions(
        self, candidate: str | None = None, *, problem: int | str | None = None
    ) -> pd.DataFrame:
        """A candidate's test predictions, by default the saved one's.

        There is a row for each tested `row` of the data and each `split`.
        """
        return predictions_frame(self._record, choose_problem(self._record, problem), candidate)

    @cached_property
    def model(self) -> Estimator:
        """The saved model, with `predict` and `predict_proba` on raw frames."""
        return self.load_model()

    def load_model(
        self, *, problem: int | str | None = None, trust: Sequence[str] = (), force: bool = False
    ) -> Estimator:
        """`model`, for a run that has several problems, or needs trust or force. See `predict`."""
        name = choose_problem(self._record, problem).saved_model
        return Estimator(self._saved_model(problem, trust), str(name), force)

    def predict(
        self,
        frame: Any,
        *,
        problem: int | str | None = None,
        trust: Sequence[str] = (),
        interval: float | None = None,
        force: bool = False,
    ) -> pd.DataFrame:
        """`prediction`, and `probability_<class>` for each class, with the frame's index.

        `frame` may also be a dict or a list of them. `problem` is a number or label, needed if the
        Run has several. `trust` names the types that skops may load for an estimator from another
        package. For a numeric target, `interval=0.9` adds `prediction_low` and `prediction_high`.
        Rows that are unlike training's raise DataError, unless `force`.
        """
        model = self._saved_model(problem, trust)
        if interval is not None:
            model.check_level(interval)
        inputs = checked_inputs(model, frame, force)
        table = model.table(inputs, model.predictions(inputs), interval)
        return table.set_axis(frame.index) if isinstance(frame, pd.DataFrame) else table

    def explain(
        self,
        frame: Any,
        *,
        problem: int | str | None = None,
        trust: Sequence[str] = (),
        force: bool = False,
    ) -> pd.DataFrame:
        """Shapley values: `base`, and a column for each input column. It takes what `predict` does.

        A row adds up to its prediction. For classes that is the probability of the positive or the
        predicted class; for a logistic regression or a booster of two classes, its log-odds.
        """
        model = self._saved_model(problem, trust)
        values = shapley_values(model.fitted, checked_inputs(model, frame, force), model.threads)
        names = [column.original_name for column in model.schema.inputs]
        index = frame.index if isinstance(frame, pd.DataFrame) else None
        columns = ["base", *("input_base" if name == "base" else name for name in names)]
        return pd.DataFrame(np.roll(values, 1, axis=1), index, columns)

    def _saved_model(self, problem: int | str | None, trust: Sequence[str]) -> SavedModel:
        key = (saved_model_folder(self._record, problem), frozenset(trust))
        if key not in self._models:
            self._models[key] = SavedModel(key[0], self._is_own or trust, thread_budget(None))
        return self._models[key]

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
    overrides: Sequence[str] | Mapping[str, Any] = (),
    data: pd.DataFrame | None = None,
    *,
    config_dir: str | Path | None = None,
    config_name: str | None = None,
    models: Mapping[str, Any] | None = None,
    metrics: Mapping[str, Any] | None = None,
) -> Run:
    """Run a sweep: `run({"model": "logreg", "C": [0.1, 1]})`, or `run(["C=0.1,1"])`.

    A list is swept, and needs no `-m`. With `data`, name its target with the key dataset.target.
    `models` are estimator objects by name, and `metrics` are scikit-learn scorers by name, for
    which higher is better. Both get the raw frame.
    Raises a RunnerError for a request that cannot be carried out. What the command line would
    warn of is issued as a RunnerWarning; a Candidate that fails has the verdict "failed".
    """
    asked, places = _arguments(overrides), {"config_dir": config_dir, "config_name": config_name}
    objects = _by_name("models", models, (*GROUPS, *SECTIONS))
    request = parse_request(
        asked, multirun=True, config_dir=config_dir, config_name=config_name, objects=objects
    )
    scorers = _by_name("metrics", metrics, (*METRICS, *OWN_COLUMNS, *KEYS, *request.asked))
    if data is not None and not isinstance(data, pd.DataFrame):
        raise DataError(f"data= takes a pandas DataFrame, not {type(data).__name__}.")
    for part in request.parts:
        part.scorers = scorers
        if data is not None:
            part.asked.setdefault("dataset", [{"path": None}])
    experiment = resolve_request(request)
    command = _as_typed(asked, data is not None, places, models=objects, metrics=request.scorers)
    with tracker_for(experiment) as tracker:
        outcome = make_run(experiment, command, Observer(), tracker, data)
    for text in [*outcome.run.warnings, *sentences(outcome.notices)]:
        warnings.warn(text, RunnerWarning, stacklevel=2)
    return Run(outcome.run.path, _is_own=True)


def load(run: str | Path = "latest", *, output_dir: str | Path = "outputs") -> Run:
    """Open a Run by its folder, or by its name or "latest" within `output_dir`."""
    return Run(find_run(run, Path(output_dir).expanduser()))


def _arguments(overrides: Any) -> list[str] | dict[str, Any]:
    if isinstance(overrides, Mapping):
        return dict(overrides)
    if isinstance(overrides, str | pd.DataFrame) or not all(isinstance(w, str) for w in overrides):
        raise ConfigError(
            'overrides must be a mapping, such as {"model": "tree", "depth": [3, 5]}, or a list of '
            'texts, such as ["model=tree", "depth=3,5"].'
        )
    return [word for word in overrides if word not in ("-m", "--multirun")]


def _by_name(argument: str, objects: Any, taken: Sequence[str]) -> dict[str, Any]:
    """A name becomes part of keys, of columns and of MLflow's metrics."""
    if objects is not None and not isinstance(objects, Mapping):
        raise ConfigError(f'{argument}= takes objects by name, as in {argument}={{"mine": ...}}.')
    for name in objects or ():
        if not (isinstance(name, str) and NAME.fullmatch(name)) or name in taken:
            raise ConfigError(
                f"{argument}= has the name {name!r}. Use another, of letters, digits, spaces, _ "
                "and -, that is not already a config key, a metric or a column of the tables."
            )
    return dict(objects or {})


def _as_typed(
    asked: object, has_data: bool, places: Mapping[str, object], **objects: Mapping[str, Any]
) -> str:
    named = [f"{name}={str(value)!r}" for name, value in places.items() if value]
    for argument, by_name in objects.items():
        listed = ", ".join(f"{name!r}: ..." for name in by_name)
        if by_name:
            named.append(f"{argument}={{{listed}}}")
    data = ["data=frame"] if has_data else []
    return f"runner.run({', '.join([repr(_without_secrets(asked)), *data, *named])})"


def _without_secrets(asked: Any) -> Any:
    if isinstance(asked, Mapping):
        return {key: _without_secrets(value) for key, value in asked.items()}
    if isinstance(asked, list):
        return list(map(_without_secrets, asked))
    return safe_argument(asked) if isinstance(asked, str) else asked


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
