# LightGBM (pip install lightgbm).
classifier: lightgbm.LGBMClassifier
regressor: lightgbm.LGBMRegressor
inputs: native
standardize: false
n_estimators: 100
learning_rate: 0.1
num_leaves: 31
# Its classes take these without naming them, so they are keys only if they are listed.
max_bin: 255
extra_trees: false
