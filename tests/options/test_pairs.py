"""Every pair of options, through every interface: it gives what the oracle gives, or is refused.

An option joins by being declared. The first test then fails until `oracle.py` has a value for it.
"""

import random
import zipfile
from contextlib import chdir
from itertools import combinations

import pytest

from mapreduce.options import CountOptions, Filters, WordOptions, specs
from tests.crawling.sites import Site, answer, rules
from tests.options import interfaces, oracle
from tests.options.cases import SPECS, has_job, source_of
from tests.options.oracle import VALUES

OPTIONS_IN_A_CASE = 7
CONFLICTS = [
    {"on", "workers"},
    {"on", "dask"},
    {"workers", "dask"},
    {"pattern", "within_sentences"},
    {"select", "as_"},
    {"start", "urls"},
    {"root_url", "urls"},
    {"lemmas", "range", "field"},
    {"lemmas", "range", "group_by"},
]
SLOW = {("workers", "local"), ("dask", "local"), ("on", "processes"), ("slow_one_map", True)}
NO_JOB_TAKES = {*specs(Filters), *specs(CountOptions), "group_by", "workers"}


def is_refused(case):
    names = set(case)
    has_rows = source_of(case) == "files" and "as_" not in case
    return bool(
        any(conflict <= names for conflict in CONFLICTS)
        or ({"lemmas", "range"} <= names and has_rows)
        or (has_job(case) and names & NO_JOB_TAKES)
        or (case.get("job") == "whales" and names & {*specs(WordOptions), "field"})
    )


def completed(case):
    """Files get their fields from metadata, and metadata shows in the counts when one is used."""
    if case.keys() & {"where", "group_by"}:
        return case | {"metadata": VALUES["metadata"][0]}
    return case | {"where": VALUES["where"][0]} if "metadata" in case else case


def is_predictable(case):
    """Which pages a depth-first crawl on several threads reads before a limit is left to chance."""
    return not ({"order", "n"} <= case.keys() and case.keys() & {"max_pages", "max_words"})


def pairs_in(case):
    """The pairs that a case tries. One that needs no site is tried on files, which have tables."""
    pairs = map(frozenset, combinations(case.items(), 2))
    return {pair for pair in pairs if source_of(dict(pair)) == source_of(case)}


def covering_cases(pairs):
    """Put the pairs into few cases, by adding to each the option that covers most of the rest."""
    left, cases, choices = set(pairs), [], CHOICES.copy()
    chance = random.Random(23)
    for pair in chance.sample(pairs, len(pairs)):
        if pair not in left:
            continue
        case = dict(sorted(pair))
        while len(case) < OPTIONS_IN_A_CASE:
            chance.shuffle(choices)
            larger = [case | {name: value} for name, value in choices if name not in case]
            fitting = [x for x in larger if source_of(x) == source_of(case) and not is_refused(x)]
            best = max(filter(is_predictable, fitting), key=lambda x: len(pairs_in(x) & left))
            if pairs_in(best) & left == pairs_in(case) & left:
                break
            case = best
        cases.append(completed(case))
        left -= pairs_in(cases[-1])
    return cases


def quick_cases(cases):
    """A few of the cases that between them have every option, except those that are slow."""
    left = set(CHOICES) - SLOW
    cases = [case for case in cases if SLOW.isdisjoint(case.items())]
    while left:
        best = max(cases, key=lambda case: len(left & case.items()))
        assert left & best.items()
        left -= best.items()
        yield best


CHOICES = [(name, value) for name, values in VALUES.items() for value in values]
PAIRS = [frozenset([a, b]) for a, b in combinations(CHOICES, 2) if a[0] != b[0]]
REFUSED = [dict(sorted(pair)) for pair in PAIRS if is_refused(dict(pair))]
CASES = covering_cases([pair for pair in PAIRS if not is_refused(dict(pair))])
CASES.append({"metadata": "metadata.csv"})
QUICK = list(quick_cases(CASES))
WAYS = ["command", "python", "api", "form", "rerun"]


def name_of(case):
    return ",".join(f"{name}={x}" if len(VALUES[name]) > 1 else name for name, x in case.items())


@pytest.fixture(scope="module")
def ways(make_shared_app, tmp_path_factory):
    folder, jobs = tmp_path_factory.mktemp("corpus"), tmp_path_factory.mktemp("jobs")
    data = {
        name: content if isinstance(content, bytes) else content.encode()
        for name, content in (oracle.FILES | oracle.SITE).items()
    }
    for name in oracle.FILES:
        (folder / name).write_bytes(data[name])
    (folder / "metadata.csv").write_text(oracle.METADATA)
    for place in (folder, jobs):
        (place / "whales.py").write_text(oracle.WHALES)
    with zipfile.ZipFile(folder / "saved.zip", "w") as saved:
        for path in oracle.SITE:
            if path.startswith("/docs/"):
                saved.writestr(path.removeprefix("/docs/"), data[path])

    kinds = {"html": "text/html", "txt": "text/plain"}
    routes = {x: answer(body=data[x], Content_Type=kinds[x.split(".")[1]]) for x in oracle.SITE}
    with Site(routes) as site, chdir(folder):
        routes["/robots.txt"] = rules(f"Sitemap: {site.url}/map.txt")
        routes["/map.txt"] = rules("\n".join(site.url + path for path in oracle.SITEMAP))
        app = make_shared_app(jobs=jobs, allow_private_urls=True)
        yield {
            "command": interfaces.Command(site.url),
            "python": interfaces.Python(site.url),
            "api": interfaces.Api(site.url, app),
            "form": interfaces.Form(site.url, app),
            "rerun": interfaces.Rerun(site.url, app),
        }
        site.shutdown()


def test_every_declared_option_is_tried():
    assert VALUES.keys() == SPECS.keys() | {"job"}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    "case",
    [x if x in QUICK else pytest.param(x, marks=pytest.mark.thorough) for x in CASES],
    ids=name_of,
)
def test_options_work_together(ways, way, case):
    ways[way].check(case)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    "cases", [REFUSED[::4], pytest.param(REFUSED, marks=pytest.mark.thorough)], ids=["some", "all"]
)
def test_a_conflict_is_refused_before_any_work_and_in_the_interfaces_words(ways, way, cases):
    for case in filter(ways[way].offers, cases):
        # On the web these two are refused as a back end and as a second kind of input.
        is_unnamed = way not in ("command", "python") and case.keys() & {"workers", "urls"}
        assert ways[way].refusal(case) or is_unnamed, case
