"""The list of documents, and the recount."""

from tests.web.pages.reading import Page
from tests.web_support import User, job_id_in

NAMES = ".documents tbody th"
RUSSIAN = "Мельница мелет слова, а мельник считает мешки с мукой. "


def test_each_document_is_accounted_for_and_a_failure_marks_the_result(user):
    files = {
        "книга.txt": RUSSIAN,
        "broken.pdf": b"%PDF-1.7\nnot really",
        "a/.DS_Store": b"\0\0\0\1",
    }
    counts = Page(user.get(f"/jobs/{user.count(files)}"))
    assert "This result is partial" in counts.text(".notice.warning")

    page = Page(user.get(counts.link("Documents")))
    assert page.texts(NAMES) == list(files)
    assert page.texts(".documents .state") == ["Counted", "Failed", "Skipped"]
    assert page.rows("Documents")[0][2:4] == ["9", "text, utf-8"]
    assert page.text("blockquote") == RUSSIAN.strip()

    failed = Page(user.get(counts.link("1 document could not be read.")))
    assert failed.texts(NAMES) == ["broken.pdf"]
    assert "damaged" in failed.text(".documents p")


def test_many_documents_come_a_page_at_a_time(user):
    job = user.count({f"{i}.txt": "a b" for i in range(30)})
    first = Page(user.get(f"/jobs/{job}/documents"))
    second = Page(user.get(first.link("Next")))
    assert first.texts(NAMES) + second.texts(NAMES) == [f"{i}.txt" for i in range(30)]


def test_a_recount_changes_the_encoding_of_one_document_and_keeps_the_other_options(user):
    files = {"utf-8.txt": "Мельница", "a=b .txt": "Мука".encode("cp1251")}
    job = user.count(files, document_encoding="a=b .txt=cp1252", keep_case="y")
    url = f"/jobs/{job}/documents"
    page = Page(user.get(url))
    assert page.texts("blockquote") == ["Мельница", "Ìóêà"]
    assert page.fields().keys() == {"encoding-1"}  # UTF-8 is not garbled.
    assert "nothing to recount" in Page(user.post(url, **page.fields()), 400).text(".notice")

    refused = Page(user.post(url, **page.fields() | {"encoding-1": "klingon"}), 400)
    assert "Encoding is 'klingon'" in refused.text(".notice")
    assert refused.fields()["encoding-1"] == "klingon"
    chosen = page.fields() | {"encoding-1": "cp1251"}
    assert User(user.app).post(url, **chosen).status_code == 403

    address = user.post(url, **chosen).location
    assert user.post(url, **chosen).location == address  # A double click.
    assert dict(user.wait(job_id_in(address)).stored) == {"Мельница": 1, "Мука": 1}


def test_filters_survive_documents_a_recount_and_a_rerun(user):
    job = user.count({"a.txt": "the mill the wheel mill"})
    documents = Page(user.get(f"/jobs/{job}?stopwords=en&min_count=2")).link("Documents")
    page = Page(user.get(documents))
    assert Page(user.get(page.link("Counts"))).words() == [("mill", 2)]

    recount = user.post(documents, **{"encoding-0": "cp1252"})
    rerun = user.post(page.link("Rerun"), **Page(user.get(page.link("Rerun"))).fields())
    for started in (recount, rerun):
        user.wait(job_id_in(started.location))
        assert Page(user.get(started.location)).words() == [("mill", 2)]


def test_two_uploads_of_one_name_are_recounted_apart(user):
    flour = "Мука".encode("cp1251")
    job = user.count([("notes.txt", flour), ("notes.txt", flour)], encoding="cp1252")
    page = Page(user.get(url := f"/jobs/{job}/documents"))
    assert page.texts(NAMES) == ["notes.txt", "notes (2).txt"]
    address = user.post(url, **page.fields() | {"encoding-1": "cp1251"}).location
    assert dict(user.wait(job_id_in(address)).stored) == {"ìóêà": 1, "мука": 1}
