"""Nothing is leaked or put into service by accident, and status 0 can be trusted."""

import stat
from pathlib import Path

import numpy as np
import pytest

import runner
from runner._store.shared import without_folders
from tests.support import customers, customers_file, free_port, mlflow_runs, posix_only

QUICK = ("split.repeats=3", "explain.importance=false")


def wider_than_private(folder):
    return [p for p in Path(folder).rglob("*") if p.is_file() and p.stat().st_mode & 0o077]


@posix_only
def test_what_is_made_from_a_private_file_is_private(cli):
    data = customers_file()
    Path("customers.csv").chmod(0o600)
    assert cli(*data, *QUICK, "tracking=none").status == 0
    (runner.load().path / "report.html").unlink()
    assert cli("report", "latest").status == 0
    assert wider_than_private("outputs") == []
    assert stat.S_IMODE(runner.load().path.stat().st_mode) == 0o700


@posix_only
def test_what_is_made_from_a_public_file_is_as_any_new_file_and_keeps_a_chosen_mode(cli):
    data = customers_file()
    usual = Path("customers.csv").stat().st_mode
    Path("customers.csv").chmod(0o444)
    cli(*data, *QUICK, "tracking=none")
    report = runner.load().path / "report.html"
    assert report.stat().st_mode == usual
    report.chmod(0o640)
    cli("report", "latest")
    assert stat.S_IMODE(report.stat().st_mode) == 0o640


@pytest.mark.full_report
@pytest.mark.parametrize("model", ["logreg", "tree"])
def test_the_report_and_mlflow_name_no_rare_label_and_no_outside_folder(
    cli, here, monkeypatch, model
):
    frame, rng = customers(200), np.random.default_rng(0)
    frame["referrer"] = [f"person{n}@example.org" for n in rng.permutation(200) // 5]
    frame.loc[frame["referrer"].str.contains("person1"), "churn"] = "yes"
    frame.to_csv("rows.csv", index=False)
    (here / "work").mkdir()
    monkeypatch.chdir("work")
    data = (f"dataset={here / 'rows.csv'}", "dataset.target=churn")
    done = cli(*data, "split=random", "split.repeats=3", f"model={model}")
    assert done.status == 0, done.text
    texts = [path.read_text("utf-8") for path in runner.load().path.glob("report.*")]
    texts += [str(run.to_dictionary()["data"]) for run in mlflow_runs("outputs")[1]]
    assert "referrer" in texts[0] and "rows.csv" in texts[0]
    assert [text for text in texts if "example.org" in text or here.name in text] == []


@pytest.mark.parametrize(
    ("text", "shared"),
    [
        ("dataset=/srv/hr/pay.csv -m", "dataset=…/pay.csv -m"),
        ("'dataset=~/My Files/a b.csv' seed=1", "'dataset=…/a b.csv' seed=1"),
        ("dataset=../../hr/a.csv,/srv/b.csv", "dataset=…/a.csv,…/b.csv"),
        (r"dataset=C:\Users\me\a.csv", "dataset=…/a.csv"),
        ("tracking.uri=sqlite:////srv/team/m.db", "tracking.uri=sqlite:///…/m.db"),
        ("dataset=data/a.csv in km/h, 1 / 2, http://host/x", None),
    ],
)
def test_only_folders_outside_the_working_one_are_hidden(text, shared):
    assert without_folders(text) == (shared or text)


def test_a_model_no_better_than_the_baseline_is_kept_but_not_registered(cli):
    frame = customers()
    frame["churn"] = np.random.default_rng(0).permutation(frame["churn"])
    frame.to_csv("noise.csv", index=False)
    words = ("dataset=noise.csv", "dataset.target=churn", *QUICK)
    done = cli(*words, "tracking.register=churn")
    assert done.status == 1
    assert "was not registered as 'churn', since it failed the check baseline" in done.text
    assert list(mlflow_runs("outputs")[0].search_model_versions()) == []
    assert len(runner.load().predict(frame)) == len(frame)
    assert cli(*words, "tracking=none").status == 0


def test_a_registered_version_is_printed(cli):
    done = cli(*customers_file(), *QUICK, "tracking.register=churn")
    assert done.status == 0
    assert "Registered version 1 of the model 'churn'" in done.text


def test_a_server_that_is_down_fails_only_a_run_that_was_to_register(cli):
    words = (*customers_file(), *QUICK, f"tracking.uri=http://127.0.0.1:{free_port()}")
    assert cli(*words).status == 0
    done = cli(*words, "tracking.register=churn")
    assert done.status == 1
    assert "Nothing was registered as 'churn'" in done.text


def test_a_final_fit_that_raises_fails_the_run_and_keeps_its_scores(cli, monkeypatch):
    def out_of_order(*given):
        raise RuntimeError("out of order")

    monkeypatch.setattr("runner._pipeline.refit.fit_on_all_rows", out_of_order)
    done = cli(*QUICK, "tracking=none")
    assert done.status == 1
    assert "logreg was not saved. RuntimeError: out of order" in done.text
    run = runner.load()
    assert run.info["problems"][0]["saved_model"] is None
    assert not run.summary["saved"].any() and run.summary["accuracy"].notna().all()


def test_a_run_in_which_no_candidate_has_a_score_fails(cli):
    words = ("model=svm", "metric=log_loss", *QUICK, "tracking=none")
    done = cli(*words)
    assert done.status == 1
    assert "No model was saved for wdbc, since no candidate has a score" in done.text
