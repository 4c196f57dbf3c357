"""Parses untrusted XML."""

import re
from xml.etree.ElementTree import Element, ParseError

from webarc_dagster.sources.adapter import Document, ListingError
from webarc_dagster.urls import redact

MAX_TAGS = 3_000_000
_MAX_NAMESPACE_CHARS = 500

# The text is already decoded. The declaration is removed because expat knows few encodings, and
# rejects a declaration that follows white space.
_DECLARATION = re.compile(r"\A[\s\ufeff]*+(?:<\?xml\s[^>]*+>)?")


def parse_xml(document: Document) -> Element:
    """The root element. No DTD is fetched, and a document that declares an entity is refused."""
    from defusedxml import DefusedXmlException
    from defusedxml.ElementTree import XMLParser

    safe_url = redact(document.url)
    if document.text.count("<") > MAX_TAGS:
        raise ListingError(f"{safe_url} has more than the limit of {MAX_TAGS:,} XML tags")
    parser = XMLParser()
    # Like an entity, each of these is written once and copied into every element.
    parser.parser.AttlistDeclHandler = _refuse_attribute_defaults
    parser.parser.StartNamespaceDeclHandler = _refuse_long_namespace
    try:
        parser.feed(_DECLARATION.sub("", document.text))
        root: Element = parser.close()
    except DefusedXmlException:
        raise ListingError(f"{safe_url} declares XML entities, which are never expanded") from None
    except (ParseError, ValueError) as error:
        raise ListingError(f"{safe_url} cannot be read as XML: {error}") from None
    return root


def _refuse_attribute_defaults(
    element: str, name: str, kind: str, default: str | None, required: bool
) -> None:
    if default:
        raise ValueError("its DTD gives an attribute a default")


def _refuse_long_namespace(prefix: str | None, name: str | None) -> None:
    if len(name or "") > _MAX_NAMESPACE_CHARS:
        raise ValueError(f"a namespace is longer than {_MAX_NAMESPACE_CHARS} characters")
