"""A user's class is known by all the local code that it uses."""

import importlib
import sys

import pytest

import runner
from tests.support import customers, customers_file, write

MODEL = """
import numpy as np
{top}

class Constant:
    def fit(self, X, y):
        return self

    def predict(self, X):
        {inside}
        return np.full(len(X), ANSWER)
"""
ROUTES = {
    "at the top": ("from helper import ANSWER", "pass"),
    "in a method": ("", "from helper import ANSWER"),
    "through a package": ("from tools.inner import ANSWER", "pass"),
    "by name": ("import importlib", "ANSWER = importlib.import_module('helper').ANSWER"),
}
WORDS = ("--config-dir", "conf", "model=mine", "split.repeats=2")


@pytest.fixture
def edit(here, monkeypatch):
    """Rewrites the helper, and forgets what was imported, as a new process would."""
    monkeypatch.syspath_prepend(here)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    write("conf/model/mine.yaml", "classifier: constant.Constant\n")
    write("tools/inner.py", "from helper import ANSWER\n")

    def call(answer, forget=True):
        write("helper.py", f"ANSWER = {answer}\n")
        for name in ("constant", "helper", "tools", "tools.inner") * forget:
            sys.modules.pop(name, None)
        importlib.invalidate_caches()

    yield call
    call(0)


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.slow
def test_an_edit_to_a_helper_is_fitted_afresh(edit, sweep, route):
    top, inside = ROUTES[route]
    write("constant.py", MODEL.format(top=top, inside=inside))
    found = []
    for answer in (0, 1, 0):
        edit(answer)
        run = sweep(*WORDS, "save_model=none")
        found.append((run.summary["accuracy"].item(), run.info["reused"]))
    assert found == [(0.625, 0), (0.375, 0), (0.625, 2)]


def test_code_that_was_edited_but_not_reloaded_does_not_spoil_the_cache(edit, sweep):
    write("constant.py", MODEL.format(top="from helper import ANSWER", inside="pass"))
    accuracies = []
    for answer, forget in ((0, True), (1, False), (1, True)):
        edit(answer, forget)
        accuracies.append(sweep(*WORDS, "save_model=none").summary["accuracy"].item())
    assert accuracies == [0.625, 0.625, 0.375]


def test_a_saved_model_whose_class_has_changed_stops(edit, sweep, cli):
    write("constant.py", MODEL.format(top="from helper import ANSWER", inside="pass"))
    edit(0)
    sweep(*WORDS, *customers_file())
    command = ("predict", "latest", "customers.csv", "--trust", "constant.Constant")
    assert "has changed" not in cli(*command).text
    edit(1)
    assert "helper.py has changed" in cli(*command).text
    with pytest.raises(runner.RunnerError, match="has changed"):
        runner.load().predict(customers(), trust=["constant.Constant"])
