"""Every config key but the models' own settings. The defaults are in `conf/`."""

import re
from collections.abc import Callable
from typing import Any

from runner._config.decision_keys import CANDIDATE_KEYS, USER_METRIC_KEYS
from runner._config.search_keys import SEARCH_KEYS
from runner._data.splits import SCHEMES, duration_seconds
from runner._evaluation.metrics import METRICS
from runner._io.options import BUILT_IN_DATASETS
from runner._keys import Key, as_text, flag, number, one_of, require, text, whole

GROUPS = ("dataset", "model", "split", "search", "engine", "tracking")
SWEEP_PREFIXES = ("hydra.sweeper.params.", "sweep.")
MOST_CANDIDATES = 10_000
MOST_SPLITS = 10_000
_LONGEST_LABEL = 60
NAME = re.compile(r"\w([\w -]{0,58}\w)?")  # of a metric, a model or a tag; it becomes part of keys


def _as_column(value: Any) -> str | int:
    if isinstance(value, int) and not isinstance(value, bool):
        return value
    require(not isinstance(value, bool))  # YAML reads an unquoted `no` or `on` as a boolean
    return as_text(value)


def _as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _column(help: str) -> Key:
    expects = "a name (in quotes, in YAML) or a position from 0"
    return Key(help, expects, _as_column, nullable=True, shape="text")


def _columns(help: str) -> Key:
    return Key(
        help,
        "a list of names (in quotes, in YAML) or of positions from 0",
        lambda value: tuple(map(_as_column, _as_list(value))),
        nullable=True,
        shape="list",
    )


def _length(help: str, least: int) -> Key:
    def convert(value: Any) -> int | str:
        if isinstance(value, str) and not value.isdecimal():
            require(duration_seconds(value) >= least)
            return value
        return int(whole("", least).convert(value))

    expects = (
        f"a number of rows from {least}, or a duration in s, min, h, d, w, mo or y, such as 12w"
    )
    return Key(help, expects, convert, nullable=True, plain=True)


def _as_mapping(value: Any, is_valid: Callable[[Any], bool]) -> dict[str, Any]:
    require(isinstance(value, dict) and all(map(is_valid, value.values())))
    require(all(NAME.fullmatch(str(name)) for name in value))
    return dict(value)


def _mark(help: str) -> Key:
    return text(help, nullable=True, shape="verbatim")


def _as_label(value: Any) -> str:
    label = as_text(value).strip()
    require(0 < len(label) <= _LONGEST_LABEL and label.isprintable() and label != "latest")
    return label


def metric_key(*scorers: str) -> Key:
    """Return the Key `metric`, which also allows these names of the user's."""
    help = "the metric that ranks; null suits the target"
    return one_of(help, *METRICS, "auto", *scorers, nullable=True)


def _markers(value: Any) -> tuple[str, ...]:
    return tuple(item if item == "" else as_text(item) for item in _as_list(value))


