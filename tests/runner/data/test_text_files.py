"""A text file as people really save it gives the Dataset of the clean table."""

import bz2
import csv
import gzip
import io
import lzma
import zipfile

import numpy as np
import pandas as pd
import pyarrow
import pytest

from runner._errors import DataError


def as_csv(frame, **options):
    return frame.to_csv(**{"index": False, "lineterminator": "\n", **options})


def each_line(frame, change):
    return "".join(change(line) + "\n" for line in as_csv(frame).splitlines())


def zipped(content, *names):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in names:
            archive.writestr(name, content)
    return buffer.getvalue()


SAVED_AS = {
    "plain": as_csv,
    "tabs": lambda f: as_csv(f, sep="\t"),
    "bars": lambda f: as_csv(f, sep="|"),
    "spaces": lambda f: as_csv(f, sep=" ", na_rep="?"),
    "decimal commas": lambda f: as_csv(f, sep=";", decimal=","),
    "quoted decimal commas": lambda f: as_csv(f, decimal=","),
    "all quoted": lambda f: as_csv(f, quoting=csv.QUOTE_ALL),
    "byte-order mark": lambda f: "\ufeff" + as_csv(f),
    "CRLF": lambda f: as_csv(f, lineterminator="\r\n"),
    "CR": lambda f: as_csv(f, lineterminator="\r"),
    "doubled CR": lambda f: as_csv(f, lineterminator="\r\r\n"),
    "no final line end": lambda f: as_csv(f).rstrip(),
    "Excel's separator line": lambda f: "sep=;\n" + as_csv(f, sep=";"),
    "comments": lambda f: "# exported, by hand\n# units: none\n" + as_csv(f),
    "commented header": lambda f: "# " + as_csv(f),
    "title": lambda f: "Customers 2024\n\n" + as_csv(f),
    "padded title": lambda f: "Customers,,,,\n,,,,\n" + as_csv(f),
    "units row": lambda f: as_csv(f).replace("\n", "\nyears,EUR,,,\n", 1),
    "empty rows": lambda f: each_line(f, lambda line: line + "\n,,,,"),
    "empty columns": lambda f: each_line(f, lambda line: f",{line},,"),
    "spaces round cells": lambda f: each_line(f, lambda line: f" {line.replace(',', ' , ')} "),
    "NA": lambda f: as_csv(f, na_rep="NA"),
    "failed formula": lambda f: as_csv(f, na_rep="#DIV/0!"),
    "a space for missing": lambda f: as_csv(f, na_rep=" "),
    "day first": lambda f: as_csv(f, date_format="%d.%m.%Y"),
    "month first": lambda f: as_csv(f, date_format="%m/%d/%Y"),
    "month named": lambda f: as_csv(f, date_format="%d %b %Y"),
    "shuffled index": lambda f: as_csv(f.set_axis(np.arange(40) * 7 % 40), index=True),
    "R's row names": lambda f: as_csv(f, index=True, index_label=False),
    "a note at the side": lambda f: as_csv(f.assign(**{"": ["check"] + [""] * 39})),
    "a dash for missing": lambda f: as_csv(f, na_rep="-"),
    "two files joined": lambda f: as_csv(f[:25]) + as_csv(f[25:]),
    "totals": lambda f: as_csv(f) + "Total,1234.5,,,\n",
    "unlabelled sums": lambda f: as_csv(f) + f"{f.age.sum()},{f.balance.sum():.2f},,,no\n",
    "decomposed accents": lambda f: as_csv(f).replace("ü", "u\u0308"),
}
ANNOUNCED = {
    "title": "Skipped 1 line above the table",
    "padded title": "Skipped 1 line above the table",
    "units row": "Skipped row 2",
    "shuffled index": "Left out column 0 as an identifier",
    "R's row names": "one name short",
    "a note at the side": "Left out column 5 as notes beside the table",
    "two files joined": "1 repeat of the header, from line 27",
    "totals": "line 42 of table.csv, a totals row",
    "unlabelled sums": "sums of the rows above",
}


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize("style", SAVED_AS)
def test_same_dataset_however_it_was_saved(load, customers, tiny_chunks, style, chunked):
    if chunked:
        tiny_chunks(150)
    dataset = load(SAVED_AS[style](customers))
    np.testing.assert_array_equal(dataset.features[:, :2], customers[["age", "balance"]])
    assert dataset.fingerprint == load(customers).fingerprint
    if style in ANNOUNCED:
        assert ANNOUNCED[style] in dataset.warnings[0]
    else:
        assert dataset.warnings == ()


