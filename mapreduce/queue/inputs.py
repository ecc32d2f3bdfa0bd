"""What a job counts, and how that is kept in the job's folder."""

import json
import os
import secrets
import shutil
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import BinaryIO, Literal, Self

from mapreduce.documents import Upload
from mapreduce.queue.folder import DataFolder

InputKind = Literal["files", "paste", "sample", "crawl"]


@dataclass(frozen=True)
class InputFile:
    """A file in a job's `input` folder, under a name of ours."""

    name: str
    file: str
    size: int

    def within(self, folder: Path) -> Upload:
        return Upload(self.name, str(folder / "input" / self.file))


@dataclass(frozen=True)
class Inputs:
    """Files and a paste, which are counted together; or a sample; or URLs or a site to crawl."""

    files: tuple[InputFile, ...] = ()
    paste: InputFile | None = None
    sample_bytes: int | None = None
    url: str | None = None
    site: InputFile | None = None
    metadata: InputFile | None = None
    """A table that gives the files fields. It is not counted."""
    listed: bool = False
    """There is no seed: the job crawls the addresses in its options."""

    @property
    def kind(self) -> InputKind:
        if self.url or self.listed or self.site:
            return "crawl"
        return "sample" if self.sample_bytes else "files" if self.files else "paste"

    @property
    def received(self) -> list[InputFile]:
        return [file for file in (*self.files, self.paste, self.site) if file]

    @property
    def kept(self) -> list[InputFile]:
        return [*self.received, *filter(None, [self.metadata])]

    @property
    def size(self) -> int:
        return sum(file.size for file in self.kept) + (self.sample_bytes or 0)

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> Self:
        saved = json.loads(text)
        saved["files"] = tuple(InputFile(**file) for file in saved["files"])
        for name in ("paste", "site", "metadata"):
            saved[name] = saved.get(name) and InputFile(**saved[name])
        return cls(**saved)


class Staging:
    """The folder of a job that is still arriving. Accepting the job renames it; nothing is copied.

    Its lock tells the sweeper that somebody is still writing there.
    """

    def __init__(self, data: DataFolder) -> None:
        # Hex, so that no id starts with a hyphen and reads as an option on a command line.
        self.id = secrets.token_hex(16)
        self.folder = data.incoming / self.id
        self.input = self.folder / "input"
        self._files = 0
        self._cleanup = ExitStack()
        self._cleanup.callback(data.remove_lock, self.id)
        self._cleanup.enter_context(data.lock(self.id))
        self._cleanup.callback(shutil.rmtree, self.folder, ignore_errors=True)
        self.input.mkdir(parents=True)

    def new_file(self) -> BinaryIO:
        """Open the next file."""
        self._files += 1
        return open(self.input / str(self._files), "wb")

    def add(self, name: str, content: bytes) -> InputFile:
        with self.new_file() as file:
            file.write(content)
        return InputFile(name, Path(file.name).name, len(content))

    def take_metadata(self, upload: Upload) -> InputFile:
        """Move in a table that came with a rerun, under a name that no shared file has."""
        path = Path(upload.path).rename(self.input / "metadata")
        return InputFile(upload.name, path.name, path.stat().st_size)

    def share(self, folder: Path, inputs: Inputs) -> None:
        """Take the inputs of the job in another folder, by hard link where the disk has those."""
        for received in inputs.kept:
            source, target = folder / "input" / received.file, self.input / received.file
            try:
                os.link(source, target)
            except OSError:
                shutil.copyfile(source, target)

    def close(self) -> None:
        """Remove whatever was not accepted."""
        self._cleanup.close()
