"""The columns that might say whom a row is about, or when: features, and those left out."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from runner._data.identifiers import name_words
from runner._data.loading import LoadedTable
from runner._data.schema import InputKind
from runner._data.values.dates import read_dates
from runner._data.values.kinds import infer_kind
from runner._errors import DataError
from runner._io.cells.raw_column import RawColumn

_MOST_UNUSED = 30
# Someone or something that is measured again and again, and of which new ones will come.
_SUBJECT_WORDS = frozenset([
    "subject", "subj", "patient", "participant", "person", "individual", "respondent", "user",
    "customer", "client", "account", "household", "student", "speaker", "animal", "molecule",
    "compound", "specimen", "pid", "uid", "idcode",
])  # fmt: skip
# Places and things of which the same ones will come again.
_ORDINARY_WORDS = frozenset([
    "product", "item", "sku", "article", "brand", "model", "make", "store", "shop", "outlet",
    "branch", "city", "town", "suburb", "district", "neighborhood", "neighbourhood", "region",
    "state", "county", "country", "zip", "zipcode", "postcode", "postal", "station", "location",
    "area", "category", "type", "dept", "department", "division", "role", "title", "manager", "mgr",
    "carrier", "airport", "origin", "dest", "ticker", "symbol",
])  # fmt: skip
_IDENTIFYING_WORDS = frozenset(["id", "nbr", "no", "nr", "num", "number", "name", "code", "key"])


@dataclass(frozen=True, eq=False)
class TableColumn:
    """Any column of the table. `values` are numbers, times or codes, and NaN if missing."""

    name: str
    position: int
    reference: str | int
    kind: InputKind
    values: np.ndarray
    is_feature: bool

    @cached_property
    def words(self) -> set[str]:
        """Those of its name, with 'userid' as 'user' and 'id'."""
        words = name_words(self.name)
        stems = {word[:-2] for word in words if word.endswith("id")} & (
            _SUBJECT_WORDS | _ORDINARY_WORDS
        )
        return (
            {word for word in words if word[:-2] not in stems}
            | stems
            | ({"id"} if stems else set())
        )

    @property
    def names_a_subject(self) -> bool:
        """Whether it is called patient or customer_id, and not customer_age."""
        return (
            bool(self.words & _SUBJECT_WORDS) and self.words <= _SUBJECT_WORDS | _IDENTIFYING_WORDS
        )

    @property
    def names_an_identifier(self) -> bool:
        """Whether its name says that its values stand for something, whatever that is."""
        return bool(self.words & {"id", "group", "device"}) or self.name.endswith(("编号", "号"))

    @property
    def names_a_category(self) -> bool:
        """Whether it is called as a product or a place is."""
        return bool(self.words & _ORDINARY_WORDS)

    @cached_property
    def codes(self) -> np.ndarray | None:
        """A code for each row, if its values could name things and none is missing."""
        if self.kind == "date" or not (self.values == np.floor(self.values)).all():
            return None
        return pd.factorize(self.values)[0]


def columns_of(table: LoadedTable) -> list[TableColumn]:
    """The input columns, and then those that were dropped or left out."""
    dataset, header, columns = table.dataset, table.source.header, []
    for column in dataset.schema.inputs:
        values = dataset.features[:, dataset.schema.first_features[column.name]]
        reference = column.name if header[column.position] else column.position
        if not column.time_only:
            columns.append(
                TableColumn(column.name, column.position, reference, column.kind, values, True)
            )
    for raw in map(table.column, table.unused[:_MOST_UNUSED]):
        columns.append(TableColumn(raw.name, raw.position, raw.reference, *_read(raw), False))
    return columns


def _read(column: RawColumn) -> tuple[InputKind, np.ndarray]:
    """A column may have been dropped for being unreadable. Then its cells are only labels."""
    if column.values.dtype.kind in "iuf":
        return "number", column.values.to_numpy(float, na_value=np.nan)
    with suppress(DataError):
        first_rows = replace(column, values=column.values.iloc[:200])
        if infer_kind(first_rows).name == "date" and not (dates := read_dates(column)).time_only:
            return "date", dates.seconds / 86_400
    try:
        codes = pd.factorize(column.values.where(column.values != ""))[0]
    except (TypeError, ValueError):  # lists or other cells that cannot be compared
        codes = column.cells.codes
    return "category", np.where(codes < 0, np.nan, codes)