@pytest.mark.parametrize(
    ("name", "compress"),
    [
        ("t.csv.gz", gzip.compress),
        ("t.CSV.BZ2", bz2.compress),
        ("t.data.xz", lzma.compress),
        ("t.csv.zst", lambda data: pyarrow.compress(data, "zstd", asbytes=True)),
        ("t.zip", lambda data: zipped(data, "t.csv", "__MACOSX/._t.csv")),
    ],
)
def test_compressed(load, customers, name, compress):
    assert (
        load(compress(as_csv(customers).encode()), name).fingerprint == load(customers).fingerprint
    )


@pytest.mark.parametrize("encoding", ["gbk", "utf-16", "utf-16-le"])
def test_another_encoding_is_named_and_never_guessed(load, customers, encoding):
    content = as_csv(customers).encode(encoding)
    with pytest.raises(DataError, match=r"not UTF-8.*dataset\.encoding=gbk.*cp1252.*utf-16"):
        load(content)
    assert load(content, encoding=encoding).fingerprint == load(customers).fingerprint


def test_a_headerless_file_keeps_its_first_row(load, customers):
    dataset = load(as_csv(customers, header=False), target=4)
    np.testing.assert_array_equal(dataset.features[:, 0], customers.age)
    assert "File: no header" in dataset.describe()


def test_a_table_of_words_has_a_header_only_if_its_first_row_stands_out(load):
    body = "u,x,p\nv,z,q\nu,z,p\nv,x,q\n"
    assert len(load(body, target=2).target) == 4
    assert load("c,d,e\n" + body, target=2).schema.input_columns == ("c", "d")


def test_stated_layout(load):
    content = "a:b\nnote\n1:2:3\n4:5:p\n7:9:q\n6:1:p\n5:5:q\n"
    dataset = load(content, sep=":", skip_rows=2, header=True, target="3")
    assert dataset.schema.input_columns == ("1", "2")
    assert dataset.features.tolist() == [[4, 5], [7, 9], [6, 1], [5, 5]]


@pytest.mark.parametrize("seed", range(15))
def test_awkward_fields_match_the_csv_module_at_any_chunk_size(load, tiny_chunks, seed):
    random = np.random.default_rng(seed)
    labels = ["one, two", 'say "hi"', "two\nlines", "semi;colon", "#hash", "007", "plain"]
    rows = [[random.normal(), random.choice(labels), "pq"[row % 2]] for row in range(30)]
    text = io.StringIO()
    csv.writer(text, delimiter=",;\t"[seed % 3]).writerows([["x", "label", "y"], *rows])
    tiny_chunks(int(random.integers(1, 300)), int(random.integers(1, 4)))
    dataset = load(text.getvalue())
    read = np.array(dataset.schema.features[1].categories)[dataset.features[:, 1].astype(int)]
    assert dataset.features[:, 0].tolist() == [row[0] for row in rows]
    assert read.tolist() == [row[1].replace("\n", " ") for row in rows]


def test_codes_keep_their_zeros_when_words_come_late(load, tiny_chunks):
    tiny_chunks(100)
    codes = ["007", "7"] * 60 + ["north", "south"] * 60
    dataset = load("code,y\n" + "".join(f"{c},{'pq'[i % 3 == 0]}\n" for i, c in enumerate(codes)))
    assert set(dataset.schema.features[0].categories) == set(codes)


