"""Catching the warnings of other people's estimators while several threads fit at once.

`warnings.catch_warnings` is not safe in threads, so one hook serves all of them: the first thread
in installs it, the last one out removes it, and each warning goes to the thread that raised it.
"""

import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

_lock = threading.Lock()
_hook = ExitStack()
_raised_by_thread: dict[int, dict[str, type[Warning]]] = {}
_FOR_DEVELOPERS = (DeprecationWarning, PendingDeprecationWarning, ImportWarning, ResourceWarning)


def _record(message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
    raised = _raised_by_thread.get(threading.get_ident())
    if raised is not None and not issubclass(category, _FOR_DEVELOPERS):
        raised[" ".join(str(message).split("\n\n")[0].split())] = category


@contextmanager
def collected() -> Iterator[dict[str, type[Warning]]]:
    """Yield a mapping that fills with this thread's warnings: first paragraph to category."""
    with _lock:
        if not _raised_by_thread:
            _hook.enter_context(warnings.catch_warnings())
            warnings.simplefilter("always")
            warnings.showwarning = _record
        raised = _raised_by_thread[threading.get_ident()] = {}
    try:
        yield raised
    finally:
        with _lock:
            del _raised_by_thread[threading.get_ident()]
            if not _raised_by_thread:
                _hook.close()
