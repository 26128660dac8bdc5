"""Named arrays as bytes, in NumPy's npz format and never as pickle."""

import io
import zipfile
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np


def pack(arrays: Mapping[str, Any] | Iterable[tuple[str, Any]]) -> bytes:
    """Pairs are written as they come, so a large model need not hold all its arrays at once."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, array in arrays.items() if isinstance(arrays, Mapping) else arrays:
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asarray(array), allow_pickle=False)
            del array
    return buffer.getvalue()


def unpack(content: bytes) -> dict[str, np.ndarray]:
    """Return the arrays that `pack` stored, by name. No pickle is loaded."""
    with np.load(io.BytesIO(content), allow_pickle=False) as archive:
        return dict(archive)


def widen(columns: np.ndarray, present: np.ndarray, n_classes: int) -> np.ndarray:
    """Give the classes that training never saw their columns, filled with zero."""
    if len(present) == n_classes:
        return columns
    wide = np.zeros((*columns.shape[:-1], n_classes))
    wide[..., present] = columns
    return wide
