"""Takes a case through each interface, as a user would."""

import json
import re
from io import BytesIO
from pathlib import Path

import pytest
from click.testing import CliRunner

import mapreduce
from mapreduce.cli import lexmill
from mapreduce.options.wording import flag
from mapreduce.progress import Progress
from tests.options.cases import (
    BACKENDS,
    SPECS,
    has_job,
    is_cut_down,
    on_site,
    on_the_web,
    source_of,
)
from tests.options.checks import (
    check_combiner,
    check_keywords,
    check_neighbours,
    check_queries,
    check_views,
    check_words,
)
from tests.options.oracle import FILES, VALUES, Oracle
from tests.web.pages.reading import Page, number
from tests.web_support import User, job_id_in, until

FLAG = r"(?<![\w-])--[a-z]"
BACKTICKED = rf"`({'|'.join(VALUES)})\b"


class Local:
    """What the command and Python share. Both run in the corpus's folder."""

    def __init__(self, site):
        self.site = site

    def offers(self, case):
        return True

    def sources(self, case):
        sites = {"site": [f"{self.site}/docs/index.html"], "saved": ["saved.zip"]}
        return sites.get(source_of(case), list(FILES))

    def options(self, case):
        options = on_site(case, self.site)
        if has_job(case):
            options["job"] = {"whales": "whales.py"}.get(case.get("job"), "word_count")
        return options

    def check(self, case):
        oracle = Oracle(case, source_of(case))
        if has_job(case):
            pairs, counters = self.run(case)
            assert pairs == oracle.pairs()
            check_combiner(counters, {"job": "word_count"} | case)
        else:
            self.check_count(case, oracle)


class Python(Local):
    def call(self, function, case, *first, **more):
        options, sources = self.options(case) | more, self.sources(case)
        if source_of(case) == "saved":
            sources = [mapreduce.crawling.Seed(Path(sources[0]))]
        if function is mapreduce.run:
            first = [options.pop("job")]
        return function(*first, sources, **options)

    def run(self, case):
        result = self.call(mapreduce.run, case)
        return dict(result), result.counters

    def check_count(self, case, oracle):
        result = self.call(mapreduce.count, case)
        assert result.total_words == oracle.counts.total()
        if is_cut_down(case):
            check_words(list(result.table("words")), oracle)
            assert result.distinct_words == len(oracle.counts)
            with pytest.raises(mapreduce.LexmillError, match="cut down on the workers"):
                result.table("zipf")
        else:
            check_views(lambda view: list(result.table(view)), oracle)
        told = [*result.notes, *(document.reason or "" for document in result.documents)]
        assert not re.search(FLAG, " ".join(told))

        def rows_of(view, query):
            return self.call(mapreduce.concordance, case, query, table=view, sort=None)

        # Each of these counts again, which is slow in other processes. The API asks for them all.
        check_queries(rows_of, oracle, ["lines"])

    def refusal(self, case):
        progress = Progress()
        with pytest.raises(mapreduce.OptionError) as refused:
            self.call(mapreduce.run if has_job(case) else mapreduce.count, case, progress=progress)
        assert not progress.done
        assert not re.search(FLAG, str(refused.value))
        return {name for name in case if f"`{name}" in str(refused.value)}


