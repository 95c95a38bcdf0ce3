import pytest
from nights import date_of, night, store
from selenium.webdriver import ActionChains
from selenium.webdriver.support.wait import WebDriverWait
from support import hipgauge
from synthetic import CONTROLS, SUITE, large_suite


@pytest.fixture
def dashboard(tmp_path, open_page):
    def show(runs, **options):
        db, page = store(tmp_path / "history.db", runs, **options), tmp_path / "site" / "index.html"
        assert hipgauge("trend", "--db", db, "--format", "html", "--output", page).code == 0
        return open_page(page)

    return show


def nights(scale, days=12, **options):
    after = {"scale": scale, "context": {"driver_version": "200"}}
    return [night(day, **options, **(after if day >= days // 2 else {})) for day in range(days)]


def drawn(page, figure):
    page.execute_script("arguments[0].scrollIntoView({block: 'center'})", figure)
    WebDriverWait(page, 30).until(lambda _: figure.find_elements("css selector", "path.adjusted"))
    return lambda name: page.execute_script(
        "return arguments[0].querySelector(arguments[1]).getBBox()", figure, f"path.{name}"
    )


def test_events_come_first_then_plots_with_band_and_driver_change(dashboard):
    page = dashboard(nights({"stream/destroy": 1.3}), tags=lambda index: {"build": str(index)})
    assert "bad" in page.find_element("tag name", "header").get_attribute("class")
    headings = [heading.text for heading in page.find_elements("tag name", "h2")]
    assert "driver 100 to 200" in headings[0] and headings[-1].startswith("Every benchmark")
    figures = page.find_elements("tag name", "figure")
    assert len(figures) == len(SUITE) + len(CONTROLS)

    box = drawn(page, figures[0])
    assert figures[0].text.startswith("stream/destroy") and "step, open" in figures[0].text
    band, dots, driver = box("band"), box("adjusted"), box("driver")
    assert band["y"] < dots["y"] < dots["y"] + dots["height"] < band["y"] + band["height"]
    assert driver["x"] == pytest.approx(band["x"] + band["width"] / 2, abs=1)

    svg = figures[0].find_element("tag name", "svg")
    ActionChains(page).move_to_element_with_offset(svg, int(svg.size["width"] * 0.09), 0).perform()
    readout = figures[0].find_element("tag name", "output").text
    assert readout.startswith("3.") and f"run 7, {date_of(6)}, build=6" in readout and "100 to 200" in readout


def test_300_benchmarks_are_drawn_only_as_they_come_into_view(dashboard):
    page = dashboard(nights({}, days=6, figures=large_suite(), processes=1))
    figures = page.find_elements("tag name", "figure")
    drawn(page, figures[0])
    assert len(figures) > 300 and len(page.find_elements("css selector", "path.adjusted")) < 40

    page.find_element("id", "filter").send_keys("op29/size:512")
    (shown,) = page.find_elements("css selector", "figure:not([hidden])")
    assert drawn(page, shown)("adjusted")["width"] > 300


def test_names_and_tags_stay_text(dashboard):
    markup = "</script><img src=x onerror=document.title='alive'>"
    page = dashboard(
        nights({"*img*": 2}, figures={markup: 100.0}), tags=lambda index: {markup: f"{markup}{index}"}
    )
    figure = page.find_element("tag name", "figure")
    drawn(page, figure)
    assert figure.text.count(markup) == 3
    assert page.title != "alive" and page.find_elements("tag name", "img") == []
