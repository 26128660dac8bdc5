"""What people who know Hydra type."""

import shutil
import subprocess

import pytest

import runner
from tests.support import environment, write


def candidates(cli, *words):
    done = cli(*words, "--config-dir", "conf", "--dry-run", "--json")
    assert done.status == 0, done.text
    return done.json["problems"][0]["candidates"]


def test_several_experiments_are_compared_in_one_run(cli):
    write("conf/experiment/small.yaml", "model: tree\ndepth: 2\n")
    write("conf/experiment/big.yaml", "sweep:\n  model: [logreg]\n  C: [1, 10]\n")
    assert len(candidates(cli, "experiment=small,big", "-m")) == 3


def test_a_list_of_grids_pairs_settings(cli, sweep):
    write(
        "conf/experiment/pairs.yaml",
        "model: tree\nsweep:\n- {depth: [2], min_samples_leaf: [1]}\n"
        "- {depth: [5], min_samples_leaf: [9]}\n",
    )
    assert candidates(cli, "experiment=pairs") == [
        "tree depth=2 min_samples_leaf=1",
        "tree depth=5 min_samples_leaf=9",
    ]
    sweep("experiment=pairs", "--config-dir", "conf", "split.repeats=2")
    assert cli("reproduce", "latest").status == 0


def test_an_added_key_is_a_tag_that_list_can_filter_by(cli, sweep):
    sweep("+note=hello", "split.repeats=2")
    sweep("C=100", "split.repeats=2")
    assert [run["tags"] for run in cli("list", "--json", "--filter", "note=hello").json] == [
        {"note": "hello"}
    ]
    scores = [run["score"] for run in cli("list", "--json", "--sort", "score").json]
    assert len(scores) == 2 and scores[0] != scores[1]


def test_runs_are_compared_on_the_splits_that_they_share(cli, sweep):
    done = cli("compare", sweep("split.repeats=3").name, sweep("split.repeats=5", "C=9").name)
    assert (done.status, "3 random splits" in done.text) == (0, True)


def test_the_config_can_be_resolved_and_shown_in_part(cli):
    assert "repeats: 7" in cli("seed=7", "split.repeats=${seed}", "--cfg", "job", "--resolve").out
    assert cli("--cfg", "job", "--package", "engine").out.strip().endswith("workers: null")
    assert "logreg" in cli("--info").out


@pytest.mark.skipif(not shutil.which("bash"), reason="there is no bash")
def test_bash_completes_a_value(cli):
    script = cli("-sc", "install=bash").out
    call = '$(complete -p tabular-runner | grep -o "_[a-z_]*"); echo "${COMPREPLY[@]}"'
    typed = f'{script}\nCOMP_LINE="tabular-runner model=fo"; {call}'
    assert "forest" in subprocess.check_output(["bash", "-c", typed], text=True, env=environment())


def test_mlflows_own_variable_names_the_experiment(cli, monkeypatch):
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "ours")
    assert cli("split.repeats=2", "save_model=none").status == 0
    assert runner.load().info["tracking"]["experiment"] == "ours"


def test_a_setting_of_the_step_can_be_swept(sweep):
    step = "prepare.step={_target_:sklearn.decomposition.PCA}"
    run = sweep(step, "prepare.step.n_components=2,5", "split.repeats=1")
    assert sorted(name[-2] for name in run.summary["candidate"]) == ["2", "5"]


def test_a_run_of_several_grids_can_be_compared(sweep, cli):
    write("conf/experiment/paired.yaml", "sweep:\n- {C: [1]}\n- {model: [tree], depth: [2]}")
    paired = sweep("--config-dir", "conf", "experiment=paired", "split.repeats=2")
    done = cli("compare", paired.name, sweep("C=5", "split.repeats=2").name)
    assert (done.status, "tree" in done.text) == (0, True)


def test_a_loss_from_yaml_must_be_declared_and_meets_its_best_trivial_rule(sweep, cli):
    words = ("dataset=diabetes", "metric=own", "C=1,1e6", "split.repeats=2", "tracking=none")
    words += ("explain.importance=false", "-m")
    loss = "metrics.own={_target_:sklearn.metrics.median_absolute_error}"
    assert "metrics.own.greater_is_better=false" in cli(*words, loss).text
    run = sweep(*words[:-1], loss, "metrics.own.greater_is_better=false")
    assert run.info["problems"][0]["saved_model"] == "linreg C=1"
    f2 = "metrics.own={_target_:sklearn.metrics.fbeta_score,beta:2}"
    (problem,) = sweep("metric=own", f2, "split.repeats=2").info["problems"]
    assert problem["baseline"] == pytest.approx(5 * 75 / (5 * 75 + 125))  # 75 of 200 are positive
