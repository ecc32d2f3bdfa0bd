"""Makes small files of each format, and reads them as a job would."""

import io
import tarfile
import zipfile
from collections import Counter

from fpdf import FPDF

from mapreduce.context import Context
from mapreduce.documents import Upload
from mapreduce.options import Options, WordOptions
from mapreduce.progress import Progress
from mapreduce.rules import words
from mapreduce.settings import Settings
from mapreduce.sources.files import read_files
from mapreduce.spool import Spool

PNG = bytes.fromhex(
    "89504e470d0a1a0a0000000d49484452000000010000000108000000003a7e9b55"
    "0000000a49444154789c636000000002000148afa4710000000049454e44ae426082"
)
FRENCH = (
    "Le château était désert à la fin de l’été. Où étaient passés les élèves ? "
    "Près de la fenêtre, une sœur aînée préparait déjà le café et la crème brûlée.\n"
)
RUSSIAN = "Старая мельница стояла у реки, и вода крутила её колесо с утра до позднего вечера.\n"


def bag(text):
    return Counter(words(text, WordOptions()))


def read(*sources, settings=None, progress=None, **options):
    """The documents, each with the decoded text in place of its extent."""
    parsed = Options.parse(**options)
    trusted = not any(isinstance(source, Upload) for source in sources)
    with Spool() as spool:
        context = Context(parsed, settings or Settings(), spool, progress or Progress(), trusted)
        found = read_files(sources, context)
        return [d._replace(text=d.text and d.text.read().decode(errors="replace")) for d in found]


def saved(folder, name, data):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    return path


def read_one(folder, name, data, **options):
    [document] = read(saved(folder, name, data), **options)
    return document


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return file.getvalue()


def tarred(members, compression=""):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode=f"w:{compression}") as archive:
        for name, data in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return file.getvalue()


def pdf(*pages, password=None, creator=""):
    """A page is its text, with lines as given, or PNG for a scan, or a tuple of both."""
    document = FPDF()
    document.set_font("helvetica", size=12)
    document.set_creator(creator)
    if password is not None:
        document.set_encryption("owner", password)
    for page in pages:
        document.add_page()
        for part in page if isinstance(page, tuple) else [page]:
            if part == PNG:
                document.image(io.BytesIO(PNG), 0, 0, 210, 297)
            else:
                for number, line in enumerate(part.split("\n")):
                    document.text(20, 20 + 6 * number, line)
    return bytes(document.output())


def docx(body, footnote=""):
    names = (
        'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
        'xmlns:v="urn:schemas-microsoft-com:vml"'
    )
    relation = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/footnotes"
    note = f'<w:footnote w:id="2"><w:p>{run(footnote)}</w:p></w:footnote>' if footnote else ""
    return zipped(
        {
            "[Content_Types].xml": "<Types/>",
            "word/document.xml": f"<w:document {names}><w:body>{body}</w:body></w:document>",
            "word/footnotes.xml": f"<w:footnotes {names}>{note}</w:footnotes>",
            "word/_rels/document.xml.rels": (
                '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/'
                f'relationships"><Relationship Id="r1" Type="{relation}" Target="footnotes.xml"/>'
                "</Relationships>"
            ),
        }
    )


def run(text):
    return f'<w:r><w:t xml:space="preserve">{text}</w:t></w:r>'


def odt(text):
    space = "urn:oasis:names:tc:opendocument:xmlns"
    content = (
        f'<office:document-content xmlns:draw="{space}:drawing:1.0" '
        f'xmlns:office="{space}:office:1.0" xmlns:text="{space}:text:1.0">'
        f"<office:body><office:text><text:p>{text}</text:p></office:text></office:body>"
        "</office:document-content>"
    )
    return zipped({"mimetype": "application/vnd.oasis.opendocument.text", "content.xml": content})


def epub(*chapters, more=()):
    """A chapter of None is listed and left out."""
    numbers = range(len(chapters))
    package = (
        '<package xmlns="http://www.idpf.org/2007/opf"><metadata><title>Untold</title></metadata>'
        + "<manifest>"
        + "".join(f'<item id="c{n}" href="part%20{n}.xhtml"/>' for n in numbers)
        + "</manifest><spine>"
        + "".join(f'<itemref idref="c{n}"/>' for n in numbers)
        + "</spine></package>"
    )
    page = '<?xml version="1.0"?><html><head><title/></head><body>{}</body></html>'
    return zipped(
        {
            "mimetype": "application/epub+zip",
            "META-INF/container.xml": '<container><rootfile full-path="b/a.opf"/></container>',
            "b/a.opf": package,
            **{f"b/part {n}.xhtml": page.format(chapters[n]) for n in numbers if chapters[n]},
            **dict(more),
        }
    )
