"""The order of the queue, stepped by hand in place of a runner."""

from contextlib import closing
from pathlib import Path

import pytest

from mapreduce.options import Options
from mapreduce.queue.errors import ShareUsedError
from mapreduce.queue.inputs import Inputs, Staging
from mapreduce.queue.job import Step
from mapreduce.queue.lane import MAX_CACHED, Lane
from mapreduce.queue.table import MAX_WAITING_SCANS, MAX_YIELDS, JobTable, scan_name
from mapreduce.settings import Settings


@pytest.fixture
def jobs(tmp_path):
    return JobTable(Settings(data_dir=tmp_path))


@pytest.fixture
def lane(jobs):
    return Lane(jobs, "count")


def submit(jobs, url=None):
    with closing(Staging(jobs.folder)) as staging:
        inputs = Inputs(url=url) if url else Inputs(paste=staging.add("text", b"a"))
        details = {"name": "a", "backend": "threads", "key": "k", "client": "c"}
        return jobs.submit(staging, inputs, Options(), **details).id


def take(jobs, lane):
    with jobs.database.reading() as watching:
        return lane.claim(watching)


def counted(jobs, lane):
    """A job that is done, with its timing waiting."""
    job = submit(jobs)
    lane.finish(take(jobs, lane), "done", total_words=1)
    lane.finish(take(jobs, lane), "done")  # Its index.
    return jobs.get(job)


def answer(jobs, lane, job, question, size=1):
    jobs.scan(job, question, "c")
    claim = take(jobs, lane)
    (job.folder / claim.name).mkdir()
    (job.folder / claim.name / "lines").write_bytes(bytes(size))
    lane.finish(claim, "done")
    return claim.name


def test_counts_go_before_the_timings_that_follow_them(jobs, lane):
    first, second = submit(jobs), submit(jobs)
    lane.finish(take(jobs, lane), "done", total_words=1)
    third = submit(jobs)
    assert [jobs.get(job).count.place for job in (second, third)] == [1, 2]
    assert jobs.get(first).work["timing"].place == 4
    order = [(claim.job, claim.kind) for claim in iter(lambda: take(jobs, lane), None)]
    assert order == [(second, "count"), (third, "count"), (first, "index"), (first, "timing")]


def test_a_timing_makes_way_for_new_counts_but_not_for_ever(jobs, lane):
    counted(jobs, lane)
    for _ in range(MAX_YIELDS):
        timing = take(jobs, lane)
        assert (timing.kind, lane.report(timing, Step())) == ("timing", "go on")
        submit(jobs)
        assert lane.report(timing, Step()) == "stop"
        lane.interrupted(timing)
        lane.finish(take(jobs, lane), "failed", "It had no words.")
    timing = take(jobs, lane)
    submit(jobs)
    assert (timing.kind, lane.report(timing, Step())) == ("timing", "go on")


def test_a_count_does_not_make_way(jobs, lane):
    submit(jobs)
    submit(jobs)
    assert lane.report(take(jobs, lane), Step()) == "go on"


def test_clean_stops_use_up_no_tries(jobs, lane):
    job = submit(jobs)
    for crashed in (True, False, False, False, True, False):
        take(jobs, lane)
        lane.recover(crashed=crashed)
        assert jobs.get(job).state == "queued"
    take(jobs, lane)
    lane.recover(crashed=True)
    assert jobs.get(job).state == "failed"


def test_a_job_that_was_being_cancelled_at_a_crash_is_not_run_again(jobs, lane):
    job = submit(jobs)
    take(jobs, lane)
    jobs.cancel(jobs.get(job))
    assert jobs.get(job).count.cancelling
    lane.recover(crashed=True)
    assert jobs.get(job).state == "cancelled"


def test_a_deleted_jobs_files_wait_only_for_a_runner_that_lives(jobs, lane):
    job = jobs.get(submit(jobs))
    take(jobs, lane)
    with jobs.folder.lock("count"):
        jobs.delete(job)
        assert (jobs.get(job.id), job.folder.exists()) == (None, True)
    jobs.purge()
    assert not job.folder.exists()


