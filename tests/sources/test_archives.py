"""Compressed files, zip, tar and folders, and the limits on them."""

import bz2
import gzip
import io
import lzma
import os
import random
import tarfile
import tracemalloc
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mapreduce
from mapreduce.context import Context
from mapreduce.documents import Upload
from mapreduce.errors import InputError, LimitError
from mapreduce.progress import Progress
from mapreduce.settings import MIB, Settings
from mapreduce.sources.files import read_bytes, read_files
from mapreduce.spool import Spool
from tests.readers.making import PNG, RUSSIAN, odt, read, read_one, saved, tarred, zipped

MEMBERS = {"a.txt": b"one", "книга/日記.html": b"<p>two", "c.odt": odt("three"), "d.png": PNG}
LONG = " ".join(map(str, random.Random(0).sample(range(10**6), 40_000))).encode()
METHODS = [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA]
PACKERS = [
    *(lambda members, method=method: zipped(members, method) for method in METHODS),
    *(lambda members, how=how: tarred(members, how) for how in ("", "gz", "bz2", "xz")),
]


def upload(folder, data, name="sent.zip"):
    return Upload(name, str(saved(folder, "0", data)))


def told(documents):
    return [(d.name, d.text.strip() if d.text else d.status) for d in documents]


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress])
def test_a_compressed_file_is_read_in_its_own_format(tmp_path, compress):
    assert read_one(tmp_path, "a.txt", compress(b"one ") + compress(b"two")).text == "one two"
    assert read_one(tmp_path, "a.HTML.GZ", compress(b"o<b>ne</b>")).text == "one"


@pytest.mark.parametrize("pack", PACKERS)
def test_each_member_is_a_document(tmp_path, pack):
    assert told(read(upload(tmp_path, pack(MEMBERS | {"e": LONG}), "x"))) == [
        ("x/a.txt", "one"),
        ("x/книга/日記.html", "two"),
        ("x/c.odt", "three"),
        ("x/d.png", "failed"),
        ("x/e", LONG.decode()),
    ]


def test_a_macs_clutter_is_skipped_and_listed(tmp_path):
    names = ["a.txt", ".notes", "__MACOSX/._a.txt", "b/.DS_Store", "~$a.docx", ".git/HEAD"]
    result = mapreduce.count(saved(tmp_path, "a.zip", zipped(dict.fromkeys(names, "word"))))
    assert [d.status for d in result.documents] == ["counted"] * 2 + ["skipped"] * 4
    assert (result["word"], result.partial) == (2, False)


@pytest.mark.parametrize("encoding", ["utf-8", "cp866"])
def test_zip_names_that_do_not_say_their_encoding_stay_intact(tmp_path, encoding):
    name = "старая мельница у реки.txt"
    stand_in = "x" * len(name.encode(encoding))
    data = zipped({stand_in: "a"}).replace(stand_in.encode(), name.encode(encoding))
    assert read(upload(tmp_path, data))[0].name == f"sent.zip/{name}"


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_names_are_never_used_as_paths(tmp_path, pack):
    source = upload(tmp_path, pack({"../out.txt": LONG * 10}), "../../up")
    with Spool(tmp_path / "spool") as spool:
        [document] = read_files([source], Context(spool=spool))
    assert document.name == "../../up/../out.txt"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["0", "spool"]


def test_a_link_in_a_tar_is_not_followed(tmp_path):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w") as archive:
        link = tarfile.TarInfo("link")
        link.type, link.linkname = tarfile.SYMTYPE, str(saved(tmp_path, "private", "secret"))
        archive.addfile(link)
    assert told(read(upload(tmp_path, file.getvalue(), "x"))) == [("x/link", "skipped")]


def test_an_encrypted_or_damaged_member_costs_only_itself(tmp_path):
    data = bytearray(zipped({"a": "one", "b": "two", "c": "three"}, zipfile.ZIP_STORED))
    data[data.index(b"PK\1\2") + 8] |= 1
    documents = read(upload(tmp_path, bytes(data).replace(b"two", b"TWO"), "x"))
    assert told(documents) == [("x/a", "failed"), ("x/b", "failed"), ("x/c", "three")]
    assert ("password" in documents[0].reason, "damaged" in documents[1].reason) == (True, True)


@pytest.mark.parametrize("pack", [*PACKERS, lambda members: gzip.compress(members["b"])])
def test_an_archive_cut_anywhere_is_reported(tmp_path, pack):
    data = pack({"a": b"one", "b": LONG})
    for length in 600, 1024, 1100, len(data) // 2, len(data.rstrip(b"\0")) - 1:
        documents = read(saved(tmp_path, "x", data[:length]))
        assert "cut short" in documents[-1].reason


@given(st.sampled_from(PACKERS), st.integers(0), st.integers(1, 255))
def test_a_changed_byte_never_ends_the_job(pack, place, change):
    data = bytearray(pack({"a.txt": b"one two", "é.gz": gzip.compress(b"three", mtime=0)}))
    data[place % len(data.rstrip(b"\0"))] ^= change
    documents = read_bytes("x", bytes(data), None, Context())
    assert documents
    assert all(d.text if d.status == "counted" else d.reason for d in documents)


def test_archives_nest_three_deep(tmp_path):
    inner = tarred({"a.gz": gzip.compress(b"three"), "4.zip": zipped({"a": "four"})}, "gz")
    third, fourth = read(saved(tmp_path, "1.zip", zipped({"2.zip": zipped({"3.tgz": inner})})))
    assert third.text == "three"
    assert "LEXMILL_MAX_ARCHIVE_DEPTH" in fourth.reason


