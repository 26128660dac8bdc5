from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from runner._data.splits import SplitOptions, make_splits
from runner._errors import DataError

RANDOM = SplitOptions("random", repeats=4, test_size=0.35, stratify=True)
KFOLD = SplitOptions("kfold", repeats=2, folds=4, stratify=True)
GROUP = SplitOptions("group", repeats=4, test_size=0.35, column="key")
TIME = SplitOptions("time", repeats=3, test_size=0.35, column="key")
SEEDS = pytest.mark.parametrize("seed", range(8))


def table(seed=0, rows=None):
    random = np.random.default_rng(seed)
    rows = rows or int(random.integers(80, 200))
    return pd.DataFrame(
        {
            "x": random.normal(size=rows),
            "key": random.integers(0, 20, rows),
            "y": random.choice(list("abc"), rows, p=[0.6, 0.25, 0.15]),
        }
    )


def listed(splits):
    return [split.test.tolist() for split in splits]


@SEEDS
def test_random_splits_keep_each_class_share(load, seed):
    dataset = load(table(seed))
    rows = len(dataset.target)
    for split in make_splits(dataset, RANDOM, seed):
        assert sorted([*split.train, *split.test]) == list(range(rows))
        assert len(split.test) == -(-rows * 35 // 100)
        fair = np.bincount(dataset.target) * len(split.test) / rows
        assert abs(np.bincount(dataset.target[split.test]) - fair).max() < 1


def test_unstratified_splits_ignore_the_target(load):
    options, frame = replace(RANDOM, stratify=False), table()
    one, other = load(frame), load(frame.assign(y=frame.y.to_numpy()[::-1]))
    assert listed(make_splits(one, options, 0)) == listed(make_splits(other, options, 0))
    assert listed(make_splits(one, RANDOM, 0)) != listed(make_splits(other, RANDOM, 0))


def test_every_row_is_as_likely_to_be_tested(load):
    splits = make_splits(load(table(rows=60)), replace(RANDOM, repeats=1000), 0)
    shares = np.bincount(np.concatenate(listed(splits))) / 1000
    assert abs(shares - 0.35).max() < 0.1


@pytest.mark.parametrize("options", [RANDOM, KFOLD, GROUP])
def test_a_split_depends_on_the_seed_and_its_number_alone(load, options):
    dataset = load(table(), split=options)
    splits = listed(make_splits(dataset, options, 1))
    assert listed(make_splits(dataset, replace(options, repeats=9), 1))[: len(splits)] == splits
    others = listed(make_splits(dataset, options, 2))
    assert len(set(map(tuple, splits + others))) == 2 * len(splits)


@SEEDS
def test_kfold_tests_each_row_once_a_repeat(load, seed):
    dataset = load(table(seed))
    tests = listed(make_splits(dataset, KFOLD, seed))
    for folds in (tests[:4], tests[4:]):
        assert sorted(np.concatenate(folds)) == list(range(len(dataset.target)))
        counts = np.array([np.bincount(dataset.target[fold]) for fold in folds])
        assert np.ptp(counts, axis=0).max() <= 1
        assert np.ptp(counts.sum(axis=1)) <= 1


def test_regression_is_stratified_on_bands_of_rank(load):
    frame = table(rows=200).assign(y=np.random.default_rng(1).lognormal(size=200))
    deciles = pd.qcut(frame.y, 10, labels=False).to_numpy()
    for split in make_splits(load(frame), RANDOM, 0):
        assert np.bincount(deciles[split.test]).tolist() == [7] * 10


@pytest.mark.parametrize("options", [RANDOM, replace(RANDOM, stratify=False), KFOLD])
def test_the_only_row_of_a_class_stays_in_training(load, options):
    frame = table()
    frame.loc[5, "y"] = "rare"
    assert all(5 in split.train for split in make_splits(load(frame), options, 0))


@SEEDS
def test_groups_stay_whole(load, seed):
    frame = table(seed)
    dataset = load(frame, split=GROUP)
    assert dataset.schema.input_columns == ("x",)
    for split in make_splits(dataset, GROUP, seed):
        trained, tested = set(frame.key[split.train]), set(frame.key[split.test])
        assert not trained & tested
        assert (len(tested), len(split.train) + len(split.test)) == (7, len(frame))


@SEEDS
def test_time_trains_on_all_of_the_past_and_nothing_else(load, seed):
    frame = table(seed)
    days = pd.Timestamp("2023-12-20") + pd.to_timedelta(frame.key, "D")
    dataset = load(frame.assign(key=days.dt.strftime("%d/%m/%Y")), split=TIME)
    splits = make_splits(dataset, TIME, seed)
    for split in splits:
        assert split.train.tolist() == frame.index[days < days[split.test].min()].tolist()
    tested = np.concatenate(listed(splits))
    assert sorted([*splits[0].train, *tested]) == list(range(len(frame)))
    assert len(splits) == 3
    assert 0.35 <= len(tested) / len(frame) < 0.47


@pytest.mark.parametrize(
    ("options", "change", "message"),
    [
        (replace(RANDOM, test_size=0.999), {}, "leaves nothing to train on"),
        (replace(KFOLD, folds=500), {}, "split.folds=500 is more than the 30 rows"),
        (replace(TIME, repeats=15), {}, "too few for 15 test windows"),
        (replace(GROUP, column="y"), {}, "dataset.target and split.column both name"),
        (GROUP, {"key": 1}, "same group"),
        (GROUP, {"key": ["a", "b", None] * 10}, "no value in row 3"),
        (TIME, {"key": ["early", "late"] * 15}, "needs dates or numbers"),
    ],
)
def test_refusals(load, options, change, message):
    with pytest.raises(DataError, match=message):
        make_splits(load(table(rows=30).assign(**change), split=options), options, 0)


TRAINING = "x,kind,y\n1,a,no\n5,b,yes\n2,a,no\n4,b,yes\n"


@pytest.fixture
def hold_out(load, write):
    def load_both(content):
        options = SplitOptions("holdout", test_path=str(write(content, "test.txt")))
        dataset = load(TRAINING, split=options)
        return dataset, make_splits(dataset, options, 0)

    return load_both


def test_holdout_reads_the_second_file_under_the_first_schema(load, hold_out):
    dataset, (split,) = hold_out("Y;kind;x\nyes.;b;7,5\n;a;1\nno;c;8\n")
    assert dataset.schema == load(TRAINING).schema
    assert (split.train.tolist(), split.test.tolist()) == ([0, 1, 2, 3], [4, 5])
    np.testing.assert_array_equal(dataset.features[4:], [[7.5, 1], [8, np.nan]])
    assert dataset.target[4:].tolist() == [1, 0]
    phrases = ("read 'yes.' as 'yes'", "Left out 1 row")
    assert all(phrase in text for phrase, text in zip(phrases, dataset.warnings, strict=True))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("x,kind\n1,a\n", "no values for the target 'y'"),
        ("x,kind,y\n1,a,maybe\n", "'maybe' in line 2 of test.txt, a class that the training"),
        ("x,y\n1,no\n", "lacks a column that the model needs: 'kind'"),
    ],
)
def test_holdout_refusals(hold_out, content, message):
    with pytest.raises(DataError, match=message):
        hold_out(content)
