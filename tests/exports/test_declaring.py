"""A format or a view takes one module and one line to appear everywhere.

Commands and routes are built on import, so this file runs itself in a process with those lines.
"""

import subprocess
import sys
from pathlib import Path

from click.testing import CliRunner

import mapreduce
from mapreduce.exports.formats import FORMATS, OutputFormat
from mapreduce.options import Spec
from mapreduce.views.catalog import VIEWS, View

TEXT = "a whale a"


def test_a_declared_format_and_view_reach_every_interface(tmp_path):
    script = [sys.executable, "-m", "tests.exports.test_declaring", tmp_path]
    done = subprocess.run(script, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "format\nview\n"), done.stderr


def declare():
    FORMATS["psv"] = OutputFormat("psv", "tests.exports.added:pipes", "Pipes", "text/x-pipes")
    arguments = {"min_letters": Spec("integer", "Letters", "At least so many.", low=1)}
    VIEWS["long"] = View("long", "List long words", "tests.exports.added:long_words", arguments)
    arguments = VIEWS["matches"].arguments | {"factor": Spec("integer", "Factor", "By so much.")}
    VIEWS["times"] = View("times", "Multiply", "tests.exports.added:times", arguments, of="word")


def command(*arguments):
    from mapreduce.cli import lexmill

    return CliRunner().invoke(lexmill, list(map(str, arguments)))


def check_format(file, user, job):
    words, pairs = "word|count\na|2\nwhale|1\n", "key|value\na|2\nwhale|1\n"
    mapreduce.count(file).save(saved := file.with_suffix(".psv"))
    assert saved.read_text() == words
    mapreduce.run("word_count", file, on="threads").save(saved)
    assert saved.read_text() == pairs
    for arguments, start in {
        ("count", file): words,
        ("run", "word_count", file, "--on", "threads"): pairs,
        ("stream", "--mapper", "cat", file): "key|value\na whale a|\n",
        ("concordance", "whale", file): "document|left|word|right\n",
        ("keywords", file, "--reference", file): "word|count|reference_count|",
        ("timing", file, "-n", 1): "threads|seconds|",
    }.items():
        assert command(*arguments, "--format", "psv").stdout.startswith(start), arguments
    assert user.get(f"/api/jobs/{job}/download?format=psv").text == words
    assert user.get(f"/api/jobs/{job}/pairs.psv").text == pairs
    assert user.get(f"/api/jobs/{job}/zipf?format=psv").text.startswith("rank|word|")

    from tests.web.pages.reading import Page

    for page, start in {"": words, "/pairs": pairs, "/concordance?word=a": "document|"}.items():
        button = Page(user.get(f"/jobs/{job}{page}")).link("Pipes")
        assert user.get(button).text.startswith(start), page
    print("format")


def check_view(file, user, job):
    rows, result = [{"word": "whale", "letters": 5}], mapreduce.count(file)
    assert list(result.table("long", min_letters=2)) == rows
    result.save(saved := file.with_suffix(".tsv"), table="long", min_letters=2)
    assert saved.read_text() == "whale\t5\n"
    assert command("count", file, "--table", "long", "--min-letters", 2).stdout == "whale\t5\n"
    assert command("count", file, "--table", "long", "--min-letters", 0).exit_code == 2
    assert "takes no" in command("count", file, "--min-letters", 2).stderr
    assert user.get(f"/api/jobs/{job}/long?min_letters=2").json["words"] == rows
    assert user.get(f"/api/jobs/{job}/long?min_letters=0").status_code == 400
    assert list(mapreduce.concordance("a", file, table="times", factor=3)) == [{"count": 6}]
    assert command("concordance", "a", file, "--table", "times", "--factor", 3).stdout == "6\n"
    assert user.get(f"/api/jobs/{job}/times?word=a&factor=3").json["times"] == [{"count": 6}]
    print("view")


if __name__ == "__main__":
    declare()
    from mapreduce.settings import Settings
    from mapreduce.web import create_app
    from tests.web_support import User

    (file := Path(sys.argv[1], "text.txt")).write_text(TEXT)
    app = create_app(Settings(data_dir=file.parent / "data"))
    try:
        user = User(app)
        job = user.count({"text.txt": TEXT}, job="word_count")
        check_format(file, user, job)
        check_view(file, user, job)
    finally:
        app.extensions["supervisor"].stop()
