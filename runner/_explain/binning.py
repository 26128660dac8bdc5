"""Cutting a column into a few groups: bands of its numbers, or its commonest labels."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from runner._data.columns import FEW_ROWS
from runner._data.values.categories import read_categories
from runner._data.values.dates import read_dates
from runner._data.values.kinds import infer_kind
from runner._data.values.numbers import read_numbers
from runner._io.cells.raw_column import RawColumn
from runner._wording import counted

_MOST_VALUES, _BANDS, _MOST_NUMBERS = 30, 4, 8


def subgroups_of(column: RawColumn) -> pd.Categorical:
    """Each row's group: its label, or its band of numbers or dates. Rare labels are pooled."""
    kind = infer_kind(column)
    if kind.name in ("number", "date"):
        is_date = kind.name == "date"
        values = read_dates(column).seconds if is_date else read_numbers(column, kind.unit).values
        if len(np.unique(values[~np.isnan(values)])) > _MOST_NUMBERS:
            codes, labels = bands(values, _BANDS, _spell_date if is_date else "{:.6g}".format)
            return _categorical(codes, labels)
    categories = read_categories(column)
    return _categorical(*common_labels(categories.codes, categories.labels, _MOST_VALUES))


def _spell_date(seconds: float) -> str:
    return str(np.datetime64(int(seconds // 86_400), "D"))


def _categorical(codes: np.ndarray, labels: list[str]) -> pd.Categorical:
    groups = pd.Series(np.array([*labels, "(missing)"], object)[codes])
    return pd.Categorical(
        groups, list(dict.fromkeys([*labels, "(missing)"]))
    ).remove_unused_categories()


def bands(
    values: np.ndarray, count: int, spell: Callable[[float], str]
) -> tuple[np.ndarray, list[str]]:
    """Each value's band of about equally many rows (-1 if missing); and the bands' labels."""
    present = np.sort(values[~np.isnan(values)])
    tops = np.unique(present)
    if len(tops) > count:
        tops = np.unique(present[np.arange(1, count + 1) * len(present) // count - 1])
    bottoms = (
        present[np.append(0, np.searchsorted(present, tops[:-1], "right"))] if len(tops) else tops
    )
    labels = [
        spell(a) if a == b else f"{spell(a)} to {spell(b)}"
        for a, b in zip(bottoms, tops, strict=True)
    ]
    return np.where(np.isnan(values), -1, np.searchsorted(tops, values)), labels


def common_labels(
    codes: np.ndarray, labels: Sequence[str], most: int
) -> tuple[np.ndarray, list[str]]:
    """The codes with all but the commonest labels pooled, (-1 if missing), and the labels."""
    whole = np.nan_to_num(codes, nan=-1).astype(np.intp)
    counts = np.bincount(whole[whole >= 0], minlength=len(labels))
    kept = np.sort(np.argsort(-counts, kind="stable")[:most])
    kept = kept[counts[kept] >= FEW_ROWS]
    places = np.append(np.full(len(labels), len(kept)), -1)
    places[kept] = np.arange(len(kept))
    others = int(np.count_nonzero(counts)) - len(kept)
    return places[whole], [*(labels[code] for code in kept), f"({counted(others, 'other value')})"]
