"""Runs what the manual shows: each `$` line, each Python example, with the YAML files above it."""

import re
import shlex

import pytest
from sklearn.datasets import load_iris

from runner._config.keys import GROUPS, IDENTITY, KEYS
from runner._models.table import MODELS
from runner._text.notices import WORDINGS
from tests.support import ROOT, customers, write

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def runnable(page):
    blocks = BLOCK.findall(page.read_text("utf-8"))
    wanted = ("yaml", "console", "python")
    return [(kind, text) for kind, text in blocks if kind in wanted and "SLURM" not in text]


def marked(page):
    return pytest.param(page, marks=[pytest.mark.slow] * (page.name != "README.md"))


@pytest.mark.filterwarnings("ignore::runner.RunnerWarning")
@pytest.mark.parametrize(
    "page", list(map(marked, filter(runnable, PAGES))), ids=lambda page: page.name
)
def test_the_examples_work(cli, page):
    customers().to_csv("customers.csv", index=False)
    customers(20, seed=1).drop(columns="churn").to_csv("new_customers.csv", index=False)
    names = dict(zip("Xy", load_iris(return_X_y=True), strict=True))
    for kind, text in runnable(page):
        if kind == "yaml" and (named := re.match(r"# (\S+\.yaml)\n", text)):
            write(named[1], text)
        elif kind == "python":
            exec(text, names)
        for command in re.findall(r"^\$ python -m runner(.*)", text, re.MULTILINE):
            done = cli(*shlex.split(command, comments=True))
            assert done.status == (2 if command.endswith("# it stops") else 0), (
                f"{command}: {done.err}"
            )
            assert "did not get" not in done.text
    if "mlflow" in names:  # the example pointed it at its own store
        names["mlflow"].set_tracking_uri(None)


@each_page
def test_the_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]


def test_every_key_is_documented():
    text = (ROOT / "docs" / "configuration.md").read_text("utf-8")
    inner = {f"{group}.{IDENTITY[group][0]}" for group in ("split", "search", "engine", "tracking")}
    keys = {*GROUPS, *KEYS, *(key for model in MODELS.values() for key in model.KEYS)} - inner
    assert [key for key in keys if f"`{key}`" not in text] == []


def test_the_readme_lists_every_page():
    text = PAGES[0].read_text("utf-8")
    assert [
        page.name
        for page in PAGES[1:]
        if page.stem != "index" and f"(docs/{page.name})" not in text
    ] == []


def test_every_notice_is_documented():
    text = (ROOT / "docs" / "checks.md").read_text("utf-8")
    assert [code for code in WORDINGS if f"`{code}`" not in text] == []
