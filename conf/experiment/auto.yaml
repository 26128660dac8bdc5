# Find the best model in search.budget seconds: a portfolio, then a search, then an ensemble.
metric: auto
save_model: best
split: {scheme: kfold, folds: 5, repeats: 3} # at most: many rows or little time get fewer
search: tpe
search.budget: 60
search.ensemble: true
# Tried first, in this order, for as long as there is time.
search.portfolio:
  - {model: logreg}
  - {model: linreg}
  - {model: boost}
  - {model: mlp}
  - {model: extra_trees}
  - {model: boost, leaves: 4}
  - {model: boost, random_splits: true}
  - {model: mlp, bins: 0}
  - {model: forest}
sweep:
  model: [boost, mlp, logreg, linreg, extra_trees, forest]
  boost.leaves: tag(log,interval(2,128))
  boost.min_samples_leaf: tag(log,interval(2,64))
  boost.max_features: interval(0.1,1)
  boost.random_splits: [false, true]
  mlp.bins: [0, 8]
  mlp.dropout: interval(0,0.5)
  logreg.C: tag(log,interval(0.01,1000))
  linreg.C: tag(log,interval(0.01,1000))
