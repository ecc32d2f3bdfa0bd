"""Words under their dictionary forms, from simplemma.

A lemma here depends on the word alone, so each distinct word is looked up once, after the count.
"""

from dataclasses import replace
from functools import _lru_cache_wrapper, lru_cache

import numpy as np

from mapreduce import english, rules
from mapreduce.counts import PADDING, Counts, end_to_end
from mapreduce.options import WordOptions

_LONGEST = 100
"""No dictionary has a longer word, and simplemma would try to take it apart."""
_CAPITAL_NOUNS = ("de", "lb")
"""Only its capital tells Haus from a form of the verb hausen."""
_REMEMBERED = 1 << 17
"""Lemmas that are kept, since every task of a search asks for much the same words."""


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
        return Counts(*end_to_end(_lemmas(words.words(), language, rule)), words.counts)
    from mapreduce.kernel.columns import take
    from mapreduce.kernel.table import summed

    # Cut after each space, so that the pieces' lemmas need only be put end to end again.
    starts = words.offsets - words.offsets[0]
    is_edge = np.zeros(len(data) + 1, np.bool_)
    is_edge[starts] = is_edge[spaces + 1] = True
    edges = np.flatnonzero(is_edge)
    padded = np.append(data, np.zeros(PADDING, np.uint8))
    pieces, [rows] = summed([Counts(padded, edges, np.ones(len(edges) - 1, np.int64))])
    written = pieces.words()
    bare = list({x.removesuffix(" ") for x in written})  # Most come with a space and without.
    lemmas = dict(zip(bare, _lemmas(bare, language, rule), strict=True))
    spelled = [lemmas[x[:-1]] + " " if x.endswith(" ") else lemmas[x] for x in written]
    whole = take(Counts(*end_to_end(spelled), pieces.counts), rows)
    return Counts(whole.data, whole.offsets[edges.searchsorted(starts)], words.counts)


def _lemmas(words: list[str], language: str, rule: WordOptions) -> list[str]:
    lemma = _lemmatizer(language, rule.keep_case)
    found = list(map(lemma if len(words) <= _REMEMBERED else lemma.__wrapped__, words))
    is_spelled = rule_for_forms(language, rule).keep_case == rule.keep_case
    rows = [i for i, word in enumerate(words) if not is_spelled or found[i] != word]
    # All are spelled in one call, parted by a byte that no UTF-8 text holds.
    text = rules.normalize("\udcff".join([found[row] for row in rows]), rule)
    text = "".join(rules.finish(text, replace(rule, rule="whitespace", pattern=None)))
    for row, spelled in zip(rows, text.split("\udcff"), strict=False):
        found[row] = spelled or words[row]
    return found


@lru_cache(maxsize=4)
def _lemmatizer(language: str, keep_case: bool) -> "_lru_cache_wrapper[str]":
    from simplemma.strategies import DefaultStrategy

    look_up = DefaultStrategy().get_lemma

    @lru_cache(maxsize=_REMEMBERED)
    def lemma(word: str) -> str:
        # A heading in capitals would be found in no dictionary.
        asked = word.capitalize() if word.isupper() and not keep_case else word
        found = look_up(asked, language) if 0 < len(word) <= _LONGEST else None
        if not found or " " in found or _lost_its_apostrophe(word, found):
            found = word
        return english.checked(word, found) if language == "en" else found

    return lemma


def _lost_its_apostrophe(word: str, lemma: str) -> bool:
    """Without an apostrophe from its middle, it is another word that only looks the same."""
    word = word.replace("’", "'")
    return "'" in word[1:-1] and lemma.lower() == word.lower().replace("'", "")
