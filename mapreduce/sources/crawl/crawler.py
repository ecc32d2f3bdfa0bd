"""The crawl's loop: hand out URLs, take back visits, follow their links, until a rule stops it."""

import sys
from collections import deque
from dataclasses import dataclass, field
from time import perf_counter

from mapreduce.documents import Document
from mapreduce.options import Options
from mapreduce.progress import Progress
from mapreduce.settings import Settings
from mapreduce.sources.crawl import keywords
from mapreduce.sources.crawl.findings import Findings
from mapreduce.sources.crawl.frontier import Frontier
from mapreduce.sources.crawl.report import CrawlReport
from mapreduce.sources.crawl.robots import MAX_REDIRECTS
from mapreduce.sources.crawl.site import Site
from mapreduce.sources.crawl.stop import Tally, stop_reason
from mapreduce.sources.crawl.urls import INVALID, folder_of, is_web
from mapreduce.sources.crawl.visit import Visit
from mapreduce.sources.crawl.visitor import Visitor

TICK_SECONDS = 0.02
PATIENCE_SECONDS = 0.5
"""How long one slow page may hold back the links of later pages while threads stand idle."""


@dataclass(eq=False)
class Turn:
    """One link on its way through its redirects."""

    began: float = field(default_factory=perf_counter)
    redirects: int = 0
    over: bool = False
    visit: Visit | None = None


