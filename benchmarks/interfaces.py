"""The main features through every interface, on a small input and a large one."""

import gzip
import html
import io
import json
import re
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
import pyarrow.feather
import pyarrow.orc
import pyarrow.parquet

import mapreduce
from benchmarks.harness import LEXMILL, Bench, command, figure, race
from tests.crawling.nginx import MANUALS, nginx
from tests.readers import making
from tests.web_support import Server

HEADING = "| Feature | Input | Page | JSON API | Command | Python | Floor |\n|---|" + 6 * "--:|"
TEXT_SIZES = (30_000, 100_000_000)
SLOWER_SIZES = (30_000, 10_000_000)
WORD = "haus*"
JOB = "word_count"
KEY = {"X-Lexmill-Key": "0" * 32}


def _paragraphs(text: str, tag: str = "p") -> str:
    return f"</{tag}><{tag}>".join(html.escape(text).splitlines())


def _rows(text: str) -> pa.Table:
    lines = text.splitlines()
    texts = ["\n".join(lines[start : start + 20]) for start in range(0, len(lines), 20)]
    return pa.table({"year": [2000 + i % 20 for i in range(len(texts))], "text": texts})


def _written(write: Callable[..., object], text: str) -> bytes:
    write(_rows(text), file := io.BytesIO())
    return file.getvalue()


def _markdown(text: str) -> str:
    return re.sub(r"[<\[`]", " ", text).replace("\n", "\n\n")


def _notebook(text: str) -> str:
    sources = map(_markdown, _rows(text)["text"].to_pylist())
    cells = [{"cell_type": "markdown", "metadata": {}, "source": source} for source in sources]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4})


PACKAGINGS: dict[str, Callable[[str], bytes | str]] = {
    "txt": str,
    "gz": lambda text: gzip.compress(text.encode(), 1),
    "html": lambda text: f"<!doctype html><meta charset=utf-8><p>{_paragraphs(text)}",
    "docx": lambda text: making.docx(
        "".join(f"<w:p>{making.run(line)}</w:p>" for line in html.escape(text).splitlines())
    ),
    "md": _markdown,
    "ipynb": _notebook,
    "feather": partial(_written, pyarrow.feather.write_feather),
    "orc": partial(_written, pyarrow.orc.write_table),
    "csv": partial(_written, pyarrow.csv.write_csv),
    "parquet": partial(_written, pyarrow.parquet.write_table),
}


@dataclass(frozen=True)
class Answer:
    """How each interface asks for one answer.

    `page` and `api` follow the job's address. In them and in `command`, {reference} is another
    text and {out} a file to write. `python` gets the sources, the options and those two.
    """

    page: str
    api: str
    command: str
    python: Callable[..., object]


WORDS = Answer(
    "",
    "/words",
    "count --table words --format tsv",
    lambda sources, options, **_: list(mapreduce.count(sources, **options).table()[:50]),
)
LINES = Answer(
    f"/concordance?word={WORD}",
    f"/concordance?word={WORD}",
    f"concordance {WORD} --limit 50",
    lambda sources, options, **_: list(mapreduce.concordance(WORD, sources, limit=50, **options)),
)
KEYWORDS = Answer(
    "/keywords?reference={reference}",
    "/keywords?reference={reference}",
    "keywords --reference {reference} --top 50",
    lambda sources, options, reference, **_: list(
        mapreduce.keywords(sources, reference=reference, top=50, **options)
    ),
)
PART = Answer(
    "?where=year=2000",
    "/words?where=year=2000",
    "count --where year=2000",
    lambda sources, options, **_: mapreduce.count(sources, **options).part("year=2000"),
)
GROUPS = Answer(
    "/summary?group_by=year",
    "/summary?group_by=year",
    "count --group-by year --table summary",
    lambda sources, options, **_: list(
        mapreduce.count(sources, **options).table("summary", group_by="year")
    ),
)
DIAGRAM = Answer(
    "/how?follow=der",
    "/trace?follow=der",
    "count --top 50 --page {out}.html --follow der",
    lambda sources, options, **_: mapreduce.count(sources, **options).how("der")._repr_html_(),
)
PAIRS = Answer(
    "/pairs",
    "/pairs",
    f"run {JOB}",
    lambda sources, options, **_: list(mapreduce.run(JOB, sources, **options)),
)
SAVED_PAIRS = Answer(
    "/pairs.parquet",
    "/pairs.parquet",
    f"run {JOB} -o {{out}}.parquet",
    lambda sources, options, out, **_: mapreduce.run(
        JOB, sources, output=f"{out}.parquet", **options
    ),
)
JOB_DIAGRAM = Answer(
    DIAGRAM.page,
    DIAGRAM.api,
    f"run {JOB} --page {{out}}.html --follow der",
    lambda sources, options, **_: mapreduce.run(JOB, sources, **options).how("der")._repr_html_(),
)


