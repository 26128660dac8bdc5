"""Settings for one model, the types of values, and values from the environment."""

import pytest

import runner
from tests.support import files_holding, write

FOUR = ["tree depth=1", "tree depth=2", "tree depth=3", "forest"]
OWN = ("--config-dir", "conf")
FOOTNOTE = "C is the penalty's strength"


@pytest.fixture
def plan(cli):
    write("conf/model/svc.yaml", "classifier: sklearn.svm.SVC\n")
    write("conf/model/ridge.yaml", "classifier: sklearn.linear_model.RidgeClassifier\n")
    write("conf/model/cart.yaml", "classifier: sklearn.tree.DecisionTreeClassifier\n")

    def call(*words):
        done = cli(*OWN, *words, "-m", "--dry-run", "--json")
        assert done.status == 0, done.err
        return done.json["problems"][0]["candidates"], " ".join(done.json["warnings"])

    return call


@pytest.mark.parametrize(
    "study",
    [
        "sweep:\n  model: [tree, forest]\n  tree.depth: [1, 2, 3]\nforest.depth: 8\n",
        "sweep:\n  model: [tree, forest]\n  tree:\n    depth: [1, 2, 3]\nforest:\n  depth: 8\n",
        "depth: 8\nhydra:\n  sweeper:\n    params:\n      model: tree,forest\n"
        "      tree.depth: 1,2,3\n",
    ],
)
def test_a_setting_for_one_model_in_yaml(plan, cli, study):
    write("conf/experiment/study.yaml", study)
    assert plan("experiment=study") == (FOUR, "")
    assert "8" in cli(*OWN, "experiment=study", "-m", "--cfg", "job").out


def test_a_setting_for_one_model_is_used_stored_and_reproduced(cli):
    words = ["model=tree,forest", "tree.depth=1,2,3", "forest.depth=8", "n_estimators=5"]
    run = runner.run([*words, "dataset=iris", "split.repeats=2", "tracking=none"])
    depths = run.summary.set_index("candidate")["depth"].to_dict()
    assert depths == dict(zip(FOUR, [1, 2, 3, 8], strict=True))
    assert cli("reproduce", "latest").status == 0


@pytest.mark.parametrize(
    ("word", "said"),
    [
        ("forest.C=1", "model=forest has no key 'C'"),
        ("forest.dpeth=1", "Did you mean 'depth'?"),
        ("tree.depth=1", "Use model=forest,tree -m"),
        ("forest.depth=0", "depth must be a whole number"),
    ],
)
def test_a_setting_that_no_model_would_read_is_refused(cli, word, said):
    done = cli("model=forest", word)
    assert (done.status, said in done.text) == (2, True), done.text


def test_a_bare_key_that_reaches_no_model_is_named(plan):
    assert "depth=3 reaches no model" in plan("model=forest", "depth=3", "forest.depth=8")[1]


def test_a_bare_key_with_two_meanings_is_warned_of(plan):
    assert "logreg.C=0.1,1 svc.C=0.1,1" in plan("model=logreg,svc", "C=0.1,1")[1]
    assert "logreg.alpha=0.5 ridge.alpha=0.5" in plan("model=logreg,ridge", "alpha=0.5")[1]
    assert plan("model=logreg,svc", "C=0.1,1", "svc.C=5")[1] == ""
    assert plan("model=logreg,svc", "max_iter=99", "class_weight=balanced")[1] == ""


def test_the_footnote_on_c_speaks_only_of_our_models(plan, cli):
    quick = (*OWN, "dataset=iris", "split.repeats=2", "tracking=none", "save_model=none", "-m")
    assert FOOTNOTE not in cli(*quick, "model=svc", "C=1,2").text
    assert f"In logreg, {FOOTNOTE}" in cli(*quick, "model=svc,logreg", "svc.C=1,2").text


@pytest.mark.parametrize("section", ["sweep:\n ", "hydra:\n  sweeper:\n    params:\n     ", ""])
def test_a_single_value_in_yaml_keeps_its_type(plan, cli, section):
    write("conf/experiment/study.yaml", f"{section} max_features: 1.0\n".lstrip())
    for model, stored in (("cart", "max_features: 1.0"), ("forest", "max_features: 1.0")):
        assert stored in cli(*OWN, "experiment=study", f"model={model}", "--cfg", "job").out


def test_one_and_one_point_zero_differ_for_an_outside_class(plan, sweep, cli):
    words = ("model=cart", "max_features=1,1.0", "max_depth=1", "split.repeats=5")
    run = sweep(*OWN, *words, "save_model=cart max_features=1.0")
    by_name = run.summary.set_index("candidate")
    assert by_name["max_features"].map(repr).to_dict() == {
        "cart max_features=1.0": "1.0",
        "cart max_features=1": "1",
    }
    assert by_name["train_score"].idxmax() == "cart max_features=1.0"
    trust = ("--trust", "sklearn.tree.DecisionTreeClassifier")
    assert cli("reproduce", "latest", *trust).status == 0
    other = sweep(*OWN, *words, "max_features=0.5,1.0", "save_model=cart max_features=1")
    assert other.info["problems"][0]["saved_model"] == "cart max_features=1.0"


def test_our_own_numbers_from_the_environment_are_resolved_and_stored(sweep, cli, monkeypatch):
    typed = sweep("C=10,1,0.1", "seed=7", "split.repeats=4", "standardize=true")
    with monkeypatch.context() as patch:
        for name, value in {"X": "10", "S": "7", "F": "true"}.items():
            patch.setenv(name, value)
        words = ("C=${oc.env:X},1,0.1", "seed=${oc.env:S}", "standardize=${oc.env:F}")
        run = sweep(*words, "split.repeats=4")
    shown = ["candidate", "accuracy", "verdict", "recommended"]
    assert run.summary[shown].equals(typed.summary[shown])
    assert cli("reproduce", run.name).status == 0


def test_an_outside_classes_value_from_the_environment_stays_a_reference(
    plan, sweep, cli, monkeypatch
):
    monkeypatch.setenv("STATE", "918273645")
    refused = cli(*OWN, "model=cart", "splitter=${oc.env:STATE}")
    assert (refused.status, "918273645" in refused.text) == (2, False)
    run = sweep(
        *OWN, "model=cart", "random_state='${oc.decode:${oc.env:STATE}}'", "save_model=none"
    )
    assert run.summary["random_state"].item() == "${oc.decode:${oc.env:STATE}}"
    assert files_holding("918273645", run.path) == []
