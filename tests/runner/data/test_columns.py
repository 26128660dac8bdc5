"""What a column is taken to be, and which columns are left out."""

import datetime

import numpy as np
import pandas as pd
import pytest

from runner._errors import DataError

NAN = np.nan
AMOUNTS = [f"{whole}.5" for whole in range(15)]


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (["1.5", " ", "?", "NA", "-", "2"], {}, [1.5, NAN, NAN, NAN, NAN, 2]),
        (["1,234.5", "12,000", "7"], {}, [1234.5, 12000, 7]),
        (["1.234,5", "12.000", "7"], {}, [1234.5, 12000, 7]),
        (["1 234,5", "1\xa0000"], {}, [1234.5, 1000]),
        (["1'234.5", "12,34,567"], {}, [1234.5, 1234567]),
        (["(12.5)", "−3", "4-", "+1e3", "１２"], {}, [-12.5, -3, -4, 1000, 12]),
        (["1,234", "980"], {"thousands": ","}, [1234, 980]),
        (["1,234", "980"], {"decimal": ","}, [1.234, 980]),
        (["1.234", "980"], {"thousands": "."}, [1234, 980]),
        (["1.234", "980"], {"decimal": "."}, [1.234, 980]),
        (["-200", "1,5", "-200,0", "?"], {"missing": ("-200",)}, [NAN, 1.5, NAN, NAN]),
        (["inf", "1.5", "-inf"], {"missing": ("inf",)}, [NAN, 1.5, NAN]),
    ],
)
def test_numbers(load_column, cells, options, expected):
    dataset = load_column(cells, sep=";", **options)
    np.testing.assert_array_equal(dataset.features[: len(cells), 0], expected)
    assert dataset.warnings == ()


@pytest.mark.parametrize(
    ("cells", "unit"), [(["5%", "-2.5%"], "%"), (["$5", "-$2.50"], "$"), (["5 kg", "-2.5kg"], "kg")]
)
def test_a_shared_unit_is_removed_and_named(load_column, cells, unit):
    dataset = load_column(cells)
    assert dataset.features[:2, 0].tolist() == [5, -2.5]
    assert f"without its unit '{unit}'" in dataset.warnings[0]


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        (
            [*AMOUNTS, "about 3"],
            {},
            "'a' has 'about 3' in line 17 of table.csv, which is not a num",
        ),
        ([*AMOUNTS, "3 kg"], {}, "'3 kg' in line 17.*unit is not that of the other cells"),
        ([*AMOUNTS, "3,5"], {}, "'3,5' in line 17.*decimal mark"),
        (["1.5", "2.5"], {"decimal": ","}, "'1.5' in line 2.*dataset.decimal"),
        (["980", "1,234"], {"sep": "\t"}, "'1,234' in line 3.*thousands or decimals"),
        (["980", "1.234"], {"sep": ";"}, "'1.234' in line 3.*thousands or decimals"),
        (["980", "12.500"], {"sep": ","}, "'12.500' in line 3.*thousands or decimals"),
        (["1", "-inf"], {}, "'-inf' in line 3.*infinite"),
        (["01/02/2024", "03/04/2024"], {}, "'01/02/2024' in line 2.*dataset.dayfirst=true"),
        ([*(f"2024-02-{day}" for day in range(10, 31))], {}, "'2024-02-30' in line 22.*not a date"),
    ],
)
def test_a_doubtful_cell_is_cited(load_column, cells, options, message):
    with pytest.raises(DataError, match=message):
        load_column(cells, **{"sep": ";", **options})


def test_the_remedies_for_a_stray_word_work(load_column):
    cells = [*AMOUNTS, "unknown"]
    with pytest.raises(DataError, match=r"missing=\[unknown\].*categorical=\[a\]"):
        load_column(cells)
    assert np.isnan(load_column(cells, missing=("unknown",)).features[15, 0])
    assert "unknown" in load_column(cells, categorical=("a",)).schema.features[0].categories


