"""Stable digests of values and of source code."""

import hashlib
import json
from functools import cache
from pathlib import Path
from typing import Any

_ROOT = Path(__file__).parent.parent


def digest(*values: Any) -> str:
    """32 hex digits, which is also short enough for MLflow, of anything JSON can hold."""
    return digest_bytes(json.dumps(values, sort_keys=True).encode())


def digest_bytes(content: bytes) -> str:
    """Return the first 32 hex digits of the content's SHA-256."""
    return hashlib.sha256(content).hexdigest()[:32]


@cache
def source_digest(*places: str) -> str:
    """Of the Python files at or below these places, given from the packages' parent folder."""
    roots = [_ROOT / place for place in places]
    files = [file for root in roots for file in ([root] if root.is_file() else root.rglob("*.py"))]
    # Line ends differ between checkouts of the same code.
    return digest(sorted(digest_bytes(file.read_bytes().replace(b"\r", b"")) for file in files))


def code_digest() -> str:
    """Return a digest of all our source code."""
    return source_digest("runner", "algorithms")
