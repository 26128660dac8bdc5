"""Results on disk, so that no work is done twice.

An entry holds the Results of one Job and appears whole or not at all. It is a checksum followed
by a compressed npz. Keys include this code, so an entry is only read by the code that wrote it.
"""

import glob
import json
import shutil
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from runner._digest import digest, digest_bytes
from runner._errors import StorageError
from runner._execution.job import Result
from runner._files import explained, write_file
from runner._models.arrays import pack, unpack
from runner._predictions import Predictions

FORMAT = 3
_PLAIN = ("scores", "diagnostics", "learned", "warnings", "converged")
_MOST_FILE_BYTES = 50_000_000
_CHECKSUM_LENGTH = 32


class Cache:
    """The stored Results and files of one output folder."""

    def __init__(self, output_dir: Path) -> None:
        self.folder = output_dir / "cache"
        self._held: dict[Path, Collection[str]] = {}  # so that a search opens no entry in vain

    def results(self, shared_key: str, wanted: Collection[str]) -> dict[str, Result]:
        """The stored Results that share this key, by their settings' key."""
        found: dict[str, Result] = {}
        for path in sorted(_inside(self._shelf(shared_key), "*.entry")):
            if len(found) == len(wanted):
                break
            if path in self._held and not any(key in wanted for key in self._held[path]):
                continue
            if entry := _read(path):
                stored = _results(*entry)
                self._held[path] = list(stored)
                found.update({key: stored[key] for key in stored if key in wanted})
        return found

    def store_results(self, shared_key: str, results: Mapping[str, Result]) -> None:
        done = {key: result for key, result in results.items() if result.failure is None}
        if not done:
            return
        first = next(iter(done.values()))
        stacked = Predictions.stack([r.predictions for r in done.values() if r.predictions])
        arrays = {name: array for name, array in vars(stacked).items() if array is not None}
        effects = [result.effects for result in done.values() if result.effects is not None]
        if len(effects) == len(done):
            arrays["effects"] = np.stack(effects)
        plain = {key: [getattr(result, name) for name in _PLAIN] for key, result in done.items()}
        facts = {"columns": first.columns, "results": plain}
        path = self._shelf(shared_key) / f"{digest(sorted(done))}.entry"
        _write(path, facts, arrays)
        self._held[path] = list(done)

    def files(self, key: str) -> dict[str, bytes] | None:
        """The files that are stored under this key: a saved model, or an explanation."""
        entry = _read(self._shelf(key) / "model.entry")
        return {name: array.tobytes() for name, array in entry[1].items()} if entry else None

    def store_files(self, key: str, files: Mapping[str, bytes]) -> None:
        """Huge ones are left out: an entry would need their size twice more in memory."""
        if sum(map(len, files.values())) > _MOST_FILE_BYTES:
            return
        arrays = {name: np.frombuffer(content, dtype="uint8") for name, content in files.items()}
        _write(self._shelf(key) / "model.entry", {}, arrays)

    def size(self) -> int:
        total = 0
        for path in (path for shelves in self._own() for path in _inside(shelves, "*/*")):
            with suppress(FileNotFoundError):
                total += path.stat().st_size
        return total

    def clear(self) -> None:
        for shelves in self._own():
            with explained(shelves):
                for path in _inside(shelves, "*/*"):
                    path.unlink(missing_ok=True)
            shutil.rmtree(shelves, ignore_errors=True)  # a running sweep may be adding to them

    def _own(self) -> list[Path]:
        # An output_dir may already have had a cache/ of the user's own.
        return list(self.folder.glob("results-v[0-9]*"))

    def _shelf(self, key: str) -> Path:
        return self.folder / f"results-v{FORMAT}" / key


def _inside(folder: Path, pattern: str) -> list[Path]:
    """Unlike `Path.glob`, this bears a folder that `clean` takes away meanwhile."""
    return [folder / name for name in glob.glob(pattern, root_dir=folder, include_hidden=True)]


def _results(facts: Any, arrays: Mapping[str, np.ndarray]) -> dict[str, Result]:
    columns = tuple(facts["columns"])
    stacked = Predictions(arrays["values"], *map(arrays.get, ("probabilities", "decision_values")))
    return {
        key: Result(
            predictions=stacked[row],
            effects=arrays["effects"][row] if "effects" in arrays else None,
            columns=columns,
            **dict(zip(_PLAIN, plain, strict=True)),
        )
        for row, (key, plain) in enumerate(facts["results"].items())
    }


def _write(path: Path, facts: Any, arrays: Mapping[str, np.ndarray]) -> None:
    buffer = pa.BufferOutputStream()
    with pa.CompressedOutputStream(buffer, "zstd") as stream:
        stream.write(pack({**arrays, "facts": np.frombuffer(json.dumps(facts).encode(), "uint8")}))
    content = buffer.getvalue().to_pybytes()
    # Not durable: an entry that a power cut spoils fails its checksum and is fitted again.
    try:
        write_file(path, _checksum(path, content) + content, durable=False)
    except StorageError as error:
        # `clean` took the shelf away just now, as it would have taken the entry a moment later.
        if not isinstance(error.__cause__, FileNotFoundError | FileExistsError):
            raise


def _read(path: Path) -> tuple[Any, dict[str, np.ndarray]] | None:
    """None if the entry is absent or damaged."""
    with suppress(OSError):
        stored = path.read_bytes()
        content = stored[_CHECKSUM_LENGTH:]
        if stored[:_CHECKSUM_LENGTH] == _checksum(path, content):
            arrays = unpack(pa.CompressedInputStream(pa.BufferReader(content), "zstd").read())
            return json.loads(arrays.pop("facts").tobytes()), arrays
    return None


def _checksum(path: Path, content: bytes) -> bytes:
    """Covers the entry's place too, so that one copied over another is not believed."""
    return digest(path.parent.name, path.name, digest_bytes(content)).encode()