@pytest.mark.parametrize(
    ("cells", "options", "categories", "warning"),
    [
        (["item 10", "item 2", "None"], {}, ("item 2", "item 10", "None"), None),
        (["A+", "A-", "A", "?"], {}, ("A", "A+", "A-"), None),
        (["1st", "2nd", "3rd"], {}, ("1st", "2nd", "3rd"), None),
        (["007", "10", "2"], {"categorical": (0,)}, ("2", "007", "10"), None),
        (["EU", "NA", "US"], {"missing": ()}, ("EU", "NA", "US"), None),
        (["EU", "NA", "US"], {}, ("EU", "US"), "Read 'NA' as missing"),
        (["EU", "NA", "x"], {"missing": ("x",)}, ("EU", "NA"), "dataset.missing=[NA]"),
        (["Red", "Red", "red.", "Blue"], {}, ("Blue", "Red"), "read 'red.' as 'Red'"),
        (["e", "E"], {}, ("E", "e"), "kept apart"),
        (["1", "2", "3+"], {}, ("1", "2", "3+"), "so it was read as categories"),
        (["5 kg", "7 kg", "12 g"], {}, ("5 kg", "7 kg", "12 g"), "so it was read as categories"),
        (["1", "2", "None"], {}, (), "'None' in line 4 of table.csv, which was read as missing"),
        (["1.5", "-999", "2"], {}, (), "Read -999"),
        (["1.5", "-999", "-800"], {}, (), None),
    ],
)
def test_labels_and_what_is_said_of_them(load_column, cells, options, categories, warning):
    dataset = load_column(cells, **options)
    assert dataset.schema.features[0].categories == categories
    assert [warning in text for text in dataset.warnings] == ([True] if warning else [])


@pytest.mark.parametrize(
    "style",
    [
        "%Y-%m-%dT%H:%M:%SZ",
        "%Y/%m/%d %H:%M",
        "%d/%m/%y %H:%M",
        "%m/%d/%Y %I:%M %p",
        "%a, %d %b %Y %H:%M:%S GMT",
        "%B %d, %Y %I:%M%p",
    ],
)
def test_date_features_match_the_standard_library(load_column, style):
    start, steps = datetime.datetime(1969, 6, 1), np.random.default_rng(0).integers(0, 3e7, 24)
    moments = [start + datetime.timedelta(minutes=int(step)) for step in steps]
    dataset = load_column([moment.strftime(style) for moment in moments], sep=";")
    epoch, day = datetime.datetime(1970, 1, 1), datetime.timedelta(days=1)
    expected = [
        [(m - epoch) / day, m.month, m.isoweekday(), m.hour + m.minute / 60] for m in moments
    ]
    np.testing.assert_allclose(dataset.features[:, :4], expected, rtol=1e-12)
    names = [feature.name for feature in dataset.schema.features]
    assert names == ["a (date)", "a (month)", "a (weekday)", "a (hour)", "b"]


@pytest.mark.parametrize(
    ("cells", "options", "feature", "expected"),
    [
        (["01/02/2024", "03/04/2024"], {"dayfirst": True}, "a (month)", [2, 4]),
        (["01/02/2024", "03/04/2024"], {"dayfirst": False}, "a (month)", [1, 3]),
        (["2024年3月5日", "2024-07", "Nov 2023"], {}, "a (month)", [3, 7, 11]),
        (["2024-01-31T01:30+02:00", "1-Sept-24 9:00 -0100"], {}, "a (hour)", [1.5, 9]),
        (["18.30.00", "6:15", "12:00 am"], {}, "a (hour)", [18.5, 6.25, 0]),
    ],
)
def test_other_dates(load_column, cells, options, feature, expected):
    dataset = load_column(cells, **options)
    position = [each.name for each in dataset.schema.features].index(feature)
    assert dataset.features[: len(cells), position].tolist() == expected


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("n", np.arange(1, 41), "an identifier"),
        ("CustomerID", np.arange(40) * 37 % 101, "an identifier"),
        ("note", [f"text {row}" for row in range(40)], "an identifier"),
        ("blank", NAN, "empty"),
        ("same", "x", "constant"),
    ],
)
def test_useless_columns_are_left_out_unless_kept(load, customers, name, values, reason):
    table = customers.assign(**{name: values})
    dataset = load(table)
    assert dataset.fingerprint == load(customers).fingerprint
    assert dataset.warnings[0].startswith(f"Left out column '{name}' as {reason}")
    assert f"dataset.keep=[{name}]" in dataset.warnings[0]
    assert name in load(table, keep=(name,)).schema.input_columns