def test_compression_inside_compression_is_nesting_too(tmp_path):
    data = b"a"
    for _ in range(6):
        data = gzip.compress(data)
    assert "LEXMILL_MAX_ARCHIVE_DEPTH" in read_one(tmp_path, "a.gz", data).reason


@pytest.mark.parametrize(
    "pack", [PACKERS[1], PACKERS[2], PACKERS[5]], ids=["zip", "zip-bzip2", "tgz"]
)
def test_a_bomb_is_refused_by_its_ratio_and_is_never_held_in_memory(tmp_path, pack):
    source = upload(tmp_path, pack({"a": b"a" * 40 * MIB}))
    tracemalloc.start()
    try:
        with pytest.raises(LimitError, match=r"sent\.zip.*LEXMILL_MAX_UNPACK_RATIO"):
            read(source, settings=Settings(unpack_ratio_from=MIB, max_unpack_ratio=20))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 16 * MIB


def test_the_size_limit_adds_up_an_uploads_files_and_spares_local_ones(tmp_path):
    source, settings = upload(tmp_path, gzip.compress(LONG)), Settings(max_unpacked=len(LONG) + 9)
    assert read(source, settings=settings)[0].status == "counted"
    assert len(read(source.path, source.path, settings=settings)) == 2
    with pytest.raises(LimitError, match="LEXMILL_MAX_UNPACKED"):
        read(source, source, settings=settings)


@pytest.mark.parametrize("kind", ["zip", "tar", "folder"])
def test_the_limit_on_documents(tmp_path, kind):
    members = dict.fromkeys("abc", b"word")
    for name, data in members.items():
        saved(tmp_path, f"folder/{name}", data)
    saved(tmp_path, "zip", zipped(members))
    saved(tmp_path, "tar", tarred(members))
    assert len(read(tmp_path / kind, settings=Settings(max_documents=3))) == 3
    with pytest.raises(LimitError, match="LEXMILL_MAX_DOCUMENTS"):
        read(tmp_path / kind, settings=Settings(max_documents=2))


def test_a_zips_endless_list_is_refused_before_its_end(tmp_path):
    data = zipped({f"{number}/": "" for number in range(10_000)}, zipfile.ZIP_STORED)
    with pytest.raises(LimitError, match="LEXMILL_MAX_DOCUMENTS"):
        read(upload(tmp_path, data), settings=Settings(max_documents=100))


def test_only_text_stays_in_the_spool(tmp_path):
    text = RUSSIAN * 40_000
    inner = zipped({"a.txt": text.encode("cp1251")}, zipfile.ZIP_STORED)
    source = upload(tmp_path, zipped({"inner.zip": inner}))
    with Spool(tmp_path / "spool") as spool:
        read_files([source], Context(spool=spool))
    assert [file.stat().st_size for file in (tmp_path / "spool").iterdir()] == [len(text.encode())]


def test_a_folder_accounts_for_everything_in_it(tmp_path, monkeypatch):
    for name in "b.txt", "a/z.txt", ".git/HEAD", os.fsdecode(b"caf\xe9"):
        saved(tmp_path, f"f/{name}", "word")
    os.mkfifo(tmp_path / "f/pipe")
    (tmp_path / "f/loop").symlink_to(tmp_path)
    (tmp_path / "f/broken").symlink_to("nowhere")
    (tmp_path / "f/same").symlink_to("b.txt")
    (tmp_path / "empty").mkdir()
    monkeypatch.chdir(tmp_path)
    assert told(read("f", "empty")) == [
        ("f/.git", "skipped"),
        ("f/b.txt", "word"),
        ("f/broken", "failed"),
        ("f/caf\\xe9", "word"),
        ("f/loop", "skipped"),
        ("f/pipe", "skipped"),
        ("f/same", "word"),
        ("f/a/z.txt", "word"),
        ("empty", "skipped"),
    ]


def test_a_missing_path_is_refused_before_anything_is_read(tmp_path):
    progress = Progress()
    with pytest.raises(InputError, match=r"no file or folder called nowhere\.txt"):
        read(saved(tmp_path, "a", "a"), "nowhere.txt", progress=progress)
    assert progress.done == 0


def test_the_clutter_of_an_uploaded_folder_is_skipped(tmp_path):
    assert read(upload(tmp_path, b"\0\0\0\1Bud1", "notes/.DS_Store"))[0].status == "skipped"


def test_uploads_keep_their_names_and_equal_ones_are_numbered(tmp_path):
    names = ["книга.txt", "日記.txt", "日記.txt"]
    sources = [Upload(name, str(saved(tmp_path, str(n), f"w{n}"))) for n, name in enumerate(names)]
    assert told(read(*sources)) == [("книга.txt", "w0"), ("日記.txt", "w1"), ("日記 (2).txt", "w2")]


@pytest.mark.thorough
def test_a_hundred_thousand_files_with_progress(tmp_path):
    for number in range(1000):
        saved(tmp_path, f"f/{number}", "a b")
    result = mapreduce.count([tmp_path / "f"] * 100)
    assert (result["a"], result["b"], len(result.documents)) == (100_000,) * 3
    read(tmp_path / "f", progress=(progress := Progress()))
    assert (progress.done, progress.total, progress.unit) == (1000, 1000, "files")
