"""The parser process: takes files on standard input and answers with their text."""

import faulthandler
import gc
import os
import pickle
import signal
from contextlib import suppress
from importlib import import_module

from mapreduce.formats import FORMATS
from mapreduce.readers.parsed import DAMAGED, Parsed, Request, UnreadableError


def serve() -> None:
    """Answer requests until the parent closes the pipe or dies."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides what Ctrl-C ends.
    gc.set_threshold(100_000)  # A page's many nodes are freed without the collector.
    with open(0, "rb") as requests, open(os.dup(1), "wb") as answers, suppress(EOFError):
        os.dup2(2, 1)  # What a library prints must not land among the answers.
        while True:
            batch, seconds = pickle.load(requests)
            # The parent enforces the cap. This ends a stuck parser whose parent was killed.
            faulthandler.dump_traceback_later(min(seconds + 5, 1e6), exit=True)
            pickle.dump(list(map(answer, batch)), answers)
            faulthandler.cancel_dump_traceback_later()
            answers.flush()


def answer(request: Request) -> Parsed | UnreadableError:
    try:
        # Each library is loaded only for its own format.
        reader = import_module(f"mapreduce.readers.{FORMATS[request.format].reader}")
        parsed: Parsed = reader.read(request)
        return parsed
    except UnreadableError as error:
        return error
    except ImportError as error:
        return UnreadableError(f"Its reader cannot be loaded: {error}. Install Lexmill again.")
    except Exception:  # A damaged file can fail in any way, deep inside any library.
        return UnreadableError(DAMAGED)


if __name__ == "__main__":
    serve()
