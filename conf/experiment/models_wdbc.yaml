# A grid over three models on wdbc.
dataset: wdbc
sweep:
  model: [logreg, tree, forest]
  C: [0.1, 1, 10, 100]
  depth: [2, 4, null]
  n_estimators: [25, 100]
