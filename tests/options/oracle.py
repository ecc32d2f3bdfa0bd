"""A small corpus, a value for each option, and what any choice of them must give, in plain Python.

A case is a dict of options. Words are cut by `rules.words`, which the reference counter checks.
"""

import csv
import re
from collections import Counter
from fnmatch import fnmatchcase
from importlib.resources import files
from itertools import product
from typing import NamedTuple
from urllib.parse import urljoin

from simplemma.strategies import DefaultStrategy

from mapreduce import english, rules
from mapreduce.options import Options

VALUES = {
    "rule": ["alnum", "whitespace"],
    "pattern": [r"[Ww]hite \w+|\w+"],
    "keep_case": [True],
    "split_hyphens": [True],
    "language": ["fr"],
    "within_sentences": [True],
    "encoding": ["cp1251"],
    "as_": ["text"],
    "select": ["article"],
    "include": [("a.txt", "c.txt", "*.html", "*.csv")],
    "exclude": [("c.txt",)],
    "field": [("title",)],
    "where": [("year=1851",)],
    "metadata": ["metadata.csv"],
    "no_metadata": [True],
    "separator": [";"],
    "header": ["2"],
    "group_by": ["year"],
    "main_content": [True],
    "document_encoding": [("a.txt=cp1252",)],
    "ignore": [("sea", "ships")],
    "stopwords": ["en"],
    "min_count": [2],
    "top": [7],
    "sort": ["word"],
    "ngram": [2],
    "by_document": [True],
    "range": [True],
    "lemmas": ["en"],
    "n": [3],
    "reducers": [3],
    "memory": ["1MiB"],
    "on": ["threads", "processes"],
    "workers": ["local"],
    "dask": ["local"],
    "fail_one_map": [True],
    "slow_one_map": [True],
    "no_backups": [True],
    "keyword": [("whale",)],
    "urls": [("/docs/page.html", "/other.html")],
    "sitemap": [True],
    "order": ["dfs"],
    "scope": ["host"],
    "max_pages": [4],
    "max_words": [70],
    "max_depth": [1],
    "timeout_ms": [200_000],
    "delay": [0.001],
    "start": ["page.html"],
    "root_url": ["http://whales.invalid/"],
    "no_combiner": [True],
    "job": ["word_count", "whales"],
}
"""The values that each option is tried with. The functions below must know what each does."""

WHALES = """
def mapper(name, line):
    yield "whale", str(line).count("whale")

def reducer(key, counts):
    yield key, sum(counts)
"""
"""A job that takes whole rows, and no word options."""

_SENTENCES = (
    "The white whale went to sea. Whales went far, and the well-known ships went too.\n"
    "A white whale goes 10\u00a0km out. The crew went 10\u00a0km out for l'homme and l'eau.\n"
)
_FRENCH = "Le café de l'été était déjà fermé. Les élèves préfèrent le thé à côté du marché.\n"
# It is a table by commas or by semicolons, and either of its first two rows can be the header.
_ROWS = (
    "year,title,text,id,;year;title;text\n"
    "year,text,title,id,;year;text;title\n"
    "1851,Moby whale,The white whale went down. It went deep,1,;1813;Emma;A match went wrong\n"
    "1813,Pride,A ball went well,2,;1851;Whale oil;The whale went by\n"
    "1851,Sea ships,Ships went to sea and the whale went too,3,;1851;Nets;Nets went in the sea\n"
)
METADATA = "file,year\na.txt,1851\nb.txt,1813\npage.html,1851\n"
_YEARS = dict(line.split(",") for line in METADATA.splitlines()[1:])


class Html(NamedTuple):
    menu: str
    article: str
    more: str
    links: tuple = ()

    def encode(self):
        links = "".join(f'<a href="{link}"></a>' for link in self.links)
        return (
            f"<!doctype html><nav>{self.menu}</nav><main><article>{self.article}</article>"
            f"<p>{self.more}</p></main>{links}"
        ).encode()


