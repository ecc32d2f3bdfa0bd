"""The timing page and "How it was counted" show what the job really recorded."""

import pytest

from mapreduce.printable import seconds
from mapreduce.timings.record import Timing
from mapreduce.trace import Attempt, Trace
from mapreduce.views import following
from mapreduce.web.pages.timing_charts import amdahl
from tests.web.pages.reading import Page, number
from tests.web_support import job_id_in, until

TEXT = "Hello World Bye World\nHello Hadoop Goodbye Hadoop\n" * 50


@pytest.mark.parametrize(
    ("value", "text"),
    [(0.0000421, "0.042 ms"), (0.01862, "18.6 ms"), (0.9999, "1 s"), (1234.5, "1,234 s")],
)
def test_durations_never_show_an_exponent(value, text):
    assert seconds(value) == text


def test_the_comparison_shows_the_measured_figures(user):
    job = user.wait(user.submit(text=TEXT, n="8"), "timing")
    page, timing = Page(user.get(f"/jobs/{job.id}/timing")), job.timing
    assert page.figures() == {
        "Single thread": seconds(timing.single_seconds),
        "Multithread, N = 8": seconds(timing.multi_seconds),
        "Speed-up": f"{timing.speedup:.2f}×",
        "Efficiency": f"{timing.efficiency:.0%}",
    }
    assert f"{seconds(min(timing.multi_runs))} to {seconds(max(timing.multi_runs))}" in page.text()
    assert timing.verdict() in page.text()
    assert "Both sides gave equal counts" in page.text()
    assert ("Try a 100 MiB sample" in page.text()) == timing.too_small
    sides = timing.single_trace, timing.multi_trace
    assert ["Map", *(seconds(t.phase_seconds["map"]) for t in sides)] in page.rows("Time per phase")

    single, multi = page.tree.css(".race .runner")
    assert [x.css_first(".clock").text() for x in (single, multi)] == [
        seconds(trace.seconds) for trace in sides
    ]
    assert len(single.css(".bars > div")) == 1
    longest = max(trace.seconds for trace in sides)
    for runner, trace in zip((single, multi), sides, strict=True):
        widths = sorted(
            float(x.attributes["style"].split()[-1][:-1]) for x in runner.css(".bar.map")
        )
        times = sorted(
            100 * (x.end - x.start) / longest for x in trace.attempts if x.phase == "map"
        )
        assert widths == pytest.approx(times, abs=0.01)


def test_the_curve_is_measured_on_request(user):
    job = user.count(text=TEXT, n="3")
    user.wait(job, "timing")
    assert not Page(user.get(f"/jobs/{job}/timing")).rows("Speed-up curve")
    address = user.post(f"/jobs/{job}/timing/curve").location
    curve = user.wait(job, "curve").curve
    page = Page(user.get(address))
    assert [row[:2] for row in page.rows("Speed-up curve")] == [
        [str(threads), seconds(point.seconds)] for threads, point in enumerate(curve, 1)
    ]
    measured, predicted, _ = page.chart("Speed-up by number of threads")["data"]
    assert measured["y"] == [point.speedup for point in curve]
    assert "Predicted" in predicted["name"]


@pytest.mark.parametrize(
    ("gil_share", "backend", "on_sixteen"),
    [(0.2, "threads", 4), (0.01, "threads", 6.4), (0.9, "processes", 6.4)],
)
def test_amdahls_curve_follows_from_the_share_that_was_measured(gil_share, backend, on_sixteen):
    tasks = [
        Attempt("map", 0, "thread 1", 0.05, 0.85),
        Attempt("reduce", 0, "thread 1", 0.85, 0.95),
    ]
    trace = Trace(1, backend, 1.0, {}, tasks, [], [], {})
    law = amdahl(Timing(2, 2, 100, 10, [1.0], [0.6], True, trace, trace, gil_share))
    assert law.speedup(16) == pytest.approx(on_sixteen)
    assert law.cores == [4, 8, 16, 32]


