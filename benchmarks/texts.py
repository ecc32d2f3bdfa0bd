"""The benchmarks' texts beyond those of ../shared/corpora.sh, each made on first use."""

import gzip
import json
import random
import re
import sysconfig
import uuid
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

MB = 1_000_000
Maker = Callable[[Path], Iterable[bytes]]


def made(corpora: Path, name: str) -> Path:
    path = corpora / f"{name}.txt"
    if not path.exists():
        draft = path.with_suffix(".draft")
        with draft.open("wb") as file:
            file.writelines(MAKERS[name](corpora))
        draft.rename(path)
    return path


def _start_of(name: str, size: int) -> Maker:
    """A text repeated or cut to about this size, at a line's end."""

    def make(corpora: Path) -> Iterator[bytes]:
        text = made(corpora, name).read_bytes()
        yield from [text] * (size // len(text))
        yield text[: text.rfind(b"\n", 0, size % len(text)) + 1]

    return make


def _dictionary(name: str) -> Maker:
    return lambda _: [gzip.decompress(Path(f"/usr/share/dictd/{name}.dict.dz").read_bytes())]


def _help_pages(language: str, script: str) -> Maker:
    """The paragraphs in one script of LibreOffice's translated help."""

    def make(_: Path) -> Iterator[bytes]:
        for page in sorted(Path("/usr/share/libreoffice/help", language).rglob("*.html")):
            for paragraph in re.findall(r"<p\b.*?</p>", page.read_text("utf-8"), re.DOTALL):
                if re.search(script, paragraph):
                    yield " ".join(re.sub("<.*?>", "", paragraph).split()).encode() + b"\n"

    return make


def _translations(language: str, script: str) -> Maker:
    """The messages in one script of the programs on this machine, LibreOffice's among them."""

    def make(_: Path) -> Iterator[bytes]:
        roots = ("/usr/lib/libreoffice/program/resource", "/usr/share/locale")
        for path in sorted(p for root in roots for p in Path(root, language).rglob("*.mo")):
            for message in path.read_bytes().decode(errors="replace").split("\0"):
                if re.search(script, message) and "\ufffd" not in message:
                    yield " ".join(message.split()).encode() + b"\n"

    return make


def _reshuffled(name: str, size: int, piece: str, between: str) -> Maker:
    """A short text's pieces drawn at random into new lines, so that no line repeats."""

    def make(corpora: Path) -> Iterator[bytes]:
        pieces, draw, left = (
            re.findall(piece, made(corpora, name).read_text()),
            random.Random(1),
            size,
        )
        while left > 0:
            line = between.join(draw.choices(pieces, k=12)).encode() + b"\n"
            left -= len(line)
            yield line

    return make


def _unspaced(name: str, script: str) -> Maker:
    """20 MB of a script's words, as ICU cuts them, drawn at random and written without spaces."""

    def make(corpora: Path) -> Iterator[bytes]:
        from icu4py.breakers import WordBreaker

        text = made(corpora, name).read_text()
        words = [word for word in WordBreaker(text, "en") if re.match(script, word)]
        draw, left = random.Random(1), 20 * MB
        while left > 0:
            line = "".join(draw.choices(words, k=30)).encode() + b"\n"
            left -= len(line)
            yield line

    return make


def _log(_: Path) -> Iterator[bytes]:
    draw = random.Random(1)
    for second in range(250_000):
        entry = {
            "time": datetime.fromtimestamp(1_700_000_000 + second, UTC).isoformat(),
            "id": str(uuid.UUID(int=draw.getrandbits(128))),
            "from": ".".join(str(draw.randrange(256)) for _ in range(4)),
            "path": f"/orders/{draw.randrange(10**7)}",
            "status": draw.choice([200, 200, 200, 302, 404]),
        }
        yield json.dumps(entry).encode() + b"\n"


def _source_code(_: Path) -> Iterator[bytes]:
    for path in sorted(Path(sysconfig.get_path("purelib")).glob("n*/**/*.py")):
        yield path.read_text("utf-8", "replace").encode()


def _vocabulary(distinct: int, words: int) -> Maker:
    """So many distinct words of seven letters: each once, and the rest drawn as Zipf's law says."""

    def make(_: Path) -> Iterator[bytes]:
        draw = np.random.default_rng(1)
        common = (distinct ** draw.random(words - distinct)).astype(np.int64) - 1
        ranks = np.concatenate([np.arange(distinct), common])
        draw.shuffle(ranks)
        for start in range(0, words, MB):
            numbers = ranks[start : start + MB] * 2_654_435_761 % 26**7
            letters = (97 + numbers[:, None] // 26 ** np.arange(8) % 26).astype(np.uint8)
            letters[:, 7] = 32
            letters[9::10, 7] = 10
            yield letters.tobytes()

    return make


MAKERS: dict[str, Maker] = {
    "kjv-30KB": _start_of("kjv", 30_000),
    "kjv-1MB": _start_of("kjv", MB),
    "kjv-1GB": _start_of("kjv", 1000 * MB),
    "kjv10": lambda corpora: [made(corpora, "kjv").read_bytes()] * 10,
    "wordnet": _dictionary("wn"),
    "german": _dictionary("freedict-deu-eng"),
    "dictionaries": lambda corpora: (made(corpora, x).read_bytes() for x in ("german", "wordnet")),
    "greek-help": _help_pages("el", "[α-ω]"),
    "japanese-help": _help_pages("ja", "[ぁ-ん]"),
    "arabic-messages": _translations("ar", "[ء-ي]"),
    "hindi-messages": _translations("hi", "[अ-ह]"),
    "korean-messages": _translations("ko", "[가-힣]"),
    "thai-messages": _translations("th", "[ก-ฮ]"),
    "greek": _reshuffled("greek-help", 30 * MB, r"\S+", " "),
    "arabic": _reshuffled("arabic-messages", 30 * MB, r"\S+", " "),
    "hindi": _reshuffled("hindi-messages", 30 * MB, r"\S+", " "),
    "korean": _reshuffled("korean-messages", 30 * MB, r"\S+", " "),
    "chinese": _unspaced("zh", "[一-鿿，。]"),
    "japanese": _unspaced("japanese-help", "[一-鿿ぁ-ヿ、。]"),
    "thai": _unspaced("thai-messages", "[ก-๛]"),
    "log": _log,
    "code": _source_code,
    "one-line": lambda corpora: [made(corpora, "wordnet").read_bytes().replace(b"\n", b" ")],
    "vocabulary-1M": _vocabulary(MB, 5 * MB),
    "vocabulary-10M": _vocabulary(10 * MB, 20 * MB),
    "vocabulary-50M": _vocabulary(50 * MB, 50 * MB),
}
