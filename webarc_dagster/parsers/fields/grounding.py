"""Finds a claimed value in a page's text, so that an invented one can be refused."""

import re
import unicodedata

from webarc_dagster.parsers.fields.rule import clean_text

_MARKUP = re.compile(
    r"\\(?P<escaped>[!-/:-@\[-`{-~])"
    r"|!?\[(?P<label>(?:\\.|[^\[\]\\\n])*+)\]\([^()\n]*+\)"
    r"|(?P<gap>^[ >]*+(?:#{1,6}|[-*+]) |^ *+>|\||<br>)"
    r"|(?<! )\*++|\*++(?! )|`|~~|[\xad\u200b\u200e\u200f\u2060\ufeff]",
    re.M,
)
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_TOKEN = re.compile(
    r"(?:(?<!\w)[-−])?"
    # A plain space joins digits only in a price: "iPhone 15 128 GB" has two numbers.
    r"(?:\d{1,3}(?: \d{3}){1,4}(?=[.,]\d|\s?(?:[€₽₴$]|zł|kr|Kč|Ft))|\d+)"
    r"(?:[.,'’]\d+|[\xa0\u2009\u202f]\d{3}(?!\d))*"
    rf"|(?:RM|Rs|Rp|CHF|USD|EUR)(?=\d)|(?:[^\W{_UNSPACED}]|[\u0300-\u036f\u0900-\u0963])+(?:\.\d+)*|\S"
)
_TO_ASCII = str.maketrans("‘’“”–—−", "''\"\"---", " ")


def spelling_in(markdown: str, claim: str) -> str | None:
    """The claim as the page spells it, if the page has all its tokens, whole and in a row."""
    plain = _strip_markup(markdown)
    for wanted in dict.fromkeys([claim, _strip_markup(claim)]):
        if any(map(str.isalnum, wanted)) and (found := _search(plain, wanted)):
            return clean_text(found)
    # A link's target counts only as a whole: the digits in a URL are not shown on the page.
    return clean_text(claim) if "://" in claim and f"]({claim})" in markdown else None


def _strip_markup(markdown: str) -> str:
    return _MARKUP.sub(
        lambda mark: " " if mark["gap"] else mark["escaped"] or _strip_markup(mark["label"] or ""),
        markdown,
    )


def _search(text: str, claim: str) -> str | None:
    # A claim may have lost the page's no-break spaces, so it is tried with them put back too.
    spellings = dict.fromkeys([claim, re.sub(r"(?<=\d) (?=\d{3})", "\xa0", claim)])
    tokens = list(_TOKEN.finditer(text))
    page = _join_tokens([token[0] for token in tokens])
    found: list[str] = []
    for spelling in spellings:
        wanted = _TOKEN.findall(spelling)
        needle, position = _join_tokens(wanted), -1
        while (position := page.find(needle, position + 1)) >= 0 and len(found) < 100:
            first = page.count("\n", 0, position)
            found.append(text[tokens[first].start() : tokens[first + len(wanted) - 1].end()])
    return claim if claim in found else next(iter(found), None)


def _join_tokens(tokens: list[str]) -> str:
    folded = (
        unicodedata.normalize("NFKC", token).casefold().translate(_TO_ASCII) for token in tokens
    )
    return "\n" + "\n".join(folded) + "\n"
