"""Our tree and forest. The deepest and largest fit serves a whole grid of smaller ones."""

from __future__ import annotations

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from importlib.metadata import version
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from runner._digest import source_digest
from runner._errors import ConfigError
from runner._keys import Key, as_number, one_of, require, spell, whole
from runner._models.arrays import pack
from runner._models.base import Fit, FitFailed, Model, Output, Refit, Settings, Training
from runner._models.class_weight import CLASS_WEIGHT, check_classes, weights_by_code
from runner._models.tree_exhibits import drawn_tree, out_of_bag_curves

if TYPE_CHECKING:
    from algorithms._trees.fitted import Forest
    from runner._data.schema import Schema

_FEATURE_RULES = ("auto", "all", "sqrt")
_GRID_NUMBERS = 12_000_000  # predictions held at once; a larger grid takes several passes


def _as_max_features(value: Any) -> str | int | float:
    if value in _FEATURE_RULES:
        return str(value)
    real = as_number(value)
    if isinstance(value, float) and real == 1:  # the fraction 1.0, unlike the count 1
        return "all"
    require(0 < real < 1 or (real >= 1 and real.is_integer()))
    return real if real < 1 else int(real)


TREE_KEYS = {
    "depth": whole("maximum depth; null is no limit", 1, nullable=True),
    "criterion": one_of("auto, entropy, gini or mse", "auto", "entropy", "gini", "mse"),
    "min_samples_leaf": whole("fewest rows in a leaf", 1),
    "max_features": Key(
        "features tried at a node: auto, all, a count or a fraction",
        "auto, all, sqrt, a count or a fraction of 1",
        _as_max_features,
        choices=_FEATURE_RULES,
    ),
    "class_weight": CLASS_WEIGHT,
}
FOREST_KEYS = {
    **TREE_KEYS,
    "n_estimators": whole("number of trees", 1, 100_000),
    "voting": one_of("soft (mean of class shares) or hard (majority)", "soft", "hard"),
}


class Trees(Model):
    @property
    def keys(self) -> Mapping[str, Key]:
        return FOREST_KEYS if self.kind == "forest" else TREE_KEYS

    @property
    def encoding(self) -> Literal["onehot", "native"]:
        return "native"

    @property
    def scale_matters(self) -> bool:
        return False

    def code_versions(self) -> Mapping[str, str]:
        return {"algorithms._trees": source_digest("algorithms/_trees"), "numba": version("numba")}

    def prepare(self, announce_compiling: Callable[[], None]) -> None:
        load_kernels(announce_compiling)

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
        count = settings["max_features"]
        if isinstance(count, int) and count > len(schema.features):
            raise ConfigError(
                f"max_features={count} is more than the {len(schema.features)} features. "
                "Use a smaller count, or max_features=all."
            )
        return {**settings, "criterion": criterion}

    def shared(self, settings: Settings) -> str:
        return spell({**settings, "depth": None, "n_estimators": None, "voting": None})

    def complexity(self, settings: Settings) -> tuple[float, ...]:
        rank = 2 if self.kind == "forest" else 1
        return (rank, settings["depth"] or math.inf, _size(settings), -settings["min_samples_leaf"])

    def fit(
        self, grid: Sequence[Settings], training: Training, test: np.ndarray, exhibit: bool
    ) -> Iterator[tuple[int, Fit | FitFailed]]:
        start = time.perf_counter()
        forest = self._grow(grid, training)
        seconds = (time.perf_counter() - start) / len(grid)
        by_voting: dict[str, dict[tuple[int | None, int], list[int]]] = defaultdict(dict)
        for position, settings in enumerate(grid):
            cells = by_voting[settings.get("voting", "soft")]
            cells.setdefault((settings["depth"], _size(settings)), []).append(position)
        for voting, cells in by_voting.items():
            for cell, fit in _cut(forest, list(cells), voting, training, test, seconds, exhibit):
                for position in cells[cell]:
                    yield position, fit

    def refit(self, settings: Settings, training: Training) -> Refit:
        arrays = self._grow([settings], training).to_arrays()
        hard_voting = np.array(settings.get("voting") == "hard")
        return Refit("forest", pack({**arrays, "hard_voting": hard_voting}))

    def _grow(self, grid: Sequence[Settings], training: Training) -> Forest:
        from algorithms._trees.fitting import grow_forest

        settings = grid[0]
        return grow_forest(
            training.features,
            training.target,
            n_classes=len(training.schema.classes),
            criterion=settings["criterion"],
            n_trees=max(map(_size, grid)),
            max_depth=_ascending({point["depth"] for point in grid})[-1],
            min_samples_leaf=settings["min_samples_leaf"],
            max_features=settings["max_features"],
            bootstrap=self.kind == "forest",
            categorical=training.preprocessor.categorical,
            class_weight=weights_by_code(settings["class_weight"], training),
            seed=training.seed,
            threads=training.threads,
        )


def load_kernels(announce_compiling: Callable[[], None]) -> None:
    from algorithms._trees.compiling import compile_kernels, is_compiled

    if not is_compiled():
        announce_compiling()
    compile_kernels()


def output(predicted: np.ndarray, schema: Schema) -> Output:
    return Output.of_shares(predicted) if schema.classes else Output(predicted[:, 0])


def _size(settings: Settings) -> int:
    return int(settings.get("n_estimators", 1))


def _ascending(depths: set[int | None]) -> list[int | None]:
    return sorted(depths, key=lambda depth: depth or math.inf)


def _cut(
    forest: Forest,
    cells: list[tuple[int | None, int]],
    voting: str,
    training: Training,
    test: np.ndarray,
    seconds: float,
    exhibit: bool,
) -> Iterator[tuple[tuple[int | None, int], Fit]]:
    """The Fit of each (depth, size) that `forest` contains."""
    schema, wanted = training.schema, set(cells)
    how: dict[str, Any] = {"voting": voting, "threads": training.threads}
    for depths, sizes in _blocks(wanted, len(training.target) * max(len(schema.classes), 1)):
        tested = forest.predict_grid(test, depths, sizes, **how)
        trained, left_out = forest.training_grid(training.features, depths, sizes, **how)
        importances = forest.importances_grid(depths, sizes)
        for d, depth in enumerate(depths):
            shown = exhibit and left_out is not None
            curves = out_of_bag_curves(forest, depth, sizes, voting, training) if shown else {}
            tree = {"tree": drawn_tree(forest, depth, training)} if exhibit else {}
            for s, size in enumerate(sizes):
                if (depth, size) not in wanted:
                    continue
                voted = None if left_out is None else ~np.isnan(left_out[d, s, :, 0])
                fit = Fit(
                    test=output(tested[d, s], schema),
                    train=output(trained[d, s], schema),
                    seconds=seconds,
                    out_of_bag=None if left_out is None else output(left_out[d, s][voted], schema),
                    voted=voted,
                    effects=importances[d, s][None],
                    exhibits={**tree, **curves.get(size, {})},
                )
                yield (depth, size), fit


def _blocks(
    cells: set[tuple[int | None, int]], numbers_each: int
) -> Iterator[tuple[list[int | None], list[int]]]:
    depths = _ascending({depth for depth, _ in cells})
    sizes = sorted({size for _, size in cells})
    room = max(1, _GRID_NUMBERS // numbers_each)
    depths_each = max(1, room // len(sizes))
    for d in range(0, len(depths), depths_each):
        for s in range(0, len(sizes), room):
            yield depths[d : d + depths_each], sizes[s : s + room]
