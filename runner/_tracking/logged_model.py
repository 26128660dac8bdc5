"""A Run's saved model as an MLflow pyfunc model."""

import io
import tempfile
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path
from typing import Any

import mlflow.pyfunc
from mlflow.entities import LoggedModelOutput, Metric
from mlflow.models import Model, ModelSignature
from mlflow.types import ColSpec, Schema
from mlflow.types.schema import AnyType

from runner._config.groups import SHIPPED
from runner._runs.model_files import ModelRecord, read_model_record
from runner._runs.provenance import installed_version
from runner._runs.record import ProblemRecord, RunRecord
from runner._tracking.connection import KEY_TAG, Connection, unless_it_exists
from runner._tracking.entries import dataset_input, defined

_ROOT = Path(__file__).parents[2]
_LOADER = Path(__file__).with_name("tabular_runner_model.py")
_ALWAYS_NEEDED = (
    "mlflow",
    "numpy",
    "pandas",
    "pyarrow",
    "scipy",
    "threadpoolctl",
    "joblib",
    "pydantic",
)
_LABEL_TYPES = {"text": "string", "integer": "long", "float": "double", "boolean": "boolean"}


def log_model(connection: Connection, run: RunRecord, problem: ProblemRecord, source: Any) -> None:
    """`source` is the RunInfo of the saved Candidate's run."""
    client: Any = connection.client
    described = read_model_record(run.model_folder(problem))
    key = source.run_id
    earlier = client.search_logged_models([connection.experiment_id], f"tags.`{KEY_TAG}` = '{key}'")
    connection.check()
    candidate = problem.candidate(problem.saved_model)
    model = next(iter(earlier), None) or client.create_logged_model(
        connection.experiment_id,
        "model",
        source.run_id,
        {KEY_TAG: key, "candidate": candidate.name},
        candidate.spelled,
    )
    if model.status != "READY":
        with tempfile.TemporaryDirectory() as scratch:
            identity = Model(run_id=source.run_id, model_id=model.model_id)
            folder = _pyfunc_folder(Path(scratch), run, problem, described, identity)
            connection.expect_upload(sum(file.stat().st_size for file in folder.rglob("*")))
            client.log_model_artifacts(model.model_id, str(folder))
        data = dataset_input(problem).dataset
        metrics = [
            Metric(name, value, source.start_time, 0, model.model_id, data.name, data.digest)
            for name, value in defined(candidate.means).items()
        ]
        client.log_batch(source.run_id, metrics)
        if not (earlier and client.get_run(source.run_id).outputs.model_outputs):
            client.log_outputs(source.run_id, [LoggedModelOutput(model.model_id, 0)])
        client.finalize_logged_model(model.model_id, "READY")
    if name := connection.destination.register:
        name = name if len(run.problems) == 1 else f"{name}-{problem.number}"
        _register(client, name, model.model_id, source.run_id)
    connection.tell(model=model.model_id)


def _register(client: Any, name: str, model_id: str, run_id: str) -> None:
    with unless_it_exists():
        client.create_registered_model(name)
    if all(found.name != name for found in client.search_model_versions(f"run_id = '{run_id}'")):
        client.create_model_version(name, f"models:/{model_id}", run_id, model_id=model_id)


def _pyfunc_folder(
    scratch: Path, run: RunRecord, problem: ProblemRecord, described: ModelRecord, identity: Model
) -> Path:
    package = scratch / "tabular_runner.zip"
    package.write_bytes(_own_source())
    mlflow.pyfunc.save_model(
        scratch / "model",
        loader_module=_LOADER.stem,
        data_path=str(run.model_folder(problem)),
        code_paths=[str(_LOADER), str(package)],
        mlflow_model=identity,
        signature=_signature(problem, described),
        pip_requirements=_requirements(run, described),
    )
    return scratch / "model"


def _signature(problem: ProblemRecord, described: ModelRecord) -> ModelSignature:
    """Inputs are typed `any`: under `double`, MLflow refuses the integers that pandas reads.

    `required=False` is what lets a value be missing. The model checks columns and values itself.
    """
    inputs: list[Any] = [ColSpec(AnyType(), name, required=False) for name in problem.features]
    label = _LABEL_TYPES[described.schema["label_type"]] if problem.classes else "double"
    shares = [ColSpec("double", f"probability_{name}") for name in problem.classes]
    return ModelSignature(Schema(inputs), Schema([ColSpec(label, "prediction"), *shares]))


def _requirements(run: RunRecord, described: ModelRecord) -> list[str]:
    names = [*_ALWAYS_NEEDED, *described.packages]
    if run.provenance["classes"]:
        owners = packages_distributions()
        for path in run.provenance["classes"]:
            names += owners.get(path.partition(".")[0], [])
    versions = {n: run.provenance["packages"].get(n) or installed_version(n) for n in names}
    return [f"{name}=={version}" for name, version in versions.items() if version]


def _own_source() -> bytes:
    """One file, since a server takes a request for each."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        files = [file for name in ("runner", "algorithms") for file in (_ROOT / name).rglob("*.*")]
        named = {file: file.relative_to(_ROOT) for file in files if "__pycache__" not in file.parts}
        # A checkout has conf/ beside the package.
        named |= {f: Path("runner/conf", f.relative_to(SHIPPED)) for f in SHIPPED.rglob("*.yaml")}
        for file, name in sorted(named.items()):
            archive.write(file, name)
    return buffer.getvalue()
