"""Sending the files behind a user's own classes to the workers of a running Dask cluster."""

import shutil
import sys
import tempfile
import uuid
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import distributed

from runner._models.candidate import Candidate


class _Code(distributed.WorkerPlugin):
    """It comes last on the import path, so that a worker's own copy of a package wins."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self.files = files

    def setup(self, worker: Any) -> None:
        self.folder = tempfile.mkdtemp(prefix="code-", dir=worker.local_directory)
        for name, source in self.files.items():
            Path(self.folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(self.folder, name).write_bytes(source)
        sys.path.append(self.folder)

    def teardown(self, worker: Any) -> None:
        """The next sweep may bring another version of the same modules."""
        for name, module in list(sys.modules.items()):
            if str(getattr(module, "__dict__", {}).get("__file__")).startswith(self.folder):
                del sys.modules[name]
        sys.path.remove(self.folder)
        shutil.rmtree(self.folder, ignore_errors=True)


class CodeSender:
    """Sends the user's modules as worker plugins, whose names are in `plugins`."""

    def __init__(self, client: Any) -> None:
        self._client = client
        self._candidates: set[str] = set()
        self._files: set[str] = set()
        self.plugins: list[str] = []

    def send(self, candidates: Iterable[Candidate]) -> None:
        """Send what these Candidates need and the workers do not have yet."""
        new = {c.identity: c for c in candidates if c.identity not in self._candidates}
        self._candidates.update(new)
        code = (c.model.local_code(c.settings) for c in new.values())
        files = {name: text for own in code for name, text in own.items()}
        if files.keys() - self._files:
            self._files.update(files)
            self.plugins.append(f"tabular-runner-code-{uuid.uuid4().hex}")
            self._client.register_plugin(_Code(files), name=self.plugins[-1])
