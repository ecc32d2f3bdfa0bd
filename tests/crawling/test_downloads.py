"""A URL that is one data file is counted as that file."""

import bz2
import gzip
import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import mapreduce
from mapreduce.context import Context
from mapreduce.crawling import Seed, crawl
from mapreduce.errors import InputError
from mapreduce.settings import Settings
from mapreduce.spool import Spool
from tests.crawling.sites import answer, endless, page

TEXT = "".join(f"whale w{number}\n" for number in range(50_000)).encode()
FILES = {
    "a.txt": TEXT,
    "a.txt.gz": gzip.compress(TEXT),
    "a.md.bz2": bz2.compress(b"[ship](http://site.test/) " + TEXT),
}


@pytest.mark.parametrize("limit", ["64MB", "10KB"], ids=["in memory", "by the disk"])
@pytest.mark.parametrize("query", ["", "?download=1"])
@pytest.mark.parametrize("name", FILES)
def test_a_file_counts_as_it_does_on_the_disk(serve, tmp_path, monkeypatch, name, query, limit):
    monkeypatch.setenv("LEXMILL_MAX_PAGE_SIZE", limit)
    (tmp_path / name).write_bytes(FILES[name])
    site = serve({f"/{name}{query}": answer(body=FILES[name], Content_Type="binary/octet-stream")})
    result = mapreduce.count(f"{site.url}/{name}{query}")
    assert result.counts == mapreduce.count(tmp_path / name).counts
    assert result.crawl.total_words == result.total_words >= 100_000


def test_a_cut_download_is_not_taken_for_a_whole_one(serve, monkeypatch):
    def cut(request):
        request.send_response(200)
        request.send_header("Content-Length", 2 * len(TEXT))
        request.end_headers()
        request.wfile.write(TEXT)
        request.close_connection = True

    monkeypatch.setenv("LEXMILL_MAX_PAGE_SIZE", "10KB")
    with pytest.raises(InputError, match="failed"):
        serve({"/a.txt": cut}).words("/a.txt")


@pytest.mark.parametrize(
    ("kind", "trusted", "setting"),
    [
        ("text/plain", False, "MAX_PAGE_SIZE"),
        ("text/html", True, "MAX_PAGE_SIZE"),
        ("text/plain", True, "MAX_UNPACKED"),
    ],
)
def test_an_endless_download_ends_and_leaves_no_file(serve, tmp_path, kind, trusted, setting):
    settings = Settings(max_page_size=10_000, max_unpacked=50_000_000, allow_private_urls=True)
    with Spool(tmp_path) as spool:
        context = Context(settings=settings, spool=spool, trusted=trusted)
        _, report = crawl([Seed(serve({"/": endless(kind)}).url)], context)
    assert setting in report.error[0].reason
    assert list(tmp_path.glob("text-*")) == []


def test_a_linked_archive_is_not_downloaded(serve):
    packed = answer(body=FILES["a.txt.gz"], Content_Type="application/gzip")
    site = serve({"/": page("a.txt.gz"), "/a.txt.gz": packed})
    assert site.paths(site.crawl().not_downloaded) == ["/a.txt.gz"]


ROWS = [{"text": "white whale", "year": 1851}, {"text": "whale ship", "year": 1852}] * 1000


def table(name):
    lines = "".join(json.dumps(row) + "\n" for row in ROWS).encode()
    if name.endswith(".parquet"):
        pq.write_table(pa.Table.from_pylist(ROWS), sink := io.BytesIO())
        return sink.getvalue()
    if name.endswith(".csv"):
        return ("text;year\n" + "".join(f"{row['text']};{row['year']}\n" for row in ROWS)).encode()
    return pa.compress(lines, "zstd", asbytes=True) if name.endswith(".zst") else lines


@pytest.mark.parametrize("limit", ["64MB", "100"], ids=["in memory", "by the disk"])
@pytest.mark.parametrize("name", ["a.jsonl", "a.jsonl.zst", "a.csv", "a.parquet"])
@pytest.mark.parametrize(
    "options", [{}, {"where": "year=1851"}, {"group_by": "year"}, {"range": True}], ids=str
)
def test_a_tables_rows_count_as_on_the_disk(serve, tmp_path, monkeypatch, name, limit, options):
    monkeypatch.setenv("LEXMILL_MAX_PAGE_SIZE", limit)
    (tmp_path / name).write_bytes(table(name))
    site = serve({f"/{name}": answer(body=table(name), Content_Type="application/octet-stream")})
    for source, saved in ((f"{site.url}/{name}", "url.json"), (tmp_path / name, "file.json")):
        mapreduce.count(source, **options).save(tmp_path / saved)
    by_url, by_file = (json.loads((tmp_path / x).read_text()) for x in ("url.json", "file.json"))
    assert by_url["words"] == by_file["words"] != []
    assert by_url["documents"][0]["rows"] == by_file["documents"][0]["rows"]


def test_a_linked_table_is_one_of_the_sites_pages(serve):
    rows = answer(body=table("a.csv"), Content_Type="text/csv")
    report = serve({"/": page("a.csv"), "/a.csv": rows}).crawl(keyword="whale")
    assert ([page.words for page in report.pages], report.keywords) == ([1, 4000], {"whale": 2000})
