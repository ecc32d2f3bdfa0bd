"""Saved sites and JSON graphs, neither of which uses the network."""

import json
import shutil
import zipfile

import pytest

import mapreduce
from mapreduce.crawling import live
from mapreduce.errors import InputError
from tests.crawling.sites import page

ROOT = "http://saved.invalid/"
FILES = {
    "index.html": page("guide", "café menu.html", "secret.html", "gone.html", "logo.png", "a.txt"),
    "guide/index.html": page("../", "/index.html?from=guide", "http://site.test/v1/far.html"),
    "café menu.html": page("list.php?page=2"),
    "list.php?page=2": page(),
    "far.html": page(),
    "secret.html": page(),
    "logo.png": "x",
    "a.txt": "plain",
    "robots.txt": "User-agent: *\nDisallow: /secret\nCrawl-delay: 100",
}
READ = ["index.html", "guide/index.html", "caf%C3%A9%20menu.html", "a.txt", "list.php%3Fpage=2"]


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    monkeypatch.delattr(live, "Client")


@pytest.fixture
def folder(tmp_path):
    for name, text in FILES.items():
        path = tmp_path / "site" / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="utf-8")
    return tmp_path / "site"


@pytest.fixture(params=["folder", "zip", "zip of the folder"])
def saved(request, folder):
    if request.param == "folder":
        return folder
    (folder / "café menu.html").rename(folder / "cafe\u0301 menu.html")  # As macOS zips it.
    where = (folder, ".") if request.param == "zip" else (folder.parent, "site")
    path = shutil.make_archive(folder, "zip", *where)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("__MACOSX/site/._index.html", "")
    return path


def test_a_saved_site_has_the_same_link_and_robots_rules(saved):
    report = mapreduce.crawl(saved).crawl.to_dict()
    assert report["success"] == [ROOT + name for name in READ]
    assert report["skipped"] == [ROOT + "index.html"]
    assert report["disallowed"] == [ROOT + "secret.html"]
    assert report["error"] == [ROOT + "gone.html"]
    assert report["not_downloaded"] == [ROOT + "logo.png"]
    assert report["external"] == ["http://site.test/v1/far.html"]
    assert (report["total_words"], len(report["duplicates"])) == (2, 3)


@pytest.mark.parametrize("root", ["https://site.test/v1", "https://site.test/v1/index.html"])
def test_a_root_url_makes_absolute_links_resolve(saved, root):
    report = mapreduce.crawl(saved, root_url=root).crawl
    assert "https://site.test/v1/far.html" in report.success
    assert [miss.url for miss in report.disallowed] == ["https://site.test/v1/secret.html"]


def test_a_named_start_page(saved):
    assert mapreduce.crawl(saved, start="guide").crawl.success == [ROOT + "guide/index.html"]
    assert len(mapreduce.crawl(saved, start="guide", scope="host").crawl.success) == len(READ)
    with pytest.raises(InputError, match=r"has no home\.html"):
        mapreduce.crawl(saved, start="home.html")


@pytest.mark.parametrize("top", ["", "export/"])
def test_a_site_is_found_beside_a_readme(tmp_path, top):
    with zipfile.ZipFile(tmp_path / "site.zip", "w") as archive:
        archive.writestr(f"{top}README.md", "About this site")
        archive.writestr(f"{top}site/index.html", page("/a/", text="one"))
        archive.writestr(f"{top}site/a/index.html", page(text="two"))
    assert dict(mapreduce.crawl(tmp_path / "site.zip")) == {"one": 1, "two": 1}


def test_a_page_as_the_seed_stands_for_its_folder(folder):
    assert mapreduce.crawl(folder / "café menu.html").crawl.success == [
        ROOT + READ[2],
        ROOT + READ[4],
    ]


def test_a_saved_site_never_reads_outside_itself(folder):
    outside = folder.parent / "outside.html"
    outside.write_text(page(text="leak"))
    (folder / "link.html").symlink_to(outside)
    (folder / "up").symlink_to(folder.parent)
    links = ["../outside.html", "..%2Foutside.html", "%2e%2e/outside.html", "link.html", "a%00"]
    links += ["up/outside.html", outside, f"/.//{outside}", outside.as_uri(), "x" * 300]
    (folder / "index.html").write_text(page(*links))
    result = mapreduce.crawl(folder, scope="host")
    assert (result["leak"], len(result.crawl.pages)) == (0, 1)
    with pytest.raises(InputError):
        mapreduce.crawl(folder, start="../outside.html")


def test_a_zip_with_too_many_files_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("LEXMILL_MAX_DOCUMENTS", "100")
    with zipfile.ZipFile(tmp_path / "site.zip", "w") as archive:
        for number in range(10_000):
            archive.writestr(f"{number}.html", "")
    with pytest.raises(InputError, match="LEXMILL_MAX_DOCUMENTS"):
        mapreduce.crawl(tmp_path / "site.zip")


@pytest.mark.parametrize("name", ["missing.zip", "missing.json", "./missing", "/missing/site"])
def test_a_missing_file_is_not_taken_for_a_host(name):
    with pytest.raises(InputError, match="no file or folder"):
        mapreduce.crawl(name)


@pytest.mark.outside
@pytest.mark.parametrize("name", ["internet1", "internet2"])
@pytest.mark.parametrize("n", [1, 8])
def test_the_public_graphs(shared, name, n):
    expected = json.loads((shared / "data/internet/expected.json").read_text())[name]
    report = mapreduce.crawl(shared / f"data/internet/{name}.json", n=n).crawl.to_dict()
    assert {kind: report[kind] for kind in expected} == expected


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("a", "b", "c"),
    [("http://one.test/x/a", "http://two.test/b", "http://one.test/c"), ("p1", "p2", "p3")],
)
def test_a_graph_is_crawled_from_its_first_page(tmp_path, encoding, a, b, c):
    pages = [{"address": a, "links": [b, c]}, {"address": b, "links": [a]}, {"address": a + "z"}]
    (tmp_path / "graph.json").write_text(json.dumps({"pages": pages}), encoding=encoding)
    report = mapreduce.crawl(tmp_path / "graph.json").crawl
    assert (report.success, report.skipped) == ([a, b], [a])
    assert report.error == [(c, "not among the graph's pages", a)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "nor JSON"),
        ("[" * 100_000, "nor JSON"),
        ("[]", "lists no pages"),
        ('{"pages": []}', "lists no pages"),
        ('{"pages": [{"address": "a"}, {"links": []}]}', "Page 2 of"),
        ('{"pages": [{"address": "a", "links": [1]}]}', "Page 1 of"),
    ],
    ids=range(6),
)
def test_a_malformed_graph_names_the_cause(tmp_path, text, message):
    (tmp_path / "graph.json").write_text(text)
    with pytest.raises(InputError, match=message):
        mapreduce.crawl(tmp_path / "graph.json")
