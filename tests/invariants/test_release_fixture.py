"""A Run that release 1.0.0 stored. It is never made again: every later release must open it.

It came from `runner.run` on tests/fixtures/release-1.0.0/rows.csv, a simulated table, with two
Problems, so that it holds a linear model and a forest.
"""

import json
import re
import shutil

import pandas as pd
import pytest

import runner
from runner._tracking.served import load
from tests.support import ROOT, mlflow_runs

FIXTURE = ROOT / "tests" / "fixtures" / "release-1.0.0"


@pytest.fixture
def stored(here):
    shutil.copytree(FIXTURE, here, dirs_exist_ok=True)
    return runner.load("run")


def test_it_opens_whole(stored):
    for name, frame in (("summary", stored.summary), ("scores", stored.scores)):
        written = pd.read_csv(stored.path / f"{name}.csv").dropna(axis=1, how="all")
        numbers = list(written.select_dtypes("number"))
        pd.testing.assert_frame_equal(frame[numbers].astype(float), written[numbers].astype(float))
        assert frame["candidate"].tolist() == written["candidate"].tolist()


def test_its_report_renders(stored, cli):
    (stored.path / "report.html").unlink()
    assert cli("report", "run").status == 0
    page = (stored.path / "report.html").read_text("utf-8")
    for problem in stored.info["problems"]:
        assert f"{problem['saved_model']}" in page.partition("headline")[2].partition("</main>")[0]


@pytest.mark.parametrize(("problem", "content"), [(1, "linear"), (2, "forest")])
def test_it_predicts_what_it_did(stored, cli, problem, content):
    folder, expected = stored.path / "model" / str(problem), pd.read_csv(f"predicted-{problem}.csv")
    assert json.loads((folder / "model.json").read_bytes())["content"] == content
    assert cli("predict", "run", "rows.csv", "--problem", problem, "-o", "now.csv").status == 0
    pd.testing.assert_frame_equal(pd.read_csv("now.csv"), expected, rtol=1e-12)
    as_mlflow_loads_it = load(folder).predict(pd.read_csv("rows.csv"))
    pd.testing.assert_frame_equal(as_mlflow_loads_it, expected, rtol=1e-12, check_dtype=False)


def test_it_reproduces_compares_and_syncs(stored, cli):
    for command in ("reproduce run dataset=rows.csv", "compare run run", "sync run"):
        done = cli(*command.split())
        assert done.status == 0, done.text
    assert len(mlflow_runs("outputs")[1]) == len(stored.summary) + 1


def test_it_holds_no_absolute_path():
    absolute = re.compile(rb"""(?<![\w.<:/])/(tmp|home|root|work|Users)/|\b[A-Z]:\\\w""")
    files = [path for path in FIXTURE.rglob("*") if path.is_file()]
    assert [path for path in files if absolute.search(path.read_bytes())] == []
