"""The diagram, and the pages that need no server: --page, and `how` in a notebook."""

import pickle
import random
import subprocess
import sys
from dataclasses import asdict, replace
from itertools import pairwise
from types import SimpleNamespace

import pytest

import mapreduce
from mapreduce.errors import InputError, OptionError
from mapreduce.trace import MapRecord, ReduceRecord, Trace
from mapreduce.views.diagram import MOST_BOXES, diagram_of
from tests.web.pages.reading import Page, number

LINES = "one two the\nthree the <b>\nfour five the\nsix the the\n"
JOB = """
def mapper(name, line):
    for word in line.split():
        yield (word, len(word)), 1

def reducer(key, values):
    yield key, sum(values)

combiner = reducer
"""


def page_of(html):
    return Page(SimpleNamespace(status_code=200, text=html))


def lexmill(*arguments, text=None):
    command = [sys.executable, "-m", "mapreduce", *map(str, arguments)]
    return subprocess.run(command, input=text, capture_output=True, text=True, check=False)


@pytest.fixture
def book(tmp_path):
    (path := tmp_path / "book.txt").write_bytes(LINES.encode())
    return path


@pytest.fixture
def job(tmp_path):
    (path := tmp_path / "job.py").write_text(JOB)
    return path


@pytest.mark.parametrize("seed", range(40))
def test_boxes_never_overlap_and_bands_are_as_wide_as_their_pairs(seed):
    dice = random.Random(seed)
    n, reducers = dice.choice([1, 2, 4, 17, 32, 256]), dice.choice([0, 1, 4, 33])
    sizes = [dice.choice([0, 1, 10, 1000]) for _ in range(reducers or 1)]
    maps = []
    for task in range(n):
        shares = [dice.randint(0, size) for size in sizes]
        words = sum(shares) * dice.choice([1, 50])
        maps.append(MapRecord(100 * task, 100 * task + 100, words, sum(shares), shares=shares))
    got = [sum(task.shares[i] for task in maps) for i in range(reducers)]
    reduces = [ReduceRecord(pairs, dice.randint(0, 2 * pairs), pairs) for pairs in got]
    diagram = diagram_of(Trace(n, "threads", 1, {}, [], maps, reduces, {}))

    for boxes in diagram.columns.values():
        assert len(boxes) <= MOST_BOXES
        assert -1e-6 <= boxes[0].start < boxes[-1].start + boxes[-1].size <= 100 + 1e-6
        assert all(a.start + a.size < b.start for a, b in pairwise(boxes))
    leaving = diagram.bands["reduce" if reducers else "output"]
    assert sum(band.amount for band in leaving) == sum(task.pairs for task in maps)
    for band in leaving:
        box, first = diagram.columns["map"][band.source], leaving[0]
        assert box.start - 1e-6 <= band.start <= box.start + box.size - band.width + 1e-6
        assert band.width == pytest.approx(band.end_width)
        assert band.width / band.amount == pytest.approx(first.width / first.amount)


def test_a_count_shows_its_documents_its_shuffle_and_any_word(tmp_path, book):
    (other := tmp_path / "a&amp;b.txt").write_text("The end " * 3)
    result = mapreduce.count(book, other, n=3, reducers=2)
    page = page_of(result.how()._repr_html_())
    assert page.texts(".documents .box b") == ["book.txt", other.name]
    assert page.text(".journey mark") == "8"
    shuffle = [list(map(number, row[1:])) for row in page.rows("The shuffle")]
    assert list(map(sum, shuffle)) == [task.pairs for task in result.trace.maps]
    assert list(map(sum, zip(*shuffle, strict=True))) == [x.pairs for x in result.trace.reduces]
    assert page_of(result.how("END")._repr_html_()).text(".journey mark") == "3"
    assert "did not count “whale”" in result.how("whale")._repr_html_()

    other.write_text("changed")
    assert page_of(result.how()._repr_html_()).texts(".map .box")
    with pytest.raises(InputError, match="has changed"):
        result.how("end")


def test_a_trace_that_an_earlier_version_stored_is_drawn_as_an_estimate(book):
    how = mapreduce.count(book, n=2, reducers=2).how()
    saved = asdict(how.steps[0].trace)
    del saved["inputs"]
    for record in saved["maps"]:
        del record["shares"], record["trails"]
    old = replace(how, steps=[replace(how.steps[0], trace=Trace.from_dict(saved))])
    assert "estimates" in page_of(old._repr_html_()).text("figcaption")


