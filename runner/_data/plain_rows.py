"""Reading a few rows that are given as dicts, without the cost of a DataFrame.

Only cells that are plainly like training's are read here. Any other sends all the rows the general
way, which parses every notation and judges what is unusual, so the results are the same.
"""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Any

import numpy as np

from runner._data.dataset import Inputs
from runner._data.schema import Feature, InputColumn, Schema
from runner._data.values.dates import date_part
from runner._data.values.tokens import count_tokens
from runner._io.cells.text import USUAL_MARKERS, clean
from runner._keys import require

MOST_PLAIN_ROWS = 32
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d)?)?")
_EPOCH = datetime(1970, 1, 1)


class PlainRowReader:
    """Reads dicts under a Schema. `needed` are the columns that the model uses."""

    def __init__(self, schema: Schema, needed: Collection[str]) -> None:
        self._schema, self._width = schema, len(schema.features)
        self._is_usable = schema.has_header and not (schema.frame_columns or schema.missing)
        self._numbers: list[tuple[str, int, float, float, bool]] = []
        self._categories: list[tuple[str, int, dict[object, float]]] = []
        self._others: list[InputColumn] = []
        for column in (c for c in schema.inputs if c.name in needed):
            key, (index, *further) = column.original_name, schema.positions[column.name]
            feature = schema.features[index]
            if column.kind == "number" and feature.typical:
                self._numbers.append(
                    (key, index, *_usual_range(column, feature), column.had_missing)
                )
            elif column.kind == "category" and not further:
                self._categories.append((key, index, _codes_by_cell(column, feature)))
            else:
                self._others.append(column)

    def read(self, rows: Sequence[Mapping[Any, Any]]) -> Inputs | None:
        """The rows' Inputs, or None if they must go the general way."""
        if not (self._is_usable and 0 < len(rows) <= MOST_PLAIN_ROWS):
            return None
        try:
            table = [self._features(row) for row in rows]
            features = np.array(table, float)
            texts: dict[str, Any] = {}
            for column in self._others:
                texts |= self._read_other(
                    column, [row[column.original_name] for row in rows], features
                )
            exposure = self._exposure(rows)
        except (KeyError, TypeError, ValueError, OverflowError):
            return None
        if len(rows) > 1 and any(
            np.isnan(features[:, position]).all()
            for position in [n[1] for n in self._numbers] + [c[1] for c in self._categories]
        ):
            return None
        return Inputs(features, texts, None, exposure)

    def _features(self, row: Mapping[Any, Any]) -> list[float]:
        values = [math.nan] * self._width
        for key, index, low, high, may_be_blank in self._numbers:
            cell = row[key]
            if cell is None or cell != cell:
                require(may_be_blank)
            elif low <= cell <= high:
                values[index] = cell
            else:
                raise ValueError(key)
        for key, index, codes in self._categories:
            cell = row[key]
            values[index] = codes[cell if cell == cell else None]
        return values

    def _read_other(
        self, column: InputColumn, cells: list[Any], features: np.ndarray
    ) -> dict[str, Any]:
        """Fill in a date or a text, and return the text's tokens."""
        indices = self._schema.positions[column.name]
        require(all(isinstance(cell, str) for cell in cells))
        if column.kind == "text" and len(indices) == 1:
            texts = [clean(cell) for cell in cells]
            require(not {"", *USUAL_MARKERS}.intersection(texts))
            features[:, indices[0]] = range(len(texts))
            return {column.name: count_tokens(texts)}
        require(
            column.kind == "date"
            and not (column.time_only or column.has_zone)
            and all(map(_ISO_DATE.fullmatch, cells))
        )
        moments = [datetime.fromisoformat(cell) for cell in cells]
        require(all(1971 <= moment.year <= 2098 for moment in moments))
        seconds = np.array([(moment - _EPOCH).total_seconds() for moment in moments])
        for index in indices:
            features[:, index] = date_part(seconds, self._schema.features[index].part)
        return {}

    def _exposure(self, rows: Sequence[Mapping[Any, Any]]) -> np.ndarray | None:
        if (column := self._schema.exposure) is None:
            return None
        cells = [row[column.name] for row in rows]
        largest = column.sizes[-1] if column.sizes else math.inf
        require(all(0 <= cell <= largest for cell in cells))
        return np.array(cells, float)


def _usual_range(column: InputColumn, feature: Feature) -> tuple[float, float]:
    """From the lowest to the highest that training had, as far as the Schema knows."""
    largest = column.sizes[-1] if column.sizes else 0.0
    if feature.typical[0] < 0:
        return -largest, largest
    return (0.0 if feature.typical[0] == 0 else column.sizes[0]), largest


def _codes_by_cell(column: InputColumn, feature: Feature) -> dict[object, float]:
    codes: dict[object, float] = {label: code for code, label in enumerate(feature.categories)}
    if feature.categories == ("False", "True"):
        codes |= {False: 0, True: 1}
    return codes | ({None: math.nan} if column.had_missing else {})
