"""Bytes to counts, without the GIL. This is the only compiled code, and `loader` compiles it.

A chunk of text is cut into *runs* wherever a cut is certain (`scan`), and the runs are counted
in a hash table (`table`). Each distinct run is then turned into words once (`refine`), by what
`alphabet` has learned from the word rule, by a pattern's `expression`, or else by the rule
itself and `icu`. `vocabulary` numbers the words and remembers each run's, and `tokenizer` drives
those steps. `columns` and `ranking` partition, sort and merge what comes out.
"""
