"""The main demonstration: press the 100 MiB sample in Chromium, and open Timing."""

import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from statistics import median
from typing import Any

from playwright.sync_api import Browser, sync_playwright

from benchmarks.harness import Bench, Row
from tests.web.pages.browser import count, settle
from tests.web_support import Server, job_id_in

TRIES = 10
WIN = 1.6


def rows(bench: Bench) -> Iterator[Row]:
    with closing(Server(bench.scratch / "data", serve=True)) as server, sync_playwright() as tool:
        browser = tool.chromium.launch(executable_path=shutil.which("chromium"))
        _press(browser, server, pause=0)  # The first job on a machine compiles the kernel.
        # Some people open Timing at once, and others first look at the counts.
        waits, timings = zip(*(_press(browser, server, i % 2) for i in range(TRIES)), strict=True)
    missed = sum(x["speedup"] < WIN or x["cause"] != "none" for x in timings)
    measure = f"Of {TRIES} presses, those with no clear win of {WIN} or more"
    yield Row(measure, "page", "100 MiB sample", missed, at_most=1, unit="tries")
    yield Row("From the press to visible counts", "page", "100 MiB sample", median(waits))


def _press(browser: Browser, server: Server, pause: float) -> tuple[float, dict[str, Any]]:
    """The seconds until the counts show, and the timing. A new profile has no script cached."""
    with browser.new_context() as profile:
        page = profile.new_page()
        page.goto(server.url)
        start = time.perf_counter()
        job = job_id_in(count(page, "100 MiB"))
        seconds = time.perf_counter() - start
        time.sleep(pause)
        page.get_by_role("link", name="Timing", exact=True).click()
        page.wait_for_url("**/timing")
        # Not `settle` yet: that asks the page on every frame, and would itself take from the cores.
        while (timing := server.http.get(f"/api/jobs/{job}/timing").json())["state"] != "done":
            if timing["state"] not in ("queued", "running"):
                raise RuntimeError(f"The timing ended as {timing['state']}.")
            time.sleep(1)
        settle(page)
        page.get_by_text(timing["verdict"]).first.wait_for()
    print(f"{timing['speedup']:.2f} {timing['verdict']}", file=sys.stderr)
    return seconds, timing
