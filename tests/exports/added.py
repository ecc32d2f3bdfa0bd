"""A new output format and a new view, as a contributor would write them."""

import numpy as np

from mapreduce.exports.table import Table


def pipes(table):
    for row in [table.columns, *table.flat().rows()]:
        yield f"{'|'.join(map(str, row))}\n".encode()


def long_words(result, min_letters=1):
    words = [word for word in result.counts.words() if len(word) >= min_letters]
    columns = {"word": words, "letters": np.array(list(map(len, words)), np.int64)}
    return Table.of("words", columns, result.methods)


def times(found, factor=1):
    return Table.of("times", {"count": np.array([found.total * factor])}, found.methods)
