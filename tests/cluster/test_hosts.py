"""Where the input is read: by the workers if they see it, and else by the coordinator."""

import pytest

pytestmark = pytest.mark.thorough


def test_objects_are_read_by_the_workers(cluster, tmp_path):
    (tmp_path / "book.txt").write_text("the mill\n" * 1_000_000)
    cluster.store.put(tmp_path, "books")
    done, traffic = cluster.lexmill("count", "s3://mill/books/")
    assert done.stdout.split()[-4:] == ["mill", "1000000", "the", "1000000"]
    assert traffic < 4_000_000
    assert [x.name for x in cluster.store.get("books", tmp_path / "back").iterdir()] == ["book.txt"]


def test_a_file_that_only_the_coordinator_has_is_sent(cluster):
    (cluster.coordinator.disk / "own.txt").write_text("the mill\n" * 1_000_000)
    done, traffic = cluster.lexmill("count", "own.txt")
    assert done.stdout.split()[-4:] == ["mill", "1000000", "the", "1000000"]
    assert traffic > 9_000_000
