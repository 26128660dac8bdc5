"""The stored form of an outside estimator, and what a user must trust to load it."""

import pickle
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import skops.io

from runner._data.schema import Schema
from runner._errors import StorageError
from runner._models.base import Trust
from runner._models.outside.class_version import class_version, modules_version, use_saved_code
from runner._models.outside.importing import look_in_working_folder, package_of, why_not_imported
from runner._models.outside.predictor import EstimatorPredictor

# What the shipped models hold beyond skops' own list. None of these runs Python from the file.
_SHIPPED_TYPES = re.compile(
    r"""collections\.OrderedDict | functools\.partial | sklearn\.utils\.validation\.check_array
    | sklearn\.ensemble\._hist_gradient_boosting\.(predictor\.TreePredictor | binning\._BinMapper)
    | sklearn\.compose\._column_transformer\._RemainderColsList
    | (sklearn\.)?_loss\.((_loss\.)?Cy\w+ | loss\.\w+ | link\.\w+)
    | sklearn\.metrics\._dist_metrics\.(?!PyFunc)\w+Distance(32|64)
    | sklearn\.neighbors\.(_kd_tree\.KDTree | _ball_tree\.BallTree)(32|64)?
    | algorithms\.(_linear|_trees|_boosting|_tree_base|_objectives)[.\w]*\.[A-Z]\w+
    | lightgbm\.(basic\.Booster | sklearn\.LGBM(Classifier|Regressor))
    | xgboost\.(core\.Booster | sklearn\.XGB(Classifier|Regressor))
    | catboost\.core\.CatBoost(Classifier|Regressor)""",
    re.VERBOSE,
)
_PICKLE = "pickle"  # the name by which a pickle is trusted


def store(predictor: EstimatorPredictor) -> bytes:
    """With skops if it can be loaded by name, and else as a pickle that holds the code too."""
    facts = {
        "classes": predictor.present,
        "categories": [list(labels) for labels in predictor.categories],
        "takes_frame": predictor.takes_frame,
    }
    with suppress(Exception):
        types = skops.io.get_untrusted_types(data=skops.io.dumps(predictor.estimator))
        if not any(name.startswith("__main__.") for name in types):
            code = _code_version(predictor.estimator, types)
            content = skops.io.dumps({"estimator": predictor.estimator, "code": code, **facts})
            skops.io.loads(content, trusted=types)  # it writes a lambda's name without complaint
            return content
    import cloudpickle

    return skops.io.dumps({_PICKLE: cloudpickle.dumps(predictor.estimator), **facts})


def load_trusted(content: bytes, trust: Trust) -> tuple[dict[str, Any], list[str]]:
    """What a skops file holds, and its types beyond skops' own list, if the user trusts those."""
    types = skops.io.get_untrusted_types(data=content)
    if unknown := [name for name in types if not _SHIPPED_TYPES.fullmatch(name)]:
        _require_trust(unknown, trust)
        use_saved_code()
    for name in types:
        look_in_working_folder(package_of(name))
    try:
        stored = skops.io.loads(content, trusted=types)
        if _PICKLE in stored:
            _require_trust([_PICKLE], trust)
            use_saved_code()
            stored["estimator"] = pickle.loads(stored[_PICKLE])
    except ImportError as error:
        raise StorageError(f"This model cannot be loaded: {why_not_imported(error)}") from error
    return stored, types


def load(content: bytes, schema: Schema, trust: Trust) -> EstimatorPredictor:
    """The predictor that `store` gave this content for."""
    stored, types = load_trusted(content, trust)
    estimator = stored["estimator"]
    how = stored.get("categories", ()), stored.get("takes_frame", False)
    loaded = EstimatorPredictor(estimator, stored["classes"], schema, *how)
    if "code" in stored and stored["code"] != _code_version(estimator, types):
        found = type(estimator)
        name = f"{found.__module__}.{found.__name__}"
        loaded.warnings = (
            f"The library behind {name} has changed since this model was saved, so it may not "
            "predict as it did. Install the version in model.json, or run the sweep again.",
        )
    return loaded


def _code_version(estimator: Any, types: Iterable[str]) -> str:
    return f"{class_version(type(estimator))} {modules_version(map(package_of, types))}"


def _require_trust(needed: list[str], trust: Trust) -> None:
    if trust is not True and not set(needed) <= set(trust):
        raise StorageError(
            "Loading this model runs code that skops does not vouch for. If you trust it and the "
            f"run's author, add --trust {','.join(needed)} (in Python, pass these names as "
            "trust=[...])."
        )
