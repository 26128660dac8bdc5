# CatBoost (pip install catboost).
# No setting is listed: it has several names for most, and refuses to be given two of them.
classifier: catboost.CatBoostClassifier
regressor: catboost.CatBoostRegressor
inputs: native
standardize: false
