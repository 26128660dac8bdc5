# scikit-learn's histogram boosting.
classifier: sklearn.ensemble.HistGradientBoostingClassifier
regressor: sklearn.ensemble.HistGradientBoostingRegressor
inputs: native
learning_rate: 0.1
max_iter: 100
max_leaf_nodes: 31
