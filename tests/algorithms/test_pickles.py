"""One of each estimator, as release 1.1.0 pickled them. Every later release must open the file."""

import pickle

import numpy as np
import pytest
from sklearn.base import clone

from tests.support import ROOT

FILE = ROOT / "tests" / "fixtures" / "release-1.1.0-estimators.pickle"


def outputs(estimator, X):
    return getattr(estimator, "predict_proba", estimator.predict)(X)


@pytest.mark.parametrize("position", range(10))
def test_a_pickled_estimator_predicts_what_it_did_and_is_fitted_alike(position):
    estimator, X, y, expected = pickle.loads(FILE.read_bytes())[position]
    np.testing.assert_allclose(outputs(estimator, X), expected, rtol=1e-12)
    np.testing.assert_allclose(outputs(clone(estimator).fit(X, y), X), expected, atol=1e-6)
