"""A case is some options with their values. This tells what follows from them."""

from mapreduce.options import GROUPS, JobOptions, specs

SPECS = {name: x for group in (*GROUPS.values(), JobOptions) for name, x in specs(group).items()}
BACKENDS = {"workers": "services", "dask": "dask"}


def source_of(case):
    if case.keys() & {"start", "root_url"}:
        return "saved"
    return "site" if case.keys() & specs(GROUPS["crawl"]).keys() else "files"


def on_site(case, site):
    """The case with the full address of each page that it names."""
    case = dict(case)
    if "urls" in case:
        case["urls"] = tuple(site + path for path in case["urls"])
    if "document_encoding" in case and source_of(case) != "files":
        saved = case.get("root_url", "http://saved.invalid/")
        folder = saved if source_of(case) == "saved" else f"{site}/docs/"
        case["document_encoding"] = tuple(folder + entry for entry in case["document_encoding"])
    return case


def has_job(case):
    return "job" in case or "no_combiner" in case


def has_postings(case):
    return "by_document" in case or "group_by" in case


def is_cut_down(case):
    """Whether Dask's reducers apply the filters, so that Python gets only the words that pass."""
    filters = case.keys() & {"top", "min_count", "ignore", "stopwords"}
    needs_all = has_postings(case) or case.keys() & {"range", "lemmas"}
    return "dask" in case and bool(filters) and not needs_all


def on_the_web(case):
    """The part of a case that a visitor may ask for."""
    offered = ("job", "metadata", *BACKENDS)
    return {name: x for name, x in case.items() if name in offered or not SPECS[name].local}