@pytest.mark.parametrize(
    ("name", "listed"),
    [("size (m²)", "'size (m²)'"), ("owner's $", r"'owner\'s \$'"), ("2024", "'2024'")],
)
def test_a_suggested_setting_can_be_pasted_into_a_shell(load, customers, name, listed):
    assert f'"dataset.keep=[{listed}]"' in load(customers.assign(**{name: 1})).warnings[0]


def test_measurements_that_all_differ_are_kept(load, customers):
    table = customers.assign(paid=np.arange(40) * 37 % 101 + 500_000, tick=["x", None] * 20)
    assert load(table).schema.input_columns[-2:] == ("paid", "tick")


def test_columns_go_by_name_in_any_case_or_by_position(load, customers):
    dataset = load(customers, target=" Y ", drop=("CITY", 3), categorical=("0",))
    assert [(c.name, c.kind) for c in dataset.schema.inputs] == [
        ("age", "category"),
        ("balance", "number"),
    ]
    assert dataset.describe()[-1] == "Dropped as asked: city, joined"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": None}, "dataset.target=y.*columns are: age, balance, city, joined, y"),
        ({"drop": ("ctiy",)}, "dataset.drop names 'ctiy'.*Did you mean 'city'"),
        ({"target": 5}, "no such column"),
        ({"drop": ("y",)}, "dataset.target and dataset.drop both name 'y'"),
        ({"drop": (0,), "keep": ("age",)}, "dataset.drop and dataset.keep both name 'age'"),
        ({"drop": (0, 1, 2, 3)}, "no column left to learn from"),
    ],
)
def test_settings_that_name_the_wrong_columns(load, customers, options, message):
    with pytest.raises(DataError, match=message):
        load(customers, **options)


def test_duplicate_names_are_refused_until_one_is_dropped(load, customers):
    table = customers.rename(columns={"balance": "age"})
    with pytest.raises(DataError, match=r"duplicate column names: 'age'.*dataset\.drop=\[1\]"):
        load(table)
    assert load(table, drop=(1,)).features[:, 0].tolist() == customers.age.tolist()


def test_a_number_that_is_both_a_name_and_a_position(load, customers):
    table = customers.rename(columns={"y": "1"})
    with pytest.raises(DataError, match="both the name of a column and the position of 'balance'"):
        load(table, target=1)
    assert load(table, target="1").schema.classes == ("no", "yes")


def test_description_and_column_summary(load):
    table = pd.DataFrame(
        {
            "size": [1.5, NAN, 4, 2],
            "kind": ["b", "a", "b", "b"],
            "day": ["2024-01-31", "2024-03-01", "", "2024-02-01"],
            "y": ["no", "yes", "yes", "no"],
        }
    )
    assert load(table).describe() == [
        "table: 4 rows, 3 input columns",
        "Target: y (classification), classes no (2), yes (2); positive: yes",
        "Numbers (1): size",
        "Categories (1): kind",
        "Dates (1): day",
        "Missing values: size (1), day (1)",
    ]
    assert [list(column.values()) for column in load(table).column_summary()] == [
        ["size", "number", 1, "1.5 to 4"],
        ["kind", "category", 0, "2 rare values"],
        ["day", "date", 1, "2024-01-31 to 2024-03-01"],
    ]


@pytest.mark.parametrize(("column", "value"), [("balance", 0.5), ("city", "Leeds"), ("y", "no")])
def test_any_cell_changes_the_fingerprint(load, customers, column, value):
    before = load(customers).fingerprint
    customers.loc[39, column] = value
    assert load(customers).fingerprint != before
