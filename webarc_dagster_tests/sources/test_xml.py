from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from webarc_dagster.sources.adapter import Document, ListingError
from webarc_dagster.sources.xml import parse_xml


def parsed(body):
    return parse_xml(Document("https://example.org/a.xml", body))


@pytest.mark.parametrize(
    "body",
    [
        '\r\n\n<?xml version="1.0"?><a>é</a>'.encode(),
        '\n\ufeff<?xml version="1.0"?><a>é</a>'.encode(),
        '<?xml version="1.0"?><a>é</a>'.encode("utf-8-sig"),
        '<?xml version="1.0" encoding="UTF-16"?><a>é</a>'.encode("utf-16"),
        '\n<?xml version="1.0" encoding="ISO-8859-1"?><a>é</a>'.encode("latin-1"),
    ],
)
def test_blank_lines_byte_order_marks_and_encodings_do_not_matter(body):
    assert parsed(body).text == "é"


def test_a_dtd_is_never_fetched(site):
    assert parsed(f'<!DOCTYPE a SYSTEM "{site.url("/a.dtd")}"><a>x</a>'.encode()).text == "x"
    with pytest.raises(ListingError, match="entities"):
        parsed(f'<!DOCTYPE a [<!ENTITY e SYSTEM "{site.url("/e")}">]><a>&e;</a>'.encode())
    assert not site.requests


@pytest.mark.parametrize(
    "body",
    [
        b'<!DOCTYPE a [<!ENTITY x "ha"><!ENTITY y "&x;&x;">]><a>&y;</a>',
        b'<!DOCTYPE a [<!ATTLIST b c CDATA "ha">]><a><b/><b/></a>',
        b'<a xmlns="' + b"n" * 501 + b'"><b/></a>',
    ],
)
def test_entities_attribute_defaults_and_long_namespaces_are_refused(body):
    with pytest.raises(ListingError):
        parsed(body)


@given(st.binary(max_size=40))
def test_any_bytes_are_xml_or_a_listing_error(body):
    with suppress(ListingError):
        parsed(b"<a>" + body + b"</a>")
