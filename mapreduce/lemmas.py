"""Words under their dictionary forms, from simplemma.

A lemma here depends on the word alone, so each distinct word is looked up once, after the count.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import _lru_cache_wrapper, lru_cache

import numpy as np
from numpy.typing import NDArray

from mapreduce import english, rules
from mapreduce.counts import PADDING, Counts, end_to_end
from mapreduce.options import WordOptions
from mapreduce.terms import matching

_LONGEST = 100
"""No dictionary has a longer word, and simplemma would try to take it apart."""
_CAPITAL_NOUNS = ("de", "lb")
"""Only its capital tells Haus from a form of the verb hausen."""
_REMEMBERED = 1 << 17
"""Lemmas that are kept, since every task of a search asks for much the same words."""
_NO_VOWEL = re.compile("[b-df-hj-np-tv-xzбвгджзклмнпрстфхцчшщ]+")
_ALWAYS_ASKED = "[-_'’ʼ ]|^[ßıﬀ-ﬆ]"
"""Words that have parts, or whose first letter has a capital of another spelling."""


def rule_for_forms(language: str | None, rule: WordOptions) -> WordOptions:
    """How to cut a text whose words are to become lemmas, whatever case those are to have."""
    # Without its language, l'homme would be one word, whose lemma loses the article.
    if not rule.language and rules.words("l'a", replace(rule, language=language)) == ["l'", "a"]:
        rule = replace(rule, language=language)
    return replace(rule, keep_case=True) if language in _CAPITAL_NOUNS else rule


def lemmas_of(words: Counts, language: str, rule: WordOptions) -> Counts:
    """The same rows and counts, with each word, or each word of a phrase, as its lemma.

    The words were cut by `rule_for_forms`. The lemmas are spelled as `rule` spells words.
    """
    data = words.word_bytes
    if not len(spaces := np.flatnonzero(data == ord(" "))):
        return _lemmas(words, language, rule)
    from mapreduce.kernel.columns import take
    from mapreduce.kernel.table import summed

    # Cut after each space, so that the pieces' lemmas need only be put end to end again.
    starts = words.offsets - words.offsets[0]
    is_edge = np.zeros(len(data) + 1, np.bool_)
    is_edge[starts] = is_edge[spaces + 1] = True
    edges = np.flatnonzero(is_edge)
    padded = np.append(data, np.zeros(PADDING, np.uint8))
    pieces, [rows] = summed([Counts(padded, edges, np.ones(len(edges) - 1, np.int64))])
    whole = take(_lemmas(pieces, language, rule), rows)
    return Counts(whole.data, whole.offsets[edges.searchsorted(starts)], words.counts)


def _lemmas(words: Counts, language: str, rule: WordOptions) -> Counts:
    """The lemmas of single words. A space after a word stays after its lemma."""
    lemma = _lemmatizer(language, rule.keep_case)
    if len(words) <= _REMEMBERED:
        return _cased(_looked_up(words, lemma, rule), rule)
    from mapreduce.kernel.columns import take

    rows = np.flatnonzero(_may_have_lemmas(words, language))
    found = _looked_up(take(words, rows), lemma.__wrapped__, rule)
    # The lemmas go after the words, and each row is then taken from the one or the other.
    starts = words.offsets - words.offsets[0]
    both = Counts(
        np.append(words.word_bytes, found.data),
        np.append(starts[:-1], starts[-1] + found.offsets),
        np.append(words.counts, found.counts),
    )
    places = np.arange(len(words))
    places[rows] = len(words) + np.arange(len(rows))
    return _cased(take(both, places), rule)


def _looked_up(words: Counts, lemma: Callable[[str], str], rule: WordOptions) -> Counts:
    found = [lemma(x[:-1]) + " " if x.endswith(" ") else lemma(x) for x in words.words()]
    return _respelled(
        Counts(*end_to_end(found), words.counts), lambda text: rules.normalize(text, rule)
    )


def _cased(words: Counts, rule: WordOptions) -> Counts:
    uncut = replace(rule, rule="whitespace", pattern=None)
    return _respelled(words, lambda text: "".join(rules.finish(text, uncut)))


def _respelled(words: Counts, spell: Callable[[str], str]) -> Counts:
    """Spell all the words in one call, each followed by a byte that no UTF-8 text holds."""
    parted = np.insert(words.word_bytes, words.offsets[1:] - words.offsets[0], 0xFF)
    text = spell(parted.tobytes().decode(errors="surrogateescape"))
    spelled = bytearray(text.encode(errors="surrogateescape"))
    ends = np.flatnonzero(np.frombuffer(spelled, np.uint8) == 0xFF) - np.arange(len(words))
    data = np.frombuffer(spelled.replace(b"\xff", b"") + bytes(PADDING), np.uint8)
    return Counts(data, np.append(0, ends), words.counts)


def _may_have_lemmas(words: Counts, language: str) -> NDArray[np.bool_]:
    """False for words that simplemma can neither find nor guess: most of a large vocabulary."""
    if not (guessed := _guessed(language)):
        return np.ones(len(words), np.bool_)
    from mapreduce.kernel.columns import take
    from mapreduce.kernel.table import summed

    _, [listed, asked] = summed([_listed(language), _folded(words)])
    may_have = np.asarray(asked <= listed.max())
    others = np.flatnonzero(~may_have)
    may_have[others] = matching(take(words, others), f".*(?i:{guessed}).*")
    return may_have


def _folded(words: Counts) -> Counts:
    """In lower case, by Arrow's simple rule, which is enough to tell what may be listed."""
    import pyarrow.compute as pc

    return Counts.from_arrow(pc.utf8_lower(words.to_arrow()), words.counts)


