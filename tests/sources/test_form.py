"""Reading, through the form and the job runner."""

import gzip

from tests.readers.making import PNG, RUSSIAN, bag, odt, pdf, zipped
from tests.web_support import User


def test_mixed_uploads_are_counted_and_accounted_for(user):
    archive = zipped({"a.odt": odt("fox"), "b.pdf": pdf("fox"), "c.png": PNG})
    job = user.count({"книга.txt": RUSSIAN.encode("cp1251"), "日記.zip": archive})
    rows = user.get(f"/jobs/{job}/FileForOutput.txt").text.splitlines()[3:]
    expected = bag(RUSSIAN + "fox fox")
    assert sorted(rows) == sorted(f"{word}\t{count}" for word, count in expected.items())
    page = user.get(f"/jobs/{job}/documents").text
    for shown in "книга.txt", "cp1251", "Старая мельница", "日記.zip/c.png", "OCR":
        assert shown in page


def test_an_upload_that_unpacks_past_the_limit_is_refused(make_app):
    visitor = User(make_app(max_unpacked=100_000))
    job = visitor.wait(visitor.submit({"a.gz": gzip.compress(b"a " * 100_000)}))
    assert (job.state, "LEXMILL_MAX_UNPACKED" in job.error) == ("failed", True)
