"""Tables on the form: their columns, the choice of others, and a table of metadata."""

from io import BytesIO

from tests.web.pages.reading import Page
from tests.web_support import User, job_id_in

TABLE = {"books.csv": "year,title,text\n1851,Moby,the whale\n1813,Pride,the ball\n1851,Mill,a\n"}


def counts(user, response):
    job = user.wait(job_id_in(response.location))
    assert job.error is None
    return dict(job.stored)


def test_another_column_can_be_counted_without_another_upload(user):
    job = user.count(TABLE)
    page = Page(user.get(f"/jobs/{job}/documents"))
    assert "Columns: year, title, text (counted)." in page.text()
    assert "3 rows" in page.text(".documents")

    address = page.link("Count or group by another")
    boxes = Page(user.get(address)).tree.css("[name=field]")
    assert ["checked" in box.attributes for box in boxes] == [False, False, True]
    assert counts(user, user.post(address, field="title", where="year=1851")) == {
        "moby": 1,
        "mill": 1,
    }
    assert counts(user, user.post(address, field=["title", "text"], group_by="year"))["the"] == 2
    assert "Tick at least one" in Page(user.post(address), 400).text(".notice")
    assert User(user.app).get(address).status_code == 403


def test_a_job_that_failed_for_a_wrong_field_offers_those_that_exist(user):
    job = user.wait(user.submit(TABLE, field="body"))
    address = Page(user.get(f"/jobs/{job.id}")).link("Count or group by another")
    assert counts(user, user.post(address, field="text")) == {
        "the": 2,
        "whale": 1,
        "ball": 1,
        "a": 1,
    }


def test_metadata_is_an_upload_that_a_rerun_keeps_or_replaces(user):
    def table(text):
        return BytesIO(f"file,side\n{text}".encode()), "sides.csv"

    files = {"a.txt": "left", "b.txt": "right"}
    job = user.count(files, metadata=table("a.txt,x\nb.txt,y\n"), where="side=x")
    assert dict(user.job(job).stored) == {"left": 1}
    rerun = f"/jobs/{job}/rerun"
    assert counts(user, user.post(rerun, where="side=y")) == {"right": 1}
    swapped = table("a.txt,y\nb.txt,x\n")
    assert counts(user, user.post(rerun, where="side=y", metadata=swapped)) == {"left": 1}

    for path in ("", "/documents", "/counts.json", "/counts.xlsx", "/FileForOutput.txt"):
        assert str(user.job(job).folder).encode() not in user.get(f"/jobs/{job}{path}").data


def test_a_visitor_cannot_name_a_file_of_the_server(user, tmp_path):
    (table := tmp_path / "table.csv").write_text("file,side\na.txt,x\n")
    assert user.client.post(f"/api/jobs?text=a&metadata={table}").status_code == 400
    job = user.job(user.count({"a.txt": "a"}, metadata=str(table)))
    assert job.stored.options.reading.metadata is None
    for url in (str(table), f"{tmp_path}/*.csv", "s3://bucket/key"):
        assert "not a legal URL" in Page(user.post("/", url=url), 400).text("#problem")
    # A file's name is only ever shown.
    assert dict(user.job(user.count({f"{tmp_path}/*": "mine"})).stored) == {"mine": 1}


def test_a_column_that_is_grouped_by_drops_out_of_those_that_nobody_chose(user):
    job = user.count({"a.csv": "party,speech\nWhig,red\nTory,fox\n"})
    address = f"/jobs/{job}/columns"
    grouped = user.post(address, field=["party", "speech"], group_by="party")
    assert counts(user, grouped) == {"red": 1, "fox": 1}


def test_the_separator_and_the_header_are_offered_once_there_is_a_table(user):
    assert not {"separator", "header"} & Page(user.get("/")).fields().keys()
    job = user.count({"a.txt": "den", "a.csv": "no^red\nno^fox\n"})
    address = f"/jobs/{job}/documents"
    sent = Page(user.get(address)).fields()
    assert "nothing to recount" in Page(user.post(address, **sent), 400).text(".notice")
    refused = Page(user.post(address, **sent | {"header": "top"}), 400)
    assert "a row from 1" in refused.text("#header-help")

    started = user.post(address, **sent | {"separator": "^", "header": "none"})
    assert counts(user, started) == {"no": 2, "red": 1, "fox": 1, "den": 1}
    again = Page(user.get(Page(user.get(started.location)).link("Rerun"))).fields()
    assert (again["separator"], again["header"]) == ("^", "none")


def test_a_table_with_several_counted_fields_is_summed_up(user):
    varied, same = " ".join(f"w{n}" for n in range(600)), "red " * 600
    job = user.job(user.count({"a.csv": f"id,one,two\n1,{varied},{same}\n2,,fox\n"}))
    assert (job.error, job.stored.total_words) == (None, 1201)
    assert "1,201" in Page(user.get(f"/jobs/{job.id}/documents")).text(".documents")


def test_a_recount_offers_the_values_to_choose_by(user):
    job = user.count(TABLE)
    for address in (f"/jobs/{job}/rerun", f"/jobs/{job}/columns"):
        assert Page(user.get(address)).tree.css("select[name=where] [value='year=1813']")
        chosen = user.post(address, field="text", where=["year=1813", ""])
        assert counts(user, chosen) == {"the": 1, "ball": 1}
    refused = Page(user.post(address, where=["year=1813", "title=Mill"]), 400)
    assert refused.text("textarea[name=where]").split() == ["year=1813", "title=Mill"]
