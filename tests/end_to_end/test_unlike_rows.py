"""New rows that are written otherwise than the training rows, and remedies that can be pasted."""

import io
import re

import numpy as np
import pandas as pd
import pytest


def loans(rows=120, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"rate": random.integers(5, 95, rows), "owns": random.random(rows) < 0.5})
    frame["debt"] = random.gamma(4, 500, rows).round()
    frame["at"] = [f"2024-03-{day:02} 10:{day:02}" for day in random.integers(13, 29, rows)]
    return frame.assign(y=frame["rate"] + 20 * frame["owns"] + random.normal(size=rows))


def save(frame, path):
    """With the rate in percent, as each format shows one."""
    if path.endswith(".csv"):
        return frame.assign(rate=frame["rate"].astype(str) + "%").to_csv(path, index=False)
    with pd.ExcelWriter(path) as book:
        frame.assign(rate=frame["rate"] / 100).to_excel(book, index=False)
        for cell in book.sheets["Sheet1"]["A"][1:]:
            cell.number_format = "0%"


def trained(sweep, path):
    sweep(f"dataset={path}", "dataset.target=y", "split.repeats=1", "explain.importance=false")


def predicted(cli, path):
    return pd.read_csv(io.StringIO(cli("predict", "latest", path).out))["prediction"]


@pytest.mark.parametrize("paths", [("a.csv", "b.xlsx"), ("a.xlsx", "b.csv")])
def test_percentages_and_truth_values_mean_the_same_in_any_format(sweep, cli, paths):
    save(loans(), paths[0])
    trained(sweep, paths[0])
    new = loans(seed=1)
    save(new.astype({"owns": int}), paths[1])
    np.testing.assert_allclose(predicted(cli, paths[1]), new["y"], atol=5)


def test_unlike_columns_are_named_and_like_files_pass_in_silence(sweep, cli):
    loans().to_csv("a.csv", index=False)
    trained(sweep, "a.csv")

    def warnings(frame):
        frame.to_csv("b.csv", index=False)
        done = cli("predict", "latest", "b.csv", "-o", "out.csv", "--force")
        assert done.status == 0, done.text
        return done.err

    new = loans(40, 1)
    for debt in (new["debt"] * 100, new["debt"] / 1000, new["debt"].astype(str) + " kg", np.nan):
        assert "debt" in warnings(new.assign(debt=debt))
    assert "'at'" in warnings(new.assign(at=new["at"] + "+02:00"))
    assert [warnings(loans(1 + seed**2, seed)) for seed in range(12)] == [""] * 12


def test_predict_takes_the_training_file_with_its_units_and_totals(sweep, cli, here):
    frame = loans().drop(columns=["at", "owns"]).round(1).assign(shop=["a", "b"] * 60).iloc[:, ::-1]
    header, *rows = frame.to_csv(index=False).splitlines()
    total = ",".join(["Total", *frame.iloc[:, 1:].sum().round(1).astype(str)])
    (here / "a.csv").write_text("\n".join([header, ",kg,EUR,%", *rows, total]))
    trained(sweep, "a.csv")
    assert len(predicted(cli, "a.csv").dropna()) == 120


def test_a_column_that_is_empty_in_every_training_set_is_named(cli):
    frame = loans().assign(day=range(120), late=[np.nan] * 116 + [1, 2, 3, 4])
    frame.to_csv("a.csv", index=False)
    done = cli("dataset=a.csv", "dataset.target=y", "split=time", "split.column=day", "--dry-run")
    assert re.search("'late'.* empty", done.text)


@pytest.mark.parametrize(
    ("target", "words"),
    [(np.arange(120) % 5 + 1, ["metric=rmse"]), (["a"] * 59 + ["b"] * 60 + ["odd"], [])],
)
def test_a_remedy_works_when_pasted(cli, target, words):
    loans().assign(y=target).to_csv("a.csv", index=False)
    words = ["dataset=a.csv", "dataset.target=y", *words, "--dry-run"]
    remedy = re.findall(r"dataset\.(?:task=\w+|missing=\[\w+\])", cli(*words).text)[-1]
    cured = cli(*words, remedy)
    assert (cured.status, remedy in cured.text) == (0, False)
