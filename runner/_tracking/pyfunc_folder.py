"""A Run's saved model as the folder of an MLflow pyfunc model."""

import io
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import packages_distributions
from pathlib import Path
from typing import Any

import mlflow.pyfunc
from mlflow.models import Model, ModelSignature
from mlflow.types import ColSpec, Schema
from mlflow.types.schema import AnyType

from runner._config.groups import SHIPPED
from runner._store.model_files import CODE_FOLDER, ModelRecord, read_model_record
from runner._store.provenance import installed_version
from runner._store.record import ProblemRecord, RunRecord

_ROOT = Path(__file__).parents[2]
_LOADER = Path(__file__).with_name("tabular_runner_model.py")
_ALWAYS_NEEDED = (
    *("mlflow", "numpy", "pandas", "pyarrow", "scipy"),
    *("threadpoolctl", "joblib", "pydantic", "python-calamine"),
)
_LABEL_TYPES = {"text": "string", "integer": "long", "float": "double", "boolean": "boolean"}


@contextmanager
def pyfunc_folder(run: RunRecord, problem: ProblemRecord, identity: Model) -> Iterator[Path]:
    described = read_model_record(run.model_folder(problem))
    users_code = sorted((run.model_folder(problem) / CODE_FOLDER).glob("*"))
    with tempfile.TemporaryDirectory() as scratch:
        package = Path(scratch, "tabular_runner.zip")
        package.write_bytes(_own_source())
        mlflow.pyfunc.save_model(
            Path(scratch, "model"),
            loader_module=_LOADER.stem,
            data_path=str(run.model_folder(problem)),
            code_paths=list(map(str, [_LOADER, package, *users_code])),
            mlflow_model=identity,
            signature=_signature(problem, described),
            pip_requirements=_requirements(run, described),
        )
        yield Path(scratch, "model")


def _signature(problem: ProblemRecord, described: ModelRecord) -> ModelSignature:
    """Inputs are typed `any`: under `double`, MLflow refuses the integers that pandas reads.

    `required=False` is what lets a value be missing. The model checks columns and values itself.
    MLflow drops any column that is not listed, so a name that was cleaned is listed in both
    spellings, and a table without a header lists none.
    """
    schema = described.schema
    taken = (*schema["inputs"], *schema.get("frame_columns", ()))
    names = [name for column in taken for name in (column.get("written"), column["name"]) if name]
    columns: list[Any] = [ColSpec(AnyType(), name, required=False) for name in dict.fromkeys(names)]
    inputs = Schema(columns) if schema["has_header"] else None
    label = _LABEL_TYPES[schema["label_type"]] if problem.classes else "double"
    shares = [ColSpec("double", f"probability_{name}") for name in problem.classes]
    return ModelSignature(inputs, Schema([ColSpec(label, "prediction"), *shares]))


def _requirements(run: RunRecord, described: ModelRecord) -> list[str]:
    pinned = dict(name.partition("==")[::2] for name in (*_ALWAYS_NEEDED, *described.packages))
    if described.requirements is None:  # format 1
        owners = packages_distributions()
        for path in run.provenance["classes"]:
            pinned |= dict.fromkeys(owners.get(path.partition(".")[0], []), "")
    used = run.provenance["packages"]
    versions = {
        name: pin or used.get(name) or installed_version(name) for name, pin in pinned.items()
    }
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
