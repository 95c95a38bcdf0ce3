"""The dashboard's page, in a real browser. test_dashboard.py tests what a history puts on it."""

import math
from dataclasses import replace
from urllib.parse import parse_qsl, urlsplit

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

from hipgauge.render import render
from hipgauge.render.board import Board, BoardRun, Dashboard, EventCard, Link, Mark, Member, MetricHistory
from hipgauge.render.report import Cell, Command, Finding, Report, Table, Tone

CSS = "css selector"
RUNS = [
    BoardRun(
        100 + n, f"2026-01-{n + 1:02}T02:00", [Link(f"commit c{n}", f"https://example.org/r/commit/c{n}")]
    )
    for n in range(20)
]
RUNS[3] = RUNS[3]._replace(excluded="another job used the GPU")
RUNS[10] = RUNS[10]._replace(new_software="driver 1 to 2")
LEVEL = [2000.5] * 10 + [2600.5] * 10
TIMES = [math.nan if n == 3 else 90_000 if n == 6 else level for n, level in enumerate(LEVEL)]
STEP = Mark(10, 10, "+30%", "open", Tone.BAD)
HISTORIES = [
    MetricHistory("event/query", "p50", "ns", [500.5] * 20),
    MetricHistory("launch/enqueue", "p50", "ns", TIMES, (), LEVEL, 0.03, [6], [STEP]),
    MetricHistory("launch/enqueue", "instructions", "instructions", [123_457] * 19 + [0]),
    MetricHistory("launch/graph", "retained_bytes", "bytes", [0] * 20),
]
EVENT = EventCard(
    "gpu",
    10,
    "Since run 110",
    "open",
    Tone.BAD,
    [Link("driver 1 to 2"), Link("commit c9 to c10", "https://example.org/r/compare/c9...c10")],
    [Finding("Slower in launch/enqueue.")],
    [Member("launch/enqueue", "p50", "+30%"), Member("launch/enqueue", "instructions", "+1%")],
    [Command("To accept it", ["hipgauge", "history", "accept", "110"])],
)
BOARDS = [Board("gpu", RUNS, HISTORIES), Board("other", RUNS[:1], [MetricHistory("a/b", "p50", "ns", [7])])]
DASHBOARD = Dashboard(["hipgauge", "diff", "--db", "my history.db"], [EVENT], [], BOARDS)


@pytest.fixture
def show(open_page, tmp_path):
    def open_dashboard(dashboard=DASHBOARD):
        report = Report(
            "", "1 open event.", [Table("", ["name"], [[Cell("event/query")]])], dashboard=dashboard
        )
        (tmp_path / "index.html").write_text(render(report, "html"), encoding="utf-8")
        return open_page(tmp_path / "index.html")

    return open_dashboard


def texts(page, selector):
    script = "return [...document.querySelectorAll(arguments[0])].map((element) => element.textContent)"
    return page.execute_script(script, selector)


def comes_to(page, selector, *expected):
    WebDriverWait(page, 30, 0.05).until(lambda _: texts(page, selector) == list(expected), str(expected))


def point_at(page, run, actions=None):
    svg = page.find_element(CSS, "#explorer svg")
    page.execute_script("arguments[0].scrollIntoView({block: 'center'})", svg)
    width = svg.size["width"]
    across = round(58 + (run + 0.5) / len(RUNS) * (width - 62) - width / 2)
    return (actions or ActionChains(page, duration=0)).move_to_element_with_offset(svg, across, 0)


def test_the_first_screen_has_the_event_its_chart_its_command_and_every_family(show):
    page = show()
    for selector in (".event .adjusted", ".event code", ".event .came a", ".families a:last-child"):
        box = page.find_element(CSS, selector).rect
        assert box["width"] and box["y"] + box["height"] < 720
    assert page.find_element(CSS, ".event .came a").get_attribute("href").endswith("/compare/c9...c10")
    assert texts(page, ".families a") == ["event1nothing open", "launch21 open"]
    assert page.execute_script("return performance.getEntriesByType('resource').length") == 0


def test_an_outlier_does_not_stretch_the_axis_and_marked_runs_give_their_reasons(show):
    page = show()
    assert [text for text in texts(page, "#explorer svg text") if "s" in text][-1] == "2.6 µs"
    assert len(page.find_elements(CSS, "#explorer svg :is(.outlier.beyond, .excluded, .driver)")) == 3
    for run, words in [
        (6, "90 µs. Outlier: +4,400% from the usual level, and it did not last"),
        (3, "Excluded: another job used the GPU"),
        (10, "2.6 µs. New: driver 1 to 2"),
    ]:
        point_at(page, run).perform()
        assert texts(page, "#explorer output") == [f"Run {100 + run}, 2026-01-{run + 1:02}: {words}."]


