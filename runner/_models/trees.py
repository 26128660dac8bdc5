"""Our tree, forest and extra trees. The deepest and largest fit serves a grid of smaller ones."""

from __future__ import annotations

import math
import time
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np

from runner._digest import source_digest
from runner._errors import ConfigError
from runner._io.options import Task
from runner._keys import Key, as_number, one_of, require, spell, whole
from runner._models.base import Model, Note, Predictor, Settings, Trust
from runner._models.class_weight import CLASS_WEIGHT, check_classes, weights_by_code
from runner._models.kernels import FOREST, load_kernels
from runner._models.tree_predictor import (
    SharedForest,
    TreePredictor,
    predict_together,
    sorted_depths,
)
from runner._predictions import Predictions

if TYPE_CHECKING:
    from runner._data.schema import Schema
    from runner._models.training import Training

_FEATURE_RULES = ("auto", "all", "sqrt")


def _as_max_features(value: Any) -> str | int | float:
    if value in _FEATURE_RULES:
        return str(value)
    number = as_number(value)
    if isinstance(value, float) and number == 1:  # the fraction 1.0, unlike the count 1
        return "all"
    require(0 < number < 1 or (number >= 1 and number.is_integer()))
    return number if number < 1 else int(number)


_TREE_KEYS = {
    "depth": whole(
        "maximum depth; null is no limit", 1, nullable=True, label="depth (null is no limit)"
    ),
    "criterion": one_of("auto, entropy, gini or mse", "auto", "entropy", "gini", "mse"),
    "min_samples_leaf": whole("fewest rows in a leaf", 1),
    "max_features": Key(
        "features tried at a node: auto, all, a count or a fraction",
        "auto, all, sqrt, a count or a fraction of 1",
        _as_max_features,
        choices=_FEATURE_RULES,
        plain=True,
    ),
    "class_weight": CLASS_WEIGHT,
}
_FOREST_KEYS = {
    **_TREE_KEYS,
    "n_estimators": whole("number of trees", 1, 100_000),
    "voting": one_of("soft (mean of class shares) or hard (majority)", "soft", "hard"),
}


class Tree(Model):
    """The Model behind `model=tree`: one decision tree, which is a forest of one."""

    kind = "tree"
    KEYS = _TREE_KEYS
    bootstrap: ClassVar[bool] = False
    random_splits: ClassVar[bool] = False
    scale_matters = False
    rank: ClassVar[float] = 1
    # Its predictions repeat exactly, but a sum of logarithms may differ in its last bit by CPU.
    tolerance = 1e-13
    content = "forest"
    kernels = FOREST
    requirements = ("numba",)
    title = "a tree"
    tree_title = "The top"
    gap_remedy = "a smaller depth, a larger min_samples_leaf"

    @classmethod
    def effects_meaning(cls, settings: Settings, positive: str | None, has_classes: bool) -> str:
        return "Each column's share of the decrease in impurity."

    @property
    def encoding(self) -> Literal["onehot", "native"]:
        return "native"

    def code_versions(self) -> Mapping[str, str]:
        code = source_digest("algorithms/_trees", "algorithms/_kernels", "algorithms/_tree_base")
        return {"algorithms._trees": code, "numba": version("numba")}

    def prepare(self, note: Note) -> None:
        load_kernels([FOREST], note)

    def adapt(self, settings: Settings, schema: Schema) -> Settings:
        check_classes(settings["class_weight"], schema)
        regression = schema.task == "regression"
        suitable = ("mse",) if regression else ("entropy", "gini")
        criterion = suitable[0] if settings["criterion"] == "auto" else settings["criterion"]
        if criterion not in suitable:
            raise ConfigError(
                f"criterion={criterion} does not suit {schema.task}. "
                f"Use criterion={' or '.join(suitable)}, or set dataset.task."
            )
        if regression and settings.get("voting") == "hard":
            raise ConfigError("voting=hard needs classes; regression takes the mean. Leave it out.")
        check_max_features(settings["max_features"], schema)
        return {**settings, "criterion": criterion}

    def takes_weights(self, settings: Settings, task: Task) -> bool:
        return True

    def shared(self, settings: Settings) -> str:
        return spell({**settings, "depth": None, "n_estimators": None, "voting": None})

    def complexity(self, settings: Settings) -> tuple[float, ...]:
        return (settings["depth"] or math.inf, _n_trees(settings), -settings["min_samples_leaf"])

    def fit(self, grid: Sequence[Settings], training: Training) -> list[Predictor]:
        from algorithms._trees.fitting import grow_forest

        start = time.perf_counter()
        settings = grid[0]  # the others differ only in what `shared` leaves out
        depths = sorted_depths({point["depth"] for point in grid})
        sizes = sorted({_n_trees(point) for point in grid})
        forest = grow_forest(
            training.features,
            training.target,
            n_classes=len(training.schema.classes),
            criterion=settings["criterion"],
            n_trees=sizes[-1],
            max_depth=depths[-1],
            min_samples_leaf=settings["min_samples_leaf"],
            max_features=settings["max_features"],
            bootstrap=self.bootstrap,
            random_splits=self.random_splits,
            categorical=training.preprocessor.categorical,
            class_weight=weights_by_code(settings["class_weight"], training),
            sample_weight=training.weights,
            seed=training.seed,
            threads=training.threads,
            detailed=len(depths) > 1,
        )
        shared_forest = SharedForest(forest, depths, sizes)
        seconds = (time.perf_counter() - start) / len(grid)
        return [
            TreePredictor(
                shared_forest, point["depth"], _n_trees(point), point.get("voting", "soft"), seconds
            )
            for point in grid
        ]

    def predict_each(
        self, predictors: Sequence[Any], features: np.ndarray, threads: int
    ) -> Predictions:
        predictions, _ = predict_together(predictors, features, threads)
        return predictions

    def predict_training(
        self, predictors: Sequence[Any], training: Training
    ) -> tuple[Predictions, Predictions | None]:
        return predict_together(predictors, training.features, training.threads, out_of_bag=True)

    @classmethod
    def load(cls, content: bytes, schema: Schema, trust: Trust, note: Note) -> Predictor:
        load_kernels([FOREST], note)
        return TreePredictor.from_bytes(content)


class Forest(Tree):
    """The Model behind `model=forest`: a random forest."""

    kind = "forest"
    KEYS = _FOREST_KEYS
    bootstrap: ClassVar[bool] = True
    rank: ClassVar[float] = 2
    title = "a forest"
    tree_title = "The first tree"


class ExtraTrees(Forest):
    """The Model behind `model=extra_trees`: extremely randomized trees."""

    kind = "extra_trees"
    bootstrap = False
    random_splits = True
    rank = 2.2
    title = "extra trees"

    def adapt(self, settings: Settings, schema: Schema) -> Settings:
        # The thresholds are random enough: for a number, drawing features too costs accuracy.
        if schema.task == "regression" and settings["max_features"] == "auto":
            settings = {**settings, "max_features": "all"}
        return super().adapt(settings, schema)


def check_max_features(count: str | float, schema: Schema) -> None:
    """Raise ConfigError if `max_features` is a count above the number of features."""
    if isinstance(count, int) and count > len(schema.features):
        raise ConfigError(
            f"max_features={count} is more than the {len(schema.features)} features. "
            "Use a smaller count, or max_features=all."
        )


def _n_trees(settings: Settings) -> int:
    return int(settings.get("n_estimators", 1))
