"""Takes a response's body from libcurl: into memory, and a large data file on to the disk."""

import os
from typing import BinaryIO

from mapreduce.crawling.site import Accept, Response
from mapreduce.settings import format_size


class Body:
    """What has come so far. Closing it removes a file that no response has taken."""

    def __init__(self, accept: Accept) -> None:
        self.start = bytearray()
        """All of it, or a little more than the limit."""
        self.size = 0
        self._accept = accept
        self._file: BinaryIO | None = None
        self._path: str | None = None
        self._error: OSError | None = None

    @property
    def is_too_large(self) -> bool:
        return self.size > max(self._accept.limit, self._accept.spool_limit)

    def write(self, data: bytes) -> int | None:
        """libcurl's callback. 0 ends the transfer."""
        self.size += len(data)
        try:
            if self._file:
                self._file.write(data)
            else:
                self.start += data
                if self.size > self._accept.limit and self._accept.spool:
                    self._file, self._path = self._accept.spool.new_file()
                    self._file.write(self.start)
        except OSError as error:  # An exception cannot pass through libcurl.
            self._error = error
        return 0 if self._error or self.is_too_large else None

    def check(self) -> None:
        if self._error:
            raise self._error

    def after(self, head: Response, as_file: bool) -> Response:
        """The response with this body."""
        if as_file and self.is_too_large:
            size = format_size(self._accept.spool_limit)
            return head._replace(problem=f"too large: over {size} (LEXMILL_MAX_UNPACKED)")
        path = self._path if as_file else None
        self._path = None if path else self._path
        return head._replace(body=bytes(self.start), path=path)

    def close(self) -> None:
        self.start.clear()  # libcurl holds on to this object until its next request.
        if self._file:
            self._file.close()
        if self._path:
            os.unlink(self._path)
