"""Uses the installed Lexmill: a count, a dataset, a job file, the form and Help."""

import gzip
import re
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from urllib.error import URLError
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

LEXMILL = Path(sys.executable).with_name("lexmill")
TEXT = "The cat saw the 猫."
REPORT = "Total words: 5\nDistinct words: 4\n\nthe\t2\ncat\t1\nsaw\t1\n猫\t1\n"
browser = build_opener(HTTPCookieProcessor(), ProxyHandler({}))


def fetch(url):
    for _ in range(600):
        with suppress(URLError), browser.open(url) as answer:
            if answer.status == 200:
                return answer.read().decode(errors="replace")
        time.sleep(0.2)
    sys.exit(f"No answer from {url}")


Path("book.txt").write_text(TEXT, "utf-8")
count = [LEXMILL, "count", "book.txt", "--format", "report"]
assert subprocess.check_output(count).decode() == REPORT
assert b"the" not in subprocess.check_output([*count, "--stopwords", "en"])

Path("rows.jsonl.gz").write_bytes(gzip.compress(b'{"id": 1, "text": "a b"}\n{"text": "a a"}\n'))
ranges = subprocess.check_output([LEXMILL, "count", "rows.jsonl.gz", "--range"], text=True)
assert ranges.split() == ["a", "3", "2", "b", "1", "1"], ranges

Path("job.py").write_text("def mapper(name, line):\n    yield name, len(line)\n")
assert subprocess.check_output([LEXMILL, "run", "job.py", "book.txt"]).split() == [
    b"book.txt",
    b"18",
]

with socket.create_server(("127.0.0.1", 0)) as probe:
    port = probe.getsockname()[1]
root = f"http://127.0.0.1:{port}"
with subprocess.Popen([LEXMILL, "serve", "--port", str(port), "--data-dir", "data"]) as server:
    try:
        token = re.search(r'name="csrf_token"[^>]*value="([^"]+)"', fetch(root))[1]
        form = urlencode({"csrf_token": token, "text": TEXT, "n": 2}).encode()
        job = browser.open(root, form).url
        assert fetch(f"{job}/FileForOutput.txt") == REPORT
        assets = re.findall(r'(?:src|href)="(/[^"]+\.(?:js|css)[^"]*)"', fetch(job))
        assert assets
        assert all(fetch(root + asset) for asset in assets)
        assert 'href="getting-started"' in fetch(f"{root}/help/")
        assert "Getting started" in fetch(f"{root}/help/getting-started")
        assert "def mapper" in fetch(f"{root}/help/mapreduce/jobs/word_count.py")
    finally:
        server.terminate()
print("The installed Lexmill did the main job.")
