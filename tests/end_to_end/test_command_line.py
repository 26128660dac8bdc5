import os

import pytest
import yaml

from tests.support import customers, posix_only, program, start, write


@pytest.mark.parametrize("word", ["--help", "depht=3"])
def test_help_and_a_mistake_need_no_heavy_import(here, word):
    done = program(word, env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.split("|")[-1].strip() for line in done.err.splitlines()}
    assert "argparse" in imported
    assert not imported & {"mlflow", "numba", "matplotlib", "pandas", "sklearn"}
    assert max(map(len, done.out.splitlines()), default=0) <= 80


def test_the_multirun_flag_may_stand_anywhere_and_a_dry_run_writes_nothing(cli, here):
    done = cli("model=logreg,forest", "-m", "C=1,2", "depth=2,3,4", "--dry-run")
    assert "5 candidates x 20 splits = 100 results from 40 fits" in done.text
    assert list(here.iterdir()) == []


def test_cfg_job_prints_a_sweep_as_yaml(cli):
    shown = yaml.safe_load(cli("model=tree", "depth=2,3", "seed=5", "-m", "--cfg", "job").out)
    assert (shown["model"]["kind"], shown["seed"], shown["sweep"]) == ("tree", 5, {"depth": [2, 3]})


def test_list_shows_the_choices_the_users_own_and_the_runs(cli, sweep):
    write("conf/model/mine.yaml", "# My own tree.\nkind: tree\n")
    run = sweep("split.repeats=2")
    done = cli("list", "--config-dir", "conf")
    for expected in ("mine My own tree.", "hist_gb", "split.test_size 0.35", run.name):
        assert expected in done.text


def test_json_is_the_runs_record_and_nothing_else(cli):
    import runner

    printed = cli("split.repeats=2", "tracking=none", "--json").json
    run = runner.load()
    assert printed == {**run.info, "path": str(run.path)}


def test_users_text_is_neither_markup_nor_control_codes(cli):
    odd = {"age": "[bold]a[/b] :smile:", "spend": "\x1b[2Jb"}
    customers().rename(columns=odd).to_csv("odd.csv", index=False)
    done = cli("dataset=odd.csv", "dataset.target=churn", "--dry-run")
    assert "[bold]a[/b] :smile:" in done.text
    assert "\x1b" not in done.text


@pytest.mark.parametrize("file", ["algorithms.py", "algorithms/__init__.py"])
@pytest.mark.slow
def test_a_users_own_algorithms_module_is_not_run_and_does_no_harm(here, file):
    write(file, "raise SystemExit('homework')")
    done = program("model=logreg,tree", "split.repeats=2", "tracking=none", "-m")
    assert done.status == 0, done.text


def test_folders_that_merely_share_our_names_do_no_harm(here):
    write("algorithms/notes.py", "")
    write("conf/config.yaml", "something: else\n")
    assert program("--dry-run").status == 0


@posix_only
@pytest.mark.slow
def test_a_terminal_gets_a_bar_with_the_time_left(here):
    ours, theirs = os.openpty()
    process = start("tracking=none", stderr=theirs, env={"TERM": "xterm"})
    os.close(theirs)
    shown = b""
    while b"left" not in shown:
        shown += os.read(ours, 1000)
    process.communicate()
    os.close(ours)
    assert b"Fitting" in shown
