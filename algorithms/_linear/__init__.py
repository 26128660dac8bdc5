"""Logistic regression: the objective, its solvers and the estimator."""
