"""The baseline: the best rule that needs no model, and whether a Candidate beats it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from algorithms._objectives import OBJECTIVES
from runner._evaluation.bootstrap import totals_of
from runner._evaluation.comparison import SIGNIFICANCE, compare, leader
from runner._evaluation.design import ScoredCandidate, TestDesign
from runner._evaluation.forecasts import simple_forecasts
from runner._evaluation.metrics import Metric
from runner._predictions import Predictions

_LEVEL_FOR_A_WINNER = 0.01  # the best of a sweep on pure noise often passes at 0.05
_FEW_DEGREES_OF_FREEDOM, _FEWEST_SPLITS = 9, 4


def baseline(design: TestDesign, trains: Sequence[np.ndarray]) -> tuple[str, ScoredCandidate]:
    """The best trivial rule's name and scores. Each is learned from these rows of each Split."""
    by_split = [dict(_rules(design, *rows)) for rows in zip(trains, design.tests, strict=True)]
    names = [name for name in by_split[0] if all(name in rules for rules in by_split)]
    scored = [_scored(design, [rules[name] for rules in by_split]) for name in names]
    best = leader(np.array([each.scores for each in scored]), design.metric.higher_is_better)
    return names[best], scored[best]


def _rules(
    design: TestDesign, train: np.ndarray, test: np.ndarray
) -> Iterator[tuple[str, Predictions]]:
    known, info, metric = design.target[train], design.row_info, design.metric
    weights = info.weights_of(train)
    if design.n_classes:
        counts = np.bincount(known, weights, design.n_classes)
        table = np.broadcast_to(counts / counts.sum(), (len(test), design.n_classes))
        name = "class shares" if metric.needs_probabilities else "majority class"
        yield name, Predictions.from_probabilities(table)
        counts_labels = metric.of_rows or (metric.of_counts and metric.name != "accuracy")
        if design.positive is not None and counts_labels:
            for name, code in ("flag all", design.positive), ("flag none", 1 - design.positive):
                yield name, Predictions(np.full(len(test), code, "int16"), table)
        return
    scale: Any = 1.0
    if info.exposure is not None:
        known, scale = known / info.exposure[train], info.exposure[test]
        weights = info.exposure[train] * (1 if weights is None else weights)
    name, constant = _best_constant(metric, known, weights)
    yield (
        f"{name} rate" if info.exposure is not None else name,
        Predictions(np.full(len(test), constant) * scale),
    )
    if metric.of_rows:  # nothing is known of a scorer's best constant
        median = OBJECTIVES["absolute_error"]().best_constant(known, weights)
        yield "median", Predictions(np.full(len(test), median) * scale)
    if info.times is not None:
        for name, values in simple_forecasts(known, info.take(train), info.take(test), constant):
            yield name, Predictions(values * scale)


def _best_constant(
    metric: Metric, known: np.ndarray, weights: np.ndarray | None
) -> tuple[str, float]:
    if metric.name == "rmsle":
        return "geometric mean", float(np.expm1(np.average(np.log1p(known), weights=weights)))
    objective = OBJECTIVES[metric.loss](quantile=metric.quantile)
    constant = objective.best_constant(known, objective.row_weights(known, weights))
    names = {"absolute_error": "median", "relative_error": "best constant", "quantile": "quantile"}
    return names.get(metric.loss, "mean"), float(objective.predict(np.array(constant)))


def unskilled(
    design: TestDesign, candidate: ScoredCandidate, trivial: ScoredCandidate
) -> ScoredCandidate:
    """The trivial model if it has a score, and else a rival that knows as little.

    A constant guess has no mcc, and may have no precision. The Candidate's guesses, dealt to the
    rows at random, have both.
    """
    if not np.isnan(trivial.scores).all():
        return trivial
    rng = np.random.default_rng(design.seed)
    return _scored(
        design,
        [Predictions(rng.permutation(predictions.values)) for predictions in candidate.answers],
    )


def beats(design: TestDesign, candidate: ScoredCandidate, trivial: ScoredCandidate) -> bool:
    """Whether the data shows the Candidate to be better than the trivial model."""
    pair = [unskilled(design, candidate, trivial), candidate]
    if len(design.tests) < _FEWEST_SPLITS:  # too few for a t-test to show even a wide lead
        scheme = replace(design.scheme, method_for_several=design.scheme.method_for_one)
        design = replace(design, scheme=scheme)
    totals = totals_of(design, pair, np.random.default_rng(design.seed))
    compared = compare(design, np.array([each.scores for each in pair]), totals.influences)
    if compared.best == 0 or design.method == "none":
        return compared.best == 1
    # On a few Splits, Student's heavy tail is allowance enough for selection bias.
    level = (
        SIGNIFICANCE
        if compared.degrees_of_freedom[1] < _FEW_DEGREES_OF_FREEDOM
        else _LEVEL_FOR_A_WINNER
    )
    return bool(compared.worse[0]) and not compared.p_value[0] >= level


def _scored(design: TestDesign, predictions: list[Predictions]) -> ScoredCandidate:
    return ScoredCandidate(design.scores(predictions), predictions, (-1,), True)
