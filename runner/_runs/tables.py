"""The Parquet tables of one Problem: scores, splits, test predictions and effects."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from runner._data.splits import Split
from runner._files import replacing
from runner._runs.folder import read_json, reading

_HOW: dict[str, Any] = {"compression": "zstd", "write_page_checksum": True}
_UNUSED, _TRAIN, _TEST = 0, 1, 2


@dataclass(frozen=True)
class Rows:
    """A Problem's target and Splits, which is all of the data that a Run keeps."""

    target: np.ndarray
    groups: np.ndarray | None
    splits: Sequence[Split]


@dataclass(frozen=True)
class HeldOut:
    """One Candidate's predictions, an array for each Split, in the order of its test rows."""

    values: Sequence[np.ndarray]
    probabilities: Sequence[np.ndarray] | None


class Tables:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def scores(self) -> pd.DataFrame:
        """A row for each Candidate (its position) and Split: every score, and `converged`."""
        return self._read("scores").to_pandas()

    def write_scores(self, scores: pd.DataFrame) -> None:
        self._write("scores", {name: scores[name].to_numpy() for name in scores})

    def effects(self) -> pd.DataFrame | None:
        """Of the recommended Candidate, over Splits: column, class, mean, std, low and high."""
        present = (self.folder / "effects.parquet").exists()
        return self._read("effects").to_pandas() if present else None

    def write_effects(self, effects: pd.DataFrame) -> None:
        self._write("effects", {name: effects[name].tolist() for name in effects})

    def exhibits(self) -> dict[str, Any]:
        """What the report draws from the first Split's fits."""
        return dict(read_json(self.folder / "exhibits.json"))

    def rows(self) -> Rows:
        table = self._read("splits")
        roles = [table[name].to_numpy() for name in table.column_names if name.startswith("split_")]
        splits = [Split(np.flatnonzero(r == _TRAIN), np.flatnonzero(r == _TEST)) for r in roles]
        groups = table["group"].to_numpy() if "group" in table.column_names else None
        return Rows(table["target"].to_numpy(), groups, splits)

    def write_rows(self, rows: Rows, source_rows: np.ndarray) -> None:
        columns = {"source_row": source_rows, "target": rows.target}
        if rows.groups is not None:
            columns["group"] = rows.groups
        for index, split in enumerate(rows.splits):
            roles = np.full(len(rows.target), _UNUSED, dtype="int8")
            roles[split.train], roles[split.test] = _TRAIN, _TEST
            columns[f"split_{index}"] = roles
        self._write("splits", columns)

    def predictions(self, position: int) -> HeldOut:
        """Of a Candidate that did not fail."""
        path = self.folder / "predictions.parquet"
        with reading(path), pq.ParquetFile(path, page_checksum_verification=True) as file:
            groups = [file.metadata.row_group(index) for index in range(file.num_row_groups)]
            own = [
                i for i, group in enumerate(groups) if group.column(0).statistics.min == position
            ]
            table = file.read_row_groups(own)
        starts = np.flatnonzero(np.diff(table["split"].to_numpy())) + 1
        shares = [table[name].to_numpy() for name in table.column_names if name.startswith("p_")]
        return HeldOut(
            np.split(table["predicted"].to_numpy(), starts),
            np.split(np.column_stack(shares), starts) if shares else None,
        )

    def write_predictions(
        self, splits: Sequence[Split], by_position: Iterable[tuple[int, HeldOut]]
    ) -> None:
        sizes = [len(split.test) for split in splits]
        split_column = np.repeat(np.arange(len(splits), dtype="int32"), sizes)
        with replacing(self.folder / "predictions.parquet") as scratch, scratch.open("wb") as file:
            writer = None
            for position, predicted in by_position:
                columns = {
                    "candidate": np.full(sum(sizes), position, dtype="int32"),
                    "split": split_column,
                    "predicted": np.concatenate(predicted.values),
                }
                if predicted.probabilities is not None:
                    shares = np.concatenate(predicted.probabilities)
                    columns.update({f"p_{code}": column for code, column in enumerate(shares.T)})
                table = pa.table(columns)
                writer = writer or pq.ParquetWriter(
                    file,
                    table.schema,
                    use_dictionary=["candidate", "split", "predicted"],
                    write_statistics=["candidate"],
                    **_HOW,
                )
                writer.write_table(table)
            if writer:
                writer.close()

    def _read(self, name: str) -> pa.Table:
        path = self.folder / f"{name}.parquet"
        with reading(path), pq.ParquetFile(path, page_checksum_verification=True) as file:
            return file.read()

    def _write(self, name: str, columns: dict[str, Any]) -> None:
        with replacing(self.folder / f"{name}.parquet") as scratch, scratch.open("wb") as file:
            pq.write_table(pa.table(columns), file, **_HOW)
