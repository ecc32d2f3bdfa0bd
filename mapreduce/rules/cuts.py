"""Where a text may be divided, into splits and chunks, without changing a word."""

from functools import lru_cache
from typing import NamedTuple

from mapreduce.options import WordOptions
from mapreduce.rules.normalization import APOSTROPHES, decoded, normalize
from mapreduce.rules.patterns import compiled, ends_at_spaces, is_local
from mapreduce.rules.places import origins_of, placed
from mapreduce.rules.segmentation import finish, words

_NEAR = 1024


class WordCuts(NamedTuple):
    """Cuts between words, for a job that looks back on `reach` of them."""

    options: WordOptions
    reach: int = 0

    def last(self, text: bytes) -> int:
        return last_cut(text, self.options)

    def forced(self, text: bytes) -> tuple[int, bool]:
        """Where to cut a megabyte or so that has no `last_cut`, and whether that is in a word.

        The cut is between two segments near the middle. Failing that, it is inside a word so long
        that both parts are still too long to count. A pattern that looks around allows none: 0.
        """
        options = self.options
        if options.pattern is not None and not is_local(options.pattern):
            return 0, False
        written, (readable, _) = text.decode(errors="surrogateescape"), decoded(text)
        middle = len(written) // 2

        def in_bytes(at: int) -> int:
            return len(written[:at].encode(errors="surrogateescape"))

        # A pattern's matches depend on where the search began, so it must see all the text.
        for start in [0] if options.pattern is not None else [middle - _NEAR, 0]:
            probe = readable[start : len(readable) - start]
            if edge := _edge_near_middle(probe, options):
                return in_bytes(start + edge), False
        halves = probe[:middle], probe[middle:]
        return in_bytes(middle), all(finish(half, options) for half in halves)

    def units(self, text: bytes) -> int:
        return len(words(text.decode(errors="replace"), self.options))


def last_cut(text: bytes, options: WordOptions) -> int:
    """The last place where this UTF-8 can be cut without changing a word, or 0."""
    cut = text.rfind(b"\n") + 1
    # Not after the last byte: a line feed may follow, and lines are counted too.
    for space in b"\r \t\f" if ends_at_spaces(options.pattern) else b"\r":
        cut = max(cut, text.rfind(space, cut, -1) + 1)
    if cut or options.pattern is not None or options.rule == "whitespace":
        return cut
    # No space at all, as in Chinese or minified JSON: try each punctuation mark, from the end.
    written = text.decode(errors="surrogateescape")
    solid = r"([\p{Lu}\p{Ll}\p{Lo}\p{Nd}])"
    joints = compiled(rf"(?r)(?<={solid})([^\w\p{{C}}'{APOSTROPHES}]+)(?={solid})")
    for joint in joints.finditer(written):
        if _separates(*joint.groups(), options):
            return len(written[: joint.end()].encode(errors="surrogateescape"))
    return 0


def _edge_near_middle(text: str, options: WordOptions) -> int:
    """A place in the middle half of the text that is inside no segment, or 0."""
    normal = normalize(text, options)
    edge, quarter = len(normal) // 2, len(normal) // 4
    for piece, start in placed(normal, options):
        if start + len(piece) > edge:
            edge = min(start, edge) if start >= quarter else start + len(piece)
            break
    if not 0 < edge <= 3 * quarter:
        return 0
    return edge if normal == text else origins_of(text, options)[edge][0]


@lru_cache(maxsize=4096)
def _separates(before: str, joint: str, after: str, options: WordOptions) -> bool:
    apart = words(before + joint, options) + words(after, options)
    return words(before + joint + after, options) == apart
