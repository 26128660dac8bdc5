"""The task, the classes and the rows without a target."""

import numpy as np
import pandas as pd
import pytest

from runner._errors import DataError


def table(labels, rows=60):
    return "x,y\n" + "".join(f"{row * 7 % 11},{labels[row % len(labels)]}\n" for row in range(rows))


@pytest.mark.parametrize(
    ("labels", "options", "task", "warning"),
    [
        (["a", "b", "c"], {}, "classification", None),
        ([1, 2, 3], {}, "classification", None),
        ([0.5, 1.25, 7], {}, "regression", None),
        (range(3, 11), {}, "classification", "add dataset.task=regression"),
        (range(100, 130), {}, "regression", "add dataset.task=classification"),
        (range(3, 11), {"task": "regression"}, "regression", None),
        (range(100, 130), {"task": "classification"}, "classification", None),
        ([0.5, 1.25, 7], {"categorical": ("y",)}, "classification", None),
    ],
)
def test_task(load, labels, options, task, warning):
    dataset = load(table(labels), **options)
    assert dataset.schema.task == task
    assert dataset.schema.labels(dataset.target)[: len(labels)].tolist() == list(labels)
    assert [warning in text for text in dataset.warnings] == ([True] if warning else [])


@pytest.mark.parametrize(
    ("labels", "options", "positive"),
    [
        (["Yes", "Yes", "No"], {}, "Yes"),
        ([1, 1, 0], {}, "1"),
        (["bad", "good", "good"], {}, "bad"),
        (["bad", "good", "good"], {"positive": "GOOD"}, "good"),
        ([1, 1, 0], {"positive": "0.0"}, "0"),
    ],
)
def test_positive_class(load, labels, options, positive):
    schema = load(table(labels), **options).schema
    assert schema.classes[schema.positive] == positive


@pytest.mark.parametrize("labels", [[True, False], [3, 10], [1.0, 2.0], ["1", "2"], ["01", "1"]])
def test_labels_come_back_in_the_type_they_had(load, labels):
    frame = pd.DataFrame({"x": np.arange(12) * 7 % 11, "y": labels * 6})
    dataset = load(frame, task="classification")
    assert repr(dataset.schema.labels(dataset.target)[:2].tolist()) == repr(labels)


@pytest.mark.parametrize(
    ("labels", "remedy", "options"),
    [
        (["None", "mild", "NA"], "dataset.missing=[]", {"missing": ()}),
        (["1", "2", "none"], "dataset.task=classification", {"task": "classification"}),
    ],
)
def test_a_class_that_looks_missing_is_never_lost_in_silence(load, labels, remedy, options):
    with pytest.raises(DataError, match="in 20 rows") as stopped:
        load(table(labels))
    assert remedy in str(stopped.value)
    assert set(load(table(labels), **options).schema.classes) == set(labels)


def test_spellings_of_a_class_are_merged_and_named(load):
    dataset = load(table([">50K", "<=50K", ">50K", ">50k.", "<=50K"]))
    assert dataset.schema.classes == ("<=50K", ">50K")
    assert "read '>50k.' as '>50K'" in dataset.warnings[0]


def test_a_class_with_one_row_is_named(load):
    assert "only one row of class 'rare'" in load(table("abc") + "3,rare\n").warnings[0]
    with pytest.raises(DataError, match="two classes, and 1 row of 'rare'"):
        load(table("ab") + "3,rare\n")


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (table(["a"]), {}, "only one class or value, 'a'"),
        (table([2.5]), {}, "only one class or value, '2.5'"),
        (table(["EU", "NA"]), {}, "If 'NA' is a real class"),
        (table([""]), {}, "The target 'y' is empty"),
        (table(range(1, 61)), {}, "looks like an identifier: it numbers the rows"),
        (table([f"n{n}" for n in range(60)]), {}, "looks like an identifier or free text"),
        (table([f"n{n}" for n in range(1001)], 4004), {}, "the limit is 1,000 classes"),
        (table(["2024-01-31", "2024-02-01"]), {}, "holds dates"),
        (table("ab"), {"task": "regression"}, "regression needs numbers"),
        (table("ab"), {"task": "regression", "categorical": ("y",)}, "Remove one"),
        (table(["yes", "no"]), {"positive": "yess"}, "not a class of 'y'. Did you mean 'yes'"),
        (table("abc"), {"positive": "a"}, "applies to two classes"),
        (table([0.5, 1, 2]), {"positive": "1"}, "is a regression target"),
    ],
    ids=range(13),
)
def test_refusals(load, content, options, message):
    with pytest.raises(DataError, match=message):
        load(content, **options)