def test_back_ends_are_compared_with_transfer_apart(user):
    job = user.count(text=TEXT, n="2", backend="services")
    address = user.post(f"/jobs/{job}/timing/backends").location
    assert user.wait(job, "backends").work["backends"].error is None
    page = Page(user.get(address))
    assert "on services" in Page(user.get(f"/jobs/{job}/how")).text()
    transfer = {row[0]: row[3] for row in page.rows("Back ends compared")}
    assert transfer["Threads"] == seconds(0) != transfer["Services"]


def test_a_failed_attempt_shows_in_the_timeline_and_the_counters(user):
    address = user.post(f"/jobs/{user.count(text=TEXT, n='2')}/timing/lessons/failure").location
    job = user.wait(job_id_in(address)).id
    counts = Page(user.get(f"/jobs/{job}"))
    assert counts.figures()["Total words"] == "400"
    page = Page(user.get(counts.link("1 attempt failed")))
    assert page.texts(".bar.failed") == ["Map 1 failed"]
    assert len(page.texts(".bar.map")) == 2
    assert page.texts(".box.retried b") == ["Map 1"]
    assert [row[-1] for row in page.rows("This timeline as a table")].count("Failed") == 1
    counters = dict(Page(user.get(f"/jobs/{job}/how")).rows("Counters"))
    assert (counters["Failed map tasks"], counters["Launched map tasks"]) == ("1", "3")
    assert counters["Map output records"] == "400"


def test_a_word_can_be_followed_from_the_splits_to_its_total(user):
    first = Page(user.get(f"/jobs/{user.count(text=TEXT, n='3')}/how"))
    edges = [(number(start), number(end)) for _, start, end, _ in first.rows("Splits")]
    assert [0] + [end for _, end in edges] == [start for start, _ in edges] + [len(TEXT)]
    for (start, _), row in zip(edges, first.rows("Splits"), strict=True):
        assert row[3].split()[0] == TEXT[start:].split()[0]

    page = Page(user.get(first.link("hadoop")))
    in_maps = [TEXT[start:end].count("Hadoop") for start, end in edges]
    assert page.texts(".followed") == [f"hadoop {n}" for n in (*in_maps, 100, 100)]
    assert page.texts(".flow .count span") == list(map(str, (*in_maps, 100, 100, 100)))
    assert " + ".join(map(str, in_maps)) in page.text(".journey")
    (reducer,) = (row[0] for row in page.rows("Reduce tasks") if "hadoop" in row[3])
    assert f"reducer {reducer.split()[1]}" in page.text(".journey")


@pytest.mark.parametrize("large", [False, True])
def test_any_word_can_be_followed_as_it_is_typed_and_its_whole_sum_is_shown(
    user, monkeypatch, large
):
    text = "a a b b c c d d e e f f g g h h i i Darcy " * 240
    address = f"/jobs/{user.count(text=text, n='12')}/how"
    if large:
        monkeypatch.setattr(following, "QUICK_BYTES", 100)
        assert user.get(f"{address}?follow=DARCY").status_code == 202
        until(lambda: user.get(f"{address}?follow=DARCY").status_code != 202)
    page = Page(user.get(f"{address}?follow=DARCY"))
    assert page.rows("Splits") == Page(user.get(address)).rows("Splits")
    splits = [text[number(start) : number(end)] for _, start, end, _ in page.rows("Splits")]
    parts = " + ".join(str(split.count("Darcy")) for split in splits)
    assert f"count it {parts} = 240 times" in page.text(".journey")
    for sample in page.tree.css(".pairs"):
        counts = [number(pair.text().split()[-1]) for pair in sample.css("li")]
        assert counts == sorted(counts, reverse=True)


def test_a_word_that_was_not_counted_is_not_replaced_by_another(user):
    job = user.count(text=TEXT)
    for typed in ("darcy", "!!!"):
        page = Page(user.get(f"/jobs/{job}/how?follow={typed}"))
        assert f"did not count “{typed}”" in page.text(".notice")
        assert not page.texts(".journey, .followed")


def test_a_job_without_words_still_has_every_view(user):
    counts = Page(user.get(f"/jobs/{user.count(text='... !!!', n='4')}"))
    assert "nothing to time" in Page(user.get(counts.link("Timing"))).text()
    assert len(Page(user.get(counts.link("How it was counted"))).rows("Splits")) == 4