def _export(format: str) -> Answer:
    return Answer(
        f"/counts.{format}",
        f"/download?format={format}",
        f"count -o {{out}}.{format}",
        lambda sources, options, out, **_: mapreduce.count(
            sources, output=f"{out}.{format}", **options
        ),
    )


@dataclass(frozen=True)
class Feature:
    name: str
    options: dict[str, object] = field(default_factory=dict)
    packaging: str = "txt"
    files: int = 1
    sizes: tuple[int, ...] = TEXT_SIZES
    answer: Answer = WORDS
    job: str | None = None


FEATURES = [
    Feature("Count"),
    Feature("Stop words, sorted", {"stopwords": "de", "sort": "word"}),
    Feature("Two-word phrases", {"ngram": 2}),
    Feature("The top ten 13-word phrases", {"ngram": 13, "top": 10}),
    Feature("Lemmas", {"lemmas": "de"}),
    Feature("By document, 100 files", {"by_document": True}, files=100),
    Feature("gz", packaging="gz"),
    *(
        Feature(f"{name}, 10 files", packaging=name, files=10, sizes=SLOWER_SIZES)
        for name in ("html", "docx", "md", "ipynb")
    ),
    Feature("CSV", packaging="csv"),
    Feature("Feather", packaging="feather"),
    Feature("ORC", packaging="orc"),
    Feature("Parquet, by year", {"group_by": "year"}, packaging="parquet"),
    Feature("One year of a table", packaging="parquet", answer=PART),
    Feature("Each year's summary", packaging="parquet", answer=GROUPS),
    *(Feature(f"Export {name}", answer=_export(name)) for name in ("csv", "jsonl", "parquet")),
    Feature("The diagram, with a word followed", answer=DIAGRAM),
    Feature("Concordance with a wildcard", answer=LINES),
    Feature("Keywords", answer=KEYWORDS),
    Feature("The job `word_count`", job=JOB, sizes=SLOWER_SIZES, answer=PAIRS),
    Feature("A job's pairs as Parquet", job=JOB, sizes=SLOWER_SIZES, answer=SAVED_PAIRS),
    Feature("A job's diagram", job=JOB, sizes=SLOWER_SIZES, answer=JOB_DIAGRAM),
]


