"""Our gradient boosting. The longest fit serves a whole grid of `n_estimators`."""

from __future__ import annotations

import hashlib
import math
import time
from collections import deque
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from runner._digest import source_digest
from runner._keys import Key, flag, number, spell, whole
from runner._models.base import Model, Note, Predictor, Settings, Trust
from runner._models.boost_predictor import BoostPredictor, predict_sizes
from runner._models.class_weight import CLASS_WEIGHT, check_classes, weights_by_code
from runner._models.trees import Tree, check_max_features
from runner._predictions import Predictions

if TYPE_CHECKING:
    from algorithms._boosting.fitting import Boosting
    from algorithms._boosting.table import Binned
    from runner._data.schema import Schema
    from runner._models.training import Training

_COMPILING = "Compiling the boosting code. This happens once on a machine and takes some seconds."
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
}
# Jobs come Split by Split, so the latest binnings are the ones that are wanted again.
_binnings: deque[tuple[object, Binned]] = deque(maxlen=2)


class Boost(Model):
    kind = "boost"
    KEYS = _KEYS
    scale_matters = False
    fits_each_class = True
    rank = 2.5
    tolerance = 1e-12  # the trees repeat exactly, but an exponential's last bit may differ by CPU
    content = "booster"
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
        parts = (f"algorithms/{part}" for part in ("_boosting", "_kernels", "_trees/settings.py"))
        return {"algorithms._boosting": source_digest(*parts), "numba": version("numba")}

    def prepare(self, note: Note) -> None:
        from algorithms._boosting.compiling import compile_kernels, is_compiled

        if not is_compiled():
            note(_COMPILING)
        compile_kernels()

    def adapt(self, settings: Settings, schema: Schema) -> Settings:
        check_classes(settings["class_weight"], schema)
        check_max_features(settings["max_features"], schema)
        return settings

    def shared(self, settings: Settings) -> str:
        return spell({**settings, "n_estimators": None})

    def complexity(self, settings: Settings) -> tuple[float, ...]:
        leaves = min(settings["leaves"], 2 ** min(settings["depth"] or 64, 64))
        rounds = math.inf if settings["n_estimators"] == "auto" else settings["n_estimators"]
        return (leaves, rounds, -settings["min_samples_leaf"], -settings["leaf_penalty"])

    def fit(self, grid: Sequence[Settings], training: Training) -> list[Predictor]:
        start, boosting = time.perf_counter(), _boosting(grid[0], training)
        asked = [point["n_estimators"] for point in grid]
        chosen, validated = (
            boosting.choose_rounds(_folds(training)) if "auto" in asked else (0, None)
        )
        choosing = time.perf_counter() - start if chosen else 0.0
        sizes = [chosen if size == "auto" else size for size in asked]
        booster, losses = boosting.fit(max(sizes))
        each = (time.perf_counter() - start - choosing) / len(grid)
        return [
            BoostPredictor(booster, size, losses, validated, each + choosing)
            if wish == "auto"
            else BoostPredictor(booster, size, losses, None, each)
            for wish, size in zip(asked, sizes, strict=True)
        ]

    def final_settings(
        self, settings: Settings, learned: Sequence[Mapping[str, Any]], growth: float, weight: float
    ) -> Settings:
        from algorithms._boosting.stopping import scaled_rounds

        if settings["n_estimators"] != "auto" or not learned:
            return settings
        rounds = float(np.median([each["rounds"] for each in learned]))
        return {**settings, "n_estimators": scaled_rounds(rounds, growth)}

    def final_effort(self, settings: Settings, learned: Mapping[str, Any], weight: float) -> float:
        """The saved model's rounds are known, so it makes none of the fits that find them."""
        return float(learned["rounds"] / learned["rounds_fitted"])

    def predict_each(
        self, predictors: Sequence[Any], features: np.ndarray, threads: int
    ) -> Predictions:
        return predict_sizes(predictors, features, threads)

    @classmethod
    def load(cls, content: bytes, schema: Schema, trust: Trust, note: Note) -> Predictor:
        return BoostPredictor.from_bytes(content)


def _boosting(settings: Settings, training: Training) -> Boosting:
    from algorithms._boosting.fitting import Boosting
    from algorithms._boosting.settings import TreeSettings

    own = {
        key: value for key, value in settings.items() if key not in ("n_estimators", "class_weight")
    }
    return Boosting(
        _binned(training),
        training.target,
        TreeSettings(max_leaf_nodes=own.pop("leaves"), max_depth=own.pop("depth"), **own),
        n_classes=len(training.schema.classes),
        class_weight=weights_by_code(settings["class_weight"], training),
        seed=training.seed,
        threads=training.threads,
        deadline=training.deadline,
    )


def _binned(training: Training) -> Binned:
    """The training rows as bins, which all Candidates that have the same rows share."""
    from algorithms._boosting.table import bin_rows

    features, categorical = (
        np.ascontiguousarray(training.features),
        training.preprocessor.categorical,
    )
    key = hashlib.sha256(features.data).digest(), categorical.tolist()
    for known, binned in _binnings.copy():
        if known == key:
            return binned
    binned = bin_rows(features, categorical, training.threads)
    _binnings.append((key, binned))
    return binned


def _folds(training: Training) -> list[np.ndarray]:
    """The sets of rows to stop early on. Under time order there is one: the latest rows."""
    from algorithms._boosting.stopping import validation_folds, validation_share

    if training.times is not None:
        return [np.flatnonzero(training.validation_rows(validation_share(len(training.target))))]
    n_classes = len(training.schema.classes)
    return validation_folds(training.target, n_classes, training.seed, training.groups)