# Sweeping one of these makes several Problems.
PROBLEM_KEYS = {
    "dataset.path": text("the file; the same as dataset=FILE", nullable=True),
    "dataset.builtin": one_of("a bundled data set", *BUILT_IN_DATASETS),
    "dataset.name": text("what tables call the data set", nullable=True),
    "dataset.target": _column("the column to predict"),
    "dataset.drop": _columns("columns to leave out"),
    "dataset.keep": _columns("columns to use although they look like identifiers or leaks"),
    "dataset.only": _columns("the only columns to use"),
    "dataset.text": _columns("columns to read as text"),
    "dataset.weight": _column("the column of row weights"),
    "dataset.exposure": _column("the column to which the target is proportional"),
    "dataset.table": text("the table, if dataset= is a database", nullable=True),
    "dataset.query": text(
        "the SQL query, if dataset= is a database", nullable=True, shape="verbatim"
    ),
    "dataset.categorical": _columns("columns of numbers that are categories"),
    "dataset.numeric": _columns("columns that are amounts although they look like codes"),
    "dataset.task": one_of(
        "classification or regression", "classification", "regression", nullable=True
    ),
    "dataset.positive": text("the positive one of two classes", nullable=True),
    "dataset.header": flag("whether a row names the columns", nullable=True),
    "dataset.skip_rows": whole("lines above the table", 0, nullable=True),
    "dataset.sep": _mark("the separator"),
    "dataset.decimal": _mark("the decimal mark"),
    "dataset.thousands": _mark("the mark between thousands"),
    "dataset.encoding": text("the text encoding, if not UTF-8", nullable=True),
    "dataset.missing": Key(
        "values that mean missing", "a list of values", _markers, nullable=True, shape="list"
    ),
    "dataset.dayfirst": flag("whether 01/02/2024 is in February", nullable=True),
    "dataset.yearfirst": flag("whether 21-03-15 is in 2021", nullable=True),
    "dataset.sheet": _column("the sheet of a workbook"),
    "split.scheme": one_of("how rows are split", "auto", *SCHEMES),
    "split.repeats": whole("how many times to split", 1, MOST_SPLITS, nullable=True),
    "split.test_size": number(
        "share of the rows to test on", "a share between 0 and 1", lambda share: 0 < share < 1
    ),
    "split.stratify": flag("keep the classes' shares in each part"),
    "split.folds": whole("folds of kfold and group_kfold", 2, MOST_SPLITS, nullable=True),
    "split.gap": _length("what is left out before each test window, under split=time", 0),
    "split.horizon": _length("the length of each test window, under split=time", 1),
    "split.column": Key(
        "the column of groups or of times; or several, as [year,month]",
        "a name (in quotes, in YAML), a position from 0, or a list of them",
        lambda value: (
            tuple(map(_as_column, value)) if isinstance(value, list | tuple) else _as_column(value)
        ),
        nullable=True,
        shape="names",
    ),
    "split.test_path": text("the file to test on", nullable=True),
    "split.force": flag("go on although the test file's rows are unlike training's"),
    "seed": whole("decides the splits and every random fit", 0, 2**32 - 1),
}

STANDARDIZE = flag("scale columns by the training rows' mean and deviation")

# These hold for a whole Run and cannot be swept.
RUN_KEYS = {
    "metric": metric_key(),
    "margin": number(
        "how much score to give up for a simpler candidate",
        "a number of at least 0",
        lambda v: v >= 0,
        nullable=True,
    ),
    **USER_METRIC_KEYS,
    **SEARCH_KEYS,
    "run_name": Key(
        "a label that also names the run in commands",
        f"a text of at most {_LONGEST_LABEL} characters, other than latest",
        _as_label,
        nullable=True,
        shape="verbatim",
    ),
    "metrics": Key(
        "metrics of your own, as metrics.NAME",
        "functions by name, as in 'metrics.kappa={_target_:sklearn.metrics.cohen_kappa_score}'",
        lambda value: _as_mapping(
            value, lambda each: isinstance(each, dict) and "_target_" in each
        ),
        nullable=True,
    ),
    "tags": Key(
        "notes that are recorded with the run; +NAME=TEXT adds one",
        "texts by name, as in +note=hello",
        lambda value: _as_mapping(value, lambda each: isinstance(each, str | int | float)),
        nullable=True,
    ),
    "explain.importance": flag("measure what drives the saved model"),
    "explain.by": _columns("columns whose values each get their own score"),
    "save_model": text("recommended, best, auto, none, or a candidate's name", nullable=True),
    "output_dir": text("where runs, the cache and the MLflow store go", shape="verbatim"),
    "cache": flag("reuse and store results"),
    "engine.kind": one_of("where jobs run", "local", "dask"),
    "engine.workers": whole("threads, or local Dask workers; null is all cores", 1, nullable=True),
    "engine.address": text("a running Dask scheduler", nullable=True, shape="verbatim"),
    "tracking.kind": one_of("where a run is logged", "mlflow", "none"),
    "tracking.uri": text("an MLflow server or store", nullable=True, shape="verbatim"),
    "tracking.experiment": text("the MLflow experiment's name", shape="verbatim"),
    "tracking.register": text("register the model under a name", nullable=True, shape="verbatim"),
}

