"""The address rule as a pure function, and the guard on servers that these tests start."""

import ssl
import subprocess
from base64 import b64encode
from pathlib import Path

import pytest

import mapreduce
from mapreduce.context import Context
from mapreduce.crawling import Seed, crawl, guard
from mapreduce.crawling.seeds import checked_url
from mapreduce.errors import OptionError
from mapreduce.options import Options
from mapreduce.settings import Settings
from mapreduce.spool import Spool
from tests.crawling.sites import page, redirect, report_of, rules

NOT_PUBLIC = """
    127.0.0.1 127.8.9.10 0.0.0.0 10.1.2.3 172.16.0.1 172.31.255.255 192.168.0.1 169.254.1.1
    100.64.0.1 192.0.0.192 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255
    :: ::1 fe80::1 fe80::1%eth0 fc00::1 fd12::1 fec0::1 ff0e::1 ::ffff:127.0.0.1 ::ffff:10.0.0.1
    ::10.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1 2002:7f00:1:: 2001::1
"""
PUBLIC = "11.0.0.1 172.32.0.1 100.128.0.1 2600::1 ::ffff:11.0.0.1 64:ff9b::11.0.0.1"


def test_the_address_rule():
    assert [address for address in NOT_PUBLIC.split() if guard.is_public(address)] == []
    assert all(map(guard.is_public, PUBLIC.split()))


def crawl_as_visitor(url, **settings):
    with Spool() as spool:
        context = Context(settings=Settings(**settings), spool=spool, trusted=False)
        return crawl([Seed(url)], context)[1]


@pytest.fixture
def serve_public(serve, monkeypatch):
    """Start a site on a second loopback address, which stands for the open internet."""
    monkeypatch.setattr(guard, "is_public", lambda address: address == "127.0.0.2")
    return lambda routes: serve(routes, host="127.0.0.2")


@pytest.mark.parametrize("seed", ["http://127.0.0.1", "http://localhost", "http://0x7f.1", "127.1"])
def test_a_visitor_cannot_reach_loopback_however_it_is_spelled(serve, seed):
    site = serve({"/": page()})
    url = f"{seed}:{site.server_port}/"
    with pytest.raises(OptionError, match="LEXMILL_ALLOW_PRIVATE_URLS"):
        checked_url(url, Options(), Settings())
    assert "LEXMILL_ALLOW_PRIVATE_URLS" in crawl_as_visitor(url).error[0].reason
    assert site.connections == 0


def test_the_operator_can_allow_private_addresses(serve):
    site = serve({"/": page()})
    url = checked_url(site.url, Options(), Settings(allow_private_urls=True))
    assert crawl_as_visitor(url, allow_private_urls=True).success == [url]


def test_a_visitors_text_is_never_a_path(tmp_path):
    (tmp_path / "index.html").write_text(page())
    with pytest.raises(OptionError, match="not a legal URL"):
        crawl_as_visitor(str(tmp_path))


@pytest.mark.parametrize("path", ["/", "/robots.txt"])
@pytest.mark.parametrize("run", [crawl_as_visitor, report_of])
def test_a_public_site_cannot_redirect_into_private_space(serve, serve_public, path, run):
    private = serve({"*": page()})
    public = serve_public({"/": page(), path: redirect(private.url + path)})
    report = run(public.url)
    assert "private" in report.error[0].reason
    assert public.hits
    assert (report.success, private.connections) == ([], 0)


def test_sitemaps_and_lists_are_under_the_guard(serve, serve_public, tmp_path):
    private = serve({"*": page()})
    public = serve_public({"/": page(), "/robots.txt": rules(f"Sitemap: {private.url}/map.xml")})
    options = Options.parse(sitemap=True, urls=[private.url, str(tmp_path)])
    with Spool() as spool:
        _, report = crawl([Seed(public.url)], Context(options, spool=spool, trusted=False))
    assert sorted(miss.reason[:7] for miss in report.error) == ["not a l", "refused", "refused"]
    assert (report.success, private.connections) == ([public.url + "/"], 0)


