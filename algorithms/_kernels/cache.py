"""The disk cache of compiled kernels. It only saves time, so a fault in it costs only a compile."""

import pickle
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba.core.caching import (
    CompileResultCacheImpl,
    FunctionCache,
    InTreeCacheLocator,
    UserProvidedCacheLocator,
)
from numba.core.serialize import dumps


class _BesideTheSource(InTreeCacheLocator):
    """The package's own cache where it holds the kernel, even if it cannot be written to."""

    @classmethod
    def from_function(cls, function: Any, source: str) -> Any:
        locator = cls(function, source)
        is_there = any(Path(locator.get_cache_path()).glob(f"*.{function.__qualname__}-*.nbi"))
        return locator if is_there else None


class _ChecksummedCode(CompileResultCacheImpl):
    """Machine code with a checksum, since running damaged code would crash the process."""

    _locator_classes: Any = (
        UserProvidedCacheLocator,
        _BesideTheSource,
        *CompileResultCacheImpl._locator_classes,
    )

    def reduce(self, compiled: Any) -> tuple[int, bytes]:
        content = dumps(super().reduce(compiled))
        return zlib.crc32(content), content

    def rebuild(self, target_context: Any, payload: tuple[int, bytes]) -> Any:
        checksum, content = payload
        if zlib.crc32(content) != checksum:
            raise ValueError("The cached kernel is damaged.")
        return super().rebuild(target_context, pickle.loads(content))


class KernelCache(FunctionCache):
    """numba's cache, in which a damaged entry is a miss and a failed write is skipped."""

    _impl_class = _ChecksummedCode

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(signature, target_context)
        except Exception:  # unpickling damaged bytes can raise nearly anything
            with suppress(OSError):
                self.flush()  # an empty index, to which the new code can be added
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):  # a full disk, or a damaged index that could not be replaced
            super().save_overload(signature, compiled)
