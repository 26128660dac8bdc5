"""One entrant of the `automl` benchmark on one table, in a process of its own.

    python -P benchmarks/automl_entrants.py ENTRANT TASK SECONDS FOLDER

It reads train.parquet and test.parquet in FOLDER and leaves its predictions and CPU time in
result.npz. It imports only what the entrant needs, since AutoGluon has its own environment.
"""

import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

TARGET = "target"
CATBOOST_BUDGETS = 3  # it has no budget of its own, and is stopped after this many of ours
Predict = Callable[[pd.DataFrame], Any]
Fit = Callable[[pd.DataFrame, np.ndarray, float], Predict]
notes: dict[str, float] = {}


def tabular_runner(task: str, folder: Path) -> Fit:
    import runner

    def fit(X: pd.DataFrame, y: np.ndarray, seconds: float) -> Predict:
        regression = task == "regression"
        words = [
            *("experiment=auto", f"search.budget={seconds}", "engine.workers=1", "tracking=none"),
            f"metric={'rmse' if regression else 'log_loss'}",
            f"dataset.task={'regression' if regression else 'classification'}",
            *(f"dataset.target={TARGET}", f"output_dir={folder / 'outputs'}"),
        ]
        run = runner.run(words, data=X.assign(**{TARGET: y}))
        facts = pd.read_json(run.path / "run.json", typ="series")
        notes["expected"] = facts["problems"][0]["expected_score"]["estimate"]
        return run.model.predict if regression else run.model.predict_proba

    return fit


def catboost_defaults(task: str, folder: Path) -> Fit:
    import catboost

    def fit(X: pd.DataFrame, y: np.ndarray, seconds: float) -> Predict:
        labels = list(X.select_dtypes("category"))
        texts = [name for name in labels if is_prose(X[name])]

        def spelled(rows: pd.DataFrame) -> pd.DataFrame:
            rows = rows.assign(
                **{name: rows[name].astype(object).fillna("").astype(str) for name in labels}
            )
            return with_date_parts(rows.assign(**{f"{name} text": rows[name] for name in texts}))

        kind = catboost.CatBoostRegressor if task == "regression" else catboost.CatBoostClassifier
        model = kind(thread_count=1, verbose=False, allow_writing_files=False)
        model.fit(
            spelled(X),
            y,
            cat_features=labels,
            text_features=[f"{name} text" for name in texts],
            callbacks=[Deadline(CATBOOST_BUDGETS * seconds)],
        )
        predict = model.predict if task == "regression" else model.predict_proba
        return lambda rows: predict(spelled(rows))

    return fit


class Deadline:
    """Stops CatBoost, whose thousand default rounds take many minutes on long texts."""

    def __init__(self, seconds: float) -> None:
        self._end = time.perf_counter() + seconds

    def after_iteration(self, info: Any) -> bool:
        return time.perf_counter() < self._end


def is_prose(column: pd.Series) -> bool:
    return column.nunique() > 255 and column.astype(str).str.count(" ").mean() >= 1


def with_date_parts(X: pd.DataFrame) -> pd.DataFrame:
    """What a user adds for a library that takes no dates."""
    for name in X.select_dtypes("datetime"):
        dates = X[name].dt
        parts = {
            f"{name} {part}": getattr(dates, part) for part in ("year", "dayofyear", "weekday")
        }
        X = X.drop(columns=name).assign(**parts)
    return X


def plainly_named(X: pd.DataFrame) -> pd.DataFrame:
    """LightGBM refuses some signs in a column's name."""
    X = with_date_parts(X)
    return X.set_axis([f"x{position}" for position in range(X.shape[1])], axis="columns")


def skrub_pipeline(task: str, folder: Path) -> Fit:
    import skrub

    def fit(X: pd.DataFrame, y: np.ndarray, seconds: float) -> Predict:
        plain = dict.fromkeys(X.select_dtypes("category"), object)
        model = skrub.tabular_pipeline("regressor" if task == "regression" else "classifier")
        model.fit(X.astype(plain), y)
        predict = model.predict if task == "regression" else model.predict_proba
        return lambda rows: predict(rows.astype(plain))

    return fit


