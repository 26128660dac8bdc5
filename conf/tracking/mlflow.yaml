# Log to MLflow.
kind: mlflow
uri: null
experiment: tabular-runner
register: null
