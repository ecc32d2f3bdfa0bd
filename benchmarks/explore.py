"""Lemmas, counts by document, concordances, keywords, large results and exports."""

import csv
import shutil
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import duckdb
import polars as pl
import xlsxwriter

import mapreduce
from benchmarks.harness import LEXMILL, Bench, Row, command, race
from mapreduce.settings import Settings
from mapreduce.views.result import Result
from mapreduce.web import create_app
from tests.web_support import User, until

RARE, COMMON = "mahershalalhashbaz", "the"


def rows(bench: Bench) -> Iterator[Row]:
    for part in (
        lemmas,
        by_document,
        keywords,
        exports,
        lines,
        first_lines,
        parts,
        large_results,
    ):
        yield from part(bench)


def lemmas(bench: Bench) -> Iterator[Row]:
    count = partial(mapreduce.count, bench.text("kjv100"), n=2)
    ours, plain = race(partial(count, lemmas="en"), count)
    yield Row("Lemmas", "Python", "kjv100", ours, "plain count", plain, at_most=2)
    count = partial(mapreduce.count, bench.text("german"), n=2)
    ours, plain = race(partial(count, lemmas="de"), count)
    what = "Lemmas of 760,000 distinct words"
    yield Row(what, "Python", "german", ours, "plain count", plain, at_most=10)


