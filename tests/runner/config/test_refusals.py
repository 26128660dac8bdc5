import pytest

from tests.support import write


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("model=forest C=1", ["C=1", "model=logreg"]),
        ("C=-1", ["C=-1", "at least 0"]),
        ("C=abc", ["C=abc", "number"]),
        ("C=nan", ["C=nan"]),
        ("C=", ["C="]),
        ("C=1,2,-3 -m", ["C=-3"]),
        ("solver=newton alpha=0.1", ["alpha=0.1", "solver=gd"]),
        ("solver=newtn", ["Did you mean 'newton'"]),
        ("C=0.1,1", ["C=0.1,1", "-m"]),
        ("model=tree max_depth=3", ["max_depth=3", "Did you mean 'depth'"]),
        ("model=tree +depht=3", ["depht=3", "Did you mean 'depth'"]),
        ("model=tree n_estimators=3", ["model=forest"]),
        ("model=tree depth=2.5", ["whole number"]),
        ("model=forrest", ["Did you mean 'forest'"]),
        ("dataset.targt=1", ["Did you mean 'dataset.target'"]),
        ("repeats=3", ["Did you mean 'split.repeats'"]),
        ("split=random split.folds=3", ["split=kfold"]),
        ("split=group", ["split.column"]),
        ("split.test_size=35", ["between 0 and 1"]),
        ("engine.address=x", ["engine=dask"]),
        ("tracking=none tracking.uri=http://127.0.0.1:1", ["tracking=mlflow"]),
        ("tracking.uri=somewhere", ["sqlite:///"]),
        ("tracking.register=a/b", ["no / or :"]),
        ("metric=accuracy,f1 -m", ["cannot be swept"]),
        ("metric=rmse", ["does not suit classification"]),
        ("model=forest criterion=mse", ["criterion=mse", "entropy"]),
        ("model=forest max_features=31", ["30 features"]),
        ("dataset=diabetes model=logreg", ["model=logreg cannot do regression"]),
        ("class_weight={malign:2}", ["Did you mean 'malignant'"]),
        ("save_model=nonsense", ["save_model=nonsense", "recommended"]),
        ("hydra.run.dir=x", ["output_dir"]),
        ("hydra/launcher=joblib", ["engine="]),
        ("hydra.job.env_set.A=1", ["hydra.mode"]),
        ("C=interval(0,1) -m", ["range("]),
        ("C=range(1,100000000) -m", ["99,999,999", "10,000"]),
        ("C=range(1,200) tol=range(1,200) -m", ["39,601 candidates"]),
        ("C=0.1，1 -m", ["plain commas"]),
        ("model=hist_gb learning_rate=-1", ["learning_rate", "-1"]),
        ("model=hist_gb learning_rat=1", ["Did you mean 'learning_rate'"]),
        ("data.csv", ["dataset=data.csv"]),
        ("--config-dir absent", ["no such folder"]),
        ("--config-name absent", ["absent.yaml"]),
        ("--unknown", ["--unknown"]),
        ("repot latest", ["Did you mean 'report'"]),
        ("report latest", ["no finished run"]),
        ("report latest seed=1", ["report has no key 'seed'"]),
        ("compare latest", ["RUN RUN"]),
        ("ui", ["no MLflow store"]),
    ],
)
def test_a_bad_request_is_explained_and_writes_nothing(cli, here, text, said):
    done = cli(*text.split())
    assert done.status == 2
    assert [part for part in said if part not in done.text] == [], done.text
    assert list(here.iterdir()) == []


@pytest.mark.parametrize(
    ("file", "content", "said"),
    [
        ("experiment", "model: tree\ndepht: 3\n", "Did you mean 'depth'"),
        ("experiment", "split:\n  repeets: 3\n", "Did you mean 'split.repeats'"),
        ("experiment", "C: [1\n", "Cannot read experiment/mine.yaml"),
        ("experiment", "- 1\n- 2\n", "mine"),
        ("experiment", "hydra:\n  run:\n    dir: x\n", "output_dir"),
        ("experiment", "C: ${oc.env:SURELY_NOT_SET}\n", "SURELY_NOT_SET"),
        ("model", "kind: tree\nC: 3\n", "not one of its keys"),
        ("model", "depth: 3\n", "does not say what it is"),
        ("model", "classifier: no.such.Class\n", "Cannot import"),
        ("model", "classifier: pathlib.Path\n", "not an estimator"),
        ("dataset", "path: a.csv\ntarget: no\n", "in quotes"),
    ],
)
def test_yaml_is_checked_like_arguments(cli, file, content, said):
    write(f"conf/{file}/mine.yaml", content)
    done = cli(f"{file}=mine", "--config-dir", "conf")
    assert done.status == 2
    assert said in done.text


def test_a_conf_folder_that_was_not_named_is_pointed_out(cli):
    write("conf/model/mine.yaml", "kind: tree\n")
    assert "--config-dir conf" in cli("model=mine").text
    assert "--config-dir conf" not in cli("--dry-run").text
    write("conf/model/logreg.yaml", "C: 3\n")
    assert "--config-dir conf" in cli("--dry-run").text


def test_a_key_given_twice_is_not_replaced_in_silence(cli):
    assert "C is given twice" in cli("C=1", "C=2", "--dry-run").text
