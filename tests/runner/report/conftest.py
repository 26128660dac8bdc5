import warnings
from functools import cache

import numpy as np
import pandas as pd
import pytest

import runner

HOSTILE = {
    "script": "<script>alert(1)</script>",
    "maths": "$x^$ and $y$",
    "markdown": "a|b `c` *d* [e](f)",
    "chinese": "含糖率",
}
LONG = "long" * 800

SWEEPS = {
    "descent": ["C=0.1,1", "alpha=0.1,1,1e9"],
    "forest": ["model=forest", "dataset=iris", "depth=2,null", "n_estimators=5,20"],
    "regression": ["model=tree", "dataset=diabetes", "depth=3"],
    "problems": ["dataset=iris,wine"],
    "failed": ["alpha=1e9"],
    "many": ["model=forest", "dataset=iris", "depth=range(1,11)", "n_estimators=range(1,53)"],
}


def hostile_frame():
    rng = np.random.default_rng(0)
    codes = np.arange(160) % 4
    labels = np.array(list(HOSTILE.values()))
    columns = {name: codes + rng.normal(size=160) for name in [*HOSTILE.values(), LONG]}
    return pd.DataFrame({**columns, "nul\x01\nline": rng.normal(size=160), "y": labels[codes]})


@pytest.fixture(scope="session")
def make_run(tmp_path_factory):
    """Runs a small sweep, and returns its folder."""

    def make(*words, data=None, **options):
        place = ["tracking=none", "cache=false", f"output_dir={tmp_path_factory.mktemp('out')}"]
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", runner.RunnerWarning)
            return runner.run([*words, "split.repeats=3", *place], data=data, **options).path

    return make


@pytest.fixture(scope="session")
def folder_of(make_run):
    """The Run of each kind, made once. Tests must leave it as it is."""

    @cache
    def folder(kind):
        if kind != "hostile":
            return make_run(*SWEEPS[kind])
        words = ["model=logreg,tree", "depth=1,3", "dataset.target=y"]
        return make_run(*words, data=hostile_frame())

    return folder


@pytest.fixture(scope="session")
def hostile_texts():
    return list(HOSTILE.values())


@pytest.fixture(scope="session")
def blocks_of():
    """The titled blocks of a Run's report, by title."""
    from runner._report.contents import compose
    from runner._store.folder import read_run

    @cache
    def blocks(folder):
        found = [
            block for section in compose(read_run(folder)).sections for block in section.blocks
        ]
        return {block.title: block for block in found if getattr(block, "title", "")}

    return blocks
