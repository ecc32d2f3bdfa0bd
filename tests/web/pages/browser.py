"""Fixtures for tests in real Chromium. Mark the test `needs("chromium")`."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.web_support import PATIENCE

__all__ = ["browser", "open_page", "page"]

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def open_page(browser, live_server):
    """Open a new browser profile. A script error, a breach of the content security policy or a
    request to another host fails the test."""
    contexts, faults = [], []

    def on_request(request):
        if not request.url.startswith((live_server.url, "blob:", "data:")):
            faults.append(f"request to {request.url}")

    def on_console(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    def make(**settings):
        contexts.append(browser.new_context(base_url=live_server.url, **settings))
        page = contexts[-1].new_page()
        page.set_default_timeout(60_000)
        page.on("request", on_request)
        page.on("console", on_console)
        page.on("pageerror", lambda error: faults.append(str(error)))
        return page

    yield make
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def page(open_page):
    return open_page()


def upload(name, content):
    """A file for `set_input_files`."""
    data = content.encode() if isinstance(content, str) else content
    return {"name": name, "mimeType": "application/octet-stream", "buffer": data}


def count(page, button="Count"):
    """Send the form, wait for the counts, and give their address."""
    page.get_by_role("button", name=button, exact=True).click()
    page.get_by_text("Download FileForOutput.txt").wait_for(timeout=PATIENCE * 1000)
    return page.url


def settle(page):
    """Wait until the page has no work to follow and no chart left to draw."""
    page.wait_for_function(
        """() => document.readyState === "complete"
            && ![...document.querySelectorAll("[data-live], [data-chart]:not([data-drawn])")]
                .some(element => element.offsetParent)"""
    )
