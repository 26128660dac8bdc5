"""Drawing Candidates from the models' Spaces, through Optuna."""

import math
import warnings
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import numpy as np
import optuna

from runner._config.ranges import Range
from runner._config.spaces import Space
from runner._models.candidate import Candidate
from runner._search.constants import ATTEMPTS, RANDOM_START, RANK_POWER

optuna.logging.disable_default_handler()  # it would print a line for each trial
optuna.logging.enable_propagation()


class Sampler:
    """A study for each Space. With `guided`, better models get more trials, chosen by TPE.

    `suit` fits a drawn Candidate to the data, or gives None if it does not suit.
    """

    def __init__(
        self,
        spaces: Sequence[Space],
        suit: Callable[[Candidate], Candidate | None],
        guided: bool,
        seed: int,
    ) -> None:
        self._suit, self._guided = suit, guided
        self._random = np.random.default_rng(seed)
        self._studies = [_Study(space, guided, self._random) for space in spaces]
        self._open: dict[str, tuple[_Study, optuna.Trial]] = {}

    def draw(
        self,
        seen: Collection[str],
        losses: Mapping[str, float],
        turn_penalties: Mapping[str, float],
    ) -> Candidate | None:
        """A Candidate whose identity is not in `seen`, or None if there is none left.

        `losses` has the least loss so far of each model, by name, and `turn_penalties` how many
        times longer it should wait for its turns.
        """
        while self._studies:
            study = self._next_study(losses, turn_penalties)
            for attempt in range(11 * ATTEMPTS):
                trial, draws = study.ask() if attempt < ATTEMPTS else (None, study.blind())
                candidate = self._suit(study.space.candidate(draws))
                if candidate and candidate.identity not in seen:
                    self._open[candidate.identity] = study, trial or study.ask(draws)[0]
                    study.drawn += 1
                    return candidate
                if trial:
                    study.study.tell(trial, state=optuna.trial.TrialState.FAIL)
            self._studies.remove(study)
        return None

    def tell(self, candidate: Candidate, loss: float) -> None:
        study, trial = self._open.pop(candidate.identity)
        study.study.tell(trial, loss if math.isfinite(loss) else math.inf)

    def _next_study(
        self, losses: Mapping[str, float], turn_penalties: Mapping[str, float]
    ) -> "_Study":
        """The one that is furthest behind its share. A model without a loss yet ranks first."""
        names = [each.space.option.name for each in self._studies]
        own = np.array([losses.get(name, -math.inf) for name in names])
        ranks = 1 + (own[:, None] > own).sum(axis=1)
        waits = np.maximum(ranks**RANK_POWER, [turn_penalties.get(name, 1) for name in names])
        due = np.array([each.drawn + 0.5 for each in self._studies]) * waits**self._guided
        return self._studies[int(due.argmin())]


class _Study:
    def __init__(self, space: Space, guided: bool, random: np.random.Generator) -> None:
        self.space, self.drawn, self._random = space, 0, random
        self._distributions = {key: _distribution(axis) for key, axis in space.axes.items()}
        seed = int(random.integers(2**31))
        with warnings.catch_warnings(action="ignore"):  # Optuna calls these options experimental
            tpe = optuna.samplers.TPESampler(
                seed=seed, n_startup_trials=RANDOM_START, multivariate=True, constant_liar=True
            )
        self.study = optuna.create_study(
            sampler=tpe if guided else optuna.samplers.RandomSampler(seed)
        )

    def ask(self, draws: Mapping[str, Any] | None = None) -> tuple[optuna.Trial, dict[str, Any]]:
        if draws:
            self.study.enqueue_trial(dict(draws))
        trial = self.study.ask(self._distributions)
        return trial, self._rounded(trial.params)

    def blind(self) -> dict[str, Any]:
        """A uniform draw, for when the sampler keeps to Candidates that have been tried."""
        draws: dict[str, float] = {}
        for key, axis in self.space.axes.items():
            if not isinstance(axis, Range):
                draws[key] = int(self._random.integers(len(axis)))
            elif axis.log:
                draws[key] = math.exp(self._random.uniform(*np.log([axis.low, axis.high])))
            else:
                draws[key] = self._random.uniform(axis.low, axis.high)
        return self._rounded(draws)

    def _rounded(self, draws: Mapping[str, Any]) -> dict[str, Any]:
        return {
            key: axis.rounded(draws[key]) if isinstance(axis, Range) else draws[key]
            for key, axis in self.space.axes.items()
        }


def _distribution(axis: Range | Sequence[Any]) -> optuna.distributions.BaseDistribution:
    """Listed values are drawn by their position, since Optuna holds only plain ones."""
    if not isinstance(axis, Range):
        return optuna.distributions.CategoricalDistribution(range(len(axis)))
    if axis.whole:
        return optuna.distributions.IntDistribution(int(axis.low), int(axis.high), axis.log)
    return optuna.distributions.FloatDistribution(axis.low, axis.high, axis.log)