def by_document(bench: Bench) -> Iterator[Row]:
    for name in ("kjv", "gcide"):
        (folder := bench.scratch / name).mkdir()
        text = bench.text(name).read_bytes().splitlines(keepends=True)
        for number in range(3000):
            part = text[number * len(text) // 3000 : (number + 1) * len(text) // 3000]
            (folder / f"{number:04}.txt").write_bytes(b"".join(part))
        count = partial(mapreduce.count, folder, n=2)
        ours, plain = race(partial(count, by_document=True), count)
        what = "Count by document"
        yield Row(what, "Python", f"{name} in 3,000 files", ours, "plain count", plain, at_most=2)
        line = (*LEXMILL, "count", folder, "-n", "2")
        ours, plain = race(command(*line, "--by-document"), command(*line))
        yield Row(what, "command", f"{name} in 3,000 files", ours, "plain count", plain, at_most=2)


def keywords(bench: Bench) -> Iterator[Row]:
    here, there = (mapreduce.count(bench.text(name)) for name in ("gcide", "linuxdoc"))
    left, right, c, d = here.to_polars(), there.to_polars(), here.total_words, there.total_words

    def with_polars() -> pl.DataFrame:
        a, b = pl.col("count"), pl.col("count_right")
        terms = [(x * (x * (c + d) / (n * (a + b))).log()).fill_nan(0) for x, n in ((a, c), (b, d))]
        ratio = ((a.cast(float).clip(0.5) / c) / (b.cast(float).clip(0.5) / d)).log(2)
        both = left.join(right, "word", "full", coalesce=True).fill_null(0)
        scored = both.with_columns(score=2 * (terms[0] + terms[1]), ratio=ratio)
        return scored.sort("score", descending=True)

    ours, peer = race(partial(mapreduce.keywords, here, reference=there), with_polars)
    yield Row("Keywords of two results", "Python", "gcide, linuxdoc", ours, "Polars", peer)


def exports(bench: Bench) -> Iterator[Row]:
    result, out = mapreduce.count(bench.text("vocabulary-1M")), bench.scratch / "out"
    frame = result.to_polars()
    as_tsv = partial(frame.write_csv, out, separator="\t", include_header=False)

    def plain_table() -> None:
        out.write_text("".join(f"{word:<20}{count:>9}\n" for word, count in frame.iter_rows()))

    peers = {
        "tsv": ("Polars", as_tsv),
        "report": ("Polars", as_tsv),
        "csv": ("Polars", partial(frame.write_csv, out)),
        "json": ("Polars", partial(frame.write_json, out)),
        "parquet": ("Polars", partial(frame.write_parquet, out)),
        "table": ("f-strings of fixed width", plain_table),
    }
    for format, (name, peer) in peers.items():
        ours, theirs = race(partial(result.save, out, format), peer)
        most = None if format in ("parquet", "table") else 1.5
        what = f"Export as {format}"
        yield Row(what, "Python", "1 million words", ours, name, theirs, at_most=most)

    folders = (bench.scratch / f"hadoop-{number}" for number in range(99))
    ours, theirs = race(
        lambda: result.save(next(folders), "hadoop"),
        lambda: frame.sort("word").write_csv(out, separator="\t", include_header=False),
    )
    yield Row("Export as hadoop", "Python", "1 million words", ours, "Polars, sorted", theirs)

    def bare_sheet() -> None:
        with xlsxwriter.Workbook(out, {"constant_memory": True}) as book:
            sheet = book.add_worksheet()
            for number, row in enumerate(frame.head(100_000).iter_rows()):
                sheet.write_row(number, 0, row)

    ours, theirs = race(
        partial(result.filtered(top=100_000).save, out, "xlsx"), bare_sheet, rounds=1
    )
    yield Row("Export as xlsx", "Python", "100,000 words", ours, "XlsxWriter loop", theirs)

    def filtered() -> None:
        deque(result.filtered(stopwords="en", sort="word").table().chunks("tsv"), 0)

    def with_duckdb() -> None:
        ordered = duckdb.from_arrow(result.table().to_arrow()).order("word collate en")
        ordered.write_csv(str(out), sep="\t", header=False)

    ours, theirs = race(filtered, with_duckdb)
    yield Row("Stop list, dictionary order", "Python", "1 million words", ours, "DuckDB", theirs)


def lines(bench: Bench) -> Iterator[Row]:
    path = bench.text("kjv10")
    ours, grep = race(
        command(*LEXMILL, "concordance", "lord", path),
        command("sh", "-c", 'grep -oiP ".{0,50}\\blord\\b.{0,50}" "$0" | cat', path),
        rounds=1,
    )
    yield Row("All lines of “lord”", "command", "kjv10", ours, "grep -o", grep)


@contextmanager
def _server(bench: Bench) -> Iterator[tuple[User, Callable[[Path], str]]]:
    """A visitor, and a function that counts a file and leaves the runner idle."""
    app = create_app(Settings(data_dir=bench.scratch / "data"))
    user = User(app)

    def count(path: Path) -> str:
        job = user.job(user.count({path.name: path.read_bytes()}, n=2))
        app.extensions["jobs"].cancel(job)  # The timing comparison would compete for the cores.
        return user.wait(job.id, "timing").id

    try:
        yield user, count
    finally:
        app.extensions["supervisor"].stop()


def _get(user: User, address: str) -> None:
    assert user.get(address).status_code == 200, address


def _afresh(user: User, job: str, address: str) -> None:
    """With no answer kept, until the runner has made one."""
    for kept in (x for kind in ("scan", "part") for x in user.job(job).folder.glob(f"{kind}-*")):
        shutil.rmtree(kept)
    while (answer := user.get(address)).status_code == 202:
        until(lambda: not any(work.active for work in user.job(job).work.values()))
    assert answer.status_code == 200, address


def first_lines(bench: Bench) -> Iterator[Row]:
    path = bench.text("kjv100")
    with _server(bench) as (user, count):
        job, counting = count(path), partial(mapreduce.count, path, n=2)

        afresh = partial(_afresh, user, job)
        for interface, root in (("page", ""), ("JSON API", "/api")):
            for word in (RARE, COMMON, "work*", "*ness"):
                address = f"{root}/jobs/{job}/concordance?word={word}"
                ours, theirs = race(partial(afresh, address), counting)
                what = f"First page of “{word}”"
                yield Row(what, interface, "kjv100", ours, "the count", theirs, at_most=1)
        for view in ("positions", "neighbours"):
            ours, theirs = race(partial(afresh, f"/api/jobs/{job}/{view}?word={COMMON}"), counting)
            what = f"{view.title()} of “{COMMON}”"
            yield Row(what, "JSON API", "kjv100", ours, "the count", theirs, at_most=1.5)


def parts(bench: Bench) -> Iterator[Row]:
    path = bench.scratch / "speeches.csv"
    with bench.text("kjv100").open() as text, path.open("w", newline="") as table:
        writer, passages = csv.writer(table), iter(partial(text.readlines, 2000), [])
        writer.writerow(["id", "year", "party", "text"])
        for number, lines in enumerate(passages):
            writer.writerow([number, 2000 + number % 20, "ABC"[number % 3], "".join(lines)])
    questions = {
        "A part's words": "words?where=party=A",
        "A part's lines": "concordance?word=lord&where=party=A",
        "A part's keywords": "keywords?where=party=A",
        "Another grouping's dispersion": "dispersion?group_by=year",
        "Another grouping's trend": "trend?word=lord&group_by=year",
    }
    counting, data = partial(mapreduce.count, path, n=2), "kjv100 in rows"
    with _server(bench) as (user, count):
        job = count(path)
        for what, question in questions.items():
            address = f"/api/jobs/{job}/{question}"
            afresh, again = partial(_afresh, user, job, address), partial(_get, user, address)
            first, later, plain = race(afresh, again, counting)
            yield Row(what, "JSON API", data, first, "plain count", plain, at_most=2)
            yield Row(f"{what}, again", "JSON API", data, later, "plain count", plain, at_most=0.25)
    result = counting()
    result.part("party=B")  # Python's first part also reads the text, which it then keeps.
    for what, part in ("A part", {"where": "party=A"}), ("Another grouping", {"group_by": "year"}):
        ours, plain = race(partial(_part_afresh, result, **part), counting)
        yield Row(what, "Python", data, ours, "plain count", plain, at_most=2)
    ours, plain = race(lambda: (result.counted.memo.clear(), result.part("party=A")), counting)
    yield Row("A result's first part", "Python", data, ours, "plain count", plain, at_most=2)


def _part_afresh(result: Result, **part: str) -> None:
    result.part(**part)
    result.counted.memo.popitem()


def large_results(bench: Bench) -> Iterator[Row]:
    path, small = bench.text("vocabulary-10M"), bench.scratch / "small.txt"
    with path.open() as file:
        small.write_text(" ".join([*dict.fromkeys(file.read(200_000).split())][:10_000]))
    rare = small.read_text().split()[-1]
    # A filter's first request passes over every word; `race` times the pages that follow it.
    requests = {
        "A late page": ("page=300", "offset=7500&limit=25"),
        "Dictionary order": ("sort=word&page=300", "sort=word&offset=7500&limit=25"),
        "Search for a whole word": (f"q={rare}", f"q={rare}&limit=25"),
        "Search for three letters": ("q=abc", "q=abc&limit=25"),
        "Search for a letter, in order": ("q=e&sort=word", "q=e&sort=word&limit=25"),
        "Next page under a stop list": ("stopwords=en&page=2", "stopwords=en&offset=25&limit=25"),
    }
    with _server(bench) as (user, count):
        jobs = count(path), count(small)
        for what, (on_page, in_api) in requests.items():
            addresses = {"page": f"/jobs/%s?{on_page}", "JSON API": f"/api/jobs/%s/words?{in_api}"}
            for interface, address in addresses.items():
                ours, few = race(*(partial(_get, user, address % job) for job in jobs), rounds=9)
                yield Row(
                    what, interface, "10 million words", ours, "10,000 words", few, at_most=10
                )
