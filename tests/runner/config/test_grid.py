import itertools
import random

import pytest

from runner._config.parse import parse_request
from runner._config.resolve import resolve_request
from tests.support import write


def experiment(text, **how):
    return resolve_request(
        parse_request(text.split(" | ") if " | " in text else text.split(), **how)
    )


def grid(text, *keys, **how):
    found = experiment(text, multirun=True, **how).candidates
    return [tuple(candidate.settings.get(key) for key in keys) for candidate in found]


def test_each_model_gets_only_the_axes_that_it_has():
    found = experiment("model=logreg,tree,forest C=0.1,1 depth=3,5", multirun=True).candidates
    assert [(c.model.name, c.settings.get("C", c.settings.get("depth"))) for c in found] == [
        ("logreg", 0.1), ("logreg", 1), ("tree", 3), ("tree", 5), ("forest", 3), ("forest", 5),
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("text", "key", "values"),
    [
        ("C=1,1.0,1e0", "C", [1.0]),
        ("C=range(0.1,0.4,0.1)", "C", [0.1, 0.2, 0.3]),
        ("C=choice(2,3)", "C", [2, 3]),
        ("+C=2", "C", [2]),
        ("model.C=2", "C", [2]),
        ("model=tree depth=None,null,2", "depth", [None, 2]),
        ("model=forest max_features=1,1.0,0.5", "max_features", [1, "all", 0.5]),
        ("alpha=0.1", "solver", ["gd"]),
        ("solver=gd", "alpha", [1.0]),
        ("solver=newton,gd alpha=0.1,0.2", "alpha", [None, 0.1, 0.2]),
        ("seed=7 C=${seed}", "C", [7]),
        ("experiment=logreg_wdbc ~alpha solver=newton", "solver", ["newton"]),
    ],
)
def test_values_take_their_normal_form(text, key, values):
    assert grid(text, key) == [(value,) for value in values]


def test_glob_chooses_among_a_groups_options():
    found = experiment(
        "model=glob([f*,logr*,tree,hist*],exclude=hist_gb)", multirun=True
    ).candidates
    assert [c.model.name for c in found] == ["forest", "logreg", "tree"]


def test_sweeping_data_seeds_or_splits_makes_problems_and_not_candidates():
    found = experiment("dataset=iris,wine seed=0,1 split.test_size=0.2,0.3", multirun=True)
    assert (len(found.problems), len(found.candidates)) == (8, 1)


@pytest.mark.parametrize("name", ["my data (1).csv", "数据[2],x=é.csv", "it's.csv"])
def test_paths_and_columns_need_no_quoting(here, name):
    write(name, "")
    text = f"dataset={name} | dataset.target=C6H6(GT) | dataset.drop=[编号,a b,3]"
    (problem,) = experiment(text).problems
    assert problem.dataset.path == name
    assert (problem.dataset.target, problem.dataset.drop) == ("C6H6(GT)", ("编号", "a b", 3))


@pytest.mark.parametrize("header", ["", "# @package _global_\n"])
def test_a_users_own_yaml_wins(here, header):
    write("conf/model/logreg.yaml", f"{header}C: 42\n")
    assert grid("model=logreg", "C", config_dir="conf") == [(42,)]


def test_an_experiment_file_in_hydras_own_style(here):
    write(
        "conf/experiment/study.yaml",
        "# @package _global_\ndefaults:\n  - override /model: forest\n  - override /dataset: iris\n"
        "n_estimators: 7\nhydra:\n  mode: MULTIRUN\n  sweeper:\n    params:\n"
        "      depth: 2,3,null\n      split.repeats: 4\n",
    )
    found = experiment("experiment=study", config_dir="conf")
    assert [c.settings["depth"] for c in found.candidates] == [2, 3, None]
    assert {c.settings["n_estimators"] for c in found.candidates} == {7}
    assert [(p.dataset.name, p.split.repeats) for p in found.problems] == [("iris", 4)]
    assert grid("experiment=study depth=9", "depth", config_dir="conf") == [(9,)]


def test_a_primary_file_of_the_users_own(here):
    write("mine/study.yaml", "defaults:\n  - model: tree\n  - _self_\ndepth: 4\nseed: 3\n")
    found = experiment("min_samples_leaf=2", config_dir="mine", config_name="study")
    assert (found.candidates[0].settings["depth"], found.problems[0].seed) == (4, 3)


def test_the_stored_config_gives_the_same_experiment(here):
    axes = {
        "C": ["0", "0.5,2"],
        "depth": ["3", "2,None"],
        "class_weight": ["balanced", "{benign:2},null"],
        "dataset": ["iris", "wdbc,wine", "some file.csv"],
        "split": ["kfold", "random,kfold"],
        "split.repeats": ["3", "2,5"],
        "standardize": ["false", "true,false"],
        "seed": ["4", "1,2"],
        "metric": ["f1"],
    }
    chooser = random.Random(0)
    for _ in range(15):
        words = [f"{k}={chooser.choice(v)}" for k, v in axes.items() if chooser.random() < 0.5]
        first = resolve_request(parse_request(["model=logreg,forest", *words], multirun=True))
        write("stored/config.yaml", first.config)
        again = resolve_request(parse_request([], config_dir="stored"))
        assert again.candidates == first.candidates, words
        for ours, theirs in itertools.zip_longest(first.problems, again.problems):
            assert (ours.dataset.name, ours.split, ours.seed, ours.swept) == (
                theirs.dataset.name, theirs.split, theirs.seed, theirs.swept,
            ), words  # fmt: skip
