"""Which method is best across my data sets?"""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tests.support import customers

QUICK = ("split.repeats=2", "save_model=none", "metric=log_loss")


def test_ranks_tests_and_tables_follow_from_the_summary(cli):
    names = ["a_1", "b&c", *"defghi"]
    for seed, name in enumerate(names):
        customers(60, seed).to_csv(f"{name}.csv", index=False)
    files = ",".join(f"{name}.csv" for name in names)
    words = [f"dataset={files}", "dataset.target=churn", "C=1,30,3000", "tracking=none", "-m"]
    done = cli(*words, *QUICK)
    (folder,) = Path("outputs/runs").iterdir()
    scores = pd.read_csv(folder / "summary.csv").pivot_table("log_loss", "dataset", "candidate")
    ranks = pd.read_csv(folder / "ranks.csv", index_col="candidate")
    assert ranks["mean_rank"].to_dict() == pytest.approx(scores.rank(axis=1).mean().to_dict())
    assert list(ranks["verdict"].iloc[[0, -1]]) == ["best", "worse"]
    raw = stats.wilcoxon(scores[ranks.index[0]], scores[ranks.index[-1]]).pvalue
    assert ranks["p_value"].iloc[-1] == pytest.approx(3 * raw)
    assert f"Best mean rank across 8 data sets: {ranks.index[0]} " in done.text
    table = pd.read_csv(folder / "comparison.csv", index_col="dataset")
    np.testing.assert_allclose(table.loc[scores.index, scores.columns], scores)
    latex, markdown = ((folder / f"comparison.{end}").read_text() for end in ("tex", "md"))
    best = f"{scores.loc['b&c'].min():.4f}"
    assert rf"\textbf{{{best} \textpm" in latex.split("\nb\\&c & ")[1].splitlines()[0]
    assert "\na\\_1 & " in latex
    assert f"**{best} ± " in markdown
    assert (folder / "charts" / "1-critical-difference.svg").exists()


@pytest.mark.full_report
def test_two_data_sets_are_too_few_to_tell(sweep):
    run = sweep("dataset=iris,wine", "C=1,1e4", *QUICK)
    assert list(pd.read_csv(run.path / "ranks.csv")["verdict"]) == ["best", "tied"]
    assert "too few data sets to tell" in (run.path / "report.md").read_text("utf-8")


@pytest.mark.full_report
def test_more_seeds_are_not_more_data_sets(sweep):
    assert not (sweep("seed=0,1", "C=1,1e4", *QUICK).path / "ranks.csv").exists()
