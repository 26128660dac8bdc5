# Gradient boosting.
kind: boost
n_estimators: auto
learning_rate: 0.05
leaves: 24
depth: null
min_samples_leaf: 5
max_features: 0.3
subsample: 0.8
leaf_penalty: 1
random_splits: false
class_weight: null
loss: auto
power: null
