"""The files of a saved model. docs/formats.md describes them."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from runner._digest import digest, digest_bytes
from runner._errors import StorageError
from runner._models.base import Refit, Training
from runner._runs.folder import read_json, reading, require_format

FORMAT = 1
_CONTENT_FILES = {"linear": "arrays.npz", "forest": "arrays.npz", "skops": "estimator.skops"}


def model_files(
    fitted: Refit, training: Training, model: str, settings: Mapping[str, Any]
) -> dict[str, bytes]:
    described = {
        "format": FORMAT,
        "model": model,
        "settings": settings,
        "warnings": fitted.warnings,
        "content": fitted.format,
        "content_checksum": digest_bytes(fitted.content),
        "schema": training.schema.to_json(),
        "preprocessor": training.preprocessor.to_json(),
    }
    described = json.loads(json.dumps(described))  # the checksum is of what will be read back
    text = json.dumps({**described, "checksum": digest(described)}, indent=1, ensure_ascii=False)
    return {"model.json": text.encode(), _CONTENT_FILES[fitted.format]: fitted.content}


def read_description(folder: Path) -> dict[str, Any]:
    path = folder / "model.json"
    described = read_json(path)
    with reading(path):
        require_format(described["format"], FORMAT, path)
        if described["checksum"] != digest({k: v for k, v in described.items() if k != "checksum"}):
            raise _damaged(path)
    return dict(described)


def read_content(folder: Path, described: Mapping[str, Any]) -> bytes:
    with reading(folder):
        path = folder / _CONTENT_FILES[described["content"]]
        content = path.read_bytes()
    if digest_bytes(content) != described["content_checksum"]:
        raise _damaged(path)
    return content


def _damaged(path: Path) -> StorageError:
    return StorageError(
        f"{path} is damaged: it does not match its checksum. "
        "Restore it from a copy, or run the sweep again."
    )
