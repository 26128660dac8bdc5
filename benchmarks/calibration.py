"""How often the verdict is wrong, and how honest its scores are, where the truth is known.

A simulated table has a block of normal columns for each model. Ten blocks say equally much about
the target and an eleventh says clearly less. Each model is a linear rule learned from its block on
the training rows of the product's own Splits, so its score on endless new rows has a closed form.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter
from scipy.special import expit, ndtr
from threadpoolctl import threadpool_limits

from benchmarks.harness import Options, print_table
from runner._data.dataset import Dataset
from runner._data.row_info import RowInfo
from runner._data.schema import InputColumn, Schema
from runner._data.splits import SCHEMES, Split, SplitOptions, make_splits
from runner._evaluation.design import ScoredCandidate, TestDesign
from runner._evaluation.metrics import METRICS, score
from runner._evaluation.verdict import Verdict
from runner._predictions import Predictions

TABLES = 500  # simulated for each scenario
EQUALS = 10
BLOCK = 3  # columns

# How far along its block a unit of the target moves a row. At best, accuracy is 0.80 and 0.55.
SIGNALS = np.array([0.84] * EQUALS + [0.13])
RELATED = 0.5  # the share of the noise that a group has in common

RANDOM = SplitOptions("random", repeats=20, test_size=0.35, stratify=True)


@dataclass(frozen=True)
class Scenario:
    name: str
    rows: int
    split: SplitOptions
    metric: str = "accuracy"
    group_size: int = 1
    persistence: float = 0.8  # the correlation of the noise from one time to the next


SCENARIOS = [
    Scenario("random, 300 rows", 300, RANDOM),
    Scenario("random, 300 rows, roc_auc", 300, RANDOM, "roc_auc"),
    Scenario("random, 300 rows, rmse", 300, RANDOM, "rmse"),
    Scenario("5-fold x 4, 300 rows", 300, SplitOptions("kfold", 4, stratify=True, folds=5)),
    Scenario("100 groups of 6 rows", 600, replace(RANDOM, scheme="group"), group_size=6),
    Scenario("20 groups of 20 rows", 400, replace(RANDOM, scheme="group"), group_size=20),
    Scenario("holdout, 300 test rows", 600, SplitOptions("holdout")),
    Scenario("5 time windows, 1,500 rows", 1500, SplitOptions("time", 5, 0.35)),
    Scenario("one time split, 1,500 rows", 1500, SplitOptions("time", 1, 0.35)),
    Scenario(
        "5 windows, correlated at 0.99", 1500, SplitOptions("time", 5, 0.35), persistence=0.99
    ),
]


class Finding(NamedTuple):
    """On one table, or averaged over many."""

    equal_called_worse: float
    weaker_caught: float
    interval_covers: float
    winner_bias: float
    corrected_bias: float
    corrected_covers: float
    corrected_covers_alone: float


def main(options: Options) -> None:
    with threadpool_limits(options.threads):
        rows = [[scenario.name, *_cells(calibrate(scenario, TABLES))] for scenario in SCENARIOS]
    header = [
        "splits",
        "an equal model is called worse",
        "the weaker one is caught",
        "a candidate's interval covers",
        "bias of the best mean",
        "bias of the expected score",
        "its interval covers",
        "the same with one candidate",
    ]
    print_table(f"Calibration on {TABLES:,} simulated tables a row", header, rows)


def _cells(found: Finding) -> list[str]:
    return [
        "-" if np.isnan(value) else f"{100 * value:+.1f}" if "bias" in name else f"{value:.1%}"
        for name, value in found._asdict().items()
    ]


def calibrate(scenario: Scenario, tables: int) -> Finding:
    return Finding(*np.mean([_judge_table(scenario, seed) for seed in range(tables)], axis=0))


def _judge_table(scenario: Scenario, seed: int) -> Finding:
    metric = METRICS[scenario.metric]
    dataset = _simulate(scenario, np.random.default_rng([1, seed]))
    splits = make_splits(dataset, scenario.split, seed)
    predictions, truths = zip(
        *(_learn(dataset, split, metric.name) for split in splits), strict=True
    )
    n_classes, positive = len(dataset.schema.classes), dataset.schema.positive
    scores = np.array(
        [
            score(dataset.target[split.test], predicted, n_classes=n_classes, positive=positive)[
                metric.name
            ]
            for split, predicted in zip(splits, predictions, strict=True)
        ]
    ).T
    candidates = [
        ScoredCandidate(
            scores[model],
            [predicted[model] for predicted in predictions],
            complexity=(0,),
            converged=True,
        )
        for model in range(len(SIGNALS))
    ]
    design = TestDesign(
        metric, SCHEMES[scenario.split.scheme], dataset.target, [split.test for split in splits],
        float(np.mean([len(split.test) / len(split.train) for split in splits])),
        dataset.row_info, n_classes, positive, seed,
    )  # fmt: skip
    # The true scores are those of the Splits' models. With no baseline to measure it from, the
    # expected score leaves out the gain from a fit on all rows.
    alone = Verdict(design, candidates[:1], margin=0).expected_score(0, trivial=np.nan)
    # Judged apart, so that the weaker model does not make the test of the equals more lenient.
    equals, everyone = (Verdict(design, rivals, 0) for rivals in (candidates[:EQUALS], candidates))
    truth = np.mean(truths, axis=0)
    best = equals.ranking[0]
    corrected = equals.expected_score(best, trivial=np.nan)
    standings = [(standing, truth[model]) for model, standing in equals.standings.items()]
    return Finding(
        np.mean([standing.verdict == "worse" for standing, _ in standings]),
        everyone.standings[EQUALS].verdict == "worse",
        np.mean([standing.low <= true <= standing.high for standing, true in standings]),
        scores[best].mean() - truth[best],
        corrected.estimate - truth[best],
        corrected.low <= truth[best] <= corrected.high,
        alone.low <= truth[0] <= alone.high,
    )


def _simulate(scenario: Scenario, rng: np.random.Generator) -> Dataset:
    """The target is a standard normal number, or its sign. A group shares its target."""
    rows, scheme = scenario.rows, scenario.split.scheme
    groups = np.arange(rows) // scenario.group_size
    draws = rng.normal(size=(rows, 1 + len(SIGNALS) * BLOCK))
    if scheme == "time":
        draws[1:] *= np.sqrt(1 - scenario.persistence**2)
        draws = lfilter([1], [1, -scenario.persistence], draws, axis=0)
    hidden, noise = draws[groups, 0], draws[:, 1:]
    if scheme == "group":
        shared = rng.normal(size=noise.shape)[groups]
        noise = np.sqrt(RELATED) * shared + np.sqrt(1 - RELATED) * noise
    task = METRICS[scenario.metric].task
    is_number = task == "regression"
    shift = np.outer(hidden if is_number else np.sign(hidden), SIGNALS.repeat(BLOCK) / BLOCK**0.5)
    schema = Schema(
        InputColumn("y", "number", 0), "regression" if is_number else "classification",
        classes=() if is_number else ("0", "1"), positive=None if is_number else 1,
        label_type="integer", inputs=(), features=(), width=1, has_header=True, missing=None,
    )  # fmt: skip
    return Dataset(
        scenario.name,
        noise + shift,
        hidden if is_number else (hidden > 0).astype(int),
        schema,
        np.arange(rows),
        RowInfo(
            groups if scheme == "group" else None, np.arange(rows) if scheme == "time" else None
        ),
        holdout_start=rows // 2 if scheme == "holdout" else None,
    )


def _learn(dataset: Dataset, split: Split, metric: str) -> tuple[Predictions, np.ndarray]:
    """Least squares on each block: the test predictions, and each rule's true score."""
    blocks = dataset.features.reshape(-1, len(SIGNALS), BLOCK).swapaxes(0, 1)
    target = dataset.target if metric == "rmse" else 2.0 * dataset.target - 1
    known = blocks[:, split.train].swapaxes(1, 2)
    weights = np.linalg.solve(known @ known.swapaxes(1, 2), known @ target[split.train, None])
    outputs = (blocks[:, split.test] @ weights)[..., 0]
    # On a new row, the output is `gain` times the target plus normal noise of deviation `spread`.
    gain = SIGNALS * weights.sum(axis=(1, 2)) / BLOCK**0.5
    spread = np.linalg.norm(weights, axis=(1, 2))
    if metric == "rmse":
        return Predictions(outputs), np.hypot(1 - gain, spread)
    shares = np.stack([expit(-outputs), expit(outputs)], axis=-1)
    true = ndtr(gain / spread * (np.sqrt(2) if metric == "roc_auc" else 1))
    return Predictions((outputs > 0).astype(np.int16), shares), true