_PAGE = Html("Home menu.", "The whale went home. Ships went by.", "Oil lamps went out.")
FILES = {
    "a.txt": _SENTENCES.encode(),
    "b.txt": _FRENCH.encode("cp1252"),
    "c.txt": b"Call me a sailor. The sea went calm.\n",
    "page.html": _PAGE,
    "rows.csv": _ROWS.encode(),
}
SITE = {
    "/docs/index.html": Html(
        "Start menu.", "A white whale went past.", "Read on.", ("page.html", "a.txt", "/other.html")
    ),
    "/docs/page.html": _PAGE._replace(links=("deep.html", "c.txt")),
    "/docs/a.txt": FILES["a.txt"],
    "/docs/c.txt": FILES["c.txt"],
    "/docs/deep.html": Html("Deep menu.", "Squid went deeper.", "It is dark."),
    "/docs/unlinked.html": Html("Lone menu.", "No whale went here.", "Only maps know it."),
    "/other.html": Html("Other menu.", "Gulls went north.", "They like ships."),
}
SITEMAP = ["/docs/unlinked.html"]


class Record(NamedTuple):
    """A document, or a row of one."""

    document: str
    text: str
    year: str = ""
    whole: str = ""
    """All of a row."""


def _text(name, content, case):
    if isinstance(content, Html) and "as_" not in case:
        first, last = (1, 2) if "select" in case else (1, 3) if "main_content" in case else (0, 3)
        return "\n\n".join(content[first:last])
    data = content.encode() if isinstance(content, Html) else content
    if name == "a.txt" and "document_encoding" in case:
        return data.decode("cp1252")
    return data.decode(case.get("encoding", "cp1252") if name == "b.txt" else "utf-8")


def _sentences(text, rule):
    """Markup that is read as text has marks with no space after them, as in `by.</p>`."""
    rest_of_word = r"\S*" if rule.rule == "whitespace" else ""
    return re.sub(rf"(!|\.(?!\w)){rest_of_word}", r"\g<0>\n\n", text).split("\n\n")


def _matches(path, globs):
    return any(fnmatchcase(path.rpartition("/")[2], glob) for glob in globs)


def _is_wanted(path, case):
    return _matches(path, case.get("include", "*")) and not _matches(path, case.get("exclude", ()))


def _file_records(name, content, case):
    text = _text(name, content, case)
    if name != "rows.csv" or "as_" in case:
        yield Record(name, text, _YEARS.get(name, "") if "metadata" in case else "")
        return
    lines = text.splitlines()[int(case.get("header", 1)) - 1 :]
    for row in csv.DictReader(lines, delimiter=case.get("separator", ",")):
        yield Record(name, row[case.get("field", ["text"])[0]], row["year"], str(row))


def _crawled(case, is_saved):
    """The paths that a crawl reads, in its order."""
    seed = f"/docs/{case.get('start', 'index.html')}"
    scope = "/" if "scope" in case and not is_saved else "/docs/"
    waiting, read = [(path, 0) for path in (seed, *case.get("urls", ()))], set()
    while waiting:
        path, depth = waiting.pop(0)
        if path in read or _matches(path, case.get("exclude", ())):
            continue
        read.add(path)
        if path == "the sitemap":
            found = [(listed, 0) for listed in SITEMAP]
        else:
            yield path
            links = [urljoin(path, link) for link in getattr(SITE[path], "links", ())]
            is_followed = depth < case.get("max_depth", 9)
            found = [(x, depth + 1) for x in links if is_followed and x.startswith(scope)]
        if path == seed and "sitemap" in case and not is_saved:
            found.insert(0 if "order" in case else len(found), ("the sitemap", 0))
        if "order" in case:  # A listed page stays at depth 0, however it is reached.
            waiting = [(x, min(n, dict(waiting).get(x, n))) for x, n in found] + waiting
        else:
            waiting += found


