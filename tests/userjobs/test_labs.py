"""The labs: each job, as the page has it, gives what plain Python gives on another input."""

import contextlib
import csv
import io
import math
import random
import re
import runpy
import sys
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path

import pytest

import mapreduce

LABS = (Path(__file__).parents[2] / "docs" / "labs.md").read_text("utf-8")
chance = random.Random(1)
WORDS = [a + b for a in "adhmqtz" for b in "aeiou"]
LINES = [" ".join(chance.choices(WORDS, k=chance.randrange(9))) for _ in range(300)]
COUNTS = Counter(" ".join(LINES).split())
NEIGHBOURS = Counter(pair for line in LINES for pair in pairwise(line.split()))
TOWNS = {word: chance.choice(["Leeds", "York"]) for word in WORDS[3:]}
MARKS = [(x, chance.choice(WORDS[:4]), chance.randrange(101)) for x in chance.choices(WORDS, k=99)]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in re.findall(r"\*\*(\S+)\*\*\n\n```python\n(.*?)```", LABS, re.DOTALL):
        Path(name).write_text(text)
    Path("text.txt").write_text("\n".join([*LINES, ""]))
    tables = {
        "marks.csv": [("student", "course", "mark"), *MARKS],
        "students.csv": [("student", "town"), *TOWNS.items()],
    }
    for name, rows in tables.items():
        with open(name, "w", newline="") as file:
            csv.writer(file).writerows(rows)


def run(job, *sources, **options):
    return mapreduce.run(
        job, sources or "text.txt", **{"n": 4, "reducers": 3, "on": "threads"} | options
    )


def printed_by(script, *arguments):
    with pytest.MonkeyPatch.context() as patch, contextlib.redirect_stdout(io.StringIO()) as said:
        patch.setattr(sys, "argv", [script, *arguments])
        runpy.run_path(script)
    return said.getvalue().splitlines()


def test_in_mapper_combining():
    result = run("in_mapper.py")
    assert dict(result) == COUNTS
    assert result.counters["map_output_records"] <= 4 * len(WORDS) < COUNTS.total()


def test_pairs_and_stripes():
    assert dict(run("pairs.py")) == NEIGHBOURS
    stripes = run("stripes.py")
    assert {(a, b): n for a, stripe in stripes for b, n in stripe.items()} == NEIGHBOURS


def test_order_inversion():
    totals = Counter(first for first, _ in NEIGHBOURS.elements())
    chances = {pair: round(count / totals[pair[0]], 4) for pair, count in NEIGHBOURS.items()}
    assert dict(run("inversion.py")) == chances


def test_secondary_sort():
    courses = defaultdict(list)
    for student, course, _ in sorted(MARKS, key=lambda row: -row[2]):
        courses[course].append(student)
    places = {(x, place): y for x in courses for place, y in enumerate(courses[x], 1)}
    assert dict(run("ranking.py", "marks.csv")) == places


def test_both_joins():
    joined = [(student, [course, TOWNS.get(student)]) for student, course, _ in MARKS]
    assert list(run("reduce_join.py", "marks.csv", "students.csv")) == sorted(joined)
    assert list(run("map_join.py", "marks.csv", files=["students.csv"], reducers=0)) == joined


def test_grep():
    result = run("grep.py", params={"pattern": "^[ad]"}, reducers=0, fail_one_map=True)
    found = [line for line in LINES if line.startswith(("a", "d"))]
    assert [line for _, line in result] == found
    assert result.counters["lines without a match"] == len(LINES) - len(found)


def test_tf_idf():
    texts = {f"{number}.txt": " ".join(LINES[number::60]).split() for number in range(5)}
    for name, words in texts.items():
        Path(name).write_text("\n".join(words))
    having = Counter(word for words in texts.values() for word in set(words))
    expected = [
        f"{name} {word} {round(words.count(word) / len(words) * math.log(5 / having[word]), 4)}"
        for name, words in texts.items()
        for word in sorted(set(words))
        if having[word] < 5
    ]
    assert printed_by("tfidf.py", *texts) == expected


def test_pagerank():
    links = {page: random.Random(page).sample(WORDS, 4) for page in WORDS}
    Path("links.txt").write_text("\n".join(" ".join([page, *links[page]]) for page in links))
    ranks = dict.fromkeys(links, 1.0)
    for _ in range(100):
        ranks = {x: 0.15 + 0.85 * sum(ranks[y] / 4 for y in links if x in links[y]) for x in links}
    found = {page: float(x) for page, x in map(str.split, printed_by("pagerank.py", "links.txt"))}
    assert found == pytest.approx(ranks, abs=0.001)


def test_k_means():
    points = [(mark % 17, mark // 3) for _, _, mark in MARKS]
    Path("points.txt").write_text("\n".join(f"{x} {y}" for x, y in points))
    centres = [[1, 1], [2, 1]]
    for _ in range(50):
        sides = [[], []]
        for point in points:
            sides[math.dist(point, centres[1]) < math.dist(point, centres[0])].append(point)
        centres = [[round(sum(x) / len(x), 3) for x in zip(*side, strict=True)] for side in sides]
    assert printed_by("kmeans.py", "points.txt") == [str(centres)]


def test_the_total_order_sort():
    run("total_order.py", params={"cuts": "h,q"}, output="sorted/")
    parts = [path.read_text() for path in sorted(Path("sorted").glob("part-*"))]
    assert [part[0] for part in parts] == ["a", "h", "q"]
    assert "".join(parts) == "".join(f"{word}\t{n}\n" for word, n in sorted(COUNTS.items()))


def test_the_unit_test_passes_and_can_fail(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(tmp_path)
    tests = runpy.run_path("test_stripes.py")
    stripes = sys.modules.pop("stripes")
    tests["test_the_mapper"]()
    tests["test_the_job"]()
    stripes.combiner = lambda word, stripes: [(word, len(list(stripes)))]
    with pytest.raises(mapreduce.LexmillError, match="The reducer failed"):
        tests["test_the_job"]()
