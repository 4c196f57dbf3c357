import pytest
from hypothesis import given
from hypothesis import strategies as st

from webarc_dagster.errors import UsageError
from webarc_dagster.model import Target
from webarc_dagster.runs.sharding import Shard, shards_for


def targets(*urls):
    return [Target(f"web:{number:03}", url) for number, url in enumerate(urls, 1)]


def shards_containing(target, count):
    return [number for number in range(1, count + 1) if Shard(number, count).contains(target)]


@given(st.text(max_size=30), st.integers(1, 20))
def test_any_target_is_in_exactly_one_shard(address, count):
    assert len(shards_containing(Target("web:001", f"https://{address}"), count)) == 1


def test_a_host_stays_in_one_shard_however_it_is_written():
    spellings = (
        "https://bücher.example/a",
        "http://BÜCHER.example.:81/",
        "//xn--bcher-kva.example",
    )
    assert len({shards_containing(it, 97)[0] for it in targets(*spellings)}) == 1


@pytest.mark.parametrize(
    ("pages", "hosts", "size", "count"),
    [(0, 1, 10, 0), (10, 10, 10, 1), (11, 11, 10, 2), (100, 3, 10, 3), (300, 300, 1, 256)],
)
def test_there_are_no_more_shards_than_the_size_needs_or_the_hosts_allow(pages, hosts, size, count):
    urls = (f"https://host{number % hosts}.example/{number}" for number in range(pages))
    assert shards_for(targets(*urls), size) == count


@pytest.mark.parametrize("text", ["0/4", "5/4", "2", "two/four", "1/0", ""])
def test_an_invalid_shard_is_refused_with_an_example(text):
    with pytest.raises(UsageError, match="2/4"):
        Shard.parse(text)
