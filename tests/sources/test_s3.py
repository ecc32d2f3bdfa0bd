"""Objects on a real S3 server on loopback, read by threads and by Dask's workers."""

import gzip
import os
import re
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from urllib.parse import parse_qsl

import boto3
import pytest
from distributed import Client
from moto.server import create_backend_app
from werkzeug.serving import make_server

import mapreduce
from mapreduce.context import Context
from mapreduce.errors import InputError, PassingError
from mapreduce.readers.parsed import CHANGED, UnreadableError
from mapreduce.sources import s3
from mapreduce.sources.files import list_inputs, read_files
from tests.backends import processes
from tests.readers.making import FRENCH, bag, docx, run, zipped
from tests.readers.test_records import as_csv, as_jsonl, as_parquet
from tests.sources.test_datasets import FEW, MANY, words_of

SECRET = "a-secret-of-the-test"
OBJECTS = {
    "rows/part-0.jsonl.gz": gzip.compress(as_jsonl(MANY[:6000]).encode()),
    "rows/part-1.jsonl.gz": gzip.compress(as_jsonl(MANY[6000:]).encode()),
    "rows/_SUCCESS": b"",
    "rows/old/part-0.jsonl.gz": gzip.compress(as_jsonl(FEW).encode()),
    "big/a.csv": as_csv(MANY).encode(),
    "big/a.parquet": as_parquet(MANY),
    "big/a b.txt": (FRENCH * 9000).encode(),
    "odd/report[1].txt": b"bracket",
    "odd/report1.txt": b"plain",
    "wide/b-1/c/a.txt": b"near",
    "wide/other/c/a.txt": b"far",
    "packed.zip": zipped({"a.docx": docx(f"<w:p>{run('red')}</w:p>"), "b": FRENCH * 900}, 0),
}


@dataclass
class Store:
    """Stands before the server, to see who asks for what and to make trouble."""

    app: object
    requests: list = field(default_factory=list)
    trouble: object = None
    closed: object = None
    """Says whether a reader is refused a path."""
    listed: list = field(default_factory=list)

    def __call__(self, environ, respond):
        signed = re.search(r"Credential=(\w+)", environ.get("HTTP_AUTHORIZATION", ""))
        is_listing = "list-type" in environ["QUERY_STRING"]
        is_read = environ["REQUEST_METHOD"] == "GET" and not is_listing
        self.requests.append(
            (signed and signed[1], "list" if is_listing else environ["REQUEST_METHOD"])
        )
        if self.closed and self.closed(signed[1], environ["PATH_INFO"]):
            respond("403 Forbidden", [("Content-Length", "0")])
            return []
        if is_listing:
            self.listed.append(dict(parse_qsl(environ["QUERY_STRING"])))
        if is_read and self.trouble and (status := self.trouble(signed[1])):
            respond(status, [("Content-Length", "0")])
            return []
        return self.app(environ, respond)


