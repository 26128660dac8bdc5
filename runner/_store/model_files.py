"""A Fitted as the files of a saved model, and back. docs/formats.md describes them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from runner._data.dataset import Dataset
from runner._data.preprocessing import Preprocessor
from runner._data.schema import Schema
from runner._data.target_scale import TargetScale
from runner._digest import digest, digest_bytes
from runner._errors import StorageError
from runner._models.base import Note, Trust
from runner._models.candidate import Candidate
from runner._models.fitted import Fitted
from runner._models.outside.class_version import local_code, pinned_packages, saved_code
from runner._models.outside.importing import resolve
from runner._models.outside.recipe import targets_in
from runner._models.step import STEP_FILE, load_step, store_step
from runner._models.table import reader_of
from runner._postfit.conformal import Conformal
from runner._postfit.decision import DecisionRule
from runner._records import read_record, to_document
from runner._store.folder import read_json, reading, require_format

FORMAT = 3
SEEN_FILE = "training_rows.bin"
_MIXER = 0x9E3779B97F4A7C15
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
    spread: float | None = None
    typical: tuple[float, ...] = ()
    step_checksum: str | None = None

    @property
    def packages(self) -> tuple[str, ...]:
        """Those that loading it needs, beyond the runner's own. Format 1 does not list them."""
        listed = self.requirements
        return reader_of(self.content).requirements if listed is None else listed


def model_files(
    fitted: Fitted, candidate: Candidate, settings: Mapping[str, Any]
) -> dict[str, bytes]:
    """The files of a saved model, by name. `settings` are as they may be shown."""
    model, content = candidate.model, fitted.predictor.to_bytes()
    code, packages, steps = dict(model.local_code(settings)), model.packages(settings), {}
    if written := candidate.preparation.step:
        steps[STEP_FILE] = store_step(fitted.preprocessor)
        own, imported = local_code(
            resolve(target).__module__ for target in targets_in(json.loads(written))
        )
        code, packages = code | own, (*packages, *pinned_packages({"sklearn", "skops", *imported}))
    record = ModelRecord(
        model=model.name,
        settings=dict(settings),
        warnings=fitted.predictor.warnings,
        content=model.content,
        content_checksum=digest_bytes(content),
        requirements=packages,
        schema=fitted.schema.to_json(),
        preprocessor=fitted.preprocessor.to_json(),
        decision=fitted.decision,
        scale=fitted.scale,
        conformal=fitted.conformal,
        spread=fitted.spread,
        typical=fitted.typical,
        step_checksum=digest_bytes(steps[STEP_FILE]) if steps else None,
    )
    # The checksum is of what will be read back.
    described = json.loads(json.dumps({"format": FORMAT, **to_document(record)}))
    text = json.dumps({**described, "checksum": digest(described)}, indent=1, ensure_ascii=False)
    code = {f"{CODE_FOLDER}/{name}": source for name, source in code.items()}
    return {"model.json": text.encode(), model.content_file: content, **steps, **code}


def read_model_record(folder: Path) -> ModelRecord:
    """What a saved model's model.json says. A field that an older format lacks has its default."""
    path = folder / "model.json"
    described = read_json(path)
    with reading(path):
        require_format(described["format"], FORMAT, path)
        if described.pop("checksum") != digest(described):
            raise _damaged(path)
        return read_record(ModelRecord, described)


def load_fitted(folder: Path, trust: Trust, note: Note) -> Fitted:
    """The saved model in a folder."""
    record = read_model_record(folder)
    model = reader_of(record.content)
    with reading(folder):
        content = (folder / model.content_file).read_bytes()
        if digest_bytes(content) != record.content_checksum:
            raise _damaged(folder / model.content_file)
        schema = Schema.from_json(record.schema)
        preprocessor = Preprocessor.from_json(record.preprocessor, schema)
        with saved_code(folder / CODE_FOLDER):
            predictor = model.load(content, schema, trust, note)
            if record.step_checksum:
                step = (folder / STEP_FILE).read_bytes()
                if digest_bytes(step) != record.step_checksum:
                    raise _damaged(folder / STEP_FILE)
                preprocessor = load_step(step, preprocessor, trust)
    learned = record.decision, record.scale, record.conformal, record.spread, record.typical
    return Fitted(schema, preprocessor, predictor, *learned)


def _damaged(path: Path) -> StorageError:
    return StorageError(
        f"{path} is damaged: it does not match its checksum. "
        "Restore it from a copy, or run the sweep again."
    )


def seen_rows_file(fitted: Fitted, dataset: Dataset) -> dict[str, bytes]:
    """The hashes of the training rows. Their repeats show how often rows are equal by chance."""
    return {SEEN_FILE: np.sort(row_hashes(fitted, dataset.features, dataset.target)).tobytes()}


def row_hashes(fitted: Fitted, features: np.ndarray, target: np.ndarray) -> np.ndarray:
    """32 bits for each row, from its target and the features that the model uses."""
    hashes = np.zeros(len(target), np.uint64)
    used = [f.column in fitted.used_columns and f.kind != "text" for f in fitted.schema.features]
    for values in (target, *compress(features.T, used)):
        hashes = (hashes ^ (np.nan_to_num(values + 0.0, nan=-0.5).view(np.uint64))) * np.uint64(
            _MIXER
        )
        hashes ^= hashes >> np.uint64(32)
    return hashes.astype("<u4")
