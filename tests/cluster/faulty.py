"""Runs `lexmill worker` or `dask worker` with a fault: faulty.py PROGRAM PHASE FAULT ARGUMENTS."""

import os
import runpy
import signal
import sys

from mapreduce.counting.warm import warm
from mapreduce.engine import compact

SIGNALS = {"kill": signal.SIGKILL, "stall": signal.SIGSTOP}
GARBAGE = {
    "map": lambda message: message[:-1] + bytes([message[-1] ^ 1]),
    "reduce": lambda lists: [words[1:] for words in lists],
}


def main(program, phase, fault):
    # A map task has counted by then, and a reduce task has its input, but neither has answered.
    name = {"map": "pack_tally", "reduce": "unpack_lists"}[phase]
    sound = getattr(compact, name)

    def faulty(argument):
        if fault in SIGNALS:
            os.kill(os.getpid(), SIGNALS[fault])
        return GARBAGE[phase](sound(argument))

    setattr(compact, name, faulty)
    warm()
    del sys.argv[1:4]
    runpy.run_module(program, run_name="__main__")


if __name__ == "__main__":
    main(*sys.argv[1:4])
