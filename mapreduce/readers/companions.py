"""A last look at a job's documents: figures, missing inputs, and files of an unknown kind."""

import posixpath
import re
from collections.abc import Iterable, Mapping

from mapreduce.documents import Document
from mapreduce.formats import BY_ENDING
from mapreduce.options import ReadOptions
from mapreduce.readers.identify import ending_of

# TeX's own distribution has these, and documents pull them in for their settings.
_OF_TEX = ("glyphtounicode", "epsf", "xy", "amssym")


def reviewed_documents(
    documents: list[Document], inputs: Mapping[str, Iterable[str]], reading: ReadOptions
) -> list[Document]:
    """The documents, with a source's figures skipped, and a failed one for each missing input.

    `inputs` has the `Parsed.inputs` of each document that has any, by its name.
    """
    if not reading.as_:
        documents = [_noted_if_unknown(d) if d.format == "text" else d for d in documents]
    sources = [d.name for d in documents if d.format in ("latex", "markdown")]
    if not sources:
        return documents
    folders = {_folder(name) for name in sources}
    reviewed = [_as_figure(d) if _is_figure(d, folders) else d for d in documents]
    # An upload keeps no folders, so a file's own name is all that can be compared.
    given = {_stem(document.name) for document in documents}.union(_OF_TEX)
    for name, wanted in inputs.items():
        for path in wanted:
            file = path if "." in _stem(path) else path.removesuffix(".tex") + ".tex"
            missing = posixpath.join(_folder(name), file)
            if _stem(path) not in given and reading.wants(missing):
                given.add(_stem(path))
                reason = (
                    f"{name} pulls it in, and it is not among the files. "
                    "Count the folder that holds them all."
                )
                reviewed.append(Document(missing, "failed", format="latex", reason=reason))
    return reviewed


def _noted_if_unknown(document: Document) -> Document:
    """Say so if a file was read as plain text only because its ending means nothing to us."""
    if document.name.endswith(".txt"):  # The usual case, of which a job may have 200,000.
        return document
    ending = ending_of(document.name)
    if ending in BY_ENDING or not ending.isalnum() or ending.isdigit():
        return document
    # The ending of a page's address says nothing: its server gave the type.
    if document.status != "counted" or document.name.startswith(("http://", "https://")):
        return document
    note = f"The ending .{ending} is unknown, so it was read as plain text. Any markup was counted."
    earlier = (document.reason or "").removesuffix(note)
    return document._replace(reason=f"{earlier.rstrip()} {note}".lstrip())


def _is_figure(document: Document, folders: set[str]) -> bool:
    """Whether it is a picture in or below a source's folder. Elsewhere it may be a scan."""
    if document.status != "failed" or document.format != "image":
        return False
    parts = _folder(document.name).split("/")
    return any("/".join(parts[:depth]) in folders for depth in range(len(parts) + 1))


def _as_figure(document: Document) -> Document:
    reason = "It is a figure, not prose. To count the words in it, run it through OCR first."
    return document._replace(status="skipped", reason=reason)


def _folder(name: str) -> str:
    return posixpath.dirname(name.replace("\\", "/"))


def _stem(name: str) -> str:
    return re.split(r"[/\\]", name)[-1].removesuffix(".tex")
