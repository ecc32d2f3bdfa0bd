import json
import random
import subprocess
import sys
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mapreduce
from mapreduce.api import session
from mapreduce.counts import Counts
from mapreduce.documents import Document, Text
from mapreduce.errors import CancelledError
from mapreduce.progress import Progress
from mapreduce.results import paging, search, store
from mapreduce.views.result import Result
from mapreduce.views.stored import Stored


def test_a_stored_result_equals_the_one_in_memory(stored, tmp_path):
    (tmp_path / "broken.pdf").write_bytes(b"%PDF-1.4 and no more")
    sources = Text("a b a", "книга"), Text("b c", "книга"), tmp_path / "broken.pdf"
    result = mapreduce.count(*sources, by_document=True, ignore=["c"])
    opened = stored(result)
    assert (opened.partial, opened.statuses) == (True, {"counted": 2, "failed": 1})
    assert opened.trace == result.trace
    assert [x.text and x.text.read() for x in opened.documents] == [b"a b a", b"b c", None]
    for format in ("json", "tsv", "report", "table"):
        assert list(opened.table_for(format).chunks(format)) == list(
            result.table_for(format).chunks(format)
        )


def test_a_job_folder_can_be_moved(stored, tmp_path):
    (tmp_path / "job").mkdir()
    (tmp_path / "job" / "book.txt").write_text("word " * 2_000_000)
    with session({}) as job:
        stored(job.count([tmp_path / "job" / "book.txt"], keep_text=True))
    moved = (tmp_path / "job").rename(tmp_path / "moved")
    [document] = Stored(moved / "result").documents
    assert document.text.source == str(moved / "book.txt")


def test_a_newer_format_is_refused(stored):
    summary = stored(mapreduce.count_text("a")).folder / "summary.json"
    summary.write_text(json.dumps({"format_version": store.FORMAT_VERSION + 1}))
    with pytest.raises(mapreduce.LexmillError, match="newer Lexmill"):
        Stored(summary.parent)


def test_a_failed_save_leaves_the_old_result_and_no_draft(stored):
    folder = stored(mapreduce.count_text("old")).folder
    broken = mapreduce.count_text("new")
    broken = Result(replace(broken.counted, crawl=object()))
    with pytest.raises(AttributeError):
        store.save(broken, folder)
    assert Stored(folder) == {"old": 1}
    assert list(folder.parent.iterdir()) == [folder]


@pytest.mark.parametrize("sort", ["count", "word"])
@pytest.mark.parametrize("filters", [{}, {"min_count": 2}, {"ignore": ["w12"], "top": 150}])
@pytest.mark.usefixtures("either_way")
def test_pages_and_searches_follow_the_filters(stored, sort, filters):
    result = mapreduce.count_text(" ".join(f"w{i * 7 % 200}" for i in range(300)))
    expected = list(result.filtered(sort=sort, **filters).items())
    opened = stored(result).filtered(sort=sort, **filters)
    page = opened.page(offset=10, limit=5)
    assert (page.words, page.total) == (expected[10:15], len(expected))
    matches = [row for row in expected if "12" in row[0]]
    page = opened.page("12", offset=1, limit=3)
    assert (page.words, page.total, page.exact) == (matches[1:4], len(matches), True)
    assert opened.page(offset=10**18).words == opened.page("1", offset=10**18).words == []


def test_a_search_stops_counting_but_pages_on(stored, monkeypatch):
    monkeypatch.setattr("mapreduce.views.stored.MATCHES_COUNTED", 10)
    opened = stored(mapreduce.count_text(" ".join(f"w{i:02}" for i in range(50))))
    first, last = opened.page("w", limit=5), opened.page("w", offset=45, limit=5)
    assert (first.total, first.exact) == (10, False)
    assert (last.total, last.exact, last.words[-1]) == (50, True, ("w49", 1))


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        (" DON’T ", ["don't"]),
        ("CAFE\u0301", ["café"]),
        ("well-", ["well-known"]),
        ("n't", ["don't"]),
        ("京大", []),
        ("%", []),
        ("ΟΔΟΣ", ["οδος"]),
        ("\udc80", []),
    ],
)
def test_a_search_is_spelled_as_the_words_are(stored, typed, found):
    opened = stored(mapreduce.count_text("don't café well well-known οδος"))
    assert [word for word, _ in opened.page(typed).words] == found


@given(st.lists(st.text("abé", min_size=1, max_size=6)), st.text("abé", min_size=1, max_size=3))
def test_a_match_never_spans_two_words_and_may_span_two_blocks(words, text):
    counts = Counts.from_pairs((word, 1) for word in words)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(search, "BLOCK_BYTES", 4)
        rows = [row for block in search.containing(counts, text) for row in block]
        assert search.count_of(counts, text) == (text in words)
    assert rows == [row for row, word in enumerate(words) if text in word]


