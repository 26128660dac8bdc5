# One decision tree.
kind: tree
depth: null
criterion: auto
min_samples_leaf: 1
max_features: all
class_weight: null
