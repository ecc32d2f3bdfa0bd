"""What is looked for: a word or a phrase, perhaps with `*`, `?` and `|` in its words."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from mapreduce import rules
from mapreduce.counts import Counts, Integers
from mapreduce.errors import OptionError
from mapreduce.lemmas import lemmas_of, rule_for_forms
from mapreduce.options import Options, WordOptions
from mapreduce.results.columns import BATCH_ROWS, take, valid_unicode
from mapreduce.results.search import containing, count_of
from mapreduce.results.wordlists import respelled
from mapreduce.rules.segmentation import UNSPACED
from mapreduce.terms import MAX_TERMS, Term, matching

MAX_PATTERN = 1000
"""Characters in a query that has wildcards or alternatives."""

_UNBROKEN = re.compile(r"[^ \t\n\r\f]+")
_SPECIAL = re.compile(r"[*?|]")
# While the rule cuts a query, two letters that have no case stand in for the wildcards.
_AS_LETTERS, _AS_WILDCARDS = str.maketrans("*?", "ǂǁ"), str.maketrans("ǂǁ", "*?")
_MARKED = re.compile(r'(["“”„][^"“”„]+["“”]|\[[^\[\]]+\])')
_UNSPACED = f"[{UNSPACED}]{{2,24}}"


@dataclass(frozen=True)
class Query:
    """Terms that must follow one another."""

    terms: tuple[Term, ...]
    text: str
    """In the text's spelling. Typed again, it is the same query."""

    def __str__(self) -> str:
        return self.text

    @property
    def as_written(self) -> bool:
        return any(term.as_written for term in self.terms)

    @property
    def wild(self) -> bool:
        return any(term.wild for term in self.terms)

    def rows(self, counts: Counts, anywhere: bool = False) -> Iterator[Integers]:
        """Yield the rows that match, some at a time: as a whole, or `anywhere` in a phrase."""
        character = "[^ ]" if anywhere or len(self.terms) > 1 else "."
        expression = " ".join(term.expression(character) for term in self.terms)
        if anywhere:
            expression = f"(?:.* )?{expression}(?: .*)?"
        for start in range(0, len(counts), BATCH_ROWS):
            yield start + np.flatnonzero(matching(counts[start : start + BATCH_ROWS], expression))

    def among(self, counts: Counts) -> Counts:
        """The matching rows themselves."""
        if not self.wild:
            count = count_of(counts, phrase := _joined(self.terms))
            return Counts.from_pairs([(phrase, count)] if count else [])
        return take(counts, np.concatenate([np.empty(0, np.int64), *self.rows(counts)]))


def parse_query(typed: str, counts: Counts, options: Options, forms: Counts | None = None) -> Query:
    """Cut what was typed as the text was cut. Raises OptionError if it is no query.

    What the count lists is taken as it stands, since out of its context the rule may make
    something else of it: of l' without the next letter, or of a lower-cased match of [A-Z]+.
    If the count is of lemmas, `forms` are the words as they were written.
    """
    typed = valid_unicode(typed)
    if _SPECIAL.search(typed) and len(typed) > MAX_PATTERN and not count_of(counts, typed):
        raise OptionError("word", f"A query with *, ? or | can have {MAX_PATTERN:,} characters.")
    terms: list[Term] = []
    texts = []
    for piece in _MARKED.split(typed) if options.counting.lemmas else [typed]:
        if options.counting.lemmas:
            some, text = _lemma_terms(piece, counts, options, counts if forms is None else forms)
        else:
            text = _joined(some := _terms(piece, counts, options))
        terms += some
        texts += [text] if some else []
        if len(terms) > MAX_TERMS:
            raise OptionError("word", f"A phrase to look for can have at most {MAX_TERMS} words.")
    if not terms:
        raise OptionError("word", f"There is no word in {typed!r} to look for.")
    language = options.counting.lemmas
    return Query(tuple(term._replace(lemmas=language) for term in terms), " ".join(texts))


def query_for(row: str, options: Options) -> str:
    """The query that finds just what a row of a count stands for."""
    return f"[{row}]" if options.counting.lemmas and _lemma(row, options) != row else row


def _joined(terms: Sequence[Term]) -> str:
    return " ".join(term.text for term in terms)


def _lemma_terms(
    piece: str, lemmas: Counts, options: Options, forms: Counts
) -> tuple[list[Term], str]:
    """The terms and the text of "a form" in quotes, of [a lemma] in brackets, or of bare words."""
    if not _MARKED.fullmatch(piece):
        known = partial(_known, lemmas, options), partial(_known, forms, options)
        terms = [_as_lemmas(term, options, *known) for term in _terms(piece, lemmas, options)]
        return terms, _joined(terms)
    if piece.startswith("["):
        terms = _terms(piece[1:-1], lemmas, options)
        return terms, f"[{_joined(terms)}]"
    rule = rule_for_forms(options.counting.lemmas, options.words)
    terms = _terms(piece[1:-1], forms, replace(options, words=rule))
    return [term._replace(as_written=True) for term in terms], f'"{_joined(terms)}"'


