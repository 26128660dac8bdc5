"""Losses, weights, reasons and single requests, against LightGBM and scikit-learn."""

import tempfile
import time
import warnings
from functools import partial

import lightgbm
import numpy as np
import optuna
import pandas as pd
from sklearn import ensemble, linear_model, metrics
from sklearn.model_selection import GridSearchCV, KFold

import algorithms
import runner
from algorithms._boosting.dataset import bin_rows
from algorithms._boosting.fitting import Trainer
from algorithms._boosting.settings import TreeSettings
from algorithms._linear.least_squares import fit_regression_path
from algorithms._objectives import OBJECTIVES
from benchmarks import boosters
from benchmarks.harness import Options, print_table, race

# The file, its count, its amount, its exposure, and what else would give those away.
CLAIMS = {
    "datacar": (
        "datacar.parquet",
        "numclaims",
        "claimcst0",
        "exposure",
        ["clm", "rownames", "X_OBSTAT_"],
    ),
    "belgian": (
        "belgian_motor_claims.parquet",
        "nclaims",
        "amount",
        "expo",
        ["claim", "average", "id"],
    ),
}
MEASURES = {
    "poisson": metrics.mean_poisson_deviance,
    "gamma": metrics.mean_gamma_deviance,
    "tweedie": partial(metrics.mean_tweedie_deviance, power=1.5),
    "absolute_error": metrics.mean_absolute_error,
    "quantile": partial(metrics.mean_pinball_loss, alpha=0.5),
}
SETTINGS = TreeSettings(
    boosters.RATE, boosters.LEAVES, None, boosters.LEAF_ROWS, "all", 1, boosters.PENALTY
)


def as_numbers(frame: pd.DataFrame) -> np.ndarray:
    labels = frame.select_dtypes(exclude="number")
    return frame.assign(
        **{name: pd.factorize(frame[name], sort=True)[0] for name in labels}
    ).to_numpy(float)


def claims(options: Options, name: str) -> tuple[pd.DataFrame, np.ndarray, np.ndarray, np.ndarray]:
    file, *roles, others = CLAIMS[name]
    frame = pd.read_parquet(options.data / file).sample(frac=1, random_state=0)
    count, amount, exposure = (frame[role].fillna(0).to_numpy(float) for role in roles)
    return frame.drop(columns=[*roles, *others], errors="ignore"), count, amount, exposure


def booster_row(X, y, weights, loss, signs, options):
    cut = 2 * len(y) // 3

    def ours():
        task = (
            {"n_classes": 2}
            if loss == "binary"
            else {"n_classes": 0, "objective": OBJECTIVES[loss]()}
        )
        trainer = Trainer(
            bin_rows(X[:cut]),
            y[:cut],
            SETTINGS,
            sample_weight=weights[:cut],
            monotone=signs,
            **task,
        )
        return trainer.fit(boosters.ROUNDS)[0]

    peer = boosters.equal_booster("LightGBM", loss != "binary", 1)
    peer.set_params(objective={"absolute_error": "l1"}.get(loss, loss), alpha=0.5)
    if signs is not None:
        peer.set_params(monotone_constraints=signs.tolist())
    ours()  # compiles
    we, they = race(
        {"ours": ours, "peer": partial(peer.fit, X[:cut], y[:cut], weights[:cut])}, options.repeats
    ).values()
    said = we.value.predict(X[cut:])[:, -1], peer.booster_.predict(X[cut:])
    own, other = (
        MEASURES.get(loss, metrics.log_loss)(y[cut:], each, sample_weight=weights[cut:])
        for each in said
    )
    return [f"{we.median:.2f}", f"{we.speedup_over(they):.1f}x", f"{own / other - 1:+.1%}"]


def losses(options: Options) -> None:
    rows = []
    for name in CLAIMS:
        frame, count, amount, exposure = claims(options, name)
        X, paid = as_numbers(frame), amount > 0
        rising = np.eye(X.shape[1], dtype=int)[np.argmax(frame.nunique())]
        cases = {
            "poisson": (X, count / exposure, exposure, "poisson", None),
            "poisson, monotone": (X, count / exposure, exposure, "poisson", rising),
            "tweedie": (X, amount / exposure, exposure**0.5, "tweedie", None),
            **{
                loss: (X[paid], amount[paid], count[paid], loss, None)
                for loss in ("gamma", "absolute_error", "quantile")
            },
        }
        rows += [[name, case, *booster_row(*given, options)] for case, given in cases.items()]
    survey = (
        pd.read_parquet(options.data / "nhanes.parquet")
        .dropna(subset="Diabetes")
        .query("WTMEC2YR > 0")
        .sample(frac=1, random_state=0)
    )
    weights, y = survey["WTMEC2YR"].to_numpy(), (survey["Diabetes"] == "Yes").to_numpy(int)
    weights, X = (
        weights / weights.mean(),
        as_numbers(survey.drop(columns=["Diabetes", "DiabetesAge", "WTMEC2YR"])),
    )
    rows.append(
        ["nhanes", "weighted classes", *booster_row(X, y, weights, "binary", None, options)]
    )
    print_table(
        "A booster against LightGBM",
        ["data", "loss", "our fit, s", "LightGBM", "our loss against its"],
        rows,
    )
    forests = algorithms.RandomForestClassifier(criterion="gini"), ensemble.RandomForestClassifier()
    forests[0].fit(X[:100], y[:100])
    we, they = race(
        {type(f).__module__: partial(f.fit, X, y, weights) for f in forests}, options.repeats
    ).values()
    print(f"\nA weighted forest on nhanes is {we.speedup_over(they):.1f}x scikit-learn's.")