def test_one_lanes_crash_leaves_anothers_work_alone(jobs, lane):
    job = submit(jobs)
    take(jobs, lane)
    Lane(jobs, "crawl-1").recover(crashed=True)
    assert jobs.get(job).state == "running"


def test_cancelling_one_measurement_leaves_the_others_and_its_own_earlier_figures(jobs, lane):
    job = counted(jobs, lane)
    (job.folder / "curve.json").write_text('[{"threads": 1, "seconds": 2, "speedup": 1}]')
    jobs.measure(job, "curve", "c")
    jobs.cancel(job, "curve")
    job = jobs.get(job.id)
    assert (job.work["timing"].state, job.work["curve"].state) == ("queued", "cancelled")
    assert job.curve[0].seconds == 2


def test_a_scan_is_queued_once_and_a_timing_makes_way_for_it(jobs, lane):
    job = counted(jobs, lane)
    timing = take(jobs, lane)
    jobs.scan(job, {"word": "a", "width": 5}, "c")
    jobs.scan(job, {"width": 5, "word": "a"}, "c")
    assert lane.report(timing, Step()) == "stop"
    lane.interrupted(timing)
    order = [(claim.kind, claim.arguments) for claim in iter(lambda: take(jobs, lane), None)]
    assert order == [("scan", {"word": "a", "width": 5}), ("timing", {})]


def test_a_visitor_cannot_queue_scans_without_end(jobs, lane):
    job = counted(jobs, lane)
    for word in range(MAX_WAITING_SCANS):
        jobs.scan(job, {"word": word}, "c")
    with pytest.raises(ShareUsedError, match="searches waiting"):
        jobs.scan(job, {"word": "more"}, "c")


def test_a_job_keeps_its_newest_answers(jobs, lane):
    job = counted(jobs, lane)
    names = [answer(jobs, lane, job, {"word": word}) for word in range(MAX_CACHED + 2)]
    assert {path.name for path in job.folder.glob("scan-*")} == set(names[2:])
    assert set(jobs.get(job.id).work) == {"count", "index", "timing", *names[2:]}


def test_answers_stay_within_the_quota(tmp_path):
    jobs = JobTable(Settings(data_dir=tmp_path, disk_quota=10_000))
    lane = Lane(jobs, "count")
    job = counted(jobs, lane)
    names = [answer(jobs, lane, job, {"word": word}, 4000) for word in "abc"]
    assert {path.name for path in job.folder.glob("scan-*")} == set(names[1:])
    assert 8000 < jobs.get(job.id).size <= 10_000
    answer(jobs, lane, job, {"word": "d"}, 20_000)
    assert "LEXMILL_DISK_QUOTA" in jobs.get(job.id).work[scan_name({"word": "d"})].error
    assert jobs.get(job.id).size < 1000


@pytest.mark.parametrize("pressed", ["twice", "before a crash", "while it waits after a restart"])
def test_cancel_never_costs_a_crawl_its_pages(jobs, pressed):
    lane = Lane(jobs, "crawl-1")
    job = jobs.get(submit(jobs, "http://127.0.0.1/"))
    claim = take(jobs, lane)
    (job.folder / "text").mkdir()
    if pressed == "while it waits after a restart":
        lane.recover(crashed=False)
    jobs.cancel(job)
    jobs.cancel(job)
    if pressed == "before a crash":
        lane.recover(crashed=True)
    assert lane.report(claim if pressed == "twice" else take(jobs, lane), Step()) == "finish"
    assert (job.folder / "text").exists()
    with jobs.folder.lock("crawl-1"):
        jobs.delete(job)
    assert lane.report(claim, Step()) == "stop"


def test_an_upload_that_was_moved_but_never_entered_is_swept_away(jobs, monkeypatch):
    kept, rename = submit(jobs), Path.rename

    def move_then_die(source, target):
        rename(source, target)
        jobs._remove_stranded_uploads()
        assert target.exists()  # Its web process still lives.
        raise SystemExit

    monkeypatch.setattr(Path, "rename", move_then_die)
    with pytest.raises(SystemExit):
        submit(jobs)
    jobs.sweep()
    assert [path.name for path in jobs.folder.jobs.iterdir()] == [kept]
