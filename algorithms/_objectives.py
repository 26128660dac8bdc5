"""The losses for a numeric target, shared by the linear model, the booster and the network.

A model's *raw* output is the prediction itself or, under a log link, its logarithm.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from numbers import Real
from typing import ClassVar, Literal

import numpy as np


@dataclass(frozen=True)
class Objective(ABC):
    """A loss of a target and a raw output. Only some losses read `power` or `quantile`."""

    power: float = 1.5
    quantile: float = 0.5

    link: ClassVar[Literal["identity", "log"]] = "identity"
    # Without curvature, a booster sets its leaves to a quantile and a solver smooths the kink.
    is_smooth: ClassVar[bool] = True

    @abstractmethod
    def loss(self, y: np.ndarray, raw: np.ndarray) -> np.ndarray:
        """Each row's loss, up to a term that does not depend on `raw`."""

    @abstractmethod
    def derivatives(self, y: np.ndarray, raw: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's gradient and Hessian in `raw`."""

    def loss_and_derivatives(self, y: np.ndarray, raw: np.ndarray) -> tuple[np.ndarray, ...]:
        """Each row's loss, gradient and Hessian, which may be quicker to find together."""
        return self.loss(y, raw), *self.derivatives(y, raw)

    def best_constant(self, y: np.ndarray, weights: np.ndarray | None) -> float:
        """The raw output of least loss, if all rows get the same."""
        mean = float(np.average(y, weights=weights))
        return float(np.log(max(mean, 1e-300))) if self.link == "log" else mean

    def least_loss(self, y: np.ndarray) -> np.ndarray:
        """Each row's loss under a perfect prediction."""
        return self.loss(y, np.log(y.clip(min=1e-20)) if self.link == "log" else y)

    def row_weights(self, y: np.ndarray, weights: np.ndarray | None) -> np.ndarray | None:
        """The weights to fit with, for a loss that is another one reweighted."""
        return weights

    def problem_with(self, y: np.ndarray) -> str:
        """What the target would have to be, if this loss cannot be used on it; else ''."""
        return ""

    @property
    def level(self) -> float:
        """The share of the rows that should lie under the prediction, if the loss is not smooth."""
        return self.quantile

    @property
    def exposure_power(self) -> float:
        """Fitting the rate with weights of exposure to this power equals fitting with an offset."""
        return 1.0

    def predict(self, raw: np.ndarray) -> np.ndarray:
        """The predictions for raw outputs."""
        return inverse_link(self.link, raw)


def inverse_link(link: str, raw: np.ndarray) -> np.ndarray:
    """The predictions for raw outputs under a link."""
    if link != "log":
        return raw
    return np.exp(np.minimum(raw, 60 if raw.dtype == np.float32 else 700))  # more would overflow


class SquaredError(Objective):
    """Half the squared error, which fits the mean."""

    def loss(self, y: np.ndarray, raw: np.ndarray) -> np.ndarray:
        return (raw - y) ** 2 / 2

    def derivatives(self, y: np.ndarray, raw: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return raw - y, np.ones_like(raw)


class Poisson(Objective):
    """Half the Poisson deviance, for counts."""

    link = "log"

    def loss(self, y: np.ndarray, raw: np.ndarray) -> np.ndarray:
        return self.predict(raw) - y * raw

    def derivatives(self, y: np.ndarray, raw: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        mean = self.predict(raw)
        return mean - y, mean

    def loss_and_derivatives(self, y: np.ndarray, raw: np.ndarray) -> tuple[np.ndarray, ...]:
        gradient, mean = self.derivatives(y, raw)
        return mean - y * raw, gradient, mean

    def problem_with(self, y: np.ndarray) -> str:
        return "" if y.min() >= 0 and y.max() > 0 else "at least 0"


class Gamma(Objective):
    """Half the gamma deviance, for positive amounts whose errors grow with them."""

    link = "log"

    def loss(self, y: np.ndarray, raw: np.ndarray) -> np.ndarray:
        return raw + y * self.predict(-raw)

    def derivatives(self, y: np.ndarray, raw: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        ratio = y * self.predict(-raw)
        return 1 - ratio, ratio

    def problem_with(self, y: np.ndarray) -> str:
        return "" if y.min() > 0 else "above 0"

    @property
    def exposure_power(self) -> float:
        return 0.0


class Tweedie(Objective):
    """Half the Tweedie deviance with a `power` between 1 and 2, for amounts that are often 0."""

    link = "log"

    def loss(self, y: np.ndarray, raw: np.ndarray) -> np.ndarray:
        rising, falling = self._terms(y, raw)
        return rising / (2 - self.power) + falling / (self.power - 1)

    def derivatives(self, y: np.ndarray, raw: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rising, falling = self._terms(y, raw)
        return rising - falling, (2 - self.power) * rising + (self.power - 1) * falling

    def problem_with(self, y: np.ndarray) -> str:
        return Poisson().problem_with(y)

    def _terms(self, y: np.ndarray, raw: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.predict((2 - self.power) * raw), y * self.predict((1 - self.power) * raw)

    @property
    def exposure_power(self) -> float:
        return 2 - self.power


class Quantile(Objective):
    """The pinball loss, which fits a quantile."""

    is_smooth = False

    def loss(self, y: np.ndarray, raw: np.ndarray) -> np.ndarray:
        return (raw - y) * ((raw > y) - self.level)

    def derivatives(self, y: np.ndarray, raw: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.where(raw == y, 0, (raw > y) - self.level).astype(raw.dtype), np.ones_like(raw)

    def best_constant(self, y: np.ndarray, weights: np.ndarray | None) -> float:
        return float(np.quantile(y, self.level, weights=weights, method="inverted_cdf"))


class AbsoluteError(Quantile):
    """Half the absolute error, which fits the median."""

    @property
    def level(self) -> float:
        return 0.5


class RelativeError(AbsoluteError):
    """The absolute error as a share of the target, which is what mape measures."""

    def row_weights(self, y: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
        shares = 1 / np.abs(y)
        return shares / shares.mean() * (1 if weights is None else weights)

    def problem_with(self, y: np.ndarray) -> str:
        return "" if y.all() else "other than 0"

    @property
    def exposure_power(self) -> float:
        return 0.0


OBJECTIVES: dict[str, type[Objective]] = {
    "squared_error": SquaredError,
    "absolute_error": AbsoluteError,
    "relative_error": RelativeError,
    "poisson": Poisson,
    "gamma": Gamma,
    "tweedie": Tweedie,
    "quantile": Quantile,
}


def checked_objective(loss: str, power: float, quantile: float, y: np.ndarray) -> Objective:
    """The Objective of an estimator's settings. Raises ValueError unless they suit `y`."""
    if not isinstance(loss, str) or loss not in OBJECTIVES:
        raise ValueError(f"loss must be one of {', '.join(OBJECTIVES)}; got {loss!r}.")
    if not (isinstance(power, Real) and 1 < power < 2):
        raise ValueError(f"power must lie between 1 and 2; got {power!r}.")
    if not (isinstance(quantile, Real) and 0 < quantile < 1):
        raise ValueError(f"quantile must lie between 0 and 1; got {quantile!r}.")
    objective = OBJECTIVES[loss](float(power), float(quantile))
    if needed := objective.problem_with(y):
        raise ValueError(f"loss={loss!r} needs every value of y to be {needed}.")
    return objective
