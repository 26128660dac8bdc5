"""A Model is one class, one YAML and one line in the table. Nothing else knows of this one."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine
from sklearn.neighbors import NearestCentroid

from runner._keys import number
from runner._models.arrays import pack, unpack
from runner._models.base import Model, Predictor
from runner._models.table import MODELS
from runner._predictions import Predictions
from tests.support import mlflow_runs, write


@dataclass
class Centres(Predictor):
    centres: np.ndarray

    def predict(self, features, threads):
        nearness = 1 / (1e-9 + ((features[:, None] - self.centres) ** 2).sum(axis=2))
        return Predictions.from_probabilities(nearness / nearness.sum(axis=1, keepdims=True))

    def to_bytes(self):
        return pack({"centres": self.centres})

    def effects(self):
        return self.centres

    def diagnostics(self, training):
        lines = {"first class": self.centres[0].tolist()}
        labels = {"title": "A centre by column", "x_label": "column", "y_label": "centre"}
        return {"curves": {**labels, "caption": "", "x": list(range(13)), "lines": lines}}


class Centroid(Model):
    kind = content = "centroid"
    KEYS = {"pull": number("toward 0", "a share", lambda v: v <= 1, footnote="pull is a toy.")}  # noqa: RUF012
    tasks = ("classification",)
    rank = -1
    title = "the nearest centre"
    effects_title = "Class centres"

    def code_versions(self):
        return {}

    def fit(self, grid, training):
        classes = range(len(training.schema.classes))
        means = np.array([training.features[training.target == k].mean(axis=0) for k in classes])
        return [Centres(means * (1 - settings["pull"])) for settings in grid]

    @classmethod
    def load(cls, content, schema, trust, note):
        return Centres(unpack(content)["centres"])


@pytest.fixture
def toy(here, monkeypatch):
    monkeypatch.setitem(MODELS, "centroid", Centroid)
    write("conf/model/centroid.yaml", "kind: centroid\npull: 0\n")
    return "--config-dir", "conf"


@pytest.mark.full_report
def test_it_is_swept_judged_reported_logged_saved_reproduced_and_predicts(toy, sweep, cli):
    wine = load_wine(as_frame=True).frame
    wine.to_csv("wine.csv", index=False)
    data = ("dataset=wine.csv", "dataset.target=target", "split.repeats=5", "margin=0.05")
    run = sweep(*toy, *data, "model=centroid,logreg", "pull=0,1", "tracking=mlflow")

    verdicts = run.summary.set_index("candidate")["verdict"]
    assert verdicts["centroid pull=1"] == "worse"
    assert run.info["problems"][0]["saved_model"] == "centroid pull=0"

    page = (run.path / "report.md").read_text("utf-8")
    for said in ("pull is a toy.", "the nearest centre", "Class centres", "A centre by column"):
        assert said in page

    client, logged = mlflow_runs("outputs")
    assert set(verdicts.index) < {each.info.run_name for each in logged}
    (model,) = client.search_logged_models([logged[0].info.experiment_id])
    assert (model.status, float(model.params["pull"])) == ("READY", 0)

    assert cli("reproduce", "latest").status == 0
    assert cli("compare", "latest", "latest").status == 0
    assert "toward 0" in cli("list", *toy).text

    assert cli("predict", "latest", "wine.csv", "-o", "out.csv").status == 0
    features = wine.drop(columns="target")
    features = (features - features.mean()) / features.std()
    expected = NearestCentroid().fit(features, wine["target"]).predict(features)
    np.testing.assert_array_equal(pd.read_csv("out.csv")["prediction"], expected)


def test_its_keys_and_tasks_are_enforced(toy, cli):
    assert "pull must be a share" in cli(*toy, "model=centroid", "pull=2").text
    assert "cannot do regression" in cli(*toy, "model=centroid", "dataset=diabetes").text
