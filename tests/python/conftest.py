"""Fixtures that several test files share."""

import shutil

import pytest


@pytest.fixture(autouse=True)
def _unexpected_exceptions_surface(monkeypatch):
    """Otherwise a crash would pass for the exit code 3 that many tests expect."""
    monkeypatch.setenv("HIPGAUGE_DEBUG", "1")


def _installed(*names):
    return next(filter(None, map(shutil.which, names)), None)


@pytest.fixture(scope="session")
def browser():
    """A headless Chromium with its network switched off."""
    binary, driver = _installed("chromium", "chromium-browser", "google-chrome"), _installed("chromedriver")
    if not (binary and driver):
        pytest.skip("no Chromium with chromedriver is installed")
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = binary
    # Chromium's sandbox cannot start as root, or in most containers.
    for flag in ("--headless=new", "--no-sandbox", "--disable-dev-shm-usage", "--window-size=1280,1000"):
        options.add_argument(flag)
    options.add_argument("--disable-background-networking")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
    options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
    # Given the driver's path, Selenium downloads nothing.
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        chrome.set_network_conditions(offline=True, latency=0, throughput=0)
        yield chrome


@pytest.fixture
def open_page(browser):
    """Opens a file in the browser. The test fails if the page logs an error or tries to load anything."""

    def open_file(path):
        browser.get(path.resolve().as_uri())
        return browser

    yield open_file
    assert browser.get_log("browser") == []
