"""Web archives: WARC's pages and WET's texts, a row for each, with its address and date."""

import re
from collections.abc import Iterator
from typing import IO

from fastwarc.warc import ArchiveIterator, WarcRecord, WarcRecordType

from mapreduce.formats import BY_MEDIA_TYPE
from mapreduce.readers import html
from mapreduce.readers.parsed import DAMAGED, Request, UnreadableError
from mapreduce.readers.records.columns import RawBatch
from mapreduce.readers.records.lines import BLOCK, LONGEST_ROW
from mapreduce.readers.records.reader import TableReader
from mapreduce.readers.text import Decoded

_HEADERS = {
    "url": "WARC-Target-URI",
    "date": "WARC-Date",
    "language": "WARC-Identified-Content-Language",
}
_NAMES = (*_HEADERS, "text")
_WITH_CONTENT = WarcRecordType.response, WarcRecordType.conversion, WarcRecordType.resource
_STILL_ENCODED = {
    "Transfer-Encoding": re.compile(rb"[0-9a-fA-F]+ *(?:;.*)?\r\n"),
    "Content-Encoding": re.compile(rb"(?s:.{0,512}?)[\0-\x08\x0e-\x1a]"),
}
"""How a body starts if the header is true of it: with a chunk's length, or as binary data."""
_NOT_PAGES = ("metadata:", "urn:")
"""Under such addresses crawlers keep their logs and settings, and second copies of pages."""


def columns(stream: IO[bytes], reader: TableReader) -> Iterator[RawBatch]:
    if not reader.start == 0 < reader.end:
        return
    reader.choose(RawBatch.of_cells(_NAMES, [[""] * len(_NAMES)]))
    reader.require()
    rows, size = [], 0
    for row in _rows(stream, reader):
        rows.append(row)
        if (size := size + len(row[-1]) + 200) >= BLOCK:
            yield RawBatch.of_cells(_NAMES, rows)
            rows, size = [], 0
    yield RawBatch.of_cells(_NAMES, rows)


def _rows(stream: IO[bytes], reader: TableReader) -> Iterator[list[str]]:
    others = truncated = 0
    for place, record in _whole_records(stream, reader):
        if record.record_type not in _WITH_CONTENT:
            continue
        fields = [(record.headers.get(name) or "").strip("<>") for name in _HEADERS.values()]
        if fields[0].startswith(_NOT_PAGES):
            continue
        try:
            text = _text(record, reader)
        except (UnreadableError, OSError) as error:
            reader.bad_row(place, f"({fields[0][:200]}) is unreadable: {str(error).rstrip('.')}")
            continue
        if text is None:
            others += 1
        else:
            truncated += "WARC-Truncated" in record.headers
            if "WARC-Segment-Number" in record.headers:
                reader.bad_row(place, f"({fields[0][:200]}) goes on in records that were not read")
            yield [*fields, text]
    if truncated:
        reader.remark(f"Pages of which the crawler saved only the start: {truncated:,}.")
    if others:
        reader.remark(
            f"Responses that are errors, redirects or not pages were left out: {others:,}."
        )


def _whole_records(stream: IO[bytes], reader: TableReader) -> Iterator[tuple[str, WarcRecord]]:
    """FastWARC raises nothing at a cut, so each record's length is checked."""
    number = 1
    try:
        for record in ArchiveIterator(stream, parse_http=False):
            place, number = f"record {number:,}", number + 1
            if record.content_length > LONGEST_ROW:
                reader.bad_row(place, "is too large to read")
                continue
            record.freeze()
            declared = record.headers.get("Content-Length") or ""
            if declared.isdecimal() and int(declared) == record.content_length:
                yield place, record
            else:
                reader.bad_row(place, "is cut short")
    except OSError as error:
        if error.errno:  # The disk's trouble, not the file's.
            raise
        reader.bad_row(
            f"record {number:,}", "is cut short or damaged, and nothing after it was read"
        )
    if number == 1 and not reader.summary.bad_rows:
        raise UnreadableError(f"It holds no WARC record. {DAMAGED}")


def _text(record: WarcRecord, reader: TableReader) -> str | None:
    kind, charset = record.headers.get("Content-Type") or "", None
    if record.is_http:
        record.parse_http(auto_decode="none")
        if not record.http_headers or record.http_headers.status_code != 200:
            return None
        kind, charset = record.http_content_type or "", record.http_charset
    format = BY_MEDIA_TYPE.get(kind.partition(";")[0].strip().lower())
    if format not in ("html", "text"):
        return None
    if len(content := _body(record)) == LONGEST_ROW:
        raise UnreadableError("it unpacks to more than a row may hold")
    if record.record_type == WarcRecordType.conversion:
        charset = "utf-8"
    page = Request(format, content, reader.reading, reader.name, charset)
    if format == "html":
        parsed = html.read(page)
        reader.summary.undecodable += parsed.undecodable
        return parsed.text.decode()
    decoded = Decoded.of(page)
    reader.summary.undecodable += decoded.undecodable
    return decoded.text


def _body(record: WarcRecord) -> bytes:
    """A record's content, unpacked.

    Many crawlers unpack a body and keep its headers, so a coding that does not fit is passed over.
    """
    body: bytes = record.reader.read()
    for header, sign in _STILL_ENCODED.items() if record.http_headers else ():
        if coding := record.http_headers.get(header):
            response = WarcRecord()
            response.set_bytes_payload(
                f"HTTP/1.1 200 OK\r\n{header}: {coding}\r\n\r\n".encode() + body
            )
            response.is_http = True
            try:
                response.parse_http(auto_decode="all")
                body = response.reader.read(LONGEST_ROW)
            except (OSError, ValueError):
                if sign.match(body):
                    raise
    return body