def _terms(typed: str, counts: Counts, options: Options) -> list[Term]:
    rule, phrases = options.words, options.counting.ngram > 1
    for row in dict.fromkeys([typed, respelled(typed, rule)]):
        if row and count_of(counts, row):
            return list(map(Term, row.split(" ") if phrases else [row]))
    known = cache(partial(_known, counts, options))
    terms: list[Term] = []
    for token in _tokens(typed, rule, known):
        if _SPECIAL.search(token):
            terms += _wild_terms(token, rule)
        else:
            terms += map(Term, _words(token, rule, known))
        if len(terms) > MAX_TERMS:
            break
    return terms


def _tokens(typed: str, rule: WordOptions, known: Callable[[str], object]) -> list[str]:
    """Cut only where every rule cuts: a no-break space can be part of a word.

    So can a plain space, under a pattern. The fewest of the text's own words are then meant.
    """
    tokens = _UNBROKEN.findall("|".join(part.strip(" ") for part in typed.split("|")))
    if rule.pattern is None or _SPECIAL.search(typed) or len(tokens) > 4 * MAX_TERMS:
        return tokens
    spelled = [respelled(token, rule) for token in tokens]
    return _fewest(spelled, " ", known) or rules.words(typed, rule) or tokens


def _fewest(pieces: Sequence[str], between: str, known: Callable[[str], object]) -> list[str]:
    """The fewest known words that the pieces can be joined into; none if there is no way."""
    fewest: dict[int, list[str]] = {0: []}
    for end in range(1, len(pieces) + 1):
        ways = ([*way, between.join(pieces[at:end])] for at, way in fewest.items())
        if best := min((way for way in ways if known(way[-1])), key=len, default=None):
            fewest[end] = best
    return fewest.get(len(pieces), [])


def _as_lemmas(
    term: Term, options: Options, is_lemma: Callable[[str], bool], is_form: Callable[[str], bool]
) -> Term:
    """Went stands for go. Found is a form of find and the lemma of founded, so it stands for both.

    A pattern is matched with the lemmas as it is.
    """

    def lemmas(word: str) -> list[str]:
        if term.wild and _SPECIAL.search(word):
            return [word]
        if not is_lemma(word):
            return [_lemma(word, options)]
        return [_lemma(word, options), word] if is_form(word) else [word]

    words = term.text.split("|") if term.wild else [term.text]
    choices = dict.fromkeys(lemma for word in words for lemma in lemmas(word))
    return Term("|".join(choices), term.wild or len(choices) > 1)


def _lemma(word: str, options: Options) -> str:
    one = Counts.from_pairs([(word, 1)])
    return lemmas_of(one, options.counting.lemmas or "", options.words).words()[0]


def _known(counts: Counts, options: Options, word: str) -> bool:
    """Whether the count has the word, alone or in a phrase."""
    if options.counting.ngram == 1:
        return bool(count_of(counts, word))
    phrases = (phrase for rows in containing(counts, word) for phrase, _ in take(counts, rows))
    return any(word in phrase.split(" ") for phrase in phrases)


def _words(token: str, rule: WordOptions, known: Callable[[str], object]) -> list[str]:
    """The words in a token, which has no spaces.

    Where a dictionary cuts the text, it may cut a few letters differently when they stand alone.
    The fewest of the text's own words that spell them are then what was meant.
    """
    if (whole := respelled(token, rule)) and known(whole):
        return [whole]
    words = rules.words(token, rule)
    if not re.fullmatch(_UNSPACED, text := "".join(words)) or all(map(known, words)):
        return words
    return _fewest(text, "", known) or words


def _wild_terms(token: str, rule: WordOptions) -> list[Term]:
    choices = [cut for choice in token.split("|") if (cut := _cut_pattern(choice, rule))]
    if len(choices) > 1:
        if len(several := max(choices, key=len)) > 1:
            raise OptionError(
                "word",
                f"Each alternative must be one word, but “{' '.join(several)}” is {len(several)}."
                " A phrase can have alternatives for each of its words: white|grey whale.",
            )
        choices = [["|".join(dict.fromkeys(word for (word,) in choices))]]
    return [Term(text, bool(_SPECIAL.search(text))) for choice in choices for text in choice]


def _cut_pattern(pattern: str, rule: WordOptions) -> list[str]:
    """Cut at punctuation and after an elision, but not between a wildcard and any script."""
    if rule.pattern is not None:
        return respelled(pattern, rule).split()
    lettered = respelled(pattern, rule).translate(_AS_LETTERS)
    words: list[str] = []
    for word in rules.words(lettered, rule):
        if words and not words[-1].endswith("'") and words[-1] + word in lettered:
            word = words.pop() + word
        words.append(word)
    if len(words) == 1 and words[0] != lettered and not words[0].strip("ǂǁ"):
        return []  # ?! is punctuation, and asks for no word of one letter.
    return [word.translate(_AS_WILDCARDS) for word in words]
