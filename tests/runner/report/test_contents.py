"""Each kind of Run gets its sections, with the numbers that the Run stores."""

import html
import re

import numpy as np
import pandas as pd
import pytest

import runner
from runner._store.folder import read_run
from runner._store.shared import without_folders
from runner._text import narration

ALWAYS = {"Data", "Method", "Provenance", "Reproduce"}
SCORED = {"How well it predicts", "Every metric"}
CURVES = {"ROC curve", "Precision-recall curve", "Calibration curve"}
CLASSIFIER = {"Confusion matrix", *CURVES}
TREE = {"Importances", "A small tree"}
EXPECTED = {
    "descent": SCORED
    | CLASSIFIER
    | {"Coefficients", "Loss curves by alpha", "Heat map of accuracy for logreg"}
    | {"accuracy against C for logreg", "accuracy against alpha for logreg"},
    "forest": SCORED
    | CLASSIFIER
    | TREE
    | {"Out-of-bag error against tree count", "Out-of-bag share", "Heat map of accuracy for forest"}
    | {"accuracy against depth for forest", "accuracy against n_estimators for forest"},
    "regression": SCORED | TREE | {"Predicted against actual", "Residuals"},
    "problems": SCORED | CLASSIFIER | {"Coefficients", "iris", "wine"},
    "failed": set(),
}
OPTIONAL = set().union(*EXPECTED.values())


def page(folder):
    return html.unescape((folder / "report.html").read_text(encoding="utf-8"))


def markdown(folder):
    return (folder / "report.md").read_text(encoding="utf-8")


def titles(folder):
    return set(re.findall(r"<(?:h[23]|figcaption|summary)>([^<]*)<", page(folder)))


@pytest.mark.parametrize("kind", EXPECTED)
def test_a_run_has_the_sections_of_its_kind_and_no_others(folder_of, kind):
    folder = folder_of(kind)
    assert titles(folder) & (ALWAYS | OPTIONAL) == ALWAYS | EXPECTED[kind]
    assert titles(folder) <= set(re.findall(r"^#+ (.*)", markdown(folder), re.MULTILINE))
    linked = re.findall(r"^!\[.*\]\((.*)\)", markdown(folder), re.MULTILINE)
    assert sorted(linked) == sorted(f"charts/{path.name}" for path in folder.glob("charts/*"))
    assert page(folder).count("<svg") == len(linked)
    assert not re.search(r"\b(nan|None)\b", page(folder))


@pytest.mark.parametrize("kind", EXPECTED)
def test_the_words_are_the_terminals(folder_of, kind):
    run = read_run(folder_of(kind))
    for problem in run.problems:
        said = [
            narration.headline(problem),
            *narration.explanation(problem),
            *narration.notes(problem),
            *narration.baseline_row(problem),
            *(cell for c in problem.candidates for cell in narration.table_row(problem, c)),
        ]
        for text in said:
            assert text in page(run.path)
            assert text in markdown(run.path)
        for text in narration.warnings(problem):
            assert page(run.path).count(text) == 1
    assert without_folders(run.command) in page(run.path)
    assert f"python -m runner reproduce {run.name}" in page(run.path)


def test_it_is_ordered_as_a_reader_asks_and_ranks_once(folder_of):
    text = page(folder_of("forest"))
    headings = re.findall(r"<h2>([^<]*)<", text)
    questions = ["What drives the outcome", "How well it predicts"]
    assert headings[:3] == [*questions, "The comparison"]
    links = re.findall(r'<a href="#([^"]*)">([^<]*)<', text.partition("</nav>")[0])
    assert [title for _, title in links] == headings
    assert all(f'id="{place}"' in text for place, _ in links)
    assert text.count(">verdict<") == 1


def test_a_tree_that_splits_on_a_date_shows_a_date(make_run, blocks_of):
    days = pd.Series(pd.to_datetime(["2023-03-06", "2023-03-09", "2024-03-04"]).repeat(40))
    frame = pd.DataFrame({"joined": days, "y": np.where(days.dt.year > 2023, "new", "old")})
    tree = blocks_of(make_run("model=tree", "dataset.target=y", data=frame))["A small tree"]
    assert tree.root.text == "joined ≤ 2023-09-05?"


