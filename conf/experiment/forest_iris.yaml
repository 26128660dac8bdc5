# Five bagged trees that vote on iris.
model: forest
dataset: iris
n_estimators: 5
depth: 3
criterion: entropy
max_features: all
voting: hard
split:
  test_size: 0.25
