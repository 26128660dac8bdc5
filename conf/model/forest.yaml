# A random forest.
kind: forest
depth: null
n_estimators: 100
criterion: auto
min_samples_leaf: 1
max_features: auto
voting: soft
class_weight: null
