"""Our gradient boosting. The longest fit serves a whole grid of `n_estimators`."""

from __future__ import annotations

import math
import time
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from runner._digest import source_digest
from runner._io.options import Task
from runner._keys import Key, flag, number, spell, whole
from runner._models.base import Model, Note, Predictor, Settings, Trust
from runner._models.boost_predictor import BoostPredictor, predict_sizes
from runner._models.class_weight import CLASS_WEIGHT, check_classes, weights_by_code
from runner._models.kernels import BOOSTER, load_kernels
from runner._models.losses import LOSS_KEYS, objective_of
from runner._models.trees import Tree, check_max_features
from runner._predictions import Predictions

if TYPE_CHECKING:
    from algorithms._boosting.fitting import Trainer
    from runner._data.schema import Schema
    from runner._models.training import Training

_ROUNDS = whole("", 1, 100_000)
_KEYS = {
    "n_estimators": Key(
        "number of rounds; auto stops early",
        f"auto or {_ROUNDS.expects}",
        lambda value: value if value == "auto" else _ROUNDS.convert(value),
        choices=("auto",),
        plain=True,
    ),
    "learning_rate": number(
        "share of each tree's step that is taken", "above 0 and at most 1", lambda v: 0 < v <= 1
    ),
    "leaves": whole("most leaves in a tree", 2, 4096),
    **{name: Tree.KEYS[name] for name in ("depth", "min_samples_leaf", "max_features")},
    "subsample": number(
        "share of the rows that a tree sees", "above 0 and at most 1", lambda v: 0 < v <= 1
    ),
    "leaf_penalty": number("L2 penalty on a leaf's value", "0 or more", lambda v: v >= 0),
    "random_splits": flag("try one random threshold of each feature, and not all"),
    "class_weight": CLASS_WEIGHT,
    **LOSS_KEYS,
}


class Boost(Model):
    """The Model behind `model=boost`: histogram gradient boosting."""

    kind = "boost"
    KEYS = _KEYS
    scale_matters = False
    fits_each_class = has_losses = keeps_monotone = True
    rank = 2.5
    tolerance = 1e-12  # the trees repeat exactly, but an exponential's last bit may differ by CPU
    content = "booster"
    kernels = BOOSTER
    requirements = ("numba",)
    title = "gradient boosting"
    gap_remedy = "fewer leaves, a larger min_samples_leaf or leaf_penalty"

    @classmethod
    def effects_meaning(cls, settings: Settings, positive: str | None, has_classes: bool) -> str:
        return "Each column's share of the decrease in training loss."

    @property
    def encoding(self) -> Literal["onehot", "native"]:
        return "native"

    def code_versions(self) -> Mapping[str, str]:
        code = source_digest("algorithms/_boosting", "algorithms/_kernels", "algorithms/_tree_base")
        return {"algorithms._boosting": code, "numba": version("numba")}

    def prepare(self, note: Note) -> None:
        load_kernels([BOOSTER], note)

    def adapt(self, settings: Settings, schema: Schema) -> Settings:
        check_classes(settings["class_weight"], schema)
        check_max_features(settings["max_features"], schema)
        return settings

    def takes_weights(self, settings: Settings, task: Task) -> bool:
        return True

    def shared(self, settings: Settings) -> str:
        return spell({**settings, "n_estimators": None})

    def complexity(self, settings: Settings) -> tuple[float, ...]:
        leaves = min(settings["leaves"], 2 ** min(settings["depth"] or 64, 64))
        rounds = math.inf if settings["n_estimators"] == "auto" else settings["n_estimators"]
        return (leaves, rounds, -settings["min_samples_leaf"], -settings["leaf_penalty"])

    def fit(self, grid: Sequence[Settings], training: Training) -> list[Predictor]:
        start = time.perf_counter()
        trainer = _trainer(grid[0], training)
        requested = [settings["n_estimators"] for settings in grid]
        auto_rounds, curves, stopping_seconds = 0, None, 0.0
        if "auto" in requested:
            auto_rounds, curves = trainer.choose_rounds(_validation_folds(training))
            stopping_seconds = time.perf_counter() - start
        booster, losses = trainer.fit(max(auto_rounds if n == "auto" else n for n in requested))
        # All the candidates share the longest fit, but only `auto` pays for early stopping.
        seconds = (time.perf_counter() - start - stopping_seconds) / len(grid)
        return [
            BoostPredictor(booster, auto_rounds, losses, curves, seconds + stopping_seconds)
            if n_rounds == "auto"
            else BoostPredictor(booster, n_rounds, losses, None, seconds)
            for n_rounds in requested
        ]

    def final_settings(
        self, settings: Settings, learned: Sequence[Mapping[str, Any]], growth: float, weight: float
    ) -> Settings:
        from algorithms._boosting.stopping import scaled_rounds

        if settings["n_estimators"] != "auto" or not learned:
            return settings
        rounds = float(np.median([split["rounds"] for split in learned]))
        return {**settings, "n_estimators": scaled_rounds(rounds, growth)}

    def final_effort(self, settings: Settings, learned: Mapping[str, Any], weight: float) -> float:
        """Return the share of a Split's work that the final fit repeats: it does not stop early."""
        return float(learned["rounds"] / learned["rounds_fitted"])

    def predict_each(
        self, predictors: Sequence[Any], features: np.ndarray, threads: int
    ) -> Predictions:
        return predict_sizes(predictors, features, threads)

    @classmethod
    def load(cls, content: bytes, schema: Schema, trust: Trust, note: Note) -> Predictor:
        return BoostPredictor.from_bytes(content)


def _trainer(settings: Settings, training: Training) -> Trainer:
    from algorithms._boosting.dataset import bin_rows
    from algorithms._boosting.fitting import Trainer
    from algorithms._boosting.settings import TreeSettings

    tree_settings = TreeSettings(
        learning_rate=settings["learning_rate"],
        max_leaf_nodes=settings["leaves"],
        max_depth=settings["depth"],
        min_samples_leaf=settings["min_samples_leaf"],
        max_features=settings["max_features"],
        subsample=settings["subsample"],
        leaf_penalty=settings["leaf_penalty"],
        random_splits=settings["random_splits"],
    )
    return Trainer(
        bin_rows(training.features, training.preprocessor.categorical, training.threads),
        training.target,
        tree_settings,
        n_classes=len(training.schema.classes),
        class_weight=weights_by_code(settings["class_weight"], training),
        sample_weight=training.weights,
        objective=objective_of(settings),
        monotone=training.monotone,
        seed=training.seed,
        threads=training.threads,
        deadline=training.deadline,
    )


def _validation_folds(training: Training) -> list[np.ndarray]:
    """Return the sets of rows to stop early on. Under time order, one set: the latest rows."""
    from algorithms._boosting.stopping import validation_folds, validation_share

    if training.row_info.times is not None:
        return [np.flatnonzero(training.validation_rows(validation_share(len(training.target))))]
    n_classes = len(training.schema.classes)
    return validation_folds(training.target, n_classes, training.seed, training.row_info.groups)
