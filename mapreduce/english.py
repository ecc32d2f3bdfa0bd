"""Checks English lemmas against a lexicon of today's words.

simplemma's English data includes obsolete words and abbreviations, so it takes playing for a form
of playe, and cf for californium. LemmInflect's lexicon has none of those, but it knows fewer words,
and lists every lemma that a form can have without saying which is likelier. Each makes up for the
other: simplemma proposes, and the lexicon decides.
"""

import gzip
import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path

_CONTRACTION = re.compile(
    r".+(?:n't|'(?:d|ll|m|re|ve))|(?:s?he|it|let|that|t?here|how|wh(?:at|en|ere|o|y))'s"
)
"""Two words in one, which have no one lemma. After other words, 's is taken for a possessive."""
_FUNCTION_WORDS = ("a", "i", "he", "she", "it", "we", "you", "they", "this", "that", "who")
"""The lexicon has only nouns, verbs, adjectives and adverbs."""
_OLD_SPELLINGS = {
    "develope": "develop", "mimick": "mimic", "gell": "gel", "currie": "curry", "orgie": "orgy",
    "tarre": "tar", "aliene": "alien", "lense": "lens", "annexe": "annex", "dinge": "ding",
    "coiffe": "coif", "biggy": "biggie", "veggy": "veggie", "stymy": "stymie", "eery": "eerie",
    "dopy": "dopey", "homy": "homey", "stoney": "stony", "TRUE": "true",
}  # fmt: skip
"""The lemmas in an old or odd spelling that pass both libraries."""
_LIKELIER = {
    "worse": "bad", "stranger": "stranger", "weed": "weed", "maria": "maria", "oops": "oops",
    "thieves": "thief", "halves": "half", "calves": "calf", "shelves": "shelf",
    "felt": "feel", "programmed": "program", "gangling": "gangling", "cola": "cola",
}  # fmt: skip
"""Both libraries allow another lemma, which is seldom meant."""
_REGULAR = re.compile(
    # A form, a space and its lemma. Unsigned is no form of unsign, and ls is no plural.
    r"(.{3,})e?s \1|(.{3,})ies \2y|(?!un)(.{3,}?)(.)\4?(?:ed|ing) \3\4e?"
)


def checked(word: str, proposed: str) -> str:
    """The lemma of a word, given simplemma's. Where there is no good one, the word itself."""
    lemma = _LIKELIER.get(word) or _allowed(word, proposed)
    return _OLD_SPELLINGS.get(lemma, lemma)


def _allowed(word: str, proposed: str) -> str:
    form, lemma = word.lower().replace("’", "'"), proposed.lower()
    if _CONTRACTION.fullmatch(form):
        return word
    if form[1:].endswith("'s"):
        return checked(word[:-2], word[:-2])
    start, hyphen, last = form.rpartition("-")
    if start and lemma.startswith(start + hyphen):
        cut = len(form) - len(last)
        return word[:cut] + checked(word[cut:], proposed[cut:])
    lemmas, headwords = _lexicon()
    if possible := lemmas.get(form):
        # The lexicon lacks many nouns such as computing.
        if lemma in possible or (lemma == form and form.endswith("ing")):
            return proposed
        if lemma == form and word != form:  # With its capital, it is a name.
            return word
        return next((each for each in possible if each != form), word)
    is_known = lemma in headwords and len(lemma) <= len(form)
    return proposed if is_known or _REGULAR.fullmatch(f"{form} {lemma}") else word


def forms() -> list[str]:
    return list(_lexicon()[0])


@cache
def _lexicon() -> tuple[dict[str, list[str]], set[str]]:
    """Each form's lemmas, and all lemmas. Importing LemmInflect would load spaCy, if installed."""
    package = find_spec("lemminflect")
    assert package
    path = Path(str(package.origin)).parent / "resources" / "lemma_lu.csv.gz"
    lemmas: dict[str, list[str]] = {}
    with gzip.open(path, "rt", encoding="utf-8") as rows:
        for row in rows:
            form, _, spellings = row.rstrip().split(",")
            lemmas.setdefault(form, []).extend(spellings.split("/"))
    return lemmas, {x.lower() for each in lemmas.values() for x in each} | {*_FUNCTION_WORDS}