class Crawler:
    """Runs on the caller's thread, the only one to touch the frontier and the findings.

    Visits are entered in the order that they were handed out, not as they finish. A breadth-first
    crawl thus takes the same pages in the same order on any number of threads.
    """

    def __init__(self, site: Site, visitor: Visitor, options: Options, settings: Settings) -> None:
        self._notes = keywords.notes_on(options)
        if visitor.threads < (options.engine.n or 0):
            self._notes.append(f"The web app crawls on at most {visitor.threads} threads.")
        self._site = site
        self._visitor = visitor
        self._options = options.crawl
        self._settings = settings
        self._frontier = Frontier(site.seed, options.crawl)
        self._findings = Findings(site.seed, self._frontier)
        self._turns: deque[Turn] = deque()
        self._under_way: dict[str, Turn] = {}
        self._admitted: dict[str, bool] = {}
        self._link_characters = 0
        self._move_scope(site.seed)

    def run(self, progress: Progress) -> tuple[list[Document], CrawlReport]:
        try:
            reason = self._loop(progress)
        except KeyboardInterrupt:
            reason = "cancelled"
        finally:
            self._visitor.stop()
        for visit in self._visitor.finished(0):
            if visit.kind != "redirect":
                self._arrive(visit)
        self._enter_turns(in_order=False)
        progress.cancelled.clear()  # The pages so far are still to be counted.
        return self._findings.documents(), self._report(reason)

    def _loop(self, progress: Progress) -> str:
        progress.begin("Crawling", unit="pages")
        self._visitor.load_kernel()
        while self._frontier or self._turns:
            if reason := self._stop_reason(progress.cancelled.is_set()):
                return reason
            self._hand_out()
            self._show(progress)
            for visit in self._visitor.finished(TICK_SECONDS):
                self._arrive(visit)
            self._enter_turns(in_order=self._options.order == "bfs" and not self._is_held_up())
        return "finished"

    def _stop_reason(self, cancelled: bool = False) -> str | None:
        tally = Tally(
            len(self._findings.visits),
            self._findings.words,
            self._visitor.requester.seconds,
            self._findings.text_bytes,
            self._link_characters,
            cancelled,
            self._visitor.requester.unwelcome,
        )
        return stop_reason(tally, self._options, self._settings)

    def _hand_out(self) -> None:
        # URLs in reserve keep the threads busy, but commit the crawl to pages it may not want next.
        reserve = self._options.order == "bfs" and not self._options.max_words
        while (
            self._frontier
            and len(self._under_way) < self._visitor.threads * (4 if reserve else 1)
            and len(self._findings.visits) + len(self._turns) < self._options.max_pages
        ):
            self._turns.append(Turn())
            self._start(self._frontier.take(), self._turns[-1])

    def _start(self, url: str, turn: Turn) -> None:
        self._under_way[url] = turn
        self._visitor.start(url, self._seed_folder)

    def _arrive(self, visit: Visit) -> None:
        turn = self._under_way.pop(visit.url)
        if visit.kind == "redirect":
            turn.over = not self._follow(visit.url, visit.detail, turn)
        else:
            turn.visit, turn.over = visit, True

    def _follow(self, url: str, target: str, turn: Turn) -> bool:
        """Deal with a redirect. True if the turn goes on with its target."""
        turn.redirects += 1
        if self._frontier.end_of(target) == url:
            self._findings.add_loop(url, "redirect loop")
            return False
        if turn.redirects > MAX_REDIRECTS:
            self._findings.add_loop(url, f"more than {MAX_REDIRECTS} redirects")
            return False
        if not is_web(target):
            self._findings.add_loop(url, f"refused: a redirect to {target}, not to http or https")
            return False
        if url == self._final_url:
            self._move_scope(target)
        if target not in self._scope:
            reason = f"out of scope (redirected from {url})"
            self._findings.add_miss("external", target, reason, self._frontier.parents[url])
            return False
        if is_new := self._frontier.redirect(url, target):
            self._start(target, turn)
        return is_new

    def _move_scope(self, url: str) -> None:
        self._final_url = url
        self._seed_folder = folder_of(url)
        self._scope = self._site.scope(url, self._options.scope)

    def _is_held_up(self) -> bool:
        idle = not self._frontier and len(self._under_way) < self._visitor.threads
        return idle and perf_counter() - self._turns[0].began > PATIENCE_SECONDS

    def _enter_turns(self, in_order: bool) -> None:
        """Move finished turns to the findings, up to the word limit."""
        unfinished = []
        while self._turns and (self._turns[0].over or not in_order):
            if self._stop_reason() == "max-words":
                break
            turn = self._turns.popleft()
            if not turn.over:
                unfinished.append(turn)
            elif turn.visit:
                self._enter(turn.visit)
        self._turns.extendleft(reversed(unfinished))

    def _enter(self, visit: Visit) -> None:
        if visit.kind != "page":
            parent = self._frontier.parents[visit.url]
            self._findings.add_miss(visit.kind, visit.url, visit.detail, parent)
            return
        # Thousands of pages have the same links, so they share one string for each.
        links = [sys.intern(link) for link in self._scope.spell(visit.links)]
        self._findings.add_page(visit._replace(links=links))
        if not visit.nofollow:
            self._frontier.add(visit.url, [link for link in links if self._admit(link, visit.url)])

    def _admit(self, link: str, page: str) -> bool:
        """Whether a link is to be followed. If not, the first page to have it gets it logged."""
        if link not in self._admitted:
            self._link_characters += len(link)
            miss = self._objection(link)
            if miss:
                self._findings.add_miss(miss[0], link, miss[1], page)
            self._admitted[link] = not miss
        return self._admitted[link]

    def _objection(self, link: str) -> tuple[str, str] | None:
        if link.startswith(INVALID):
            return "error", "not a legal URL, or too long"
        if link not in self._scope:
            return "external", "out of scope" if is_web(link) else "not http or https"
        if bar := self._visitor.bar(link, self._seed_folder):
            return "disallowed", bar.reason
        return None

    def _show(self, progress: Progress) -> None:
        read, waiting = len(self._findings.visits), len(self._frontier) + len(self._turns)
        progress.done, progress.total = read, min(read + waiting, self._options.max_pages)
        progress.detail = f"{waiting:,} waiting, {len(self._findings.misses['error']):,} failed"
        if delay := self._visitor.requester.delay:
            progress.detail += f", one request every {delay:g} s"

    def _report(self, reason: str) -> CrawlReport:
        findings, requester = self._findings, self._visitor.requester
        host = self._site.scope(self._final_url, "host")
        notes = [*findings.notes(self._final_url, host), *self._notes]
        if requester.delay > self._options.delay:
            notes.append(f"robots.txt asks for {requester.delay:g} s between requests.")
        if resumed := len(self._visitor.journal.earlier):
            notes.append(
                f"{resumed:,} address(es) were fetched before an interruption, and not again."
                " The times and the timeline cover only the rest."
            )
        return CrawlReport(
            seed=self._site.seed,
            final_url=self._final_url,
            live=self._site.live,
            stop_reason=reason,
            waiting=len(self._frontier) + len(self._turns),
            threads=self._visitor.threads,
            wall_seconds=requester.seconds,
            pages=findings.pages(),
            skipped=findings.skipped(),
            redirects=self._frontier.redirects,
            requests=requester.requests,
            notes=notes,
            if_no_words=f"No words were found, because {findings.why_no_words()}.",
            **findings.listed_misses(),  # type: ignore[arg-type]
        )
