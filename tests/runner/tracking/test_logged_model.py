import json
import subprocess
import sys
from urllib.error import HTTPError

import mlflow.pyfunc
import pandas as pd
import pytest

import runner
from tests.support import (
    answers,
    customers,
    customers_file,
    environment,
    fetch,
    free_port,
    mlflow_runs,
    program,
    running,
    wait_until,
)

pytestmark = pytest.mark.xdist_group("logged model")
WITHOUT_THE_PACKAGE = """
import sys, mlflow.pyfunc, pandas
sys.path[:] = [place for place in sys.path if place != sys.argv[2]]
model = mlflow.pyfunc.load_model(sys.argv[1])
print(model.predict(pandas.read_csv("customers.csv"))["probability_yes"].sum())
print(sys.modules["runner"].__file__)
"""


@pytest.fixture(scope="module")
def logged(tmp_path_factory):
    folder = tmp_path_factory.mktemp("logged")
    data = customers_file(folder / "customers.csv")
    done = program(*data, "split.repeats=2", "tracking.register=churn model", cwd=folder)
    assert (done.status, "did not get" in done.text) == (0, False), done.text
    client, runs = mlflow_runs(folder / "outputs")
    (model,) = client.search_logged_models([runs[0].info.experiment_id])
    return folder, client, model, runner.load(output_dir=folder / "outputs")


def test_it_is_linked_to_its_run_metrics_and_data_and_registered(logged):
    _, client, model, run = logged
    source = client.get_run(model.source_run_id)
    assert [output.model_id for output in source.outputs.model_outputs] == [model.model_id]
    (accuracy,) = [metric for metric in model.metrics if metric.key == "accuracy"]
    assert (accuracy.value, accuracy.dataset_name) == (run.summary["accuracy"][0], "customers")
    (version,) = client.search_model_versions()
    assert {path.name for path in logged[0].iterdir()} == {"customers.csv", "outputs"}
    assert (version.name, version.run_id) == ("churn model", model.source_run_id)


def test_loaded_it_takes_raw_rows_and_agrees_with_predict(logged):
    _, _, model, run = logged
    loaded, rows = mlflow.pyfunc.load_model(model.artifact_location), customers(30, seed=1)
    assert rows["spend"].isna().any()
    pd.testing.assert_frame_equal(loaded.predict(rows), run.predict(rows))
    assert loaded.metadata.get_input_schema().input_names() == ["age", "spend", "plan"]
    with open(mlflow.pyfunc.get_model_dependencies(model.artifact_location)) as requirements:
        lines = requirements.read().split()
    assert all("==" in line and "runner" not in line for line in lines)


def test_it_loads_where_this_package_is_not_installed(logged):
    folder, _, model, run = logged
    words = [model.artifact_location, environment()["PYTHONPATH"]]
    command = [sys.executable, "-c", WITHOUT_THE_PACKAGE, *words]
    done = subprocess.run(command, cwd=folder, env=environment(), capture_output=True, text=True)
    total, source = done.stdout.splitlines()
    assert float(total) == pytest.approx(run.predict(customers())["probability_yes"].sum())
    if "site-packages" in source:
        pytest.skip("this package is installed in the environment")
    assert "tabular-runner-" in source


def test_served_it_agrees_with_predict(logged):
    folder, _, model, run = logged
    port, rows = free_port(), customers(30, seed=1).astype({"age": float})
    rows.loc[0, "age"] = 40.5
    words = ("models", "serve", "-m", model.artifact_location, "--env-manager", "local")
    with running(*words, "--host", "127.0.0.1", "--port", port, module="mlflow", cwd=folder):
        wait_until(lambda: answers(f"http://127.0.0.1:{port}/ping"))
        address = f"http://127.0.0.1:{port}/invocations"
        for orient in ("records", "split"):
            body = f'{{"dataframe_{orient}": {rows.to_json(orient=orient)}}}'
            served = pd.DataFrame(json.loads(fetch(address, body))["predictions"])
            pd.testing.assert_frame_equal(served, run.predict(rows))
        with pytest.raises(HTTPError) as refused:
            fetch(address, '{"dataframe_records": [{"age": 30, "plan": "plus"}]}')
        assert refused.value.code == 400
        assert "spend" in refused.value.read().decode()
