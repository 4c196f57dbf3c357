"""Faults of HTML pages."""

from selectolax.lexbor import LexborHTMLParser, LexborNode

from webarc_dagster.model import BLANK_PAGE, FetchFailure
from webarc_dagster.parsers.block_pages import cues
from webarc_dagster.parsers.block_pages.addresses import redirect_fault, sent_to_sign_in
from webarc_dagster.parsers.block_pages.files import expects_document, not_the_document
from webarc_dagster.parsers.block_pages.markers import forwards, vendor
from webarc_dagster.parsers.block_pages.notices import (
    BESIDE_A_HEADLINE,
    BESIDE_A_LINE,
    BESIDE_AGREEMENT,
    is_small_print,
    leading_lines,
    notice,
)
from webarc_dagster.parsers.block_pages.outline import PageContent, outline, own_part
from webarc_dagster.parsers.block_pages.wording import announced, mentions, quote, stated, weight
from webarc_dagster.parsers.html import HtmlPage

_NAMES = {
    "soft_404": "a not-found page",
    "error_page": "an error page",
    "challenge": "a bot challenge",
    "login": "a sign-in wall",
    "needs_js": "a request for JavaScript",
}


def page_fault(
    parsed: HtmlPage, body: bytes, content_type: str | None, url: str, requested_url: str
) -> FetchFailure | None:
    tree, title = parsed.whole, parsed.about.tab_title
    moved = redirect_fault(url, requested_url)
    diverted = sent_to_sign_in(url, requested_url)
    page = _thin_outline(tree.body, title, diverted, parsed.content.sure_prose)
    if page is None:
        return moved
    if diverted and (page.password or page.prose < BESIDE_A_HEADLINE or _offers_consent(page)):
        return FetchFailure("login", "the link redirects to a sign-in or consent page")
    defence = vendor(body)
    found = notice(page, title, defence is not None)
    fault = (
        (found and _miss(*found, None if page.furnished and found[0] != "challenge" else defence))
        or _form(page, title)
        or _wordless(page, tree, defence)
    )
    if moved and (not fault or fault.reason == "needs_js"):
        return moved
    if not fault and expects_document(content_type, requested_url) and _is_scrap(page):
        return not_the_document(" ".join(line.text for line in page.lines))
    return fault


def _thin_outline(
    body: LexborNode | None, title: str, diverted: bool, prose: int
) -> PageContent | None:
    """None for a page with too much to say to be a fault, as early as that can be known."""
    if body is None or prose > BESIDE_AGREEMENT:
        return None
    root = own_part(body)
    prose = _article_length(root.css_first("article") if root is body else root)
    if prose > BESIDE_AGREEMENT:
        return None
    if not (diverted or announced(title, beside_site_name=True)):
        if prose > BESIDE_A_HEADLINE:
            headings = [" ".join(node.text().split()) for node in root.css("h1")[:2]]
        elif (page := outline(root, BESIDE_A_HEADLINE)).whole:
            return page
        else:
            headings = [line.text for line in leading_lines(page.said) if line.heading]
        if not any(announced(text) or mentions(cues.CONSENT, text) for text in headings):
            return None
    page = outline(root, BESIDE_AGREEMENT + BESIDE_A_HEADLINE)
    return page if page.whole else None


def _article_length(article: LexborNode | None) -> int:
    """Roughly, and only up to a point. It spares most pages the walk, which costs far more."""
    length = 0
    for paragraph in article.css("p")[:100] if article else ():
        length += len(paragraph.text(strip=True))
        if length > BESIDE_AGREEMENT:
            break
    return length


def _is_scrap(page: PageContent) -> bool:
    plain = not (page.media or page.furnished) and page.said == page.lines
    return plain and 0 < page.prose < BESIDE_A_LINE


def _offers_consent(page: PageContent) -> bool:
    choices = [*page.buttons, *(line.text for line in page.lines if line.linked)]
    return any(len(text) < 40 and mentions(cues.ACCEPT, text) for text in choices[:60])


def _form(page: PageContent, title: str) -> FetchFailure | None:
    """A password or consent form with nothing else to read."""
    lines = page.said
    if page.password:
        bare = all(is_small_print(line) or line.text in title for line in lines)
        return FetchFailure("login", "the page is only a sign-in form") if bare else None
    if not lines:
        banner = any(mentions(cues.CONSENT, text) for text in page.banners)
        if banner and not (page.lines or page.media or page.empty_mount or page.furnished):
            return FetchFailure("login", "the page is only a request for consent")
        return None
    if not _offers_consent(page):
        return None
    about = [line for line in lines if mentions(cues.CONSENT, line.text)]
    first = lines[0]
    if first.heading:
        share = sum(weight(line.text) for line in about) / page.prose
        asks = first in about and share > 0.4 and not mentions(cues.POLICY, first.text)
    else:
        asks = about == lines and not page.media and len(page.lines) - len(lines) <= 5
    return (
        FetchFailure("login", f"the page only asks for consent: {quote(first.text)}")
        if asks
        else None
    )


def _wordless(
    page: PageContent, tree: LexborHTMLParser, defence: str | None
) -> FetchFailure | None:
    """What a page with no words of its own is waiting for."""
    # Some forums send their whole text in <noscript>.
    if any(weight(text) > BESIDE_A_HEADLINE for text in page.noscript):
        return None
    plea = next((text for text in page.noscript if stated(text)), None)
    if page.said:
        # A shell may show its site's name or a slogan, but no paragraph.
        bare = page.prose < 60 and all(line.tag in ("div", "body") for line in page.said)
        return _miss("needs_js", plea, None) if plea and page.empty_mount and bare else None
    links = sum(line.linked for line in page.lines)
    waiting = len(page.lines) > links
    scripted = tree.css_first("script") is not None
    if defence and links < 5 and not page.empty_mount and (page.buttons or not page.furnished):
        return FetchFailure("challenge", f"the page is only a bot challenge ({defence})")
    if links < 2 and not page.media and forwards(tree):
        return FetchFailure(
            "error_page", "the page only forwards a browser elsewhere; list that URL"
        )
    if page.empty_mount and links < 30 and (plea or (scripted and not page.media)):
        return FetchFailure("needs_js", "the page is an empty shell that a script fills")
    if links or (page.media and not waiting):
        return None
    if plea:
        return _miss(stated(plea) or "needs_js", plea, None)
    # What was set aside may be the content, unless the place for content is plainly empty.
    aside = page.furnished or page.banners or any(page.noscript) or any(page.buttons)
    if aside and not (waiting or page.empty_mount):
        return None
    if scripted:
        return FetchFailure("needs_js", "the page has no text until a script runs")
    return None if waiting else FetchFailure("error_page", "the page is blank", code=BLANK_PAGE)


def _miss(reason: str, evidence: str, defence: str | None) -> FetchFailure:
    if defence and reason in ("challenge", "needs_js"):
        return FetchFailure(
            "challenge", f"the page is only a bot challenge ({defence}): {quote(evidence)}"
        )
    return FetchFailure(reason, f"the page is only {_NAMES[reason]}: {quote(evidence)}")
