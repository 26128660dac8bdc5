"""A nested `_target_` in YAML, and a class in the user's folder."""

import subprocess
import sys

import numpy as np
import pytest
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import runner
from tests.support import environment, stored_splits, write

OWN_YAML = ("--config-dir", "conf", "model=mine", "split.repeats=2")
STEPS = """
_target_: sklearn.pipeline.Pipeline
steps:
  - [pca, {_target_: sklearn.decomposition.PCA, n_components: 5}]
  - [logisticregression, {_target_: sklearn.linear_model.LogisticRegression}]
"""
MADE = """
classifier:
  _target_: sklearn.pipeline.make_pipeline
  _args_:
    - _target_: sklearn.decomposition.PCA
    - _target_: sklearn.linear_model.LogisticRegression
"""
OWN_CLASS = """
from sklearn.naive_bayes import GaussianNB

class Mine(GaussianNB):
    pass
"""


@pytest.mark.parametrize("text", [STEPS, MADE], ids=["steps", "make_pipeline"])
def test_a_pipelines_steps_are_swept(sweep, cli, text):
    write("conf/model/mine.yaml", text)
    run = sweep(*OWN_YAML, "dataset=wine", "pca__n_components=1,3", "mine.logisticregression__C=9")
    (features, target), (train, test) = load_wine(return_X_y=True), stored_splits(run)[1]
    scores = run.scores.set_index(["candidate", "split"])["accuracy"]
    for count in (1, 3):
        oracle = make_pipeline(StandardScaler(), PCA(count), LogisticRegression(C=9))
        oracle.fit(features[train], target[train])
        ours = scores[f"mine pca__n_components={count}", 1]
        assert ours == oracle.score(features[test], target[test])
    assert (
        np.mean(run.model.predict(load_wine(as_frame=True).data) == run.model.classes_[target])
        > 0.9
    )
    names = cli("reproduce", "latest").text.split("--trust ")[1].strip()
    assert cli("reproduce", "latest", "--trust", names).status == 0


@pytest.mark.parametrize(
    ("word", "said"),
    [("pca__n_component=2", "Did you mean 'pca__n_components'"), ("pca__whiten=3", "'whiten'")],
)
def test_a_steps_bad_setting_is_refused_before_any_fit(cli, word, said):
    write("conf/model/mine.yaml", STEPS)
    done = cli(*OWN_YAML, word, "--dry-run")
    assert (done.status, said in done.text) == (2, True), done.text


def test_an_edit_to_a_step_is_fitted_afresh(sweep):
    for count, reused in ((5, 0), (2, 0), (5, 2)):
        write("conf/model/mine.yaml", STEPS.replace("5", str(count)))
        assert sweep(*OWN_YAML, "save_model=none").info["reused"] == reused


@pytest.mark.slow
def test_the_command_finds_a_class_in_the_working_folder_and_so_do_dask_workers(here):
    write("conf/model/mine.yaml", "classifier: own_model.Mine\n")
    write("own_model.py", OWN_CLASS)
    # Like the installed command, a script elsewhere lacks the working folder on its path.
    write("bin/command.py", "from runner._cli.main import start\nstart()\n")
    words = [*OWN_YAML, "engine=dask", "engine.workers=1", "tracking=none"]
    subprocess.run([sys.executable, "bin/command.py", *words], env=environment(), check=True)
    run = runner.load()
    assert run.summary["accuracy"].item() > 0.9
    assert (run.path / "model/1/code/own_model.py").read_text() == OWN_CLASS
