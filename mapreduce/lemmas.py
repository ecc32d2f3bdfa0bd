"""Words under their dictionary forms, from simplemma.

A lemma here depends on the word alone, so each distinct word is looked up once, after the count.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache, lru_cache

import numpy as np

from mapreduce import rules
from mapreduce.counts import PADDING, Counts, end_to_end
from mapreduce.options import WordOptions

_LONGEST = 100
"""No dictionary has a longer word, and simplemma would try to take it apart."""
_CAPITAL_NOUNS = ("de", "lb")
"""Only its capital tells Haus from a form of the verb hausen."""
_ENGLISH_CONTRACTION = re.compile(
    r"(?i).+(?:n't|'(?:d|ll|m|re|ve))|(?:s?he|it|let|that|t?here|how|wh(?:at|en|ere|o|y))'s"
)
"""Two words in one, which have no one lemma. After other words, 's is taken for a possessive."""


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
    lemma, data = _lemmatizer(language, rule), words.word_bytes
    if not len(spaces := np.flatnonzero(data == ord(" "))):
        return Counts(*end_to_end(list(map(lemma, words.words()))), words.counts)
    from mapreduce.kernel.columns import take
    from mapreduce.kernel.table import summed

    # Cut after each space, so that the pieces' lemmas need only be put end to end again.
    starts = words.offsets - words.offsets[0]
    is_edge = np.zeros(len(data) + 1, np.bool_)
    is_edge[starts] = is_edge[spaces + 1] = True
    edges = np.flatnonzero(is_edge)
    padded = np.append(data, np.zeros(PADDING, np.uint8))
    pieces, [rows] = summed([Counts(padded, edges, np.ones(len(edges) - 1, np.int64))])
    once = cache(lemma)  # Most words come both with a space and without.
    spelled = [once(x[:-1]) + " " if x.endswith(" ") else once(x) for x in pieces.words()]
    whole = take(Counts(*end_to_end(spelled), pieces.counts), rows)
    return Counts(whole.data, whole.offsets[edges.searchsorted(starts)], words.counts)


@lru_cache(maxsize=4)
def _lemmatizer(language: str, rule: WordOptions) -> Callable[[str], str]:
    from simplemma.strategies import DefaultStrategy

    look_up, uncut = DefaultStrategy().get_lemma, replace(rule, rule="whitespace", pattern=None)
    is_spelled = rule_for_forms(language, rule).keep_case == rule.keep_case

    @lru_cache(maxsize=1 << 17)
    def lemma(word: str) -> str:
        # A heading in capitals would be found in no dictionary.
        asked = word.capitalize() if word.isupper() and not rule.keep_case else word
        found = look_up(asked, language) if 0 < len(word) <= _LONGEST else None
        if not found or " " in found or _is_contraction(word, found, language):
            found = word
        if is_spelled and found == word:
            return word
        return "".join(rules.finish(rules.normalize(found, rule), uncut)) or word

    return lemma


def _is_contraction(word: str, lemma: str, language: str) -> bool:
    """Whether the word must stay as it is: simplemma makes it's into its, and don't into do."""
    word = word.replace("’", "'")
    if "'" not in word:
        return False
    if language == "en" and _ENGLISH_CONTRACTION.fullmatch(word):
        return True
    # Without an apostrophe from its middle, it is another word that only looks the same.
    return "'" in word[1:-1] and lemma.lower() == word.lower().replace("'", "")
