"""Follows a word through the count that made a result."""

from collections.abc import Callable
from dataclasses import replace

from mapreduce import rules
from mapreduce.context import Context
from mapreduce.options import EngineOptions, Options
from mapreduce.printable import shorten
from mapreduce.results.counted import Counted
from mapreduce.results.merging import for_forms
from mapreduce.results.search import count_of, row_of
from mapreduce.settings import MIB
from mapreduce.trace import Trace
from mapreduce.views.how import Explanation, Step, title_and_number, with_samples
from mapreduce.views.parts import text_of

QUICK_BYTES = 8 * MIB
QUICK_DOCUMENTS = 10_000


def explain_count(
    counted: Counted, trace: Trace, typed: str | None, retrace: Callable[[str], Trace]
) -> Explanation:
    """Tasks keep only a few of their pairs, so `retrace` counts again for any other word."""
    asked = trace.busiest if typed is None else typed
    word, forms = (None, {}) if asked is None else _counted_as(asked, counted)
    if typed is None:
        word = asked
    if word is not None and word not in trace.followed:
        trace = with_samples(trace, retrace(word))
    problem, ngram = "", counted.options.counting.ngram
    if typed is not None and word not in trace.followed:
        unit = "single words" if ngram == 1 else f"phrases of {ngram} words"
        problem = (
            f"This job did not count “{shorten(typed, 60)}”, so there is nothing to follow."
            f" It counts {unit}."
        )
    step = Step(trace, None if problem else word)
    return Explanation(*title_and_number(counted.documents), [step], problem, forms)


def is_quick(counted: Counted, trace: Trace) -> bool:
    """Whether counting the text again takes only a moment."""
    size = trace.maps[-1].end * counted.options.counting.ngram
    return size <= QUICK_BYTES and len(counted.documents) <= QUICK_DOCUMENTS


def count_again(counted: Counted, context: Context, word: str) -> Trace:
    """Count a result's splits again, with this word in every task's sample."""
    from mapreduce.counting.count import job_for  # These two load the kernel and the engine.
    from mapreduce.engine.run import run

    assert counted.trace
    engine = EngineOptions(n=len(counted.trace.maps), reducers=len(counted.trace.reduces))
    options = replace(for_forms(counted.options), engine=engine)
    context = context.with_options(options)
    return run(job_for(options), text_of(counted), context, follow=(word,)).trace


def spellings(typed: str, options: Options) -> tuple[str, str]:
    """What was typed, as it stands and as the word rule cuts it."""
    return typed, " ".join(rules.words(typed, options.words))


def _counted_as(typed: str, counted: Counted) -> tuple[str | None, dict[str, int]]:
    """The word or phrase that the tasks counted for this, if any, and its lemma's forms.

    Tasks count forms. So a lemma that is not itself in the text is followed by its commonest form.
    """
    both = spellings(typed, counted.options)
    if counted.forms is None:
        return next((each for each in both if count_of(counted.counts, each)), None), {}
    words, starts = counted.forms
    for spelling in both:
        form, lemma = row_of(words, spelling), row_of(counted.counts, spelling)
        if lemma is None and form is not None:
            lemma = int(starts.searchsorted(form, "right")) - 1
        if lemma is not None:
            forms = dict(words[starts[lemma] : starts[lemma + 1]])
            return spelling if spelling in forms else next(iter(forms)), forms
    return None, {}
