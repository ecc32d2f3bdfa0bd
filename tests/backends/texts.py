"""Texts to count, and their counts by the plain statement of the rule."""

import random
from collections import Counter

from mapreduce import rules
from mapreduce.options import Options

PIECES = (
    "The the whale Whale's well-known don't l'homme qu'il IŞIK İstanbul Straße naïve cafe\u0301 "
    "Москва ΟΔΟΣ שלום مرحبا नमस्ते 我们在这里学习 これは猫です สวัสดีครับ 한국어 C++ #tag "
    "3.14 1939-1945 snake_case ﬁne — ... 🙂 no\xa0break"
)


def prose(words, seed=0, rare=300):
    """Words of many scripts among `rare` made-up ones, with every kind of line end."""
    draw, pieces = random.Random(seed), PIECES.split(" ")
    gaps = [" "] * 12 + [", ", "\t", "\n", "\r\n", "\r", "\n\n"]
    return "".join(
        (draw.choice(pieces) if draw.random() < 0.5 else f"w{draw.randrange(rare)}")
        + draw.choice(gaps)
        for _ in range(words)
    )


def save(folder, texts):
    paths = [folder / f"{number:03}.txt" for number in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        path.write_bytes(text.encode())
    return paths


def counted(text, ngram=1, **options):
    words = rules.words(text, Options.parse(**options).words)
    return Counter(map(" ".join, zip(*(words[i:] for i in range(ngram)), strict=False)))


def ranked(texts, **options):
    total = sum((counted(text, **options) for text in texts), Counter())
    return sorted(total.items(), key=lambda pair: (-pair[1], pair[0]))


def by_document(result):
    """Each document's counts, as the result has them."""
    found, postings = [Counter() for _ in result.documents], result.postings
    for row, word in enumerate(result.counts.words()):
        for entry in range(postings.starts[row], postings.starts[row + 1]):
            assert word not in found[postings.documents[entry]]
            found[postings.documents[entry]][word] = postings.counts[entry]
    return found


def failures(result):
    return [attempt for attempt in result.trace.attempts if attempt.error]
