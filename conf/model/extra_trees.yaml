# Extra trees: a forest with random thresholds, each tree grown on all the rows.
kind: extra_trees
depth: null
n_estimators: 100
criterion: auto
min_samples_leaf: 1
max_features: auto
voting: soft
class_weight: null
