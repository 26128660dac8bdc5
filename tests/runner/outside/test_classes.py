import numpy as np
import pytest
from sklearn.datasets import load_wine
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import runner
from runner._store.tables import Tables
from tests.support import customers, customers_file, program, write

OWN_YAML = ("--config-dir", "conf", "model=mine", "split.repeats=2")
FRAGILE = """
import numpy as np

class Fragile:
    def __init__(self, breaks=False):
        self.breaks = breaks

    def fit(self, X, y):
        if self.breaks:
            raise RuntimeError("[red]it broke[/red]")
        return self

    def predict(self, X):
        return np.full(len(X), {answer})
"""


def test_a_named_class_has_bare_sweepable_keys(sweep):
    write("conf/model/mine.yaml", "classifier: sklearn.neighbors.KNeighborsClassifier\n")
    run = sweep(*OWN_YAML, "dataset=wine", "n_neighbors=1,9")
    features, target = load_wine(return_X_y=True)
    split = Tables(run.path / "problems" / "1").rows().splits[1]
    for count in (1, 9):
        oracle = make_pipeline(StandardScaler(), KNeighborsClassifier(count))
        oracle.fit(features[split.train], target[split.train])
        ours = run.scores.set_index(["candidate", "split"]).loc[f"mine n_neighbors={count}", 1]
        assert ours["accuracy"] == oracle.score(features[split.test], target[split.test])


def test_a_model_without_probabilities_has_missing_scores_and_not_zeros(sweep):
    write("conf/model/mine.yaml", "_target_: sklearn.svm.LinearSVC\n")
    (row,) = sweep(*OWN_YAML).summary.itertuples()
    assert row.accuracy > 0.9
    assert np.isnan(row.log_loss)


def test_a_librarys_warning_is_recorded_with_its_candidate(cli):
    write("conf/model/mine.yaml", "classifier: sklearn.linear_model.LogisticRegression\n")
    done = cli(*OWN_YAML, "max_iter=1,500", "tracking=none", "-m")
    assert done.status == 0
    assert runner.load().summary.set_index("max_iter")["converged"].to_dict() == {
        1: False,
        500: True,
    }


def test_a_type_that_skops_does_not_vouch_for_needs_trust_to_load(sweep, cli):
    write("conf/model/mine.yaml", "classifier: sklearn.neural_network.MLPClassifier\n")
    run = sweep(*customers_file(), *OWN_YAML)
    assert run.summary["accuracy"].item() > 0.7
    refused = cli("predict", "latest", "customers.csv")
    assert (refused.status, refused.out) == (2, "")
    types = refused.text.split("--trust ")[1].split()[0]
    assert cli("predict", "latest", "customers.csv", "--trust", types).status == 0
    with pytest.raises(runner.StorageError, match="trust"):
        run.predict(customers(), trust=["something.else"])
    predicted = run.predict(customers(), trust=types.split(","))["prediction"]
    assert (predicted == customers()["churn"]).mean() > 0.7


@pytest.mark.slow
def test_a_users_own_class_may_fail_and_is_refitted_when_edited(here):
    write("conf/model/mine.yaml", "classifier: fragile.Fragile\n")
    words = (*OWN_YAML, "breaks=false,true", "tracking=none", "save_model=none", "-m", "--json")
    accuracies = []
    for answer in ("0", "1 * 1"):
        write("fragile.py", FRAGILE.format(answer=answer))
        done = program(*words)
        assert (done.status, done.json["reused"]) == (1, 0)
        assert "RuntimeError: [red]it broke[/red]" in done.text
        accuracies.append(runner.load().summary["accuracy"][0])
    assert accuracies == [0.625, 0.375]