def test_the_heat_map_holds_each_candidates_score(folder_of, blocks_of):
    summary = runner.load(folder_of("descent")).summary
    table = blocks_of(folder_of("descent"))["Heat map of accuracy for logreg"]
    cells = {
        (float(row.cells[0]), float(strength)): cell
        for row in table.rows
        for strength, cell in zip(table.header[1:], row.cells[1:], strict=True)
    }
    assert len(cells) == len(summary)
    for row in summary.itertuples():
        cell = cells[row.alpha, row.C]
        assert cell.text == ("failed" if row.verdict == "failed" else f"{row.accuracy:.4f}")
        assert cell.marked == row.recommended
        assert (cell.shade == 1) == (row.accuracy == pytest.approx(summary.accuracy.max()))


def test_a_smaller_error_is_darker(make_run, blocks_of):
    folder = make_run("model=tree", "dataset=diabetes", "depth=2,null", "min_samples_leaf=1,20")
    rows = blocks_of(folder)["Heat map of rmse for tree"].rows
    cells = sorted((cell for row in rows for cell in row.cells[1:]), key=lambda c: float(c.text))
    assert cells[0].shade == 1 > cells[-1].shade
    assert rows[-1].cells[0] == "null"


def test_loss_curves_differ_in_alpha_alone(folder_of, blocks_of):
    chart = blocks_of(folder_of("descent"))["Loss curves by alpha"]
    drawn = re.findall(r"logreg C=(\S+) alpha=([^<]+)<", chart.svg)
    assert [alpha for _, alpha in drawn] == ["0.1", "1"]
    assert drawn[0][0] == drawn[1][0]
    assert "Failed" in chart.caption


def test_the_out_of_bag_share_stands_beside_its_expectation(folder_of, blocks_of):
    caption = blocks_of(folder_of("forest"))["Out-of-bag share"].caption
    assert "m = 97 rows" in caption
    assert f"= {(96 / 97) ** 97:.4f}" in caption


def test_the_tree_and_the_coefficients_tell_the_rule_in_the_data(make_run, blocks_of):
    age = np.tile([20.0, 30, 50, 60], 30)
    frame = pd.DataFrame(
        {"noise": np.arange(120) % 7, "age": age, "y": np.where(age < 40, "b", "a")}
    )
    root = blocks_of(make_run("model=tree", "dataset.target=y", "dataset.keep=[age]", data=frame))[
        "A small tree"
    ].root
    assert root.text == "age ≤ 40?"
    assert [(leaf.answer, leaf.text) for leaf in root.children] == [("yes", "b"), ("no", "a")]

    table = blocks_of(
        make_run("dataset.target=y", "dataset.positive=b", "dataset.keep=[age]", data=frame)
    )["Coefficients"]
    assert table.rows[0].cells[0] == "age"
    assert float(table.rows[0].cells[1]) < 0
    assert "The change in the log-odds of b when a column rises" in table.caption


def test_many_candidates_are_abridged_and_the_report_says_so(folder_of, blocks_of):
    folder = folder_of("many")
    blocks = blocks_of(folder)
    assert "Abridged to 500 of 520" in blocks["Every candidate"].caption
    heat_map = blocks["Heat map of accuracy for forest"]
    assert "Abridged" in heat_map.caption
    assert sum(cell.marked for row in heat_map.rows for cell in row.cells[1:]) == 1
    assert (folder / "report.html").stat().st_size < 300_000


def test_many_classes_are_abridged_without_losing_a_prediction(make_run, blocks_of):
    codes = np.arange(400) % 40
    frame = pd.DataFrame({"x": codes + np.sin(np.arange(400)), "y": [f"k{c}" for c in codes]})
    folder = make_run("model=tree", "dataset.target=y", data=frame)
    blocks, tested = blocks_of(folder), set(runner.load(folder).predictions()["row"])
    table = blocks["Confusion matrix"]
    assert len(table.rows) == 16
    assert sum(int(cell.text) for row in table.rows for cell in row.cells[1:]) == len(tested)
    assert "Abridged" in table.caption
    assert "Abridged" in blocks["ROC curve"].caption


def test_time_splits_are_judged_by_their_windows(make_run, blocks_of):
    day = np.arange(200)
    frame = pd.DataFrame({"day": day, "x": np.sin(day), "y": np.sin(day) + np.cos(3 * day) > 0})
    folder = make_run("split=time", "split.column=day", "dataset.target=y", "C=1,10", data=frame)
    assert "There is no verdict" not in page(folder)
    assert "stretches of time" in page(folder)


def test_an_estimator_without_probabilities_has_no_calibration_curve(make_run, tmp_path):
    (tmp_path / "model").mkdir()
    (tmp_path / "model" / "ridge.yaml").write_text("_target_: sklearn.linear_model.RidgeClassifier")
    folder = make_run("model=ridge", config_dir=tmp_path)
    assert titles(folder) & CLASSIFIER == CLASSIFIER - {"Calibration curve"}
