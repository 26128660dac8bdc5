import re

import pytest

FEW = "split.repeats=4"


def test_runs_compared_get_the_verdict_of_one_sweep(sweep, cli):
    linear, trees = sweep("C=1,100", FEW), sweep("model=tree,logreg", "depth=1,3", FEW)
    whole = sweep("model=logreg,tree", "C=1,100", "depth=1,3", FEW).summary
    done = cli("compare", linear.name, trees.path)
    assert re.findall(
        r"^(\S+ \S+) \[[\d,]+\] +\S+ +(\S+) to \S+ +(\w+)", done.out, re.MULTILINE
    ) == [(row.candidate, f"{row.interval_low:.4f}", row.verdict) for row in whole.itertuples()]
    assert "logreg C=1 [1,2]" in done.text


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ("seed=1", "the splits differ (seed=0 against 1)"),
        ("split.test_size=0.2", "split.test_size=0.35 against 0.2"),
        ("dataset=iris", "the data differ (dataset wdbc against iris"),
        ("dataset.drop=[mean radius]", "only one has the column mean radius"),
        ("metric=f1", "metric=accuracy"),
    ],
)
def test_a_difference_is_refused_by_name(sweep, cli, change, said):
    done = cli("compare", sweep(FEW).name, sweep(FEW, change).name)
    assert done.status == 2
    assert said in done.text


def test_another_metric_can_rank(sweep, cli):
    done = cli("compare", sweep(FEW).name, sweep(FEW, "C=1000").name, "metric=log_loss")
    assert "Use: logreg C=1 [1]. Expect a log_loss" in done.text