@pytest.fixture(scope="module")
def served():
    store = Store(create_backend_app("s3"))
    server = make_server("127.0.0.1", 0, store, threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        for name, value in {
            "ENDPOINT_URL": f"http://127.0.0.1:{server.port}",
            "ACCESS_KEY_ID": "coordinator",
            "SECRET_ACCESS_KEY": SECRET,
            "DEFAULT_REGION": "us-east-1",
            "EC2_METADATA_DISABLED": "true",
            "CONFIG_FILE": os.devnull,
            "SHARED_CREDENTIALS_FILE": os.devnull,
        }.items():
            patch.setenv(f"AWS_{name}", value)
        client = boto3.client("s3")
        client.create_bucket(Bucket="mill")
        for key, data in OBJECTS.items():
            client.put_object(Bucket="mill", Key=key, Body=data)
        yield store
    server.shutdown()


@pytest.fixture
def store(served):
    served.trouble = served.closed = None
    served.requests.clear()
    served.listed.clear()
    return served


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("rows/part-0.jsonl.gz", words_of(MANY[:6000])),
        ("rows/", words_of(MANY + FEW)),
        ("rows/part-", words_of(MANY)),
        ("rows/*.gz", words_of(MANY)),
        ("**/part-[!1].jsonl.g?", words_of(MANY[:6000] + FEW)),
        ("big/a.csv", words_of(MANY)),
        ("big/a.parquet", words_of(MANY)),
        ("big/a b.txt", bag(FRENCH * 9000)),
        ("odd/report[1].txt", {"bracket": 1}),
        ("odd/report[12].txt", {"plain": 1}),
        ("w*/b-*/c/*", {"near": 1}),
        ("packed.zip", bag("red " + FRENCH * 900)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_key_a_prefix_or_a_glob_is_counted(store, source, expected):
    result = mapreduce.count(f"s3://mill/{source}", n=3)
    assert (dict(result), result.partial) == (expected, False)
    if source.startswith("big"):
        assert all(task.words for task in result.trace.maps)


def put(key, data, **more):
    boto3.client("s3").put_object(Bucket="mill", Key=key, Body=data, **more)


def test_a_glob_lists_only_the_folders_that_match(store):
    mapreduce.count("s3://mill/wide/b-*/c/*")
    listings = [x for x in store.listed if x.get("max-keys") != "1"]
    assert [(x["prefix"], x["delimiter"]) for x in listings] == [
        ("wide/", "/"),
        ("wide/b-1/c/", "/"),
    ]


def test_an_object_that_cannot_be_read_costs_only_itself(store):
    put("mixed/a//b.txt", b"lost")
    put("mixed/cold-large.txt", b"lost " * 1000, StorageClass="GLACIER")
    put("mixed/cold.txt", b"lost", StorageClass="GLACIER")
    put("mixed/warm.txt", b"found")
    result = mapreduce.count("s3://mill/mixed/")
    assert (dict(result), result.partial) == ({"found": 1}, True)
    doubled, large, small, _ = (each.reason for each in result.documents)
    assert "//" in doubled
    assert "Glacier" in small
    assert re.search("Glacier|refused", large)  # Arrow does not always pass on what S3 said.


def test_an_object_that_is_replaced_in_mid_read_is_not_read_as_a_mixture(store):
    put("changing.txt", b"old " * 500_000)
    [file] = s3.listed("s3://mill/changing.txt")
    with s3.open_object(file, 0, None) as stream:
        stream.read(4)
        put("changing.txt", b"new " * 500_000)
        with pytest.raises(UnreadableError) as error:
            stream.read()
    assert error.value.reason == CHANGED


@pytest.mark.parametrize(
    ("said", "kind", "expected"),
    [
        ("Bucket 'mil' not found", UnreadableError, "no such bucket"),
        (
            "When reading information for key 'email_signature_EXPIRED.txt' in bucket 'mill':"
            " AWS Error NETWORK_CONNECTION during HeadObject operation: Timeout was reached",
            PassingError,
            "NETWORK_CONNECTION",
        ),
    ],
)
def test_arrows_errors_are_told_apart_whatever_the_key(said, kind, expected):
    with pytest.raises(kind, match=expected), s3.errors_sorted("s3://mill/a"):
        raise OSError(said)


def test_small_objects_are_fetched_side_by_side(store):
    for number in range(8):
        put(f"small/{number}.txt", b"word")
    together = threading.Barrier(8, timeout=30)
    store.trouble = lambda _: together.wait() and None
    assert dict(mapreduce.count("s3://mill/small/", n=1)) == {"word": 8}
    assert not together.broken


def test_a_part_reads_an_object_again_unless_it_has_changed(store):
    put("parties.csv", b"party,text\nWhig,old mill\nTory,new mill\n")
    early, late = (mapreduce.count("s3://mill/parties.csv", n=1) for _ in range(2))
    assert dict(early.part("party=Whig")) == {"old": 1, "mill": 1}
    put("parties.csv", b"party,text\nWhig,a river\n")
    with pytest.raises(InputError, match="has changed"):
        late.part("party=Whig")


def test_text_that_is_kept_is_a_copy(store):
    [document] = read_files(["s3://mill/big/a b.txt"], context := Context())
    assert document.text.read() == OBJECTS["big/a b.txt"]
    context.spool.close()


@pytest.mark.parametrize("source", ["mill/none", "mill/*.none", "no-such-bucket/a"])
def test_what_is_not_there_is_refused(store, source):
    with pytest.raises(InputError, match=r"nothing at|no such"):
        mapreduce.count(f"s3://{source}")


def test_a_refusal_is_told_and_not_tried_again(store):
    store.trouble = lambda _: "403 Forbidden"
    with pytest.raises(InputError, match="credentials"):
        mapreduce.count("s3://mill/big/a.csv", n=1)


def test_credentials_in_an_address_are_refused_and_not_repeated(store):
    with pytest.raises(InputError, match="AWS_ACCESS_KEY_ID") as refusal:
        mapreduce.count(f"s3://me:{SECRET}@mill/rows")
    assert SECRET not in str(refusal.value)


def test_a_visitor_cannot_name_a_bucket(store):
    with pytest.raises(InputError, match="Only the command"):
        list_inputs(["s3://mill/rows"], Context(trusted=False))
    assert not store.requests


def test_a_passing_error_is_tried_again(store):
    answers = iter([None] + ["503 Slow Down"] * 4)
    store.trouble = lambda _: next(answers, None)
    result = mapreduce.count("s3://mill/big/a.csv", n=1)
    assert (dict(result), result.partial) == (words_of(MANY), False)
    assert result.trace.counters["failed_map_tasks"] == 1


@contextmanager
def two_workers(folder):
    """Gives the scheduler's address and the workers, each by the name of its own key."""

    def worker(name):
        how = ("--host", "127.0.0.1", "--nthreads", "1", "--no-nanny", "--no-dashboard")
        where = ("--dashboard-address", "127.0.0.1:0", "--local-directory", folder)
        command = (*processes.DASK, "worker", address, *how, *where)
        return processes.running(*command, cwd=folder, AWS_ACCESS_KEY_ID=name)

    with (
        processes.dask_scheduler(folder) as address,
        worker("one") as one,
        worker("two") as two,
        Client(address, set_as_default=False) as client,
    ):
        processes.until(lambda: len(processes.dask_workers(client)) == 2)
        yield address, {"one": one, "two": two}


@pytest.mark.thorough
def test_only_what_no_worker_may_read_is_lost(store, tmp_path):
    for number in range(6):
        put(f"guarded/{number}.txt", b"word")
    with two_workers(tmp_path) as (address, _):
        for bad, closed in [
            ("one", "none"),
            ("nobody", "4.txt"),
            ("one", "4.txt"),
            ("two", "4.txt"),
        ]:
            store.closed = lambda who, path, bad=bad, closed=closed: (
                who == bad or path.endswith(closed)
            )
            result = mapreduce.count("s3://mill/guarded/", dask=address, n=2)
            lost = [x.name[-5:] for x in result.documents if x.status == "failed"]
            assert (lost, result["word"]) == (([], 6) if closed == "none" else ([closed], 5))
            assert len(result.notes) == (bad != "nobody")


def test_workers_read_with_their_own_credentials_and_one_may_die_in_mid_read(store, tmp_path):
    killed = []

    def kill_the_first_to_read_on(who):
        if who in workers and store.requests.count((who, "GET")) == 2 and not killed:
            killed.append(who)
            workers[who].kill()

    with two_workers(tmp_path) as (address, workers):
        store.trouble = kill_the_first_to_read_on
        result = mapreduce.count("s3://mill/rows/*.gz", dask=address, n=2)
    assert killed
    assert (dict(result), result.partial) == (words_of(MANY), False)
    assert [who for who, what in store.requests if what == "list"] == ["coordinator"]
    result.save(tmp_path / "a.json")
    assert SECRET not in (tmp_path / "a.json").read_text()
