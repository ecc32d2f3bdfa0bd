"""The main job in Firefox. Playwright cannot drive Debian's build, so this speaks Marionette."""

import json
import socket
import subprocess
from itertools import count

import pytest

from tests.web_support import PATIENCE, until

pytestmark = [pytest.mark.needs("firefox-esr"), pytest.mark.thorough]


class Firefox:
    """Marionette carries WebDriver's commands as `length:JSON` over a socket."""

    def __init__(self, connection):
        self._stream, self._numbers = connection.makefile("rwb"), count()
        self._receive()
        self.do("NewSession", timeouts={"implicit": PATIENCE * 1000})

    def do(self, command, **parameters):
        message = json.dumps([0, next(self._numbers), f"WebDriver:{command}", parameters])
        self._stream.write(f"{len(message)}:{message}".encode())
        self._stream.flush()
        _, _, error, result = self._receive()
        assert not error, error
        return result.get("value")

    def find(self, value, using="css selector"):
        (element,) = self.do("FindElement", using=using, value=value).values()
        return element

    def type(self, selector, text):
        self.do("ElementSendKeys", id=self.find(selector), text=str(text))

    def click(self, *target):
        self.do("ElementClick", id=self.find(*target))

    def texts(self, selector):
        self.find(selector)
        script = "return [...document.querySelectorAll(arguments[0])].map(x => x.textContent)"
        found = self.do("ExecuteScript", script=script, args=[selector])
        return [" ".join(text.split()) for text in found]

    def _receive(self):
        length = b"".join(iter(lambda: self._stream.read(1) or b":", b":"))
        return json.loads(self._stream.read(int(length)))


@pytest.fixture
def firefox(tmp_path):
    (profile := tmp_path / "profile").mkdir()
    preferences = {
        "marionette.port": 0,
        "network.dns.disabled": True,  # It needs no host but ours, which has an address.
        "browser.download.folderList": 2,
        "browser.download.dir": str(tmp_path),
    }
    lines = (f"user_pref({json.dumps(pair)[1:-1]});\n" for pair in preferences.items())
    (profile / "user.js").write_text("".join(lines))
    command = ["firefox-esr", "--headless", "--marionette", "--no-remote", "--profile", profile]
    with subprocess.Popen(command) as process:
        try:
            told = profile / "MarionetteActivePort"
            port = int(until(lambda: told.exists() and told.read_text(), "Firefox to start"))
            with socket.create_connection(("127.0.0.1", port), 2 * PATIENCE) as connection:
                yield Firefox(connection)
        finally:
            process.terminate()


def test_upload_read_the_counts_and_the_timing_and_download(firefox, live_server, tmp_path):
    (tmp_path / "книга.txt").write_text("the mill and the café\n" * 1000, encoding="utf-8")
    (tmp_path / "more.txt").write_text("the")
    firefox.do("Navigate", url=live_server.url)
    firefox.type("#files", tmp_path / "книга.txt")
    firefox.find("#chosen li")
    firefox.type("#files", tmp_path / "more.txt")
    firefox.type("#n", 3)
    firefox.click(".go button")
    assert firefox.texts(".words .word") == ["the", "and", "café", "mill"]
    assert firefox.texts("h1") == ["книга.txt and 1 more"]
    assert len(firefox.texts(".chart[data-drawn] .point")) == 4

    firefox.click("Download FileForOutput.txt", "link text")
    saved = tmp_path / "FileForOutput.txt"
    assert until(lambda: saved.exists() and saved.read_text(encoding="utf-8"), "the download") == (
        "Total words: 5001\nDistinct words: 4\n\nthe\t2001\nand\t1000\ncafé\t1000\nmill\t1000\n"
    )

    firefox.click("Timing", "link text")
    assert "Multithread, N = 3" in firefox.texts(".figures dt:is(#timing ~ * dt)")
    assert "Both sides gave equal counts." in firefox.texts(".state.done")
