defaults:
  - _self_
  - dataset: wdbc
  - model: logreg
  - split: random
  - engine: local
  - tracking: mlflow
  - experiment: null

seed: 0
standardize: true
metric: null
margin: 0.01
save_model: recommended
output_dir: outputs
cache: true
