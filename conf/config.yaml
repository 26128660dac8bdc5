defaults:
  - _self_
  - dataset: wdbc
  - model: logreg
  - split: random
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
prepare:
  without: null
  train_share: 1
  log_target: false
decision:
  threshold: null
  calibrate: false
  costs: null
  top: null
explain:
  importance: true
