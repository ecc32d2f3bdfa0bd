"""Reads saved counts: our own exports, FileForOutput.txt, Hadoop's parts, or a bare list."""

import codecs
import io
import json
import os
import re
import zipfile
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import IO, Any
from xml.etree import ElementTree

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv
from pyarrow import json as arrow_json

from mapreduce.counts import Counts, Integers
from mapreduce.documents import Document
from mapreduce.drafts import AnyPath
from mapreduce.errors import InputError
from mapreduce.exports import lists
from mapreduce.exports.formats import PAIRS, WORDS
from mapreduce.options import CountOptions, Options, specs
from mapreduce.readers.parsed import UnreadableError
from mapreduce.results.counted import Caveat, Counted, distinct_names
from mapreduce.results.merging import Sums
from mapreduce.results.methods import Provenance, older_provenance
from mapreduce.settings import KIB, MIB
from mapreduce.sources import s3

_HEAD_BYTES = 256 * KIB
_CODECS = {b"\x1f\x8b": "gzip", b"\x28\xb5\x2f\xfd": "zstd"}
_LONGEST_PHRASE = specs(CountOptions)["ngram"].high or 1
_TOTALS = re.compile(r"Total words: (\d+)\r?\nDistinct words: (\d+)\r?\n\r?\n")
_LINE_END = re.compile(r"\r\n?|\n")
_TERMS = ("document", "word", "count", "per_million")
_DISPERSION = ("word", "count", "per_million", "documents", "dp")
_TYPES = {
    "document": pa.large_string(),
    "word": pa.large_string(),
    "count": pa.int64(),
    "range": pa.int64(),
}


@dataclass(frozen=True)
class _Saved:
    """What a file holds."""

    rows: pa.Table
    about: dict[str, Any] = field(default_factory=dict)
    """Whatever else it states, under the keys of the JSON format."""


@dataclass(frozen=True)
class _Source:
    """A file on a disk or on S3, perhaps compressed."""

    raw: Callable[[], IO[bytes]]
    is_count: bool = True
    """The user gave it as a count. It may then also be empty, or hold a job's keys and values."""

    @cached_property
    def _codec(self) -> str | None:
        with self.raw() as file:
            start = file.read(4)
        return next((codec for mark, codec in _CODECS.items() if start.startswith(mark)), None)

    def stream(self) -> Any:
        return pa.input_stream(self.raw(), compression=self._codec)

    def seekable(self) -> IO[bytes]:
        return io.BytesIO(self.read()) if self._codec else self.raw()

    def read(self, size: int | None = None) -> bytes:
        with self.stream() as stream:
            return bytes(stream.read(size))

    def names(self, columns: Iterable[str]) -> list[str]:
        found = tuple(columns)
        return list(WORDS if self.is_count and found == PAIRS else found)


def load(path: AnyPath) -> Counted:
    """Read a saved count. Raises InputError if the file is anything else."""
    result = _opened(os.fspath(path), is_count=True)
    if result is None:
        raise InputError(
            f"{os.fspath(path)} is not a saved count. These are: tsv, csv, json, jsonl, xlsx and"
            " parquet exports of the words, FileForOutput.txt, and a folder of parts or its files."
        )
    return result


def saved_count(path: AnyPath) -> Counted | None:
    """As `load`, but None if the start of the file shows that it is something else."""
    is_on_disk = os.path.isfile(path) or os.path.isdir(path)
    return _opened(os.fspath(path), is_count=False) if is_on_disk else None


def _opened(name: str, is_count: bool) -> Counted | None:
    try:
        files = _files_at(name)
        saved = (
            _file(_Source(files[""], is_count)) if "" in files else _parts(name, files, is_count)
        )
        return None if saved is None else _counted(saved, name)
    except UnreadableError as error:
        raise InputError(f"{name} cannot be read. {error.reason}") from None
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror or error}.") from None
    except (ValueError, KeyError, TypeError, OverflowError, pa.ArrowException) as error:
        cause = "it is not UTF-8" if re.search("UTF8|'utf-8'", str(error)) else f"{error!s:.200}"
        raise InputError(
            f"{name} starts as a saved count, but is damaged or cut short: {cause}"
        ) from None