class Interfaces:
    """Does one feature in each of the four ways, from handing over the input to the answer."""

    def __init__(self, bench: Bench, server: Server) -> None:
        self._http = server.http
        self._token = re.search(r'name="csrf_token"[^>]*value="([^"]+)"', self._get("/"))[1]
        self._paths = {"reference": bench.text("kjv-1MB"), "out": bench.scratch / "out"}
        self._reference_job = self._submit("/", Feature(""), [self._paths["reference"]])

    def row(self, feature: Feature, label: str, sources: list, floor: Callable[[], object]) -> str:
        ways = (self._page, self._api, self._command, self._python)
        times = race(
            *(partial(way, feature, sources) for way in ways), floor, rounds=2, warm_up=False
        )
        return f"| {feature.name} | {label} | {' | '.join(figure(t, 's') for t in times)} |"

    def _page(self, feature: Feature, sources: list) -> None:
        job = self._submit("/", feature, sources)
        self._get(f"/jobs/{job}{feature.answer.page.format(reference=self._reference_job)}")
        self._post(f"/jobs/{job}/delete")

    def _api(self, feature: Feature, sources: list) -> None:
        job = self._submit("/api/jobs", feature, sources)
        self._get(f"/api/jobs/{job}{feature.answer.api.format(reference=self._reference_job)}")
        self._http.delete(f"/api/jobs/{job}", headers=KEY).raise_for_status()

    def _command(self, feature: Feature, sources: list) -> None:
        flags = ["-n", "2"]
        for name, value in feature.options.items():
            flags += [f"--{name.replace('_', '-')}", *([] if value is True else [str(value)])]
        words = [word.format(**self._paths) for word in feature.answer.command.split()]
        command(*LEXMILL, *words, *sources, *flags)()

    def _python(self, feature: Feature, sources: list) -> None:
        feature.answer.python(sources, feature.options | {"n": 2}, **self._paths)

    def _submit(self, path: str, feature: Feature, sources: list) -> str:
        fields = feature.options | {"n": 2} | ({"job": feature.job} if feature.job else {})
        with ExitStack() as opened:
            files = [
                ("files", opened.enter_context(s.open("rb")))
                for s in sources
                if isinstance(s, Path)
            ]
            fields |= {} if files else {"url": sources[0]}
            if path == "/":
                job = re.search(
                    "/jobs/([^/]+)", self._post(path, fields, files).headers["Location"]
                )[1]
            else:
                job = self._http.post(path, params=fields, files=files, headers=KEY).json()["id"]
        while (state := self._http.get(f"/api/jobs/{job}").json()["state"]) != "done":
            if state not in ("queued", "running"):
                raise RuntimeError(f"{feature.name} ended as {state}")
            time.sleep(0.02)
        return job

    def _post(self, path: str, fields: dict | None = None, files: list | None = None):
        answer = self._http.post(
            path, data={"csrf_token": self._token, **(fields or {})}, files=files
        )
        if not answer.is_redirect:
            raise RuntimeError(f"{path} answered {answer.status_code}")
        return answer

    def _get(self, path: str) -> str:
        while (answer := self._http.get(path).raise_for_status()).status_code == 202:
            time.sleep(0.02)  # A large text is searched by a runner.
        return answer.content.decode("latin-1")


def _inputs(bench: Bench, feature: Feature, size: int) -> tuple[list[Path], Path]:
    """The feature's files, and their text in one plain file."""
    text = bench.text("german").read_bytes()[:size].decode(errors="ignore")
    text = re.sub("[\0-\x08\x0b-\x1f]", "", text)
    step, pack = len(text) // feature.files + 1, PACKAGINGS[feature.packaging]
    names = [f"in/{i}.{feature.packaging}" for i in range(feature.files)]
    parts = (pack(text[start : start + step]) for start in range(0, len(text), step))
    files = [making.saved(bench.scratch, *pair) for pair in zip(names, parts, strict=False)]
    return files, making.saved(bench.scratch, "in/plain", text)


def rows(bench: Bench) -> Iterator[str]:
    with closing(Server(bench.scratch / "data", allow_private_urls=True)) as server:
        ways = Interfaces(bench, server)
        for feature in FEATURES:
            for size in feature.sizes:
                files, plain = _inputs(bench, feature, size)
                label = f"{size // 1_000_000} MB" if size >= 1e6 else f"{size // 1000} KB"
                yield ways.row(feature, label, files, command("wc", "-w", plain))
                shutil.rmtree(plain.parent)

        book = bench.shared / "data/books/alice30.pdf"
        for copies in (1, 100):
            floor = command("sh", "-c", 'for f; do pdftotext "$f" -; done', "sh", *[book] * copies)
            books = [
                making.saved(bench.scratch, f"{i}.pdf", book.read_bytes()) for i in range(copies)
            ]
            yield ways.row(Feature("pdf"), f"{copies} × Alice", books, floor)

        with nginx(MANUALS["postgresql"]) as (url, _):
            for pages in (10, 1000):
                seed = f"{url}index.html"
                fetched = [page.name for page in mapreduce.crawl(seed, max_pages=pages).documents]
                floor = command("curl", "--silent", "--noproxy", "*", *fetched)
                yield ways.row(
                    Feature("Crawl", {"max_pages": pages}), f"{pages} pages", [seed], floor
                )
