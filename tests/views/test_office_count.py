"""The length of a thesis with lists, numbered headings and notes, against LibreOffice's own."""

import re
import subprocess
import zipfile

import pytest

import mapreduce
from tests.readers.making import saved
from tests.readers.saving import converted
from tests.readers.test_office import STYLES as WITH_A_HEADER
from tests.readers.test_office import flat

pytestmark = pytest.mark.needs("soffice")


def level(kind, number, attributes):
    return f'<text:{kind} text:level="{number}" {attributes}/>'


def items(style, *texts):
    inner = "".join(f"<text:list-item>{text}</text:list-item>" for text in texts)
    return f'<text:list text:style-name="{style}">{inner}</text:list>'


def note(text, kind="footnote"):
    body = f"<text:note-citation>1</text:note-citation><text:note-body>{p(text)}</text:note-body>"
    return f'<text:note text:note-class="{kind}">{body}</text:note>'


def p(text):
    return f"<text:p>{text}</text:p>"


def h(number, text):
    style = f'text:style-name="Heading_20_{number}"'
    return f'<text:h {style} text:outline-level="{number}">{text}</text:h>'


NUMBER, BULLET, OUTLINE = (
    "list-level-style-number",
    "list-level-style-bullet",
    "outline-level-style",
)
STYLES = f"""<office:styles>
<style:style style:name="Heading_20_1" style:display-name="Heading 1" style:family="paragraph"
 style:default-outline-level="1"/>
<style:style style:name="Heading_20_2" style:display-name="Heading 2" style:family="paragraph"
 style:default-outline-level="2"/>
<text:outline-style style:name="Outline">{level(OUTLINE, 1, 'style:num-format="1"')}
 {level(OUTLINE, 2, 'style:num-format="1" text:display-levels="2"')}</text:outline-style>
<text:list-style style:name="steps">{level(NUMBER, 1, 'style:num-format="1" style:num-suffix="."')}
 {level(NUMBER, 2, 'style:num-format="a" style:num-suffix=")"')}</text:list-style>
<text:list-style style:name="dots">{level(BULLET, 1, 'text:bullet-char="•"')}</text:list-style>
</office:styles>"""
PARTS = {
    "headings": h(1, "First things") + p("Text.") + h(2, "A part") + h(2, "More") + h(1, "End"),
    "bullets": items("dots", p("one thing"), p("another") + p("and its sequel")),
    "numbers": items("steps", p("Mix") + items("steps", p("flour"), p("salt")), *[p("Bake")] * 11),
    "notes": p(
        f"A claim.{note('Its source.')} A spaced {note('mark')} and in{note('the')}side"
        f" the end{note('Last of all', 'endnote')}, too."
    ),
}
PARTS["thesis"] = "".join(PARTS.values()) * 3
MARKDOWN = """# Title

A claim.[^1] Another[^2], and x^2^.

1. First
2. Second
   - inner
   - lists

     with a second paragraph

| a | b |
|---|---|
| c | d[^3] |

[^1]: A source.
[^2]: Two paragraphs.

    The second.
[^3]: In a cell.
"""


def words_in_libreoffice(paths, folder):
    """It counts as it opens a document, and states the figure in the copy that it saves."""
    for copy in converted(paths, "odt", folder):
        with zipfile.ZipFile(copy) as document:
            yield int(re.search(r'word-count="(\d+)"', document.read("meta.xml").decode())[1])


def office_words(path):
    return mapreduce.count(path).table("summary")[0]["office_words"]


@pytest.mark.parametrize(
    "format",
    ["docx", *(pytest.param(x, marks=pytest.mark.thorough) for x in ("odt", "doc", "rtf"))],
)
def test_labels_and_note_marks_count_as_in_libreoffice(tmp_path, format):
    drafts = [
        saved(tmp_path, f"{name}.fodt", flat("text", body).replace(WITH_A_HEADER, STYLES))
        for name, body in PARTS.items()
    ]
    paths = converted(drafts, format, tmp_path / "saved")
    theirs = dict(zip(PARTS, words_in_libreoffice(paths, tmp_path / "opened"), strict=True))
    assert dict(zip(PARTS, map(office_words, paths), strict=True)) == theirs
    assert mapreduce.count(paths[1]).total_words == 6 < theirs["bullets"]


@pytest.mark.needs("pandoc")
def test_so_do_those_that_another_program_wrote(tmp_path):
    paths = [tmp_path / f"{format}.{format}" for format in ("docx", "odt")]
    for path in paths:
        subprocess.run(["pandoc", "-o", path], input=MARKDOWN.encode(), check=True)
    docx, odt = words_in_libreoffice(paths, tmp_path / "opened")
    # Pandoc's .odt has a page number in its footer, and we leave headers and footers out.
    assert [*map(office_words, paths)] == [docx, odt - 1]