def _files_at(name: str) -> dict[str, Callable[[], Any]]:
    """An opener for each of a folder's files, by name. A single file has an empty name."""
    if not name.startswith(s3.SCHEME):
        paths = {x: Path(name, x) for x in os.listdir(name)} if os.path.isdir(name) else {"": name}
        return {inner: partial(open, path, "rb") for inner, path in paths.items()}
    found = {x.name.removeprefix(name.rstrip("/")): x for x in s3.listed(name)}
    return {inner.removeprefix("/"): partial(_object, x) for inner, x in found.items()}


def _object(file: Any) -> IO[bytes]:
    return s3.open_object(file, 0, None)


def _file(source: _Source) -> _Saved | None:
    try:
        head = source.read(_HEAD_BYTES)
    except OSError as error:
        if source.is_count or error.errno:
            raise
        return None  # It is packed in some way that only the readers of text know.
    if head.startswith(b"PAR1"):
        return _parquet(source)
    if head.startswith(b"PK"):
        return _sheets(source)
    encoding = "utf-16" if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8"
    text = head.decode(encoding, "replace").removeprefix("\ufeff")
    if re.match(r'\s*\{\s*"', text) and '"total_words"' in text and '"distinct_words"' in text:
        return _json(json.loads(source.read()))
    if source.is_count and text.startswith('{"pairs": ['):
        pairs = json.loads(source.read())["pairs"]
        return _Saved(_table([dict(zip(WORDS, pair, strict=True)) for pair in pairs]))
    if re.match(r'\{(?=.*"(?:word|key)":)(?=.*"(?:count|value)": ?\d).*\}\s*$', text, re.M):
        return _json_lines(source, json.loads(text.partition("\n")[0]))
    if not text.strip():
        return _Saved(_table([])) if source.is_count else None
    return _delimited(source, text, encoding, whole=len(head) < _HEAD_BYTES)


def _parts(folder: str, files: dict[str, Callable[[], Any]], is_count: bool) -> _Saved | None:
    sources = [_Source(files[x], is_count) for x in sorted(files) if x.startswith("part-")]
    parts = [_file(x) if x.read(1) else _Saved(_table([])) for x in sources]
    if not parts or None in parts:
        return None
    filled = [part for part in parts if part and len(part.rows)] or [_Saved(_table([]))]
    about = dict(filled[0].about)  # Each part states what is true of the whole.
    if "_SUCCESS" not in files:
        unfinished = f"{folder} has no _SUCCESS, so the job that wrote it may not have finished."
        about["notes"] = [*about.get("notes", ()), unfinished]
    return _Saved(pa.concat_tables((x.rows for x in filled), promote_options="permissive"), about)


def _delimited(source: _Source, head: str, encoding: str, whole: bool) -> _Saved | None:
    about, skip = {}, 0
    if totals := _TOTALS.match(head):
        about, skip = {"total_words": int(totals[1]), "distinct_words": int(totals[2])}, 3
    lines = _LINE_END.split(head)[skip : None if whole else -1]
    if not (lines := [line for line in lines if line]):
        return _Saved(_table([]), about) if totals else None
    between = next((sign for sign in "\t,;" if sign in lines[0]), "\t")
    heading = source.names(lists.in_our_words(lines[0].split(between)))
    has_heading = not totals and _lists_every_word(heading)
    if not (names := heading if has_heading else _columns_of(lines[:20])):
        if not (layout := lists.layout_of(lines)):
            return None
        text = source.read().decode(encoding).removeprefix("\ufeff")
        return _Saved(lists.listed(_LINE_END.split(text)[skip:], layout), about)
    if has_heading and len(lines) == 1:
        return _Saved(_table([]))
    rows = csv.read_csv(
        source.stream(),
        csv.ReadOptions(
            skip_rows=skip + has_heading, column_names=names, encoding=encoding, block_size=16 * MIB
        ),
        csv.ParseOptions(
            delimiter=between,
            quote_char=has_heading and '"',
            newlines_in_values=has_heading,
            invalid_row_handler=lambda row: "error" if row.text.strip() else "skip",
        ),
        csv.ConvertOptions(
            include_columns=_wanted(names),
            column_types=_TYPES | {"count": pa.float64()} if has_heading else _TYPES,
            null_values=[""],
        ),
    )
    if has_heading and not set(lines[0].split(between)) <= {*heading, *PAIRS}:
        # It is not ours, where a space around a word could be part of what `pattern` matched.
        place = rows.column_names.index("word")
        rows = rows.set_column(place, "word", pc.utf8_trim(rows["word"], " "))
    return _Saved(_from_a_spreadsheet(rows) if has_heading else rows, about)


