from urllib.parse import urlsplit

import pytest

from mapreduce.crawling import live, requester
from tests.crawling.sites import Site
from tests.web_support import *  # noqa: F403


@pytest.fixture
def serve():
    """Start a site on loopback. It stops with the test."""
    sites = []

    def start(routes, **options):
        sites.append(Site(routes, **options))
        return sites[-1]

    yield start
    for site in sites:
        site.stop()


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch):
    """Fail before any look-up, should a fault ever send the crawler after an outside link."""
    aim = live.Client._aim

    def checked(client, url):
        assert urlsplit(url).hostname in ("127.0.0.1", "127.0.0.2", "localhost"), url
        aim(client, url)

    monkeypatch.setattr(live.Client, "_aim", checked)


@pytest.fixture(autouse=True)
def short_back_off(monkeypatch):
    monkeypatch.setattr(requester, "BACK_OFF_SECONDS", (0.02, 0.04))
