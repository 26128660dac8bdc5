"""The version of somebody else's class: its package's, with a digest of the code that it runs."""

import ast
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from pathlib import Path

from runner._digest import digest, digest_bytes

_INSTALLED = {"site-packages", "dist-packages"}
_IMPORTERS = ("import_module", "__import__")

# By file: the import that the source was read for, and the source.
_sources: dict[Path, tuple[ModuleSpec, bytes]] = {}


def class_version(found: type) -> str:
    """The digest covers the modules of the class and its bases, and all local code they import."""
    modules = [sys.modules.get(base.__module__) for base in found.__mro__]
    files = {Path(file) for module in modules if (file := getattr(module, "__file__", None))}
    name = found.__module__.partition(".")[0]
    released = getattr(sys.modules.get(name), "__version__", "")
    files |= set(_files_of(name, installed_too=not released))
    loaded = {
        spec.origin: spec
        for module in list(sys.modules.values())
        if isinstance(spec := getattr(module, "__spec__", None), ModuleSpec)
    }
    sources: dict[Path, bytes] = {}
    while files:
        file = files.pop()
        sources[file] = _source(file, loaded.get(str(file)))
        if _is_local(file):
            reached = {other for name in _imported(sources[file]) for other in _files_of(name)}
            files |= reached - sources.keys()
    return f"{released} {digest(sorted(map(digest_bytes, sources.values())))}".strip()


def _source(file: Path, spec: ModuleSpec | None) -> bytes:
    """The source that runs: after an edit, a long-lived process has the old one until a reload."""
    if file in _sources and _sources[file][0] is spec:
        return _sources[file][1]
    source = file.read_bytes().replace(b"\r", b"")  # line ends differ between checkouts
    if spec is not None:
        _sources[file] = spec, source
    return source


def _is_local(file: Path) -> bool:
    return not (_INSTALLED & set(file.parts) or file.is_relative_to(sysconfig.get_path("stdlib")))


def _files_of(name: str, installed_too: bool = False) -> Iterator[Path]:
    """The Python files of a top-level module or package, found without running it."""
    spec = None
    with suppress(ImportError, ValueError):
        spec = find_spec(name)
    if spec is None:
        return
    for place in map(Path, spec.submodule_search_locations or [spec.origin or ""]):
        if place.is_absolute() and (installed_too or _is_local(place)):
            yield from [place] if place.is_file() else place.rglob("*.py")


def _imported(source: bytes) -> set[str]:
    """The top-level names that a module imports, within its functions too."""
    names = []
    with suppress(SyntaxError, ValueError):  # a file that is not Python imports nothing
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                names += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom) and not node.level:
                names.append(node.module or "")
            elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith(_IMPORTERS):
                names += [str(a.value) for a in node.args[:1] if isinstance(a, ast.Constant)]
    return {name.partition(".")[0] for name in names} - {""}
