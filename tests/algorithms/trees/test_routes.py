"""Each fast route, forced, against the plain one."""

import numpy as np
import pytest
from scipy.stats import rankdata

from algorithms._trees import fitting, junctions, prediction
from algorithms._trees.layout import Routes
from algorithms._trees.ranks import rank_columns
from tests.algorithms.trees.cases import assert_same_forest, grow, random_case

ALWAYS = 2**30
# Wide ranks as bins, put in order row by row, with every drawn feature searched.
PLAIN = Routes(
    narrow_ranks=0,
    direct_span=ALWAYS,
    direct_span_per_row=0,
    table_cells=0,
    table_cells_per_row=0,
    small_rows=0,
    small_rows_per_lane=0,
    most_together_ranks=0,
    shortcuts=False,
)
FORCED = {
    "narrow ranks": PLAIN._replace(narrow_ranks=2**16),
    "bitmap": PLAIN._replace(direct_span=0),
    "table": PLAIN._replace(table_cells=ALWAYS),
    "tallied at once": PLAIN._replace(narrow_ranks=2**16, table_cells=ALWAYS),
    "small nodes": PLAIN._replace(small_rows=400),
    "tallied together": PLAIN._replace(narrow_ranks=2**16, most_together_ranks=ALWAYS),
    "shortcuts": PLAIN._replace(shortcuts=True),
    "as shipped": Routes(),
}


@pytest.mark.parametrize("route", FORCED)
def test_each_route_grows_the_plain_route_s_trees(monkeypatch, route):
    for seed in range(60):
        case = random_case(seed, 400, copies=1 + seed // 30)
        monkeypatch.setattr(fitting, "ROUTES", PLAIN)
        plain = case.grow()
        monkeypatch.setattr(fitting, "ROUTES", FORCED[route])
        assert_same_forest(case.grow(), plain)


def test_many_distinct_values_need_wide_ranks_and_several_bitmap_rounds(monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(70_000, 2))
    y = X[:, 0] + rng.normal(size=len(X))
    how = {"n_classes": 0, "max_features": 1, "max_depth": 11}
    shipped = grow(X, y, **how)
    monkeypatch.setattr(fitting, "ROUTES", PLAIN)
    assert_same_forest(shipped, grow(X, y, **how))


@pytest.mark.parametrize("n_rows", [1, 2, 50, 3000])
@pytest.mark.parametrize("narrow_ranks", [0, 2**16])
def test_ranks_are_scipy_s(n_rows, narrow_ranks):
    rng = np.random.default_rng(n_rows)
    odd = [0.0, -0.0, 5e-324, -5e-324, np.inf, -np.inf, np.nan, -np.nan, 1.7e308, -1.7e308]
    X = np.column_stack(
        [
            rng.normal(size=n_rows),
            rng.integers(-9, 9, n_rows),
            1 + rng.integers(0, 40, n_rows) * np.finfo(float).eps,
            rng.choice(odd, n_rows),
            np.full(n_rows, np.nan),
        ]
    )
    ranks = rank_columns(X, np.zeros(5, bool), Routes(narrow_ranks=narrow_ranks), threads=2)
    for feature, column in enumerate(X.T):
        present = ~np.isnan(column)
        expected = np.full(n_rows, len(set(column[present])))
        assert ranks.missing_rank[feature] == expected[0]
        expected[present] = rankdata(column[present], "dense") - 1
        assert ranks.is_complete[feature] == present.all()
        np.testing.assert_array_equal(
            (ranks.narrow if narrow_ranks else ranks.wide)[feature], expected
        )


@pytest.mark.parametrize("distinct", [2**16 - 1, 2**16])
def test_the_missing_rank_fits_at_the_edge_of_narrow_ranks(distinct):
    X = np.append(np.arange(float(distinct)), np.nan)[:, None]
    ranks = rank_columns(X, np.zeros(1, bool), Routes(), threads=1)
    assert (ranks.narrow if ranks.is_narrow[0] else ranks.wide)[0, -1] == distinct


def test_batches_of_any_length_give_the_same_forest(monkeypatch):
    case = random_case(4, 150)
    whole = case.grow(n_trees=40)
    monkeypatch.setattr(fitting, "_ROWS_PER_CALL", 1)
    assert_same_forest(case.grow(n_trees=40), whole)


def test_a_tree_whose_values_outgrow_their_room_is_grown_again():
    y = np.arange(300)  # the nodes of each level hold 300 class shares between them
    X = np.random.default_rng(0).normal(size=(300, 2))
    forest = grow(X, y, n_classes=300, criterion="gini")
    assert forest.batches[0].inner_value.size > 4 * 599 + 301
    np.testing.assert_array_equal(forest.predict(X), np.eye(300))


@pytest.mark.parametrize("seed", [0, 6, 18])
def test_rows_without_missing_values_are_predicted_alike_beside_one_with(seed):
    case = random_case(seed, 200)
    forest, with_gap = case.grow(max_depth=None), np.vstack([case.X, np.full(6, np.nan)])
    for depths in [None], [1, None], [4, 7], [5, 6, 10]:
        np.testing.assert_array_equal(
            forest.predict_grid(with_gap, depths, [2])[:, :, :-1],
            forest.predict_grid(case.X, depths, [2]),
        )


@pytest.mark.parametrize("seed", range(5))
def test_blocks_groves_and_dense_payouts_do_not_change_a_prediction(monkeypatch, seed):
    case = random_case(seed, 1000)
    how, grid = {"n_trees": 4, "bootstrap": True}, ([2, 7, None], [1, 4])
    expected = case.grow(**how).predict_training_grid(case.X, *grid)
    monkeypatch.setattr(prediction, "BLOCK_ROWS", 13)
    monkeypatch.setattr(prediction, "GROVE_NODES", 1)
    monkeypatch.setattr(junctions, "DENSE_OUTPUTS", 1)
    monkeypatch.setattr(fitting, "_ROWS_PER_CALL", 3000)
    np.testing.assert_array_equal(case.grow(**how).predict_training_grid(case.X, *grid), expected)
