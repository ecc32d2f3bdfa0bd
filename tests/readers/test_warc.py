"""Web archives as crawlers write them."""

import gzip
import subprocess

import pytest

import mapreduce
from tests.crawling.sites import Site
from tests.readers.making import bag, saved

PAGE = b"<p>old mill stone</p>"
WORDS = bag("old mill stone")


def record(body=PAGE, http="", warc="", digits=1):
    block = f"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n{http}\r\n".encode() + body
    head = (
        f"WARC/1.1\r\nWARC-Type: response\r\nWARC-Target-URI: http://a.example/\r\n{warc}"
        f"Content-Type: application/http\r\nContent-Length: {len(block):0{digits}}\r\n\r\n"
    )
    return head.encode() + block + b"\r\n\r\n"


def chunked(body):
    return b"%x\r\n%b\r\n0\r\n\r\n" % (len(body), body)


@pytest.mark.needs("wget")
def test_wgets_own_log_is_not_counted(tmp_path):
    site = Site({"/": PAGE})
    try:
        command = ["wget", "--quiet", "--no-proxy", "--warc-file=site", site.url]
        subprocess.run(command, cwd=tmp_path, check=True)
    finally:
        site.stop()
    assert dict(mapreduce.count(tmp_path / "site.warc.gz")) == WORDS


BOTH = "Transfer-Encoding: chunked\r\nContent-Encoding: gzip\r\n"
WHOLE = {
    "padded length": record(digits=10),
    "packed": record(chunked(gzip.compress(PAGE)), BOTH),
    "half unpacked": record(gzip.compress(PAGE), BOTH),
    "then empty": record() + record(b"0\r\n\r\n", "Transfer-Encoding: chunked\r\n"),
    "unpacked": record(PAGE, BOTH),
    **{
        f"not in {coding}": record(http=f"Content-Encoding: {coding}\r\n")
        for coding in ("UTF-8", "br", "deflate", "zstd")
    },
}


@pytest.mark.parametrize("form", WHOLE)
def test_a_whole_page_is_read_whatever_its_headers_claim(tmp_path, form):
    result = mapreduce.count(saved(tmp_path, "a.warc", WHOLE[form]))
    assert (dict(result), result.partial) == (WORDS, False)


@pytest.mark.parametrize(
    ("archive", "reason"),
    [
        (record(warc="WARC-Truncated: length\r\n"), "only the start: 1"),
        (record(warc="WARC-Segment-Number: 1\r\n"), "goes on in records"),
        (record() + record(b"\x1f\x8b\x08nonsense, and more of it", BOTH), "unreadable"),
        (record() + record(chunked(PAGE)[:-12], BOTH), "unreadable"),
    ],
    ids=["truncated", "continued", "damaged", "cut in a chunk"],
)
def test_what_is_missing_is_said(tmp_path, archive, reason):
    result = mapreduce.count(saved(tmp_path, "a.warc", archive))
    assert dict(result) == WORDS
    assert any(reason in (document.reason or "") for document in result.documents)


@pytest.mark.parametrize("data", [b"WARC/1.0\r\n", b"\r\n\r\n", b"WAR", b"not an archive\n"])
def test_an_archive_with_no_record_fails(tmp_path, data):
    result = mapreduce.count([saved(tmp_path, "a.warc", data), saved(tmp_path, "b.warc", record())])
    assert (dict(result), result.partial) == (WORDS, True)
    assert result.documents[0].status == "failed"
    assert "cut short" in result.documents[0].reason
