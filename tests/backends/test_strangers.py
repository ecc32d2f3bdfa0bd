"""Services that others wrote, which speak only the plain form."""

import json
import re
import subprocess
from collections import Counter

import pytest

import mapreduce
from tests.backends import processes
from tests.backends.texts import by_document, counted, failures, prose, ranked, save

TEXTS = [prose(2000), "alone", prose(500, 1)]
HADOOPS = {"rule": "whitespace", "keep_case": True}


def only_maps(path, body):
    if path.startswith("/map"):
        words = re.findall(r"[^ \t\n\r\f]+", body.decode())
        return json.dumps({"counts": Counter(words)}).encode()
    return None


def test_a_service_that_only_maps_can_do_a_whole_job(stranger, tmp_path):
    url, paths = stranger(only_maps), save(tmp_path, TEXTS)
    result = mapreduce.count(paths, workers=url, n=3, by_document=True, **HADOOPS)
    assert list(result.counts) == ranked(TEXTS, **HADOOPS)
    assert by_document(result) == [counted(text, **HADOOPS) for text in TEXTS]
    assert result.trace.counters == mapreduce.count(paths, n=3, **HADOOPS).trace.counters | {
        name: result.trace.counters[name]
        for name in ("reduce_shuffle_bytes", "reduce_input_records")
    }
    assert {x.worker for x in result.trace.attempts if x.phase == "map"} == {url}
    assert {x.worker for x in result.trace.attempts if x.phase == "reduce"} == {"this process"}


def test_the_result_says_whose_idea_of_a_word_it_has(stranger):
    url = stranger(only_maps)
    result = mapreduce.count_text("The end.", workers=url)
    assert dict(result) == {"The": 1, "end.": 1}
    assert [url in note for note in result.notes] == [True]


def test_a_service_that_also_sums_is_asked_to(stranger):
    asked = []

    def answer(path, body):
        asked.append(path)
        if path.startswith("/map"):
            return only_maps(path, body)
        return json.dumps(
            {"counts": sum(map(Counter, json.loads(body)["parts"]), Counter())}
        ).encode()

    url = stranger(answer)
    result = mapreduce.count_text(TEXTS[0], workers=url, n=2, **HADOOPS)
    assert list(result.counts) == ranked(TEXTS[:1], **HADOOPS)
    assert {x.worker for x in result.trace.attempts if x.phase != "split"} == {url}
    assert set(asked) == {"/map", "/map?rule=whitespace&keep_case=True", "/reduce", "/combine"}


def test_phrases_go_to_the_workers_that_can_count_them(stranger, workers):
    url = stranger(only_maps)
    result = mapreduce.count_text(TEXTS[0], workers=[url, workers[0]], n=2, ngram=2)
    assert list(result.counts) == ranked(TEXTS[:1], ngram=2)
    assert "only the plain form" in failures(result)[0].error


@pytest.mark.needs("node")
def test_the_manuals_map_service_in_javascript_plugs_in(workers, tmp_path):
    manual = (processes.ROOT / "docs/services.md").read_text("utf-8")
    script = tmp_path / "map.js"
    script.write_text(re.search(r"```js\n(.*?)```", manual, re.DOTALL)[1])
    text = TEXTS[0] + " constructor __proto__"
    with processes.running("node", script, "0", stdout=subprocess.PIPE) as node:
        url = node.stdout.readline().strip()
        result = mapreduce.count_text(text, workers=[url, workers[0]], n=4, **HADOOPS)
    assert list(result.counts) == ranked([text], **HADOOPS)
    assert url in {x.worker for x in result.trace.attempts if x.phase == "map" and not x.error}