@pytest.mark.parametrize("on", ["threads", "processes"])
def test_a_jobs_key_is_followed_through_its_combiner(book, job, on):
    result = mapreduce.run(job, book, n=2, reducers=3, on=on)
    page = page_of(result.how()._repr_html_())
    assert page.texts(".flow .count span") == ["×2", "×3", "×2", "→ 5", "→ 5"]
    assert "yield (word, len(word)), 1" in page.text(".code")
    assert page.rows("The key's values") == [
        ["Map 0", "1, 1", "2"],
        ["Map 1", "1, 1, 1", "3"],
        ["Reduced", "5"],
    ]
    assert [row[3] for row in page.rows("Map tasks")] == ['["the", 3] 2', '["the", 3] 3']
    for key in (("<b>", 3), '["<b>", 3]', '["<b>",3]'):
        html = result.how(key)._repr_html_()
        assert page_of(html).rows("The key's values") == [["Map 0", "1", "1"], ["Reduced", "1"]]
        assert '"<b>' not in html
    assert "has no key “the”" in result.how("the")._repr_html_()
    assert page_of(pickle.loads(pickle.dumps(result)).how()._repr_html_()).texts(".way")


def test_a_key_lights_the_reducer_that_a_partitioner_chose_and_skew_is_named(book):
    class Skewed:
        def mapper(self, name, line):
            for word in line.split() * 20:
                yield word, name[-3:]

        def partitioner(self, key, reducers):
            return 2

    page = page_of(mapreduce.run(Skewed, book, reducers=4, on="threads").how()._repr_html_())
    assert page.texts(".reduce .box.lit b") == ["Reduce 2"]
    assert "reducer 2 got 240 pairs, 4.0 times the average" in page.text(".skew")
    assert page.text(".code").startswith("class Skewed:")


def test_values_are_summed_over_a_task_that_spills(tmp_path, job):
    (path := tmp_path / "ids.txt").write_text("".join(f"the id{i}\n" for i in range(20_000)))
    result = mapreduce.run(job, path, n=1, on="threads", memory="1MiB")
    [trail] = result.how().steps[0].trails
    assert trail.made == 20_000
    assert trail.sent > 1


def test_each_step_of_a_chain_has_its_diagram(book, job):
    def mapper(key, count):
        yield count, key[0]

    result = mapreduce.run([job, SimpleNamespace(mapper=mapper)], book, n=2, on="threads")
    page = page_of(result.how(5)._repr_html_())
    assert len(page.texts(".flow")) == 2
    assert page.rows("The key's values")[-1] == ["Reduced", '"the"']


def test_parts_that_the_reducers_wrote_pass_no_combiner(tmp_path, book, job):
    page = tmp_path / "job.html"
    mapreduce.run(job, book, reducers=2, output=f"{tmp_path}/out/", page=page, on="threads")
    shown = page_of(page.read_text("utf-8"))
    assert shown.texts(".stage-of.combine .box b") == ["Parts"]
    assert "The Combiner merges" not in shown.texts("summary")


def test_a_job_with_no_reducers_goes_straight_to_its_output(book, job):
    page = page_of(mapreduce.run(job, book, n=2, reducers=0).how(("the", 3))._repr_html_())
    assert not page.texts(".stage-of.reduce")
    assert page.texts(".output .count span") == ["×5"]


@pytest.mark.parametrize(
    ("command", "key"),
    [
        (["count"], "The"),
        (["run", "word_count"], "the"),
        (["timing"], "the"),
        pytest.param(["timing", "--job", "word_count"], "the", marks=pytest.mark.thorough),
        pytest.param(
            ["stream", "--mapper", "tr ' ' '\\n'", "--reducer", "uniq -c"],
            "the",
            marks=pytest.mark.needs("uniq"),
        ),
    ],
)
def test_each_command_writes_one_page_that_needs_nothing_else(tmp_path, command, key):
    path = tmp_path / "job.html"
    done = lexmill(*command, "-", "-n", 2, "--page", path, "--follow", key, text=LINES)
    assert done.returncode == 0, done.stderr
    page = page_of(html := path.read_text(encoding="utf-8"))
    assert " 5 times" in page.text(".journey")
    assert dict(page.rows("Counters"))["Map input records"] == "4"
    assert len(page.texts(".timeline:not(.race) .bar.map")) == 2
    assert bool(page.texts(".race")) == (command[0] == "timing")
    assert not page.tree.css("[src], [href]")
    assert "url(" not in html


def test_a_page_that_cannot_be_written_is_refused_before_the_job(tmp_path, book, job):
    for page in (book, job, tmp_path, tmp_path / "nowhere" / "job.html", tmp_path / "out.tsv"):
        with pytest.raises((OptionError, InputError)):
            mapreduce.run(job, book, page=page, output=tmp_path / "out.tsv")
    assert sorted(tmp_path.iterdir()) == [book, job]
    assert book.read_text() == LINES
    assert "add --page" in lexmill("count", book, "--follow", "the").stderr


def test_the_diagram_has_only_the_documents_that_were_counted(tmp_path):
    names = [f"ch{number}.txt" for number in range(12)]
    (folder := tmp_path / "book").mkdir()
    for name in names:
        (folder / name).write_text(LINES)
    (folder / "authors.csv").write_text("file,author\n" + "".join(f"{x},Ann\n" for x in names))
    result = mapreduce.count(folder, n=2)
    assert (result.how().title, result.how().documents) == ("ch0.txt and 11 more", 12)
    assert [each.count for each in result.trace.inputs] == [1] * 12
