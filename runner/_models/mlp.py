"""Our neural network: the mean of a few multilayer perceptrons, each stopped early."""

from __future__ import annotations

import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from algorithms._network.fitted import Networks
from algorithms._network.optimizers import OPTIMIZERS
from runner._digest import source_digest
from runner._io.options import Task
from runner._keys import Key, number, one_of, whole
from runner._models.arrays import pack, unpack
from runner._models.base import FitFailed, Model, Note, Predictor, Settings, Trust
from runner._models.class_weight import CLASS_WEIGHT, check_classes, weights_by_code
from runner._models.kernels import NETWORK, load_kernels
from runner._models.losses import LOSS_KEYS, objective_of
from runner._predictions import Predictions

if TYPE_CHECKING:
    from runner._data.schema import Schema
    from runner._models.training import Training

_VALIDATION_SHARE = 0.15
_MAX_VALIDATION_ROWS = 10_000
_FEW_ROWS = 1_500
_MANY_ROWS = 50_000
_COUNT = whole("", 1, 100)

_KEYS = {
    "width": whole("units in a hidden layer", 1, 4096),
    "layers": whole("hidden layers", 1, 16),
    "bins": whole("pieces that each number is also cut into; 0 is none", 0, 256),
    "learning_rate": number("the step size", "above 0 and at most 1", lambda rate: 0 < rate <= 1),
    "weight_decay": number("how fast weights shrink", "from 0 to 1", lambda rate: 0 <= rate <= 1),
    "dropout": number(
        "share of units left out of a step", "from 0 to 0.9", lambda p: 0 <= p <= 0.9
    ),
    "epochs": whole("most passes over the rows", 1, 100_000),
    "optimizer": one_of("how a gradient becomes a step", *OPTIMIZERS),
    "networks": Key(
        "how many networks are averaged; auto goes by the number of rows",
        f"auto or {_COUNT.expects}",
        lambda value: value if value == "auto" else _COUNT.convert(value),
        choices=("auto",),
        plain=True,
    ),
    "class_weight": CLASS_WEIGHT,
    **LOSS_KEYS,
}


@dataclass
class NetworkPredictor(Predictor):
    """The mean of some fitted networks, with a record of how their training went."""

    networks: Networks
    seconds: float = 0.0
    curve: Sequence[float] = ()  # the first network's validation loss at each check
    rows: int = 0  # of training
    epochs: int = 0  # the most that a network ran

    def predict(self, features: np.ndarray, threads: int) -> Predictions:
        outputs = self.networks.predict(features)
        if outputs.ndim == 1:
            return Predictions(outputs)
        return Predictions.from_probabilities(outputs)

    def to_bytes(self) -> bytes:
        return pack(self.networks.to_arrays())

    def learned(self) -> dict[str, Any]:
        return {"rows": self.rows, "epochs": self.epochs}

    def diagnostics(self, training: Training) -> dict[str, Any]:
        if not self.curve:
            return {}
        loss = "log-loss" if training.schema.classes else "loss"
        curves = {
            "title": "Where the network stopped",
            "x_label": "check",
            "y_label": loss,
            "caption": "Rows are set apart from the training rows, and checked after each epoch "
            "and within long ones. The network is kept as it was at the lowest point.",
            "x": list(range(1, len(self.curve) + 1)),
            "lines": {"validation": list(self.curve)},
        }
        return {"curves": curves}


class Mlp(Model):
    """The Model behind `model=mlp`: a multilayer perceptron."""

    kind = "mlp"
    KEYS = _KEYS
    rank = 2.8
    has_losses = True
    tolerance = 1e-3  # it sums float32 in its CPU's order, over thousands of steps
    content = "networks"
    kernels = NETWORK
    title = "a neural network"
    gap_remedy = "more dropout or weight_decay, a smaller width"

    @property
    def needs_serial_blas(self) -> bool:
        return True

    def code_versions(self) -> Mapping[str, str]:
        return {"algorithms._network": source_digest("algorithms/_network")}

    def prepare(self, note: Note) -> None:
        load_kernels([NETWORK], note)

    def adapt(self, settings: Settings, schema: Schema) -> Settings:
        check_classes(settings["class_weight"], schema)
        return settings

    def takes_weights(self, settings: Settings, task: Task) -> bool:
        return True

    def complexity(self, settings: Settings) -> tuple[float, ...]:
        return (settings["layers"], settings["width"], settings["bins"], -settings["dropout"])

    def fit(self, grid: Sequence[Settings], training: Training) -> list[Predictor | FitFailed]:
        from algorithms._network.fitting import fit_networks
        from algorithms._network.training import NetworkSettings, epochs_for

        start = time.perf_counter()
        settings, rows = grid[0], len(training.target)
        share = min(_VALIDATION_SHARE, _MAX_VALIDATION_ROWS / rows)
        validation_sets = [
            np.flatnonzero(replace(training, seed=training.seed + number).validation_rows(share))
            for number in range(_n_networks(settings, rows))
        ]
        weights = training.weights
        if (class_weight := weights_by_code(settings["class_weight"], training)) is not None:
            weights = class_weight[training.target] * (1 if weights is None else weights)
        try:
            networks, curves = fit_networks(
                training.features,
                training.target,
                len(training.schema.classes),
                validation_sets,
                NetworkSettings(*(settings[field.name] for field in fields(NetworkSettings))),
                weights=weights,
                objective=objective_of(settings),
                threads=training.threads,
                seed=training.seed,
                deadline=training.deadline,
            )
        except FloatingPointError as error:
            return [FitFailed(str(error))] * len(grid)
        seconds = (time.perf_counter() - start) / len(grid)
        checks = max(len(curve) for curve in curves)
        fitted_rows = rows - len(validation_sets[0])
        epochs = epochs_for(checks, fitted_rows, settings["optimizer"]) or settings["epochs"]
        return [NetworkPredictor(networks, seconds, curves[0], rows, epochs)] * len(grid)

    def final_settings(
        self, settings: Settings, learned: Sequence[Mapping[str, Any]], growth: float, weight: float
    ) -> Settings:
        """Return settings with more networks, and no more epochs than a Split needed.

        The cap on the epochs lets a search foresee the final fit's time.
        """
        if not learned:
            return settings
        effort = self.final_effort(settings, learned[0], weight)
        return {
            **settings,
            "networks": round(_n_networks(settings, learned[0]["rows"]) * effort),
            "epochs": max(split["epochs"] for split in learned),
        }

    def final_effort(self, settings: Settings, learned: Mapping[str, Any], weight: float) -> float:
        """Return how many times more networks the saved model gets; more never do worse."""
        if settings["networks"] == "auto" and learned["rows"] < _MANY_ROWS:
            return math.ceil(3 * weight)
        return 1

    @classmethod
    def load(cls, content: bytes, schema: Schema, trust: Trust, note: Note) -> Predictor:
        return NetworkPredictor(Networks.from_arrays(unpack(content)))


def _n_networks(settings: Settings, rows: int) -> int:
    """Return the number of networks to average."""
    if settings["networks"] != "auto":
        return int(settings["networks"])
    return 2 if rows < _FEW_ROWS else 1  # with few rows, much depends on which are held out