def _guessed(language: str) -> str:
    """What a word must match for simplemma to take it apart, in the languages where we know."""
    from simplemma.strategies.defaultprefixes import DEFAULT_KNOWN_PREFIXES
    from simplemma.strategies.defaultrules import de

    if language == "en":
        return f"{_ALWAYS_ASKED}|s$|ed$"
    if language == "de":
        endings = [x.pattern for x in vars(de).values() if isinstance(x, re.Pattern)]
        prefixes, _, _ = DEFAULT_KNOWN_PREFIXES["de"].pattern.partition("(?!")
        return "|".join([_ALWAYS_ASKED, prefixes, *endings])
    return ""


@lru_cache(maxsize=2)
def _listed(language: str) -> Counts:
    """The dictionary's forms, in lower case."""
    from simplemma.strategies import DEFAULT_DICTIONARY_FACTORY

    forms = list(DEFAULT_DICTIONARY_FACTORY.get_dictionary(language))
    forms += english.forms() if language == "en" else []
    return _folded(Counts(*end_to_end(forms), np.ones(len(forms), np.int64)))


@lru_cache(maxsize=4)
def _lemmatizer(language: str, keep_case: bool) -> "_lru_cache_wrapper[str]":
    from simplemma.strategies import DefaultStrategy

    look_up = DefaultStrategy().get_lemma

    @lru_cache(maxsize=_REMEMBERED)
    def lemma(word: str) -> str:
        # A heading in capitals would be found in no dictionary.
        asked = word.capitalize() if word.isupper() and not keep_case else word
        found = look_up(asked, language) if 0 < len(word) <= _LONGEST else None
        if not found or (found != word and _is_another_word(word, found)):
            found = word
        return english.checked(word, found) if language == "en" else found

    return lemma


def _is_another_word(word: str, lemma: str) -> bool:
    """Whether simplemma gave several words, spelled out an abbreviation, or took it's for its."""
    word, lemma = word.lower().replace("’", "'"), lemma.lower()
    if not lemma.isalpha() and any(x in lemma and x not in word for x in " |_"):
        return True
    added = len(lemma) - len(word)
    if (added > 2 and _NO_VOWEL.fullmatch(word)) or (added > 4 and lemma[0] == word[0]):
        return True
    return "'" in word[1:-1] and lemma == word.replace("'", "")
