"""The contract that a directory and a bucket both keep."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from store.bucket import PART_BYTES


def at_once(work, times):
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(work, range(times)))


def test_what_is_put_can_be_read_replaced_and_deleted(blobs):
    assert (blobs.get("a/b"), blobs.exists("a/b")) == (None, False)
    for content in (b"first", b"", b"third"):
        blobs.put("a/b", content)
        assert (blobs.get("a/b"), blobs.exists("a/b")) == (content, True)
    blobs.delete("a/b")
    assert (blobs.get("a/b"), blobs.exists("a/b")) == (None, False)


def test_what_is_not_there_is_empty_and_can_be_deleted(blobs):
    blobs.delete("no/such")
    blobs.delete_under("no/such")
    assert blobs.names("no/such") == blobs.folders("no/such") == []
    with blobs.local("no/such") as path:
        assert path is None


def test_of_racing_creates_exactly_one_wins(blobs):
    for key in (f"race/{number}" for number in range(5)):
        won = at_once(lambda caller, key=key: blobs.create(key, b"%d" % caller), 8)
        assert won.count(True) == 1
        assert blobs.get(key) == b"%d" % won.index(True)


def test_a_deleted_key_can_be_created_again(blobs):
    assert blobs.create("a/b", b"first")
    blobs.delete("a/b")
    assert blobs.create("a/b", b"second")


def test_racing_updates_lose_nothing(blobs):
    at_once(lambda _: blobs.update("a/count", lambda count: b"%d" % (int(count or 0) + 1)), 24)
    assert blobs.get("a/count") == b"24"


def test_an_update_that_raises_changes_nothing(blobs):
    blobs.put("a/b", b"word")
    with pytest.raises(ValueError, match="word"):
        blobs.update("a/b", int)
    assert blobs.get("a/b") == b"word"


def test_a_reader_never_sees_part_of_a_write(blobs):
    versions = [bytes([letter]) * 200_000 for letter in b"abc"]
    blobs.put("a/b", versions[0])
    seen = at_once(lambda turn: blobs.get("a/b") if turn % 2 else blobs.put("a/b", versions[turn % 3]), 40)
    assert all(content in versions for content in seen[1::2])


def test_a_write_survives_the_clearing_of_its_folder(blobs):
    at_once(lambda turn: blobs.delete_under("a/b") if turn % 2 else blobs.put(f"a/b/c/{turn}", b"x"), 100)
    blobs.put("a/b/c/last", b"x")
    assert "last" in blobs.names("a/b/c")


def test_names_ascend_in_pages_and_keep_to_their_folder(blobs):
    names = [f"{number:02}" for number in range(60)]
    for key in [f"a/{name}" for name in reversed(names)] + ["a/deep/er", "ab/other"]:
        blobs.put(key, b"x")
    assert blobs.names("a") == names
    assert blobs.names("a", "", 3) == names[:3]
    assert blobs.names("a", "02", 55) == names[3:58]
    assert blobs.names("a", "585", 5) == ["59"]
    assert blobs.folders("a") == ["deep"]


def test_reading_many_keeps_their_order(blobs):
    keys = [f"a/{number}" for number in range(20)]
    for key in keys:
        blobs.put(key, key.encode())
    assert blobs.each(blobs.get, [*keys, "a/none"]) == [*map(str.encode, keys), None]


def test_deleting_under_a_prefix_spares_names_that_merely_begin_alike(blobs):
    keys = ["a/b/c", "a/b/d/e", "a/bc/d"]
    for key in keys:
        blobs.put(key, b"x")
    blobs.delete_under("a/b")
    assert [key for key in keys if blobs.exists(key)] == ["a/bc/d"]


def test_a_large_file_stays_whole_for_its_reader_though_it_is_deleted(blobs):
    content = random.Random(0).randbytes(PART_BYTES + 1000)
    with blobs.scratch.file() as source:
        source.write_bytes(content)
        blobs.put("a/large", source)
    with blobs.local("a/large") as path:
        blobs.delete("a/large")
        assert path.read_bytes() == content
    assert list(blobs.scratch.folder.iterdir()) == []
