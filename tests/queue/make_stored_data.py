"""Writes the data folder that later releases must open: `python -m tests.queue.make_stored_data`.

Run it when a format version is raised. A folder that a release has shipped with is never remade.
"""

import io
import shutil
import tempfile
import zipfile
from pathlib import Path

from mapreduce.queue.database import VERSION
from mapreduce.results.store import FORMAT_VERSION
from mapreduce.settings import Settings
from mapreduce.web import create_app
from tests.web_support import User

FIXTURES = Path(__file__).with_name("stored_data")
KEY = {"X-Lexmill-Key": "the-key-of-every-job-in-the-stored-data"}


def write(data_dir):
    app = create_app(Settings(data_dir=data_dir))
    user = User(app)

    def submit(name, **fields):
        return user.client.post("/api/jobs", data={"name": name} | fields, headers=KEY).json["id"]

    site = io.BytesIO()
    with zipfile.ZipFile(site, "w") as pages:
        pages.writestr("index.html", "<a href=a.html>whale</a> <a href=gone.html>ship</a>")
        pages.writestr("a.html", "<p>white whale")
    files = [
        (io.BytesIO("Кит и кит, the whale".encode("utf-16")), "книга.txt"),
        (io.BytesIO(b"<p>The <b>whale</b>"), "page.html"),
        (io.BytesIO(b"%PDF-1.7\n"), "cut.pdf"),
    ]
    try:
        books = submit("files", files=files, n=2, ignore="и")
        user.wait(books, "timing")
        user.client.post(f"/api/jobs/{books}/curve", headers=KEY)
        user.wait(books, "curve")
        crawl = submit(
            "crawl", site=(io.BytesIO(site.getvalue()), "site.zip"), keyword="whale", n=1
        )
        user.wait(crawl, "timing")
        user.wait(submit("failed", files=[(io.BytesIO(b"%PDF-1.7\n"), "cut.pdf")]))
    finally:
        app.extensions["supervisor"].stop()
    user.client.post(f"/api/jobs/{submit('cancelled', text='never')}/cancel", headers=KEY)
    submit("queued", text="Still Still waiting", keep_case=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        write(Path(scratch))
        for name in ("run", "incoming"):
            shutil.rmtree(Path(scratch, name))
        Path(scratch, "secret").unlink()
        # An archive, so that no checkout changes its line endings.
        name = f"table-{VERSION}-result-{FORMAT_VERSION}"
        print(shutil.make_archive(str(FIXTURES / name), "gztar", scratch))