KEYS = {**PROBLEM_KEYS, "standardize": STANDARDIZE, **CANDIDATE_KEYS, **RUN_KEYS}
# The namespaces that are plain sections of the primary file, and not groups with options.
SECTIONS = {key.partition(".")[0] for key in KEYS if "." in key}.difference(GROUPS)
UNGROUPED_KEYS = [key for key in KEYS if key.partition(".")[0] not in GROUPS]

# The keys that say what a group's option is, as opposed to how it is set.
IDENTITY = {
    "dataset": ("path", "builtin"),
    "model": ("kind", "classifier", "regressor", "_target_"),
    "split": ("scheme",),
    "search": ("kind",),
    "engine": ("kind",),
    "tracking": ("kind",),
}

# What people bring from scikit-learn and Hydra, and our word for it.
OTHER_WORDS = {
    "max_depth": "depth",
    "learning_rate": "alpha",
    "lr": "alpha",
    "eta0": "alpha",
    "lambda": "C",
    "penalty": "C",
    "n_trees": "n_estimators",
    "random_state": "seed",
    "scoring": "metric",
    "n_jobs": "engine.workers",
    "cv": "split",
    "n_splits": "split.repeats",
    "split.n_splits": "split.repeats",
    "data": "dataset",
    "name": "run_name",
    "sample_weight": "dataset.weight",
    "offset": "dataset.exposure",
    "groups": "split.column",
    "objective": "loss",
    "monotone_constraints": "prepare.monotone",
}
HYDRA_EQUIVALENTS = {
    "hydra.run": "output_dir=FOLDER",
    "hydra.sweep.": "output_dir=FOLDER",
    "hydra.output_subdir": "output_dir=FOLDER",
    "hydra.job.chdir": "output_dir=FOLDER (the working directory never changes)",
    "hydra.job.name": "tracking.experiment=NAME",
    "hydra.launcher": "engine=local or engine=dask, with engine.workers=N",
    "hydra.sweeper": "KEY=A,B -m for a grid, or search=tpe with KEY=interval(A,B)",
    "hydra.searchpath": "--config-dir FOLDER",
    "hydra.verbose": "--debug",
    "hydra.job_logging": "--debug or --json",
    "hydra.hydra_logging": "--debug or --json",
}


def adds_up(key: str) -> bool:
    """Whether the key holds a list, to which each mention adds its items."""
    return key in KEYS and KEYS[key].shape == "list"


def joined_lists(earlier: Any, later: Any) -> Any:
    """The items of two values of a list key, each once. Null has no items."""
    if earlier is None or later is None:
        return later if earlier is None else earlier
    items = _as_list(earlier)
    return items + [item for item in _as_list(later) if item not in items]


def empties_list(values: list[Any]) -> bool:
    """Whether these values of a list key are one [] or null. Within a sweep, neither empties it."""
    return values in ([[]], [None])


def without_sweep_prefix(key: str) -> str:
    """Return a key without a prefix such as `sweep.`."""
    for prefix in SWEEP_PREFIXES:
        key = key.removeprefix(prefix)
    return key


def full_name(key: str) -> str:
    """A model's settings are typed bare and kept under `model.`."""
    known = key in KEYS or key in GROUPS or key == "experiment"
    return key if known or "." in key or "/" in key else f"model.{key}"


def short_name(key: str) -> str:
    """Return a key as the user types it."""
    bare = key.removeprefix("model.")
    return bare if full_name(bare) == key else key
