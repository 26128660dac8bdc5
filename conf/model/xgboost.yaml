# XGBoost (pip install xgboost).
classifier: xgboost.XGBClassifier
regressor: xgboost.XGBRegressor
inputs: native
standardize: false
n_estimators: 100
learning_rate: 0.3
max_depth: 6