def _lists_every_word(names: Iterable[str]) -> bool:
    """The zipf, keywords and neighbours tables have words and counts too, but only some."""
    found = set(names)
    return found.issuperset(WORDS) and found.isdisjoint(("zipf", "reference_count", "together"))


def _wanted(names: Collection[str]) -> list[str]:
    """The range in a dispersion table is no sign that ranges were asked for."""
    return [name for name in _TYPES if name in names and not (name == "range" and "dp" in names)]


def _from_a_spreadsheet(rows: pa.Table) -> pa.Table:
    """Drop empty rows, and the apostrophe that kept a cell from being run as a formula."""
    rows = rows.filter(pc.or_(pc.not_equal(rows["word"], ""), rows["count"].is_valid()))
    for name in {"word", "document"} & set(rows.column_names):
        plain = pc.replace_substring_regex(rows[name], r"^'([ ']*[-=+@\t\r])", r"\1")
        rows = rows.set_column(rows.column_names.index(name), name, plain)
    return rows


def _columns_of(lines: list[str]) -> tuple[str, ...]:
    """Which table these lines with no heading are from, if any."""
    rate = r"[\d.e+-]+"
    shapes: dict[tuple[str, ...], str] = {
        WORDS: r"[^\t]+\t\d+",
        (*WORDS, "range"): r"[^\t]+\t\d+\t\d+",
        # The zipf table looks the same, but its first row ends with one number twice.
        _TERMS: rf"(?!1\t[^\t]+\t(\d+)\t\1$)[^\t]+\t[^\t]+\t\d+\t{rate}",
        _DISPERSION: rf"[^\t]+\t\d+\t{rate}\t\d+\t{rate}",
    }
    fitting = (x for x, shape in shapes.items() if all(re.fullmatch(shape, line) for line in lines))
    return next(fitting, ())


def _json_lines(source: _Source, first: dict[str, Any]) -> _Saved | None:
    if not _lists_every_word(names := source.names(first)):
        return None
    own = dict(zip(names, first, strict=True))
    schema = pa.schema({own[name]: _TYPES[name] for name in _wanted(names)})
    options = arrow_json.ParseOptions(schema, unexpected_field_behavior="ignore")
    rows = arrow_json.read_json(source.stream(), parse_options=options)
    return _Saved(rows.rename_columns(_wanted(names)))


def _json(about: dict[str, Any]) -> _Saved:
    listed = about.pop("words")
    if listed and "per_document" in listed[0]:
        ranged = "range" in about.get("options", ())
        listed = [
            {"document": document, "word": row["word"], "count": count}
            | ({"range": 0 if place else row["range"]} if ranged else {})
            for row in listed
            for place, (document, count) in enumerate(row["per_document"].items())
        ]
    return _Saved(_table(listed), about)


def _parquet(source: _Source) -> _Saved | None:
    import pyarrow.parquet as pq

    with source.seekable() as raw, pq.ParquetFile(raw) as file:
        schema = file.schema_arrow
        if not _lists_every_word(names := source.names(schema.names)):
            return None
        stated = schema.metadata or {}
        about = _stated(stated.get(b"methods", b"").decode(), stated.get(b"provenance"))
        rows = file.read(_wanted(schema.names) or None)
        return _Saved(rows.rename_columns(_wanted(names)), about)


