import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.codegen.programs import need


@pytest.fixture(scope="module")
def browser():
    need("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def show(browser, tmp_path):
    """Open text as a file. An error in a script, or a request for anything else, fails the test."""
    context, faults = browser.new_context(viewport={"width": 1400, "height": 900}, offline=True), []
    context.grant_permissions(["clipboard-read", "clipboard-write"])
    context.set_default_timeout(20_000)

    def show(text, name="report.html"):
        (tmp_path / name).write_bytes(text.encode())
        page, address = context.new_page(), (tmp_path / name).as_uri()
        page.on("pageerror", faults.append)
        page.on("request", lambda request: request.url == address or faults.append(request.url))
        page.goto(address)
        return page

    yield show
    context.close()
    assert faults == []
