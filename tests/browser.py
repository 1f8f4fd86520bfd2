"""A Chromium tab, for the tests of our web pages: ``from tests.browser import browser, page  # noqa: F401``."""

import io
import shutil

import pytest

NAMES = ("chromium", "chromium-browser", "google-chrome", "chrome")
DESKTOP, PHONE = {"width": 1200, "height": 900}, {"width": 375, "height": 700}
#: Every wait ends as soon as it is met, so only a failing test pays for this.
PATIENCE_MS = 180_000


def serious_faults(page):
    """What axe finds serious or critical in the open page, as "rule: element"."""
    from axe_playwright_python.sync_playwright import Axe

    violations = Axe().run(page).response["violations"]
    serious = [each for each in violations if each["impact"] in ("serious", "critical")]
    return [f"{each['id']}: {node['html'][:120]}" for each in serious for node in each["nodes"]]


def overflows(page):
    """Whether the whole page scrolls sideways."""
    return page.evaluate("document.documentElement.scrollWidth > document.documentElement.clientWidth")


def printed_pages(page):
    """The text of each A4 page, with single spaces."""
    from pypdf import PdfReader

    return [" ".join(each.extract_text().split()) for each in PdfReader(io.BytesIO(page.pdf(format="A4"))).pages]


@pytest.fixture(scope="module")
def browser():
    """One per module, since Playwright keeps an event loop running, and other tests need their own."""
    executable = next(filter(None, map(shutil.which, NAMES)), None)
    if executable is None:
        pytest.fail("The tests of our pages need Chromium or Chrome on PATH.")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=executable)
        yield launched
        launched.close()


@pytest.fixture
def page(browser):
    """Open files with ``page.goto(path.as_uri())``. A script error, a dialog or a network request fails the test."""
    context = browser.new_context(viewport=DESKTOP, offline=True)
    context.set_default_timeout(PATIENCE_MS)
    tab = context.new_page()
    faults = []

    def on_dialog(dialog):
        faults.append(f"dialog: {dialog.message}")
        dialog.dismiss()

    def on_request(request):
        if not request.url.startswith(("file:", "data:", "blob:")):
            faults.append(f"request: {request.url}")

    tab.on("dialog", on_dialog)
    tab.on("request", on_request)
    tab.on("pageerror", lambda error: faults.append(f"script error: {error}"))
    tab.faults = faults
    yield tab
    context.close()
    assert not faults
