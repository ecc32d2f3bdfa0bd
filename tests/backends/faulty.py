"""Runs `lexmill worker` or `dask worker` with a fault.

Usage: faulty.py MARK PROGRAM PHASE FAULT ARGUMENTS.

Of several workers with the same MARK, only the first to make that file has the fault.
"""

import os
import runpy
import sys
from contextlib import suppress

import psutil

from mapreduce.counting.count import warm
from mapreduce.counting.word_count import SummingJob

STOPS = {"kill": psutil.Process.kill, "stall": psutil.Process.suspend}
GARBAGE = {
    "map": lambda message: message[:-1] + bytes([message[-1] ^ 1]),
    "reduce": lambda words: words[1:],
}


def main(mark, program, phase, fault):
    # A task has done its work by then, but has not answered.
    name = {"map": "pack", "reduce": "reduce"}[phase]
    sound = getattr(SummingJob, name)

    def faulty(job, argument):
        answer = sound(job, argument)
        if len(argument if phase == "map" else answer) < 10:  # A greeting or a rehearsal.
            return answer
        with suppress(FileExistsError):
            os.symlink(str(os.getpid()), mark)
        if os.readlink(mark) != str(os.getpid()):
            return answer
        if fault in STOPS:
            STOPS[fault](psutil.Process())
        return GARBAGE[phase](answer)

    warm()
    setattr(SummingJob, name, faulty)
    del sys.argv[1:5]
    runpy.run_module(program, run_name="__main__")


if __name__ == "__main__":
    main(*sys.argv[1:5])
