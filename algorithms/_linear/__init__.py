"""Linear and logistic regression: their objectives, solvers and estimators."""
