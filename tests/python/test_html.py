"""The page, in a real browser."""

from itertools import permutations

import pytest
from call_trees import RECORD, WITH_GETENV, tree
from reports import LONG, sample, saying
from selenium.webdriver.support.wait import WebDriverWait

from hipgauge.render import render
from hipgauge.render.report import Cell, Report, Table
from hipgauge.reports.where import flame_graph

CSS = "css selector"


@pytest.fixture
def show(open_page, tmp_path):
    def open_report(report):
        path = tmp_path / "report.html"
        path.write_text(render(report, "html"), encoding="utf-8")
        return open_page(path)

    return open_report


def visible(page, selector):
    return [element.text for element in page.find_elements(CSS, selector) if element.is_displayed()]


def test_the_page_has_every_part_and_loads_nothing(show):
    page = show(sample())
    assert visible(page, "h1, .notice, .warnings li") == [
        "Regression: 2 of 4 benchmarks are slower.",
        "These figures are made up.",
        "the GPU reached 91 °C",
    ]
    assert len(visible(page, "tbody tr")) == 4
    assert visible(page, ".legend span") == ["old", "new"]
    assert page.execute_script("return performance.getEntriesByType('resource').length") == 0


def test_a_column_sorts_by_value_with_empty_cells_last(show):
    page = show(sample())
    for expected in (["-12%", "+9%", "+31%", ""], ["+31%", "+9%", "-12%", ""]):
        page.find_elements(CSS, "th button")[1].click()
        assert visible(page, "td:nth-child(2)") == expected
    page.find_element(CSS, "th button").click()
    assert visible(page, "td:first-child") == ["event/record", "launch/round_trip", LONG, "stream/destroy"]


def test_the_filter_narrows_rows_intervals_and_charts(show):
    page = show(sample())
    box = page.find_element(CSS, "#filter")
    box.send_keys("TRIP launch")
    assert visible(page, "td:first-child, .bar span, figcaption") == ["launch/round_trip"] * 2
    box.send_keys("\b" * 11)
    assert len(visible(page, "td:first-child, .bar span, figcaption")) == 8


def test_intervals_lie_on_the_right_side_of_zero(show):
    def centres(selector):
        return [mark.rect["x"] + mark.rect["width"] / 2 for mark in page.find_elements(CSS, selector)]

    page = show(sample())
    much_slower, slower, faster = centres(".bar circle")
    assert faster < centres(".bar .zero")[0] < slower < much_slower


def test_a_point_lies_where_the_axes_say(show):
    page = show(sample())
    ticks = {tick.text: tick.rect for tick in page.find_elements(CSS, ".plot text")}
    point = page.find_elements(CSS, ".plot .series-1 circle")[-1].rect
    across, up = ticks["1 MiB"], ticks["50 µs"]
    assert point["x"] + point["width"] / 2 == pytest.approx(across["x"] + across["width"] / 2, abs=3)
    assert point["y"] + point["height"] / 2 == pytest.approx(up["y"] + up["height"] / 2, abs=3)


def test_markup_stays_text(show):
    text = "\"'></title></script><img src=x onerror=\"document.title='run'\">{{ 7 * 7 }}"
    page = show(saying(text))
    assert page.title == text and page.find_elements(CSS, "img") == []
    assert set(visible(page, "h1, h3, td, th, .bar span, .legend span, .finding p, .flames *")) == {text}


def test_a_flame_graph_colours_what_changed_zooms_and_lists_the_functions(show):
    worse, better = (flame_graph("a", tree(x), tree(y)) for x, y in permutations([RECORD, WITH_GETENV]))
    page = show(Report("", "", [worse, better]))
    assert visible(page, ".flames .bad") == [
        "benchmark",
        "hipEventRecord",
        "record",
        "read_debug_flags",
        "getenv",
    ]
    boxes = {box.text: box for box in page.find_elements(CSS, ".flames button")}
    assert boxes["getenv"].rect["width"] / boxes["benchmark"].rect["width"] == pytest.approx(
        1230 / 5240, abs=0.01
    )
    assert visible(page, "tbody tr")[0] == "getenv, from read_debug_flags libc +1,230 +1,230 0 1,230"

    boxes["read_debug_flags"].click()
    assert boxes["read_debug_flags"].rect["width"] == boxes["benchmark"].rect["width"]
    assert not boxes["submit"].is_displayed()
    assert visible(page, ".flame output") == [
        "read_debug_flags (marker.cpp:6): 0 to 1,240 instructions (+1,240, new)"
    ]

    page.find_elements(CSS, ".flame summary")[1].click()
    WebDriverWait(page, 30).until(lambda _: "getenv" in visible(page, ".flames .good"))


def test_the_page_names_its_run_gpu_and_date(show):
    assert visible(show(sample()), ".origin") == ["runs/today: Some GPU (gfx000) in n01, 2026-01-05"]


def test_a_heading_that_is_a_term_is_explained(show):
    page = show(Report("", "", [Table("", ("name", "Limit"), [(Cell("a"), Cell("5%"))])]))
    (told,) = visible(page, ".key span")
    assert told.startswith("Limit: how far")


@pytest.mark.parametrize("report", [sample(), saying("x" * 200)], ids=["sample", "long words"])
def test_nothing_on_a_phone_scrolls_sideways(show, browser, report):
    phone = {"width": 420, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    try:
        too_wide = """return [...document.querySelectorAll("html, .scroll")]
            .filter((box) => box.scrollWidth > Math.min(box.clientWidth, 420)).map((box) => box.className)"""
        assert show(report).execute_script(too_wide) == []
    finally:
        browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