class Command(Local):
    def invoke(self, command, case, *more):
        options, sources = self.options(case), self.sources(case)
        words = [command, *([options.pop("job")] if command == "run" else []), *more, *sources]
        for name, value in options.items():
            if SPECS[name].metavar == "FILE":
                Path(f"{name}.list").write_text("\n".join(value))
                value = f"{name}.list"
            for each in value if isinstance(value, tuple) else [value]:
                words += [flag(name)] if each is True else [flag(name), str(each)]
        done = CliRunner().invoke(lexmill, [*words, "--format", "json"], catch_exceptions=False)
        assert not re.search(BACKTICKED, done.stderr)
        return done

    def json(self, *arguments):
        done = self.invoke(*arguments)
        assert done.exit_code == 0, done.stderr
        return json.loads(done.stdout)

    def run(self, case):
        answer = self.json("run", case)
        return dict(answer["pairs"]), answer["counters"]

    def check(self, case):
        # Only `crawl` takes a saved site, and Python has run those cases through the same code.
        if source_of(case) != "saved":
            super().check(case)

    def check_count(self, case, oracle):
        def rows_of(view):
            return list(self.json("count", case, "--table", view).values())[-1]

        if case.keys() & BACKENDS.keys() or case.get("on") == "processes":
            check_words(rows_of("words"), oracle)
            return
        check_views(rows_of, oracle)
        taken = {option.name for option in lexmill.get_command(None, "concordance").params}
        case = {name: value for name, value in case.items() if name in taken - {"sort"}}
        check_queries(
            lambda view, query: self.json("concordance", case, query)[view], oracle, ["lines"]
        )

    def refusal(self, case):
        done = self.invoke("run" if has_job(case) else "count", case)
        assert (done.exit_code, done.stdout) == (2, "")
        return {name for name in case if flag(name) in done.stderr}


class Web:
    """What the API, the form and Rerun share."""

    def __init__(self, site, app):
        self.site, self.user = site, User(app)
        self.table = app.extensions["jobs"]

    def inputs(self, case):
        def upload(name):
            return BytesIO(Path(name).read_bytes()), name

        inputs = {
            "files": {"files": list(map(upload, FILES))},
            "site": {"url": f"{self.site}/docs/index.html"},
            "saved": {"site": upload("saved.zip")},
        }[source_of(case)]
        return inputs | ({"metadata": upload(case["metadata"])} if "metadata" in case else {})

    def fields(self, case):
        fields = {}
        for name, value in on_site(case, self.site).items():
            if name in BACKENDS:
                fields["backend"] = BACKENDS[name]
            elif name != "metadata":
                fields[name.rstrip("_")] = "\n".join(value) if isinstance(value, tuple) else value
        return fields

    def offers(self, case):
        return on_the_web(case) == case and not BACKENDS.keys() <= case.keys()

    def answer(self, address, arguments):
        """Ask again for as long as a runner is searching, as the page itself does."""

        def answered():
            answer = self.user.get(address, query_string=arguments)
            return None if answer.status_code == 202 else answer

        return until(answered, address)

    def finished(self, job_id):
        job = self.user.wait(job_id)
        assert job.state == "done", job.error
        self.table.cancel(job, "timing")
        return job

    def check(self, case):
        case = on_the_web(case)
        job = self.finished(self.started(self.send(case)))
        oracle = Oracle(case, source_of(case))
        if has_job(case):
            pairs = self.user.get(f"/api/jobs/{job.id}/pairs?limit=1000").json["pairs"]
            assert {pair["key"]: json.loads(pair["value"]) for pair in pairs} == oracle.pairs()
            check_combiner(job.trace.counters, {"job": "word_count"} | case)
        assert job.backend == self.fields(case).get("backend", "threads")
        self.check_job(job, oracle)
        self.table.delete(job)

    def refusal(self, case):
        self.prepare(case)
        before = set(self.table.folder.jobs.iterdir())
        answer = self.send(case)
        assert answer.status_code == 400
        assert set(self.table.folder.jobs.iterdir()) <= before
        return self.named(answer, case)

    def prepare(self, case):
        """Do what must be done before the case can be sent."""


class Api(Web):
    def send(self, case):
        return self.user.client.post("/api/jobs", data=self.inputs(case) | self.fields(case))

    def started(self, answer):
        assert answer.status_code == 202, answer.text
        return answer.json["id"]

    def check_job(self, job, oracle):
        def rows_of(view, word=None, **more):
            address = {"lines": "concordance", "documents": "by-document"}.get(view, view)
            arguments = {"limit": 1000} | ({"word": word} if word else {}) | more
            answer = self.answer(f"/api/jobs/{job.id}/{address}", arguments)
            assert answer.status_code == 200, answer.text
            tables = [x for name, x in answer.json.items() if isinstance(x, list)]
            return next((x for x in tables if x and isinstance(x[0], dict)), [])

        check_views(rows_of, oracle)
        check_queries(rows_of, oracle)
        check_neighbours(rows_of, oracle)
        check_keywords(rows_of, oracle)

    def named(self, answer, case):
        assert not re.search(FLAG, answer.json["message"])
        return {name for name in case if f"`{name}" in answer.json["message"]}


