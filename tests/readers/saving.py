"""Has real programs save documents: Chromium and LibreOffice."""

import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

FONTS = ("Liberation Serif", "Liberation Sans", "DejaVu Serif", "Noto Serif")
"""Where PDFium ends a line depends on the font's measures. The first has those of Times."""


@cache
def has_font(family):
    return shutil.which("fc-list") and subprocess.check_output(["fc-list", family])


@contextmanager
def printer():
    """A function from a page's markup to the PDF that Chromium prints, or to its .mhtml."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()

        def printed(markup, heads=False, archive=False, font=FONTS[0]):
            if not has_font(font):
                pytest.skip(f"needs the font {font}")
            page.set_content(f"<!doctype html><style>body {{font-family: {font}}}</style>{markup}")
            if archive:
                return page.context.new_cdp_session(page).send("Page.captureSnapshot")["data"]
            margin = dict.fromkeys(("top", "right", "bottom", "left"), "2cm")
            return page.pdf(display_header_footer=heads, margin=margin)

        yield printed


@cache
def _profile():
    """LibreOffice is slow to make a profile, so a process's tests share one."""
    return tempfile.TemporaryDirectory(prefix="lexmill-office-")


def converted(paths, format, folder, *options):
    """The files as LibreOffice saves them in a format. One start of it does for all."""
    profile = f"-env:UserInstallation={Path(_profile().name).as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", format, "--outdir", folder]
    subprocess.run([*command, *options, *paths], check=True, capture_output=True)
    return [folder / f"{path.stem}.{format.partition(':')[0]}" for path in paths]
