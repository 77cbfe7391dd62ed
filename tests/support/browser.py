"""The system's Chromium, driven by Playwright."""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
LOOPBACK_NAME = "pages.test"
# Chromium calls its maker's hosts unless told not to.
OFFLINE = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    f"--host-resolver-rules=MAP {LOOPBACK_NAME} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.*",
    "--no-proxy-server",
)
PATIENCE_MS = 180_000  # A guard against hangs, not a test of speed.


def chromium_path():
    path = next(filter(None, map(shutil.which, NAMES)), None)
    if path is None:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up(f"The browser tests need one of {', '.join(NAMES)} on PATH.")
    return path


@contextmanager
def chromium():
    # The build without a window's code opens a page in half the time.
    path = shutil.which("chromium-headless-shell") or chromium_path()
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=["--disable-gpu", *OFFLINE])
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def strict_tab(browser, **options):
    """A tab in which no script may fail, break the policy, open an alert or call another host."""
    faults = []

    def check_message(message):
        if message.type == "error" and "Failed to load resource" not in message.text:
            faults.append(message.text)

    def check_request(request):
        if not request.url.startswith(("http://127.", "https://127.")):
            faults.append(request.url)

    with browser.new_context(**options) as context:
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", check_message)
        page.on("request", check_request)
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        yield page
    assert faults == [], faults


@contextmanager
def delayed(page, pattern):
    """Requests to these addresses wait, as on a slow line, until the block ends."""
    waiting, is_open = [], False
    page.route(pattern, lambda route: route.continue_() if is_open else waiting.append(route))
    yield
    is_open = True
    for route in waiting:
        route.continue_()


def choose_file(page, name, content):
    with page.expect_file_chooser() as chooser:
        button(page, "Choose a file…").click()
    chooser.value.set_files({"name": name, "mimeType": "", "buffer": content})


def downloaded(page, label):
    """The name and the bytes of the file that this button gives."""
    with page.expect_download() as download:
        button(page, label).click()
    return download.value.suggested_filename, download.value.path().read_bytes()


def figure(page, name):
    """The large number under this name."""
    term = page.get_by_role("term").get_by_text(name, exact=True)
    return page.locator(".figures > div").filter(has=term).locator("strong")


def link(page, name):
    return page.get_by_role("link", name=name, exact=True)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def heading(page, name):
    return page.get_by_role("heading", name=name, exact=True)


def results(page):
    return page.get_by_role("list", name="Results", exact=True).get_by_role("listitem")


def fits_a_phone(page):
    size = page.viewport_size
    page.set_viewport_size({"width": 320, "height": 640})
    width = page.evaluate("document.documentElement.scrollWidth")
    page.set_viewport_size(size)
    return width <= 320
