"""Folders as Hadoop, Hive and Spark leave them, on a disk and in archives."""

import zlib

import pytest

import mapreduce
from mapreduce.errors import InputError
from mapreduce.sources.archives import zstd
from tests.readers.making import saved, tarred, zipped
from tests.readers.test_records import as_parquet

RED = as_parquet([{"said": "red"}])


@pytest.fixture(params=["folder", "glob", "zip", "tar"])
def source(request, tmp_path):
    """Saves some files in one of the ways, and gives what to count."""

    def save(files):
        files = {name: x.encode() if isinstance(x, str) else x for name, x in files.items()}
        if request.param in ("zip", "tar"):
            pack = zipped if request.param == "zip" else tarred
            return saved(tmp_path, f"a.{request.param}", pack(files))
        for name, data in files.items():
            saved(tmp_path, name, data)
        return tmp_path if request.param == "folder" else f"{tmp_path}/**/*"

    return save


def test_working_files_are_skipped_and_named_but_a_blogs_posts_are_not(source):
    working = ["_temporary/0/part-0", "_SUCCESS", "_committed_7", "_metadata", "part-1._COPYING_"]
    files = {f"out/{name}": RED for name in ["part-0", *working]}
    result = mapreduce.count(source(files | {"_posts/a.md": "fox", "_metadata/b.txt": "den"}))
    assert (dict(result), result.partial) == ({"red": 1, "fox": 1, "den": 1}, False)
    skipped = " ".join(x.name for x in result.documents if x.status == "skipped")
    assert all(name.partition("/")[0] in skipped for name in working)


def test_a_tools_folder_is_skipped_but_a_hidden_folder_of_mail_is_not(source):
    tools = [".obsidian/plugins/a/main.js", ".trash/old.md", ".dvc/cache/files/md5/9f/2b"]
    files = dict.fromkeys(tools, "red") | {"note.md": "fox", "mail/.Sent/cur/1": "den"}
    given = source(files)
    hidden = {} if "*" in str(given) else {"den": 1}  # As in a shell, * matches no hidden name.
    assert dict(mapreduce.count(given)) == {"fox": 1} | hidden


def test_a_saved_hugging_face_dataset_counts_its_rows_once(source):
    copies = ["cache-afce40ffd063ae0b.arrow", "cache-2e0fc25d3663e8fc_00001_of_00002.arrow"]
    files = {f"d/train/{name}": RED for name in ["data-00000-of-00001.arrow", *copies]} | {
        "d/train/state.json": '{\n  "_data_files": [{"filename": "data-00000-of-00001.arrow"}]}',
        "d/train/dataset_info.json": '{"features": {"said": {"dtype": "string"}}}',
        "d/dataset_dict.json": '{"splits": ["train"]}',
        "d/.gitattributes": "*.arrow filter=lfs",
        "d/.cache/huggingface/download/data.metadata": "etag",
        "texas/state.json": '{"motto": "friendship"}',
    }
    result = mapreduce.count(source(files))
    assert (dict(result), result.partial) == ({"red": 1, "friendship": 1}, False)


@pytest.mark.parametrize(
    "log", ["_delta_log/00000000000000000000.json", "metadata/v2.metadata.json"]
)
def test_a_table_with_a_log_of_versions_is_refused(source, log):
    given = source({"t/old.parquet": RED, "t/new.parquet": RED, f"t/{log}": "{}", "t2/a": "fox"})
    if str(given).endswith(".tar"):
        with pytest.raises(InputError, match="deleted rows"):
            mapreduce.count(given)
        return
    result = mapreduce.count(given)
    assert (dict(result), result.partial) == ({"fox": 1}, True)
    assert all("deleted rows" in x.reason for x in result.documents if x.status == "failed")


def test_a_partitions_folder_is_a_field_of_its_files(source):
    given = source(
        {
            "year=2020/city=Le%20Mans/part-0": RED,
            "year=2021/city=Le%20Mans/notes.txt": "fox",
            "year=2021/city=__HIVE_DEFAULT_PARTITION__/a.csv": "text\nden\n",
        }
    )
    assert dict(mapreduce.count(given, where="year=2021")) == {"fox": 1, "den": 1}
    assert dict(mapreduce.count(given, where="City=Le Mans")) == {"red": 1, "fox": 1}
    assert dict(mapreduce.count(given, where="city=")) == {"den": 1}
    [note] = mapreduce.count(given, where="year=1999").notes
    assert all(said in note for said in ("Nothing matches year=1999", "2020", "2021"))


def test_a_job_gets_a_partitions_fields_with_each_row(tmp_path):
    class Years:
        wants_rows = True

        def mapper(self, name, row):
            yield row["year"], row["said"]

    saved(tmp_path, "year=2020/part-0", RED)
    assert list(mapreduce.run(Years(), tmp_path)) == [("2020", "red")]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("part-0.deflate", zlib.compress(b"red fox\n")),
        ("part-0.lz4", b"\0\0\0\x08\0\0\0\x09\x80red fox\n"),
        ("part-0", b"SEQ\x06\x19org.apache.hadoop.io.Text"),
    ],
)
def test_hadoops_other_codecs_are_refused(tmp_path, name, data):
    with pytest.raises(InputError, match="hadoop fs -text"):
        mapreduce.count(saved(tmp_path, name, data))


def test_zstd_may_have_its_longest_window(tmp_path):
    packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 31})
    data = packer.compress(b'{"body": "red"}\n') + packer.flush()
    assert dict(mapreduce.count(saved(tmp_path, "a.jsonl.zst", data))) == {"red": 1}
