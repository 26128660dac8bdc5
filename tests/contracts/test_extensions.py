"""A new Encoder, Objective or Search needs its own class, one line to list it, and nothing else."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

import runner
from algorithms._objectives import OBJECTIVES, Objective
from runner._data.encoders.base import Encoder, Learned, Output
from runner._data.preprocessing import ENCODERS
from runner._execution.job import Proposal
from runner._search import adaptive
from runner._search.base import Search

pytestmark = pytest.mark.usefixtures("here")
QUICK = ["dataset.target=y", "tracking=none", "split.repeats=3"]


def table():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(400, 2)), columns=["a", "b"])
    return frame.assign(y=frame["a"] ** 2 + frame["b"] + random.normal(0, 0.1, 400))


@dataclass(frozen=True)
class Square(Encoder):
    index: int

    @classmethod
    def fit(cls, training):
        return [Learned(cls(index)) for index, _ in training.features("number")]

    def transform(self, inputs):
        return inputs.features[:, [self.index]] ** 2

    def outputs(self, schema):
        name = schema.features[self.index].column
        return [Output(f"{name} squared", (name,))]


class Shifted(Objective):
    """Least squares that aims 10 too high."""

    def loss(self, y, raw):
        return (raw - y - 10) ** 2 / 2

    def derivatives(self, y, raw):
        return raw - y - 10, np.ones_like(raw)

    def best_constant(self, y, weights):
        return super().best_constant(y, weights) + 10


class LastOnly(Search):
    def propose(self, results):
        problem = results.problem
        return (
            []
            if results.candidates
            else [Proposal(problem.candidates[-1], range(len(problem.splits)))]
        )


def test_an_encoder(monkeypatch):
    monkeypatch.setitem(ENCODERS, "square", Square)
    run = runner.run(QUICK, data=table())
    assert runner.load(run.path).model.predict({"a": 2, "b": 0}) == pytest.approx([4], abs=0.1)


def test_an_objective(monkeypatch):
    monkeypatch.setitem(OBJECTIVES, "shifted", Shifted)
    with pytest.warns(runner.RunnerWarning, match="baseline"):
        run = runner.run([*QUICK, "loss=shifted"], data=table())
    assert (run.model.predict(table()) - table()["y"]).mean() == pytest.approx(10)


def test_a_search():
    adaptive.register("last", LastOnly)
    run = runner.run(
        {"dataset.target": "y", "tracking": "none", "C": [1, 5], "search": {"kind": "last"}},
        data=table(),
    )
    assert run.summary["candidate"].tolist() == [run.info["problems"][0]["saved_model"]]
    assert run.summary["C"].tolist() == [5]
