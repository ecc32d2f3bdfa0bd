"""The crawl's loop: hand out URLs, take back visits, follow their links, until a rule stops it."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from time import perf_counter

from mapreduce.context import Context
from mapreduce.crawling import keywords
from mapreduce.crawling.links import LinkFollower
from mapreduce.crawling.reading import Visit
from mapreduce.crawling.report import CrawlReport
from mapreduce.crawling.robots import MAX_REDIRECTS
from mapreduce.crawling.site import Site
from mapreduce.crawling.urls import is_web
from mapreduce.crawling.visitor import Visitor
from mapreduce.documents import Document
from mapreduce.printable import plural

TICK_SECONDS = 0.02
PATIENCE_SECONDS = 0.5
"""How long one slow page may hold back the links of later pages while threads stand idle."""
MAX_SITEMAPS = 10_000


@dataclass(eq=False)
class RedirectChain:
    """One link on its way through its redirects."""

    first: str
    cookies: int
    """How many responses had set cookies at its start. A loop is tried again only after more."""
    addresses: list[str] = field(default_factory=list)
    began: float = field(default_factory=perf_counter)
    over: bool = False
    visit: Visit | None = None


class Crawler:
    """Runs on the caller's thread, the only one to touch the frontier and the findings.

    Visits are entered in the order that they were handed out, not as they finish. A breadth-first
    crawl thus takes the same pages in the same order on any number of threads.
    """

    def __init__(self, site: Site, visitor: Visitor, context: Context) -> None:
        self._keyword_notes = keywords.notes_on(context.options)
        self._site = site
        self._visitor = visitor
        self._context = context
        self._options = context.options.crawl
        self._links = LinkFollower(site, visitor.robots, context.options)
        self._frontier, self._findings = self._links.frontier, self._links.findings
        self._chains: deque[RedirectChain] = deque()
        self._under_way: dict[str, RedirectChain] = {}
        self._cookies = 0

    def run(self) -> tuple[list[Document], CrawlReport]:
        try:
            reason = self._loop()
        except KeyboardInterrupt:
            reason = "cancelled"
        finally:
            self._visitor.stop()
        for visit in self._visitor.finished(0):
            if visit.kind != "redirect":
                self._arrive(visit)
        self._enter_chains(in_order=False)
        if reason in ("cancelled", "timeout"):
            self._enter_journal()
        self._findings.find_near_duplicates()
        if reason == "cancelled" and not self._context.progress.enough.is_set():
            self._context.progress.cancelled.clear()  # The pages so far are still to be counted.
        return self._findings.documents(), self._report(reason)

    def _loop(self) -> str:
        self._context.progress.begin("Crawling", unit="pages")
        self._visitor.load_kernel()
        while self._frontier or self._chains or self._frontier.retry_turned_away():
            if reason := self._stop_reason():
                return reason
            self._hand_out()
            self._show()
            for visit in self._visitor.finished(TICK_SECONDS):
                self._arrive(visit)
            # A seed's redirects move the scope, so no link is judged while one is under way.
            if not any(
                chain.first in self._links.scope.seeds for chain in self._under_way.values()
            ):
                self._enter_chains(self._options.order == "bfs" and not self._is_held_up())
        return "too-large" if self._links.resolver.is_full else "finished"

    def _stop_reason(self) -> str | None:
        """The first rule that applies, or None to go on. `report.STOP_REASONS` words each."""
        options, progress = self._options, self._context.progress
        requester = self._visitor.requester
        rules = {
            "cancelled": progress.enough.is_set() or progress.cancelled.is_set(),
            "max-words": self._has_enough_words(),
            "max-pages": len(self._findings.visits) >= options.max_pages,
            "timeout": options.timeout_ms and requester.seconds * 1000 >= options.timeout_ms,
            "asked-to-wait": requester.unwelcome,
            "too-large": self._findings.text_bytes > self._context.settings.max_unpacked
            or self._links.resolver.is_full
            or len(self._findings.sitemaps) > MAX_SITEMAPS,
        }
        return next((reason for reason, applies in rules.items() if applies), None)

    def _has_enough_words(self) -> bool:
        if not (limit := self._options.max_words) or self._findings.words < limit:
            return False
        self._findings.find_near_duplicates()
        return self._findings.words >= limit

    def _hand_out(self) -> None:
        # URLs in reserve keep the threads busy, but commit the crawl to pages it may not want next.
        reserve = self._options.order == "bfs" and not self._options.max_words
        while (
            self._frontier
            and len(self._under_way) < self._visitor.threads * (4 if reserve else 1)
            and len(self._findings.visits) + len(self._chains) < self._options.max_pages
        ):
            url = self._frontier.take()
            self._chains.append(RedirectChain(url, self._cookies))
            self._start(url, self._links.named.get(url, url), self._chains[-1])

    def _start(self, url: str, address: str, chain: RedirectChain) -> None:
        self._under_way[url] = chain
        chain.addresses.append(address)
        role = self._links.role_of(chain.first)
        self._visitor.start(url, address, role, self._links.scope.folders)

    def _arrive(self, visit: Visit) -> None:
        chain = self._under_way.pop(visit.url)
        self._cookies += visit.sets_cookie
        if visit.kind == "redirect":
            if visit.sets_cookie:
                self._frontier.gates.add(visit.url)
            chain.over = not self._follow(visit.url, visit.detail, chain)
        elif visit.reloads and visit.sets_cookie and len(chain.addresses) == 1:
            self._start(visit.url, visit.url, chain)  # It was a test for cookies.
        else:
            chain.visit, chain.over = visit, True
            self._links.resolver.size += len(visit.hrefs)
            if visit.kind in ("sitemap", "index") and chain.first in self._links.scope.seeds:
                self._links.scope.drop(chain.first)

    def _follow(self, url: str, address: str, chain: RedirectChain) -> bool:
        """Deal with a redirect. True if the chain goes on with its target."""
        target = self._site.page_of(address)
        comes_back = self._frontier.end_of(target) == url
        # A site that gave us a cookie or a session's id may answer differently now.
        is_new_id = target == url and address not in chain.addresses
        if comes_back and not (is_new_id or self._cookies > chain.cookies):
            problem = "redirect loop"
        elif len(chain.addresses) > MAX_REDIRECTS:
            circles = comes_back or address in chain.addresses
            problem = "redirect loop" if circles else f"more than {MAX_REDIRECTS} redirects"
        elif not is_web(target):
            problem = f"refused: a redirect to {target}, not to http or https"
        elif not self._links.allows_redirect(chain.first, url, target):
            return False
        else:
            if comes_back:
                self._frontier.forget_detour(target)
                chain.cookies = self._cookies
            if goes_on := comes_back or self._frontier.redirect(url, target):
                self._start(target, address, chain)
            return goes_on
        self._findings.add_loop(map(self._site.page_of, chain.addresses), problem)
        return False

    def _is_held_up(self) -> bool:
        idle = not self._frontier and len(self._under_way) < self._visitor.threads
        return idle and perf_counter() - self._chains[0].began > PATIENCE_SECONDS

    def _enter_chains(self, in_order: bool) -> None:
        """Move finished chains to the findings, up to the word limit."""
        unfinished = []
        while self._chains and (self._chains[0].over or not in_order):
            if self._has_enough_words():
                break
            if (chain := self._chains.popleft()).over:
                self._links.resolver.size -= len(chain.visit.hrefs) if chain.visit else 0
                self._links.enter(chain.first, chain.visit)
            else:
                unfinished.append(chain)
        self._chains.extendleft(reversed(unfinished))

    def _enter_journal(self) -> None:
        """Keep the pages from before an interruption that this run did not get back to."""
        earlier = self._visitor.journal.earlier
        self._chains = deque(chain for chain in self._chains if chain.first not in earlier)
        for url, visit in earlier.items():
            if url in self._findings.visits or self._has_enough_words():
                continue
            self._frontier.claim(url)
            if visit.kind != "redirect":
                self._links.enter(url, visit)
            elif (
                is_web(target := self._site.page_of(visit.detail))
                and self._frontier.end_of(target) != url
                and self._links.allows_redirect(url, url, target)
            ):
                self._frontier.redirect(url, target)

    @property
    def _waiting(self) -> int:
        return len(self._frontier) + len(self._chains) + len(self._links.unread_sitemaps)

    def _show(self) -> None:
        progress, read = self._context.progress, len(self._findings.visits)
        progress.done, progress.total = read, min(read + self._waiting, self._options.max_pages)
        figures = f"{self._waiting:,} waiting, {len(self._findings.misses['error']):,} failed"
        progress.detail = ", ".join(filter(None, [self._visitor.requester.status(), figures]))

    def _notes(self) -> Iterator[str]:
        yield from self._findings.notes(self._links.scope.seeds)
        yield from (*self._keyword_notes, *self._visitor.notes, *self._visitor.requester.notes())
        if self._options.sitemap and not (self._links.sitemaps or self._findings.sitemaps):
            yield "No sitemap was read, because no seed's robots.txt names one."
        if self._site.live and (self._options.start or self._options.root_url):
            yield "A start page and a root URL are for saved sites, so they had no effect."
        if resumed := len(self._visitor.journal.earlier):
            yield (
                f"The crawl kept {plural(resumed, 'address')} from before an interruption."
                " The times and the timeline cover only the rest."
            )

    def _report(self, reason: str) -> CrawlReport:
        findings, requester = self._findings, self._visitor.requester
        cause = findings.why_no_words()
        if not findings.visits and reason == "asked-to-wait":
            reason, cause = "failed", "the site asks for too long a wait between requests"
        elif (
            not findings.visits and reason == "finished" and any(findings.listed_misses().values())
        ):
            reason = "failed"
        opening = "" if reason == "failed" else "no words were found, because "
        why = f"{opening}{cause.rstrip('.')}."
        seed = [*self._site.seeds, *self._site.listed][0]
        return CrawlReport(
            seed=seed,
            seeds=list(self._site.seeds),
            final_url=self._frontier.end_of(self._site.page_of(seed)),
            live=self._site.live,
            stop_reason=reason,
            waiting=self._waiting,
            threads=self._visitor.threads,
            wall_seconds=requester.seconds,
            pages=findings.pages(),
            skipped=findings.skipped(),
            duplicates=findings.duplicates.originals(),
            attachments=findings.attachments(),
            sitemaps=findings.sitemaps,
            redirects=self._frontier.redirects,
            requests=requester.requests,
            notes=list(self._notes()),
            if_no_words=why[0].upper() + why[1:],
            **findings.listed_misses(),  # type: ignore[arg-type]
        )
