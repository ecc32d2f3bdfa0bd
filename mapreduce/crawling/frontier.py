"""Which page comes next, and how each was reached."""

from collections import OrderedDict, deque

from mapreduce.options import CrawlOptions


class Frontier:
    """Hands out each URL once, breadth-first or depth-first, down to the depth limit."""

    def __init__(self, options: CrawlOptions) -> None:
        self.parents: dict[str, str | None] = {}
        """For each URL in scope, the page that led to it."""
        self.redirects: dict[str, str] = {}
        self.redirected_from: dict[str, str] = {}
        """For each URL that only a redirect led to, the link that began the chain."""
        self.gates: set[str] = set()
        """The URLs that set a cookie as they redirected, or lay on a detour to one that did."""
        self._depth_first = options.order == "dfs"
        self._max_depth = options.max_depth
        self._depths: dict[str, int] = {}
        self._links: dict[str, list[str]] = {}
        self._waiting: OrderedDict[str, None] = OrderedDict()
        self._taken: set[str] = set()
        self._retried: set[str] = set()

    def __len__(self) -> int:
        return len(self._waiting)

    @property
    def too_deep(self) -> int:
        """How many URLs lie beyond the depth limit."""
        return len(self._depths) - len(self._taken) - len(self._waiting)

    def take(self) -> str:
        url, _ = self._waiting.popitem(last=self._depth_first)
        self._taken.add(url)
        return url

    def claim(self, url: str) -> None:
        """Take a URL out of its turn."""
        if url not in self._depths:
            self.start_at([url])
        self._waiting.pop(url, None)
        self._taken.add(url)

    def start_at(self, urls: list[str], sitemap: str | None = None) -> None:
        """Queue URLs at depth 0: the seeds, or the entries of a sitemap."""
        for url in map(self.end_of, reversed(urls) if self._depth_first else urls):
            self.parents.setdefault(url, sitemap)
            is_nearer = self._reach(url, 0)
            if url not in self._taken:
                self._waiting[url] = None
            elif is_nearer:
                self._spread(url)

    def add(self, page: str, links: list[str]) -> None:
        """Queue the links of a page that was read."""
        self._links[page] = links
        self._spread(page)
        if self._depth_first:
            for link in reversed(links):
                if link in self._waiting:
                    self._waiting.move_to_end(link)
                    self.parents[link] = page

    def redirect(self, url: str, target: str) -> bool:
        """Record a redirect that closes no loop. True if the caller is to fetch the target."""
        self.redirects[url] = target
        if target not in self.parents:
            self.parents[target] = self.parents[url]
            self.redirected_from[target] = self.redirected_from.get(url, url)
        is_new = target not in self._taken
        self._taken.add(target)
        self._waiting.pop(target, None)
        if self._reach(end := self.end_of(target), self._depths.get(url, 0)):
            self._spread(end)
        return is_new

    def forget_detour(self, url: str) -> None:
        """Undo the redirects from a URL, which came back to it once they had set a cookie."""
        while url in self.redirects:
            self.gates.add(url)
            self.gates.add(url := self.redirects.pop(url))
            self._taken.discard(url)
            self._depths.pop(url, None)

    def retry_turned_away(self) -> bool:
        """Queue each URL once more that led to a gate, since it was asked for without the cookie.

        Call it when no request is under way, so that the order of the answers does not matter.
        True if there were any.
        """
        turned_away = [url for url in self.redirects if self._leads_to_gate(url)]
        for url in turned_away:
            if url not in self._retried:
                self._retried.add(url)
                del self.redirects[url]
                self._taken.discard(url)
                if url in self.redirected_from:  # The link that led here is among them.
                    self._depths.pop(url, None)
                else:
                    self._depths.setdefault(url, 0)
                    self._waiting[url] = None
        return bool(self._waiting)

    def end_of(self, url: str) -> str:
        """Where a URL's redirects lead, as far as they are known."""
        while url in self.redirects:
            url = self.redirects[url]
        return url

    def _leads_to_gate(self, url: str) -> bool:
        while url in self.redirects:
            if (url := self.redirects[url]) in self.gates:
                return True
        return False

    def _spread(self, page: str) -> None:
        """Give a page's links their depth.

        A page's first path need not be its shortest, so a shorter one is passed on to its links.
        """
        step = 0 if self._max_depth is None else 1
        pages = deque([page])
        while pages:
            page = pages.popleft()
            depth = self._depths[page] + step
            for link in self._links.get(page, ()):
                if self._reach(url := self.end_of(link), depth):
                    self.parents.setdefault(url, page)
                    if url in self._taken:
                        pages.append(url)
                    elif depth <= (self._max_depth or 0):
                        self._waiting[url] = None

    def _reach(self, url: str, depth: int) -> bool:
        """Record a path to a URL. True if it is the shortest so far."""
        if url in self._depths and self._depths[url] <= depth:
            return False
        self._depths[url] = depth
        return True
