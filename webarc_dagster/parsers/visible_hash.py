"""A hash of everything that a visitor to a page sees."""

from hashlib import sha256

from webarc_dagster.parsers.html import HtmlPage
from webarc_dagster.parsers.links import stable_link

_SPACES = b" \t\n\r\f"


def visible_hash(page: HtmlPage) -> str:
    if page.rules.selector:
        digest, roots = sha256(), page.content.roots
    else:
        body = page.tree.body
        # The title may be ignored.
        title = page.metadata.tab_title if page.tree.css_first("title") else ""
        digest, roots = sha256(_without_whitespace(title)), [body] if body else []
    for root in roots:
        text = _without_whitespace(root.text(skip_empty=True))
        links = [node.attrs.get("href") for node in root.css("a")]
        if not text:
            # On a page without words, the picture is what there is to see.
            links += [node.attrs.get("src") for node in root.css("[src]:not(script)")]
        digest.update(text)
        digest.update(
            "\0".join(["", *filter(None, map(stable_link, filter(None, links)))]).encode()
        )
    return digest.hexdigest()


def _without_whitespace(text: str) -> bytes:
    """Whitespace is ignored because minifiers add and remove it between tags."""
    return text.encode(errors="replace").translate(None, _SPACES).replace(b"\xc2\xa0", b"")
