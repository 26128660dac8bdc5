"""What a file and a target alone are taken to mean: the split, the metric, and the stops."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import runner

pytestmark = [
    pytest.mark.usefixtures("here"),
    pytest.mark.filterwarnings("ignore::runner.RunnerWarning"),
]


def run_on(frame, *words):
    return runner.run(["dataset.target=y", "tracking=none", *words], data=frame)


def record(frame, *words):
    return run_on(frame, "explain.importance=false", *words).info["problems"][0]


def plain(rows=400, share=0.5, seed=0):
    random = np.random.default_rng(seed)
    y = (random.permutation(rows) < share * rows).astype(int)
    return pd.DataFrame({"a": y + random.normal(size=rows), "b": random.normal(size=rows), "y": y})


def visits(subjects=60, each=8):
    random = np.random.default_rng(0)
    traits = random.normal(size=(subjects, 8)).repeat(each, axis=0)
    frame = pd.DataFrame(traits + 0.2 * random.normal(size=traits.shape), columns=list("abcdefgh"))
    return frame.assign(
        patient=1000 + frame.index // each, y=random.normal(size=subjects).repeat(each)
    )


def sales(stores=6, weeks=156):
    random = np.random.default_rng(0)
    store, week = np.divmod(np.arange(stores * weeks), weeks)
    level = random.uniform(50, 150, stores)[store] + 0.3 * week
    y = level + 20 * np.sin(2 * np.pi * week / 52) + random.normal(0, 2, len(week))
    day = pd.Timestamp("2020-01-06") + pd.to_timedelta(7 * week, "D")
    return pd.DataFrame(
        {"store": store + 1, "date": day, "price": random.normal(size=len(y)), "y": y}
    )


def test_the_readme_command_keeps_its_numbers(sweep):
    run = sweep("model=logreg", "C=0.1,1,10")
    assert run.summary["accuracy"].tolist() == pytest.approx([0.9765, 0.97275, 0.96575])


@pytest.mark.parametrize("name", ["wdbc", "iris", "wine", "digits", "diabetes"])
def test_the_built_in_data_sets_get_random_splits_and_no_warning(cli, name):
    done = cli(f"dataset={name}", "--dry-run", "--json")
    assert (done.status, done.json["warnings"]) == (0, [])
    assert done.json["problems"][0]["splits"] == 20


def test_repeated_subjects_are_kept_on_one_side():
    found = record(visits(), "model=forest", "n_estimators=20", "split.repeats=4")
    assert (found["split"]["scheme"], found["split"]["column"]) == ("group", "patient")
    assert found["expected_score"]["estimate"] > 0.9 * found["baseline"]
    assert found["recommended"] is None


def test_subjects_are_found_without_a_column_that_names_them():
    assert record(visits().drop(columns="patient"), "split.repeats=2")["split"]["scheme"] == "group"


def test_copies_of_a_row_do_not_inflate_the_score():
    found = record(pd.concat([plain(200)] * 3), "model=tree", "split.repeats=4")
    assert found["expected_score"]["estimate"] < 0.72


def test_rows_that_repeat_by_chance_are_not_copies():
    frame = plain().eval("a = a > 0.5\nb = b > 0")
    assert record(frame, "split.repeats=2")["split"]["scheme"] == "random"


def test_a_panel_is_split_by_time_and_keeps_its_store_and_calendar():
    found = record(sales())
    assert (found["split"]["scheme"], found["features"]) == ("time", ["store", "date", "price"])
    assert found["expected_score"]["estimate"] < 4
    assert found["baseline_name"] != "mean" and "week" in found["horizon"]


def test_a_horizon_and_a_gap_are_durations():
    roles = pd.read_parquet(
        run_on(sales(), "split.horizon=12w", "split.gap=2w").path / "problems/1/splits.parquet"
    )
    tested, trained = (roles["time"][roles["split_0"] == role] for role in (2, 1))
    assert (tested.nunique(), tested.min() - trained.max()) == (12, 3)


def test_a_target_that_lingers_in_time_is_found_in_shuffled_rows():
    y = lfilter([1], [1, -0.95], np.random.default_rng(1).normal(size=400))
    frame = plain().assign(y=y, when=pd.date_range("2020-01-01", periods=400))
    assert record(frame.sample(frac=1, random_state=0))["split"]["scheme"] == "time"


def test_a_date_of_birth_is_no_order_in_time():
    days = np.random.default_rng(1).integers(0, 20_000, 400)
    frame = plain().assign(birth_date=pd.Timestamp("1940-01-01") + pd.to_timedelta(days, "D"))
    frame["y"] = days / 5000 + frame["b"]
    assert record(frame, "split.repeats=2")["split"]["scheme"] == "random"


@pytest.mark.parametrize("remedy", ["drop", "keep"])
def test_a_leak_stops_the_run_until_it_is_settled(here, remedy):
    frame = plain().assign(status=lambda t: np.where(t.y ^ (t.index < 5), "closed", "open"))
    with pytest.raises(runner.DataError, match=rf"'status' nearly gives away.*{remedy}=\[status\]"):
        run_on(frame)
    assert not (here / "outputs").exists()
    found = record(frame, f"dataset.{remedy}=[status]", "split.repeats=2")
    assert ("status" in found["features"]) == (remedy == "keep")


def test_a_holdout_file_that_repeats_training_is_refused(cli):
    plain().to_csv("train.csv", index=False)
    pd.concat([plain()[:100], plain(100, seed=1)]).to_csv("test.csv", index=False)
    done = cli("dataset=train.csv", "dataset.target=y", "split=holdout", "split.test_path=test.csv")
    assert (done.status, "are also in train" in done.text) == (2, True)


def test_a_rare_class_is_found():
    frame = plain(3000, 0.04).eval("a = a + y")
    run, new = run_on(frame, "split.repeats=4"), plain(3000, 0.04, seed=1).eval("a = a + y")
    assert run.info["problems"][0]["metric"] == "roc_auc"
    assert run.model.predict(new)[new["y"] == 1].mean() > 0.3
    assert run.importance.set_index("column")["mean"]["a"] > 0.2


def test_costs_alone_set_the_threshold_and_the_baseline():
    found = record(plain(2000, 0.1), "decision.costs={fn:20,fp:1}", "split.repeats=4")
    assert found["threshold"] < 0.15 and found["baseline_name"] == "flag all"
    assert found["expected_score"]["estimate"] < found["baseline"] == pytest.approx(0.9, abs=0.01)


def test_a_positive_amount_is_never_predicted_below_zero():
    frame = plain().assign(y=lambda t: np.exp(t.a + 0.5 * np.sin(t.index)))
    run = run_on(frame, "split.repeats=2")
    assert run.predictions()["prediction"].min() >= 0 <= run.model.predict(frame).min()


def test_predictions_of_a_logarithm_add_up_to_the_truth():
    noise = np.random.default_rng(2).normal(size=2000)
    frame = plain(2000).assign(y=lambda t: np.exp(0.5 * t.a + noise))
    run = run_on(frame, "prepare.log_target=true", "split.repeats=3")
    assert run.model.predict(frame).sum() == pytest.approx(frame["y"].sum(), rel=0.05)


def test_a_small_count_is_an_amount():
    frame = plain(2000).assign(y=lambda t: np.random.default_rng(2).poisson(0.1 * np.exp(t.b / 2)))
    run = run_on(frame, "split.repeats=2")
    assert run.info["problems"][0]["metric"] == "poisson_deviance"
    assert run.model.predict(frame).sum() == pytest.approx(frame["y"].sum(), rel=0.02)


def test_genotypes_and_durations_are_used():
    frame = plain().assign(gene=np.resize(["AA", "Aa", "aa"], 400))
    frame["took"] = [f"{30 + row * 37 % 41}:{row * 7 % 60:02}:00" for row in range(400)]
    columns = {c["name"]: c["kind"] for c in record(frame, "split.repeats=2")["columns"]}
    assert (columns["gene"], columns["took"]) == ("category", "number")


def test_stray_quotes_in_a_file_of_tabs_are_text(sweep, here):
    lines = [f"{'ab'[row % 2]}\t{chr(34) * (row % 50 == 7)}word {row % 3}" for row in range(300)]
    (here / "quotes.tsv").write_text("\n".join(["y\tnote", *lines, ""]))
    assert (
        sweep("dataset=quotes.tsv", "dataset.target=y", "split.repeats=2").info["problems"][0][
            "rows"
        ]
        == 300
    )


def test_numbers_among_many_lettered_codes_are_codes():
    codes = [f"V{row % 9}" if row % 25 == 0 else f"{250 + row % 30}.1" for row in range(400)]
    columns = record(plain().assign(diagnosis=codes), "split.repeats=2")["columns"]
    assert columns[-1]["kind"] == "category"


def test_a_dropped_date_gives_way_to_a_year_and_month():
    month = np.random.default_rng(0).integers(0, 48, 400)
    frame = plain().assign(sale_year=2020 + month // 12, sale_month=1 + month % 12)
    frame["y"] = np.random.default_rng(1).normal(size=48).cumsum()[month] + frame["b"] / 2
    frame["closed"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(100 * frame["y"].round(1), "D")
    assert list(record(frame, "dataset.drop=[closed]")["split"]["column"]) == [
        "sale_year",
        "sale_month",
    ]


def test_a_column_named_like_weights_is_pointed_out():
    with pytest.raises(runner.DataError, match=r"dataset\.weight=sample_weight"):
        run_on(plain().eval("sample_weight = abs(b) + 1"), "split.repeats=2")


WRITTEN_TIMES = {
    "packed days": ("D", lambda days: days.strftime("%Y%m%d").astype(int)),
    "packed months": ("MS", lambda days: days.strftime("%Y%m").astype(int)),
    "unix seconds": ("D", lambda days: days.as_unit("s").asi8),
    "unix milliseconds": ("D", lambda days: days.as_unit("ms").asi8),
    "numbered months": ("MS", lambda days: days.strftime("%YM%m")),
    "quarters": ("QS", lambda days: days.to_period("Q").astype(str)),
    "quarters first": ("QS", lambda days: [f"Q{day.quarter} {day.year}" for day in days]),
    "weeks": ("W-MON", lambda days: days.strftime("%G-W%V")),
}


@pytest.mark.parametrize("name", WRITTEN_TIMES)
def test_a_date_in_any_notation_gives_the_run_of_its_plain_form(name):
    step, write = WRITTEN_TIMES[name]
    random, days = np.random.default_rng(0), pd.date_range("2001-01-01", periods=200, freq=step)
    frame = pd.DataFrame({"x": random.normal(size=200), "y": random.normal(size=200).cumsum()})
    plainly, written = (
        run_on(frame.assign(date=dates)[:190].sample(frac=1, random_state=0))
        for dates in (days, write(days))
    )
    assert written.info["problems"][0]["split"]["scheme"] == "time"
    later = [frame.assign(date=dates)[190:] for dates in (days, write(days))]
    np.testing.assert_allclose(written.model.predict(later[1]), plainly.model.predict(later[0]))


@pytest.mark.parametrize(("table", "scheme"), [(visits, "group"), (sales, "time")])
def test_a_few_blanks_in_the_column_that_divides_stop_nothing(table, scheme):
    frame = table()
    column = "patient" if scheme == "group" else frame.select_dtypes("datetime").columns[0]
    found = record(frame.assign(**{column: frame[column].mask(frame.index % 100 == 7)}))
    assert (found["split"]["scheme"], found["rows"]) == (scheme, len(frame))
    assert any(f"Rows without a {column}" in line for line in found["description"])


def test_labels_that_hold_a_number_are_no_copies():
    random = np.random.default_rng(0)
    product = random.integers(0, 100, 1000)
    frame = pd.DataFrame({"product": [f"Product {number}" for number in product]})
    frame["y"] = random.normal(0, 25, 100)[product] + random.normal(0, 5, 1000)
    for table in frame, frame.assign(price=random.random(1000)):
        assert record(table, "split.repeats=2")["split"]["scheme"] == "random"


def test_leaks_by_a_date_with_gaps_or_under_the_name_of_a_lag():
    classes, random = plain(), np.random.default_rng(1)
    days = pd.Series(pd.Timestamp("2024") + pd.to_timedelta(random.integers(0, 300, 400), "D"))
    amounts = classes.assign(y=classes["a"] + random.normal(size=400))
    tables = {
        "cancelled": classes.assign(cancelled=days.where(classes["y"] == 1)),
        "tax": amounts.assign(tax=(amounts["y"] / 5).where(random.random(400) < 0.7)),
        "last_bill": amounts.assign(last_bill=amounts["y"] * 1.2),
    }
    for column, frame in tables.items():
        with pytest.raises(runner.DataError, match=f"'{column}' nearly gives away"):
            run_on(frame)


@pytest.mark.parametrize(("main", "stray", "rows"), [("yes", "yse", 4), ("typical", "atypical", 2)])
def test_a_rare_near_miss_of_a_class_is_neither_kept_nor_guessed(main, stray, rows):
    frame = plain(800)
    frame["y"] = frame["y"].map({0: "no", 1: main}).mask(frame.index < rows, stray)
    with pytest.raises(runner.DataError, match=f"{rows} rows of '{stray}'"):
        run_on(frame)


def test_counts_that_peak_or_start_at_one_are_counts():
    frame, random = plain(800), np.random.default_rng(0)
    for y in random.poisson(2.4, 800).clip(max=6), 1 + random.poisson(0.5, 800):
        assert record(frame.assign(y=y), "split.repeats=1")["task"] == "regression"


@pytest.mark.parametrize("rows", [2, 10])
@pytest.mark.parametrize(
    "labels", ["stage I,stage II,stage III", "A,AA,AAA", "type a,type b,type c"]
)
def test_a_rare_grade_is_a_class(labels, rows):
    frame, (*main, rare) = plain(1500), labels.split(",")
    frame["y"] = frame["y"].map(dict(enumerate(main))).mask(frame.index < rows, rare)
    assert len(record(frame, "split.repeats=1")["classes"]) == 3


def test_whole_numbers_that_thin_out_are_a_count_only_if_their_neighbours_are_alike():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(1500, 4)), columns=list("abcd"))
    stays = frame.assign(y=1 + random.poisson(np.exp(1 + 0.3 * frame["a"])))
    codes = random.choice(7, 1500, p=[0.4, 0.25, 0.14, 0.09, 0.06, 0.04, 0.02])
    covers = (frame + random.normal(0, 1.5, (7, 4))[codes]).assign(y=1 + codes)
    tasks = [record(table, "split.repeats=1")["task"] for table in (stays, covers)]
    assert tasks == ["regression", "classification"]


def test_a_short_yearly_series_is_split_by_time():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"year": range(2000, 2022), "x": random.normal(size=22)})
    rising, level = (
        frame.assign(y=slope * frame.index + random.normal(size=22)) for slope in (2, 0)
    )
    assert [record(table)["split"]["scheme"] for table in (rising, level)] == ["time", "random"]
