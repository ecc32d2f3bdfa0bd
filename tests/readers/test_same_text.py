"""One text, saved by real programs in any format, keeps 99 in 100 of its words and gains none."""

import html
import subprocess
from collections import Counter

import pytest

import mapreduce
from tests.readers.making import bag, saved
from tests.readers.saving import converted, printer

pytestmark = pytest.mark.outside

LANGUAGES = (
    "eng",
    "fra",
    "vie",
    "rus",
    "ell",
    "arb",
    "heb",
    "hin",
    "tha",
    "jpn",
    "cmn_hans",
    "kor",
)
PANDOC = {
    "docx": "docx", "odt": "odt", "rtf": "rtf", "epub": "epub3", "2.epub": "epub2", "pptx": "pptx",
    "html": "html", "md": "markdown", "gfm.md": "gfm", "tex": "latex", "tei.xml": "tei",
    "docbook.xml": "docbook", "jats.xml": "jats",
}  # fmt: skip
# A PDF does not say whether a Korean line ends inside a word, or a Thai one at a space.
LEEWAY = {"kor": 0.04, "tha": 0.002}
COLUMNS = "<style>body {columns: 2; text-align: justify}</style>"


@pytest.fixture(scope="module")
def texts(shared):
    """The first third of the declaration in each language, and under "all" in all of them."""
    found = {}
    for language in LANGUAGES:
        lines = (shared / f"data/udhr/{language}.txt").read_text("utf-8").splitlines()
        paragraphs = [line.strip() for line in lines if line.strip()]
        found[language] = "\n".join(paragraphs[: len(paragraphs) // 3])
    return found | {"all": "\n".join(found.values())}


def page(texts, name):
    body = "".join(f"<p>{html.escape(line)}</p>" for line in texts[name].splitlines())
    direction = "rtl" if name in ("arb", "heb") else "ltr"
    return f'<html dir="{direction}"><meta charset="utf-8"><body>{body}</body></html>'


def by_pandoc(folder, texts, name, ending):
    path = folder / f"{name}.{ending}"
    # Most formats must have a title, and this one is no word.
    command = ["pandoc", "-s", "-f", "html", "-t", PANDOC[ending], "-M", "title=—", "-o", path]
    subprocess.run(command, input=page(texts, name).encode(), check=True, capture_output=True)
    return path


def faults(paths, texts):
    """What each file lost in any one language, and what it gained, where that is too much."""
    found = {}
    for path in paths:
        name = path.name.partition(".")[0]
        result = mapreduce.count(path)
        assert not result.partial, path.name
        counts = Counter(dict(result))
        leeway = result.total_words * LEEWAY.get(name, 0) if path.suffix == ".pdf" else 0
        if (gained := counts - bag(texts[name])).total() > leeway:
            found[path.name, "gained"] = list(gained)
        for language in LANGUAGES if name == "all" else [name]:
            expected = bag(texts[language])
            if (lost := expected - counts).total() > max(leeway, expected.total() / 100):
                found[path.name, "lost", language] = list(lost)
    return found


@pytest.mark.needs("pandoc")
@pytest.mark.parametrize("ending", PANDOC)
def test_as_pandoc_saves_it(tmp_path, texts, ending):
    assert faults([by_pandoc(tmp_path, texts, "all", ending)], texts) == {}


@pytest.mark.needs("pandoc", "soffice")
@pytest.mark.parametrize(
    ("source", "formats"),
    [
        ("docx", ("doc", "docx", "odt", "rtf", "html", "epub", "txt:Text (encoded):UTF8")),
        ("pptx", ("ppt", "pptx", "odp")),
    ],
    ids=["Writer", "Impress"],
)
@pytest.mark.thorough
def test_as_libreoffice_saves_it(tmp_path, texts, source, formats):
    original = by_pandoc(tmp_path, texts, "all", source)
    paths = [path for format in formats for path in converted([original], format, tmp_path / "out")]
    assert faults(paths, texts) == {}


@pytest.mark.needs("pandoc", "soffice")
@pytest.mark.thorough
def test_as_libreoffice_prints_it(tmp_path, texts):
    originals = [by_pandoc(tmp_path, texts, language, "docx") for language in LANGUAGES]
    assert faults(converted(originals, "pdf", tmp_path / "out"), texts) == {}


@pytest.mark.needs("chromium")
@pytest.mark.thorough
def test_as_chromium_prints_and_saves_it(tmp_path, texts):
    with printer() as printed:
        files = {"all.mhtml": printed(page(texts, "all"), archive=True)}
        for name in LANGUAGES:
            files[f"{name}.pdf"] = printed(page(texts, name))
            files[f"{name}.columns.pdf"] = printed(page(texts, name) + COLUMNS, heads=True)
    assert faults([saved(tmp_path, *file) for file in files.items()], texts) == {}
