"""Files that could be read wrongly without a word, each with its right reading."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest


def sales(rows=24):
    random = np.random.default_rng(0)
    numbers = {"cost": random.integers(100, 900, rows), "y": random.integers(2000, 9000, rows)}
    return pd.DataFrame({"region": np.repeat(["a", "b", "c"], rows // 3), **numbers})


def summed(frame, label, how="sum"):
    return pd.DataFrame([{"region": label, **frame.drop(columns="region").agg(how).round(2)}])


def days(dataset):
    return np.datetime_as_string(dataset.features[:, 0].astype("datetime64[D]")).tolist()


def said(dataset):
    return " ".join(dataset.warnings)


def test_totals_averages_and_subtotals_are_not_data(load):
    frame = sales()
    groups = [
        p for name, own in frame.groupby("region") for p in (own, summed(own, f"{name} Total"))
    ]
    for parts in (
        [frame, summed(frame, "Total"), summed(frame, "Average", "mean")],
        [*groups, summed(frame, "Grand Total")],
    ):
        dataset = load(pd.concat(parts).to_csv(index=False))
        assert dataset.target.tolist() == frame["y"].tolist()
        assert "Total" in said(dataset)


def test_a_far_off_code_is_missing(load):
    age = np.where(np.arange(200) % 20, np.arange(200) * 7 % 60 + 18, 999)
    assert "Read 999" in said(load(pd.DataFrame({"age": age, "y": age % 2})))


def test_leading_zeros_mean_a_code(load_column):
    feature = load_column(["01234", "90210", "00501"]).schema.features[0]
    assert sorted(feature.categories) == ["00501", "01234", "90210"]


@pytest.mark.parametrize(
    ("cells", "options", "first"),
    [
        (["15/03/50", "21/11/72", "30/01/88"], {}, "1950-03-15"),
        (["21-03-15", "21-04-30", "21-12-31", "22-01-02"], {"yearfirst": True}, "2021-03-15"),
        (["16MAR39", "02JAN61", "30DEC85"], {}, "1939-03-16"),
    ],
)
def test_short_years(load_column, cells, options, first):
    assert days(load_column(cells, **options))[0] == first


def test_long_whole_numbers_keep_their_digits(load):
    labels = [str(2**53 + step) for step in (0, 1, 2)]
    lines = [f"{row % 7},{labels[row % 3]}" for row in range(30)]
    assert list(load("\n".join(["x,y", *lines])).schema.classes) == labels


def test_parquet_dictionaries_and_old_timestamps(load, tmp_path):
    when = pd.date_range("2020-02-27", periods=12).to_numpy("datetime64[ns]")
    shop = pa.array([10, 20, 30] * 4).dictionary_encode()
    table = pa.table({"when": when, "shop": shop, "y": ["p", "q"] * 6})
    pq.write_table(table, tmp_path / "t.parquet", use_deprecated_int96_timestamps=True)
    dataset = load(tmp_path / "t.parquet")
    assert days(dataset)[2] == "2020-02-29"
    assert dataset.schema.features[-1].categories == ("10", "20", "30")


@pytest.mark.parametrize("labels", [("fraud", "not fraud"), ("smoker", "non-smoker")])
def test_a_negated_label_is_never_the_positive_class(load, labels):
    schema = load(pd.DataFrame({"x": np.sin(range(40)), "y": np.repeat(labels, [30, 10])})).schema
    assert schema.classes[schema.positive] == labels[0]


def test_columns_aligned_with_spaces_and_a_tab_before_a_quoted_field(load):
    lines = [
        f'{18 + row % 7:<6.1f} {row % 3 + 4}   {307 - 9 * row:<6}\t"{"ab"[row % 2]} car"'
        for row in range(20)
    ]
    dataset = load("\n".join(lines), "auto.data", target=0)
    assert dataset.features[:2, :2].tolist() == [[4, 307], [5, 298]]
    assert dataset.schema.features[-1].categories == ("a car", "b car")


def test_a_header_of_years_below_titles(load):
    lines = [f"Land {row % 4},{row * 1.5},{row * 2.5 % 7},{row * 3.5 % 11}" for row in range(20)]
    text = "\n".join(["Output by year", "Source: the office", "", "Country,2001,2002,2003", *lines])
    dataset = load(text, target="2003")
    assert (dataset.schema.input_columns, len(dataset.target)) == (("Country", "2001", "2002"), 20)


def test_the_sheet_with_the_data_is_taken_before_one_that_describes_it(load, tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        about = pd.DataFrame({"column": ["region", "cost", "y"], "meaning": ["where", "in", "out"]})
        about.to_excel(book, sheet_name="About", index=False)
        sales().to_excel(book, sheet_name="Data", index=False)
    assert load(tmp_path / "t.xlsx").target.tolist() == sales()["y"].tolist()


def test_arff_as_weka_defines_it(load):
    head = "@relation r\n@attribute when date 'dd.MM.yyyy HH:mm'\n@attribute\tx\treal\n"
    head += "@attribute y {no,yes}\n@data\n"
    rows = "'02.03.2021 10:00',1.5,yes % a note\n'03.03.2021 11:00'\t2.5\tno, {4}\n"
    dataset = load(head + (rows + "{0 '04.03.2021 12:00', 2 yes}\n") * 4, "t.arff")
    assert days(dataset)[:3] == ["2021-03-02", "2021-03-03", "2021-03-04"]
    assert dataset.features[:3, -1].tolist() == [1.5, 2.5, 0]
    assert dataset.target[:3].tolist() == [1, 0, 1]
    assert dataset.row_info.weights[1] == 4 * dataset.row_info.weights[0]


def test_a_stray_cell_far_from_the_table_gets_one_line(cli):
    with pd.ExcelWriter("t.xlsx") as book:
        sales().to_excel(book, index=False)
        book.sheets["Sheet1"]["XFD1048576"] = "x"
    done = cli("dataset=t.xlsx", "dataset.target=y", "--dry-run")
    assert "XFD1048576" in done.text
