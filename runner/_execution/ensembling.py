"""The Candidate `ensemble`, learned from the others' stored test predictions without a fit."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from runner._execution.deciding import out_of_fold, split_scores
from runner._execution.job import Result
from runner._execution.refit import final_candidate
from runner._execution.results import Results
from runner._models.candidate import Candidate, Preparation
from runner._models.ensemble import Ensemble
from runner._postfit.decision import DecisionRule
from runner._postfit.ensemble import learn_weights
from runner._predictions import Predictions

_MANY_CLASSES = 5


class Pool:
    """The Candidates that may be members of the ensemble, other than the `unblended`.

    They have a Result on every Split, and give probabilities if there are classes.
    """

    def __init__(self, results: Results, unblended: Collection[int] = ()) -> None:
        self.positions = [
            p for p in results.complete() if p not in unblended and _can_join(results, p)
        ]
        self._problem = results.problem
        self._predictions = [results.undecided(position) for position in self.positions]

    def weights(self) -> dict[int, float]:
        """The members' weights by position, heaviest first, learned from all test predictions."""
        if not self.positions:
            return {}
        everything = out_of_fold(self._problem, self._predictions)
        weights = learn_weights(everything, self._problem.metric, everything.distinct_rows)
        return {self.positions[model]: weight for model, weight in weights.by_model.items()}

    def cross_fitted(self) -> list[Predictions]:
        """The ensemble's test predictions by Split, each with weights learned from other rows."""
        everything = out_of_fold(self._problem, self._predictions)
        tested_rows = everything.distinct_rows
        return everything.cross_fit(
            lambda training: learn_weights(training, self._problem.metric, tested_rows),
            lambda weights, fold: weights.apply(fold.predictions),
        )


def add_ensemble(results: Results, unblended: Sequence[int]) -> bool:
    """Add the ensemble to the Results, and return whether there were two Candidates to make one.

    Its scores are cross-fitted. It takes the decision rule of its heaviest member.
    """
    pool = Pool(results, unblended)
    if len(pool.positions) < 2:
        return False
    weights = pool.weights()
    members = [
        (replace(final_candidate(results, position, weight), decision=DecisionRule()), weight)
        for position, weight in weights.items()
    ]
    heaviest = results.candidates[next(iter(weights))]
    has_many_classes = len(results.problem.dataset.schema.classes) >= _MANY_CLASSES
    ensemble = Candidate(
        Ensemble.of(members),
        settings={},
        preparation=Preparation(standardize=False),
        decision=replace(heaviest.decision, tempers=has_many_classes),
        asked=tuple(key for key in heaviest.asked if key.startswith("decision.")),
        origin={"unblended": list(unblended)},
    )
    position = results.enter(ensemble)
    results.members[position] = weights
    for split, predictions in enumerate(pool.cross_fitted()):
        scores = split_scores(results.problem, split, predictions)
        scores["fit_time"] = sum(results.of(member)[split].scores["fit_time"] for member in weights)
        results.put(position, split, Result(scores, predictions))
    return True


def _can_join(results: Results, position: int) -> bool:
    candidate = results.candidates[position]
    # A saved ensemble holds no secret, no raw frame and no step of the user's.
    if candidate.written or candidate.encoding == "frame" or candidate.preparation.step:
        return False
    return all(predictions.answered.all() for predictions in results.undecided(position).values())