def optuna_lightgbm(task: str, folder: Path) -> Fit:
    """Five folds with early stopping for each trial; the best trial's five models are averaged."""
    import lightgbm
    import optuna

    def fit(X: pd.DataFrame, y: np.ndarray, seconds: float) -> Predict:
        deadline, fixed = time.perf_counter() + seconds, {"objective": task, "verbose": -1}
        fixed |= {"num_threads": 1, "bagging_freq": 1, "feature_pre_filter": False}
        fixed |= {"num_class": int(y.max()) + 1} if task == "multiclass" else {}
        kept: dict[float, Any] = {}

        def in_time(_: Any) -> None:
            if kept and time.perf_counter() > deadline:
                raise optuna.TrialPruned

        def objective(trial: optuna.Trial) -> float:
            settings = {
                "learning_rate": trial.suggest_float("learning_rate", 0.02, 0.3, log=True),
                "num_leaves": trial.suggest_int("num_leaves", 4, 256, log=True),
                "min_data_in_leaf": trial.suggest_int("min_data_in_leaf", 2, 100, log=True),
                "feature_fraction": trial.suggest_float("feature_fraction", 0.3, 1),
                "bagging_fraction": trial.suggest_float("bagging_fraction", 0.5, 1),
                "lambda_l2": trial.suggest_float("lambda_l2", 1e-3, 30, log=True),
            }
            found = lightgbm.cv(
                {**fixed, **settings},
                lightgbm.Dataset(plainly_named(X), y),
                2000,
                stratified=task != "regression",
                callbacks=[lightgbm.early_stopping(30, verbose=False), in_time],
                return_cvbooster=True,
            )
            loss = next(curve[-1] for name, curve in found.items() if name.endswith("-mean"))
            if loss < min(kept, default=np.inf):
                kept.clear()
                kept[loss] = found["cvbooster"]
            return loss

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=0))
        study.enqueue_trial({
            "learning_rate": 0.1, "num_leaves": 31, "min_data_in_leaf": 20,
            "feature_fraction": 1.0, "bagging_fraction": 1.0, "lambda_l2": 1e-3,
        })  # fmt: skip
        while time.perf_counter() < deadline:
            study.optimize(objective, n_trials=1)
        (folds,) = kept.values()
        return lambda rows: np.mean(
            folds.predict(plainly_named(rows), num_iteration=folds.best_iteration), 0
        )

    return fit


def autogluon(task: str, folder: Path) -> Fit:
    import torch  # noqa: F401  (loaded before the clock starts)
    from autogluon.tabular import TabularPredictor

    def fit(X: pd.DataFrame, y: np.ndarray, seconds: float) -> Predict:
        metric = "root_mean_squared_error" if task == "regression" else "log_loss"
        bagged = {
            "presets": "best_quality",
            "dynamic_stacking": False,
            "num_stack_levels": 0,
            "ag_args_ensemble": {"fold_fitting_strategy": "sequential_local"},
        }
        predictor = TabularPredictor(TARGET, task, metric, str(folder / "models"), verbosity=0)
        predictor.fit(X.assign(**{TARGET: y}), time_limit=seconds, num_cpus=1, **bagged)
        return predictor.predict if task == "regression" else predictor.predict_proba

    return fit


ENTRANTS = {
    "ours": tabular_runner,
    "CatBoost": catboost_defaults,
    "Optuna+LightGBM": optuna_lightgbm,
    "skrub": skrub_pipeline,
    "earlier release": tabular_runner,
    "AutoGluon": autogluon,
}


def count_cpu_time() -> None:
    """Make the clocks run on this process's CPU time, so that a busy machine starves nobody."""
    for name in ("time", "monotonic", "perf_counter"):
        start = getattr(time, name)() - time.process_time()
        setattr(time, name, lambda start=start: start + time.process_time())


def main(entrant: str, task: str, seconds: str, place: str) -> None:
    warnings.simplefilter("ignore")
    count_cpu_time()
    folder = Path(place)
    X, test = (pd.read_parquet(folder / f"{part}.parquet") for part in ("train", "test"))
    y = X.pop(TARGET).to_numpy()
    fit = ENTRANTS[entrant](task, folder)
    start = time.process_time()
    predict = fit(X, y, float(seconds))
    notes["cpu"] = time.process_time() - start
    np.savez(folder / "result.npz", predicted=np.asarray(predict(test), float), **notes)


if __name__ == "__main__":
    main(*sys.argv[1:])
