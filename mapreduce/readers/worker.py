"""The parser process: takes files on standard input and answers with their text."""

import faulthandler
import gc

from mapreduce import children
from mapreduce.readers.parsed import DAMAGED, Parsed, Request, UnreadableError, reader_of


def _answer_all(message: tuple[list[Request], float]) -> list[Parsed | UnreadableError]:
    requests, seconds = message
    # The parent enforces the cap. This ends a parser that is stuck in C when its parent is killed.
    faulthandler.dump_traceback_later(min(seconds + 5, 1e6), exit=True)
    answers = list(map(answer, requests))
    faulthandler.cancel_dump_traceback_later()
    return answers


def answer(request: Request) -> Parsed | UnreadableError:
    try:
        parsed: Parsed = reader_of(request.format).read(request)
        return parsed
    except UnreadableError as error:
        return error
    except ImportError as error:
        return UnreadableError(f"Its reader cannot be loaded: {error}. Install Lexmill again.")
    except Exception:  # A damaged file can fail in any way, deep inside any library.
        return UnreadableError(DAMAGED)


if __name__ == "__main__":
    gc.set_threshold(100_000)  # A page's many nodes are freed without the collector.
    children.serve(_answer_all)
