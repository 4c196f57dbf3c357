import pytest

from webarc_dagster.mapping.tags import canonical_key, tag_order


@pytest.mark.parametrize("text", ["web:1", "WEB:001", "[web:1]", " Web: 0001 "])
def test_every_spelling_of_a_tag_is_one_key(text: str) -> None:
    assert canonical_key(text) == "web:001"


def test_a_key_keeps_its_sub_number_and_all_its_digits() -> None:
    assert canonical_key("web:1.02") == "web:001.2"
    assert canonical_key("[web:12345]") == "web:12345"


@pytest.mark.parametrize(
    "text", ["", "web", "web:", "web:00l", "watch:1", "[web:1", "web:1.2.3", "web:" + "9" * 5000]
)
def test_anything_else_is_not_a_key(text: str) -> None:
    assert canonical_key(text) is None


def test_keys_sort_by_number() -> None:
    keys = ["web:999", "web:999.2", "web:999.10", "web:1000"]
    assert sorted(keys, key=tag_order, reverse=True) == keys[::-1]
