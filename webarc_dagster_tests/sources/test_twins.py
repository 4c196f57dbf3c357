from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from webarc_dagster.sources.adapter import Item
from webarc_dagster.sources.twins import numbered, told_apart

both_methods = pytest.mark.parametrize("assign_keys", [numbered, told_apart])


def twin(name):
    return Item("N-1", f"https://example.org/{name}", name)


def by_key(items):
    return {item.key: item for item in items}


@both_methods
@given(st.lists(st.lists(st.sampled_from("abcd"), unique=True), max_size=4))
def test_a_row_keeps_its_key_while_twins_come_go_and_move(assign_keys, listings):
    earlier, keys = {}, {}
    for names in listings:
        # An unknown row that replaces a known one is taken for that one, edited.
        names = names if set(names) <= set(keys) else [*dict.fromkeys([*names, *keys])]
        found = by_key(assign_keys(map(twin, names), earlier))
        assert len(found) == len(names)
        assert all(keys.setdefault(item.title, key) == key for key, item in found.items())
        earlier |= found


@both_methods
@pytest.mark.parametrize("edit", [{"title": "z"}, {"url": "https://example.org/z"}, {"url": None}])
def test_a_twin_keeps_its_key_when_its_title_or_link_changes(assign_keys, edit):
    earlier = by_key(assign_keys([twin("a"), twin("b")], {}))
    found = by_key(assign_keys([twin("b"), replace(twin("a"), **edit)], earlier))
    assert list(found) == list(reversed(earlier))
