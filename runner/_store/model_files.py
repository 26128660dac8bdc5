"""A Fitted as the files of a saved model, and back. docs/formats.md describes them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from runner._data.preprocessing import Preprocessor
from runner._data.schema import Schema
from runner._data.target_scale import TargetScale
from runner._digest import digest, digest_bytes
from runner._errors import StorageError
from runner._models.base import Model, Note, Trust
from runner._models.candidate import DecisionRule
from runner._models.fitted import Fitted
from runner._models.table import reader_of
from runner._postfit.conformal import Conformal
from runner._records import read_record, to_document
from runner._store.folder import read_json, reading, require_format

FORMAT = 2
CODE_FOLDER = "code"  # a copy of the user's own modules, for where the model is served


@dataclass(frozen=True, kw_only=True)
class ModelRecord:
    """What model.json says. `content` names the stored form of the file beside it."""

    model: str
    settings: dict[str, Any]
    warnings: tuple[str, ...] = ()
    content: str
    content_checksum: str
    requirements: tuple[str, ...] | None = None
    schema: dict[str, Any]
    preprocessor: dict[str, Any]
    decision: DecisionRule = field(default_factory=DecisionRule)
    scale: TargetScale = field(default_factory=TargetScale)
    conformal: Conformal | None = None

    @property
    def packages(self) -> tuple[str, ...]:
        """Those that loading it needs, beyond the runner's own. Format 1 does not list them."""
        listed = self.requirements
        return reader_of(self.content).requirements if listed is None else listed


def model_files(fitted: Fitted, model: Model, settings: Mapping[str, Any]) -> dict[str, bytes]:
    content = fitted.predictor.to_bytes()
    record = ModelRecord(
        model=model.name,
        settings=dict(settings),
        warnings=fitted.predictor.warnings,
        content=model.content,
        content_checksum=digest_bytes(content),
        requirements=model.packages(settings),
        schema=fitted.schema.to_json(),
        preprocessor=fitted.preprocessor.to_json(),
        decision=fitted.decision,
        scale=fitted.scale,
        conformal=fitted.conformal,
    )
    # The checksum is of what will be read back.
    described = json.loads(json.dumps({"format": FORMAT, **to_document(record)}))
    text = json.dumps({**described, "checksum": digest(described)}, indent=1, ensure_ascii=False)
    code = {f"{CODE_FOLDER}/{name}": source for name, source in model.local_code(settings).items()}
    return {"model.json": text.encode(), model.content_file: content, **code}


def read_model_record(folder: Path) -> ModelRecord:
    path = folder / "model.json"
    described = read_json(path)
    with reading(path):
        require_format(described["format"], FORMAT, path)
        if described.pop("checksum") != digest(described):
            raise _damaged(path)
        return read_record(ModelRecord, described)


def load_fitted(folder: Path, trust: Trust, note: Note) -> Fitted:
    record = read_model_record(folder)
    model = reader_of(record.content)
    with reading(folder):
        content = (folder / model.content_file).read_bytes()
        if digest_bytes(content) != record.content_checksum:
            raise _damaged(folder / model.content_file)
        schema = Schema.from_json(record.schema)
        preprocessor = Preprocessor.from_json(record.preprocessor, schema)
        predictor = model.load(content, schema, trust, note)
    return Fitted(schema, preprocessor, predictor, record.decision, record.scale, record.conformal)


def _damaged(path: Path) -> StorageError:
    return StorageError(
        f"{path} is damaged: it does not match its checksum. "
        "Restore it from a copy, or run the sweep again."
    )
