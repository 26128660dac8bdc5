"""Named arrays as bytes, in NumPy's npz format and never as pickle."""

import io
from collections.abc import Mapping
from typing import Any

import numpy as np


def pack(arrays: Mapping[str, Any]) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, **arrays)
    return buffer.getvalue()


def unpack(content: bytes) -> dict[str, np.ndarray]:
    with np.load(io.BytesIO(content), allow_pickle=False) as archive:
        return dict(archive)


def widen(columns: np.ndarray, present: np.ndarray, n_classes: int) -> np.ndarray:
    """Give the classes that training never saw their columns, filled with zero."""
    if len(present) == n_classes:
        return columns
    wide = np.zeros((*columns.shape[:-1], n_classes))
    wide[..., present] = columns
    return wide