class Form(Web):
    def offers(self, case):
        return super().offers(case) and "by_document" not in case

    def address(self, case):
        return "/"

    def send(self, case):
        """Fill the page's own controls in, as a browser sends them."""
        address = self.address(case)
        page = Page(self.user.get(address))
        values = page.fields() | self.inputs(case)
        # The form has no box for this, since the server does it whenever there are several.
        fields = {name: x for name, x in self.fields(case).items() if name != "by_document"}
        for name, value in fields.items():
            box = page.tree.css_first(f"[name={name}][type=checkbox]")
            values[name] = (box.attributes["value"] or "") if box else value
        values["csrf_token"] = page.tree.css_first("#csrf_token").attributes["value"]
        return self.user.client.post(address, data=values, content_type="multipart/form-data")

    def started(self, answer):
        assert answer.status_code == 303, Page(answer, answer.status_code).text("#problem")
        return job_id_in(answer.location)

    def page(self, job, path="", **arguments):
        page = Page(self.answer(f"/jobs/{job.id}{path}", arguments))
        assert not re.search(f"{FLAG}|{BACKTICKED}", page.text())
        return page

    def check_counts_page(self, job, oracle):
        page = self.page(job)
        shown = {" ".join(word.split()): count for word, count in oracle.shown()}
        counts = [row[2] for row in page.rows("Word counts") + page.rows("Phrase counts")]
        words = page.texts('[aria-label$=" counts"] tbody tr > :nth-child(2) > a')
        assert len(words) == min(len(shown), 25)
        assert [shown[word] for word in words] == list(map(number, counts))

    def check_job(self, job, oracle):
        self.check_counts_page(job, oracle)
        for path in ("/documents", "/timing", "/explore"):
            self.page(job, path)
        # A job of the user's own is followed by its keys, which need not be words.
        keys = list(oracle.pairs().items()) if job.program == "whales" else oracle.shown()
        for word, count in keys[:1]:
            page = self.page(job, "/how", follow=word)
            followed = page.texts(".forms .count") or page.texts(".journey mark")
            assert page.texts(".journey mark")
            assert sum(map(number, followed)) == count

    def named(self, answer, case):
        problem = Page(answer, 400).text("#problem")
        assert not re.search(f"{FLAG}|{BACKTICKED}", problem)
        labels = {name: SPECS[name].label for name in case.keys() & SPECS.keys()}
        return {name for name, label in labels.items() if label in problem}


class Rerun(Form):
    """Starts from a job with no options. The new job's own Rerun form must then hold them all."""

    def __init__(self, site, app):
        super().__init__(site, app)
        self.plain = {}

    def prepare(self, case):
        if (source := source_of(case)) not in self.plain:
            inputs = super().inputs({"site": {"delay": 0}, "saved": {"start": 0}}.get(source, {}))
            values = {"csrf_token": self.token()} | inputs
            answer = self.user.client.post("/", data=values, content_type="multipart/form-data")
            self.plain[source] = self.finished(self.started(answer))

    def token(self):
        return Page(self.user.get("/")).tree.css_first("#csrf_token").attributes["value"]

    def address(self, case):
        self.prepare(case)
        return f"/jobs/{self.plain[source_of(case)].id}/rerun"

    def inputs(self, case):
        return {name: x for name, x in super().inputs(case).items() if name == "metadata"}

    def check_job(self, job, oracle):
        self.check_counts_page(job, oracle)
        values = self.page(job, "/rerun").fields()
        again = self.user.job(self.started(self.user.post(f"/jobs/{job.id}/rerun", **values)))
        for name in ("options", "inputs", "program", "no_combiner", "backend"):
            assert getattr(again, name) == getattr(job, name)
        self.table.delete(again)
