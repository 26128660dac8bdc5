"""Which run was that?"""

import re
import shutil

import pytest

import runner

QUICK = ("dataset=iris", "split.repeats=2")


@pytest.mark.full_report
def test_a_run_name_names_its_latest_run(sweep, cli):
    sweep(*QUICK, "run_name=first try")
    second = sweep(*QUICK, "C=10", "run_name=first try")
    sweep(*QUICK, "run_name=other")
    assert runner.load("first try").path == second.path
    assert second.info["run_name"] == "first try"
    assert "first try" in (second.path / "report.html").read_text("utf-8")
    assert "Did you mean 'other'" in cli("report", "othr").text


def test_list_shows_the_latest_runs_or_all(sweep, cli):
    run = sweep(*QUICK, "run_name=mine")
    for number in range(11):
        shutil.copytree(run.path, run.path.with_name(f"{run.name}-{number}"))
    assert cli("list").out.count("run_name=mine  iris: logreg (accuracy") == 10
    assert cli("list", "--all").out.count("run_name=mine") == 12


def test_compare_shows_how_the_configs_differ(sweep, cli):
    sweep(*QUICK, "C=1,10", "run_name=a")
    sweep(*QUICK, "standardize=false", "run_name=b")
    sweep(*QUICK, "seed=3", "C=1,10", "run_name=c")

    def differences(*runs):
        lines = re.findall(r"^  (\S+) +\[1\] (\S+)  \[2\] (\S+)", cli("compare", *runs).out, re.M)
        return {key: values for key, *values in lines}

    assert differences("a", "b") == {"C": ["1,10", "1"], "standardize": ["true", "false"]}
    assert differences("a", "c") == {"seed": ["0", "3"]}  # although they cannot be ranked together
    assert "configs are the same" in cli("compare", "a", "a").text
