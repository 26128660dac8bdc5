"""Users' text stays text in HTML, SVG and Markdown."""

import html
import re
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from runner._report.elements import (
    Bullets,
    Cell,
    Command,
    Node,
    Paragraph,
    Report,
    Row,
    Section,
    Table,
    Tree,
)
from runner._report.markup import template

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
TEXTS = [
    "<img src=x onerror=alert(1)>",
    "a|b \\| `c` **d** _e_ ~~f~~ ![g](h) &amp;",
    "# heading",
    "- item",
    "1. item",
    "> quote",
    "---",
    "ends with \\",
    "{{ 7 * 7 }}",
    "好瓜_x_好瓜",
]


def rendered(name, text):
    table = Table([text], [Row([text], "recommended"), Row([Cell(text, 0.5)])], [], text, text)
    tree = Tree(text, text, Node("", text, "2 rows", [Node("yes", text, "1 row")]))
    blocks = [Paragraph(text), Bullets([text]), table, tree, Command(f"{text}\n```\n{text}")]
    page = template(name).render(report=Report(text, text, [Section(text, blocks)]))
    return MARKDOWN.render(page) if name.endswith(".md") else page


def tags(page):
    return re.findall(r"<[^>]*>", page)


@pytest.mark.parametrize("name", ["report.html", "report.md"])
@pytest.mark.parametrize("text", TEXTS)
def test_no_text_becomes_markup_in_any_block(name, text):
    page, harmless = rendered(name, text), rendered(name, "HARMLESS")
    assert tags(page) == tags(harmless)
    assert html.unescape(page) == html.unescape(harmless).replace("HARMLESS", text)


def test_markdown_leaves_nothing_for_maths_or_links_to_find():
    report = Report("$x$ https://a.example www.a.example a@b.example", "", [])
    assert not re.search(r"(?<!\\)[$@]|s://|www\.", template("report.md").render(report=report))


def test_labels_reach_the_charts_as_text(folder_of, hostile_texts):
    charts = {path.name: ElementTree.parse(path) for path in folder_of("hostile").glob("charts/*")}
    texts = {element.text.strip() for element in charts["1-roc.svg"].findall(".//{*}text")}
    assert set(hostile_texts) <= texts


def test_both_pages_show_the_names_and_shorten_the_long_one(folder_of, hostile_texts):
    page, markdown = (
        (folder_of("hostile") / name).read_text(encoding="utf-8")
        for name in ("report.html", "report.md")
    )
    for shown in (page, MARKDOWN.render(markdown)):
        assert "<script" not in shown.replace("<script>for (const link", "", 1)
        assert "\x01" not in shown
        assert "long" * 400 not in shown
        cells = {html.unescape(cell) for cell in re.findall("<td>([^<]*)</td>", shown)}
        assert set(hostile_texts) <= cells
