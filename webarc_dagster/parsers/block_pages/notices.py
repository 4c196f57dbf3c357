"""Pages that say in words that they are an error or a wall, and offer little else."""

from webarc_dagster.parsers.block_pages import cues
from webarc_dagster.parsers.block_pages.outline import PageContent, TextLine
from webarc_dagster.parsers.block_pages.wording import (
    announced,
    fold,
    mentions,
    stated,
    subject_of,
    weight,
)

# How much other prose a page may have and still be a fault, by the strength of the evidence.
BESIDE_A_HINT = 80
BESIDE_A_LINE = 250
BESIDE_A_HEADLINE = 600
BESIDE_AGREEMENT = 2500


def notice(page: PageContent, title: str, defended: bool) -> tuple[str, str] | None:
    """A reason and the words that give it. `defended` says that bot defence code is present."""
    lines = page.said
    titled = announced(title, beside_site_name=True)
    leading = leading_lines(lines)
    named = {line: reason for line in leading if (reason := _named(line, lines))}
    said = {line: reason for line in lines[:30] if (reason := named.get(line) or stated(line.text))}
    if not (said or titled) or any(mentions(cues.EXPLAINS, line.text) for line in lines[:6]):
        return None
    reason = _most_particular([*named.values(), titled, *said.values()])
    if page.code and (reason != "error_page" or not said):
        return None
    others = [line for line in lines if line not in said and not line.teaser]
    subject = [line for line in leading if line.heading and line not in said]
    own_subject = [line for line in subject if not _is_filler(line, title)]

    if reason in ("login", "needs_js"):
        others = [line for line in others if line not in subject and not is_small_print(line)]
        allowed = _beside_a_wall(reason, page, said, bool(titled), named, bool(own_subject))
    elif _corroborated(reason, title if titled else None, named, said, defended):
        allowed = BESIDE_AGREEMENT
    elif named or (titled and said):
        plain = titled or len(said) > 1 or any(stated(line.text) for line in named)
        allowed = BESIDE_A_HEADLINE if plain else BESIDE_A_LINE
        if not titled and _follows_content(next(iter(named)), lines):
            allowed = BESIDE_A_HINT
    elif titled:
        allowed = BESIDE_A_LINE  # Scripts often correct a title later.
    else:
        # Under a heading of its own, the line must come first to be what the page is about.
        under = lines[lines.index(subject[0]) :] if subject else []
        first = next(line for line in (*under, *lines) if line not in subject)
        allowed = (
            BESIDE_A_LINE
            if first in said or lines[0] in said
            else -1
            if own_subject
            else BESIDE_A_HINT
        )
    if not (titled or named) and own_subject and _reports(own_subject[0], next(iter(said)), title):
        return None
    if not defended and _only_named_like_a_fault(list(said), others):
        return None
    if sum(weight(line.text) for line in others) > allowed:
        return None
    return reason, next((line.text for line in said if said[line] == reason), title)


def leading_lines(lines: list[TextLine]) -> list[TextLine]:
    """The first line, and the first headings of the highest rank."""
    headings = [line for line in lines if line.heading]
    chief = [line for line in headings if line.tag == "h1"][:1] + headings[:2]
    return [line for line in lines[:30] if line is lines[0] or line in chief]


def _is_filler(line: TextLine, title: str) -> bool:
    """Whether a heading is only "Oops!" or the name of the site."""
    host = " " not in line.text and "." in line.text.strip(".")
    return host or mentions(cues.INTERJECTION, line.text) or title.endswith(f" {line.text}")


def is_small_print(line: TextLine) -> bool:
    return (line.in_form and len(line.text) < 40) or mentions(cues.ADVICE, line.text)


def _named(line: TextLine, lines: list[TextLine]) -> str | None:
    if line.heading:
        # Under the h1 of something else, "Log in" or "Errors" names a box or a section.
        section = line.tag != "h1" and any(other.tag == "h1" for other in lines)
        reason = announced(line.text)
        return None if section and reason != "soft_404" and not stated(line.text) else reason
    if line.text.isdigit():
        return "soft_404" if line.text == "404" and any(it.heading for it in lines[1:2]) else None
    return None if stated(line.text) else announced(line.text)


def _most_particular(reasons: list[str | None]) -> str:
    """Challenges and not-found pages also apologise and ask for scripts, so they outrank those."""
    return next(
        reason for reason in ("challenge", "soft_404", *reasons) if reason and reason in reasons
    )


def _corroborated(
    reason: str,
    title: str | None,
    named: dict[TextLine, str],
    said: dict[TextLine, str],
    defended: bool,
) -> bool:
    """Whether a heading has a second witness. A title that only repeats it is none."""
    further_line = len(said) > len(named)
    if title is None:
        return reason == "soft_404" and further_line and any(line.tag == "h1" for line in named)
    reworded = any(line.text.lower() not in title.lower() for line in named)
    return bool(named) and (further_line or reworded or (defended and reason == "challenge"))


def _beside_a_wall(
    reason: str,
    page: PageContent,
    said: dict[TextLine, str],
    titled: bool,
    named: dict[TextLine, str],
    own_subject: bool,
) -> int:
    """Less than for errors: such words often speak only for a comment box or a map."""
    if not titled and _follows_content(next(iter(said)), page.said):
        return -1
    if reason == "needs_js" and all(mentions(cues.FEATURE, line.text) for line in said):
        return -1
    if reason == "login" and page.password and (titled or named):
        return BESIDE_A_HEADLINE
    if any(stated(line.text) for line in named) or (titled and len(said) > len(named)):
        return BESIDE_A_LINE
    if titled or named:
        return BESIDE_A_HINT if page.buttons else 0
    # Where the site's own parts are unmarked, a few other words are likely its address.
    return 0 if own_subject or page.furnished else BESIDE_A_HINT


def _follows_content(line: TextLine, lines: list[TextLine]) -> bool:
    before = lines[: lines.index(line)]
    return line.tag != "h1" and any(it.tag in ("p", "td", "li") and not it.in_form for it in before)


def _reports(heading: TextLine, line: TextLine, title: str) -> bool:
    """Whether the line is news of something else, as on a status page."""
    topical = mentions(cues.BULLETIN, heading.text) or mentions(cues.ABOUT, heading.text)
    subject = subject_of(line.text)  # The site may speak of itself by name.
    other = subject is not None and subject not in fold(title)
    return topical or mentions(cues.THIRD_PARTY, line.text) or other


def _only_named_like_a_fault(said: list[TextLine], others: list[TextLine]) -> bool:
    """A film called "Forbidden", or an airport's page on its security check."""
    if len(said) != 1 or not mentions(cues.EVERYDAY, said[0].text) or stated(said[0].text):
        return False
    paragraphs = [line.text for line in others if line.tag == "p" and len(line.text) > 35]
    return bool(paragraphs) and not mentions(cues.TROUBLE, paragraphs[0])
