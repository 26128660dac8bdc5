"""What every Scheme in the table must do."""

import numpy as np
import pandas as pd
import pytest

from runner._data.row_info import RowInfo
from runner._data.splits import SCHEMES, validation_mask
from tests.support import customers

COLUMNS = {"group": "shop", "time": "day"}  # by the Scheme's unit


@pytest.fixture
def table(here):
    days = np.random.default_rng(0).integers(60, size=240)
    table = customers(240).assign(shop=[f"s{row % 24}" for row in range(240)], day=days)
    table[:180].to_csv("rows.csv", index=False)
    table[180:].to_csv("later.csv", index=False)
    return table


def roles(run):
    """For each row and Split: 1 for training, 2 for test."""
    return pd.read_parquet(run.path / "problems/1/splits.parquet").filter(like="split_")


@pytest.mark.parametrize("name", SCHEMES)
@pytest.mark.full_report
def test_the_contract(table, sweep, cli, name):
    scheme = SCHEMES[name]
    words = ["dataset=rows.csv", "dataset.target=churn", f"split={name}", "C=0.1,1e6"]
    keys = cli("--cfg", "job", *words, "split.column=x", "-m").status == 0
    words += [f"split.column={COLUMNS[scheme.unit]}"] if keys else []
    words += ["split.test_path=later.csv"] if name == "holdout" else []
    run = sweep(*words, "save_model=none")
    splits = roles(run)

    for _, role in splits.items():
        train, test = table[: len(role)][role == 1], table[: len(role)][role == 2]
        assert len(train) and len(test)
        if scheme.unit == "group":
            assert not set(train["shop"]) & set(test["shop"])
        if scheme.unit == "time":
            assert train["day"].max() < test["day"].min()

    (problem,) = run.info["problems"]
    assert problem["method"] == scheme.method(splits.shape[1])
    assert run.summary["verdict"].notna().all() == (problem["method"] != "none")
    assert len(run.scores) == 2 * splits.shape[1]
    assert cli("reproduce", run.name).status == 0
    # The Splits depend on the seed and the data, not on the Candidates.
    assert roles(sweep(*words, "C=3", "save_model=none")).equals(splits)


@pytest.mark.parametrize("seed", range(10))
def test_validation_rows_are_set_apart_as_test_rows_are(seed):
    rng = np.random.default_rng(seed)
    classes, units = (rng.random(200) < 0.1).astype(int), rng.integers(20, size=200)

    def mask(groups=None, times=None):
        return validation_mask(classes, "classification", RowInfo(groups, times), 0.2, seed)

    assert mask().sum() == 40
    assert abs(classes[mask()].sum() - 0.2 * classes.sum()) < 1
    assert len(set(units[mask(groups=units)])) == 4
    assert not set(units[mask(groups=units)]) & set(units[~mask(groups=units)])
    assert units[mask(times=units)].min() > units[~mask(times=units)].max()
    assert not mask(groups=units * 0).any() and not mask(times=units * 0).any()
