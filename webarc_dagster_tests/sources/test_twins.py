from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from webarc_dagster.sources.adapter import Item
from webarc_dagster.sources.twins import numbered, told_apart

either_way = pytest.mark.parametrize("tell", [numbered, told_apart])


def twin(name):
    return Item("N-1", f"https://example.org/{name}", name)


def by_key(items):
    return {item.key: item for item in items}


@either_way
@given(st.lists(st.lists(st.sampled_from("abcd"), unique=True), max_size=4))
def test_a_row_keeps_its_key_while_twins_come_go_and_move(tell, listings):
    earlier, keys = {}, {}
    for names in listings:
        # An unknown row that replaces a known one is taken for that one, edited.
        names = names if set(names) <= set(keys) else [*dict.fromkeys([*names, *keys])]
        found = by_key(tell(map(twin, names), earlier))
        assert len(found) == len(names)
        assert all(keys.setdefault(item.title, key) == key for key, item in found.items())
        earlier |= found


@either_way
@pytest.mark.parametrize("edit", [{"title": "z"}, {"url": "https://example.org/z"}, {"url": None}])
def test_a_twin_keeps_its_key_when_its_title_or_link_moves(tell, edit):
    earlier = by_key(tell([twin("a"), twin("b")], {}))
    found = by_key(tell([twin("b"), replace(twin("a"), **edit)], earlier))
    assert list(found) == list(reversed(earlier))