class Oracle:
    """What a case must give, on the "files", the live "site" or the "saved" site."""

    def __init__(self, case, source):
        self.case = case
        names = vars(Options().words).keys() & case.keys()
        self.rule = Options.parse(**{name: case[name] for name in names}).words
        contents = FILES if source == "files" else dict(self._pages(source == "saved"))
        records = [
            record
            for path, content in contents.items()
            if _is_wanted(path, case)
            for record in _file_records(path.rpartition("/")[2], content, case)
        ]
        self.records = [x for x in records if "where" not in case or x.year == "1851"]
        self.counts = Counter(x for record in self.records for x in self.phrases(record))

    def _pages(self, is_saved):
        words = 0
        # A page that `where` leaves out is still read for its links. Plain text has none.
        paths = (
            path
            for path in _crawled(self.case, is_saved)
            if not ("where" in self.case and path.endswith("c.txt"))
        )
        for number, path in enumerate(paths, 1):
            yield path, SITE[path]
            if _is_wanted(path, self.case):
                name = path.rpartition("/")[2]
                words += len(rules.words(_text(name, SITE[path], self.case), self.rule))
            if number == self.case.get("max_pages") or words >= self.case.get("max_words", 999):
                return

    def lemma(self, word):
        if "lemmas" not in self.case:
            return word
        found = DefaultStrategy().get_lemma(word, "en")
        found = english.checked(word, word if not found or " " in found else found)
        return found if self.rule.keep_case else found.lower()

    def word_lists(self, record):
        """The record's words, in the stretches that a phrase cannot leave."""
        parts = _sentences(record.text, self.rule) if self.rule.within_sentences else [record.text]
        return [list(map(self.lemma, rules.words(part, self.rule))) for part in parts]

    def sequences(self, record, length):
        lists = self.word_lists(record)
        return [tuple(x[i : i + length]) for x in lists for i in range(len(x) - length + 1)]

    def phrases(self, record):
        return list(map(" ".join, self.sequences(record, self.case.get("ngram", 1))))

    def listed(self):
        """The words on the case's ignore list and stop list."""
        listed = {*self.case.get("ignore", ()), *map(self.lemma, self.case.get("ignore", ()))}
        if "stopwords" in self.case:
            stop = (files("mapreduce.results") / "stoplists/en.txt").read_text().split()
            stop += [word.capitalize() for word in stop]
            listed |= {*stop, *rules.words("\n".join(stop), self.rule)}
        return listed

    def unlisted(self):
        """The counts that those lists leave."""
        listed, length = self.listed(), self.case.get("ngram", 1)
        hidden = {
            " ".join(words)
            for record in self.records
            for words in self.sequences(record, length)
            if {words[0], words[-1]} & listed
        }
        return {word: count for word, count in self.counts.items() if word not in hidden}

    def shown(self):
        """The words that the filters keep, commonest first."""
        ranked = sorted(self.unlisted().items(), key=lambda pair: (-pair[1], pair[0]))
        least = self.case.get("min_count", 1)
        return [x for x in ranked if x[1] >= least][: self.case.get("top")]

    def ranges(self):
        having = Counter(x for record in self.records for x in set(self.phrases(record)))
        return {word: having[word] for word, _ in self.shown()}

    def label(self, record):
        return (record.year or "(none)") if "group_by" in self.case else record.document

    def keywords(self, label):
        """Each word's counts in one document or group and in the rest, before `top` cuts them."""
        records = [record for record in self.records if self.label(record) == label]
        here = Counter(x for record in records for x in self.phrases(record))
        sides = {x: (here[x], count - here[x]) for x, count in self.unlisted().items()}
        return {x: both for x, both in sides.items() if max(both) >= self.case.get("min_count", 1)}

    def neighbours(self, query):
        """How often each word that is on no list stands within five words of a single word."""
        near, listed = Counter(), self.listed()
        for words in (x for record in self.records for x in self.word_lists(record)):
            for at in (at for at, word in enumerate(words) if word == query):
                near.update(words[max(at - 5, 0) : at] + words[at + 1 : at + 6])
        return {word: count for word, count in near.items() if word not in listed}

    def terms(self):
        """Each word's count in each document or group."""
        cells = Counter(
            (self.label(record), x) for record in self.records for x in self.phrases(record)
        )
        labels = {label for label, _ in cells}
        return {x: cells[x] for x in product(labels, dict(self.shown())) if cells[x]}

    def queries(self):
        """The commonest word and the phrase that is hardest to type, with their occurrences."""
        for length in (1, 2):
            found = Counter(x for record in self.records for x in self.sequences(record, length))
            spaces = {words: len(" ".join(words).split()) for words in found}
            if typable := [x for x in found if not re.search("[*?|]", "".join(x))]:
                best = max(typable, key=lambda words: (length > 1 and spaces[words], found[words]))
                yield " ".join(best), found[best]

    def pairs(self):
        """The output of the case's job."""
        if self.case.get("job", "word_count") == "word_count":
            return dict(self.counts)
        whales = sum((record.whole or record.text).count("whale") for record in self.records)
        return {"whale": whales} if self.records else {}