def poisson_path(options: Options) -> None:
    frame, count, _, exposure = claims(options, "datacar")
    X = pd.get_dummies(frame).astype(float)
    X, y, weights = (
        ((X - X.mean()) / X.std()).to_numpy(),
        count / exposure,
        exposure / exposure.mean(),
    )
    strengths, folds = np.geomspace(0.1, 1e4, 20), KFold(5)

    def ours() -> None:
        for train, test in folds.split(X):
            path = fit_regression_path(
                X[train],
                y[train],
                strengths.tolist(),
                OBJECTIVES["poisson"](),
                l1_ratio=0,
                sample_weight=weights[train],
            )
            for fit in path:
                metrics.mean_poisson_deviance(
                    y[test], np.exp(X[test] @ fit.coef[0] + fit.intercept[0])
                )

    search = GridSearchCV(
        linear_model.PoissonRegressor(),
        {"alpha": strengths / (0.8 * len(y))},
        cv=folds,
        refit=False,
    )
    we, they = race(
        {"ours": ours, "peer": partial(search.fit, X, y, sample_weight=weights)}, options.repeats
    ).values()
    print(f"\n20 values of C with the Poisson loss are {we.speedup_over(they):.1f}x GridSearchCV.")


def tuned_lightgbm(X: pd.DataFrame, count: np.ndarray, exposure: np.ndarray, seconds: float):
    """The five fold models of the best Optuna trial, each stopped early."""
    deadline, trials = time.perf_counter() + seconds, {}

    def objective(trial: optuna.Trial) -> float:
        settings = {
            "learning_rate": trial.suggest_float("learning_rate", 0.02, 0.3, log=True),
            "num_leaves": trial.suggest_int("num_leaves", 2, 64, log=True),
            "min_data_in_leaf": trial.suggest_int("min_data_in_leaf", 10, 1000, log=True),
            "feature_fraction": trial.suggest_float("feature_fraction", 0.3, 1),
        }
        found = lightgbm.cv(
            {"objective": "poisson", "verbose": -1, "num_threads": 1, **settings},
            lightgbm.Dataset(X, count / exposure, weight=exposure),
            2000,
            stratified=False,
            callbacks=[lightgbm.early_stopping(30, verbose=False)],
            return_cvbooster=True,
        )
        trials[trial.number] = found["cvbooster"]
        return found["valid poisson-mean"][-1]

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=0))
    while time.perf_counter() < deadline:
        study.optimize(objective, n_trials=1)
    return trials[study.best_trial.number]


def search_on_claims(options: Options, seconds: int = 30) -> None:
    rows = []
    for name in CLAIMS:
        frame, count, _, exposure = claims(options, name)
        frame = frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), "category"))
        table, cut = frame.assign(count=count, exposure=exposure), 2 * len(frame) // 3
        words = ["experiment=auto", f"search.budget={seconds}", "engine.workers=1", "tracking=none"]
        words += ["dataset.target=count", "dataset.exposure=exposure"]
        with tempfile.TemporaryDirectory() as folder:
            ours = runner.run([*words, f"output_dir={folder}"], table[:cut]).model.predict(
                table[cut:]
            )
        folds = tuned_lightgbm(frame[:cut], count[:cut], exposure[:cut], seconds)
        rates = np.mean(folds.predict(frame[cut:], num_iteration=folds.best_iteration), axis=0)
        flat = count[:cut].sum() / exposure[:cut].sum()
        said = ours, rates * exposure[cut:], flat * exposure[cut:]
        rows.append([name, *(f"{MEASURES['poisson'](count[cut:], each):.5f}" for each in said)])
    header = ["data", "experiment=auto", "tuned LightGBM", "a flat rate"]
    print_table(f"Poisson deviance on a third held back, after {seconds} s", header, rows)


def reasons_and_requests(options: Options) -> None:
    frame = pd.read_csv(options.data / "credit_card_default.csv").drop(columns="ID")
    y = frame.pop(target := "default_payment_next_month")
    peer = boosters.equal_booster("LightGBM", False, 1).fit(frame, y)
    words = [
        "model=boost",
        "n_estimators=100",
        "leaves=31",
        "min_samples_leaf=20",
        "max_features=all",
    ]
    with tempfile.TemporaryDirectory() as folder:
        words += [
            f"dataset.target={target}",
            "split.repeats=1",
            "tracking=none",
            f"output_dir={folder}",
        ]
        run = runner.run(words, data=frame.assign(**{target: y}))
        many, one = frame[:10_000], frame[:1]
        request, model = one.to_dict("records")[0], run.model
        run.explain(one)
        cases = {
            "Shapley values of 10,000 rows": (
                partial(run.explain, many),
                partial(peer.predict, many, pred_contrib=True),
                1,
            ),
            "one request": (
                partial(model.predict_proba, request),
                partial(peer.predict_proba, one),
                100,
            ),
        }
        rows = []
        for case, (ours, theirs, more) in cases.items():
            we, they = race({"ours": ours, "peer": theirs}, more * options.repeats).values()
            rows.append([case, f"{1000 * we.median:.3g}", f"{we.speedup_over(they):.1f}x"])
    print_table("A saved booster", ["work", "ours, ms", "LightGBM"], rows)


def main(options: Options) -> None:
    with warnings.catch_warnings(action="ignore"):
        losses(options)
        poisson_path(options)
        search_on_claims(options)
        reasons_and_requests(options)
