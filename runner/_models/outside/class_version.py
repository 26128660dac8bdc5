"""The code behind somebody else's class: its version, its local files and the packages it needs."""

import ast
import sys
import sysconfig
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, lru_cache
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.metadata import packages_distributions, version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from runner._digest import digest, digest_bytes
from runner._errors import StorageError
from runner._models.outside.importing import look_in_working_folder

_waiting = threading.local()
_INSTALLED = {"site-packages", "dist-packages"}
_IMPORTERS = ("import_module", "__import__")
_ROOT = Path(__file__).resolve().parents[3]
_OURS = (_ROOT / "runner", _ROOT / "algorithms")

# By file: the import that the source was read for, and the source.
_sources: dict[Path, tuple[ModuleSpec, bytes]] = {}


def class_version(found: Any) -> str:
    """Its package's version, and a digest of its modules and all the local code they import."""
    modules = [sys.modules.get(base.__module__) for base in getattr(found, "__mro__", [found])]
    files = {Path(file) for module in modules if (file := getattr(module, "__file__", None))}
    name = found.__module__.partition(".")[0]
    released = getattr(sys.modules.get(name), "__version__", "")
    files |= set(_files_of(name, installed_too=not released))
    return f"{released} {_digest(_reached(files))}".strip()


def modules_version(modules: Iterable[str]) -> str:
    """A digest of these modules' packages: the versions of installed ones, the code of others."""
    names = sorted(_packages(modules))
    files = {file for name in names for file in _files_of(name)}
    installed = (import_module(name) for name in names if not any(_files_of(name)))
    versions = [str(getattr(package, "__version__", "")) for package in installed]
    return digest(versions, _digest(_reached(files)))


def local_code(modules: Iterable[str]) -> tuple[dict[str, bytes], set[str]]:
    """The user's files behind these modules, by import path, and the other packages used."""
    waiting, seen, loaded = _packages(modules), set(), _loaded()
    sources, others = {}, set()
    while waiting:
        seen.add(name := waiting.pop())
        places = [p for p in _places_of(name) if _is_local(p) and p.resolve() not in _OURS]
        if not places:
            others.add("numba" if name == "algorithms" else name)
        for place in places:
            for file in _python_files(place):
                source = _source(file, loaded.get(str(file)))
                sources[file.relative_to(place.parent).as_posix()] = source
                waiting |= _imported(source) - seen
    return sources, others


def pinned_packages(names: Iterable[str]) -> tuple[str, ...]:
    """The requirements that provide these top-level modules. The standard library needs none."""
    owners = {owner for name in names for owner in _owners().get(name, ())} - {"tabular-runner"}
    return tuple(f"{owner}=={version(owner)}" for owner in sorted(owners))


_owners = cache(packages_distributions)


def _packages(modules: Iterable[str]) -> set[str]:
    return {module.partition(".")[0] for module in modules} - {"__main__"}


def _loaded() -> dict[str | None, ModuleSpec]:
    specs = (getattr(module, "__spec__", None) for module in list(sys.modules.values()))
    return {spec.origin: spec for spec in specs if isinstance(spec, ModuleSpec)}


def _reached(files: set[Path]) -> dict[Path, bytes]:
    """The source of these files, and of all the local ones that they import."""
    loaded, sources, files_of = _loaded(), {}, cache(lambda name: set(_files_of(name)))
    while files:
        file = files.pop()
        sources[file] = _source(file, loaded.get(str(file)))
        if _is_local(file):
            reached = {other for name in _imported(sources[file]) for other in files_of(name)}
            files |= reached - sources.keys()
    return sources


def _digest(sources: dict[Path, bytes]) -> str:
    return digest(sorted(map(digest_bytes, sources.values())))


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
    """The Python files of a top-level module or package."""
    for place in _places_of(name):
        if installed_too or _is_local(place):
            yield from _python_files(place)


def _places_of(name: str) -> list[Path]:
    """The file or folders of a top-level module or package, found without running it."""
    with suppress(ImportError, ValueError):
        if spec := find_spec(name):
            places = map(Path, spec.submodule_search_locations or [spec.origin or ""])
            return [place for place in places if place.is_absolute()]
    return []


def _python_files(place: Path) -> Iterable[Path]:
    return [place] if place.is_file() else place.rglob("*.py")


@lru_cache(maxsize=2048)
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


@contextmanager
def saved_code(folder: Path) -> Iterator[None]:
    """Load a model within this, if the user's modules are as they were when it was saved.

    A module that is nowhere to be found is imported from the model's own copy in `folder`.
    """
    is_needed = False
    for copy in sorted(folder.rglob("*.py")):
        name = copy.relative_to(folder)
        package = name.parts[0].removesuffix(".py")
        look_in_working_folder(package)
        if not (places := _places_of(package)):
            is_needed = True
            continue
        current = places[0].parent / name
        if (
            not current.is_file()
            or _source(current, _loaded().get(str(current))) != copy.read_bytes()
        ):
            raise StorageError(
                f"{name} has changed since this model was saved, so it may not predict as it did. "
                f"Restore it from {copy}, work from a folder without it, or run the sweep again."
            )
    _waiting.copies = [str(folder)] if is_needed else []
    try:
        yield
    finally:
        _waiting.copies = []


def use_saved_code() -> None:
    """Put the copy of `saved_code` on the import path. Only a trusted model may ask for that."""
    sys.path += [copy for copy in getattr(_waiting, "copies", ()) if copy not in sys.path]
