"""The Candidate `ensemble`, learned from the others' stored test predictions without a fit."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from runner._evaluation.metrics import score
from runner._execution.deciding import cross_fitting
from runner._execution.job import Result
from runner._execution.refit import final_candidate
from runner._execution.results import Results
from runner._models.candidate import Candidate, DecisionRule, Preparation
from runner._models.ensemble import Ensemble, weighted_mean
from runner._postfit.ensemble_weights import greedy_weights, loss_for
from runner._predictions import Predictions

_MOST_ENTRIES = 30_000  # test predictions that the weights are learned from


class Pool:
    """The Candidates that may be members, and their test predictions laid end to end.

    They have a Result on every Split, and give probabilities if there are classes.
    """

    def __init__(self, results: Results, barred: Collection[int] = ()) -> None:
        problem = results.problem
        self._said = {
            position: list(results.undecided(position).values())
            for position in results.complete()
            if position not in barred and _can_join(results.candidates[position])
        }
        self.positions = [p for p, own in self._said.items() if all(map(_is_sound, own))]
        rows = np.concatenate([split.test for split in problem.splits])
        self._rows = int(np.count_nonzero(np.bincount(rows)))
        self._step = -(-len(rows) // _MOST_ENTRIES)
        self._truth = problem.dataset.target[rows[:: self._step]]
        self._loss = loss_for(problem.metric.name, bool(problem.dataset.schema.classes))
        self._outputs = np.array([self._output(position) for position in self.positions])

    def weights(self, entries: np.ndarray | None = None) -> dict[int, float]:
        """By position, heaviest first, as these entries of the pool teach them; by default all."""
        if not self.positions:
            return {}
        used = slice(None) if entries is None else entries[entries % self._step == 0] // self._step
        weights = greedy_weights(self._outputs[:, used], self._truth[used], self._loss, self._rows)
        order = np.argsort(-weights, kind="stable")
        return {self.positions[index]: float(weights[index]) for index in order if weights[index]}

    def mean(self, weights: dict[int, float], entries: np.ndarray) -> np.ndarray:
        said = [Predictions.concatenate(self._said[position])[entries] for position in weights]
        mean = weighted_mean(said, list(weights.values()))
        return mean.values if mean.probabilities is None else mean.probabilities

    def _output(self, position: int) -> np.ndarray:
        """The values, or the probabilities of the true class."""
        said = Predictions.concatenate(self._said[position])[:: self._step]
        if said.probabilities is None:
            return said.values
        return said.probabilities[np.arange(len(self._truth)), self._truth].astype("float32")


def add_ensemble(results: Results, excluded: Sequence[int]) -> bool:
    """Its scores are cross-fitted, and its members are weighted as all the predictions teach.

    It takes the decision rule of its heaviest member. With fewer than two to choose from, there is
    no ensemble.
    """
    problem, pool = results.problem, Pool(results, excluded)
    if len(pool.positions) < 2:
        return False
    weights = pool.weights()
    members = [
        (replace(final_candidate(results, position, weight), decision=DecisionRule()), weight)
        for position, weight in weights.items()
    ]
    heaviest = results.candidates[next(iter(weights))]
    asked = tuple(key for key in heaviest.asked if key.startswith("decision."))
    unprepared = Preparation(standardize=False)
    ensemble = Candidate(Ensemble.of(members), {}, unprepared, heaviest.decision, asked=asked)
    position = results.enter(replace(ensemble, origin={"unblended": list(excluded)}))
    results.members[position] = weights
    plan = cross_fitting(problem, range(len(problem.splits)))
    for split, mean in enumerate(plan.by_split(plan.predict(pool.weights, pool.mean))):
        said = Predictions(mean) if mean.ndim == 1 else Predictions.from_probabilities(mean)
        results.put(position, split, _result(results, split, said, list(weights)))
    return True


def _result(results: Results, split: int, said: Predictions, members: Sequence[int]) -> Result:
    dataset = results.problem.dataset
    truth, schema = dataset.target[results.problem.splits[split].test], dataset.schema
    scores = score(truth, said[None], n_classes=len(schema.classes), positive=schema.positive)
    seconds = sum(results.of(member)[split].scores["fit_time"] for member in members)
    return Result(
        {**{name: float(own[0]) for name, own in scores.items()}, "fit_time": seconds}, said
    )


def _can_join(candidate: Candidate) -> bool:
    """A saved ensemble holds no secret, and takes the features and not the raw frame."""
    return not candidate.written and candidate.model.encoding != "frame"


def _is_sound(said: Predictions) -> bool:
    return bool(said.answered.all())
