"""Several like files as one table: a folder of Parquet partitions, or the files of a glob."""

import glob
import os
import re
from collections.abc import Collection, Iterator, Mapping, Set
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import pandas as pd

from runner._errors import DataError
from runner._io.cells.text import natural_order
from runner._io.source import Source
from runner._wording import abridge, counted, quote, shown

_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def files_of(location: str | Path) -> list[Path] | None:
    """The files that a folder or a glob stands for, in natural order. None for a plain file."""
    text = os.path.expanduser(location)
    if os.path.isdir(text):
        below = (file.relative_to(text) for file in Path(text).rglob("*") if file.is_file())
        found = [
            Path(text, file)
            for file in below
            if file.suffix.lower() in (".parquet", ".pq")
            and not any(part.startswith((".", "_")) for part in file.parts)
        ]
        if not found:
            raise DataError(
                f"{text} is a folder without Parquet files. Name the data file inside it, or "
                f"several like files, as in '{os.path.join(text, '*.csv')}'."
            )
    elif os.path.exists(text) or not re.search(r"[*?\[]", text):
        return None
    else:
        found = [Path(name) for name in glob.glob(text, recursive=True) if os.path.isfile(name)]
        if not found:
            raise DataError(f"No file matches {text}.")
    return sorted(found, key=lambda file: natural_order(file.as_posix()))


def joined(location: str | Path, sources: Mapping[Path, Source]) -> Source:
    """The files' rows one after another. Folders such as year=2024 give a column each."""
    (first_path, first), *_ = sources.items()
    root = Path(os.path.expanduser(location))
    partitions = {path: _partitions(path, root, first.names) for path in sources}
    for path, source in sources.items():
        own, expected = {*source.names, *partitions[path]}, {*first.names, *partitions[first_path]}
        if own != expected or len(source.names) != len(first.names):
            differing = abridge(map(quote, sorted(own ^ expected))) or "a repeated name"
            raise DataError(
                f"{shown(path)} and {shown(first_path)} do not have the same columns: only one has "
                f"{differing}. Leave one of the files out, or give them the same columns."
            )
        if len({source.decimal, first.decimal} - {None}) > 1:
            raise DataError(
                f"{shown(path)} and {shown(first_path)} have different decimal marks. "
                "Save them alike."
            )
    added = list(partitions[first_path])

    def chunks(as_text: Set[int]) -> Iterator[pd.DataFrame]:
        for path, source in sources.items():
            order = list(range(len(first.names)))
            if source.names != first.names:
                order = [source.names.index(name) for name in first.names]
            for rows in source.chunks({order[p] for p in as_text if p < len(order)}):
                rows = rows[order].set_axis(range(len(order)), axis="columns")
                for position, name in enumerate(added, len(order)):
                    rows[position] = pd.Series(partitions[path][name], rows.index, dtype=object)
                yield rows.set_axis([f"{number} in {path.name}" for number in rows.index])

    return replace(
        first,
        label=root.name,
        header=(*first.header, *added),
        chunks=chunks,
        typed=first.typed and not added,
        decimal=next(filter(None, (source.decimal for source in sources.values())), None),
        percent_rows={},
        warnings=tuple(notice for source in sources.values() for notice in source.warnings),
        notes=(f"Read {counted(len(sources), 'file')} as one table",),
    )


def _partitions(path: Path, root: Path, taken: Collection[str]) -> dict[str, str | None]:
    folders = path.relative_to(root).parts[:-1] if root.is_dir() else ()
    pairs = (unquote(folder).split("=", 1) for folder in folders if "=" in folder)
    return {k: None if value == _NULL_PARTITION else value for k, value in pairs if k not in taken}
