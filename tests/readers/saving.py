"""Has real programs save documents: Chromium and LibreOffice."""

import shutil
import subprocess
from contextlib import contextmanager
from functools import cache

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


def converted(paths, format, folder):
    """The files as LibreOffice saves them in a format. One start of it does for all."""
    profile = f"-env:UserInstallation={(folder.parent / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", format, "--outdir", folder, *paths]
    subprocess.run(command, check=True, capture_output=True)
    return [folder / f"{path.stem}.{format.partition(':')[0]}" for path in paths]
