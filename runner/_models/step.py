"""The user's own transformer, prepare.step, which follows the Encoders and precedes any model."""

from __future__ import annotations

import json
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from runner._errors import ConfigError
from runner._models.outside.recipe import built

if TYPE_CHECKING:
    from runner._data.preprocessing import Preprocessor
    from runner._models.base import Trust

STEP_FILE = "step.skops"


def make_step(written: str) -> Any:
    """A new transformer from its JSON. Raises ConfigError if that does not give one."""
    try:
        step = built(json.loads(written))
    except (TypeError, ValueError) as error:
        raise ConfigError(f"prepare.step cannot be made as it is written: {error}") from error
    if not (hasattr(step, "fit") and hasattr(step, "transform")):
        raise ConfigError("prepare.step is not a transformer: it lacks fit or transform.")
    return step


@dataclass(frozen=True)
class Step:
    """A fitted transformer, called for plain dense numbers."""

    transformer: Any

    def __call__(self, features: np.ndarray) -> np.ndarray:
        return _dense(self.transformer.transform(features))


def fit_step(
    written: str, preprocessor: Preprocessor, features: np.ndarray, target: np.ndarray, seed: int
) -> tuple[Preprocessor, np.ndarray]:
    """The Preprocessor with the step fitted after it, and the step's output for these rows."""
    transformer = make_step(written)
    if getattr(transformer, "random_state", 0) is None:
        transformer.random_state = seed % 2**31
    if hasattr(transformer, "fit_transform"):
        transformed = _dense(transformer.fit_transform(features, target))
    else:
        transformer.fit(features, target)
        transformed = _dense(transformer.transform(features))
    return _with_step(preprocessor, transformer, transformed.shape[1]), transformed


def store_step(preprocessor: Preprocessor) -> bytes:
    """The stored form of its step."""
    import skops.io

    return bytes(
        skops.io.dumps({"step": preprocessor.step.transformer, "width": len(preprocessor.outputs)})
    )


def load_step(content: bytes, preprocessor: Preprocessor, trust: Trust) -> Preprocessor:
    """The Preprocessor with the step that `store_step` gave."""
    from runner._models.outside.storage import load_trusted

    stored = load_trusted(content, trust)[0]
    return _with_step(preprocessor, stored["step"], stored["width"])


def _with_step(preprocessor: Preprocessor, transformer: Any, width: int) -> Preprocessor:
    from runner._data.encoders.base import Output

    names = [f"step output {number}" for number in range(1, width + 1)]
    with suppress(AttributeError, TypeError, ValueError):
        names = list(map(str, transformer.get_feature_names_out(np.array(preprocessor.names))))
    columns = tuple(dict.fromkeys(c for output in preprocessor.outputs for c in output.columns))
    outputs = tuple(Output(name, columns) for name in names)
    return replace(preprocessor, step=Step(transformer), step_outputs=outputs)


def _dense(matrix: Any) -> np.ndarray:
    return np.ascontiguousarray(matrix.toarray() if hasattr(matrix, "toarray") else matrix, float)
