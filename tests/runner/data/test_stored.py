"""The Schema and the Preprocessor in a saved model, which every later release must read."""

import copy
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from runner._data.dataset import Inputs
from runner._data.preprocessing import Preprocessor
from runner._data.schema import Schema
from runner._errors import StorageError
from tests.support import encode_frame, learn_preprocessor

FORMAT_1 = json.loads(Path(__file__).with_name("stored_format_1.json").read_text("utf-8"))


def restore(stored):
    schema = Schema.from_json(stored["schema"])
    return schema, Preprocessor.from_json(stored["preprocessor"], schema)


def with_value(path, value):
    stored = place = copy.deepcopy(FORMAT_1)
    *parents, last = path
    for key in parents:
        place = place[key]
    place[last] = value
    return stored


def paths(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from paths(value[key], (*path, key))


def test_format_1_still_means_the_same():
    schema, learned = restore(FORMAT_1)
    rows = pd.DataFrame({"x": ["5 kg", None], "kind": ["b", "new"], "at": ["18:00", "06:00"]})
    out = learned.transform(encode_frame(rows, schema).inputs)
    assert learned.names == ("x", "at (hour)", "x is missing", "kind = b")
    np.testing.assert_allclose(out, [[1.5, 1, 0, 1], [0, -1, 1, 0.25]])


@pytest.mark.parametrize("encoding", ["onehot", "native"])
@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize("target", ["y", "balance"])
def test_a_round_trip_is_exact(load, customers, encoding, standardize, target):
    dataset = load(customers.assign(blank=None), target=target, keep=("blank",), categorical=(5,))
    learned = learn_preprocessor(dataset, np.arange(30), encoding=encoding, standardize=standardize)
    stored = {"schema": dataset.schema.to_json(), "preprocessor": learned.to_json()}
    schema, restored = restore(json.loads(json.dumps(stored, allow_nan=False)))
    assert schema == dataset.schema
    features = dataset.inputs
    assert restored.transform(features).tobytes() == learned.transform(features).tobytes()


@pytest.mark.parametrize("damage", [{}, [[]], float("nan")], ids=repr)
def test_a_wrong_type_anywhere_is_refused(damage):
    for path in filter(None, paths(FORMAT_1)):
        if not {"names", "name"} & set(path[2:]) or path[0] == "schema":  # the Schema has the names
            with pytest.raises(StorageError, match="is damaged"):
                restore(with_value(path, damage))


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("schema format", 0),
        ("schema task", "regression"),
        ("schema classes", ["no", "no"]),
        ("schema positive", 2),
        ("schema label_type", "integer"),
        ("schema width", 3),
        ("schema inputs 0 position", 1),
        ("schema inputs 0 decimal", ";"),
        ("schema inputs 0 kind", "date"),
        ("schema inputs 2 time_only", False),
        ("schema features 0 column", "kind"),
        ("schema features 1 categories", ["a", "a"]),
        ("schema features 1 categories", ["a", "b", "c"]),
        ("preprocessor encoding", "ordinal"),
        ("preprocessor numbers indices", [0, 1]),
        ("preprocessor numbers indices", [2, 0]),
        ("preprocessor numbers indices", [0, 10**30]),
        ("preprocessor numbers center", [2.0]),
        ("preprocessor numbers gain", [-1.0, 1.0]),
        ("preprocessor numbers flagged", [-1]),
        ("preprocessor numbers flagged", [2]),
        ("preprocessor coded 0 levels", [0, 2]),
        ("preprocessor coded 0 counts", [0, 0]),
    ],
)
def test_parts_that_disagree_are_refused(path, value):
    with pytest.raises(StorageError, match="is damaged"):
        restore(with_value([int(key) if key.isdigit() else key for key in path.split()], value))


@pytest.mark.parametrize("part", ["schema", "preprocessor"])
def test_a_newer_format_asks_for_an_upgrade(part):
    with pytest.raises(StorageError, match=r"has format 99.*Upgrade"):
        restore(with_value((part, "format"), 99))


def test_features_of_another_width_are_refused():
    with pytest.raises(ValueError, match="not those that the preprocessing was learned on"):
        restore(FORMAT_1)[1].transform(Inputs(np.zeros((1, 4))))
