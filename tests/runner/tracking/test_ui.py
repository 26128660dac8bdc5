"""MLflow's UI in a browser, and its server as the destination of `sync`."""

import signal

import mlflow.pyfunc
import pytest

import runner
from tests.support import (
    answers,
    customers,
    fetch,
    files_holding,
    finish,
    free_port,
    kill_all,
    mlflow_runs,
    posix_only,
    start,
    wait_until,
)

pytestmark = [pytest.mark.xdist_group("tracking"), posix_only]
PASSWORD = "s3cret-Pa55"
ODD_NAME = "50%_a_ *b* [c](d) <i> :smile: @e"


def rows_of(page, link):
    page.goto(link)
    page.wait_for_selector(".ag-row >> text=best")
    rows = (page.locator(f'.ag-row[row-index="{place}"]') for place in range(8))
    return [" ".join(row.all_inner_texts()) for row in rows]


@pytest.mark.slow
def test_ui_shows_each_ranking_of_a_store_that_has_moved(made, copied, cli, browser):
    port = free_port()
    server = start("ui", "--port", port)
    try:
        link = server.stdout.readline().split()[-1]
        assert link == f"http://127.0.0.1:{port}/#/{made.done.out.split('/#/')[-1].split()[0]}"
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.set_default_timeout(120_000)
        ranked = runner.load().summary
        assert ranked["accuracy"][0] == ranked["accuracy"][1]
        for cells, row in zip(rows_of(page, link), ranked.itertuples(), strict=False):
            assert row.candidate in cells
            assert row.verdict in cells
        headers = {text.strip() for text in page.locator(".ag-header-cell").all_inner_texts()}
        assert {"accuracy", "expected_score", "verdict"} <= headers
        box = page.locator(".ag-row >> text=true").first.bounding_box()
        assert box["x"] + box["width"] < 1000  # left of the side panel
        (report,) = copied.glob("mlartifacts/*/*/artifacts/report.html")
        report.write_text("the copy's own")
        address = f"http://127.0.0.1:{port}/get-artifact?path=report.html&run_uuid="
        assert fetch(address + report.parents[1].name) == b"the copy's own"

        check_a_long_sweep_of_two_problems(page, cli, port)
        check_registering(page, link, copied)
        page.close()
        check_it_as_a_server(cli, f"127.0.0.1:{port}")
        server.send_signal(signal.SIGINT)
        assert finish(server).status == 0
        wait_until(lambda: not answers(f"http://127.0.0.1:{port}/health"), 20)
        assert f":{port}/" not in cli("sync", "latest").text
    finally:
        kill_all(server)


def check_a_long_sweep_of_two_problems(page, cli, port):
    data = ("dataset=customers.csv", "dataset.target=churn", f"dataset.name='{ODD_NAME}'")
    done = cli(*data, "seed=0,1", "C=range(1,11)", "split.repeats=2", "margin=0.1", "-m")
    links = [word for word in done.out.split() if "://" in word]
    assert [f":{port}/" in link for link in links] == [True, True], done.text
    run = runner.load()
    ranked = run.summary["candidate"][10:].tolist()
    recommended = run.info["problems"][1]["saved_model"]
    assert ranked.index(recommended) >= 8
    page.goto("about:blank")
    shown = rows_of(page, links[1])
    for cells, name in zip(shown, [recommended, "summary", *ranked], strict=False):
        assert f"{name} " in " ".join(cells.replace(":", " ").split()) + " "
    page.get_by_text("11 matching runs").wait_for()
    page.click(".ag-row >> text=summary")
    description = page.get_by_text("Use: ").first.inner_text()
    assert description.startswith(ODD_NAME)
    assert "\\" not in description


def check_registering(page, link, store):
    page.goto(link.partition("/runs?")[0] + "/models?workflowType=machine_learning")
    page.click(".ag-row >> text=customers-logreg")
    page.get_by_text("Anne's model").wait_for()
    page.click("text=Register model")
    page.get_by_role("combobox").last.click()
    page.click("text=Create New model >> visible=true")
    page.fill("#modelName", "by hand")
    page.get_by_role("button", name="Register", exact=True).click()
    page.get_by_text("+1", exact=True).wait_for()  # MLflow folds all versions but the first
    page.goto(link.partition("/#/")[0] + "/#/models/by%20hand/versions/1")
    page.get_by_text("Version 1").first.wait_for()
    place = mlflow_runs(store)[0].get_model_version_download_uri("by hand", 1)
    assert len(mlflow.pyfunc.load_model(place).predict(customers(5))) == 5


def check_it_as_a_server(cli, server):
    words = ("sync", "latest", f"tracking.uri=http://anne:{PASSWORD}@{server}")
    client, runs = mlflow_runs(f"http://{server}")
    client.update_run(runs[1].info.run_id, status="RUNNING")
    done = cli(*words)
    assert "1 run or model added" in done.text
    assert f"http://{server}/#/experiments/" in done.text
    assert client.get_run(runs[1].info.run_id).info.status == "FINISHED"
    assert files_holding(PASSWORD, ".") == []
