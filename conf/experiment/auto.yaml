# Find the best model in search.budget seconds: a portfolio, then a search, then an ensemble.
metric: auto
save_model: auto # the ensemble if it is tied with the best, and else the best
split: {scheme: auto, folds: 5, repeats: 3} # at most: many rows or little time get fewer
search: tpe
search.budget: 60
search.ensemble: true
# Tried first, for as long as there is time. A model that proves slow or poor waits for its turns.
search.portfolio:
  - {model: boost, learning_rate: 0.15, subsample: 1}
  - {model: logreg}
  - {model: linreg}
  - {model: logreg, C: 30}
  - {model: linreg, C: 100}
  - {model: mlp, optimizer: shampoo, learning_rate: 0.01, bins: 4, epochs: 16, networks: 1}
  - {model: boost, random_splits: true, leaves: 32, min_samples_leaf: 2, max_features: 0.6}
  - {model: boost, leaves: 8, min_samples_leaf: 3, max_features: 0.25, random_splits: true, prepare.derive: true}
  - {model: boost, subsample: 1, min_samples_leaf: 2, leaf_penalty: 0.1}
  - {model: mlp, optimizer: shampoo, learning_rate: 0.008, layers: 3, bins: 4, epochs: 60}
  - {model: mlp, layers: 1, bins: 4, dropout: 0.35, epochs: 50}
  - {model: boost, leaves: 3, min_samples_leaf: 10}
  - {model: extra_trees}
  - {model: mlp, optimizer: shampoo, bins: 0, epochs: 60}
  - {model: boost, leaves: 64, min_samples_leaf: 10, max_features: 0.6, subsample: 1}
  - {model: boost, random_splits: true, leaves: 8, min_samples_leaf: 3, max_features: 0.5}
  - {model: boost, leaves: 16, max_features: 0.2, prepare.derive: true}
  - {model: mlp}
  - {model: forest}
sweep:
  model: [boost, mlp, logreg, linreg, extra_trees, forest]
  boost.leaves: tag(log,interval(2,128))
  boost.min_samples_leaf: tag(log,interval(2,64))
  boost.max_features: interval(0.1,1)
  boost.random_splits: [false, true]
  boost.subsample: [0.8, 1]
  mlp.optimizer: [adam, shampoo]
  mlp.layers: [1, 2, 3]
  mlp.bins: [0, 4, 8, 24]
  mlp.dropout: interval(0,0.5)
  logreg.C: tag(log,interval(0.01,1000))
  linreg.C: tag(log,interval(0.01,1000))
  forest.min_samples_leaf: [3, 10]
