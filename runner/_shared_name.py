"""Living beside a user's own module or package named `algorithms`.

The name stays theirs. The runner needs only the private subpackages of ours, which are found
through the `__path__` of whichever module has the name.
"""

import sys
from importlib.machinery import ModuleSpec
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from types import ModuleType
from typing import Any

_NAME = "algorithms"
_OURS = Path(__file__).resolve().parents[1] / _NAME


def share_name() -> None:
    """Make our subpackages importable from whichever module is named `algorithms`."""
    module = sys.modules.get(_NAME)
    spec = find_spec(_NAME) if module is None else module.__spec__
    if spec is None or spec.origin is None or Path(spec.origin).resolve().parent == _OURS:
        return
    module = sys.modules[_NAME] = module or _run_on_first_use(spec)
    module.__path__ = [*vars(module).get("__path__", ()), str(_OURS)]


def _run_on_first_use(spec: ModuleSpec) -> ModuleType:
    """Their module, not yet run: it may be a script that nobody meant to import."""
    module = module_from_spec(spec)

    def run(name: str) -> Any:
        is_ours = (_OURS / name).exists() or (_OURS / f"{name}.py").exists()
        if (is_ours or name.startswith("__")) and name != "__all__":
            raise AttributeError(name)
        del module.__getattr__
        assert spec.loader is not None
        spec.loader.exec_module(module)
        return getattr(module, name)

    vars(module)["__getattr__"] = run
    return module
