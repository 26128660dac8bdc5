"""Input beyond a limit is refused at once, and a troubled output or cache loses nothing."""

import gzip
import os
import subprocess
import threading
from pathlib import Path

import pytest

import runner
from tests.support import customers_file, posix_only, program, write

LAUGHS = "a0: &a0 [x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)
)
ECHOES = "run_name: ${dataset.name}\n" + "dataset: {builtin: iris, name: '${run_name}'}\n"
YAML = {
    "alias of itself": ("seed: &a [*a]\n", "refers to itself"),
    "brackets": (f"seed: {'[' * 5000}{']' * 5000}\n", "nest"),
    "indentation": ("".join(f"{' ' * n}a:\n" for n in range(1000)), "nested deeper than the limit"),
    "aliases": (LAUGHS, "aliases repeat more than the limit"),
    "references": (ECHOES, "refers to itself"),
    "nested references": (f"run_name: '{'${' * 2000}a{'}' * 2000}'\n", "nested deeper"),
    "includes itself": ("defaults: [study, _self_]\n", "includes itself"),
    "size": ("# " + "x" * (2 << 20), "larger than the limit"),
}


@pytest.mark.parametrize("kind", YAML)
def test_yaml_beyond_a_limit_is_refused(cli, kind):
    text, cause = YAML[kind]
    write("conf/study.yaml", text)
    done = cli("--config-dir", "conf", "--config-name", "study", "--cfg=job")
    assert (done.status, cause in done.text) == (2, True), done.text
    assert len(done.text) < 400


def test_ordinary_aliases_are_read(cli):
    write("conf/study.yaml", "seed: &n 7\nsplit: {repeats: *n}\n")
    assert "repeats: 7" in cli("--config-dir", "conf", "--config-name", "study", "--cfg=job").out


def test_an_argument_nested_too_deep_is_refused(cli):
    done = cli(f"C={'[' * 2000}1{']' * 2000}")
    assert (done.status, "nested too deep" in done.text) == (2, True)


def test_an_endless_line_is_refused(cli):
    Path("endless.csv.gz").write_bytes(gzip.compress(b"a," * (1 << 19)) * 4000)  # 4 GB unpacked
    done = cli("dataset=endless.csv.gz", "dataset.target=a")
    assert (done.status, "limit" in done.text) == (2, True), done.text


@pytest.mark.parametrize("left", ["", "# nothing\n", None])
def test_a_run_without_its_config_says_so_and_still_predicts(cli, sweep, left):
    run = sweep(*customers_file(), "split.repeats=2")
    config = run.path / "config.yaml"
    config.unlink() if left is None else config.write_text(left)
    done = cli("reproduce", run.name)
    assert (done.status, "is lost or was emptied" in done.text) == (2, True)
    assert cli("predict", run.name, "customers.csv").status == 0


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is full")
@pytest.mark.slow
def test_a_full_output_costs_no_run(here):
    with open("/dev/full", "w") as full:
        done = program("tracking=none", "split.repeats=2", stdout=full)
    assert done.status == 2
    assert done.err.count("Cannot write to standard output: No space left") == 1
    assert runner.load().info["status"] == "finished"


@posix_only
def test_a_closed_output_is_named(here, sweep):
    sweep("split.repeats=2")
    done = program("list", stdout=subprocess.DEVNULL, preexec_fn=lambda: os.close(1))
    assert (done.status, "standard output: it is closed" in done.text) == (2, True)


def test_cleaning_during_a_sweep_changes_no_score(here):
    from runner._execution.cache import Cache

    words = ["C=0.1,1", "split.repeats=40", "tracking=none"]
    alone, over, failures = runner.run([*words, "cache=false"]), threading.Event(), []

    def clean():  # as the command does, which is too slow to meet a sweep at each of its steps
        cache = Cache(here / "outputs")
        while not over.wait(0.0002):
            try:
                cache.size()
                cache.clear()
            except Exception as error:
                failures.append(error)

    cleaner = threading.Thread(target=clean)
    cleaner.start()
    try:
        harassed = runner.run(words)
    finally:
        over.set()
        cleaner.join()
    assert failures == []
    assert harassed.scores["accuracy"].tolist() == alone.scores["accuracy"].tolist()
