"""What a careful user writes with Hydra, scikit-learn and MLflow. It has no report or model."""

import time

import hydra
from hydra.core.config_store import ConfigStore
from mlflow import MlflowClient
from mlflow.entities import Metric, Param
from omegaconf import DictConfig
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedShuffleSplit, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

SCORERS = ["accuracy", "precision", "recall", "f1", "roc_auc", "neg_log_loss"]
DEFAULTS = {"model": "logreg", "C": 1.0, "depth": None, "n_estimators": 100, "seed": 0, "jobs": 1}
ConfigStore.instance().store("config", DEFAULTS)


@hydra.main(config_name="config", version_base="1.3")
def main(config: DictConfig) -> None:
    features, target = load_breast_cancer(return_X_y=True)
    if config.model == "logreg":
        model = make_pipeline(StandardScaler(), LogisticRegression(C=1 / config.C, max_iter=1000))
    else:
        model = RandomForestClassifier(
            config.n_estimators, criterion="entropy", max_depth=config.depth, random_state=0
        )
    splits = StratifiedShuffleSplit(20, test_size=0.35, random_state=config.seed)
    scores = cross_validate(model, features, target, cv=splits, scoring=SCORERS, n_jobs=config.jobs)
    now = int(time.time() * 1000)
    metrics = [Metric(name, scores[f"test_{name}"].mean(), now, 0) for name in SCORERS]
    metrics += [Metric(f"{name}_std", scores[f"test_{name}"].std(), now, 0) for name in SCORERS]
    client = MlflowClient("sqlite:///usual.db")
    run_id = client.create_run("0").info.run_id
    client.log_batch(
        run_id, metrics, [Param(str(key), str(value)) for key, value in config.items()]
    )
    client.set_terminated(run_id)
    print(f"accuracy {metrics[0].value:.4f}")


if __name__ == "__main__":
    main()
