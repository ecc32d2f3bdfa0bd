"""The order of the queue, stepped by hand in place of a runner."""

from contextlib import closing

import pytest

from mapreduce.options import Options
from mapreduce.queue.inputs import Inputs, Intake
from mapreduce.queue.job import Step
from mapreduce.queue.lane import MAX_YIELDS, Lane
from mapreduce.queue.table import Jobs
from mapreduce.settings import Settings


@pytest.fixture
def jobs(tmp_path):
    return Jobs(Settings(data_dir=tmp_path))


@pytest.fixture
def lane(jobs):
    return Lane(jobs, "count")


def submit(jobs):
    with closing(Intake(jobs.folder)) as intake:
        inputs = Inputs(paste=intake.add("text", b"a"))
        details = {"name": "a", "backend": "threads", "key": "k", "client": "c"}
        return jobs.submit(intake, inputs, Options(), **details).id


def take(jobs, lane):
    with jobs.database.reading() as watching:
        return lane.claim(watching)


def test_a_lane_is_clear_when_nothing_waits(jobs, lane):
    submit(jobs)
    assert not lane.is_clear()
    take(jobs, lane)
    assert lane.is_clear()


def test_counts_go_before_the_timings_that_follow_them(jobs, lane):
    first, second = submit(jobs), submit(jobs)
    lane.settle(take(jobs, lane), "done", total_words=1)
    third = submit(jobs)
    assert [jobs.get(job).count.place for job in (second, third)] == [1, 2]
    assert jobs.get(first).tasks["timing"].place == 3
    order = [(claim.job, claim.kind) for claim in iter(lambda: take(jobs, lane), None)]
    assert order == [(second, "count"), (third, "count"), (first, "timing")]


def test_a_timing_makes_way_for_new_counts_but_not_for_ever(jobs, lane):
    submit(jobs)
    lane.settle(take(jobs, lane), "done", total_words=1)
    for _ in range(MAX_YIELDS):
        timing = take(jobs, lane)
        assert (timing.kind, lane.report(timing, Step())) == ("timing", 0)
        submit(jobs)
        assert lane.report(timing, Step()) == 1
        lane.interrupted(timing)
        lane.settle(take(jobs, lane), "failed", "It had no words.")
    timing = take(jobs, lane)
    submit(jobs)
    assert (timing.kind, lane.report(timing, Step())) == ("timing", 0)


def test_a_count_does_not_make_way(jobs, lane):
    submit(jobs)
    submit(jobs)
    assert lane.report(take(jobs, lane), Step()) == 0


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


def test_one_lanes_crash_leaves_anothers_task_alone(jobs, lane):
    job = submit(jobs)
    take(jobs, lane)
    Lane(jobs, "crawl-1").recover(crashed=True)
    assert jobs.get(job).state == "running"
