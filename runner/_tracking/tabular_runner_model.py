"""The loader that travels with each model in MLflow, beside a copy of tabular-runner's source.

An installed tabular-runner is preferred, so `runner._tracking.served.load` may never move.
"""

import atexit
import shutil
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path
from typing import Any


def _load_pyfunc(data_path: str) -> Any:
    found = find_spec("runner")
    if not (found and found.origin and Path(found.origin).with_name("_tracking").is_dir()):
        unpacked = tempfile.mkdtemp(prefix="tabular-runner-")
        atexit.register(shutil.rmtree, unpacked, ignore_errors=True)
        shutil.unpack_archive(Path(__file__).with_name("tabular_runner.tar.gz"), unpacked)
        sys.path.insert(0, unpacked)
    from runner._tracking.served import load

    return load(Path(data_path))
