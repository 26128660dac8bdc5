"""Any table reads back the same from each format, and mangled bytes never give a traceback."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pytest

from runner import DataError

WORDS = ["red", "dark blue", "a,b", "x;y", "Zürich", "北京", "it's", "5 star"]


def generated(seed):
    random = np.random.default_rng(seed)
    rows = int(random.integers(30, 70))
    makers = [
        lambda: pd.Series((random.normal(size=rows) * 10.0 ** random.integers(5)).round(2)),
        lambda: pd.Series(random.integers(-50, 50, rows)),
        lambda: pd.Series(random.choice(random.choice(WORDS, 3, replace=False), rows)),
        lambda: pd.Series(np.datetime64("2019-12-13") + random.integers(900, size=rows)),
    ]
    kinds = random.integers(len(makers), size=random.integers(2, 6))
    columns = {f"c{place}": makers[kind]() for place, kind in enumerate(kinds)}
    frame = pd.DataFrame(columns).mask(random.random((rows, len(kinds))) < 0.05)
    return frame.assign(y=random.choice(["yes", "no"], rows))


def write_arff(frame, path):
    lines, cells = ["@relation r"], {}
    for name, column in frame.items():
        kind = {"f": "numeric", "i": "numeric", "M": "date yyyy-MM-dd"}.get(
            column.dtype.kind, "string"
        )
        lines.append(f"@attribute {name} {kind}")
        quote = '"' * (kind == "string")
        cells[name] = (quote + column.astype(str) + quote).where(column.notna(), "?")
    rows = map(",".join, pd.DataFrame(cells).to_numpy())
    path.write_text("\n".join([*lines, "@data", *rows]), "utf-8")


WRITERS = {
    "t.csv": lambda frame, path: frame.to_csv(path, index=False),
    "t.tsv": lambda frame, path: frame.to_csv(path, index=False, sep="\t", lineterminator="\r\n"),
    "t.txt": lambda frame, path: frame.to_csv(path, index=False, sep=";", decimal=","),
    "t.csv.gz": lambda frame, path: frame.to_csv(path, index=False, quoting=1),
    "t.zip": lambda frame, path: frame.to_csv(path, index=False, encoding="utf-8-sig"),
    "t.xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "t.parquet": lambda frame, path: frame.to_parquet(path),
    "t.feather": lambda frame, path: frame.to_feather(path),
    "t.jsonl": lambda frame, path: frame.to_json(
        path, orient="records", lines=True, date_format="iso"
    ),
    "t.dta": lambda frame, path: frame.to_stata(path, write_index=False, version=118),
    "t.arff": write_arff,
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_table_reads_back_the_same(load, tmp_path, name):
    for seed in range(6):
        frame = generated(seed)
        WRITERS[name](frame, tmp_path / name)
        read, given = load(tmp_path / name), load(frame)
        assert read.schema.features == given.schema.features, seed
        np.testing.assert_array_equal(read.features, given.features)
        np.testing.assert_array_equal(read.target, given.target)


@pytest.mark.parametrize("name", WRITERS)
def test_mangled_bytes_give_a_result_or_a_refusal(load, tmp_path, name):
    WRITERS[name](generated(1), path := tmp_path / name)
    whole, random, refused = path.read_bytes(), np.random.default_rng(0), 0
    for _ in range(24):
        at, size = random.integers(len(whole)), random.integers(1, 9)
        ends = [b"", whole[at + size :], random.bytes(size) + whole[at + size :], b'"' + whole[at:]]
        path.write_bytes(whole[:at] + ends[random.integers(len(ends))])
        refused += 1
        with suppress(DataError):
            assert len(load(path).target) > 0
            refused -= 1
    assert refused > 0