def test_the_address_keeps_the_metric_the_zoom_and_the_run(show):
    page = show()
    page.find_elements(CSS, ".members a")[1].click()
    comes_to(page, "#explorer output", "Run 119, 2026-01-20: 0 instructions.")
    point_at(page, 12, point_at(page, 2).click_and_hold()).release().perform()
    comes_to(page, ".run code", "hipgauge diff --db 'my history.db' 102 112")
    page.find_element(CSS, "#explorer svg").send_keys(Keys.ARROW_LEFT)
    comes_to(page, "#explorer output", "Run 111, 2026-01-12: 123,457 instructions.")
    address = page.current_url
    assert dict(parse_qsl(urlsplit(address).fragment)) == {
        "board": "gpu",
        "benchmark": "launch/enqueue",
        "metric": "instructions",
        "from": "102",
        "to": "112",
        "run": "111",
    }

    page.get("about:blank")
    page.get(address)
    assert texts(page, "#explorer output") == ["Run 111, 2026-01-12: 123,457 instructions."]
    days = [text for text in texts(page, "#explorer svg text") if text.startswith("2026")]
    assert (days[0], days[-1]) == ("2026-01-03", "2026-01-13") and page.execute_script("return scrollY") > 0
    assert page.find_element(CSS, ".run a").get_attribute("href") == "https://example.org/r/commit/c11"


def test_a_picked_run_is_compared_with_the_last_one_that_is_not_excluded(show):
    page = show()
    point_at(page, 4).click().perform()
    comes_to(page, ".run code", "hipgauge diff --db 'my history.db' 102 104")


def test_families_the_filter_tables_and_devices_lead_to_charts(show):
    page, title = show(), "#explorer figcaption span:first-child"
    page.find_elements(CSS, ".families a")[1].click()
    comes_to(page, ".list a span", "launch/enqueue", "launch/graph")
    page.find_element(CSS, "#find").send_keys(" GRAPH")
    comes_to(page, title, "launch/graph")
    assert "0 B" in texts(page, "#explorer svg text")
    page.find_element(CSS, ".rest > summary").click()
    page.find_element(CSS, ".rest td a").click()
    comes_to(page, title, "event/query")
    page.find_element(CSS, "#board").send_keys("other")
    comes_to(page, "#explorer output", "Run 100, 2026-01-01: 7 ns.")


def test_a_link_to_what_is_gone_shows_the_default(show):
    page = show()
    page.get(f"{page.current_url}#board=x&benchmark=y&metric=__proto__&from=5&to=%&run=9&filter=zzz")
    comes_to(page, ".list p", "No benchmark matches.")
    assert texts(page, "#explorer figcaption span") == ["launch/enqueue", "+30%, open"]


def saying(text):
    link = Link(text, "javascript:document.title='run'")
    history = MetricHistory(text, text, text, [1, 2], marks=[Mark(1, 1, text, text, Tone.BAD)])
    board = Board(text, [BoardRun(n, text, [link], [text], text) for n in (1, 2)], [history])
    event = EventCard(text, 1, text, text, Tone.BAD, [link], [Finding(text)], [Member(text, text, text)])
    return Dashboard([text], [replace(event, commands=[Command(text, [text])])], [event], [BOARDS[0], board])


def test_markup_stays_text_and_only_web_addresses_are_links(show):
    text = "\"'></script><img src=x onerror=\"document.title='run'\">&a=%41 #{{ 7 * 7 }}"
    page = show(saying(text))
    page.find_element(CSS, ".members a").click()
    comes_to(
        page, "#explorer figcaption span:first-child, .metrics a, .run .muted, #open figure a", *[text] * 4
    )
    assert page.title != "run" and page.find_elements(CSS, "img, a[href^=javascript]") == []


@pytest.mark.parametrize("dashboard", [DASHBOARD, saying("x" * 200)], ids=["sample", "long words"])
def test_nothing_on_a_phone_scrolls_sideways(show, browser, dashboard):
    phone = {"width": 420, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    try:
        page = show(dashboard)
        assert page.execute_script("return document.documentElement.scrollWidth") <= 420
        assert page.find_element(CSS, ".event .adjusted").rect["width"] > 100
    finally:
        browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
