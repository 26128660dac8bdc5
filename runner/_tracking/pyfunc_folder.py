"""A Run's saved model as the folder of an MLflow pyfunc model."""

import io
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import packages_distributions
from pathlib import Path
from typing import Any

import mlflow.pyfunc
import mlflow.utils.environment
from mlflow.models import Model, ModelSignature
from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema
from mlflow.types.schema import AnyType

from runner._store.model_files import CODE_FOLDER, ModelRecord, read_model_record
from runner._store.provenance import installed_version
from runner._store.record import ProblemRecord, RunRecord

_ROOT = Path(__file__).parents[2]
_LOADER = Path(__file__).with_name("tabular_runner_model.py")
_ALWAYS_NEEDED = (
    *("mlflow", "numpy", "pandas", "pyarrow", "scipy"),
    *("threadpoolctl", "joblib", "pydantic", "python-calamine"),
)
_NOT_FOR_PREDICTING = ("_api", "_cli", "_config", "_pipeline", "_report", "_search")
_LABEL_TYPES = {"text": "string", "integer": "long", "float": "double", "boolean": "boolean"}


@contextmanager
def pyfunc_folder(run: RunRecord, problem: ProblemRecord, identity: Model) -> Iterator[Path]:
    """Yield a temporary folder that holds a Problem's saved model as a pyfunc model."""
    described = read_model_record(run.model_folder(problem))
    users_code = sorted((run.model_folder(problem) / CODE_FOLDER).glob("*"))
    # It would read every installed package's files, for a warning that this process never shows.
    vars(mlflow.utils.environment)["warn_dependency_requirement_mismatches"] = lambda names: None
    with tempfile.TemporaryDirectory() as scratch:
        package = Path(scratch, "tabular_runner.tar.gz")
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
    taken = (
        *schema["inputs"],
        *schema.get("frame_columns", ()),
        *filter(None, [schema.get("exposure")]),
    )
    names = [name for column in taken for name in (column.get("written"), column["name"]) if name]
    columns: list[Any] = [ColSpec(AnyType(), name, required=False) for name in dict.fromkeys(names)]
    inputs = Schema(columns) if schema["has_header"] else None
    label = _LABEL_TYPES[schema["label_type"]] if problem.classes else "double"
    shares = [ColSpec("double", f"probability_{name}") for name in problem.classes]
    rate = [ColSpec("double", "rate")] if schema.get("exposure") else []
    params = ParamSchema([ParamSpec("force", "boolean", False)])
    return ModelSignature(inputs, Schema([ColSpec(label, "prediction"), *shares, *rate]), params)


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
    """What predicting imports, as one file, since a server takes a request for each."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz", compresslevel=3) as archive:
        for package in ("runner", "algorithms"):
            for file in sorted((_ROOT / package).rglob("*.py")):
                name = file.relative_to(_ROOT)
                if name.parts[1] not in _NOT_FOR_PREDICTING:
                    member = tarfile.TarInfo(name.as_posix())
                    member.size = len(source := file.read_bytes())
                    archive.addfile(member, io.BytesIO(source))
    return buffer.getvalue()
