"""The tests across data sets and the association of columns, against scipy."""

from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from runner._evaluation.association import associations, related_sets
from runner._evaluation.ranks import compare_ranks, datasets_needed, holm


def test_friedman_and_wilcoxon_equal_scipy():
    merits = np.random.default_rng(0).uniform(0, 30, (16, 4)) + np.array([0, 25, 2, 22])
    found = compare_ranks(merits, np.zeros(16, bool))
    friedman = stats.friedmanchisquare(*merits.T)
    assert (found.friedman_statistic, found.friedman_p) == pytest.approx(tuple(friedman))
    np.testing.assert_allclose(found.mean_ranks, stats.rankdata(-merits, axis=1).mean(axis=0))
    pairs = list(combinations(range(4), 2))
    raw = np.array([stats.wilcoxon(merits[:, a], merits[:, b]).pvalue for a, b in pairs])
    np.testing.assert_allclose([found.p_values[pair] for pair in pairs], holm(raw))
    assert found.verdicts == ["worse", "best", "worse", "tied"]
    assert found.cliques() == [(0, 1), (2, 3)]
    # The studentized range of four means, over the root of two, is tabulated as 2.569.
    assert found.critical_difference == pytest.approx(2.569 * (20 / 96) ** 0.5, abs=1e-3)


def test_equal_scores_are_treated_as_scipy_treats_them():
    merits = np.random.default_rng(0).integers(4, size=(8, 3)) + np.array([0, 1, 2.0])
    found = compare_ranks(merits, np.zeros(8, bool))
    assert found.friedman_p == pytest.approx(stats.friedmanchisquare(*merits.T).pvalue)
    pair = compare_ranks(merits[:, :2], np.zeros(8, bool))
    assert pair.p_values[0, 1] == pytest.approx(stats.wilcoxon(*merits.T[:2]).pvalue)
    assert compare_ranks(np.ones((8, 2)), np.zeros(8, bool)).verdicts == ["best", "tied"]


def test_holm_by_hand():
    np.testing.assert_allclose(holm(np.array([0.04, 0.01, 0.03, 0.6])), [0.09, 0.04, 0.09, 0.6])


@pytest.mark.parametrize("candidates", [2, 3, 5])
def test_the_data_sets_needed_are_the_fewest_on_which_a_constant_winner_is_found(candidates):
    needed = datasets_needed(candidates)
    merits = np.outer(np.arange(1, needed + 1), np.arange(candidates)) * 1.0
    assert "worse" in compare_ranks(merits, np.zeros(needed, bool)).verdicts
    assert "worse" not in compare_ranks(merits[1:], np.zeros(needed - 1, bool)).verdicts


def test_the_units_of_a_data_set_change_nothing():
    errors = np.random.default_rng(1).uniform(1, 2, (9, 3))
    scaled = errors * 10.0 ** np.arange(-12, 15, 3)[:, None]
    ours, theirs = (compare_ranks(-each, np.ones(9, bool)) for each in (errors, scaled))
    np.testing.assert_allclose(ours.p_values, theirs.p_values)


def test_associations_are_spearman_and_cramer():
    rng = np.random.default_rng(0)
    x = rng.normal(size=3000)
    noisy = x + 0.3 * rng.normal(size=3000)
    band, other = np.digitize(x, [-1, 0, 1]), np.digitize(noisy, [-0.5, 0.5])
    table = np.column_stack([x, np.exp(noisy), band, other, rng.integers(9, size=3000), x * 0])
    found = associations(table, np.array([0, 0, 1, 1, 1, 0], bool))
    assert found[0, 1] == pytest.approx(stats.spearmanr(x, noisy).statistic, abs=2e-3)
    counts = stats.contingency.crosstab(band, other).count
    assert found[2, 3] == pytest.approx(stats.contingency.association(counts), abs=2e-3)
    assert related_sets(found) == [[0, 1, 2, 3]]
