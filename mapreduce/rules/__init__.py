"""What a word is. The kernel learns from here what each character does.

Text is given its usual spelling (`normalization`) and cut into words (`segmentation`, or
`patterns` for a user's own). `places` finds the words in the text as it was written, and `cuts`
says where a text may be divided.
"""

from mapreduce.options import WordOptions
from mapreduce.rules.cuts import last_cut
from mapreduce.rules.normalization import decoded, nfc, normalize, normalizes
from mapreduce.rules.patterns import ends_at_spaces
from mapreduce.rules.places import spans
from mapreduce.rules.segmentation import counted, finish, is_too_long, words

__all__ = [
    "VERSION",
    "changed_since",
    "counted",
    "decoded",
    "ends_at_spaces",
    "finish",
    "is_too_long",
    "last_cut",
    "nfc",
    "normalize",
    "normalizes",
    "spans",
    "words",
]

VERSION = 2
"""Goes up whenever the same text and options may give other words. Results record it."""


def changed_since(version: int, options: WordOptions) -> bool:
    """Whether these options may now give other words than that version of the rule gave."""
    return version < VERSION and normalizes(options)
