"""A program that imports Lexmill is left as it was, and may fork and use pools."""

import json
import platform
import subprocess
import sys
from pathlib import Path

import pytest

STATE = """
import csv, gc, locale, logging, multiprocessing, os, random, signal, socket, sys, threading

def state():
    return {
        "collector": (gc.isenabled(), gc.get_threshold(), gc.get_freeze_count(), gc.callbacks[:]),
        "csv": (csv.field_size_limit(), csv.list_dialects()),
        "environment": dict(os.environ),
        "folder": os.getcwd(),
        "hooks": (sys.excepthook, threading.excepthook, sys.stdout, sys.stderr),
        "interpreter": (sys.getrecursionlimit(), sys.getswitchinterval(), threading.stack_size()),
        "locale": locale.setlocale(locale.LC_ALL),
        "logging": (logging.root.level, logging.root.handlers[:]),
        "path": sys.path[:],
        "random": random.getstate(),
        "signals": [signal.getsignal(each) for each in signal.valid_signals()],
        "sockets": socket.getdefaulttimeout(),
        "start method": multiprocessing.get_start_method(allow_none=True),
    }
"""


def printed(program, folder):
    (folder / "script.py").write_text(program)
    command = [sys.executable, "script.py"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_importing_and_counting_change_no_state_of_the_process(tmp_path):
    (tmp_path / "jobs").mkdir()
    (tmp_path / "jobs/job.py").write_text("def mapper(name, line): yield line, 1")
    (tmp_path / "a.txt").write_text("b a 猫\n" * 1000, encoding="utf-8")
    (tmp_path / "a.html").write_text("<p>page")
    (tmp_path / "a.csv").write_text(f'id,text\n1,"{"long cell " * 20_000}"\n2,short\n')
    (tmp_path / "a.jsonl").write_text('{"text": "row"}\n')
    program = """
import json
before, changed = state(), set()

def compare():
    changed.update(name for name, value in state().items() if value != before[name])

import mapreduce

class Comparing(mapreduce.progress.Progress):
    def advance(self, amount=1):
        compare()  # A change that is undone at the end would still affect other threads.

result = mapreduce.count("a.*", by_document=True, sort="word", progress=Comparing())
assert result["cell"] == 20_000 and result["page"] == result["row"] == 1
for place in ("threads", "processes"):
    assert len(list(mapreduce.run("jobs/job.py", "a.txt", n=2, on=place))) == 1000
gc.collect()  # A job has its folder in the path until the job is freed.
compare()
print(json.dumps(sorted(changed)))
"""
    assert printed(STATE + program, tmp_path) == []


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="It is glibc that can be tuned.")
def test_only_our_own_processes_tune_the_allocator(tmp_path):
    program = """
import ctypes, json
libc = ctypes.CDLL(None)
libc.malloc.restype = ctypes.POINTER(ctypes.c_size_t)

def maps_large_blocks():
    return bool(libc.malloc(24 << 20)[-1] & 2)  # The header's IS_MMAPPED.

import mapreduce
from mapreduce.process import tune_process
mapreduce.count_text("a b a", by_document=True)
untuned = maps_large_blocks()
tune_process()
print(json.dumps([untuned, maps_large_blocks()]))
"""
    assert printed(program, tmp_path) == [True, False]


@pytest.mark.skipif(sys.platform != "linux", reason="Only there do programs fork.")
def test_a_child_that_is_forked_while_threads_parse_can_parse_too(tmp_path):
    (tmp_path / "slow.html").write_text("<div>" * 500_000)
    (tmp_path / "quick.html").write_text("<p>word")
    program = """
import os, signal, threading, time, mapreduce, psutil
from mapreduce.options import usable_cores

os.environ["LEXMILL_MAX_HTML_DEPTH"] = "1000000"  # The slow page then takes minutes.
mapreduce.count("quick.html")
progress = mapreduce.progress.Progress()
for _ in range(usable_cores()):
    threading.Thread(target=lambda: mapreduce.count("slow.html", progress=progress)).start()
while len(psutil.Process().children()) < usable_cores():
    time.sleep(0.02)
if not (child := os.fork()):
    signal.alarm(60)
    os._exit(mapreduce.count("quick.html")["word"])
print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
progress.cancelled.set()
"""
    assert printed(program, tmp_path) == 1


@pytest.mark.parametrize("method", ["fork", "spawn"] if sys.platform == "linux" else ["spawn"])
def test_a_pools_worker_can_count_and_run_jobs(tmp_path, method):
    (tmp_path / "a.html").write_text("<p>b a b")
    program = f"""
import json, multiprocessing, mapreduce

class Job:
    def mapper(self, name, line):
        yield len(line.split()), 1

def work(path):
    return mapreduce.count(path, on="processes", n=2)["b"], dict(mapreduce.run(Job, path, n=2))[3]

if __name__ == "__main__":
    with multiprocessing.get_context({method!r}).Pool(1) as pool:
        print(json.dumps(pool.apply(work, ["a.html"])))
"""
    assert printed(program, tmp_path) == [2, 1]


def test_gunicorns_workers_are_our_own_processes():
    hook = "exec(open('gunicorn.conf.py').read()); post_worker_init(None)"
    script = f"from mapreduce import process; {hook}; print(process.is_tuned)"
    root = Path(__file__).parents[1]
    assert subprocess.check_output([sys.executable, "-c", script], cwd=root).strip() == b"True"
