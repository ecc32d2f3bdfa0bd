"""Holds what an interface shows to the oracle."""

import re
from collections import Counter
from itertools import islice
from pathlib import Path

from tests.options.cases import has_postings


def check_words(rows, oracle):
    found, expected = [(row["word"], row["count"]) for row in rows], oracle.shown()
    if "sort" in oracle.case:
        plain = [word.lower() for word, _ in found if re.fullmatch("[a-zA-Z ]+", word)]
        assert [x.split()[0] for x in plain] == sorted(x.split()[0] for x in plain)
        found, expected = sorted(found), sorted(expected)
    assert found == expected
    if "range" in oracle.case:
        assert {row["word"]: row["range"] for row in rows} == oracle.ranges()


def check_views(rows_of, oracle):
    """`rows_of` gives the rows of a view by its name."""
    case, total = oracle.case, oracle.counts.total()
    check_words(rows_of("words"), oracle)
    assert all(oracle.counts[row["word"]] == row["count"] for row in rows_of("zipf"))
    words = sum(len(x) for record in oracle.records for x in oracle.word_lists(record))
    assert rows_of("summary")[-1]["words"] == words
    assert sum(row["words"] for row in rows_of("documents")) in (total, words)
    if "lemmas" in case:
        sums = {row["word"]: sum(row["forms"].values()) for row in rows_of("forms")}
        assert sums == dict(oracle.shown())
    if has_postings(case):
        terms = {(Path(x["document"]).name, x["word"]): x["count"] for x in rows_of("terms")}
        assert terms == oracle.terms()
        assert {x["word"]: x["count"] for x in rows_of("dispersion")} == dict(oracle.shown())


def check_queries(rows_of, oracle, views=("lines", "matches", "trend", "positions")):
    for query, count in oracle.queries():
        for view in views:
            found = sum(row.get("count", 1) for row in rows_of(view, query))
            assert found == count, (view, query)


def check_neighbours(rows_of, oracle):
    for word, _ in islice(oracle.queries(), 1):
        found = {row["word"]: row["together"] for row in rows_of("neighbours", word)}
        assert found == oracle.neighbours(word)


def check_keywords(rows_of, oracle):
    """Compare one document or group with the rest, if two of them have words."""
    sizes = Counter(oracle.label(x) for x in oracle.records for _ in oracle.phrases(x))
    if len(sizes) < 2 or not oracle.shown():
        return
    group = rows_of("terms")[0]["document"]
    rows, label = rows_of("keywords", group=group), Path(group).name
    found = {row["word"]: (row["count"], row["reference_count"]) for row in rows}
    expected, here, rest = oracle.keywords(label), sizes[label], sizes.total() - sizes[label]
    sides = Counter(a * rest >= b * here for a, b in expected.values())
    assert found.items() <= expected.items()
    assert len(found) == sum(min(n, oracle.case.get("top", n)) for n in sides.values())


def check_combiner(counters, case):
    combines = "no_combiner" not in case and case.get("job") == "word_count"
    assert bool(counters.get("combine_input_records")) == (
        combines and bool(counters["map_output_records"])
    )
