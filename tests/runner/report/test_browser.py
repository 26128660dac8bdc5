import pytest

import runner

LAPTOP, PHONE = {"width": 1280, "height": 720}, {"width": 375, "height": 812}
CLIPPED_CHART_TEXTS = """[...document.querySelectorAll("svg text")].filter(text => {
    const own = text.getBoundingClientRect(), chart = text.ownerSVGElement.getBoundingClientRect();
    return own.left < chart.left - 1 || own.right > chart.right + 1;
}).map(text => text.textContent)"""

# A word too long for any line has to break, and a line may end at a hyphen or a slash.
BROKEN_WORDS = """(() => {
    const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), broken = [];
    while (texts.nextNode()) {
        for (const word of texts.currentNode.data.matchAll(/(?<!\\S)[\\w.,=]{2,20}(?!\\S)/g)) {
            const range = new Range();
            range.setStart(texts.currentNode, word.index);
            range.setEnd(texts.currentNode, word.index + word[0].length);
            if (range.getClientRects().length > 1) broken.push(word[0]);
        }
    }
    return broken;
})()"""


@pytest.mark.parametrize("kind", ["descent", "many", "hostile"])
@pytest.mark.slow
def test_the_page_is_self_contained_and_opens_with_the_answer(browser, folder_of, kind):
    address = (folder_of(kind) / "report.html").as_uri()
    recommended = runner.load(folder_of(kind)).info["problems"][0]["recommended"]
    requests, complaints = [], []
    with browser.new_context(viewport=LAPTOP, offline=True) as context:
        page = context.new_page()
        page.on("request", lambda request: requests.append(request.url))
        # The console is where the page's own policy would report a request that it blocked.
        for event in ("pageerror", "console", "dialog"):
            page.on(event, lambda complaint: complaints.append(complaint))
        page.goto(address)

        assert recommended in page.locator(".headline").inner_text()
        assert recommended in page.locator(".ranking .selected").inner_text()
        last = page.locator(".ranking tr").last
        assert "baseline" in last.inner_text()
        assert last.evaluate("row => row.getBoundingClientRect().bottom") < LAPTOP["height"]
        assert page.evaluate(CLIPPED_CHART_TEXTS) == []
        assert page.locator("script").count() == 1

        page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
        for screen in (LAPTOP, PHONE):
            page.set_viewport_size(screen)
            assert page.evaluate("document.documentElement.scrollWidth") <= screen["width"]
            assert page.evaluate(BROKEN_WORDS) == []
            table = page.locator(".ranking table").bounding_box()
            assert table["x"] + table["width"] <= screen["width"]
    assert requests == [address]
    assert complaints == []


@pytest.mark.slow
def test_the_contents_links_work_in_a_frame_like_mlflows(browser, folder_of):
    page = browser.new_page(viewport=LAPTOP)
    page.set_content('<iframe sandbox="allow-scripts" width="900" height="500"></iframe>')
    page.evaluate(
        """html => document.querySelector("iframe").src =
        URL.createObjectURL(new Blob([html], {type: "text/html"}))""",
        (folder_of("forest") / "report.html").read_text("utf-8"),
    )
    frame = page.frame_locator("iframe")
    frame.locator("nav a", has_text="Provenance").click()
    assert frame.locator("#provenance").evaluate("part => part.getBoundingClientRect().top") < 500
    page.close()