def _sheets(source: _Source) -> _Saved | None:
    """Our workbooks say so in their description, which also spares other archives a parse."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with source.seekable() as raw, zipfile.ZipFile(raw).open("docProps/core.xml") as file:
            properties = ElementTree.fromstring(file.read(MIB))
        if "Lexmill" not in (methods := properties.findtext("{*}description") or ""):
            return None
        book = CalamineWorkbook.from_filelike(io.BytesIO(source.read()))
        sheets = [
            book.get_sheet_by_name(name, load_merged_cells=False).to_python()
            for name in book.sheet_names
        ]
    except (KeyError, zipfile.BadZipFile, ElementTree.ParseError, CalamineError):
        return None
    if not all(sheet and _lists_every_word(map(str, sheet[0])) for sheet in sheets):
        return None
    rows = [dict(zip(map(str, x[0]), row, strict=True)) for x in sheets for row in x[1:]]
    return _Saved(_table(rows), _stated(methods, properties.findtext("{*}keywords")))


def _stated(methods: str, provenance: str | bytes | None) -> dict[str, Any]:
    try:
        return {"methods": methods, "provenance": json.loads(provenance or "")}
    except ValueError:  # There is none, or somebody has given the workbook keywords of their own.
        return {"methods": methods}


def _table(rows: list[dict[str, Any]]) -> pa.Table:
    names = _wanted(rows[0] if rows else WORDS)
    return pa.table({x: pa.array([row[x] for row in rows]).cast(_TYPES[x]) for x in names})


def _counted(saved: _Saved, name: str) -> Counted:
    def column(name: str) -> pa.Array:
        return saved.rows[name].cast(_TYPES[name]).combine_chunks()

    words, counts, about = column("word"), column("count").fill_null(0).to_numpy(), saved.about
    if words.null_count or (counts < 1).any() or pc.any(pc.equal(words, "")).as_py():
        raise ValueError("a row has no word, no count or a count below 1")
    if counts.sum(dtype=np.float64) >= 2**62:
        raise ValueError("its counts are too large")
    stated, methods = about.get("provenance"), about.get("methods", "")
    options, versions, filters = Provenance(**stated) if stated else older_provenance(methods)
    if not versions and len(words):
        options["ngram"] = min(words[0].as_py().count(" ") + 1, _LONGEST_PHRASE)
    documents = [
        Document(**{key: x for key, x in row.items() if key in Document._fields and key != "text"})
        for row in about.get("documents", ())
    ]
    sums, groups = Sums.of(Counts.from_arrow(words, counts)), about.get("groups")
    ranked, postings, ranges = sums.counts, None, None
    if "document" in saved.rows.column_names:
        documents, owners = _owners(column("document"), counts, documents, groups)
        postings = sums.postings(np.ones(len(words), np.int64), owners, counts)
    if "range" in saved.rows.column_names:
        ranges = sums.column(column("range").to_numpy())
    notes = list(about.get("notes", ()))
    if filters or len(ranked) < about.get("distinct_words", 0):
        known = about.get("total_words")
        share = f" It has {ranked.total:,} of the text's {known:,} words." if known else ""
        notes.append(f"{name} was filtered ({', '.join(filters) or 'or cut short'}).{share}")
    if not versions:
        notes.append(f"{name} does not say by which word rule it was counted.")
    return Counted(
        ranked,
        documents or [Document(name, format="counts", words=ranked.total)],
        Options.parse(**options, by_document=postings is not None, range=ranges is not None),
        postings=postings,
        notes=notes,
        sources=[name if name.startswith(s3.SCHEME) else os.path.abspath(name)],
        versions=versions,
        ranges=ranges,
        groups=groups if postings else None,
        inherited=[Caveat(**x) for x in about.get("caveats", ()) if x["kind"] == "crawl"],
    )


def _owners(
    names: pa.Array, counts: Integers, documents: list[Document], groups: list[str] | None
) -> tuple[list[Document], Integers]:
    """The documents, and which of them, or of the groups, each row is from."""
    if documents:
        known = pa.array(groups or distinct_names(x.name for x in documents), pa.large_string())
        return documents, pc.index_in(names, known).to_numpy()
    coded = names.dictionary_encode()
    sizes = np.bincount(owners := coded.indices.to_numpy(), counts).astype(np.int64)
    pairs = zip(coded.dictionary.to_pylist(), sizes.tolist(), strict=True)
    return [Document(name, words=size) for name, size in pairs], owners
