"""Text, many-valued categories, codes, dates and derived columns, from a frame to a saved model."""

import numpy as np
import pandas as pd
import pytest

import runner
from tests.support import files_holding

pytestmark = [
    pytest.mark.usefixtures("here"),
    pytest.mark.filterwarnings("ignore::runner.RunnerWarning"),
]
each_model = pytest.mark.parametrize("model", ["linreg", "boost"])
WORDS = [a + b + c for a in "bdfgklmnprst" for b in "aeiou" for c in ("ll", "nt", "mp")]


def run_on(frame, *words):
    quick = ["dataset.target=y", "tracking=none", "explain.importance=false"]
    is_split = any(word.startswith("split=") for word in words)
    return runner.run([*quick, *["split.repeats=2"] * (not is_split), *words], data=frame)


def error_on_new_rows(frame, *words):
    cut = 3 * len(frame) // 4
    said = run_on(frame[:cut], *words).model.predict(frame[cut:])
    return np.sqrt(np.mean((said - frame["y"][cut:]) ** 2))


def reviews(rows, random, words=WORDS, separator=" "):
    return [separator.join(random.choice(words, 8)) for _ in range(rows)]


@each_model
@pytest.mark.parametrize(
    ("words", "separator"),
    [(WORDS[:60], " "), ([chr(0x4E00 + i) for i in range(60)], "")],
    ids=["latin", "chinese"],
)
def test_a_table_of_text_alone_is_learned(model, words, separator):
    texts = reviews(1600, np.random.default_rng(0), words, separator)
    frame = pd.DataFrame(
        {"review": texts, "y": [sum(map(t.count, words[:10])) + 0.5 for t in texts]}
    )
    assert error_on_new_rows(frame, f"model={model}") < 0.5 * frame["y"].std()


def test_a_saved_model_holds_no_word_of_a_text():
    frame = pd.DataFrame(
        {"review": reviews(300, np.random.default_rng(0)), "y": np.arange(300) % 7 / 2}
    )
    frame.loc[::3, "review"] += " confidential"
    assert files_holding("confidential", run_on(frame).path) == []


@each_model
@pytest.mark.parametrize("spell", ["p{}".format, int], ids=["labels", "integers"])
def test_eight_hundred_products_each_count(model, spell):
    random = np.random.default_rng(0)
    product, prices = random.integers(0, 800, 16_000), random.normal(0, 30, 800)
    frame = pd.DataFrame({"product": list(map(spell, product)), "x": random.normal(size=16_000)})
    frame["y"] = prices[product] + 25 * frame["x"] + random.normal(0, 5, 16_000)
    assert error_on_new_rows(frame, f"model={model}") < 9.5


def test_a_linear_model_sees_a_peak_at_noon_and_on_thursdays():
    random = np.random.default_rng(0)
    at = pd.Timestamp("2023-01-01") + pd.to_timedelta(
        np.sort(random.uniform(0, 200, 3000)), "D"
    ).round("min")
    y = 10 * np.exp(-(((at.hour + at.minute / 60 - 12) / 3) ** 2)) + 5 * (at.day_of_week == 3)
    assert error_on_new_rows(pd.DataFrame({"at": at, "y": y + random.normal(size=3000)})) < 1.2


def test_the_days_between_two_dates_are_a_feature():
    random = np.random.default_rng(0)
    start, days = random.integers(0, 3000, 1000), random.integers(1, 30, 1000)
    dates = [
        pd.Timestamp("2010-01-01") + pd.to_timedelta(each, "D") for each in (start, start + days)
    ]
    frame = pd.DataFrame(
        {"ordered": dates[0], "sent": dates[1], "y": days + random.normal(size=1000)}
    )
    assert error_on_new_rows(frame, "model=boost") < 1.5


def test_derived_columns_find_a_ratio():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.uniform(1, 5, (600, 3)), columns=list("abc"))
    frame["y"] = frame["a"] / frame["b"] + random.normal(0, 0.05, 600)
    assert error_on_new_rows(frame, "prepare.derive=true") < 0.4 * error_on_new_rows(frame)


@pytest.mark.parametrize("model", ["logreg", "boost"])
@pytest.mark.parametrize(
    "split", ["split=kfold", "split=group_kfold split.column=shop", "split=time split.column=day"]
)
def test_coin_flips_score_at_chance(model, split):
    random, rows = np.random.default_rng(0), 3000
    frame = pd.DataFrame(random.normal(size=(rows, 2)), columns=["a", "b"]).assign(
        review=reviews(rows, random),
        product=[f"p{n}" for n in random.integers(0, 1000, rows)],
        shop=[f"s{n}" for n in random.integers(0, 40, rows)],
        day=pd.date_range("2015-01-01", periods=rows),
        y=random.integers(0, 2, rows),
    )
    words = [
        f"model={model}",
        "prepare.derive=true",
        "metric=roc_auc",
        "save_model=none",
        *split.split(),
    ]
    (found,) = run_on(frame, *words).info["problems"]
    assert found["expected_score"]["estimate"] == pytest.approx(0.5, abs=0.04)


def expected_rmse(sweep, frame, *words):
    frame.to_csv("rows.csv", index=False)
    run = sweep("dataset=rows.csv", "dataset.target=y", "split.repeats=2", *words)
    return run.summary["rmse"].min()


def test_a_linear_model_sees_a_few_days_between_dates_that_span_years(sweep):
    random = np.random.default_rng(0)
    ordered = pd.Timestamp("2018") + pd.to_timedelta(random.integers(0, 2000, 600), "D")
    days = random.integers(1, 8, 600)
    frame = pd.DataFrame({"ordered": ordered, "sent": ordered + pd.to_timedelta(days, "D")})
    assert expected_rmse(sweep, frame.assign(y=10 * days + random.normal(0, 5, 600))) < 6


def test_a_code_is_found_behind_a_stronger_column(sweep):
    random = np.random.default_rng(0)
    store, x = random.integers(1, 46, 1500), random.normal(0, 100, 1500)
    y = x + random.normal(0, 10, 46)[store] + random.normal(0, 2, 1500)
    assert (
        expected_rmse(sweep, pd.DataFrame({"store": store, "x": x, "y": y}), "dataset.keep=[x]")
        < 2.5
    )


def test_the_top_columns_are_not_the_noise_that_offers_most_cuts(sweep):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(1000, 7)), columns=["debt", "income", *"abcde"])
    frame["monthly"] = random.integers(0, 2, 1000)
    frame["branch"] = [f"b{number}" for number in random.integers(0, 100, 1000)]
    odds = frame["debt"] - frame["income"] + 1.5 * frame["monthly"] - 0.75
    frame.assign(y=random.logistic(size=1000) < odds).to_csv("rows.csv", index=False)
    run = sweep("dataset=rows.csv", "dataset.target=y", "split.repeats=1", "prepare.top=3")
    used = pd.read_csv(run.path / "coefficients.csv")["column"][1:]
    assert set(used) == {"debt", "income", "monthly"}
