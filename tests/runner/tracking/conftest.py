"""One store, made by the real program, and copies of it."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

from runner._store.folder import read_run
from runner._tracking.resend import mark_as_own
from tests.support import Done, customers, program

SWEEP = (
    *("dataset=customers.csv", "dataset.target=churn", "split.repeats=3", "-m"),
    *("C=1,1.0001,3000", "alpha=null,1e9"),  # two Candidates tie, and those with 1e9 fail
    *("tracking.experiment=Anne's 实验", "tracking.register=Anne's model"),
)


@dataclass
class Made:
    folder: Path
    done: Done
    words: tuple = SWEEP


@pytest.fixture(scope="package")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("made")
    customers().drop(columns="id").to_csv(folder / "customers.csv", index=False)
    done = program(*SWEEP, cwd=folder, env={"XDG_CACHE_HOME": str(folder.parent / "cache")})
    assert (done.status, "did not get" in done.text) == (1, False), done.text
    return Made(folder, done)


@pytest.fixture
def copied(made, here):
    """The output folder of a copy in the working directory."""
    shutil.copytree(made.folder, here, dirs_exist_ok=True)
    for folder in Path("outputs/runs").iterdir():
        mark_as_own(read_run(folder))
    return Path("outputs")