@pytest.mark.parametrize("width", [3, 300])
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("change", [-1, 1, 256])
def test_a_ragged_row_is_named_wherever_it_is(load, width, quoting, change):
    frame = pd.DataFrame(np.random.default_rng(0).integers(0, 9, (150, width))).add_prefix("x")
    lines = as_csv(frame, quoting=quoting).splitlines()
    # The second change would hide the first from a count of all separators.
    lines[130], lines[140] = (",".join("1" * max(1, width + n)) for n in (change, -change))
    with pytest.raises(DataError, match=f"Line 131 of table.csv has {width + change} fields"):
        load("\n".join([*lines, ""]), target="x0")


def test_line_numbers_count_blank_and_continued_lines(load):
    rows = '1.5,"a\nb",p\n\n' * 30
    with pytest.raises(DataError, match=r"'oops' in line 92 of table\.csv"):
        load(f"x,note,y\n{rows}oops,c,q\n")


TABLE = "a,y\n1,p\n2,q\n5,p\n4,q\n"


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "table.csv is empty"),
        ("\n ,\n", {}, "table.csv is empty"),
        ("a,y\n", {}, "has a header but no data rows"),
        ("# a\n# b\n", {}, "looks like a comment.*skip_rows=0"),
        (TABLE, {"skip_rows": 9}, "empty after dataset.skip_rows"),
        (TABLE + '3,"p\n4,q\n', {}, "Line 6 .* opens a quote that is not closed"),
        (TABLE + '3,"p', {}, "Line 6 .* opens a quote that is not closed"),
        ("a,y\n" + "".join(f"{n * 7},5,p\n" for n in range(9)), {}, "Line 2 .* has 3 fields"),
        (TABLE.replace(",", ":"), {}, "only one column, 'a:y'.*dataset.sep"),
        ("1,x,3\n1.5,2,3\n2,3,1\n4,1,1\n", {"target": 0}, "either names or data.*dataset.header"),
        (TABLE, {"sep": "ab"}, "is not a separator"),
        (TABLE, {"encoding": "klingon"}, "not a known encoding"),
        (TABLE, {"sheet": 0}, "dataset.sheet does not apply to table.csv"),
        (TABLE, {"dayfirst": True}, "dataset.dayfirst does not apply.*no dates"),
        (TABLE, {"decimal": ";"}, "dataset.decimal must be"),
        (TABLE, {"thousands": "_"}, "dataset.thousands must be"),
        (TABLE, {"decimal": ",", "thousands": ","}, "are both ','"),
        (TABLE, {"name": "t.json"}, "not supported. Save the table as CSV"),
        (TABLE, {"name": "t.csv.gz"}, "cannot be read: Not a gzipped file"),
        (TABLE, {"name": "t.zip"}, "cannot be read: File is not a zip"),
        (gzip.compress(TABLE.encode(), mtime=0)[:-9], {"name": "t.gz"}, "that it is complete"),
        (zipped(TABLE, "a.csv", "b.csv"), {"name": "t.zip"}, "exactly one file.*a.csv, b.csv"),
        (zipped(TABLE, "a.xlsx"), {"name": "t.zip"}, "workbook inside an archive"),
    ],
    ids=lambda value: "bytes" if isinstance(value, bytes) else None,
)
def test_refusals(load, content, options, message):
    with pytest.raises(DataError, match=message):
        load(content, **options)


def test_a_folder_and_a_missing_file(load, write):
    path = write(TABLE)
    with pytest.raises(DataError, match="is a folder"):
        load(path.parent)
    with pytest.raises(DataError, match=r"does not exist\. Did you mean 'table\.csv'"):
        load(path.with_name("tabel.csv"))
    with pytest.raises(DataError, match="does not exist"):
        load(type(path)("~$book.xlsx"))
