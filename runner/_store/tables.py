"""The tables of one Problem: scores, splits, test predictions, effects and diagnostics."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from runner._data.row_info import RowInfo
from runner._data.splits import Split
from runner._files import replacing, write_file
from runner._predictions import Predictions
from runner._records import read_record
from runner._store.folder import read_json, reading, to_json
from runner._store.record import Diagnostics, ProblemRecord
from runner._store.upgrades import upgrade_diagnostics

_HOW: dict[str, Any] = {"compression": "zstd", "write_page_checksum": True}
_DIAGNOSTICS = "exhibits.json"  # the name is part of the format
_RARE_LABELS = "rare_labels.json"
_ROW_INFO_COLUMNS = {
    "groups": "group",
    "times": "time",
    "weights": "weight",
    "exposure": "exposure",
    "series": "series",
}
_UNUSED, _TRAIN, _TEST = 0, 1, 2


@dataclass(frozen=True)
class Rows:
    """A Problem's target and Splits, which is all of the data that a Run keeps."""

    target: np.ndarray
    row_info: RowInfo
    splits: Sequence[Split]


def by_split(scores: pd.DataFrame, name: str, problem: ProblemRecord) -> np.ndarray:
    """One column of `Tables.scores` as (candidates by position, splits), NaN in a hole."""
    table = np.full((len(problem.candidates), problem.split["count"]), np.nan)
    table[scores["candidate"], scores["split"]] = scores[name]
    return table


def _by_class(table: pa.Table, letter: str) -> np.ndarray | None:
    """The columns such as p_0, p_1 as (rows, classes), if these rows have them."""
    columns = [table[name] for name in table.column_names if name.startswith(f"{letter}_")]
    if not columns or columns[0].null_count:
        return None
    return np.column_stack([column.to_numpy() for column in columns])


class Tables:
    """Reads and writes the files in one Problem's folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def scores(self) -> pd.DataFrame:
        """A row for each Candidate (its position) and Split that it ran on: its scores."""
        return self._read("scores").to_pandas()

    def write_scores(self, scores: pd.DataFrame) -> None:
        self._write("scores", {name: scores[name].to_numpy() for name in scores})

    def effects(self) -> pd.DataFrame | None:
        """The explained Candidate's effects over Splits: column, class, mean, std, low, high."""
        present = (self.folder / "effects.parquet").exists()
        return self._read("effects").to_pandas() if present else None

    def write_effects(self, effects: pd.DataFrame) -> None:
        self._write("effects", {name: effects[name].tolist() for name in effects})

    def diagnostics(self) -> Diagnostics:
        with reading(self.folder / _DIAGNOSTICS):
            return read_record(
                Diagnostics, upgrade_diagnostics(read_json(self.folder / _DIAGNOSTICS))
            )

    def write_diagnostics(self, diagnostics: Diagnostics) -> None:
        write_file(self.folder / _DIAGNOSTICS, to_json(diagnostics))

    def rare_labels(self) -> dict[str, list[str]]:
        """By column, the labels that stand for so few rows that no shared text may name them."""
        path = self.folder / _RARE_LABELS
        return dict(read_json(path)) if path.exists() else {}

    def write_rare_labels(self, labels: Mapping[str, list[str]]) -> None:
        if labels:
            write_file(self.folder / _RARE_LABELS, to_json(labels))

    def rows(self) -> Rows:
        table = self._read("splits")
        roles = [table[name].to_numpy() for name in table.column_names if name.startswith("split_")]
        splits = [Split(np.flatnonzero(r == _TRAIN), np.flatnonzero(r == _TEST)) for r in roles]
        known = {
            fact: table[column].to_numpy()
            for fact, column in _ROW_INFO_COLUMNS.items()
            if column in table.column_names
        }
        return Rows(table["target"].to_numpy(), RowInfo(**known), splits)

    def source_rows(self) -> np.ndarray:
        """Each row's position among its file's data rows."""
        return self._read("splits")["source_row"].to_numpy()

    def write_rows(self, rows: Rows, source_rows: np.ndarray) -> None:
        columns = {"source_row": source_rows, "target": rows.target}
        for fact, values in rows.row_info.arrays().items():
            columns[_ROW_INFO_COLUMNS[fact]] = values
        for index, split in enumerate(rows.splits):
            roles = np.full(len(rows.target), _UNUSED, dtype="int8")
            roles[split.train], roles[split.test] = _TRAIN, _TEST
            columns[f"split_{index}"] = roles
        self._write("splits", columns)

    def predictions(self, position: int) -> dict[int, Predictions]:
        """By Split, the test predictions of a Candidate that did not fail."""
        path = self.folder / "predictions.parquet"
        with reading(path), pq.ParquetFile(path, page_checksum_verification=True) as file:
            groups = [file.metadata.row_group(index) for index in range(file.num_row_groups)]
            wanted = [
                i for i, group in enumerate(groups) if group.column(0).statistics.min == position
            ]
            table = file.read_row_groups(wanted)
        splits, starts = np.unique(table["split"].to_numpy(), return_index=True)
        pooled = Predictions(table["predicted"].to_numpy(), *(_by_class(table, k) for k in "pd"))
        parts = map(slice, starts, [*starts[1:], None])
        return {split: pooled[part] for split, part in zip(splits.tolist(), parts, strict=True)}

    def write_predictions(
        self, by_position: Iterable[tuple[int, Mapping[int, Predictions]]]
    ) -> None:
        by_position = list(by_position)
        everyone = (each for _, tested in by_position for each in tested.values())
        has_decisions = any(each.decision_values is not None for each in everyone)
        with replacing(self.folder / "predictions.parquet") as scratch, scratch.open("wb") as file:
            writer = None
            for position, tested in by_position:
                sizes = [len(predictions.values) for predictions in tested.values()]
                pooled = Predictions.concatenate(list(tested.values()))
                columns = {
                    "candidate": np.full(sum(sizes), position, dtype="int32"),
                    "split": np.repeat(np.array(list(tested), dtype="int32"), sizes),
                    "predicted": pooled.values,
                }
                if pooled.probabilities is not None:
                    columns |= {f"p_{code}": p for code, p in enumerate(pooled.probabilities.T)}
                if pooled.probabilities is not None and has_decisions:
                    for code in range(pooled.probabilities.shape[1]):
                        given = pooled.decision_values
                        absent = pa.nulls(sum(sizes), pa.float64())
                        columns[f"d_{code}"] = absent if given is None else given[:, code]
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
