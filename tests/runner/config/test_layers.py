"""What happens when a key is set more than once, or a name could mean two things."""

import pytest

import runner
from runner._config.parse import parse_request
from runner._config.resolve import resolve_request
from tests.support import customers, customers_file, write

OWN_FILES = {
    "dataset": ("dataset/mine.yaml", "path: t.csv\ndrop: [a]\n"),
    "inline": ("experiment/mine.yaml", "dataset: {path: t.csv, drop: [a]}\n"),
    "experiment": ("experiment/mine.yaml", "dataset: t.csv\ndataset.drop: [a]\n"),
}


def experiment(words, **how):
    return resolve_request(parse_request(words, multirun=True, **how))


def dropped(found):
    return [problem.dataset.drop for problem in found.problems]


def test_a_column_that_was_dropped_stays_dropped(sweep, cli):
    words = (customers_file()[0], "dataset.target=churn", "split.repeats=2")
    run = sweep(*words, "dataset.drop=[id]", "dataset.drop=[age]", "dataset.drop=plan")
    used = set(run.info["problems"][0]["features"])
    assert used == set(customers()) - {"id", "age", "plan", "churn"}
    assert cli("reproduce", "latest").status == 0


@pytest.mark.parametrize("place", OWN_FILES)
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("dataset.drop=[b]", [("a", "b")]),
        ("dataset.drop=[a,b] dataset.drop=[c]", [("a", "b", "c")]),
        ("dataset.drop=[],[b]", [("a",), ("a", "b")]),
        ("dataset.drop=[]", [()]),
        ("dataset.drop=null", [()]),
        ("dataset.drop=[] dataset.drop=[b]", [("b",)]),
        ("~dataset.drop dataset.drop=[b],[c]", [("b",), ("c",)]),
    ],
)
def test_a_list_adds_to_that_of_a_yaml_until_it_is_emptied(here, place, text, expected):
    name, content = OWN_FILES[place]
    write(f"conf/{name}", content)
    found = experiment([f"{name.partition('/')[0]}=mine", *text.split()], config_dir="conf")
    assert dropped(found) == expected
    write("stored/config.yaml", found.config)
    assert dropped(experiment([], config_dir="stored")) == expected


def test_two_spellings_in_a_mapping_lose_nothing_in_silence(here):
    found = experiment({"dataset": {"drop": ["a"]}, "dataset.drop": ["b"], "C": 1, "model.C": 2})
    assert dropped(found) == [("a", "b")]
    assert [(notice.code, notice.subject) for notice in found.warnings] == [
        ("key_given_twice", "C")
    ]


def test_a_file_that_another_key_replaces_is_named(cli):
    done = cli("dataset=other.csv", customers_file()[0].replace("=", ".path="), "--dry-run",
               "dataset.target=churn")  # fmt: skip
    assert "replaces dataset=other.csv" in done.text


def test_a_command_refuses_two_values_of_a_key(cli):
    assert "output_dir is given twice" in cli("list", "output_dir=a", "output_dir=b").text


@pytest.mark.parametrize(
    ("word", "content"),
    [
        ("dataset=wine", "builtin: iris\n"),
        ("model=logreg", "C: 3\n"),
        ("split=kfold", "folds: 2\n"),
        ("experiment=auto", "C: 3\n"),
    ],
)
def test_a_yaml_of_the_users_with_a_shipped_name_stops_the_run(cli, word, content):
    write(f"conf/{word.replace('=', '/')}.yaml", content)
    done = cli(word, "--dry-run")
    assert (done.status, "--config-dir conf" in done.text) == (2, True)
    assert cli(word, "--dry-run", "--config-dir", "conf").status == 0


def test_a_data_file_with_a_shipped_name_is_not_passed_over(cli):
    customers().to_csv("wine.csv", index=False)
    done = cli("dataset=wine", "--dry-run")
    assert (done.status, "dataset=wine.csv" in done.text) == (0, True)
    customers().to_csv("wine", index=False)
    with pytest.raises(runner.ConfigError, match=r"dataset=\./wine"):
        runner.run(["dataset=wine"])
    assert cli("dataset=./wine", "dataset.target=churn", "--dry-run").status == 0


def test_given_has_the_users_keys_and_not_the_shipped_ones(here):
    assert experiment([]).given == frozenset()
    assert experiment(["experiment=auto", "seed=0", "C=2"]).given == {"seed", "C"}
    write("conf/dataset/mine.yaml", "path: t.csv\nkeep: [a]\n")
    write("conf/experiment/study.yaml", "dataset: mine\nsplit: {repeats: 3}\nmetric: f1\n")
    found = experiment(["experiment=study", "~metric", "split=random"], config_dir="conf")
    assert found.given == {"dataset", "dataset.path", "dataset.keep", "split", "split.repeats"}