@pytest.mark.parametrize("filters", [{}, {"sort": "word"}, {"top": 20_000}, {"top": 3}])
@pytest.mark.thorough
def test_a_search_of_many_blocks_loses_no_match(stored, monkeypatch, filters):
    monkeypatch.setattr(search, "BLOCK_BYTES", 5000)
    draw = random.Random(1)
    words = [
        "".join(draw.choices("abcdefghijklmnopéж", k=draw.randint(1, 16))) for _ in range(30_000)
    ]
    opened = stored(mapreduce.count_text(" ".join(words))).filtered(**filters)
    (opened.folder / "ranked-index.npy").write_bytes(b"as 0.2 left it, and never read")
    listed = list(opened)
    for text in [*words[:150], *(word[1:4] for word in words[:60] if word[1:]), listed[-1]]:
        found = [word for word, _ in opened.page(text, limit=30_000).words]
        assert found == [word for word in listed if text in word]


def test_indexing_makes_way_when_it_is_told_to_and_can_start_again(tmp_path):
    store.save(mapreduce.count_text("the cat the"), folder := tmp_path / "result")
    (stopped := Progress()).cancelled.set()
    with pytest.raises(CancelledError):
        store.index(folder, stopped)
    assert not Stored(folder).is_indexed
    store.index(folder, Progress())
    assert Stored(folder).is_indexed


def test_reading_a_stored_result_needs_no_numba(stored):
    script = (
        "import pathlib, sys; from mapreduce.views.stored import Stored;"
        "result = Stored(pathlib.Path(sys.argv[1])).filtered(stopwords='en', sort='word');"
        "print(result.page('c').words, sys.modules.keys() & {'numba'})"
    )
    store.index(folder := stored(mapreduce.count_text("the cat")).folder, Progress())
    command = [sys.executable, "-c", script, folder]
    assert subprocess.check_output(command, text=True) == "[('cat', 1)] set()\n"


@pytest.mark.parametrize("sort", ["count", "word"])
def test_a_search_says_what_the_filters_hide(stored, sort):
    opened = stored(mapreduce.count_text("the the other cat")).filtered(sort=sort)
    page = opened.filtered(ignore=["the"]).page("the")
    assert (page.words, page.hidden) == ([("other", 1)], 1)
    page = opened.filtered(min_count=2).page("cat")
    assert (page.words, page.hidden) == ([], 1)
    assert opened.page("cat").hidden == opened.filtered(top=1).page("dog").hidden == 0


def test_a_search_is_cut_as_the_text_was(stored):
    opened = stored(mapreduce.count_text("Mr. Darcy met Mr. Darcy in C", ngram=2))
    page = opened.page("Mr. Darcy")
    assert (page.words, page.query) == ([("mr darcy", 2)], "mr darcy")
    assert opened.page("C++").words == [("in c", 1)]
    assert opened.page("m?t *").words == [("met mr", 1)]


def test_a_page_of_documents_reads_only_its_own_part(stored, monkeypatch):
    monkeypatch.setattr(paging, "BLOCK_ROWS", 4)
    documents = [Document(f"{i}.txt", "skipped" if i % 3 else "failed") for i in range(20)]
    made = replace(mapreduce.count_text("a").counted, documents=documents)
    folder = stored(Result(made)).folder
    assert list(Stored(folder).documents) == documents
    lists = folder / "lists.jsonl"
    lists.write_bytes(b"!" + lists.read_bytes()[1:])  # The first part can no longer be read.
    opened = Stored(folder)
    assert (len(opened.documents), opened.documents[6:11]) == (20, documents[6:11])
    assert opened.documents_with("failed")[2:4] == [documents[6], documents[9]]
    assert (opened.partial, opened.names[-1]) == (True, "19.txt")


def test_documents_open_after_their_fields_have_changed(stored):
    summary = stored(mapreduce.count_text("a")).folder / "summary.json"
    summary.write_text(summary.read_text().replace('"preview"', '"since_removed"'))
    [document] = Stored(summary.parent).documents
    assert (document.name, document.words, document.preview) == ("text", 1, "")


def test_caveats_name_what_casts_doubt_on_the_counts(stored, tmp_path):
    (tmp_path / "ru.txt").write_bytes("Все счастливые семьи похожи друг на друга.".encode("cp1251"))
    (tmp_path / "stray.txt").write_bytes("naïve café ".encode() * 50 + b"\xff")
    (tmp_path / "broken.pdf").write_bytes(b"%PDF-1.4 and no more")
    result = mapreduce.count(sorted(tmp_path.iterdir()))
    said = dict(result.caveats)
    assert list(said) == ["failed", "undecodable", "guessed"]
    assert "1 byte of" in said["undecodable"]
    assert "ru.txt was guessed to be cp1251" in said["guessed"]
    assert stored(result).caveats == result.caveats
    assert mapreduce.count_text("é").caveats == ()


@pytest.mark.parametrize(("rule", "kinds"), [("words", ["rule"]), ("whitespace", [])])
def test_a_result_of_an_earlier_word_rule_says_so_if_that_matters(stored, rule, kinds):
    summary = stored(mapreduce.count_text("a", rule=rule)).folder / "summary.json"
    saved = json.loads(summary.read_text())
    del saved["versions"]["rule"]
    summary.write_text(json.dumps(saved))
    assert [caveat.kind for caveat in Stored(summary.parent).caveats] == kinds
