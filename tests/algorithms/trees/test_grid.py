"""One fit serves a grid of depths and sizes, exactly."""

import numpy as np
import pytest

from tests.algorithms.trees import oracle
from tests.algorithms.trees.cases import assert_same_forest, random_case

DEPTHS, SIZES = [1, 2, 5, 8, None], [1, 3, 7]


@pytest.mark.parametrize("seed", range(15))
def test_each_cell_equals_a_separate_fit(seed):
    case, new_rows = random_case(seed, 300), random_case(seed + 1, 50).X
    how = {"voting": ["soft", "hard"][seed // 5 % 2]}
    threads = 1 + seed % 4
    shared = case.grow(n_trees=7, max_depth=None, bootstrap=True, threads=threads)
    predicted = shared.predict_grid(new_rows, DEPTHS, SIZES, threads=threads, **how)
    trained, left_out = shared.predict_training_grid(case.X, DEPTHS, SIZES, threads=threads, **how)
    importances = shared.importances_grid(DEPTHS, SIZES)
    for d, s in np.ndindex(len(DEPTHS), len(SIZES)):
        alone = case.grow(n_trees=SIZES[s], max_depth=DEPTHS[d], bootstrap=True)
        whole = [None], [SIZES[s]]
        np.testing.assert_array_equal(predicted[d, s], alone.predict(new_rows, **how))
        np.testing.assert_array_equal(trained[d, s], alone.predict(case.X, **how))
        np.testing.assert_array_equal(
            left_out[d, s], alone.predict_training_grid(case.X, *whole, **how)[1][0, 0]
        )
        np.testing.assert_array_equal(importances[d, s], alone.importances_grid(*whole)[0, 0])
        np.testing.assert_array_equal(shared.oob_shares[: SIZES[s]], alone.oob_shares)


@pytest.mark.parametrize("threads", [2, 3, 16])
def test_threads_do_not_change_the_forest(threads):
    for seed in range(5):
        case = random_case(seed, 300)
        assert_same_forest(case.grow(n_trees=11, threads=threads), case.grow(n_trees=11))


@pytest.mark.parametrize("seed", range(15))
def test_predictions_are_means_and_votes_of_the_stored_trees(seed):
    case = random_case(seed, 100)
    forest = case.grow(n_trees=4, bootstrap=True)
    by_tree = oracle.predict_from_arrays(dict(forest.to_arrays()), case.X)
    left_out = np.array([oracle.sample_draws(seed, tree, 100) == 0 for tree in range(4)])
    np.testing.assert_array_equal(forest.oob_shares, left_out.mean(axis=1))
    assert not left_out.any(axis=0).all()

    votes = np.eye(forest.n_outputs)[by_tree.argmax(axis=2)] if forest.n_classes else by_tree
    for voting, outputs in ("soft", by_tree), ("hard", votes):
        trained, out_of_bag = forest.predict_training_grid(case.X, [None], [4], voting=voting)
        with np.errstate(invalid="ignore"):
            expected = (outputs * left_out[..., None]).sum(axis=0) / left_out.sum(axis=0)[:, None]
        np.testing.assert_allclose(trained[0, 0], outputs.mean(axis=0), atol=1e-12)
        np.testing.assert_allclose(out_of_bag[0, 0], expected, atol=1e-12)


@pytest.mark.parametrize("seed", range(5))
def test_a_row_s_prediction_does_not_depend_on_the_other_rows(seed):
    case = random_case(seed, 60)
    forest = case.grow(n_trees=5)
    one_by_one = np.vstack([forest.predict(row[None]) for row in case.X])
    np.testing.assert_array_equal(forest.predict(case.X), one_by_one)
    assert forest.predict(case.X[:0]).shape == (0, forest.n_outputs)


@pytest.mark.parametrize(
    ("depths", "sizes", "message"),
    [
        ([None, 2], [1], "depths must be an ascending"),
        ([2], [2, 1], "sizes must be an ascending"),
        ([], [1], "at least one entry"),
        ([2], [3], "has 2 trees"),
        ([2], [0], "size must be"),
    ],
)
def test_a_wrong_grid_is_refused(depths, sizes, message):
    case = random_case(0, 20)
    with pytest.raises(ValueError, match=message):
        case.grow().predict_grid(case.X, depths, sizes)


def test_rows_of_the_wrong_shape_are_refused():
    case = random_case(0, 20)
    forest = case.grow(bootstrap=True)
    with pytest.raises(ValueError, match="6 columns"):
        forest.predict(case.X[:, :5])
    with pytest.raises(ValueError, match="grew on 20"):
        forest.predict_training_grid(np.tile(case.X, (2, 1)), [None], [1])
