defaults:
  - _self_
  - dataset: wdbc
  - model: logreg
  - split: auto
  - search: grid
  - engine: local
  - tracking: mlflow
  - experiment: null

seed: 0
standardize: true
metric: null
margin: null
save_model: recommended
output_dir: outputs
cache: true
run_name: null
metrics: null
tags: null
prepare:
  without: null
  train_share: 1
  log_target: false
  monotone: null
  derive: false
  top: null
  step: null
decision:
  threshold: null
  calibrate: false
  costs: null
  top: null
  quantile: null
explain:
  importance: true
  by: null
