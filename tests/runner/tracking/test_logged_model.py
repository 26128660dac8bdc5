import json
import subprocess
import sys

import mlflow.pyfunc
import pandas as pd
import pytest
from mlflow.exceptions import MlflowException
from mlflow.pyfunc.scoring_server import invocations

import runner
from tests.support import customers, environment, mlflow_runs

pytestmark = pytest.mark.xdist_group("tracking")
# Stands for an environment made from the requirements. .ci/test_environments.py makes a real one.
WITH_ONLY_ITS_REQUIREMENTS = """
import gc, os, sys
gc.disable()
from importlib.metadata import requires
from packaging.requirements import Requirement

listed = open(sys.argv[1] + "/requirements.txt").read().split()
needed = {Requirement(line).name for line in listed}
needed |= {Requirement(line).name for line in requires("mlflow") if "extra ==" not in line}
modules = {"python-calamine": "python_calamine", "hydra-core": "hydra", "scikit-learn": "sklearn"}
for name in {"numba", "rich", "filelock", "omegaconf", "optuna", *modules} - needed:
    sys.modules[modules.get(name, name)] = None
import mlflow.pyfunc, pandas
sys.path[:] = [place for place in sys.path if not os.path.isdir(place + "/runner/_tracking")]
model = mlflow.pyfunc.load_model(sys.argv[1])
print(model.predict(pandas.read_csv("customers.csv"))["probability_yes"].sum())
print(sys.modules["runner"].__file__)
"""


@pytest.fixture(scope="module")
def logged(made):
    client, runs = mlflow_runs(made.folder / "outputs")
    (model,) = client.search_logged_models([runs[0].info.experiment_id])
    return made.folder, client, model, runner.load(output_dir=made.folder / "outputs")


def served(model, orient, rows):
    """What MLflow's scoring server answers."""
    body = f'{{"dataframe_{orient}": {rows}}}'
    answer = invocations(body, "application/json", model, model.metadata.get_input_schema())
    return pd.DataFrame(json.loads(answer.response)["predictions"])


def latest_model(folder="outputs"):
    client = mlflow_runs(folder)[0]
    everywhere = [experiment.experiment_id for experiment in client.search_experiments()]
    return mlflow.pyfunc.load_model(client.search_logged_models(everywhere)[0].artifact_location)


def test_it_is_linked_to_its_run_metrics_and_data_and_registered(logged):
    _, client, model, run = logged
    source = client.get_run(model.source_run_id)
    assert [output.model_id for output in source.outputs.model_outputs] == [model.model_id]
    (accuracy,) = [metric for metric in model.metrics if metric.key == "accuracy"]
    assert (accuracy.value, accuracy.dataset_name) == (run.summary["accuracy"][0], "customers")
    (version,) = client.search_model_versions()
    assert (version.name, version.run_id) == ("Anne's model", model.source_run_id)
    shown = json.loads(model.tags["mlflow.modelVersions"])  # or the UI says "Not registered"
    assert shown == [{"name": "Anne's model", "version": 1}]
    assert model.name == "customers-logreg-C=1_0001-solver=auto"


def test_loaded_it_takes_raw_rows_and_agrees_with_predict(logged):
    _, _, model, run = logged
    loaded, rows = mlflow.pyfunc.load_model(model.artifact_location), customers(30, seed=1)
    assert rows["spend"].isna().any()
    pd.testing.assert_frame_equal(loaded.predict(rows), run.predict(rows))
    assert loaded.metadata.get_input_schema().input_names() == ["age", "spend", "plan"]
    with open(mlflow.pyfunc.get_model_dependencies(model.artifact_location)) as requirements:
        lines = requirements.read().split()
    assert all("==" in line and "runner" not in line for line in lines)


@pytest.mark.slow
def test_it_loads_without_this_package_or_any_that_it_does_not_require(logged):
    folder, _, model, run = logged
    place = mlflow.artifacts.download_artifacts(model.artifact_location)
    command = [sys.executable, "-c", WITH_ONLY_ITS_REQUIREMENTS, place]
    done = subprocess.run(command, cwd=folder, env=environment(), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    total, source = done.stdout.splitlines()
    assert float(total) == pytest.approx(run.predict(customers())["probability_yes"].sum())
    assert "tabular-runner-" in source


def test_served_it_agrees_with_predict(logged):
    _, _, model, run = logged
    loaded = mlflow.pyfunc.load_model(model.artifact_location)
    rows = customers(30, seed=1).astype({"age": float})
    rows.loc[0, "age"] = 40.5
    for orient in ("records", "split"):
        answer = served(loaded, orient, rows.to_json(orient=orient))
        pd.testing.assert_frame_equal(answer, run.predict(rows))
    with pytest.raises(MlflowException, match="spend") as refused:
        served(loaded, "records", '[{"age": 30, "plan": "plus"}]')
    assert refused.value.get_http_status_code() == 400


def test_a_table_without_a_header_is_taken_by_position_or_by_column_number(copied, cli):
    customers().to_csv("bare.csv", index=False, header=False)
    assert cli("dataset=bare.csv", "dataset.target=4", "split.repeats=2").status == 0
    loaded, rows = latest_model(), pd.read_csv("bare.csv", header=None)
    expected = runner.load().predict(rows)
    for given in (rows, rows[[0, 1, 2, 3]], rows[[1, 2, 3, 4]], rows[[1, 2, 3]].to_numpy()):
        pd.testing.assert_frame_equal(loaded.predict(given), expected)
    shuffled = rows[[3, 0, 2, 1]].to_json(orient="records")
    pd.testing.assert_frame_equal(served(loaded, "records", shuffled), expected)


def test_the_latest_version_and_report_are_those_of_the_latest_run(made, copied, cli):
    client = mlflow_runs(copied)[0]

    def check(versions):
        latest, run = client.get_registered_model("Anne's model").latest_versions[0], runner.load()
        source = client.get_run(latest.run_id)
        assert source.info.run_name == run.info["problems"][0]["saved_model"]
        assert latest.version == versions
        sweep = f"tags.sweep = '{source.data.tags['sweep']}'"
        summary = client.search_runs([source.info.experiment_id], sweep)[0]
        assert summary.data.tags["run"] == run.name
        report = mlflow.artifacts.load_text(f"{summary.info.artifact_uri}/report.md")
        assert report == (run.path / "report.md").read_text("utf-8")

    cli(*made.words, "save_model=logreg C=1 solver=auto")
    check(versions=2)
    cli(*made.words)
    check(versions=3)
    assert "nothing was missing" in cli("sync").text
    check(versions=3)


def test_a_run_that_arrives_late_is_not_taken_for_the_latest(made, copied, cli):
    (early,) = (copied / "runs").iterdir()
    late = ("tracking.experiment=late", "tracking.register=Anne's model")
    client = mlflow_runs(copied)[0]
    client.delete_registered_model("Anne's model")
    extended = [word.replace("3000", "3000,7") for word in made.words[:-2]]
    cli(*extended, *late, "save_model=logreg C=7 solver=auto")
    assert cli("sync", early, late[0]).status == 0
    versions = client.search_model_versions(order_by=["version_number"])
    names = [client.get_run(version.run_id).info.run_name.split()[1] for version in versions]
    assert names == ["C=7", "C=1.0001", "C=7"]
    newest = client.search_runs([client.get_experiment_by_name("late").experiment_id])[0]
    assert (newest.info.run_name[:7], newest.data.tags["run"]) == ("summary", runner.load().name)