def test_a_local_user_may_name_a_private_seed_after_a_public_one(serve, serve_public):
    public, private = serve_public({"/": page()}), serve({"/": page()})
    assert len(report_of(public.url, private.url, n=1).success) == 2


def test_a_proxy_variable_is_not_a_way_around(serve, serve_public, monkeypatch):
    private, proxy = serve({"/": page()}), serve_public({"*": page()})
    for name in ("http_proxy", "ALL_PROXY"):
        monkeypatch.setenv(name, proxy.url)
    monkeypatch.setenv("no_proxy", "")
    assert crawl_as_visitor(private.url).success == []
    assert (proxy.connections, private.connections) == (0, 0)


def test_a_redirect_cannot_lead_to_a_file(serve, tmp_path):
    (tmp_path / "a.html").write_text(page())
    report = serve({"/": redirect((tmp_path / "a.html").as_uri())}).crawl()
    assert "not to http or https" in report.error[0].reason
    assert report.success == []


def test_a_password_goes_to_the_seeds_host_and_nowhere_else(serve):
    other = serve({"/": page("http://me:s%40cret@elsewhere.test/")})
    site = serve({"/": redirect(other.url)})
    result = mapreduce.crawl(f"http://me:s%40cret@{site.host}/")
    assert site.hits[-1].headers["Authorization"] == "Basic " + b64encode(b"me:s@cret").decode()
    assert other.fetched == ["/"]
    assert not any("Authorization" in hit.headers for hit in other.hits)
    assert "cret" not in repr((result.crawl, result.documents, result.notes))


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    """A local CA's certificate, and a server context that it signed for 127.0.0.1."""
    folder = tmp_path_factory.mktemp("tls")
    new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
    for rest in (
        "-subj /CN=authority -keyout ca.key -out ca.pem",
        "-subj /CN=site -keyout site.key -out site.pem -CA ca.pem -CAkey ca.key"
        " -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
    ):
        subprocess.run(f"{new} {rest}".split(), cwd=folder, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "site.pem", folder / "site.key")
    return folder / "ca.pem", context


@pytest.mark.needs("openssl")
def test_certificates_are_verified(serve, authority, monkeypatch):
    site = serve({"/": page()}, tls=authority[1])
    assert "certificate" in site.crawl().error[0].reason
    monkeypatch.setenv("SSL_CERT_FILE", str(authority[0]))
    wrong_name = report_of(f"https://localhost:{site.server_port}/")
    assert "certificate" in wrong_name.error[0].reason
    assert site.hits == []
    assert site.paths(site.crawl().success) == ["/"]


@pytest.mark.needs("openssl")
def test_the_default_store_of_authorities_is_found(serve, authority, monkeypatch):
    from mapreduce.crawling import live

    for name in ("SSL_CERT_FILE", "SSL_CERT_DIR", "CURL_CA_BUNDLE"):
        monkeypatch.delenv(name, raising=False)
    log = []
    client = live.Client(guard.Guard(Settings(), trusted=True), 10)
    client._curl.setopt(live.pycurl.VERBOSE, True)
    client._curl.setopt(live.pycurl.DEBUGFUNCTION, lambda _, line: log.append(line))
    assert not client.connects(serve({}, tls=authority[1]).url)
    [store] = [line.split(b"CAfile:")[1].strip() for line in log if b"CAfile:" in line]
    assert Path(store.decode()).read_bytes().count(b"BEGIN CERTIFICATE") > 20


@pytest.mark.needs("openssl")
def test_a_seed_that_redirects_to_https_takes_the_scope_along(serve, authority, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(authority[0]))
    secure = serve({"/a": page()}, tls=authority[1])
    secure.routes["/"] = page("a", f"http://{secure.host}/a")
    report = serve({"/": redirect(secure.url)}).crawl()
    assert report.success == [secure.url + "/", secure.url + "/a"]


@pytest.mark.needs("openssl")
def test_a_bare_host_is_crawled_over_https_or_else_http(serve, authority, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(authority[0]))
    for site in (serve({"/": page()}, tls=authority[1]), serve({"/": page()})):
        assert mapreduce.crawl(site.host).crawl.success == [site.url + "/"]
